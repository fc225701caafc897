# Scales for svc, knn, logistic, kmeans and nearest_centroid, unless the features share a unit.
name: auto
