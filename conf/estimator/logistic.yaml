_target_: sklearn.linear_model.LogisticRegression
C: 1.0
max_iter: 1000
random_state: ${oc.select:seed,0}
