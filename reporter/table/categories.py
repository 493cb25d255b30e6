"""Rows as codes into a list of levels, and numbers turned into that form."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.table.columns import Codes, Floats


@dataclass(frozen=True, eq=False)
class Categories:
    codes: Codes  # -1 is missing
    levels: tuple[str, ...]


def categories_of(values: Floats) -> Categories:
    """The distinct numbers as levels, in numeric order. NaN is missing."""
    return number_categories(np.asarray(values), None, {})


def number_categories(
    values: NDArray[Any], missing: NDArray[np.bool_] | None, value_labels: Mapping[Any, str]
) -> Categories:
    codes, distinct = number_codes(values, missing)
    order = np.argsort(distinct)
    numbers = distinct[order].tolist()
    names = named([number_text(number) for number in numbers], [value_labels.get(number) for number in numbers])
    # As in R, numbers that agree to 15 digits are one level.
    levels = {name: rank for rank, name in enumerate(dict.fromkeys(names))}
    ranks = np.empty(len(order), np.intp)
    ranks[order] = [levels[name] for name in names]
    return Categories(recode(codes, ranks), tuple(levels))


def named(texts: Sequence[str], value_labels: Sequence[str | None]) -> list[str]:
    """Value labels in place of the codes that have one. Codes that share a label stay apart."""
    names = [(label or "").strip() or text for text, label in zip(texts, value_labels, strict=True)]
    uses = Counter(names)
    return [
        name if uses[name] == 1 or name == text else f"{name} ({text})" for name, text in zip(names, texts, strict=True)
    ]


def number_text(number: float) -> str:
    """As R's `as.character` writes it, except that whole numbers keep all their digits."""
    if isinstance(number, int) or (abs(number) <= 2**53 and number == int(number)):
        return str(int(number))
    if np.isinf(number):
        return "Inf" if number > 0 else "-Inf"
    rounded = float(f"{number:.15g}")
    fixed = np.format_float_positional(rounded, trim="-")
    return min(fixed, np.format_float_scientific(rounded, trim="-"), key=len)


def recode(codes: Codes, new: Any) -> Codes:
    """`new[code]` for each row. Missing stays missing."""
    table = np.full(len(new) + 1, -1, np.intp)
    table[:-1] = new
    return table.take(codes)


def used(codes: Codes, levels: int) -> NDArray[np.bool_]:
    present = np.zeros(levels + 1, bool)
    present[codes] = True
    return present[:-1]


def number_codes(values: NDArray[Any], missing: NDArray[np.bool_] | None) -> tuple[Codes, NDArray[Any]]:
    """Codes 0..J-1 in any order, and the J numbers that they stand for."""
    if values.dtype.kind == "f":
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    if missing is None or not missing.any():
        return _complete_codes(values)
    codes = np.full(len(values), -1, np.intp)
    codes[~missing], distinct = _complete_codes(values[~missing])
    return codes, distinct


def _complete_codes(values: NDArray[Any]) -> tuple[Codes, NDArray[Any]]:
    if len(values) == 0:
        return np.empty(0, np.intp), values
    low, high = values.min().item(), values.max().item()
    # Whole numbers in a narrow range index a table directly, which is several times faster than hashing.
    if -(2**62) < low <= high < 2**62 and high - low <= 4 * len(values) + 100_000:
        integers = values.astype(np.intp, copy=False)
        if values.dtype.kind != "f" or np.array_equal(integers, values):
            offsets = integers - int(low) if low else integers
            present = np.flatnonzero(used(offsets, int(high - low) + 1))
            if len(present) <= high - low:
                table = np.empty(int(high - low) + 1, np.intp)
                table[present] = np.arange(len(present))
                offsets = table.take(offsets)
            return offsets, present + int(low)
    import pandas as pd

    return pd.factorize(values.astype(np.float64, copy=False) if values.dtype.kind == "f" else values)
