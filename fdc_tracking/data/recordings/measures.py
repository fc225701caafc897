"""What is measured in a window of samples, and the columns that hold it."""

import inspect
import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import invalidate_caches
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fdc_tracking.data.recordings.recording import Floats, Indices, Traces
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import ConfigError, DataError, cause_of, did_you_mean
from fdc_tracking.wording import counted

CELLS_AT_ONCE = 1_000_000
SLACK = 1e-6  # of a sample or a hertz

Measure = Callable[[Floats], Floats]  # of windows, whose samples lie along the last axis


def _log(sizes: Floats, windows: Floats) -> Floats:
    """Return the logarithm, and NaN for a flat window, whose size is 0 but for rounding."""
    return np.where(np.ptp(windows, axis=-1) > 0, np.log(sizes), np.nan)


# Each with the fewest samples that it needs.
MEASURES: dict[str, tuple[Measure, int]] = {
    "mean": (lambda x: x.mean(axis=-1), 1),
    "log_std": (lambda x: _log(x.std(axis=-1), x), 2),
    "log_length": (lambda x: _log(np.abs(np.diff(x)).mean(axis=-1), x), 2),
}


@dataclass(frozen=True, eq=False)
class Measures:
    """The measures that the settings ask for. Without names, it is the plain mean."""

    source: FileSettings
    rate: float
    functions: Mapping[str, tuple[Measure, int]]
    names: tuple[str, ...]  # of the functions, and then of the bands

    @classmethod
    def chosen(cls, source: FileSettings, rate: float, usual: Sequence[str]) -> "Measures":
        bands = source.bands or ()
        for low, high in bands:
            if high > rate / 2 + SLACK:
                raise DataError(
                    f"dataset.bands has [{low:g},{high:g}], but samples at {rate:g} Hz, as in "
                    f"{source.file.name}, hold nothing past half that rate. End it by {rate / 2:g}."
                )
        found = [*map(_find, source.measures or (() if bands else usual))]
        names = (*(name for name, _ in found), *(f"{low:g}-{high:g}Hz" for low, high in bands))
        if twice := [name for name in names if names.count(name) > 1]:
            raise ConfigError(f"two measures are called {twice[0]!r}. List each name once.")
        return cls(source, rate, dict(found) if names else {"mean": MEASURES["mean"]}, names)

    def __len__(self) -> int:
        return len(self.names) or 1

    def check(self, seconds: float) -> None:
        """Raise if a window of this length has too few samples."""
        size = math.floor(seconds * self.rate + SLACK)
        needs = [(name, fewest) for name, (_, fewest) in self.functions.items() if size < fewest]
        for (low, high), name in zip(self._bands, self.names[len(self.functions) :], strict=True):
            if not size or not self._frequencies(size, low, high).any():
                if size >= self.rate:
                    raise DataError(
                        f"dataset.bands has [{low:g},{high:g}], which holds none of the spectrum's "
                        "frequencies. They are 1 Hz apart, so widen it."
                    )
                needs.append((name, math.ceil(self.rate / max(high - low, 1))))
        if needs:
            raise DataError(
                f"{self.source.file.name}: {seconds:g} s at {self.rate:g} Hz is "
                f"{counted(size, 'samples')}, too few for {needs[0][0]}, which needs "
                f"{needs[0][1]}. Lengthen dataset.{'bin' if self.source.bin else 'window'}, "
                "which is in seconds."
            )

    def along(self, traces: Traces, channels: Indices, firsts: Indices, ends: Indices) -> Floats:
        """Return channels × measures × windows. Only the windows are read, a block at a time."""
        values = np.empty((len(channels), len(self), len(firsts)))
        blocks = np.cumsum(ends - firsts) * len(channels) // CELLS_AT_ONCE
        breaks = np.flatnonzero((firsts[1:] != ends[:-1]) | (np.diff(blocks) > 0)) + 1
        for some in filter(len, np.split(np.arange(len(firsts)), breaks)):
            start, stop = firsts[some[0]], ends[some[-1]]
            samples = traces.read(channels, slice(start, stop)) if stop > start else values[:, 0]
            values[..., some] = self.of(samples, firsts[some] - start, ends[some] - start)
        return values

    def of(self, samples: NDArray[Any], firsts: Indices, ends: Indices) -> Floats:
        """Return channels × measures × windows, for channels × time."""
        if np.iscomplexobj(samples):
            raise DataError(f"{self.source.file.name} holds complex numbers. Save their size.")
        samples, sizes = np.ascontiguousarray(samples, dtype=float), ends - firsts
        values = np.full((len(samples), len(self), len(firsts)), np.nan)
        for size in np.unique(sizes[sizes > 0]):
            windows = sliding_window_view(samples, size, axis=1)[:, firsts[sizes == size]]
            with np.errstate(all="ignore"):
                found = [measure(windows) for measure, _ in self.functions.values()]
                values[..., sizes == size] = np.stack([*found, *self._powers(windows)], axis=1)
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def _bands(self) -> Sequence[tuple[float, float]]:
        return self.source.bands or ()

    def _segment(self, size: int) -> int:
        return min(size, max(round(self.rate), 1))

    def _frequencies(self, size: int, low: float, high: float) -> NDArray[np.bool_]:
        frequencies = np.fft.rfftfreq(self._segment(size), 1 / self.rate) + SLACK
        return (low <= frequencies) & (frequencies < high)

    def _powers(self, windows: Floats) -> list[Floats]:
        if not self._bands:
            return []
        from scipy.signal import welch  # which takes half a second

        size = windows.shape[-1]
        power = welch(windows, self.rate, nperseg=self._segment(size))[1]
        bands = (self._frequencies(size, low, high) for low, high in self._bands)
        return [_log(power[..., band].sum(axis=-1) / band.sum(), windows) for band in bands]


