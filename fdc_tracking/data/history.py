"""Time in a table: the bins that its columns stand for, the order of its rows, and lags."""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from fdc_tracking.data.columns.cells import check_for_codes, read_column
from fdc_tracking.data.columns.features import Features, frame_of
from fdc_tracking.data.columns.leakage import is_date
from fdc_tracking.data.limits import check_bins, lag_setting
from fdc_tracking.data.names import first_groups, matching_columns, times_in_names
from fdc_tracking.data.recordings.checks import PROBED_CHANNELS, segment_starts
from fdc_tracking.data.recordings.recording import Rebinning, rebin, step_of
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.data.table import DATE, Table, cell_text, label_text
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

LAG = "__lag"
CLOCK = re.compile(r"t|(?i:(time|day|week|month|year)([ _][(\[]?(s|ms|min|h)[)\]]?)?)")
ONE_WAY = 0.75  # of its steps, for a column of dates to be the rows' own, and not a birthday

Rows = NDArray[np.intp]

TimedColumns = Mapping[int, tuple[str, float]]  # what each measures, and when


def find_history(
    table: Table, settings: FileSettings, groups: Sequence[int], times: NDArray[np.float64] | None
) -> tuple[Table, Rows]:
    """Return the table without the rows that lack history, and lags × rows of where it is.

    Filled in, missing history would tell a model where in its trial a row lies.
    """
    lags, n_rows = settings.each_lag, len(table.rows)
    columns = set(table.measured or range(len(table.names))) - table.excluded
    if settings.features:
        columns &= matching_columns(table, settings.features)
    count = max(1, len(columns - matching_columns(table, settings.exclude)))
    width = settings.bin if settings.bin and table.continuous else 0
    check_bins(table.name, settings, (1, n_rows, count), width, lagged=count)
    stretch = _stretches(table, () if table.continuous else groups, settings.groups_from)
    order = _in_time_order(stretch, times)
    places = np.argsort(order) - np.array(lags)[:, None]
    sources = order[np.clip(places, 0, n_rows - 1)]
    known = (places >= 0) & (places < n_rows) & (stretch[sources] == stretch)
    if table.unobserved is not None:
        known &= ~table.unobserved[sources]
    lacking = table.row_mask & ~known.all(axis=0)
    count, total = int(lacking.sum()), int(table.row_mask.sum())
    if count > total / 2:
        raise DataError(
            f"{lag_setting(settings.lags)} reaches too far: {count:,} of "
            f"{counted(total, 'rows')} of {table.name} lack that history, in their own group and "
            "file or in the time that was observed. Use fewer lags."
        )
    if count:
        table = table.noting(f"Left out {counted(count, 'rows')} whose history was not observed.")
    return replace(table, mask=table.row_mask & ~lacking), sources


def with_history(
    features: Features, whole: Table, kept: Rows, sources: Rows, lags: Sequence[int]
) -> pd.DataFrame:
    """Return the features, which are the rows ``kept`` of ``whole``, and then those of each lag."""
    needed = np.zeros(len(whole.rows), dtype=bool)
    needed[kept] = needed[sources[:, kept]] = True
    table = whole.keeping(needed)
    past = frame_of(table, [read_column(table, p).in_seconds() for p in features.positions])
    rows = np.cumsum(needed)[np.vstack([kept, sources[:, kept]])] - 1
    if past.select_dtypes(exclude=float).empty:
        # In one block, or each use of it as an array would make a copy.
        values = np.empty((len(rows), past.shape[1], len(kept)))
        for block, own in zip(values, rows, strict=True):
            past.to_numpy().T.take(own, axis=1, out=block, mode="clip")
        frame = pd.DataFrame(values.reshape(-1, len(kept)).T, copy=False)
    else:
        blocks = [past.take(own).reset_index(drop=True) for own in rows[1:]]
        frame = pd.concat([features.frame, *blocks], axis=1)
    endings = ["", *(f"{LAG}{lag}" for lag in lags)]
    frame.columns = [name + ending for ending in endings for name in past.columns]
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise DataError(
            f"{whole.name} has a column {twice[0]!r} already. Remove dataset.lags, or leave such "
            "columns out with dataset.exclude."
        )
    return frame


