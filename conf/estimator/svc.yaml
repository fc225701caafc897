_target_: sklearn.svm.SVC
C: 1.0
kernel: rbf
gamma: scale
random_state: ${oc.select:seed,0}
