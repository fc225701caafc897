"""Hydra config groups, reachable from any Hydra app as ``pkg://fdc_tracking.conf``."""
