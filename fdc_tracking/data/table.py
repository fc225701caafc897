"""What every reader gives: named columns of cells, before any of them has a part to play."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MOST_NAMES_LISTED = 8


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
    aliases: Mapping[str, Sequence[int]] = field(default_factory=dict)  # tried if no name fits
    units: Sequence[str] | None = None  # a label per column, if an array's axes give them
    target: str | None = None  # if the format says which column it is
    not_features: tuple[str, ...] = ()
    transposed: bool = False  # the user's editor shows each row as a column
    notes: tuple[str, ...] = ()

    def place(self, row: int, column: int) -> str:
        """Where a cell is, to open a message with."""
        across = "row" if self.transposed else "column"
        return f"{self.name}, {self.line(row)}, {across} {self.names[column]!r}"

    def line(self, row: int) -> str:
        """What the user's editor calls a row of this table."""
        return f"{'column' if self.transposed else 'row'} {self.rows[row]}"

    def keeping(self, rows: NDArray[np.bool_]) -> Self:
        """The table with only the marked rows."""
        if rows.all():
            return self
        return replace(self, columns=[cells[rows] for cells in self.columns], rows=self.rows[rows])

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def as_cells(array: NDArray[Any]) -> NDArray[Any]:
    """A typed array as a table holds it: numbers or objects, with durations in seconds."""
    if array.dtype.kind == "m":
        # numpy does not divide years or months by seconds, but it does convert them.
        calendar = np.datetime_data(array.dtype)[0] in ("Y", "M")
        return (array.astype("m8[s]") if calendar else array) / np.timedelta64(1, "s")
    if array.dtype.kind == "M":
        return np.where(np.isnat(array), "", array.astype(str)).astype(object)
    return array if array.dtype.kind in "biuf" else array.astype(object)


def listed(names: Iterable[object]) -> str:
    """The first few names, quoted, and how many more there are."""
    quoted = [repr(str(name)) for name in names]
    rest = len(quoted) - MOST_NAMES_LISTED
    return ", ".join(quoted[:MOST_NAMES_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
