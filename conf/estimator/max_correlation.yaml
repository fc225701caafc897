_target_: fdc_tracking.decoders.max_correlation