def _find(measure: str | Callable[..., Any]) -> tuple[str, tuple[Measure, int]]:
    """Return a measure's name in the columns, and its entry as in ``MEASURES``."""
    if not isinstance(measure, str):
        name = getattr(measure, "__name__", type(measure).__name__).strip("<>")
        return name, (partial(_apply, name, measure), 1)
    if measure in MEASURES:
        return measure, MEASURES[measure]
    if "." not in measure:
        raise ConfigError(
            f"dataset.measures has no {measure!r}. {did_you_mean(measure, MEASURES)} A function "
            "of your own is given as module.name."
        )
    invalidate_caches()  # its file may be newer than this process
    try:
        function = pkgutil.resolve_name(measure)
    except Exception as error:
        raise ConfigError(
            f"dataset.measures {measure!r} cannot be imported. Give module.name, installed or in "
            f"this folder. {cause_of(error)}"
        ) from error
    return measure.rpartition(".")[2], (partial(_apply, measure, function), 1)


def _apply(name: str, function: Callable[..., Any], windows: Floats) -> Floats:
    """Return what a user's function gives for each window: all at once, if it takes ``axis``."""
    windows = windows.copy()  # which it may write into
    try:
        if inspect.isfunction(plain := inspect.unwrap(function)) and (
            "axis" in inspect.signature(plain).parameters
        ):
            values = function(windows, axis=-1)
        else:
            values = np.apply_along_axis(lambda x: np.asarray(function(x), float), -1, windows)
        return np.asarray(values, dtype=float).reshape(windows.shape[:-1])
    except Exception as error:
        raise ConfigError(
            f"the measure {name!r} must take one channel's samples in a window, and return one "
            f"number. {cause_of(error)}"
        ) from error


def with_measurements(
    table: Table,
    units: Sequence[str],
    measures: Sequence[str],
    values: Floats,
    times: list[float] | None = None,
) -> Table:
    """Return the table with units × measures × bins × rows as its only features."""
    bins = [f"__t{time:.12g}" for time in times] if times and len(times) > 1 else [""]
    ends = [f"{m and '__'}{m}{bin}" for m in measures or [""] for bin in bins]
    names = [unit + end for unit in units for end in ends]
    return replace(
        table,
        names=[*table.names, *names],
        columns=[*table.columns, *values.reshape(len(names), -1)],
        units=[*table.names, *(unit for unit in units for _ in ends)],
        times=times and [*[np.nan] * len(table.names), *times * (len(names) // len(times))],
        time_unit="s",
        measured=range(len(table.names), len(table.names) + len(names)),
        measures=tuple(measures),
    )
