"""Models that users have already fitted, turned back into rows and a formula for the one pipeline."""

from reporter.imported.combining import Imported, import_fits

__all__ = ["Imported", "import_fits"]
