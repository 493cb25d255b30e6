"""Group statistics: all that nested models, V(X) and bootstrap replicates need from the rows."""

from reporter.sums.groups import ALIASED, GroupSums, group_sums
from reporter.sums.summary import Summary, summarise
from reporter.sums.totals import Resampler, Totals

__all__ = ["ALIASED", "GroupSums", "Resampler", "Summary", "Totals", "group_sums", "summarise"]
