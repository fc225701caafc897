_target_: fdc_tracking.decoders.shrunk_lda
