# Names no parameter, so that estimator._target_=... can stand on this default.
_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
