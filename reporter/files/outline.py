"""Read the report's HTML tree as blocks and runs of text, which is all that Word and LaTeX need."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reporter.document.tables import Element

STYLES = {"i": "i", "em": "i", "b": "b", "strong": "b", "sub": "sub", "sup": "sup", "code": "code"}
TEXT_BLOCKS = ("h1", "h2", "h3", "h4", "p", "pre")
CONTAINERS = (*TEXT_BLOCKS, "ul", "ol", "table", "figure", "div", "section")


class Run(NamedTuple):
    text: str
    styles: frozenset[str]


def runs(element: Element) -> list[Run]:
    """With white space collapsed as a browser would."""
    found: list[Run] = []

    def add(text: str | None, styles: frozenset[str]) -> None:
        text = re.sub(r"[ \t\r\n]+", " ", text or "")
        if text := text.lstrip(" ") if not found or found[-1].text.endswith(" ") else text:
            found.append(Run(text, styles))

    def visit(node: Element, styles: frozenset[str]) -> None:
        own = "b" if node.get("class") == "number" else STYLES.get(node.tag)
        styles = styles | {own} if own else styles
        add(" " if node.tag == "br" else node.text, styles)
        for child in node:
            if isinstance(child.tag, str):
                visit(child, styles)
            add(child.tail, styles)

    visit(element, frozenset())
    if found:
        found[-1] = Run(found[-1].text.rstrip(" "), found[-1].styles)
    return found


def blocks(parent: Element) -> Iterator[Element]:
    """Headings, paragraphs, lists, tables and figures, in order."""
    for element in parent.iterchildren("*"):
        if element.tag in ("nav", "style", "script"):
            continue
        if element.tag in (*TEXT_BLOCKS, "ul", "ol", "table", "figure"):
            yield element
        elif next(element.iterdescendants(*CONTAINERS), None) is not None:
            yield from blocks(element)
        elif element.text_content().strip():
            yield element


def column_shares(table: Element) -> list[float]:
    """Of the text's width. A table that did not go through `layout.table` has equal columns."""
    if shares := [float(column.get("data-share")) for column in table.xpath("colgroup/col[@data-share]")]:
        return shares
    count = max(sum(int(cell.get("colspan", 1)) for cell in row.iterchildren("th", "td")) for row in table.iter("tr"))
    return [1 / count] * count


def indent(row: Element) -> float:
    """Of a row's heading, in ems."""
    return 1.6 if "sub" in row.classes else 0.8 if "under" in row.classes else 0
