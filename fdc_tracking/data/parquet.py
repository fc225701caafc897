"""Parquet files."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.header import Header
from fdc_tracking.data.spelling import cell_text
from fdc_tracking.data.table import DataFile, Table, listed


def read_parquet(file: DataFile) -> Table:
    name = file.path.name
    with file.path.open("rb") as stream:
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
    header = Header([cell_text(title) for title in stored.column_names], 0, ())
    return Table(
        name,
        header.names(stored.num_columns),
        [_cells(column) for column in stored.columns],
        np.arange(stored.num_rows),
        unnamed=header.unnamed(stored.num_columns),
        notes=(f"Left out columns of lists or records: {listed(nested)}.",) if nested else (),
    )


def _cells(column: pa.ChunkedArray) -> NDArray[Any]:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    series = column.to_pandas(integer_object_nulls=pa.types.is_int64(column.type))
    return series.to_numpy() if series.dtype.kind in "biuf" else series.astype(object).to_numpy()
