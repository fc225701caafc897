"""Parquet files."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, as_cells, cell_text
from fdc_tracking.data.tables.header import Header, table_of_grid
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted


def read(source: FileSettings) -> Table:
    name = source.file.name
    with source.file.open("rb") as stream:
        metadata = pq.read_metadata(stream)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        limits.check_bytes(name, sum(chunk.total_uncompressed_size for chunk in chunks))
        limits.check_cells(name, sum(chunk.num_values for chunk in chunks))
        # As dictionaries, long texts that repeat are held once, as they are in the file.
        texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
        stored = pq.ParquetFile(stream, read_dictionary=list(texts)).read(use_threads=False)
    nested = [field.name for field in stored.schema if pa.types.is_nested(field.type)]
    stored = stored.drop_columns(nested)
    if source.transpose:
        return _transposed(source, stored)
    header = Header([cell_text(title) for title in stored.column_names], 0, ())
    return Table(
        name,
        header.names(stored.num_columns),
        [_cells(column) for column in stored.columns],
        np.arange(stored.num_rows),
        unnamed=header.unnamed(stored.num_columns),
        notes=(f"Left out columns of lists or records: {quoted(nested)}.",) if nested else (),
    )


def _cells(column: pa.ChunkedArray) -> NDArray[Any]:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    series = column.to_pandas(integer_object_nulls=pa.types.is_int64(column.type))
    if series.dtype.kind in "iufm":
        return as_cells(series.to_numpy())
    return series.astype(object).to_numpy()


def _transposed(source: FileSettings, stored: pa.Table) -> Table:
    # pandas stores its index, which here has the features' names, after the other columns.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    titles = sorted(stored.column_names, key=lambda title: title not in index)
    columns = [
        [
            "" if title in index else title,
            *pd.Series(_cells(stored[title]), dtype=object).fillna(""),
        ]
        for title in titles
    ]
    table = table_of_grid(source, list(zip(*columns, strict=True)))
    if table is None:
        raise DataError(f"{source.file.name} is empty.")
    return table
