# shrunk_lda for classes (ridge_classifier_cv with weights or past 1,000 columns), and
# ridge_cv for numbers. On very many rows, each ridge gives way to its _gcv form.
# It names no parameter, so that estimator._target_=... can stand on this default.
_target_: auto
