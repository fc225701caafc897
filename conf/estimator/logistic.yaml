_target_: sklearn.linear_model.LogisticRegression
max_iter: 1000
random_state: ${oc.select:seed,0}
