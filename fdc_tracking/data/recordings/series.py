"""What a series' values mean between its samples: whether they flow, step, or are unknown."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.angles import TURNS
from fdc_tracking.data.columns.cells import MOST_LEVELS, check_for_codes, without_codes
from fdc_tracking.data.columns.labels import MOST_RADIANS, check_angles
from fdc_tracking.data.recordings.recording import LONGEST_STEP, Floats, Series, tolerance, within
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError


@dataclass(frozen=True, eq=False)
class Interpolator:
    """A series that can be asked for its value at any time."""

    times: Floats
    values: NDArray[Any]  # samples × columns
    kind: Literal["linear", "nearest", "previous"] = "linear"
    circular: Literal["degrees", "radians"] | None = None
    notes: tuple[str, ...] = ()
    spatial: bool = False

    def observed(self) -> Floats:
        """Return the intervals between its pauses. A value that holds has none."""
        steps = np.diff(self.times)
        longest = np.inf if self.kind == "previous" else LONGEST_STEP * np.median(steps[steps > 0])
        pauses = np.flatnonzero(steps > longest)
        return self.times[np.column_stack([np.r_[0, pauses + 1], np.r_[pauses, -1]])]

    def at(self, times: Floats) -> NDArray[Any]:
        """Return a row for each time. It is NaN in a pause, and beside a NaN."""
        slack, last = tolerance(times), len(self.times) - 1
        before = np.clip(np.searchsorted(self.times, times + slack, side="right") - 1, 0, last)
        after = np.minimum(before + 1, last)
        since, until = (times - self.times[before])[:, None], (self.times[after] - times)[:, None]
        values, following = self.values[before], self.values[after]
        if self.kind == "nearest":
            values = np.where(since > until + slack, following, values)
        elif self.kind == "linear":
            change, turn = following - values, TURNS[self.circular] if self.circular else None
            if turn:  # the short way round
                change = (change + turn / 2) % turn - turn / 2
            share = since / np.maximum(since + until, slack)
            values = np.where(since > slack, values + share * change, values)
            if turn:
                lowest = -turn / 2 if np.fmin.reduce(self.values, axis=None) < 0 else 0
                values = (values - lowest) % turn + lowest
        return np.where(within(self.observed(), np.column_stack([times, times])), values, np.nan)


def interpolator(source: FileSettings, name: str, series: Series, *, target: bool) -> Interpolator:
    """Check a series, and return it in its own unit, with NaN for the codes of missing values."""
    times, stored, known = series.times, series.values, np.isfinite(series.times)
    if len(times) != len(stored) or len(np.unique(times[known])) < 2:
        raise DataError(
            f"{source.file.name}: {name!r} has {len(stored):,} samples and {len(times):,} times. "
            "It needs a time for each, and two that differ. Name another series."
        )
    times, stored = times[known], stored.reshape(len(times), -1)[known]
    if (back := np.diff(times) < 0).any():
        raise DataError(
            f"{source.file.name}: the times of {name!r} run backwards after "
            f"{times[back.argmax()]:g} s, so they cannot be matched with the signal. Mend the file."
        )
    found = Interpolator(times, stored, spatial=series.spatial)
    if stored.dtype != object:
        codes = source.missing or ()
        values = without_codes(stored.astype(float), codes) * series.conversion + series.offset
        values = np.where(np.isfinite(values), without_codes(values, codes), np.nan)
        found = replace(found, values=values)
        if target:
            found = _with_angles(found, source, name, series.compass_unit)
        # Before interpolation blurs them.
        names, rows = [name] * values.shape[1], np.flatnonzero(known)
        table = Table(source.file.name, names, [], rows, missing=source.missing)
        if found.circular:
            check_angles(table, 0, values[:, 0], found.circular)
        else:
            check_for_codes(table, dict(enumerate(values.T)))
    return _with_kind(found, source, name, series, stored)


def _with_kind(
    found: Interpolator, source: FileSettings, name: str, series: Series, stored: NDArray[Any]
) -> Interpolator:
    """Return it with the continuity that the file states, or else that its values show."""
    if series.continuity == "step":
        return replace(found, kind="previous")
    short, long = np.percentile(np.diff(found.times), [10, 90])
    if series.continuity == "instantaneous" and long > 1.5 * short:
        raise DataError(
            f"{source.file.name}: {name!r} holds instantaneous events, so it has no value between "
            "them. Name another series, or save the events as a table of trials."
        )
    levels, is_text = pd.unique(stored[~pd.isna(found.values)]), stored.dtype == object
    if not is_text and (found.circular or len(levels) > MOST_LEVELS or np.any(levels % 1)):
        return found
    repeats = np.mean((stored[1:] == stored[:-1]).all(axis=1))
    if not repeats and series.continuity is None and long > 1.5 * short:
        note = f"{name!r} is stored only where it changes, so each value holds until the next."
        return replace(found, kind="previous", notes=(note,))
    if is_text:
        return replace(found, kind="nearest")
    if np.mean(stored[1:] == stored[:-1]) < 0.5:
        return found
    note = f"{name!r} steps between {len(levels)} states, so each bin takes its nearest sample's."
    return replace(found, kind="nearest", notes=(note,))


def _with_angles(
    found: Interpolator, source: FileSettings, name: str, compass_unit: str | None
) -> Interpolator:
    if source.circular is not None or compass_unit is None:
        return replace(found, circular=source.circular or None)
    unit, largest = compass_unit.strip().casefold(), np.fmax.reduce(np.abs(found.values), axis=None)
    # A series that states no unit has "meters".
    is_stated = unit.startswith(("deg", "°", "rad"))
    in_radians = unit.startswith("rad") if is_stated else largest <= MOST_RADIANS
    circular: Literal["degrees", "radians"] = "radians" if in_radians else "degrees"
    why = "" if is_stated else ", to judge by its values"
    note = f"{name!r} is a compass direction, so it is an angle in {circular}{why}."
    return replace(found, circular=circular, notes=(note,))
