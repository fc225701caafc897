"""Time in a table: the bins that its columns stand for, and lags."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import check_for_codes, read_column
from fdc_tracking.data.columns.features import Features, frame_of
from fdc_tracking.data.limits import check_cells
from fdc_tracking.data.names import first_groups, matching_columns, times_in_names
from fdc_tracking.data.recordings.binning import Bins, regroup, step_of
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.data.spelling import label_text
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

Series = Mapping[int, tuple[str, float]]  # for each timed column: what it measures, and when

LAG = "__lag"


def with_times(table: Table, settings: DatasetSettings, labels: Collection[int]) -> Table:
    """Every column keeps its place. A sum stands in its first part's, and the rest are excluded."""
    if table.measured:  # its reader has seen to all this
        return table
    series = {p: each for p, each in _series(table, settings.units).items() if p not in labels}
    own = np.unique([time for _, time in series.values()])
    if series:
        times = [series[p][1] if p in series else np.nan for p in range(len(table.names))]
        table = replace(table, times=times, bin_width=step_of(own))
    if not isinstance(settings, FileSettings) or (settings.window, settings.bin) == (None, None):
        return table
    if not series:
        found = f"{settings.units!r} finds no number for it" if settings.units else "it has none"
        raise DataError(
            f"dataset.{'window' if settings.window else 'bin'} needs the time of each column of "
            f"{table.name}, and {found}. Give dataset.units "
            "a second group that finds it, as '(.*)__t(.*)' does in 'n1__t100'."
        )
    bins = regroup(own, settings, samples=False)
    table = replace(table, bin_width=bins.width).noting(*bins.notes)
    if bins.width == step_of(own) or len(own) == 1:
        inside = set(own[np.concatenate(bins.parts)])
        outside = {p for p, (_, time) in series.items() if time not in inside}
        return replace(table, excluded=table.excluded | outside)
    named = matching_columns(table, settings.exclude)
    return _summed(table, {p: each for p, each in series.items() if p not in named}, own, bins)


def _series(table: Table, pattern: str | None) -> Series:
    if pattern is not None and (found := times_in_names(table.names, pattern)):
        return {p: found[name] for p, name in enumerate(table.names) if name in found}
    if table.times is None or table.units is None:
        return {}
    timed = enumerate(zip(table.units, table.times, strict=True))
    return {p: (unit, time) for p, (unit, time) in timed if not np.isnan(time)}


def _summed(table: Table, series: Series, own: np.ndarray, bins: Bins) -> Table:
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


def stretches(table: Table, groups: Sequence[int], pattern: str | None) -> NDArray[np.intp]:
    """A number for each row, which changes wherever the file or the group does."""
    keys = [] if table.origins is None else [table.origins]
    for position in groups:
        indices, distinct = pd.factorize(table.columns[position])
        texts = [*map(label_text, distinct), ""]
        if pattern is not None:
            found = first_groups("groups_from", pattern, texts, "(.*)_")
            texts = [found.get(text, "") for text in texts]
        keys.append(np.array(texts, dtype=object)[indices])
    changes = (
        np.zeros(len(table.rows), bool) if table.after_pause is None else table.after_pause.copy()
    )
    for key in keys:
        changes[1:] |= key[1:] != key[:-1]
    return np.cumsum(changes)


def with_history(
    features: Features, whole: Table, kept: NDArray[np.intp], stretch: NDArray[np.intp], lags: int
) -> pd.DataFrame:
    """The features, and then all of them for each lag.

    They are the rows ``kept`` of ``whole``. A row that was left out is still its successor's past.
    """
    check_cells(f"{whole.name} with dataset.lags={lags}", features.frame.size * (lags + 1))
    places = kept - np.searchsorted(stretch, stretch[kept])  # how many rows come before each
    if lags > places.max():
        raise DataError(
            f"dataset.lags={lags} reaches too far: no row of {whole.name} follows more than "
            f"{counted(int(places.max()), 'rows')} of its own group and file. Use fewer lags, or "
            "put each group's rows together."
        )
    needed = np.zeros(len(whole.rows), dtype=bool)
    for lag in range(lags + 1):
        needed[kept[places >= lag] - lag] = True
    past = features.frame
    if needed.sum() > len(kept):
        table = whole.keeping(needed)
        past = frame_of(table, [read_column(table, p).in_seconds() for p in features.positions])
    past = past.set_axis(np.flatnonzero(needed))
    blocks = [features.frame]
    for lag in range(1, lags + 1):
        block = past.reindex(np.where(places >= lag, kept - lag, -1))
        blocks.append(block.reset_index(drop=True).add_suffix(f"{LAG}{lag}"))
    frame = pd.concat(blocks, axis=1)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise DataError(
            f"{whole.name} has a column {twice[0]!r} already. Remove dataset.lags, or leave such "
            "columns out with dataset.exclude."
        )
    return frame


def lagged_sums(sums: Mapping[str, Sequence[str]], lags: int) -> dict[str, list[str]]:
    """Return the parts of each lagged sum, which are the lags of its parts."""
    return {
        f"{name}{LAG}{lag}": [f"{part}{LAG}{lag}" for part in parts]
        for lag in range(1, lags + 1)
        for name, parts in sums.items()
    }
