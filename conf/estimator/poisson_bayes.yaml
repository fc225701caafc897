_target_: fdc_tracking.classifiers.PoissonBayes
bins: 30 # along each target, or round the circle
