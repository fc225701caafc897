_target_: fdc_tracking.classifiers.PoissonNB
fit_prior: true
