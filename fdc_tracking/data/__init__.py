"""Reading a table, and choosing its features, target, groups, weights and units."""

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.load import load_dataset, read_dataset

__all__ = ["Dataset", "load_dataset", "read_dataset"]
