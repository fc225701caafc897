"""Which decimal mark a delimited file uses."""

from collections.abc import Sequence

from fdc_tracking.data.text.header import HEAD_COLUMNS
from fdc_tracking.data.text.spelling import decimal_mark, is_number
from fdc_tracking.data.text.stacked import Row
from fdc_tracking.errors import DataError


def find_decimal(name: str, sample: Sequence[Row], delimiter: str) -> tuple[str | None, list[str]]:
    """The mark, if the first rows show one, and a note if it rests on convention alone."""
    cells = [cell for row in sample for cell in row[:HEAD_COLUMNS]]
    if (decimal := decimal_mark(cells)) or delimiter != ";":
        return decimal, []
    # Semicolons come from places where 1,250 is a fraction, and 1.250 may well not be.
    for mark in ",.":
        marked = [cell for cell in cells if mark in cell and is_number(cell)]
        if marked and mark == "." and _mixes_points_with_whole_numbers(sample):
            raise DataError(
                f"{name}: the point in {marked[0]!r} could mark decimals or thousands. "
                "Save the file without thousands separators, or with commas between columns."
            )
        if marked:
            return mark, [f"Took the {mark!r} in numbers such as {marked[0]} as the decimal mark."]
    return None, []


def _mixes_points_with_whole_numbers(sample: Sequence[Row]) -> bool:
    columns = zip(*(row[:HEAD_COLUMNS] for row in sample), strict=False)
    return any(len({"." in cell for cell in column if is_number(cell)}) == 2 for column in columns)