def lagged_sums(sums: Mapping[str, Sequence[str]], lags: Sequence[int]) -> dict[str, list[str]]:
    """Return the parts of each lagged sum, which are the lags of its parts."""
    return {
        f"{name}{LAG}{lag}": [f"{part}{LAG}{lag}" for part in parts]
        for lag in lags
        for name, parts in sums.items()
    }


def _stretches(table: Table, groups: Sequence[int], pattern: str | None) -> Rows:
    """Return a number for each row, shared by those of one file and group between two pauses."""
    keys: list[NDArray[np.generic]] = [
        np.zeros(len(table.rows)) if table.origins is None else table.origins
    ]
    if table.after_pause is not None:
        keys.append(np.cumsum(table.after_pause))
    keys += [group_keys(table, position, pattern) for position in groups]
    return np.asarray(pd.MultiIndex.from_arrays(keys).factorize()[0])


def group_keys(table: Table, position: int, pattern: str | None = None) -> Rows:
    """Return a number for each row, shared by those with one label, or one match of a pattern."""
    indices, distinct = pd.factorize(table.columns[position])
    texts = [*map(label_text, distinct), ""]
    if pattern is not None:
        found = first_groups("groups_from", pattern, texts, "(.*)_")
        texts = [found.get(text, "") for text in texts]
    return np.asarray(pd.factorize(np.array(texts, dtype=object))[0][indices])


def _in_time_order(stretch: Rows, times: NDArray[np.float64] | None) -> Rows:
    """Return the rows of each stretch in turn. Times that repeat only say which way they run."""
    order = np.argsort(stretch, kind="stable")
    if times is None:
        return order
    if not pd.MultiIndex.from_arrays([stretch, times]).has_duplicates:
        return np.lexsort((times, stretch))
    steps = np.sign(np.diff(times[order]))
    falls = (
        np.bincount(stretch[order][1:], steps * (np.diff(stretch[order]) == 0), len(stretch)) < 0
    )
    return np.lexsort((np.where(falls[stretch], -1, 1) * np.arange(len(stretch)), stretch))


def row_times(table: Table) -> NDArray[np.float64] | None:
    """Return numbers that order the rows in time, if the table has dates or a clock."""
    if table.continuous:
        return None
    if table.measured and table.spans is not None:
        files = (
            np.zeros(len(table.rows)) if table.origins is None else pd.factorize(table.origins)[0]
        )
        starts = pd.Series(table.spans[:, 0]).groupby(files).ffill().fillna(-np.inf)
        return np.argsort(np.lexsort((starts, files))).astype(float)
    for position, name in enumerate(table.names):
        is_clock = CLOCK.fullmatch(name)
        if (times := _dates(table.columns[position])) is not None:
            least = 0 if is_date(name) or is_clock else ONE_WAY
        elif is_date(name) or is_clock:
            # A clock that ever starts afresh counts within a trial, and orders no rows.
            times, least = (
                pd.to_numeric(table.columns[position], "coerce"),
                0 if is_date(name) else 1,
            )
        else:
            continue
        times = pd.Series(times, dtype=float).ffill().bfill().to_numpy()
        rises, falls = np.sum(np.diff(times) > 0), np.sum(np.diff(times) < 0)
        if rises + falls and max(rises, falls) >= least * (rises + falls):
            return np.asarray(times)
    return None


def _dates(cells: NDArray[np.generic]) -> NDArray[np.float64] | None:
    """Return dates as seconds. Of day first and month first, the reading that fits is taken."""
    texts = map(cell_text, cells[:3] if cells.dtype == object else ())
    if not (example := next(filter(DATE.match, texts), None)):
        return None
    indices, distinct = pd.factorize(cells)
    readings = []
    with warnings.catch_warnings(action="ignore"):
        forms = [guess_datetime_format(example, dayfirst=first) for first in (False, True)]
        for form in dict.fromkeys(filter(None, forms[:1] if example[:4].isdigit() else forms)):
            dates = pd.to_datetime(
                [*map(cell_text, distinct), ""], format=form, errors="coerce", utc=True
            )
            readings.append(
                ((dates - pd.Timestamp(0, tz="UTC")).total_seconds()).to_numpy()[indices]
            )
    return min(
        readings, key=lambda r: (np.isnan(r).sum(), np.nansum(np.abs(np.diff(r)))), default=None
    )


