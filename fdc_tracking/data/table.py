"""What every reader gives: named columns of cells, and how people spell those."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

BY_ROW = ("rows", "mask", "unobserved", "after_pause", "origins", "spans", "runs")

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "NaT"}
)
# Among numbers these are missing values too. Among words they may be classes: "none", "null", "-".
MISSING_MARKS = {".", "..", "-", "--", "---", "–", "—"}
MISSING_WORDS = ("na", "n.a.", "n/a", "#na", "-nan", "null", "none", "missing")
MISSING_AMONG_NUMBERS = MISSING.union(
    MISSING_MARKS, MISSING_WORDS, map(str.upper, MISSING_WORDS), map(str.capitalize, MISSING_WORDS)
)
TRUTH = {"true": 1.0, "false": 0.0}
DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{2}|\d{4}([-/.])\d{1,2}\2\d|\d{1,2}:\d{2}"
    r"|(\d{1,2}[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]\d{1,4}\b",
    re.IGNORECASE,
)
PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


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
    measures: tuple[str, ...] = ()  # of a window of samples, by which those columns are named
    kinds: Mapping[int, str] = field(default_factory=dict)  # columns known to be none, and why
    times: Sequence[float] | None = None  # for each column, its bin's start or NaN
    bin_width: float | None = None
    sums: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each summed bin's parts
    time_unit: str = ""
    circular: Literal["degrees", "radians"] | None = None
    continuous: bool = False  # its rows are bins of one recording
    spatial: bool = False  # its target is a position or a direction
    of_units: frozenset[str] = frozenset()  # the names in `where` that have chosen units
    tagged: frozenset[str] = frozenset()  # columns whose values are tags, as in aud/left
    mask: NDArray[np.bool_] | None = None  # the other rows serve only as history
    unobserved: NDArray[np.bool_] | None = None  # rows that cannot even be history
    after_pause: NDArray[np.bool_] | None = None  # rows whose forerunner is not in the file
    origins: NDArray[np.object_] | None = None  # each row's file, if there are several
    spans: NDArray[np.float64] | None = None  # each trial's window, on its file's clock
    runs: NDArray[np.intp] | None = None  # of one class, that each window of samples is from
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


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '\u2019\u00a0\u202f]\d{{3}})+"
    return re.compile(
        rf"(?P<sign>[-+−]?)(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?:[eE](?P<power>[-+]?\d+)|D(?P<fortran>[-+]\d\d))?"
        r"(?P<percent>\s?%)?"
    )


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
# A duration as pandas saves it, and one that could also be a time of day.
DURATION = re.compile(r"(-?\d+) days? \+?(\d\d):(\d\d):(\d\d(?:\.\d+)?)")
STOPWATCH = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)")
# numpy.savetxt and MATLAB write the class 3 as 3.0000000e+00, and rounding leaves -0.0 beside 0.0.
MACHINE_WRITTEN = re.compile(r"-?\d\.\d{6,}[eE][-+]\d{2,3}")
NEGATIVE_ZERO = re.compile(r"-0([.,]0+)?")
INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def cell_text(cell: object) -> str:
    """Return a cell as its writer would type it: no padding, and 3 rather than 3.0."""
    if isinstance(cell, str):
        return cell.strip(PADDING)
    if isinstance(cell, bytes):
        return cell_text(cell.decode(errors="backslashreplace"))
    if (
        isinstance(cell, float | np.floating)
        and float(cell).is_integer()
        and abs(float(cell)) < 1e16
    ):
        return str(int(cell))
    return str(cell)


def label_text(cell: object) -> str:
    """Return a class or a group as it was written."""
    text = unicodedata.normalize("NFC", cell_text(cell))
    if MACHINE_WRITTEN.fullmatch(text):
        return cell_text(float(text))
    return text[1:] if NEGATIVE_ZERO.fullmatch(text) else text


def seconds(parts: re.Match[str]) -> float:
    """Return the length of a ``DURATION`` or a ``STOPWATCH``."""
    lengths = zip(reversed(parts.groups()), (1, 60, 3600, 86_400), strict=False)
    return sum(float(part) * length for part, length in lengths)


def folded(text: str) -> str:
    """Return the text with case, spacing and the form of its accents set aside."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def name_key(name: str) -> str:
    """Return a key that is equal for names typed differently. numpy.savetxt adds the "# "."""
    return folded(name).removeprefix("# ")


def natural_order(text: str) -> tuple[list[str | float], str]:
    """Return a key that sorts day2 before day10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)], text


def parse_number(text: str, decimal: str) -> float | None:
    """Return the number that ``text`` spells with this decimal mark, if it spells one."""
    parts = NUMBER[decimal].fullmatch(text)
    if parts is None:
        if duration := DURATION.fullmatch(text):
            return seconds(duration)
        return float(text) if INFINITY.fullmatch(text) else TRUTH.get(text.lower())
    whole = parts["whole"] if parts["whole"].isdigit() else re.sub(r"\D", "", parts["whole"])
    number = float(
        f"{whole or 0}.{parts['fraction'] or 0}e{parts['power'] or parts['fortran'] or 0}"
    )
    number = number / 100 if parts["percent"] else number
    return -number if parts["sign"] in ("-", "−") else number


def as_number(text: str) -> float | None:
    """Return the number that a lone value spells, in which any comma marks decimals."""
    return parse_number(text.strip(), "," if "," in text else ".")


def is_number(text: str) -> bool:
    return any(parse_number(text, decimal) is not None for decimal in NUMBER)


def is_word(text: str) -> bool:
    return text not in MISSING_AMONG_NUMBERS and not is_number(text)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the mark that more cells need. 12,5 needs the comma; 1,250 could do with either."""
    majority = sum(
        bool(NUMBER["."].fullmatch(text)) - bool(NUMBER[","].fullmatch(text)) for text in texts
    )
    return None if majority == 0 else "." if majority > 0 else ","
