"""Curves in MLflow."""

from fdc_tracking.tracking.curves import load_curve
from fdc_tracking.tracking.logging_curves import log_curve

__all__ = ["load_curve", "log_curve"]
