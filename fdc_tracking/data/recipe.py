"""What the settings did to the data, in words for a report and as facts for a saved model."""

import json
from collections.abc import Iterator
from dataclasses import replace

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.settings import DatasetSettings, FileSettings

RECIPE = "fdc_recipe"  # the key in a frame's ``attrs``


def with_recipe(dataset: Dataset, settings: DatasetSettings) -> Dataset:
    kept = (f"{name} is {' or '.join(values)}" for name, values in settings.where.items())
    steps = _steps(dataset, settings) if isinstance(settings, FileSettings) else ()
    missing = settings.missing if isinstance(settings, FileSettings) else None
    if dataset.sums or missing:
        # On the frame, it reaches a model that was given only X and y. As text, since pandas
        # copies attrs at every step.
        dataset.X.attrs[RECIPE] = json.dumps({"sums": dataset.sums, "missing": missing or ()})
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
