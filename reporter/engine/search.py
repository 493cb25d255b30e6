"""Where to start the optimiser, so that it ends at the highest mode of the likelihood."""

import numpy as np

from reporter.arrays import Array, trace_product
from reporter.engine.chart import Space
from reporter.engine.newton import minimise
from reporter.engine.profile import Likelihood, Solution

FEW_GROUPS = 100  # with fewer, the likelihood may well have several modes, and extra starts cost little
SCORING_STEPS = 2


def search(
    likelihood: Likelihood, space: Space, groups: Array, count: int, tolerance: float, rounding: float
) -> Solution:
    """The best of the modes that several starts lead to, for the first replicate.

    `groups` (effect,) is the summed weight of each effect's groups, and `count` the number of innermost groups.
    """
    noise = space.noise

    def best(starts: Array) -> Solution:
        each = minimise(likelihood, space, starts, np.zeros(len(starts), int), tolerance, rounding)
        # Among equal modes take the first, so that rounding does not choose.
        ranked = np.where(each.converged, each.deviance + 1e3 * tolerance * np.arange(len(starts)), np.inf)
        one = np.argmin(ranked, keepdims=True)
        return each.select(one)

    scored = _scored_start(likelihood, space, groups)
    if count < FEW_GROUPS:
        return best(np.stack([scored[0], np.diag(0.05 * noise), np.diag(3 + 30 * noise)]))
    solution = best(scored)
    if solution.converged[0] and solution.contrast.shape[1] <= 2:  # no slopes, as in the empty model
        return solution
    # A second mode lies further out when slopes within groups differ sharply from slopes between them.
    ladder = (solution.relative + np.diag(noise)) * np.array([10.0, 100.0])[:, None, None]
    beyond = likelihood.evaluate(ladder, np.zeros(2, int))
    hopeful = (beyond.deviance < solution.deviance) | (trace_product(beyond.gradient, ladder) < 0)
    if hopeful.any() or not solution.converged[0]:
        return best(np.concatenate([solution.relative, ladder]))
    return solution


def _scored_start(likelihood: Likelihood, space: Space, groups: Array) -> Array:
    """Fisher scoring as if groups were of one size, where a step is G − FΓF/J for F = G + I/n and gradient Γ.

    Far from the optimum this does much better than Newton's method, for which the deviance there curves the wrong way.
    """
    noise = np.diag(space.noise)
    relative = (noise + 0.1 * np.eye(len(noise)))[None]
    for _ in range(SCORING_STEPS):
        gradient = np.nan_to_num(likelihood.evaluate(relative, np.zeros(1, int)).gradient)
        step = space.vector((relative + noise) @ gradient @ (relative + noise) / groups) @ space.pattern.to_vector.T
        chart = space.chart(relative - step.reshape(relative.shape))
        relative = (chart.axes * np.maximum(chart.spread**2, 0.05 * space.noise)) @ chart.axes.swapaxes(1, 2)
    return relative
