_target_: sklearn.linear_model.Ridge
alpha: 1.0
random_state: ${oc.select:seed,0}
