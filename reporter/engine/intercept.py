"""A random intercept alone: groups of equal size collapse into one term, and g = τ²/σ² is found by Newton's method.

With h = 1/(1 + n·g) for a group of size n and mean m:  S = W + Σ n·h·mm'  and  log|V| = −Σ log h.
"""

from itertools import pairwise

import numpy as np

from reporter.arrays import Array, trace_product
from reporter.engine.profile import Solution, for_replicates, profile

GRID = np.append(0, 4.0 ** np.arange(-2, 11))  # of n·g; the likelihood can have a second mode
ITERATIONS = 100


class SizeClasses:
    """The groups in order of size, with each one's mm'."""

    def __init__(self, size: Array, means: Array) -> None:
        self.order = np.argsort(size)
        ordered = size[self.order]
        self.edges = np.concatenate([[0], np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, [len(size)]])
        self.size = ordered[self.edges[:-1]]
        self.typical = float(size.sum()) / len(size)
        means = means.take(self.order, axis=1)
        self.outer = (means[:, None] * means).reshape(-1, len(size))

    def collapse(self, weights: Array) -> tuple[Array, Array]:
        """(batch, class) counts and (batch, class, m²) sums of mm'."""
        weights = weights.take(self.order, axis=1)
        counts = np.add.reduceat(weights, self.edges[:-1], axis=1)
        if len(weights) * self.outer.size < 2000 * len(self.size):
            return counts, np.add.reduceat(weights[:, :, None] * self.outer.T, self.edges[:-1], axis=1)
        terms = np.empty((len(weights), len(self.size), len(self.outer)))
        for index, (first, last) in enumerate(pairwise(self.edges.tolist())):
            np.matmul(weights[:, first:last], self.outer[:, first:last].T, out=terms[:, index])
        return counts, terms


def solve_intercept(
    classes: SizeClasses,
    weights: Array,
    within: Array,
    freedom: Array,
    reml: bool,
    start: float | None,
    tolerance: float,
) -> Solution:
    counts, terms = classes.collapse(weights)
    batch, m = len(weights), within.shape[-1]

    def evaluate(g: Array, which: Array) -> tuple[Array, ...]:
        every = batch == 1 or len(which) == batch
        count, term, base, dof = (a if every else for_replicates(a, which) for a in (counts, terms, within, freedom))
        inflation = 1 + g[:, None] * classes.size
        powers = np.empty((len(g), 3, len(classes.size)))  # of nh; its derivative is −(nh)²
        first = np.divide(classes.size, inflation, out=powers[:, 0])
        np.multiply(np.multiply(first, first, out=powers[:, 1]), first, out=powers[:, 2])
        sums = (powers @ term).reshape(-1, 3, m, m)
        totals = (powers @ count[:, :, None])[:, :, 0]
        at = profile(base + sums[:, 0], dof, reml)
        traces = (sums.reshape(-1, 3, m * m) @ at.slope.reshape(-1, m * m, 1))[:, :, 0]
        change = at.inverse @ sums[:, 1]
        moved = (change @ at.inverse[:, :, -1:])[:, -1, 0] * at.rss  # −∂log(rss)/∂g
        second = (change[:, -1:] @ change @ at.contrast[:, :, None])[:, 0, 0]
        curvature = 2 * traces[:, 2] - totals[:, 1] + (dof - reml) * (moved * moved - 2 * second)
        if reml:
            curvature -= trace_product(change, change.swapaxes(1, 2))
        deviance = at.deviance + (np.log(inflation) * count).sum(axis=1)
        return deviance, totals[:, 0] - traces[:, 1], curvature, at.contrast, at.rss

    which = np.arange(batch)
    if start is None:
        grid = GRID / classes.typical
        values = evaluate(grid, which)
        best = _best_of_grid(values[0], values[1])
        g, values = grid[best], tuple(each[best] for each in values)
        which = np.arange(len(best))
    else:
        g = np.full(batch, start)
        values = evaluate(g, which)
    found = [g.copy(), *(values[index].copy() for index in (0, 3, 4)), np.zeros(len(g), bool)]
    low, high = np.full(len(g), -1.0), np.full(len(g), np.inf)
    iteration = 0
    while iteration < ITERATIONS:
        deviance, slope, curvature, contrast, rss = values
        # With equal sizes (g + 1/n)²·slope is linear in g, so Newton's step on that product is nearly exact.
        spread = g + 1 / classes.typical
        rate = curvature + 2 * slope / spread
        done = ((slope * slope < tolerance * curvature) | ((g == 0) & (slope >= 0))) & np.isfinite(deviance)
        if done.any():
            for store, value in zip(found, (g, deviance, contrast, rss, done), strict=True):
                store[which] = value
            if done.all():
                break
            which, g, slope, rate, spread, low, high = (a[~done] for a in (which, g, slope, rate, spread, low, high))
        low, high = np.where(slope < 0, g, low), np.where(slope < 0, high, g)
        newton = np.maximum(g - slope / rate, 0)
        fallback = np.minimum(np.maximum(low + high, 0) / 2, g + 3 * spread)
        g = np.where((rate > 0) & (newton > low) & (newton < high), np.minimum(newton, 1e3 * spread), fallback)
        values = evaluate(g, which)
        iteration += 1
    solution = Solution(found[0][:, None, None], found[1], found[2], found[3], found[4], iteration)
    if len(solution.rss) == batch:
        return solution
    return solution.select(np.argmin(np.where(solution.converged, solution.deviance, np.inf), keepdims=True))


def _best_of_grid(deviance: Array, slope: Array) -> Array:
    """For each minimum that the grid brackets, the better of its two neighbours."""
    rising = [False, *(slope >= 0).tolist(), True]
    heights = [np.inf, *deviance.tolist(), np.inf]
    turns = [index for index in range(len(rising) - 1) if rising[index + 1] and not rising[index]]
    return np.array([index - (heights[index] < heights[index + 1]) for index in turns])
