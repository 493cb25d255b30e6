"""A finished analysis: its numbers, its tables and its files."""

import re
import warnings
from collections.abc import Sequence
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from reporter.errors import OptionError, OutputError, listing
from reporter.files.writing import write_all
from reporter.result import Result, to_plain

if TYPE_CHECKING:
    import pandas as pd

    from reporter.design import Design
    from reporter.document.figures import Gallery
    from reporter.document.page import Page

Location = str | PathLike[str]
FORMATS = (".html", ".pdf", ".json", ".docx", ".tex", ".r")
FIGURE_FORMATS = ("svg", "pdf", "png")


def as_path(location: Location) -> Path:
    if not isinstance(location, str | PathLike):
        raise OptionError(f"A file or folder is named by text or a Path, and not by {type(location).__name__}.")
    return Path(location).expanduser()


class Outputs(NamedTuple):
    files: Sequence[Path] = ()
    tables: Path | None = None
    figures: Path | None = None
    figure_format: str = "pdf"

    def check(self) -> None:
        for path in self.files:
            if path.suffix.lower() not in FORMATS:
                raise OutputError(f"{path} must end in .html, .pdf, .json, .docx, .tex or .R, which picks its format.")
        if self.figure_format not in FIGURE_FORMATS:
            raise OutputError(f'Figures can be saved as svg, pdf or png, and not as "{self.figure_format}".')


class Analysis:
    def __init__(
        self,
        result: Result,
        templates: Path | None = None,
        inputs: Sequence[Path] = (),
        design: "Design | None" = None,
        draft: "Analysis | None" = None,
    ) -> None:
        self._result, self._templates, self._inputs, self._design = result, templates, inputs, design
        self._draft = draft  # the same numbers before the cross-check was in, whose figures still hold

    @cached_property
    def result(self) -> dict[str, Any]:
        """What the JSON file holds."""
        return to_plain(self._result)

    @property
    def verdict(self) -> str:
        """The cross-check's: agrees, lme4_stopped_short, disagrees or not_run."""
        return self._result.crosscheck.verdict

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Tidy DataFrames by name: r2, coefficients, variances, comparisons and more."""
        import pandas as pd

        from reporter.document.tidy import tidy_tables

        return {name: pd.DataFrame(rows) for name, rows in tidy_tables(self.result).items()}

    def html(self) -> str:
        return self._page.html()

    def save(self, *paths: Location) -> None:
        """Each extension picks a format: .html, .pdf, .json, .docx, .tex, or .R for a stand-alone script."""
        self._save(Outputs([as_path(path) for path in paths]))

    def save_tables(self, folder: Location) -> None:
        """Each of `tables` as a CSV file."""
        self._save(Outputs(tables=as_path(folder)))

    def save_figures(self, folder: Location, format: str = "pdf") -> None:
        """Each figure as svg, pdf or png (300 dpi)."""
        self._save(Outputs(figures=as_path(folder), figure_format=format))

    def __str__(self) -> str:
        from reporter.document.terminal import summary_text

        return summary_text(self.result, self._templates)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles and the notebook's leave each other alone."""
        style = "width: 100%; height: 48rem; border: 1px solid #ccc"
        return f'<iframe title="{escape(self._page.title)}" style="{style}" srcdoc="{escape(self.html())}"></iframe>'

    def _save(self, outputs: Outputs) -> None:
        for problem in self.write(outputs):
            warnings.warn(problem, stacklevel=3)

    def prepare(self, outputs: Outputs) -> None:
        """Do the slow part of rendering ahead of time."""
        formats = {path.suffix.lower() for path in outputs.files}
        if formats & {".html", ".pdf"}:
            self.html()
        if ".pdf" in formats:
            from reporter.files.pdf import weasyprint

            weasyprint()

    def write(self, outputs: Outputs, other_inputs: Sequence[Path] = ()) -> list[str]:
        """Render everything, and only then write it. Gives what could not be drawn."""
        outputs.check()
        contents: dict[Path, bytes] = {}
        problems: list[str] = []
        for path in outputs.files:
            contents[path] = self._render(path, contents, problems)
        if outputs.tables:
            from reporter.document.tidy import tidy_tables
            from reporter.files.spreadsheet import to_csv

            contents |= {
                outputs.tables / f"{name}.csv": to_csv(rows) for name, rows in tidy_tables(self.result).items()
            }
        if outputs.figures:
            contents |= self._figures(outputs.figures, outputs.figure_format, problems)
        write_all(contents, [*self._inputs, *other_inputs])
        return list(dict.fromkeys(problems))

    @cached_property
    def _gallery(self) -> "Gallery":
        from reporter.document.figures import Gallery

        return self._draft._gallery if self._draft else Gallery(self.result)

    @cached_property
    def _page(self) -> "Page":
        from reporter.document.page import Page

        return Page(self.result, self._templates, self._gallery)

    def _figures(self, folder: Path, extension: str, problems: list[str]) -> dict[Path, bytes]:
        problems += _missing_glyphs(self._gallery.fonts.missing)
        return {
            folder / f"{name}.{extension}": self._gallery.file(spec, extension)
            for name, spec in self._page.figures.items()
        }

    def _render(self, path: Path, beside: dict[Path, bytes], problems: list[str]) -> bytes:
        match path.suffix.lower():
            case ".json":
                return msgspec.json.format(msgspec.json.encode(self.result), indent=1) + b"\n"
            case ".html":
                return self.html().encode()
            case ".pdf":
                from reporter.files.pdf import to_pdf

                content, missing, errors = to_pdf(self._page)
                problems += _missing_glyphs(missing) + errors
                return content
            case ".docx":
                from reporter.files.word import to_word

                problems += _missing_glyphs(self._gallery.fonts.missing)
                return to_word(self._page)
            case ".tex":
                from reporter.files.latex import to_latex

                folder = (
                    re.sub(r"[^A-Za-z0-9-]", lambda c: "-" if c[0].isascii() else f"{ord(c[0]):x}", path.stem)
                    + "-figures"
                )
                beside |= self._figures(path.parent / folder, "pdf", problems)
                source, missing = to_latex(self._page, folder, self._templates)
                problems += _missing_glyphs(missing)
                return source.encode()
        from reporter.r_bridge.script import r_script

        return r_script(self._design, self.result, path).encode()


def _missing_glyphs(characters: str) -> list[str]:
    named = listing([f"{c} (U+{ord(c):04X})" for c in characters], 10)
    return [f"No installed font has {named}. A box is printed in its place; install a font that has it."] * bool(
        characters
    )
