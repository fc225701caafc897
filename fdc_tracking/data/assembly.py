"""From a table to a dataset: giving each column its part."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fdc_tracking.data.bundled import SHARED_SCALE, bundled_table, simulated_table
from fdc_tracking.data.columns.features import choose_features
from fdc_tracking.data.columns.labels import (
    labelled_rows,
    read_angles,
    read_groups,
    read_labels,
    read_target,
    read_weights,
)
from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.formats import describe_file, read_table
from fdc_tracking.data.history import find_history, lagged_sums, row_times, with_history, with_times
from fdc_tracking.data.names import find_label_columns, find_one_column, matches, units_of
from fdc_tracking.data.recordings.checks import overlap_notes
from fdc_tracking.data.samples import in_windows, looks_like_samples, runs_as_groups
from fdc_tracking.data.settings import DatasetSettings, FileSettings, SpikesSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.where import (
    Where,
    in_order,
    matching_rows,
    no_such_value,
    nothing_left,
    rows_by_value,
    values_in,
)
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.wording import counted, quoted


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


def prepared(settings: DatasetSettings, name: str, table: Table | None = None) -> Table:
    """Return one source's table with its bins, and with a mask of the rows that ``where`` keeps."""
    table = replace(table or own_table(settings), name=name)
    where = {key: values for key, values in settings.where.items() if key not in table.of_units}
    chosen_by = {find_one_column(table, "where", key) for key in where}
    mask = table.row_mask & matching_rows(table, where)
    if not mask.any():
        raise DataError(f"{name}: nothing that dataset.where keeps was observed. Loosen it.")
    table = replace(table, mask=mask, excluded=table.excluded | chosen_by)
    target, groups, weights, conditions = _parts(table, settings)
    if isinstance(settings, FileSettings) and settings.rate and not table.measured:
        return in_windows(table, settings, target, weights, groups, conditions.values())
    return with_times(table, settings, {*target, *groups, *weights, *conditions.values()})


def assemble(whole: Table, settings: DatasetSettings) -> Dataset:
    """Return the dataset of a prepared table. Rows outside its mask serve only as history."""
    if settings.groups_from is not None and settings.groups is None:
        raise ConfigError("dataset.groups_from needs a column to read. Name it in dataset.groups.")
    target, grouping, weighing, conditions = _parts(whole, settings)
    lags = settings.each_lag if isinstance(settings, FileSettings) else ()
    clock = row_times(whole)
    if lags and isinstance(settings, FileSettings):
        whole, sources = find_history(whole, settings, grouping, clock)
    table, labels, doubt, labelled = labelled_rows(
        whole.keeping(whole.row_mask), target, [*grouping, *conditions.values()]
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
    described = {name: read_labels(labels[position]) for name, position in conditions.items()}
    if groups is None and (groups := runs_as_groups(table, y, described.values())) is not None:
        group_notes = ["Each run of one class is a group, so its windows stay in one fold."]
    X, unit_notes = features.frame, list[str]()
    units = tuple(table.units[position] for position in features.positions) if table.units else None
    if settings.units is not None:
        names = units if units and table.measures else list(X.columns)
        units, unit_notes = units_of(names, settings.units)
    times = np.array([table.times[p] for p in features.positions] if table.times else [])
    sums = dict(table.sums)
    kept = np.flatnonzero(whole.row_mask)[labelled]
    if lags:
        X = with_history(features, whole, kept, sources, lags)
        units = tuple(units or features.frame) * (len(lags) + 1)
        times = np.tile(times, len(lags) + 1)
        sums |= lagged_sums(table.sums, lags)
    timed = not np.isnan(times).all()
    notes += [*group_notes, *features.left_out, *features.missing, *unit_notes]
    notes += overlap_notes(table, groups, y)
    unasked = f"{counted(len(features.unasked), 'columns')} on request: {quoted(features.unasked)}"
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
        spatial=table.spatial,
        row_times=None if clock is None or np.diff(clock).min(initial=0) >= 0 else clock[kept],
        noun=settings.noun,
        target_names=tuple(table.names[position] for position in target),
        shared_scale=settings.name in SHARED_SCALE,
        notes=(*table.notes, *notes),
        left_out=(f"Left out {unasked}.",) if features.unasked else (),
        measures=table.measures,
        like_samples=not (table.measured or timed) and looks_like_samples(features.frame, y),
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
    """Return those asked for or else, unless it is excluded, the one that the format has."""
    if settings.target or table.target is None:
        return settings.target
    is_excluded = any(matches(pattern, [table.target]) for pattern in settings.exclude)
    return () if is_excluded else (table.target,)


def _one_column(table: Table, key: str, name: str | None, taken: dict[str, list[int]]) -> list[int]:
    """Return the column that ``dataset.<key>`` names, or none."""
    if name is None:
        return []
    found = [find_one_column(table, key, name)]
    for part, positions in taken.items():
        if found[0] in positions:
            raise DataError(
                f"{table.names[found[0]]!r} is both the {part} and the {key}. Change dataset.{key}."
            )
    return found


def values_kept(
    sources: Mapping[str, DatasetSettings], where: Where, name: str | None = None
) -> dict[str, tuple[Where, list[str]]]:
    """Return for each source the part of ``where`` that it has, and the values of ``name`` left.

    A source of which nothing is kept is not among them. A value that no source has is refused.
    """
    asked = {**({} if name is None else {name: ()}), **where}
    there: dict[str, set[str]] = {key: set() for key in asked}
    kept: dict[str, tuple[Where, list[str]]] = {}
    matched = set()
    for label, source in sources.items():
        tables = _tables(source.model_copy(update={"where": asked}))
        cells = {key: values_in(table, key) for key, table in tables.items()}
        rows = {table: np.ones(len(table.rows), dtype=bool) for table in tables.values()}
        own = {}
        for key, values in where.items():
            found = rows_by_value(tables[key], key, values)
            own[key] = tuple(value for value in values if found[value].any())
            rows[tables[key]] &= np.any([*found.values()], axis=0)
            there[key].update(cells[key].dropna())
            matched |= {(key, value) for value in own[key]}
        if all(marked.any() for marked in rows.values()):
            left = [] if name is None else cells[name][rows[tables[name]]].dropna().unique()
            kept[label] = own, list(left)
    place = next(iter(sources)) if len(sources) == 1 else f"the {len(sources)} files"
    for key, values in where.items():
        for value in values:
            if (key, value) not in matched:
                raise no_such_value(place, key, value, in_order(list(there[key])))
    if not kept:
        raise nothing_left(place, where)
    return kept


def _tables(source: DatasetSettings) -> Mapping[str, Table]:
    """Return for each name in ``where`` the table of trials or of units that has it."""
    names: Sequence[str] = list(source.where)
    if not names:
        return {}
    if isinstance(source, FileSettings) and (described := describe_file(source)):
        return described
    return dict.fromkeys(names, own_table(source))
