"""A caveat that travels into the report."""

from typing import Any

from msgspec import Struct


class Notice(Struct, frozen=True):
    """`code` names the macro in `templates/notices/` that words `details` into `message`."""

    code: str
    details: dict[str, Any] = {}
    population: str | None = None
    prominent: bool = False  # it changes how the results read, so it stands on page one
    message: str = ""
