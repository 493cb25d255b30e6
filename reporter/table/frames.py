"""Data that is already in memory: pandas and polars frames, and dicts of arrays."""

import datetime
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from reporter.errors import DataError
from reporter.table.categories import number_text
from reporter.table.columns import Column, Numbers, Text
from reporter.table.headers import find_columns
from reporter.table.source import Contents, Request, Source, row_number

_NAME = "the data frame"


def read_frame(frame: Any, request: Request) -> Contents:
    locate: Callable[[int], str] = row_number
    if _is(frame, "pandas", "DataFrame"):
        keys = frame.columns.tolist()
        keys += [name for name in frame.index.names if name is not None and name not in keys]
        locate = _pandas_locator(frame.index)
    elif _is(frame, "polars", "DataFrame") or _is(frame, "polars", "LazyFrame"):
        keys = frame.collect_schema().names()
    elif isinstance(frame, Mapping):
        keys = list(frame)
    else:
        raise DataError(
            f"The data is of type {type(frame).__name__}. Give a file's path, a pandas or polars data frame, "
            "or a dict of arrays."
        )
    headers = [str(key) for key in keys]
    positions = find_columns(request.names, headers, _NAME)
    if _is(frame, "polars", "LazyFrame"):
        frame = frame.select(sorted({keys[position] for position in positions.values()})).collect()
    decimal = request.decimal or "."
    columns = {
        name: _column(frame[keys[at]] if keys[at] in frame else frame.index.get_level_values(keys[at]), name, decimal)
        for name, at in positions.items()
    }
    found = {name: headers[position] for name, position in positions.items()}
    source = Source(None, _NAME, "frame", found, positions, request.na, decimal=decimal)
    return Contents(source, columns, _common_length(columns) if columns else len(frame), locate)


def _column(values: Any, name: str, decimal: str) -> Column:
    if _is(values, "pandas", "Series") or _is(values, "pandas", "Index"):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if _is(values, "pandas", "Categorical"):
        return _from_categorical(values, decimal)
    if _is(values, "polars", "Series"):
        if values.dtype != sys.modules["polars"].Object:
            return _from_polars(values, name)
        values = values.to_list()
    dtype = getattr(values, "dtype", None)
    if hasattr(values, "__arrow_array__") and (
        values.dtype.kind in "fiub" or getattr(dtype, "storage", "") == "pyarrow"
    ):
        from reporter.table.arrow import from_arrow

        return from_arrow(values.__arrow_array__(), name)
    if _is(dtype, "pandas", "PeriodDtype"):
        from reporter.table.arrow import strings

        codes, periods = values.factorize()
        return Text(strings([str(period) for period in periods]), "date", codes)
    return _from_array(values, name, decimal)


def cell_text(value: Any, decimal: str = ".") -> str:
    """A cell of a mixed column as text, with no digit of a number lost."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        number = float(value)
        return (
            number_text(number) if number.is_integer() and abs(number) < 2**53 else repr(number).replace(".", decimal)
        )
    if isinstance(value, Decimal):
        return str(value).replace(".", decimal)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _is(value: Any, module: str, kind: str) -> bool:
    """An `isinstance` that imports nothing: a library that is not loaded has no instances."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def _from_categorical(values: Any, decimal: str) -> Text:
    from reporter.table.arrow import strings, whole

    levels = values.categories
    if _is(levels.dtype, "pandas", "StringDtype") and levels.dtype.storage == "pyarrow":
        return Text(whole(levels.array.__arrow_array__()), "category", values.codes)
    return Text(strings([cell_text(level, decimal) for level in levels.tolist()]), "category", values.codes)


def _from_polars(series: Any, name: str) -> Column:
    from reporter.table.arrow import from_arrow

    polars = sys.modules["polars"]
    if series.dtype == polars.Int128:
        series = series.cast(polars.String)
    return from_arrow(series.to_arrow(), name, own_order=series.dtype == polars.Enum)


def _from_array(values: Any, name: str, decimal: str) -> Column:
    # NumPy would round a list's long integers to floats, or turn its NaN into the word, to find one type for all.
    array = np.fromiter(values, object, len(values)) if isinstance(values, list | tuple) else np.asarray(values)
    missing = np.ma.getmaskarray(values) if _is(values, "numpy.ma", "MaskedArray") else None
    if array.ndim != 1:
        raise DataError(f'Column "{name}" has the shape {array.shape}. It must hold one value for each row.')
    if array.dtype.kind in "fiub":
        return Numbers(array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("=")), missing)
    return _from_objects(array if missing is None else np.ma.filled(values.astype(object), np.nan), name, decimal)


def _from_objects(array: Any, name: str, decimal: str) -> Column:
    import pandas as pd

    from reporter.table.arrow import strings

    try:
        codes, distinct = pd.factorize(array if array.dtype.kind in "OMm" else array.astype(object))
    except TypeError as error:
        raise DataError(f'Column "{name}" holds lists or other containers. A model needs numbers or text.') from error
    kind = pd.api.types.infer_dtype(distinct)
    if kind in ("floating", "boolean") or (kind == "integer" and all(abs(value) < 2**63 for value in distinct)):
        numbers = distinct.astype({"floating": np.float64, "boolean": bool, "integer": np.int64}[kind])
        return Numbers(numbers[codes], codes < 0)
    if kind == "string":
        return Text(strings(distinct), "string", codes)
    is_date = array.dtype.kind in "Mm" or any(
        isinstance(value, datetime.date | datetime.time | datetime.timedelta) for value in distinct[:1]
    )
    if is_date:
        return Text(strings(pd.Index(distinct).astype(str).tolist()), "date", codes)
    return Text(strings([cell_text(value, decimal) for value in distinct]), "cell", codes)


def _common_length(columns: dict[str, Column]) -> int:
    lengths = {
        name: len(
            column.values if isinstance(column, Numbers) else column.cells if column.codes is None else column.codes
        )
        for name, column in columns.items()
    }
    first, rows = next(iter(lengths.items()))
    for name, length in lengths.items():
        if length != rows:
            raise DataError(
                f'Column "{first}" has {rows:,} values, but "{name}" has {length:,}. They must be equally long.'
            )
    return rows


def _pandas_locator(index: Any) -> Callable[[int], str]:
    def locate(row: int) -> str:
        label = index[row : row + 1].tolist()[0]
        return row_number(row) if str(label) == str(row) else f"{row_number(row)} (index {label})"

    return locate
