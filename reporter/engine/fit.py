"""What fitting gives, whichever likelihood produced it."""

from dataclasses import dataclass

from reporter.arrays import Array


@dataclass(frozen=True, eq=False)
class Fit:
    """Each array has the batch first: one entry for the data as observed, or one for each replicate."""

    beta: Array  # (batch, column); 0 for a column that the ones before it determine
    sigma2: Array  # (batch,)
    covariance: Array  # (batch, effect, effect): T, block-diagonal over random terms, for the centred columns
    loglik: Array  # (batch,)
    converged: Array  # (batch,)
    open: Array  # (batch, column, direction): the ways in which β can move without changing the fit
