"""From a source and a choice of columns to a dataset."""

from collections.abc import Sequence
from pathlib import Path

from fdc_tracking.data.bundled import SHARED_SCALE, bundled_table, simulated_table
from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.features import choose_features
from fdc_tracking.data.files import read_table
from fdc_tracking.data.labels import read_groups, read_target, with_labelled_rows
from fdc_tracking.data.names import find_label_columns
from fdc_tracking.data.settings import BUNDLED_TARGET, DatasetSettings, FileSettings, SpikesSettings
from fdc_tracking.data.table import DataFile, Table
from fdc_tracking.data.units import units_of
from fdc_tracking.errors import DataError


def assemble(selection: DatasetSettings) -> Dataset:
    """Read a bundled set, a file or a simulated population, and give each column its part."""
    path = None
    if isinstance(selection, FileSettings):
        path = Path(selection.path)
        file = DataFile(path, selection.sheet, selection.missing, selection.encoding)
        table, never_features = read_table(file, selection), []
    else:
        table = (
            simulated_table(selection)
            if isinstance(selection, SpikesSettings)
            else bundled_table(selection.name)
        )
        never_features = [table.names.index(BUNDLED_TARGET)]
    target = find_label_columns(table, selection.target)
    groups = _group_column(table, selection, target)
    table = with_labelled_rows(table, target, groups)
    readings = read_target(table, target) if target else None
    features = choose_features(table, selection, [*target, *groups, *never_features])

    units, unit_notes = None, list[str]()
    if selection.units is not None:
        units, unit_notes = units_of(list(features.frame.columns), selection.units)
    elif table.units:
        units = tuple(table.units[position] for position in features.positions)
    return Dataset(
        name=table.name,
        X=features.frame,
        y=readings.natural if readings else None,
        readings=readings,
        target_names=tuple(table.names[position] for position in target),
        groups=read_groups(table, groups[0]) if groups else None,
        units=units,
        path=path,
        shared_scale=selection.name in SHARED_SCALE,
        notes=(*table.notes, *features.notes, *unit_notes),
    )


def _group_column(table: Table, selection: DatasetSettings, target: Sequence[int]) -> list[int]:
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
