_target_: sklearn.cluster.KMeans
n_clusters: 8
n_init: 10
random_state: ${oc.select:seed,0}
