"""Coordinates for moving about among covariance matrices.

Around G = V·diag(s²)·V', with s falling, a point is ΛΛ' for Λ = V(diag(s) + Δ) and Δ lower triangular. Δ is unbounded,
so a zero variance or a perfect correlation is an ordinary point. Taking V afresh at each step keeps zero columns last,
where the curvature tells a minimum from a saddle.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from reporter.arrays import Array


class Pattern(NamedTuple):
    """The free entries of a block-diagonal G."""

    rows: Array  # (parameter,)
    columns: Array
    to_vector: Array  # (effect², parameter): an orthonormal basis of the symmetric matrices with this pattern
    probes: Array  # (parameter, effect, effect): a basis of matrices that are all positive semi-definite
    from_probes: Array  # (parameter, parameter)
    same_column: Array  # (parameter, parameter)


@cache
def _pattern(bounds: tuple[tuple[int, int], ...]) -> Pattern:
    entries = [(a, b) for start, stop in bounds for a in range(start, stop) for b in range(start, a + 1)]
    rows, columns = np.array(entries).T
    unit = np.eye(bounds[-1][1])
    basis = unit[rows, :, None] * unit[columns, None]
    basis = (basis + basis.swapaxes(1, 2)).reshape(len(rows), -1)
    to_vector = (basis / np.linalg.norm(basis, axis=1, keepdims=True)).T
    directions = np.maximum(unit[rows], unit[columns])
    probes = directions[:, :, None] * directions[:, None]
    from_probes = np.linalg.inv(probes.reshape(len(rows), -1) @ to_vector)
    return Pattern(rows, columns, to_vector, probes, from_probes, 2.0 * (columns[:, None] == columns))


class Space:
    """`noise` (effect,) is 1/n: a variance ratio well below it hardly shows in the data."""

    def __init__(self, blocks: list[slice], noise: Array) -> None:
        self.blocks, self.noise = blocks, noise
        self.pattern = _pattern(tuple((block.start, block.stop) for block in blocks))

    def vector(self, matrices: Array) -> Array:
        return matrices.reshape(*matrices.shape[:-2], -1) @ self.pattern.to_vector

    def chart(self, relative: Array) -> "Chart":
        values, vectors = np.empty(relative.shape[:2]), np.zeros_like(relative)
        for block in self.blocks:
            if block.stop - block.start == 1:
                values[:, block], vectors[:, block, block] = relative[:, block, block.start], 1
            else:
                found, axes = np.linalg.eigh(relative[:, block, block])
                values[:, block], vectors[:, block, block] = found[:, ::-1], axes[:, :, ::-1]
        values = np.maximum(values, 0)
        return Chart(self.pattern, vectors, np.sqrt(values), np.sqrt(values + self.noise))


class Chart(NamedTuple):
    pattern: Pattern
    axes: Array  # (batch, effect, effect): V
    spread: Array  # (batch, effect): s
    unit: Array  # (batch, effect): the size of a unit step in each row of Δ

    def select(self, which: Array) -> "Chart":
        return Chart(self.pattern, self.axes[which], self.spread[which], self.unit[which])

    @property
    def frame(self) -> Array:
        return self.axes * self.unit[:, None]

    def point(self, step: Array) -> Array:
        """G after a step (batch, parameter)."""
        rows, columns = self.pattern.rows, self.pattern.columns
        lower = np.zeros((len(step), *self.axes.shape[1:]))
        lower[:, rows, columns] = step * self.unit[:, rows] + self.spread[:, rows] * (rows == columns)
        factor = self.axes @ lower
        return factor @ factor.swapaxes(1, 2)

    def tangents(self, basis: Array) -> Array:
        """(batch, parameter, parameter): ∂G/∂step at 0, as vectors of basis·G·basis'."""
        axes = (basis @ self.axes).swapaxes(1, 2)
        left = (axes * self.unit[:, :, None])[:, self.pattern.rows]
        right = (axes * self.spread[:, :, None])[:, self.pattern.columns]
        return 2 * (left[..., None] * right[:, :, None]).reshape(*left.shape[:2], -1) @ self.pattern.to_vector

    def derivatives(self, gradient: Array) -> tuple[Array, Array]:
        """From ∂deviance/∂G: the slope in the step, and the part of the curvature that comes from G being quadratic."""
        rows, columns = self.pattern.rows, self.pattern.columns
        frame = self.frame
        turned = frame.swapaxes(1, 2) @ gradient @ frame
        slope = 2 * turned[:, rows, columns] * (self.spread / self.unit)[:, columns]
        return slope, turned[:, rows[:, None], rows] * self.pattern.same_column
