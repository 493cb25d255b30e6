"""What hand-made text files and spreadsheets share: a title above the header, and totals below the data."""

import re
from collections.abc import Sequence

from reporter.errors import DataError
from reporter.table.context import quoted
from reporter.table.headers import folded

# The header is sought among this many rows from the top.
HEAD_ROWS = 100

_SUMMARY = re.compile(r"(?:(?:grand |sub)?totals?|sum|mean|average|gesamt|summe|totaal):?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")


def names_in(row: Sequence[str], names: Sequence[str]) -> int:
    """How many of the folded `names` are cells of the row."""
    line = folded(" ".join(row))
    if not any(name in line for name in names):
        return 0
    return len(set(names).intersection(map(folded, row)))


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def data_like(rows: Sequence[Sequence[str]], header: Sequence[str]) -> int:
    """How many of the rows above a header are as full as it is and hold numbers, as no title does."""
    return sum(
        filled(row) >= filled(header) > 2 and any(_NUMBER.fullmatch(cell.strip()) for cell in row) for row in rows
    )


def summary_label(last: Sequence[str], others: Sequence[Sequence[str]]) -> str | None:
    """The word, such as "Total", that marks the last row as a summary of the others."""
    label = next((cell.strip() for cell in last if cell.strip()), "")
    if _SUMMARY.fullmatch(label) and not any(label == cell.strip() for row in others for cell in row):
        return label
    return None


def summary_error(label: str, place: str, where: str) -> DataError:
    return DataError(
        f"The last row of {where} ({place}) starts with {quoted(label)}, so it seems to summarise the others. "
        "Delete it or, if it is a case like the rest, move it up."
    )
