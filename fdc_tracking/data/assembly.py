"""From a table to a dataset: giving each column its part."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fdc_tracking.data.bundled import SHARED_SCALE, bundled_table, simulated_table
from fdc_tracking.data.columns.angles import read_angles
from fdc_tracking.data.columns.features import choose_features
from fdc_tracking.data.columns.groups import read_groups, read_labels
from fdc_tracking.data.columns.labels import labelled_rows, read_target
from fdc_tracking.data.columns.names import find_label_columns, find_one_column, matches
from fdc_tracking.data.columns.units import units_of
from fdc_tracking.data.columns.weights import read_weights
from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.formats import read_table
from fdc_tracking.data.recordings.lags import lagged_sums, stretches, with_history
from fdc_tracking.data.recordings.overlap import overlap_notes
from fdc_tracking.data.recordings.timed import with_times
from fdc_tracking.data.recordings.where import matching_rows
from fdc_tracking.data.settings import DatasetSettings, FileSettings, SpikesSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import ConfigError, DataError


class _Parts(NamedTuple):
    """The positions of the columns that are no features."""

    target: list[int]
    groups: list[int]
    weights: list[int]
    conditions: dict[str, int]


def own_table(settings: DatasetSettings) -> Table:
    if isinstance(settings, FileSettings):
        return read_table(settings)
    if isinstance(settings, SpikesSettings):
        return simulated_table(settings)
    return bundled_table(settings.name)


def prepared(settings: DatasetSettings, name: str) -> Table:
    """One source's table with its bins, and with the rows marked that ``where`` keeps."""
    table = replace(own_table(settings), name=name)
    where = {key: values for key, values in settings.where.items() if key not in table.of_units}
    chosen_by = {find_one_column(table, "where", key) for key in where}
    wanted = table.wanted_rows & matching_rows(table, where)
    if not wanted.any():
        raise DataError(f"{name}: nothing that dataset.where keeps was observed. Loosen it.")
    table = replace(table, wanted=wanted, barred=table.barred | chosen_by)
    target, groups, weights, conditions = _parts(table, settings)
    return with_times(table, settings, {*target, *groups, *weights, *conditions.values()})


def assemble(whole: Table, settings: DatasetSettings) -> Dataset:
    if settings.groups_from is not None and settings.groups is None:
        raise ConfigError("dataset.groups_from needs a column to read. Name it in dataset.groups.")
    target, grouping, weighing, conditions = _parts(whole, settings)
    table, labels, doubt, labelled = labelled_rows(
        whole.keeping(whole.wanted_rows), target, [*grouping, *conditions.values()]
    )
    readings, y, notes = None, None, list[str]()
    if table.circular:
        y = read_angles(table, [labels[p] for p in target], table.circular)
    elif target:
        readings, notes = read_target([labels[p] for p in target], doubt)
        y = readings.natural
    features = choose_features(
        table,
        settings,
        [*target, *grouping, *weighing],
        conditions.values(),
        [labels[p] for p in target],
    )
    groups, group_notes = (
        read_groups(labels[grouping[0]], settings.groups_from) if grouping else (None, [])
    )
    X, units, unit_notes = features.frame, None, list[str]()
    if settings.units is not None:
        units, unit_notes = units_of(list(X.columns), settings.units)
    elif table.units:
        units = tuple(table.units[position] for position in features.positions)
    times = np.array([table.times[p] for p in features.positions] if table.times else [])
    sums = dict(table.sums)
    if isinstance(settings, FileSettings) and (lags := settings.lags):
        kept = np.flatnonzero(whole.wanted_rows)[labelled]
        stretch = stretches(whole, grouping, settings.groups_from)
        X = with_history(features, whole, kept, stretch, lags)
        units, times = tuple(units or features.frame) * (lags + 1), np.tile(times, lags + 1)
        sums |= lagged_sums(table.sums, lags)
    timed = not np.isnan(times).all()
    notes += [*group_notes, *features.notes, *unit_notes, *overlap_notes(table, groups, y)]
    described = {name: read_labels(labels[position]) for name, position in conditions.items()}
    return Dataset(
        X,
        y,
        name=table.name,
        groups=groups,
        weights=read_weights(table, weighing[0]) if weighing else None,
        units=units,
        times=times if timed else None,
        bin_width=table.bin_width if timed else None,
        time_unit=table.time_unit if timed else "",
        conditions=pd.DataFrame(described) if described else None,
        circular=table.circular,
        continuous=table.continuous,
        noun=settings.noun,
        target_names=tuple(table.names[position] for position in target),
        shared_scale=settings.name in SHARED_SCALE,
        notes=(*table.notes, *notes),
        sums=sums,
        readings=readings,
    )


def _parts(table: Table, settings: DatasetSettings) -> _Parts:
    target = find_label_columns(table, _target_names(table, settings))
    groups = _one_column(table, "groups", settings.groups, {"target": target})
    weights = _one_column(table, "weights", settings.weights, {"target": target, "groups": groups})
    conditions = {name: find_one_column(table, "conditions", name) for name in settings.conditions}
    return _Parts(target, groups, weights, conditions)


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
    found = [find_one_column(table, key, name)]
    for part, positions in taken.items():
        if found[0] in positions:
            raise DataError(
                f"{table.names[found[0]]!r} is both the {part} and the {key}. Change dataset.{key}."
            )
    return found
