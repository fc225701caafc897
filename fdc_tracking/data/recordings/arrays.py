"""A recording that a user makes from plain arrays and frames."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.recordings import recording
from fdc_tracking.data.recordings.recording import Floats, Series, Spikes, Traces
from fdc_tracking.data.recordings.selection import described_by, frame_cells, trial_table
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted

PLAINLY_WIDE = 10  # times its rows, for an array to have a row per channel


class Recording(recording.Recording):
    """Spikes or samples in memory, which `load_dataset` takes in place of a path.

    All times are in seconds, on one clock.

    Parameters
    ----------
    spikes : dict, optional
        The spike times of each unit, by its name.
    samples : DataFrame, dict or array, optional
        In place of ``spikes``: a column per channel, and a row per sample. The first is at 0 s.
    rate : float, optional
        Of the samples, in Hz.
    trials : DataFrame, optional
        A row per trial. ``align`` names its column of times, unless that is ``start_time``.
    series : dict, optional
        Behaviour, by its name: a pair of times and values, or a pandas Series whose index is the
        time. Beside ``samples``, it may be just a value for each of them.
    units : DataFrame, optional
        A row per unit or channel, for ``where``: in their order, or with their names as its index.

    Examples
    --------
    >>> import pandas as pd
    >>> from fdc_tracking import Recording, load_dataset
    >>> spikes = {"a": [0.1, 0.2, 1.4, 2.3], "b": [0.3, 1.1, 1.2, 2.6]}
    >>> trials = pd.DataFrame({"start_time": [0, 1, 2], "side": ["left", "right", "left"]})
    >>> recording = Recording(spikes=spikes, trials=trials)
    >>> load_dataset(recording, target="side", window=[0, 0.5]).X.to_dict("list")
    {'a': [2.0, 1.0, 1.0], 'b': [1.0, 2.0, 0.0]}
    """

    def __init__(
        self,
        *,
        spikes: Any = None,
        samples: Any = None,
        rate: float | None = None,
        trials: Any = None,
        series: Any = None,
        units: Any = None,
    ) -> None:
        if (spikes is None) == (samples is None) or (samples is None) != (rate is None):
            raise DataError("A Recording takes either spikes, in seconds, or samples and a rate.")
        units = None if units is None else _frame("units", units)
        names, signal = _spikes(spikes) if samples is None else _traces(samples, rate, units)
        if not names or len(set(names)) < len(names):
            raise DataError("A Recording needs at least one unit, and a name of its own for each.")
        intervals = {}
        if trials is not None:
            frame = _frame("trials", trials)
            cells, rows = (
                [frame_cells(column) for _, column in frame.items()],
                np.arange(len(frame)),
            )
            intervals["trials"] = trial_table(Table("trials", [*map(str, frame)], cells, rows))
        behaviour = {} if series is None else dict(series.items())
        super().__init__(
            signal,
            names,
            described_by("units", _unit_frame(units, names, "unit" if rate is None else "channel")),
            intervals,
            {str(name): partial(_series, name, each, signal) for name, each in behaviour.items()},
        )

    def __repr__(self) -> str:
        return f"<Recording of {counted(len(self.names), 'units')}>"


def _frame(what: str, given: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(given)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must be a DataFrame, or columns of one length: {error}") from None


def _numbers(what: str, given: Any) -> NDArray[Any]:
    array = np.asarray(given)
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "s")
    if array.dtype.kind not in "biuf":
        raise DataError(f"{what} must be real numbers, and not {array.dtype}.")
    return array


def _spikes(spikes: Any) -> tuple[list[str], Spikes]:
    if not hasattr(spikes, "items"):
        spikes = {f"unit_{number}": times for number, times in enumerate(spikes)}
    trains = [_numbers(f"The spikes of {n!r}", t).astype(float).ravel() for n, t in spikes.items()]
    trains = [np.sort(times[np.isfinite(times)]) for times in trains]
    return [str(name) for name, _ in spikes.items()], Spikes(trains.__getitem__)


def _traces(samples: Any, rate: Any, units: pd.DataFrame | None) -> tuple[list[str], Traces]:
    if not (isinstance(rate, Real) and 0 < float(rate) < np.inf):
        raise DataError(f"rate is {rate!r}. Give the samples per second, as a number above 0.")
    if isinstance(samples, Mapping | pd.DataFrame):
        names = [*map(str, samples)]
        columns = [_numbers(f"The samples of {n!r}", x).squeeze() for n, x in samples.items()]
        if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
            raise DataError("samples must have one value at each time for every channel.")
        return names, Traces.of_columns(columns, float(rate))
    array = _by_channel(_numbers("samples", samples), None if units is None else len(units))
    names = [f"channel_{number}" for number in range(len(array))]
    if units is not None and len(units) == len(array) and units.index.inferred_type == "string":
        names = list(units.index)
    return names, Traces(lambda channels, some: array[channels, some], array.shape[1], float(rate))


def _by_channel(array: NDArray[Any], n_units: int | None) -> NDArray[Any]:
    """Return channels × time, for an array that may have been saved either way."""
    if array.ndim == 1:
        return array[None]
    if array.ndim == 2:
        rows, columns = array.shape
        if n_units == columns or (n_units != rows and rows >= columns):
            return array.T
        if n_units == rows or columns >= PLAINLY_WIDE * rows:
            return array
    raise DataError(
        f"samples has the shape {array.shape}, which does not show the channels. Give a DataFrame "
        "with a column per channel, and a row per sample."
    )


def _unit_frame(units: pd.DataFrame | None, names: list[str], key: str) -> pd.DataFrame:
    if units is None:
        return pd.DataFrame({key: names})
    labels = units.index.map(str)
    if labels.is_unique and set(names) <= set(labels):
        units = units.set_axis(labels).loc[names]
    elif len(units) != len(names) or set(names) & set(units.index):
        raise DataError(
            f"units must have a row for each of the {counted(len(names), f'{key}s')}: in their "
            "order, or with their names as its index."
        )
    return units if key in units else units.assign(**{key: names})


def _series(name: str, given: Any, signal: Spikes | Traces) -> Series:
    times: Floats
    if isinstance(given, tuple) and len(given) == 2:
        times, given = given
    elif isinstance(given, pd.Series | pd.DataFrame) and not isinstance(given.index, pd.RangeIndex):
        times = given.index
    elif isinstance(signal, Traces) and len(given) == signal.length:
        times = np.arange(signal.length) / signal.rate
    else:
        raise DataError(f"The series {name!r} has no times. Give it as a pair: (times, values).")
    values = np.asarray(given)
    return Series(
        _numbers(f"The times of {name!r}", times).astype(float).ravel(),
        values if values.dtype.kind in "biuf" else values.astype(object),
    )
