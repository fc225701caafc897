"""Curves in MLflow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fdc_tracking.tracking.curves import load_curve
    from fdc_tracking.tracking.record import log_curve

# Loaded on first use, since every mlflow.models.evaluate imports the plugin in this package.
_HOMES = {"load_curve": "curves", "log_curve": "record"}
__all__ = ["load_curve", "log_curve"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
