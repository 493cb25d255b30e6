"""Explained variance in multilevel models: computed, compared across populations, and checked against lme4."""

from importlib import import_module

TYPE_CHECKING = False  # importing typing would double the time of `import reporter`
if TYPE_CHECKING:
    from reporter.analysis import Analysis
    from reporter.api import analyze, load
    from reporter.errors import ReporterError
    from reporter.measures import regression
    from reporter.quick import R2, r2

__all__ = ["R2", "Analysis", "ReporterError", "analyze", "load", "r2", "regression"]
_HOMES = {
    "R2": "quick",
    "r2": "quick",
    "Analysis": "analysis",
    "ReporterError": "errors",
    "analyze": "api",
    "load": "api",
}


def __getattr__(name: str) -> object:
    """Load each name on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'reporter' has no attribute {name!r}")
    module = import_module(f"reporter.{_HOMES.get(name, 'measures.regression')}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
