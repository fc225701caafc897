"""How people write numbers, missing values and dates in a cell."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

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
