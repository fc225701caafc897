"""libsvm and SVMlight text: ``2 1:0.5 7:1.25``. A feature that a row omits is zero."""

import io

import numpy as np
from sklearn.datasets import load_svmlight_file

from fdc_tracking.data import limits
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.tables.delimited import read_lines
from fdc_tracking.errors import DataError

TARGET = "label"
QUERY = "qid"


def read(source: FileSettings) -> Table:
    name = source.file.name
    numbered = enumerate((line.partition("#")[0].strip() for line in read_lines(source)), 1)
    lines = {number: line for number, line in numbered if line}
    if not lines:
        raise DataError(f"{name} is empty.")
    try:
        X, _, queries = _parsed("\n".join(lines.values()))
    except (ValueError, OverflowError) as error:
        raise DataError(
            f"{name}, row {_first_bad_line(lines)} is not libsvm text such as '2 1:0.5 7:1.25' "
            f"({str(error)[:100]}). Mend it, or check dataset.format."
        ) from error
    first = 0 if (X.indices == 0).any() else 1
    limits.check_columns(name, X.shape[1])
    limits.check_cells(name, X.shape[0] * X.shape[1])
    # scikit-learn makes one number of the classes 1.1 and 1.10. To libsvm, +1 is 1.
    labels = [line.split(maxsplit=1)[0].removeprefix("+") for line in lines.values()]
    columns = {f"feature_{i}": cells for i, cells in enumerate(X[:, first:].T.toarray(), first)}
    columns[TARGET] = np.array(labels, dtype=object)
    if len(queries) == len(lines):
        columns[QUERY] = queries
    return Table(
        name,
        list(columns),
        list(columns.values()),
        np.array(list(lines)),
        decimal=".",
        target=TARGET,
        excluded=frozenset(p for p, title in enumerate(columns) if title in (TARGET, QUERY)),
    )


def _parsed(text: str) -> tuple:
    return load_svmlight_file(io.BytesIO(text.encode()), zero_based=True, query_id=True)


def _first_bad_line(lines: dict[int, str]) -> int:
    """Find the first bad line by bisection, since scikit-learn does not say where it failed."""
    numbers = list(lines)
    while len(numbers) > 1:
        half = len(numbers) // 2
        try:
            _parsed("\n".join(lines[number] for number in numbers[:half]))
            numbers = numbers[half:]
        except (ValueError, OverflowError):
            numbers = numbers[:half]
    return numbers[0]
