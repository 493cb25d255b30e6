"""Differences between populations, traced to β, V(X) and V(u), with their uncertainty."""

from reporter.comparison.compare import Draws, Layout, Side, compare
from reporter.comparison.intervals import MINIMUM_UNITS, MOST_FAILURES, rubin, summarise_draws, without_rounding
from reporter.comparison.pairs import choose_pairs
from reporter.comparison.parts import implied_r2
from reporter.comparison.resampling import Pool, make_pools

__all__ = [
    "MINIMUM_UNITS",
    "MOST_FAILURES",
    "Draws",
    "Layout",
    "Pool",
    "Side",
    "choose_pairs",
    "compare",
    "implied_r2",
    "make_pools",
    "rubin",
    "summarise_draws",
    "without_rounding",
]
