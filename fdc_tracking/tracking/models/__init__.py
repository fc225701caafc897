"""The final fit as a logged model of its run."""

from fdc_tracking.tracking.models.saving import log_model

__all__ = ["log_model"]
