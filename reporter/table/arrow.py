"""Between Arrow and NumPy by way of buffers, since pyarrow's own conversions import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.errors import DataError
from reporter.table.columns import Codes, Column, Numbers, Text


def strings(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def whole(array: Any) -> Any:
    """One array in place of chunks."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks == 0:
        return pa.nulls(0, array.type)
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def numpy_type(kind: Any) -> np.dtype[Any]:
    if pa.types.is_boolean(kind):
        return np.dtype(bool)
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    return np.dtype(f"{letter}{kind.bit_width // 8}")


def to_numpy(array: Any, null: Any = 0) -> NDArray[Any]:
    """Numbers or logicals, with `null` in the gaps. Numbers without gaps are not copied."""
    array, dtype = whole(array), numpy_type(array.type)
    if len(array) == 0:
        return np.empty(0, dtype)
    if dtype.kind == "b":
        array = array.cast(pa.uint8())
    values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    return np.where(to_numpy(array.is_null()), dtype.type(null), values) if array.null_count else values


def factorize(cells: Any) -> tuple[Codes, Any]:
    """Codes, -1 for null, and the distinct values that they point to."""
    encoded = pc.dictionary_encode(cells)
    return to_numpy(encoded.indices, -1), encoded.dictionary


def matches(cells: Any, pattern: str) -> NDArray[np.bool_]:
    return to_numpy(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def is_number(kind: Any) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)


def is_string(kind: Any) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def from_arrow(array: Any, name: str, *, own_order: bool = True) -> Column:
    """`own_order` is whether the order of a dictionary's entries means anything."""
    array = whole(array)
    kind = array.type
    if pa.types.is_floating(kind):
        return Numbers(to_numpy(array, np.nan))
    if is_number(kind):
        return Numbers(to_numpy(array), to_numpy(array.is_null()) if array.null_count else None)
    if is_string(kind):
        return Text(array.cast(pa.large_string()) if pa.types.is_string_view(kind) else array, "string")
    if pa.types.is_dictionary(kind):
        codes = to_numpy(array.indices.cast(pa.int32()), -1)
        return Text(array.dictionary.cast(pa.large_string()), "category" if own_order else "unordered category", codes)
    if pa.types.is_decimal(kind) and kind.scale > 0:  # by way of text, which rounds correctly
        return Numbers(to_numpy(array.cast(pa.large_string()).cast(pa.float64()), np.nan))
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return Text(array.cast(pa.large_string()), "cell")
    if pa.types.is_temporal(kind):
        codes, distinct = factorize(array)
        return Text(distinct.cast(pa.large_string()), "date", codes)
    raise DataError(f'Column "{name}" holds values of type {kind}. A model needs numbers or text.')
