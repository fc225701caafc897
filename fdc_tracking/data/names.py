"""Finding columns and values as users type them, and joining columns into units."""

import math
import re
import time
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np
import regex

from fdc_tracking.data.table import Table, as_number, cell_text, folded, name_key, parse_number
from fdc_tracking.errors import DataError, did_you_mean
from fdc_tracking.wording import quoted

MOST_SECONDS = 2.0  # of processor time for all texts together, beside what each is allowed
SECONDS_PER_TEXT = 20e-6
MOST_REPEATS = 100_000  # regex writes a counted repeat out in full, with no time limit
REPEAT = regex.compile(r"(\)\s*)?\{\s*(\d+)")


def same_names(name: str, names: Sequence[str]) -> list[int]:
    """Return the positions of this very name, or else of the name in another case or spacing."""
    if exact := [index for index, other in enumerate(names) if other == name]:
        return exact
    key = name_key(name)
    return [index for index, other in enumerate(names) if name_key(other) == key]


def same_values(wanted: object, values: Sequence[object]) -> list[int]:
    """Return the positions of this very value, else of the same number, else of the same word."""
    if exact := [index for index, value in enumerate(values) if wanted in (value, str(value))]:
        return exact
    if (number := as_number(str(wanted))) is None:
        return same_names(wanted, list(map(str, values))) if isinstance(wanted, str) else []
    numbers = np.array([as_number(str(value)) for value in values], dtype=float)
    return np.flatnonzero(np.isclose(numbers, number, rtol=1e-14, atol=0)).tolist()


def matches(pattern: str, names: Sequence[str]) -> list[int]:
    """Return the positions that a name or glob stands for, by the strictest reading that does."""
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
    """Return the columns that any of the names or globs stands for, if there are any."""
    return {column for pattern in patterns for column in _columns(table, pattern) or ()}


def _columns(table: Table, pattern: str) -> list[int] | None:
    keys = list(table.variables)
    of_arrays = [column for hit in matches(pattern, keys) for column in table.variables[keys[hit]]]
    if same_names(pattern, keys):
        return of_arrays
    if found := table.positions.get(pattern) or table.positions_by_key.get(name_key(pattern)):
        return found
    if found := [*dict.fromkeys([*of_arrays, *matches(pattern, table.names)])]:
        return found
    if table.units and (found := matches(pattern, table.units)):
        return found
    aliases = list(table.aliases)
    if hits := matches(pattern, aliases):
        return [*dict.fromkeys(column for hit in hits for column in table.aliases[aliases[hit]])]
    return None


def find_columns(table: Table, pattern: str) -> list[int]:
    """Return the columns that a name or glob stands for. An array's name is all its columns."""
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
    """Return the columns of the target or groups, and refuse a name that could be two."""
    found: dict[int, None] = {}
    for pattern in patterns:
        columns = find_columns(table, pattern)
        check_distinct(table, columns)
        if len(alike := same_names(pattern, table.names)) > 1:
            spellings = quoted(table.names[index] for index in alike)
            raise DataError(f"{table.name}: {pattern!r} could be any of {spellings}. Spell it so.")
        found |= dict.fromkeys(columns)
    return list(found)


def find_one_column(table: Table, key: str, name: str) -> int:
    """Return the column that ``dataset.<key>`` names."""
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


def first_groups(key: str, pattern: str, texts: Collection[str], example: str) -> dict[str, str]:
    """Return what the first group of ``dataset.<key>`` finds in each text that it matches."""
    return {text: found[1] for text, found in searched(key, pattern, texts, example).items()}


def searched(
    key: str, pattern: str, texts: Collection[str], example: str
) -> dict[str, "regex.Match[str]"]:
    """Return the match in each text in which the pattern's first group finds anything."""
    setting = f"dataset.{key}={pattern[:200]!r}"
    too_slow = DataError(
        f"{setting} takes too long to match. Write it without a repeat inside a repeat, "
        f"as in {example!r}."
    )
    counts = [(bool(bracket), float(count)) for bracket, count in REPEAT.findall(pattern)]
    plain = max((count for nested, count in counts if not nested), default=1)
    repeats = max(plain, 1) * math.prod(max(count, 1) for nested, count in counts if nested)
    if repeats > MOST_REPEATS:
        raise too_slow
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise DataError(f"{setting} is not a regular expression: {error}.") from None
    if not compiled.groups:
        raise DataError(f"{setting} needs brackets around the part to keep, as in {example!r}.")
    deadline = time.process_time() + MOST_SECONDS + SECONDS_PER_TEXT * len(texts)
    groups = {}
    for text in texts:
        left = min(deadline - time.process_time(), MOST_SECONDS)
        try:
            found = compiled.search(text, timeout=max(left, 0))
        except (TimeoutError, MemoryError):
            raise too_slow from None
        if left <= 0:
            raise too_slow
        if found and found[1]:
            groups[text] = found
    return groups


def times_in_names(names: Sequence[str], pattern: str) -> dict[str, tuple[str, float]]:
    """Split each name in which the second group finds a number into the rest and that time."""
    times = {}
    for name, found in searched("units", pattern, names, "(.*)__t").items():
        if found.re.groups > 1 and found.start(2) >= found.end(1):
            time = parse_number(found[2], ".")
            if time is not None and math.isfinite(time):
                times[name] = f"{name[: found.start(2)]}*{name[found.end(2) :]}", time
    return times


def units_of(names: Sequence[str], pattern: str) -> tuple[tuple[str, ...], list[str]]:
    """Return a unit for each column, and notes. A column that is not matched is its own unit."""
    units = first_groups("units", pattern, names, "(.*)__t")
    if not units:
        raise DataError(f"dataset.units={pattern!r} matches none of {quoted(names)}.")
    missed = [name for name in dict.fromkeys(names) if name not in units]
    notes = [f"Found no unit in the names {quoted(missed)}; each is a unit."] if missed else []
    return tuple(units.get(name, name) for name in names), notes
