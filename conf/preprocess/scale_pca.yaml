name: scale_pca
cols: null
n_components: null
whiten: false
weight: false
