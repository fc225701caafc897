"""What loading gives, and what a user's own loader returns."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fdc_tracking.data.settings import DatasetSettings, FileSettings, as_range
from fdc_tracking.errors import DataError
from fdc_tracking.wording import listed, quoted

if TYPE_CHECKING:
    from fdc_tracking.data.pseudo import PseudoPopulation

RECIPE = "fdc_recipe"  # the key in a frame's ``attrs``
_MEASURES = {
    "mean": "mean",
    "log_std": "log standard deviation",
    "log_length": "log mean absolute difference between samples",
}


@dataclass(frozen=True, eq=False)
class Readings:
    """A file's target as it reads by itself, as classes, and as numbers or why it cannot."""

    natural: Any
    classes: Any
    numbers: Any


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and a target, with the groups, weights and units that go with them.

    `load_dataset` returns one. Build one yourself for data that is not in a file that it reads.

    Parameters
    ----------
    X : DataFrame, array or sparse matrix
        A row per trial and a column per feature. From a file it is a DataFrame whose numeric
        columns are float64, with NaN where values are missing.
    y : array, optional
        A value per row, or a column per target.
    name : str, default="data"
        What reports call the data.
    groups : array, optional
        A label per row. Rows of one group stay on one side of every split.
    weights : array, optional
        A weight per row, for fitting and scoring.
    units : sequence of str, optional
        A label per column. Columns of one unit are dropped together.
    times : array, optional
        For each column, the start of its time bin; NaN for a column that has none.
    bin_width : float, optional
        The length of a time bin. By default, the smallest step between ``times``.
    time_unit : str, optional
        Such as ``"s"``.
    conditions : DataFrame, optional
        Columns that describe the rows and are no features, for :class:`Across`.
    circular : {"degrees", "radians"}, optional
        Says that the target is an angle.
    continuous : bool, default=False
        Says that the rows follow each other in time, so that ``cv="auto"`` keeps them in blocks
        and does not ask whether they may be shuffled.
    spatial : bool, default=False
        Says that the target is a position or a direction, for which there is a decoder of its own.
    row_times : array, optional
        A number or a date per row, by which ``cv="time"`` orders them. By default, they are
        taken to be in order.
    noun : str, optional
        What sentences and axes call the features or units, in the plural, such as ``"neurons"``.
    target_names : tuple of str, optional
        The name of each target.
    path : Path, optional
        The file that the data came from.
    shared_scale : bool, default=False
        Whether all features are in one unit, so that scaling them would only add noise.
    notes : tuple of str, optional
        Sentences on what was left out, which are printed and recorded.
    kept, left_out, steps : tuple of str, optional
        For the report: the conditions of ``where``, sentences on what else was left out on
        request, and sentences on how the rows were made.
    measures : tuple of str, optional
        For the report: what was measured in each window of samples.
    like_samples : bool, default=False
        Whether the rows look like raw samples, so that a bad score comes with advice.
    readings, pseudo, sums, bundled : optional
        Set by `load_dataset`: for `target`, for the further draws of a pseudo-population, the
        file's columns that were summed into each time bin, and the name of a bundled set.

    Examples
    --------
    >>> import numpy as np
    >>> from fdc_tracking.data import Dataset
    >>> data = Dataset(np.eye(4), ["a", "b", "a", "b"], name="pilot", groups=[1, 1, 2, 2])
    >>> data.target(as_classes=True)
    ['a', 'b', 'a', 'b']
    """

    X: Any
    y: Any = None
    _: KW_ONLY
    name: str = "data"
    groups: Any = None
    weights: Any = None
    units: Any = None
    times: Any = None
    bin_width: float | None = None
    time_unit: str = ""
    conditions: Any = None
    circular: Literal["degrees", "radians"] | None = None
    continuous: bool = False
    spatial: bool = False
    row_times: Any = None
    noun: str | None = None
    target_names: tuple[str, ...] = ()
    path: Path | None = None
    shared_scale: bool = False
    notes: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()
    like_samples: bool = False
    readings: Readings | None = field(default=None, repr=False)
    pseudo: "PseudoPopulation | None" = field(default=None, repr=False)
    sums: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    bundled: str = field(default="", repr=False)

    def target(self, as_classes: bool) -> Any:
        """Return the target as one kind of estimator needs it.

        Parameters
        ----------
        as_classes : bool
            True for a classifier or clusterer, False for a regressor. In a file, ``1.1`` and
            ``1.10`` are two classes but one number.

        Returns
        -------
        array or None
            For a dataset that you built, or whose ``y`` you replaced, ``y`` itself.
        """
        if self.readings is None or self.readings.natural is not self.y:
            return self.y
        reading = self.readings.classes if as_classes else self.readings.numbers
        if isinstance(reading, DataError):
            raise reading
        return reading


def with_recipe(dataset: Dataset, settings: DatasetSettings) -> Dataset:
    """Return the dataset with what a report and a saved model need to know of its making."""
    where = settings.where.items()
    kept = (f"{name} is {' or '.join(map(_in_words, values))}" for name, values in where)
    steps = _steps(dataset, settings) if isinstance(settings, FileSettings) else ()
    missing = settings.missing if isinstance(settings, FileSettings) else None
    if dataset.sums or missing:
        # On the frame, it reaches a model that was given only X and y. As text, since pandas
        # copies attrs at every step.
        dataset.X.attrs[RECIPE] = json.dumps({"sums": dataset.sums, "missing": missing or ()})
    return replace(
        dataset,
        kept=tuple(kept),
        left_out=tuple(_left_out(dataset, settings)),
        steps=tuple(steps),
        bundled="" if isinstance(settings, FileSettings) else settings.name,
    )


def _left_out(dataset: Dataset, settings: DatasetSettings) -> Iterator[str]:
    """Yield what the settings leave out; by their own patterns where its names are not known."""
    yield from dataset.left_out
    if settings.features is not None and not dataset.left_out:
        yield f"Took only these as features: {quoted(settings.features)}."
    if settings.exclude and not dataset.left_out:
        yield f"Left out on request: {quoted(settings.exclude)}."
    if not isinstance(settings, FileSettings):
        return
    for part in ("sheet", "signal"):
        if name := getattr(settings, part):
            yield f"Read only the {part} {name!r}."
    if settings.window:
        start, end = settings.window
        unit = " s" if dataset.continuous else f" {dataset.time_unit}".rstrip()
        origin = f", counted from its {settings.align}" if settings.align else ""
        yield f"Left out all of each trial but the time from {start:g} to {end:g}{unit}{origin}."


def _in_words(value: str) -> str:
    if not (bounds := as_range(value)):
        return value
    ends = zip(("at least", "under"), bounds, strict=True)
    return " and ".join(f"{word} {end:.12g}" for word, end in ends if math.isfinite(end))


def _steps(dataset: Dataset, settings: FileSettings) -> Iterator[str]:
    if settings.combine == "rows":
        yield "The rows of all files were stacked into one table."
    bands = settings.bands or ()
    if dataset.measures:
        measures = [_MEASURES.get(name, name) for name in dataset.measures]
        measures[len(measures) - len(bands) :] = (f"log power at {a:g}–{b:g} Hz" for a, b in bands)
        yield f"In each window we took each channel's {listed(measures, len(measures))}."
    if bands:
        yield "Power was the mean over a band, by Welch's method (Welch, 1967)."
    if dataset.continuous and settings.bin:
        if settings.rate and dataset.measures and not settings.events:
            yield (
                f"Each row was a window of {settings.bin:g} s of samples at {settings.rate:g} Hz. "
                "Windows did not overlap, and none spanned a change of class or group."
            )
        else:
            held = "activity" if dataset.measures else "spike counts"
            yield f"Each row held the {held} of {settings.bin:g} s, and the target at its centre."
    if settings.align:
        yield f"Time was measured from each trial's {settings.align}."
    if lags := settings.each_lag:
        rows = f"{len(lags)} previous rows were" if len(lags) > 1 else "previous row was"
        if not isinstance(settings.lags, int):
            rows = f"values at the lags {list(lags)}, counted in rows, were"
        yield f"Each feature's {rows} added as history."
