"""Reading a table, and choosing its features, target, groups and units."""

from fdc_tracking.data.bundled import BUNDLED
from fdc_tracking.data.dataset import DataFile, Dataset, Population, Selection
from fdc_tracking.data.load import load_dataset

__all__ = ["BUNDLED", "DataFile", "Dataset", "Population", "Selection", "load_dataset"]
