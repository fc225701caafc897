"""Reading a table, and choosing its features, target, groups, weights and units."""

from typing import Any

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.load import load_dataset, read_dataset

__all__ = ["Dataset", "load_dataset", "read_dataset"]


def __getattr__(name: str) -> Any:
    if name != "Recording":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fdc_tracking.data.recordings.arrays import Recording  # which waits for pandas

    return Recording
