"""Read the data, and fit every model of an analysis to every population."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.arrays import Array
from reporter.design import Design, Model, Sample
from reporter.engine import Estimator, Fit, check_sample
from reporter.errors import EstimationError
from reporter.measures import Level, Unexplained, choose_levels, explained_variance
from reporter.sums import Summary, Totals, summarise


class Plan:
    """The models to fit: the empty one, the user's sequence, and on request the last of those less each term."""

    def __init__(self, design: Design) -> None:
        empty = design.formula.empty
        steps = [each for each in design.formulas[:-1] if (each.fixed, each.random) != (empty.fixed, empty.random)]
        self.sequence = [design.model(formula) for formula in (empty, *steps, design.formula)]
        self.main = len(self.sequence) - 1
        self.model = self.sequence[-1]
        terms = design.formula.fixed.terms if design.options.contributions else ()
        self.reduced = [design.model(design.formula.without(term)) for term in terms]
        self.models = self.sequence + self.reduced


@dataclass(frozen=True, eq=False)
class Fitted:
    """Every model of the plan on one sample."""

    summary: Summary
    estimators: list[Estimator]

    @classmethod
    def of(cls, sample: Sample, models: list[Model], reml: bool) -> "Fitted":
        summary = summarise(sample, models)
        check_sample(summary)
        # The fullest model first, so that a refusal speaks of the user's model.
        return cls(summary, [Estimator(summary, model, reml) for model in reversed(models)][::-1])

    def unexplained(
        self, level: Level, fits: list[Fit] | None = None, totals: tuple[Totals, ...] = ()
    ) -> list[Unexplained]:
        """For each model, as observed or for a batch of replicates."""
        pairs = zip(fits or [each.fit for each in self.estimators], self.estimators, strict=True)
        return [
            Unexplained.of(fit, self.summary, totals or self.summary.observed, each.model, level) for fit, each in pairs
        ]

    def r2(self, levels: list[Level]) -> Array:
        """(model, level)."""
        return r2_table([self.unexplained(level) for level in levels], levels)[0].T


def r2_table(unexplained: list[list[Unexplained]], levels: list[Level]) -> Array:
    """(batch, level, model), from V(u) by level and model with the empty model first."""
    table = [
        [explained_variance(each, row[0], level.n) for each in row]
        for row, level in zip(unexplained, levels, strict=True)
    ]
    return np.array(table).transpose(2, 0, 1)


@dataclass(frozen=True, eq=False)
class Member:
    """One population."""

    index: int
    name: str
    imputations: list[Fitted]

    @property
    def sample(self) -> Sample:
        return self.imputations[0].summary.sample


class Study:
    """All the fits of an analysis. Among three or more populations, one that cannot be fitted is left out."""

    def __init__(self, design: Design, plan: Plan, weighted: bool = True) -> None:
        self.design, self.plan, self.options = design, plan, design.options
        self.members: list[Member] = []
        self.left_out: list[tuple[int, str]] = []
        for index, name in enumerate(design.populations):
            samples = (design.sample(index, imputation, weighted) for imputation in range(design.imputations))
            try:
                fitted = [Fitted.of(sample, plan.models, self.options.reml) for sample in samples]
            except EstimationError as error:
                if len(design.populations) == 1:
                    raise
                self.left_out.append((index, str(error)))
                if len(design.populations) - len(self.left_out) < 2 or name == str(self.options.reference):
                    raise EstimationError(f'"{name}" cannot be fitted. {error}') from None
            else:
                self.members.append(Member(index, name, fitted))
        self.levels = choose_levels([member.imputations[0].summary for member in self.members], self.options.n)

    @cached_property
    def aliased(self) -> Array:
        """(column,): columns that the others determine in the same way in every population. They leave the model."""
        first, *others = (
            each.estimators[self.plan.main].frame for member in self.members for each in member.imputations
        )
        aliased = ~first.kept
        slopes = np.array([bool(column.pieces) for column in self.plan.model.fixed])
        for frame in others:
            aliased = aliased & ~frame.kept
            for column in np.flatnonzero(aliased):
                a, b = (each.open[slopes, np.count_nonzero(~each.kept[:column])] for each in (first, frame))
                aliased[column] = np.allclose(a, b, rtol=1e-6, atol=1e-6 * np.abs(a).max(initial=0))
        return aliased


def estimable(estimator: Estimator, fit: Fit, aliased: Array | None = None) -> Array:
    """(batch, column): coefficients that no open direction moves, once the `aliased` columns have left the model."""
    kept = estimator.frame.kept
    relevant = np.ones(fit.open.shape[2], bool)
    if aliased is not None:
        relevant[: np.count_nonzero(~kept)] = ~aliased[~kept]
    spread = estimator.sums.spreads(estimator.model.fixed)
    moves = np.abs(fit.open[:, :, relevant]) * np.where(spread > 0, spread, 1)[:, None]
    return kept & ~(moves > 1e-6 * moves.max(axis=1, keepdims=True, initial=0)).any(axis=2)
