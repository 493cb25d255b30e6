"""Number the sections, tables and figures, fill in references to them, and write the table of contents."""

from lxml import etree

from reporter.document.tables import Element


def number(page: Element) -> None:
    names: dict[str, str] = {}
    for section in list(page.iter("section")):
        if not section.text_content().strip():
            section.drop_tree()
    contents = etree.Element("ol")
    for count, section in enumerate(page.xpath("//section[@id][h2]"), 1):
        heading = section.find("h2")
        link = etree.SubElement(etree.SubElement(contents, "li"), "a", href=f"#{section.get('id')}")
        link.text = f"{count}\u00a0{heading.text_content()}"
        heading.text = f"{count}\u2002{heading.text or ''}"
        names[section.get("id")] = f"section\u00a0{count}"
    for nav in page.iter("nav"):
        nav.append(contents)
    for noun, blocks, tag in (
        ("Table", page.find_class("table"), "caption"),
        ("Figure", page.iter("figure"), "figcaption"),
    ):
        for count, block in enumerate(blocks, 1):
            name = names[block.get("id")] = f"{noun}\u00a0{count}"
            for index, caption in enumerate(block.iter(tag)):
                _prefix(caption, name + (" (continued)." if index else "."))
    for reference in page.find_class("see"):
        link = reference.find("a")
        link.text = names.get(link.get("href")[1:])
        if link.text is None:
            reference.drop_tree()


def _prefix(caption: Element, name: str) -> None:
    whole = etree.Element("span", {"class": "whole"})
    label = etree.SubElement(whole, "span", {"class": "number"})
    label.text, label.tail, caption.text = name, " " + (caption.text or "").lstrip(), None
    whole.extend(list(caption))
    caption.append(whole)
