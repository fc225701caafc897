"""From a source and a choice of columns to a dataset."""

from collections.abc import Sequence

from fdc_tracking.data.bundled import SHARED_SCALE, TARGET, bundled_table, simulated_table
from fdc_tracking.data.dataset import DataFile, Dataset, Population, Selection
from fdc_tracking.data.features import choose_features
from fdc_tracking.data.files import read_table
from fdc_tracking.data.labels import read_groups, read_target, with_labelled_rows
from fdc_tracking.data.names import find_label_columns
from fdc_tracking.data.table import Table
from fdc_tracking.data.units import units_of
from fdc_tracking.errors import DataError


def load_dataset(
    source: str | DataFile | Population, selection: Selection, *, classes: bool | None = None
) -> Dataset:
    """Read a bundled set, a file or a simulated population, and give each column its part.

    ``classes`` is True for a classifier, False for a regressor and None for a clusterer.
    """
    if isinstance(source, DataFile):
        table, never_features = read_table(source, selection), []
    else:
        table = bundled_table(source) if isinstance(source, str) else simulated_table(source)
        never_features = [table.names.index(TARGET)]
    target = find_label_columns(table, selection.target)
    groups = _group_column(table, selection, target)
    table = with_labelled_rows(table, target, groups)
    y = read_target(table, target, classes) if target else None
    features = choose_features(table, selection, [*target, *groups, *never_features])

    units, unit_notes = None, list[str]()
    if selection.units is not None:
        units, unit_notes = units_of(list(features.frame.columns), selection.units)
    elif table.units:
        units = tuple(table.units[position] for position in features.positions)
    return Dataset(
        name=table.name,
        X=features.frame,
        y=y,
        target_names=tuple(table.names[position] for position in target),
        groups=read_groups(table, groups[0]) if groups else None,
        units=units,
        path=source.path if isinstance(source, DataFile) else None,
        shared_scale=isinstance(source, Population) or source in SHARED_SCALE,
        notes=(*table.notes, *features.notes, *unit_notes),
    )


def _group_column(table: Table, selection: Selection, target: Sequence[int]) -> list[int]:
    """The one column of groups, or none."""
    if selection.groups is None:
        return []
    found = find_label_columns(table, [selection.groups])
    if len(found) != 1:
        raise DataError(f"dataset.groups={selection.groups!r} is {len(found)} columns. Name one.")
    if found[0] in target:
        raise DataError(
            f"{table.names[found[0]]!r} is both the target and the groups, so no fold would be "
            "trained on the values it is tested on. Change dataset.groups."
        )
    return found
