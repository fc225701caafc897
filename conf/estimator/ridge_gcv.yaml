_target_: fdc_tracking.decoders.ridge_gcv
