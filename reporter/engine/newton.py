"""Minimise a batch of deviances over G together, each member at its own pace.

The curvature in G comes from differences of the analytic gradient. It is then carried along by rank-one updates, and
measured again only where progress stalls. Replicates start from the full fit's G and curvature.
"""

from typing import NamedTuple

import numpy as np

from reporter.arrays import Array
from reporter.engine.chart import Chart, Space
from reporter.engine.profile import Evaluation, Likelihood, Solution

ITERATIONS = 200
PROBE = 1e-6
ZERO = 1e-7  # share of 1/n below which a variance ratio is reported as 0


class Curvature(NamedTuple):
    """Second derivatives with respect to frame⁻¹·G·frame'⁻¹, a scale on which they are all of one size."""

    frame: Array
    inverse: Array
    matrix: Array


def measure_curvature(
    likelihood: Likelihood, space: Space, chart: Chart, relative: Array, gradient: Array, which: Array
) -> Curvature:
    frame, probes = chart.frame[:, None], space.pattern.probes
    nearby = relative[:, None] + PROBE * frame @ probes @ frame.swapaxes(2, 3)
    moved = likelihood.evaluate(nearby.reshape(-1, *relative.shape[1:]), which.repeat(len(probes))).gradient
    change = space.vector(frame.swapaxes(2, 3) @ (moved.reshape(nearby.shape) - gradient[:, None]) @ frame)
    matrix = np.nan_to_num(space.pattern.from_probes @ change) / (2 * PROBE)
    return Curvature(frame[:, 0], (chart.axes / chart.unit[:, None]).swapaxes(1, 2), matrix + matrix.swapaxes(1, 2))


def _newton_step(chart: Chart, gradient: Array, curvature: Curvature) -> tuple[Array, Array]:
    """The step, and the fall in deviance that it promises."""
    slope, bend = chart.derivatives(np.where(np.isfinite(gradient), gradient, 0))
    tangents = chart.tangents(curvature.inverse)
    values, vectors = np.linalg.eigh(tangents @ curvature.matrix @ tangents.swapaxes(1, 2) + bend)
    along = (slope[:, None] @ vectors)[:, 0]
    flat = 1e-7 * np.abs(curvature.matrix).max(axis=(1, 2))[:, None] + 1e-300
    lengths = -along / np.maximum(np.abs(values), flat)
    # At a saddle the slope vanishes, so leave it along the direction that curves down.
    saddle = values < -100 * flat
    if saddle.any():
        lengths = np.where(saddle, np.copysign(np.maximum(np.abs(lengths), 0.3), lengths), lengths)
    gain = (np.abs(values) * lengths * lengths * saddle - along * lengths).sum(axis=1)
    return (vectors @ lengths[:, :, None])[:, :, 0], gain


def _update(space: Space, curvature: Curvature, moved: Array, turned: Array) -> None:
    """The symmetric rank-one update, skipped where it is ill-determined."""
    step = space.vector(curvature.inverse @ moved @ curvature.inverse.swapaxes(1, 2))
    error = space.vector(curvature.frame.swapaxes(1, 2) @ turned @ curvature.frame)
    error -= (curvature.matrix @ step[:, :, None])[:, :, 0]
    overlap = (error * step).sum(axis=1)
    sound = overlap * overlap > 1e-4 * (error * error).sum(axis=1) * (step * step).sum(axis=1)
    curvature.matrix[sound] += (error[:, :, None] * (error / overlap[:, None])[:, None])[sound]


def minimise(
    likelihood: Likelihood,
    space: Space,
    start: Array,
    which: Array,
    tolerance: float,
    rounding: float,
    known: Curvature | None = None,
) -> Solution:
    relative, batch = start.copy(), len(start)
    at = likelihood.evaluate(relative, which)
    chart = space.chart(relative)
    if known is None:
        curvature = measure_curvature(likelihood, space, chart, relative, at.gradient, which)
    else:
        curvature = Curvature(*(each.repeat(batch, axis=0) for each in known))
    found = [np.empty_like(each) for each in (relative, at.deviance, at.contrast, at.rss)]
    place: Array = np.arange(batch)
    radius: Array = np.ones(batch)
    converged, previous, fresh = np.zeros(batch, bool), np.full(batch, np.inf), np.full(batch, known is None)
    for iteration in range(ITERATIONS + 1):
        step, gain = _newton_step(chart, at.gradient, curvature)
        if (stale := ~fresh & (gain > np.maximum(0.3 * previous, tolerance))).any():
            part, gradient = chart.select(stale), at.gradient[stale]
            measured = measure_curvature(likelihood, space, part, relative[stale], gradient, which[stale])
            for store, value in zip(curvature, measured, strict=True):
                store[stale] = value
            step[stale], gain[stale] = _newton_step(part, gradient, measured)
            fresh |= stale
        stuck = (radius < 1e-7) | ~np.isfinite(at.deviance) | (iteration == ITERATIONS)
        arrived = (gain < np.where(stuck, 1e4 * tolerance, tolerance)) & np.isfinite(at.deviance)
        if (over := arrived | stuck).any():
            spread = np.where(chart.spread**2 < ZERO * space.noise, 0, chart.spread)
            factor = chart.axes * spread[:, None]
            for store, value in zip(
                found, (factor @ factor.swapaxes(1, 2), at.deviance, at.contrast, at.rss), strict=True
            ):
                store[place] = value
            converged[place] = arrived
            if over.all():
                break
            place, which, relative, step, gain, radius, fresh = (
                each[~over] for each in (place, which, relative, step, gain, radius, fresh)
            )
            at, curvature = Evaluation(*(a[~over] for a in at)), Curvature(*(a[~over] for a in curvature))
            chart = chart.select(~over)
        length = np.sqrt((step * step).sum(axis=1))
        taken = np.minimum(length, radius)
        trial = chart.point(step * (taken / length)[:, None])
        there = likelihood.evaluate(trial, which)
        better = there.deviance <= at.deviance + rounding
        _update(space, curvature, (trial - relative) * better[:, None, None], there.gradient - at.gradient)
        if not better.all():
            trial[~better] = relative[~better]
            for new, old in zip(there, at, strict=True):
                new[~better] = old[~better]
        relative, at, chart = trial, there, space.chart(trial)
        radius, previous = np.where(better, np.minimum(2 * radius, 2), taken / 4), gain * better
        fresh &= ~better
    return Solution(found[0], found[1], found[2], found[3], converged, iteration)
