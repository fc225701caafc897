_target_: sklearn.neighbors.KNeighborsClassifier
n_neighbors: 5
