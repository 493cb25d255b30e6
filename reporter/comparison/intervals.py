"""Intervals and p-values from replicates, and Rubin's rules across imputations."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from reporter.arrays import Array
from reporter.result import Estimate

MINIMUM_UNITS = 10
MOST_FAILURES = 0.2  # beyond this share, the replicates that are left no longer stand for all
NEGLIGIBLE = 1e-12  # replicates of a share that stay within this of zero are rounding


class Pooled(NamedTuple):
    estimate: Array
    se: Array
    freedom: Array
    imputation_share: Array

    def interval(self) -> Array:
        reach = stdtrit(self.freedom, 0.975) * self.se
        return np.stack([self.estimate - reach, self.estimate + reach], axis=1)

    def p(self) -> Array:
        return 2 * stdtr(self.freedom, -np.abs(self.estimate) / np.maximum(self.se, 1e-300))


def rubin(estimates: Array, variances: Array, freedom: Array | float) -> Pooled:
    """Pool (imputation, statistic), with Barnard & Rubin's (1999) degrees of freedom for complete-data `freedom`."""
    count, total = len(estimates), variances.mean(axis=0)
    if count == 1:
        return Pooled(estimates[0], np.sqrt(total), freedom + 0 * total, np.full_like(total, np.nan))
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = total + between
    share = between / np.maximum(total, 1e-300)
    observed = np.maximum((freedom + 1) / (freedom + 3) * freedom * (1 - share), 1e-3)
    return Pooled(estimates.mean(axis=0), np.sqrt(total), 1 / (share**2 / (count - 1) + 1 / observed), share)


def summarise_draws(draws: Array, units: int, possible: tuple[float, float] = (-np.inf, np.inf)) -> list[Estimate]:
    """`draws` is (imputation, 1 + replicate, statistic): the estimate, then its replicates, NaN where one failed."""
    points, replicates = draws[:, 0], draws[:, 1:]
    means = points.mean(axis=0)
    usable = np.isfinite(means) & (replicates.shape[1] > 1) & (units >= MINIMUM_UNITS)
    usable &= (np.isnan(replicates).sum(axis=1) <= MOST_FAILURES * replicates.shape[1]).all(axis=0)
    result = [Estimate(mean if np.isfinite(mean) else None, None) for mean in means.tolist()]
    if not usable.any():
        return result
    replicates = replicates[:, :, usable]
    shares = [None] * replicates.shape[2]
    if len(draws) == 1:
        bounds, p = expanded_percentile(replicates[0], units, points[0, usable])
    else:
        pooled = rubin(points[:, usable], np.nanvar(replicates, axis=1, ddof=1) * units / (units - 1), units - 1)
        bounds, p, shares = pooled.interval(), np.where(pooled.se > 0, pooled.p(), 1), pooled.imputation_share.tolist()
    for index, (low, high), value, share in zip(
        np.flatnonzero(usable), bounds.clip(*possible).tolist(), p.tolist(), shares, strict=True
    ):
        result[index] = Estimate(result[index].estimate, (low, high), value, share)
    return result


def expanded_percentile(replicates: Array, units: int, centre: Array | None = None) -> tuple[Array, Array]:
    """Hesterberg's (2015) interval for (replicate, statistic), and the p-value that inverts it.

    The tail probability Φ(−√(J/(J − 1))·t) allows for the bootstrap's narrowness with few units. Given a
    `centre`, the replicates are first moved so that their median lies there: a replicate fits its repeated groups too
    well, so with many predictors its R² is too high, and intervals left where they fall miss the truth.
    """
    widen = np.sqrt(units / (units - 1))
    tail = ndtr(-widen * stdtrit(units - 1, 0.975))
    ordered = np.sort(replicates.T, axis=1)  # NaN last
    count = np.isfinite(ordered).sum(axis=1)
    if centre is not None:
        middle = np.take_along_axis(ordered, np.stack([(count - 1) // 2, count // 2], axis=1), axis=1).mean(axis=1)
        ordered += (centre - middle)[:, None]
    places = np.clip((count[:, None] + 1) * np.array([tail, 1 - tail]) - 1, 0, count[:, None] - 1)
    below, above = (np.take_along_axis(ordered, side(places).astype(int), axis=1) for side in (np.floor, np.ceil))
    beyond = np.minimum((ordered <= 0).sum(axis=1), (ordered >= 0).sum(axis=1))
    z = ndtri(np.minimum((beyond + 1) / (count + 1), 0.5))
    return below + (above - below) * (places % 1), 2 * stdtr(units - 1, z / widen)


def without_rounding(shares: Array) -> Array:
    """Exact zeros for shares that are zero but for rounding, which would otherwise look like tiny certain effects."""
    return np.where(np.abs(shares) < NEGLIGIBLE, 0, shares)
