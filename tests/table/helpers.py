from pathlib import Path

import numpy as np

from reporter.table import Categories

FIXTURES = Path(__file__).parent / "fixtures"


def plain(column):
    """A converted column as a list, with None for missing."""
    if isinstance(column, Categories):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [None if np.isnan(value) else value for value in column.tolist()]


def partition(codes):
    """Group codes renumbered in order of appearance."""
    seen = {-1: -1}
    return [seen.setdefault(code, len(seen) - 1) for code in codes.tolist()]


def notice_codes(table):
    return [notice.code for notice in table.notices]
