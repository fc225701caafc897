"""Weka's ARFF. scipy reads the declarations, and the rows are read as any delimited text is.

scipy's own reading of rows ignores surplus cells, and fails on accents, on string attributes and
on a quote that the first row lacks.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator

import pandas as pd
from scipy.io.arff import loadarff

from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.tables.delimited import join_cells, read_body, read_lines, read_records
from fdc_tracking.data.tables.header import Header
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE
)
ANY_TEXT = "{any}"
MISSING = "?"


def read(source: FileSettings) -> Table:
    name, lines = source.file.name, read_lines(source)
    names, types, n_lines = _declarations(name, lines)
    # scipy is given plain names, since it takes only some of the quoting that ARFF allows.
    declared = "".join(f"@attribute a{index} {type_}\n" for index, type_ in enumerate(types))
    _, meta = loadarff(io.StringIO(f"@relation table\n{declared}@data\n"))
    nominal = {i: meta[key][1] for i, key in enumerate(meta) if meta[key][0] == "nominal"}
    records = read_records(name, _as_csv(name, lines, n_lines), ",")
    columns, rows = read_body(name, records, ",", Header(names, 0, ()), len(names), ".", nominal)
    table = Table(name, names, columns, rows, decimal=".")
    for index, values in nominal.items():
        cells = pd.Series(columns[index], dtype=object).str.strip()
        allowed = {MISSING, *(value.strip("'\" ") for value in values)}
        if types[index] != ANY_TEXT and len(strays := cells[~cells.isin(allowed)]):
            raise DataError(
                f"{table.place(strays.index[0], index)}: {strays.iloc[0]!r} is none of the "
                f"declared {quoted(values)}. Mend it, or add it to the attribute."
            )
        columns[index] = cells.mask(cells == MISSING).to_numpy()
    return table


def _declarations(name: str, lines: Iterator[str]) -> tuple[list[str], list[str], int]:
    """Return the attributes' names and types, and the number of lines up to the data."""
    names, types = list[str](), list[str]()
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.lower().startswith("@data") and names:
            return names, types, number
        if found := ATTRIBUTE.fullmatch(line):
            names.append(found[1].strip("'\"").replace("\\", ""))
            kind = found[2].lower()
            if kind.startswith("relational"):
                raise DataError(f"{name}: {names[-1]!r} is relational. Save one flat table.")
            types.append(ANY_TEXT if kind.startswith(("string", "date")) else _levels(found[2]))
    raise DataError(f"{name} is not ARFF: it lacks @attribute or @data. Check dataset.format.")


def _levels(type_: str) -> str:
    """Return the type, with any values quoted in the one way that scipy cannot mistake."""
    if not type_.startswith("{"):
        return type_
    values = _cells(type_[1:].rpartition("}")[0])
    return "{" + ",".join('"' + value.replace('"', '""') + '"' for value in values) + "}"


def _as_csv(name: str, lines: Iterable[str], n_above: int) -> Iterator[str]:
    yield from ["\n"] * n_above  # so that rows keep their numbers
    for number, line in enumerate(map(str.strip, lines), n_above + 1):
        if line.startswith("{"):
            raise DataError(
                f"{name}, row {number} is in sparse ARFF, which is not read. "
                "Save the file as dense ARFF or as libsvm."
            )
        if line.startswith("%"):
            yield "\n"
        else:
            yield (join_cells(_cells(line), ",") if "'" in line or "\t" in line else line) + "\n"


def _cells(line: str) -> list[str]:
    quote = "'" if re.search(r"(^|[,\t])\s*'", line) else '"'
    delimiter = "\t" if "\t" in line and "," not in line else ","
    dialect = {"delimiter": delimiter, "quotechar": quote, "escapechar": "\\"}
    return [cell.strip() for cell in next(csv.reader([line], skipinitialspace=True, **dialect))]  # type: ignore[arg-type]
