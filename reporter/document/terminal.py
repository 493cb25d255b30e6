"""The short summary, as plain text."""

import textwrap
from pathlib import Path
from typing import Any

import lxml.html

from reporter.document.templating import context, environment, template_errors

COLUMNS = 100


def summary_text(plain: dict[str, Any], folder: Path | None) -> str:
    env = environment(folder)
    with template_errors():
        text = env.get_template("terminal.j2").render(context(env, plain, str))
    blocks = []
    # A label must not be able to send the terminal a control sequence.
    for element in lxml.html.fragment_fromstring("".join(c if c.isprintable() else " " for c in text), "div"):
        if element.tag == "table":
            rows = [[" ".join(cell.text_content().split()) for cell in row] for row in element.iter("tr")]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            blocks.append("\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
        elif words := element.text_content().split():
            blocks.append(textwrap.fill(" ".join(words), COLUMNS, break_long_words=False, break_on_hyphens=False))
    return "\n\n".join(blocks)
