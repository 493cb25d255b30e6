"""The report's figures. matplotlib is imported only when one is drawn."""

from reporter.document.figures.gallery import FigureSpec, Gallery

__all__ = ["FigureSpec", "Gallery"]
