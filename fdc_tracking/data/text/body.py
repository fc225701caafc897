"""The rows of delimited text, checked for their length and then parsed by pandas."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.table import counted
from fdc_tracking.data.text.header import Header, extent
from fdc_tracking.data.text.records import Record, RecordStream
from fdc_tracking.data.text.spelling import GAPS_AMONG_NUMBERS, is_word
from fdc_tracking.errors import DataError

COMMENT_MARKS = ("#", "```")


def read_body(
    name: str,
    records: Iterable[Record],
    delimiter: str,
    header: Header,
    usual: int,
    decimal: str | None,
    as_written: Collection[int],
    missing: Iterable[float | str] = (),
) -> tuple[list[NDArray[Any]], NDArray[np.int64]]:
    """The columns, and each row's line. Most records have ``usual`` cells."""
    width = len(header.cells) if header.cells else usual
    text = RecordStream(_even_records(name, records, delimiter, header, width, usual))
    gaps = [*GAPS_AMONG_NUMBERS, *(code for code in missing if is_word(str(code)))]
    with warnings.catch_warnings():
        # A column that turns to words part of the way down is dealt with cell by cell, later.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(
            text,
            sep=delimiter,
            decimal=decimal if decimal and decimal != delimiter else ".",
            names=range(width),
            dtype=dict.fromkeys(as_written, object),
            keep_default_na=False,
            na_values={index: gaps for index in range(width) if index not in as_written},
            skipinitialspace=True,
        )
    return [column.to_numpy() for _, column in frame.items()], np.array(text.lines, dtype=np.int64)


def _even_records(
    name: str, records: Iterable[Record], delimiter: str, header: Header, width: int, usual: int
) -> Iterator[Record]:
    """Records of ``width`` cells. pandas would pad a short row, and so hide a lost cell."""
    named = extent(header.cells) if header.cells else width
    for record in records:
        if record.n_cells == width == usual:
            yield record
        elif record.n_cells >= named or not record.text.startswith(COMMENT_MARKS):
            # Only trailing delimiters may differ from the header's.
            surplus = record.n_cells - named
            text, *trailing = record.text.rsplit(delimiter, max(surplus, 0))
            may_have_shifted = record.n_cells < usual and text.endswith(delimiter)
            if surplus < 0 or may_have_shifted or "".join(trailing).replace('""', "").strip():
                raise DataError(
                    f"{name}, row {record.line} has {counted(record.n_cells, 'cell')} where "
                    f"{width if record.n_cells != width else usual} are expected. "
                    "Mend or remove the row, or fetch the file again if it was cut short."
                )
            yield record._replace(text=text + delimiter * (width - named))
