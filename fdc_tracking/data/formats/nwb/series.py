"""An NWB time series as a target: its times, its values, and whether it is an angle."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pynwb.behavior import CompassDirection

from fdc_tracking.angles import TURNS
from fdc_tracking.data import limits
from fdc_tracking.data.columns.angles import MOST_RADIANS, check_angles
from fdc_tracking.data.columns.cells import MOST_LEVELS
from fdc_tracking.data.columns.codes import check_for_codes, without_codes
from fdc_tracking.data.formats.nwb.sheets import as_text
from fdc_tracking.data.recordings.resampling import interpolated, nearest
from fdc_tracking.data.recordings.spikes import Floats
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    times: Floats
    values: NDArray[Any]  # samples × columns
    circular: Literal["degrees", "radians"] | None = None
    holds_states: bool = False  # between two of which there is nothing
    notes: tuple[str, ...] = ()

    def at(self, times: Floats) -> NDArray[Any]:
        if self.holds_states:
            return nearest(self.times, self.values, times)
        turn = TURNS[self.circular] if self.circular else None
        return np.column_stack([interpolated(self.times, c, times, turn) for c in self.values.T])


def read_series(source: FileSettings, name: str, part: Any) -> Series:
    limits.check_cells(f"{source.file.name}: {name!r}", int(np.prod(part.data.shape)))
    times, stored = np.asarray(part.get_timestamps()[:], dtype=float), np.asarray(part.data[:])
    known = np.isfinite(times)
    if len(times) != len(stored) or len(np.unique(times[known])) < 2:
        raise DataError(
            f"{source.file.name}: {name!r} has {len(stored):,} samples and {len(times):,} times. "
            "It needs a time for each, and two that differ. Name another dataset.target."
        )
    times, stored, rows = times[known], stored.reshape(len(times), -1)[known], np.flatnonzero(known)
    if (back := np.diff(times) < 0).any():
        raise DataError(
            f"{source.file.name}: the times of {name!r} run backwards after "
            f"{times[back.argmax()]:g} s, so they cannot be matched with spikes. Mend the file."
        )
    if stored.dtype.kind not in "biuf":
        return Series(name, times, as_text(stored.ravel()).reshape(stored.shape), holds_states=True)
    codes = source.missing or ()
    values = without_codes(stored.astype(float), codes) * part.conversion + part.offset
    values = np.where(np.isfinite(values), without_codes(values, codes), np.nan)
    series = _with_angles(Series(name, times, values), source, part)
    # Before interpolation blurs them.
    table = Table(source.file.name, [name] * values.shape[1], [], rows, missing=source.missing)
    if series.circular:
        check_angles(table, 0, values[:, 0], series.circular)
        return series
    check_for_codes(table, dict(enumerate(values.T)))
    levels = np.unique(stored[~np.isnan(values)])
    if len(levels) > MOST_LEVELS or np.any(levels % 1) or np.mean(stored[1:] == stored[:-1]) < 0.5:
        return series
    note = f"{name!r} steps between {len(levels)} states, so each bin takes its nearest sample's."
    return replace(series, holds_states=True, notes=(note,))


def _with_angles(series: Series, source: FileSettings, part: Any) -> Series:
    if source.circular is not None or not isinstance(part.parent, CompassDirection):
        return replace(series, circular=source.circular or None)
    unit, largest = part.unit.strip().casefold(), np.fmax.reduce(np.abs(series.values), axis=None)
    # A series that states no unit has "meters".
    is_stated = unit.startswith(("deg", "°", "rad"))
    in_radians = unit.startswith("rad") if is_stated else largest <= MOST_RADIANS
    circular: Literal["degrees", "radians"] = "radians" if in_radians else "degrees"
    why = "" if is_stated else ", to judge by its values"
    note = f"{series.name!r} is a compass direction, so it is an angle in {circular}{why}."
    return replace(series, circular=circular, notes=(note,))
