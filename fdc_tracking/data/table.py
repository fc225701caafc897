"""What every reader gives: named columns of cells, before any of them has a part to play."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MOST_NAMES_LISTED = 8


@dataclass(frozen=True)
class DataFile:
    """A user's file, and how to read it."""

    path: Path
    sheet: str | None = None
    missing: tuple[float | str, ...] | None = None  # None: undeclared; (): there are no codes
    encoding: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """A column is a numeric array, or an object array of whatever its cells held."""

    name: str
    names: Sequence[str]
    columns: Sequence[NDArray[Any]]
    rows: NDArray[np.int64]  # each row's number in the user's editor
    decimal: str | None = None  # the decimal mark, if the file shows which it uses
    missing: tuple[float | str, ...] | None = None
    unnamed: frozenset[int] = frozenset()  # columns with an empty header cell
    variables: Mapping[str, Sequence[int]] = field(default_factory=dict)  # each array's columns
    units: Sequence[str] | None = None  # a label per column, if an array's axes give them
    notes: tuple[str, ...] = ()

    def place(self, row: int, column: int) -> str:
        """Where a cell is, to open a message with."""
        return f"{self.name}, row {self.rows[row]}, column {self.names[column]!r}"

    def keeping(self, rows: NDArray[np.bool_]) -> Self:
        """The table with only the marked rows."""
        if rows.all():
            return self
        return replace(self, columns=[cells[rows] for cells in self.columns], rows=self.rows[rows])

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def listed(names: Iterable[object]) -> str:
    """The first few names, quoted, and how many more there are."""
    quoted = [repr(str(name)) for name in names]
    rest = len(quoted) - MOST_NAMES_LISTED
    return ", ".join(quoted[:MOST_NAMES_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
