_target_: sklearn.neighbors.NearestCentroid
