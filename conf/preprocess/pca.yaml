name: pca
cols: null
n_components: null
whiten: false
weight: false
