"""What the settings did to the data, in words for a report."""

from collections.abc import Iterator
from dataclasses import replace

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.settings import DatasetSettings, FileSettings


def with_recipe(dataset: Dataset, settings: DatasetSettings) -> Dataset:
    kept = (f"{name} is {' or '.join(values)}" for name, values in settings.where.items())
    steps = _steps(dataset, settings) if isinstance(settings, FileSettings) else ()
    return replace(dataset, kept=tuple(kept), steps=tuple(steps))


def _steps(dataset: Dataset, settings: FileSettings) -> Iterator[str]:
    if settings.combine == "rows":
        yield "The rows of all files were stacked into one table."
    if dataset.continuous and settings.bin:
        yield f"Each row held the spike counts of {settings.bin:g} s, and the target at its centre."
    if settings.align:
        yield f"Time was measured from each trial's {settings.align}."
    if settings.lags:
        rows = f"{settings.lags} previous rows were" if settings.lags > 1 else "previous row was"
        yield f"Each feature's {rows} added as history."
