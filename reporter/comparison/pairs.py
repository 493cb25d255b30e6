"""Which populations are compared with which."""

from itertools import combinations, pairwise
from typing import Literal

from reporter import limits
from reporter.errors import OptionError, listing, suggestion
from reporter.options import Options

Scheme = Literal["reference", "pairs", "waves"]
MOST_FOR_ALL_PAIRS = 6


def choose_pairs(names: list[str], options: Options) -> tuple[Scheme | None, list[tuple[int, int]]]:
    """The scheme, and each comparison as (from, to)."""
    reference = None if options.reference is None else str(options.reference)
    if len(names) < 2:
        if options.compare or (reference is not None and reference not in names):
            raise OptionError("There is one population, so nothing can be compared. Name a column with --by.")
        return None, []
    if reference is not None and reference not in names:
        raise OptionError(
            f'--reference "{reference}" is not a population ({listing(names)}).{suggestion(reference, names)}'
        )
    scheme = options.compare or ("pairs" if reference is None and len(names) <= MOST_FOR_ALL_PAIRS else "reference")
    everyone = range(len(names))
    if scheme == "waves":
        return scheme, list(pairwise(everyone))
    if scheme == "reference":
        base = 0 if reference is None else names.index(reference)
        return scheme, [(base, other) for other in everyone if other != base]
    if (count := len(names) * (len(names) - 1) // 2) > limits.COMPARISONS:
        raise OptionError(f"All pairs are {count:,} comparisons; the limit is {limits.COMPARISONS:,}. Use --reference.")
    return scheme, list(combinations(everyone, 2))