def with_times(table: Table, settings: DatasetSettings, labels: Collection[int]) -> Table:
    """Return the table in the bins that were asked for. A sum takes the place of its first part."""
    if table.measured:  # its reader has seen to all this
        return table
    series = {p: each for p, each in _series(table, settings.units).items() if p not in labels}
    own = np.unique([time for _, time in series.values()])
    if series:
        times = [series[p][1] if p in series else np.nan for p in range(len(table.names))]
        table = replace(
            table, times=times, bin_width=step_of(own), spans=_spans(table, series, own)
        )
    if not isinstance(settings, FileSettings) or (settings.window, settings.bin) == (None, None):
        return table
    if not series:
        found = f"{settings.units!r} finds no number for it" if settings.units else "it has none"
        raise DataError(
            f"dataset.{'window' if settings.window else 'bin'} needs the time of each column of "
            f"{table.name}, and {found}. Give dataset.units "
            "a second group that finds it, as '(.*)__t(.*)' does in 'n1__t100'. If the rows are "
            "raw samples, set dataset.rate."
        )
    bins = rebin(own, settings, samples=False)
    if table.spans is not None:
        first, end = bins.parts[0][0], bins.parts[-1][-1] + 1
        table = replace(table, spans=table.spans[:, :1] + [first, end])
    table = replace(table, bin_width=bins.width).noting(*bins.notes)
    if bins.width == step_of(own) or len(own) == 1:
        inside = set(own[np.concatenate(bins.parts)])
        outside = {p for p, (_, time) in series.items() if time not in inside}
        return replace(table, excluded=table.excluded | outside)
    named = matching_columns(table, settings.exclude)
    return _summed(table, {p: each for p, each in series.items() if p not in named}, own, bins)


def _series(table: Table, pattern: str | None) -> TimedColumns:
    if pattern is not None and (found := times_in_names(table.names, pattern)):
        return {p: found[name] for p, name in enumerate(table.names) if name in found}
    if table.times is None or table.units is None:
        return {}
    timed = enumerate(zip(table.units, table.times, strict=True))
    return {p: (unit, time) for p, (unit, time) in timed if not np.isnan(time)}


def _spans(table: Table, series: TimedColumns, own: np.ndarray) -> NDArray[np.float64] | None:
    """Return each row's span in bins, as far as the values that neighbours share show it."""
    by_measure = defaultdict(list)
    for position in sorted(series, key=lambda p: series[p][1]):
        if table.columns[position].dtype != object:
            by_measure[series[position][0]].append(table.columns[position])
    whole = [columns for columns in by_measure.values() if len(columns) == len(own)]
    if not whole:
        return None
    starts = segment_starts(np.array(whole[:PROBED_CHANNELS], dtype=float).transpose(2, 0, 1))
    return starts[:, None] + [0, len(own)]


def _summed(table: Table, series: TimedColumns, own: np.ndarray, bins: Rebinning) -> Table:
    bin_of = {own[index]: number for number, part in enumerate(bins.parts) for index in part}
    sums = defaultdict(list)
    for position, (measure, time) in sorted(series.items(), key=lambda item: item[1][1]):
        if time in bin_of:
            sums[measure, bin_of[time]].append(position)
    size = round((bins.width or 1) / (step_of(own) or 1))
    columns, whole, short = list(table.columns), {}, []
    for positions in sums.values():
        if len(positions) != size:
            short.append(table.names[positions[0]])
            continue
        parts = {p: read_column(table, p).checked_numbers() for p in positions}
        check_for_codes(table, parts)
        columns[positions[0]] = np.sum(list(parts.values()), axis=0, dtype=float)
        whole[positions[0]] = [table.names[position] for position in positions]
    if short:
        table = table.noting(f"Left out bins that lack a part, starting at {quoted(short)}.")
    return replace(
        table,
        columns=columns,
        excluded=table.excluded | (series.keys() - whole),
        sums={names[0]: names for names in whole.values()},
    )
