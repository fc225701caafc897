"""Numbers that stand for a missing value: the declared ones, and those that plainly are."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.table import Table, counted
from fdc_tracking.data.text.spelling import cell_text, parse_number
from fdc_tracking.errors import DataError

# A sensor saturates at 100, 1023 or 65535, so a positive value must look typed to be a suspect.
TYPED_CODE = re.compile(r"-?(99+[78]?|888+|777+)(\.9+|\.25)?|-(88|77|32768|32767|2147483648)")
ROUND_CODE = re.compile(r"-(1|9|[1-9]00{1,4}|99+00)")
FILL_VALUE = 1e20  # netCDF and its kin fill gaps with numbers from here up
FILL_RATIO = 1e6  # to the usual value, which in a small unit may be as large
FAR = 3  # times the whole range of the other values
VERY_FAR = 10
LEAST_LEVELS = 10

Floats = NDArray[np.float64]


def without_codes(numbers: Floats, missing: Iterable[float | str]) -> Floats:
    """The numbers, with NaN for each declared code."""
    for code in missing:
        value = parse_number(code, ".") if isinstance(code, str) else code
        if value is not None:
            with np.errstate(over="ignore"):
                single = float(np.float32(value))  # -99.9 is another number once stored as single
            is_code = (numbers == value) | ((numbers == single) & np.isfinite(single))
            numbers = np.where(is_code, np.nan, numbers)
    return numbers


def declaring(table: Table, *codes: float | str) -> str:
    """The setting that adds ``codes`` to those already declared."""
    spelled = (
        repr(c) if isinstance(c, str) else _spelled(c) for c in (*(table.missing or ()), *codes)
    )
    return f"dataset.missing=[{','.join(spelled)}]"


def check_for_codes(table: Table, columns: Mapping[int, Floats]) -> None:
    """Refuse undeclared codes in these columns, unless the user has said that there are none."""
    if table.missing == ():
        return
    found: dict[float, int] = {}
    for position, numbers in columns.items():
        for extreme in (float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))):
            if extreme not in found and _is_code(extreme, numbers):
                found[extreme] = position
    if found:
        code, position = next(iter(found.items()))
        rows = np.flatnonzero(columns[position] == code)
        raise DataError(
            f"{table.place(rows[0], position)}: {_spelled(code)} looks like a code for a missing "
            f"value, far outside the rest in {counted(len(rows), 'row')}. Set "
            f"{declaring(table, *found)} to make it a gap, or dataset.missing=[] to keep it."
        )


def _spelled(number: float) -> str:
    with np.errstate(over="ignore"):
        single = np.float32(number)
    return cell_text(single if float(single) == number else float(number))


def _looks_typed(number: float) -> bool:
    return bool(TYPED_CODE.fullmatch(_digits(number)))


def _digits(number: float) -> str:
    return f"{number:.7g}" if number % 1 else f"{number:.0f}"


def _is_code(extreme: float, numbers: Floats) -> bool:
    if abs(extreme) >= FILL_VALUE:
        usual = np.abs(numbers[~np.isnan(numbers) & (numbers != extreme) & (numbers != 0)])
        return bool(len(usual) and abs(extreme) > FILL_RATIO * np.median(usual))
    typed = _looks_typed(extreme)
    if not (typed or ROUND_CODE.fullmatch(_digits(extreme))):
        return False
    levels = np.unique(numbers[~np.isnan(numbers) & (numbers != extreme)])
    # A second code, as -998 is beside -999, must not pass for the nearest real value.
    ends = [level for level in (*levels[:3], *levels[-3:]) if _looks_typed(level)]
    levels = levels[~np.isin(levels, ends)]
    if not len(levels):
        return typed and extreme <= -999
    gap, spread = np.abs(levels - extreme).min(), np.ptp(levels)
    if np.count_nonzero(numbers == extreme) == 1:
        return typed and extreme <= -999 and gap > VERY_FAR * spread
    if typed and gap > FAR * spread:
        return len(levels) > 1 or abs(extreme) >= 999
    if len(levels) < LEAST_LEVELS:
        return extreme <= -9 and len(levels) > 1 and gap > VERY_FAR * spread
    if extreme < 0 <= levels[0]:
        # The one negative value of a positive quantity need only stand clear of the lowest tenth.
        return bool(gap > levels[max(LEAST_LEVELS, len(levels) // 10) - 1] - levels[0])
    return bool(gap > FAR * spread)
