"""Which sections a report has: the built-in ones, and those that installed packages add through an entry point."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

import jinja2
from markupsafe import Markup

from reporter.errors import OptionError, OutputError, suggestion

BEFORE_PLUGINS = ["summary", "data", "model", "estimates", "explained", "sequence", "comparisons", "families"]
AFTER_PLUGINS = ["diagnostics", "notes", "crosscheck", "methods", "provenance"]


def plugins() -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group="mlm_reporter.sections"), key=lambda p: p.name)}


def chosen_sections(wanted: list[str] | None) -> list[str]:
    known = list(dict.fromkeys([*BEFORE_PLUGINS, *plugins(), *AFTER_PLUGINS]))
    for name in wanted or []:
        if name not in known:
            raise OptionError(f'"{name}" is not a section.{suggestion(name, known)} They are {", ".join(known)}.')
    return list(dict.fromkeys(wanted or known))


def render_plugin(name: str, env: jinja2.Environment, values: dict[str, Any]) -> Markup:
    """The entry point is a function of the result. It returns template text and the variables to add for it."""
    point = plugins()[name]
    try:
        source, variables = point.load()(values["result"])
        return Markup(env.from_string(source).render(values | variables))
    except Exception as error:
        raise OutputError(
            f'The section "{name}" from {point.value} failed: {error!r}. Leave it out with --sections, or uninstall '
            "its package."
        ) from error
