"""The time bins that columns stand for."""

from dataclasses import dataclass

import numpy as np

from fdc_tracking.curve import FloatArray
from fdc_tracking.data import Dataset
from fdc_tracking.errors import DataError


@dataclass(frozen=True, eq=False)
class Bins:
    of_column: FloatArray  # its bin's start; NaN for a column without one
    width: float
    unit: str

    @classmethod
    def of(cls, dataset: Dataset, n_columns: int) -> "Bins | None":
        if dataset.times is None:
            return None
        times = np.asarray(dataset.times)
        if times.shape != (n_columns,) or times.dtype.kind not in "iuf":
            raise DataError(f"times must hold one number for each of the {n_columns} columns.")
        bins = cls(times.astype(float), 1, "")
        steps = np.diff(bins.starts)
        width = dataset.bin_width or (steps.min() if len(steps) else 1)
        return cls(bins.of_column, float(width), dataset.time_unit) if len(bins.starts) else None

    @property
    def starts(self) -> FloatArray:
        """Distinct and ascending."""
        return np.unique(self.of_column[~np.isnan(self.of_column)])
