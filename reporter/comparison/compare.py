"""Compare two populations: the parts, their sub-parts, the what-ifs and the raw ingredients, each with its interval."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from reporter.arrays import Array
from reporter.comparison.intervals import summarise_draws, without_rounding
from reporter.comparison.parts import Components, at_equal_sizes, borrow, trace_parts
from reporter.measures import Level, Split, Unexplained
from reporter.result import COMPONENTS, Comparison, Estimate, Ingredient, LevelComparison


class Draws(NamedTuple):
    """One population in one imputation. Along the batch, the estimate comes first and its replicates follow."""

    r2: Array  # (batch, level, model); model 0 is the one compared. NaN where a replicate failed
    icc: Array  # (batch, model or empty model, factor)
    beta: Array
    estimable: Array  # (batch, column)
    open: Array
    sigma2: Array
    covariance: Array
    variances: Array  # (batch, effect): T's diagonal for the columns as written
    predictors: tuple[Split, ...]  # by factor
    noise: Array  # (batch, factor): the share of W in a group's observed mean
    effects: tuple[Split, ...]  # by level
    valid: Array

    @property
    def estimate(self) -> "Draws":
        """Without the replicates."""
        splits = {
            name: tuple(Split(split.between[:1], split.within[:1]) for split in getattr(self, name))
            for name in ("predictors", "effects")
        }
        return Draws(**{name: splits.get(name) or value[:1] for name, value in self._asdict().items()})  # type: ignore[arg-type]

    def components(self, level: Level, beta: Array | None = None) -> Components:
        unexplained = Unexplained(self.sigma2, self.covariance, self.effects[level.number - 1])
        return Components(self.beta if beta is None else beta, self.predictors[level.factor], unexplained)


class Side(NamedTuple):
    name: str
    imputations: list[Draws]
    units: int


@dataclass(frozen=True)
class Layout:
    levels: list[Level]
    terms: dict[str, list[int]]  # each term's columns; the intercept is in none
    grouped: bool
    x_fixed: bool = False  # the replicates share one X, so they say nothing about V(X)
    same_x: bool = False  # the populations are outcomes on the same rows
    splits: dict[int, Array] = field(default_factory=dict)  # by factor: see `at_equal_sizes`


def compare(a: Side, b: Side, layout: Layout) -> Comparison:
    if layout.same_x:  # Each outcome weights the groups a little differently, which must not pass for a V(X) part.
        pairs = [_with_common_predictors(x, y) for x, y in zip(a.imputations, b.imputations, strict=True)]
        a, b = (side._replace(imputations=[pair[index] for pair in pairs]) for index, side in enumerate((a, b)))
    tables = [statistics(x, y, layout) for x, y in zip(a.imputations, b.imputations, strict=True)]
    draws = np.stack([np.stack(list(each.values()), axis=1) for each in tables])
    found: dict[Any, Estimate] = dict(zip(tables[0], summarise_draws(draws, min(a.units, b.units)), strict=True))
    if layout.x_fixed:
        for key in found:
            if {"var_x", "var_x_at_equal_sizes", "variance", "between", "within"} & set(key[:3]) and key[1:3] != (
                "subpart",
                "beta",
            ):
                found[key] = Estimate(found[key].estimate, None)

    def under(*prefix: str) -> dict[Any, Estimate]:
        return {key[-1]: value for key, value in found.items() if key[:-1] == prefix}

    levels = {
        level.key: LevelComparison(
            **under(level.key),  # type: ignore[arg-type]
            subparts={name: under(level.key, "subpart", name) for name in COMPONENTS},
            what_if={"from": under(level.key, "from"), "to": under(level.key, "to")},
        )
        for level in layout.levels
    }
    first, second = (_mean_ingredients(side, layout) for side in (a, b))
    ingredients = [Ingredient(*key, first[key], second[key], found[key]) for key in first]
    return Comparison(a.name, b.name, levels, ingredients)


def _with_common_predictors(a: Draws, b: Draws) -> tuple[Draws, Draws]:
    both = zip(a.predictors, b.predictors, strict=True)
    common = tuple(Split((x.between + y.between) / 2, x.within) for x, y in both)
    return a._replace(predictors=common), b._replace(predictors=common)


def statistics(a: Draws, b: Draws, layout: Layout) -> dict[Hashable, Array]:
    """Every statistic of a comparison along the batch, under keys such as ("level1", "beta")."""
    betas = a.beta, b.beta
    if a.open.shape[2] or b.open.shape[2]:
        total_a, total_b = a.predictors[0].at(1), b.predictors[0].at(1)
        spread = np.sqrt(np.abs((total_a[0] + total_b[0]).diagonal()))
        betas = borrow(a.beta, a.open, b.beta, total_b, spread), borrow(b.beta, b.open, a.beta, total_a, spread)
    found: dict[Hashable, Array] = {}
    for level in layout.levels:
        first, second = a.components(level, betas[0]), b.components(level, betas[1])
        subparts, f = trace_parts(first, second, level.n)
        start, end = a.r2[:, level.number - 1, 0], b.r2[:, level.number - 1, 0]
        parts = {name: pieces.sum(axis=1) for name, pieces in subparts.items()}
        shares: dict[tuple[str, ...], Array] = {(name,): part for name, part in parts.items()}
        shares["difference",] = end - start
        shares["remainder",] = end - start - sum(parts.values())
        if level.factor in layout.splits and not layout.same_x:
            equalised = at_equal_sizes(first, second, (b.noise - a.noise)[:, level.factor], layout.splits[level.factor])
            shares["var_x_at_equal_sizes",] = trace_parts(*equalised, level.n).subparts["var_x"].sum(axis=1)
        for term, columns in layout.terms.items():
            shares["subpart", "beta", term] = subparts["beta"][:, columns].sum(axis=1)
        if layout.grouped:
            shares["subpart", "var_x", "between"], shares["subpart", "var_x", "within"] = subparts["var_x"].T
            shares["subpart", "var_u", "sigma2"], shares["subpart", "var_u", "tau"] = subparts["var_u"].T
        for name, swapped in zip(COMPONENTS, np.eye(3, dtype=int), strict=True):
            shares["from", name] = start + f[tuple(swapped)] - f[0, 0, 0]
            shares["to", name] = end + f[tuple(1 - swapped)] - f[1, 1, 1]
        found |= {(level.key, *key): without_rounding(value) for key, value in shares.items()}
    for (key, start), end in zip(_ingredients(a, layout).items(), _ingredients(b, layout).values(), strict=True):
        found[key] = np.where(np.abs(end - start) < 1e-12 * np.abs(start), 0, end - start)
    valid = a.valid & b.valid
    return found if valid.all() else {key: np.where(valid, value, np.nan) for key, value in found.items()}


def _mean_ingredients(side: Side, layout: Layout) -> dict[tuple[Any, int], float]:
    tables = [_ingredients(each.estimate, layout) for each in side.imputations]
    return {key: sum(table[key].item() for table in tables) / len(tables) for key in tables[0]}


def _ingredients(draws: Draws, layout: Layout) -> dict[tuple[Any, int], Array]:
    columns = [column for each in layout.terms.values() for column in each]
    between, within = (np.einsum("baa->ba", matrix) for matrix in draws.predictors[0])
    kinds = {"beta": np.where(draws.estimable, draws.beta, np.nan), "variance": between + within}
    if layout.grouped:
        kinds |= {"between": between, "within": within}
    found = {(kind, column): values[:, column] for kind, values in kinds.items() for column in columns}
    found["sigma2", 0] = draws.sigma2
    return found | {("tau2", effect): values for effect, values in enumerate(draws.variances.T)}
