"""Finding the asked names among a file's headers."""

import unicodedata
from collections.abc import Sequence

from reporter.errors import DataError, suggestion
from reporter.table.context import quoted


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def find_columns(names: Sequence[str], headers: Sequence[str], where: str) -> dict[str, int]:
    """Each name's position: an exact match, else the only one apart from spaces, normal form and letter case."""
    positions = {}
    for name in names:
        found = _matches(name, headers)
        if not found:
            hint = suggestion(name, (header.strip() for header in headers if header.isprintable()))
            raise DataError(f'Column "{name}" is not in {where}.{hint or _listing(headers)}')
        if len(found) > 1:
            first, second = (f"column {position + 1} ({quoted(headers[position])})" for position in found[:2])
            raise DataError(f'Column "{name}" is in {where} more than once, as {first} and {second}. Rename one.')
        positions[name] = found[0]
    return positions


def _matches(name: str, headers: Sequence[str]) -> list[int]:
    # "ses" beside "ses " is a duplicate, since nobody can see the difference; "ses" beside "SES" is not.
    trimmed = name.strip()
    if found := [position for position, header in enumerate(headers) if header.strip() == trimmed]:
        return found
    wanted = folded(name)
    return [position for position, header in enumerate(headers) if folded(header) == wanted]


def _listing(headers: Sequence[str]) -> str:
    shown = [quoted(header.strip()) for header in headers if header.strip()]
    more = f" and {len(shown) - 12:,} more" if len(shown) > 12 else ""
    return f" Its columns are {', '.join(shown[:12])}{more}." if shown else ""
