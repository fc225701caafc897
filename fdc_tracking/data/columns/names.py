"""Finding columns by name or glob."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from fdc_tracking.data.table import Table, listed
from fdc_tracking.data.text.spelling import cell_text, folded, name_key
from fdc_tracking.errors import DataError, did_you_mean


def same_names(name: str, names: Sequence[str]) -> list[int]:
    """The positions of this very name or, failing that, of the name as someone else typed it."""
    if exact := [index for index, other in enumerate(names) if other == name]:
        return exact
    key = name_key(name)
    return [index for index, other in enumerate(names) if name_key(other) == key]


def matches(pattern: str, names: Sequence[str]) -> list[int]:
    """The positions that a name or glob stands for. The strictest reading that finds any wins."""
    if found := same_names(pattern, names):
        return found
    if not re.search(r"[*?\[]", pattern):
        return []
    literal_brackets = pattern.replace("[", "[[]")  # as in "rate [Hz]*"
    for spell in (str, folded):
        for glob in (spell(literal_brackets), spell(pattern)):
            if found := [i for i, name in enumerate(names) if fnmatchcase(spell(name), glob)]:
                return found
    return []


def matching_columns(table: Table, patterns: Iterable[str]) -> set[int]:
    """The columns that any of the names or globs stands for, if there are any."""
    return {column for pattern in patterns for column in _columns(table, pattern) or ()}


def _columns(table: Table, pattern: str) -> list[int] | None:
    keys = list(table.variables)
    if hits := matches(pattern, keys):
        return [column for hit in hits for column in table.variables[keys[hit]]]
    if found := table.positions.get(pattern) or table.positions_by_key.get(name_key(pattern)):
        return found
    if found := matches(pattern, table.names):
        return found
    if table.units and (found := matches(pattern, table.units)):
        return found
    aliases = list(table.aliases)
    if hits := matches(pattern, aliases):
        return [*dict.fromkeys(column for hit in hits for column in table.aliases[aliases[hit]])]
    return None


def find_columns(table: Table, pattern: str) -> list[int]:
    """The columns that a name or glob stands for. An array's name stands for all of its columns."""
    if (found := _columns(table, pattern)) is not None:
        return found
    # A column of names comes first or, as the index of a Parquet file, last.
    for cells in (*table.columns[:2], *table.columns[-1:]):
        if cells.dtype == object and [cell_text(cell) for cell in cells].count(pattern) == 1:
            raise column_per_trial(table.name, pattern, table.transposed)
    raise DataError(f"{table.name} has no column {pattern!r}. {did_you_mean(pattern, table.names)}")


def column_per_trial(file_name: str, name: str, transposed: bool) -> DataError:
    if transposed:
        return DataError(f"{file_name} has a column {name!r} as it is. Remove dataset.transpose.")
    return DataError(
        f"{file_name} has a row that starts with {name!r}, and no such column. "
        "If it has a column per trial, set dataset.transpose=true."
    )


def find_label_columns(table: Table, patterns: Iterable[str]) -> list[int]:
    """The columns of the target or groups, where one name must not stand for two by accident."""
    found: dict[int, None] = {}
    for pattern in patterns:
        columns = find_columns(table, pattern)
        check_distinct(table, columns)
        if len(alike := same_names(pattern, table.names)) > 1:
            spellings = listed(table.names[index] for index in alike)
            raise DataError(f"{table.name}: {pattern!r} could be any of {spellings}. Spell it so.")
        found |= dict.fromkeys(columns)
    return list(found)


def find_one_column(table: Table, key: str, name: str) -> int:
    """The column that ``dataset.<key>`` names."""
    found = find_label_columns(table, [name])
    if len(found) != 1:
        raise DataError(f"dataset.{key}={name!r} is {len(found)} columns. Name one.")
    return found[0]


def check_distinct(table: Table, columns: Iterable[int]) -> None:
    seen: dict[str, int] = {}
    for column in columns:
        name = table.names[column]
        if seen.setdefault(name, column) != column:
            raise DataError(
                f"{table.name}: columns {seen[name] + 1} and {column + 1} are both called "
                f"{name!r}. Rename one, or leave both out with dataset.exclude."
            )
