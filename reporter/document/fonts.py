"""The bundled font: its files, its widths, and the installed fonts that have the glyphs it lacks."""

import base64
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fontTools.ttLib import TTFont

from reporter.document.templating import TEMPLATES

FAMILY = "STIX Two Text"
FACES = {"Regular": "", "Italic": "font-style: italic;", "SemiBold": "font-weight: 600;"}


def face_file(face: str = "Regular") -> Path:
    return TEMPLATES / "fonts" / f"STIXTwoText-{face}.ttf"


@cache
def font_faces(embedded: bool) -> str:
    """CSS that carries the font inside the page, or else names it as `font:FACE`, which is far quicker to parse."""

    def address(face: str) -> str:
        return (
            f"data:font/ttf;base64,{base64.b64encode(face_file(face).read_bytes()).decode()}"
            if embedded
            else f"font:{face}"
        )

    return "".join(
        f'@font-face {{ font-family: "{FAMILY}"; {rule} src: url({address(face)}); }}\n' for face, rule in FACES.items()
    )


@cache
def _widths() -> dict[str, float]:
    with TTFont(face_file(), lazy=True) as font:
        metrics, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


def width(text: str) -> float:
    """In ems."""
    known = _widths()
    return sum(known[c] if c in known else 1.0 if unicodedata.east_asian_width(c) in "WF" else 0.65 for c in text)


class Fallback(NamedTuple):
    families: dict[str, str]  # each with a character that it is needed for
    missing: str  # characters that no installed font has


@cache
def fallback(characters: frozenset[str], bundled: bool = True) -> Fallback:
    """Fonts for what the bundled font lacks, or without it, for all but ASCII."""
    wanted = {
        c
        for c in characters
        if not (c in _widths() if bundled else c.isascii()) and unicodedata.category(c)[0] not in "CZ"
    }
    if not wanted:
        return Fallback({}, "")
    from matplotlib import font_manager, ft2font

    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    if not bundled:  # LaTeX sees only the system's fonts
        upright = [font for font in upright if "mpl-data" not in font.fname and font.fname != str(face_file())]
    families = {}
    for entry in sorted(
        upright, key=lambda font: ("Serif" not in font.name, not font.name.startswith("Noto"), font.name)
    ):
        if wanted and not entry.name.startswith("Last Resort") and Path(entry.fname).exists():
            font = ft2font.FT2Font(entry.fname)
            if covered := {c for c in wanted if font.get_char_index(ord(c))}:
                families[entry.name] = max(covered)
                wanted -= covered
    return Fallback(families, "".join(sorted(wanted)))
