"""Tidy tables as CSV."""

import csv
import io
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(rows: list[dict[str, Any]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. The byte-order mark is for Excel."""
    output = io.StringIO()
    writer = csv.DictWriter(output, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    for row in rows:
        risky = {
            key: "'" + value
            for key, value in row.items()
            if isinstance(value, str) and value.startswith(FORMULA_STARTS)
        }
        writer.writerow(row | risky)
    return output.getvalue().encode("utf-8-sig")
