"""Parquet files, a column at a time, so that little more than the result is ever in memory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reporter.errors import DataError
from reporter.table.arrow import from_arrow, is_number, is_string, numpy_type, to_numpy
from reporter.table.columns import Column, Numbers, Text
from reporter.table.headers import find_columns
from reporter.table.source import Contents, Request, Source

# A few bytes of Parquet can stand for any number of rows.
MAX_CELLS = 2_000_000_000


def read(path: Path, request: Request) -> Contents:
    schema = pq.read_schema(path)
    positions = find_columns(request.names, schema.names, path.name)
    fields = {name: schema.field(position) for name, position in positions.items()}
    texts = [field.name for field in fields.values() if is_string(field.type)]
    with pq.ParquetFile(path, read_dictionary=texts, buffer_size=2**20, pre_buffer=False) as file:
        rows = file.metadata.num_rows
        if rows * len(fields) > MAX_CELLS:
            raise DataError(f"{path.name} has {rows:,} rows. At most {MAX_CELLS:,} cells are read: save a part of it.")
        columns = {name: _column(file, field, name) for name, field in fields.items()}
    headers = {name: field.name for name, field in fields.items()}
    source = Source(path, path.name, "parquet", headers, positions, request.na, decimal=request.decimal or ".")
    return Contents(source, columns, rows)


def _column(file: Any, field: Any, name: str) -> Column:
    if is_number(field.type):
        return _numbers(file, field)
    # polars lists a Categorical's values as it met them; only its Enum has an order.
    unordered = any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())
    array = file.read([field.name]).column(0)
    if len(array) != file.metadata.num_rows:
        raise ValueError(f"{field.name} is not as long as the file")
    array.validate(full=True)
    column = from_arrow(array, name, own_order=not unordered)
    return replace(column, kind="string") if isinstance(column, Text) and is_string(field.type) else column


def _numbers(file: Any, field: Any) -> Numbers:
    values = np.empty(file.metadata.num_rows, numpy_type(field.type))
    is_float = pa.types.is_floating(field.type)
    missing, start = None, 0
    for batch in file.iter_batches(2**17, columns=[field.name], use_threads=False):
        array, end = batch.column(0), start + len(batch)
        values[start:end] = to_numpy(array, np.nan if is_float else 0)
        if array.null_count and not is_float:
            missing = np.zeros(len(values), bool) if missing is None else missing
            missing[start:end] = to_numpy(array.is_null())
        start = end
    if start != len(values):
        raise ValueError(f"{field.name} is not as long as the file")
    return Numbers(values, missing)
