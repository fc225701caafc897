"""What every reader gives: named columns of cells, before any of them has a part to play."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.spelling import name_key

BY_ROW = ("rows", "mask", "unobserved", "after_pause", "origins", "spans")


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, each a numeric array or an object array of whatever its cells held."""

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
    excluded: frozenset[int] = frozenset()  # columns that are never features
    measured: range = range(0)  # columns that the format knows for measurements, and has binned
    kinds: Mapping[int, str] = field(default_factory=dict)  # columns known to be none, and why
    times: Sequence[float] | None = None  # for each column, its bin's start or NaN
    bin_width: float | None = None
    sums: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each summed bin's parts
    time_unit: str = ""
    circular: Literal["degrees", "radians"] | None = None
    continuous: bool = False  # its rows are bins of one recording
    of_units: frozenset[str] = frozenset()  # the names in `where` that have chosen units
    tagged: frozenset[str] = frozenset()  # columns whose values are tags, as in aud/left
    mask: NDArray[np.bool_] | None = None  # the other rows serve only as history
    unobserved: NDArray[np.bool_] | None = None  # rows that cannot even be history
    after_pause: NDArray[np.bool_] | None = None  # rows whose forerunner is not in the file
    origins: NDArray[np.object_] | None = None  # each row's file, if there are several
    spans: NDArray[np.float64] | None = None  # each trial's window, on its file's clock
    transposed: bool = False  # the user's editor shows each row as a column
    notes: tuple[str, ...] = ()

    @property
    def row_mask(self) -> NDArray[np.bool_]:
        return np.ones(len(self.rows), dtype=bool) if self.mask is None else self.mask

    @cached_property
    def positions(self) -> Mapping[str, list[int]]:
        """The columns of each name."""
        return positions_of(self.names)

    @cached_property
    def positions_by_key(self) -> Mapping[str, list[int]]:
        return positions_of(map(name_key, self.names))

    @cached_property
    def own_aliases(self) -> Mapping[int, list[str]]:
        """The aliases that stand for just one column, by its position."""
        own: dict[int, list[str]] = {}
        for alias, found in self.aliases.items():
            if len(found) == 1:
                own.setdefault(found[0], []).append(alias)
        return own

    def file_of(self, row: int) -> str:
        return self.name if self.origins is None else str(self.origins[row])

    def place(self, row: int, column: int) -> str:
        """Return where a cell is, to open a message with."""
        across = "row" if self.transposed else "column"
        return f"{self.file_of(row)}, {self.line(row)}, {across} {self.names[column]!r}"

    def line(self, row: int) -> str:
        """Return what the user's editor calls a row of this table."""
        return f"{'column' if self.transposed else 'row'} {self.rows[row]}"

    def keeping(self, rows: NDArray[np.bool_]) -> Self:
        """Return the table with only the marked rows."""
        if rows.all():
            return self
        kept = {key: values[rows] for key in BY_ROW if (values := getattr(self, key)) is not None}
        return replace(self, columns=[cells[rows] for cells in self.columns], **kept)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def positions_of(names: Iterable[str]) -> dict[str, list[int]]:
    """Return the positions at which each name stands."""
    found: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        found.setdefault(name, []).append(position)
    return found


def as_cells(array: NDArray[Any]) -> NDArray[Any]:
    """Return a typed array as a table holds it: numbers or objects, with durations in seconds."""
    if array.dtype.kind == "m":
        # numpy does not divide years or months by seconds, but it does convert them.
        calendar = np.datetime_data(array.dtype)[0] in ("Y", "M")
        return (array.astype("m8[s]") if calendar else array) / np.timedelta64(1, "s")
    if array.dtype.kind == "M":
        return np.where(np.isnat(array), "", array.astype(str)).astype(object)
    return array if array.dtype.kind in "biuf" else array.astype(object)
