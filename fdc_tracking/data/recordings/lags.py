"""``dataset.lags``: each feature's previous rows, as further columns."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.features import Features, frame_of
from fdc_tracking.data.columns.patterns import first_groups
from fdc_tracking.data.limits import check_cells
from fdc_tracking.data.table import Table, counted
from fdc_tracking.data.text.spelling import label_text
from fdc_tracking.errors import DataError

LAG = "__lag"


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
    changes = np.zeros(len(table.rows), bool) if table.after_gap is None else table.after_gap.copy()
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
            f"{counted(int(places.max()), 'row')} of its own group and file. Use fewer lags, or "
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
