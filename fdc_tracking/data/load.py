"""From a source and a choice of columns to a dataset."""

import re
from fnmatch import fnmatchcase

import pandas as pd

from fdc_tracking.data.bundled import SHARED_SCALE, TARGET, bundled_frame, simulated_frame
from fdc_tracking.data.dataset import DataFile, Dataset, Population, Selection
from fdc_tracking.errors import DataError, did_you_mean


def load_dataset(
    source: str | DataFile | Population, selection: Selection, *, classes: bool | None = None
) -> Dataset:
    """Read ``source`` and give each column its part."""
    taken = {*selection.target, selection.groups}
    if isinstance(source, DataFile):
        name, frame = source.path.name, pd.read_csv(source.path, na_values=source.missing)
    else:
        name = source if isinstance(source, str) else "spikes"
        frame = bundled_frame(source) if isinstance(source, str) else simulated_frame(source)
        taken.add(TARGET)

    def match(pattern: str) -> list[str]:
        found = [pattern] if pattern in frame else [c for c in frame if fnmatchcase(c, pattern)]
        if not found:
            raise DataError(f"{name} has no column {pattern!r}. {did_you_mean(pattern, frame)}")
        return found

    target = [column for pattern in selection.target for column in match(pattern)]
    taken |= {column for pattern in selection.exclude for column in match(pattern)}
    wanted = set(frame.select_dtypes("number"))
    if selection.features is not None:
        wanted = {column for pattern in selection.features for column in match(pattern)}
    frame = frame.dropna(subset=target).reset_index(drop=True)
    X = frame[[column for column in frame if column in wanted - taken]]
    units = None
    if selection.units:
        found = [re.search(selection.units, column) for column in X]
        units = tuple(unit[1] if unit else column for unit, column in zip(found, X, strict=True))
    return Dataset(
        name=name,
        X=X.astype(dict.fromkeys(X.select_dtypes("number"), float)).copy(),
        y=frame[target if len(target) > 1 else target[0]].to_numpy() if target else None,
        target_names=tuple(target),
        groups=frame[match(selection.groups)[0]].to_numpy() if selection.groups else None,
        units=units,
        path=source.path if isinstance(source, DataFile) else None,
        shared_scale=isinstance(source, Population) or source in SHARED_SCALE,
    )
