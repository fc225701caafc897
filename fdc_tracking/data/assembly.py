"""From a table to a dataset: giving each column its part."""

from fdc_tracking.data.bundled import SHARED_SCALE, bundled_table, simulated_table
from fdc_tracking.data.columns.features import choose_features
from fdc_tracking.data.columns.groups import read_groups
from fdc_tracking.data.columns.labels import labelled_rows, read_target
from fdc_tracking.data.columns.names import find_label_columns, matches
from fdc_tracking.data.columns.units import units_of
from fdc_tracking.data.columns.weights import read_weights
from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.formats import read_table
from fdc_tracking.data.settings import DatasetSettings, FileSettings, SpikesSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import ConfigError, DataError


def assemble(settings: DatasetSettings) -> Dataset:
    if settings.groups_from is not None and settings.groups is None:
        raise ConfigError("dataset.groups_from needs a column to read. Name it in dataset.groups.")
    table = _table(settings)
    target = find_label_columns(table, _target_names(table, settings))
    grouping = _one_column(table, "groups", settings.groups, {"target": target})
    weighing = _one_column(
        table, "weights", settings.weights, {"target": target, "groups": grouping}
    )
    table, labels, doubt = labelled_rows(table, target, grouping)

    readings, target_notes = (
        read_target([labels[p] for p in target], doubt) if target else (None, [])
    )
    features = choose_features(table, settings, [*target, *grouping, *weighing])
    groups, group_notes = (
        read_groups(labels[grouping[0]], settings.groups_from) if grouping else (None, [])
    )
    units, unit_notes = None, list[str]()
    if settings.units is not None:
        units, unit_notes = units_of(list(features.frame.columns), settings.units)
    elif table.units:
        units = tuple(table.units[position] for position in features.positions)
    return Dataset(
        features.frame,
        readings.natural if readings else None,
        name=table.name,
        groups=groups,
        weights=read_weights(table, weighing[0]) if weighing else None,
        units=units,
        target_names=tuple(table.names[position] for position in target),
        path=settings.file if isinstance(settings, FileSettings) else None,
        shared_scale=settings.name in SHARED_SCALE,
        notes=(*table.notes, *target_notes, *group_notes, *features.notes, *unit_notes),
        readings=readings,
    )


def _table(settings: DatasetSettings) -> Table:
    if isinstance(settings, FileSettings):
        return read_table(settings)
    if isinstance(settings, SpikesSettings):
        return simulated_table(settings)
    return bundled_table(settings.name)


def _target_names(table: Table, settings: DatasetSettings) -> tuple[str, ...]:
    """Those asked for or else, unless it is excluded, the one that the format has."""
    if settings.target or table.target is None:
        return settings.target
    excluded = any(matches(pattern, [table.target]) for pattern in settings.exclude)
    return () if excluded else (table.target,)


def _one_column(table: Table, key: str, name: str | None, taken: dict[str, list[int]]) -> list[int]:
    """The column that ``dataset.<key>`` names, or none."""
    if name is None:
        return []
    found = find_label_columns(table, [name])
    if len(found) != 1:
        raise DataError(f"dataset.{key}={name!r} is {len(found)} columns. Name one.")
    for part, positions in taken.items():
        if found[0] in positions:
            raise DataError(
                f"{table.names[found[0]]!r} is both the {part} and the {key}. Change dataset.{key}."
            )
    return found
