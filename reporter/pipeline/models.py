"""Record a model's estimates, pooled over imputations, and the steps of a sequence of models."""

from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from reporter.arrays import Array
from reporter.comparison import Side, rubin, summarise_draws, without_rounding
from reporter.engine import Estimator, precision
from reporter.measures import prediction_error
from reporter.pipeline.fitting import Member, Study, estimable
from reporter.pipeline.labels import Labels
from reporter.result import Coefficient, Contribution, Estimate, ModelFit, Step


def coefficients(estimators: list[Estimator], aliased: Array) -> list[Coefficient]:
    precisions = [precision(each) for each in estimators]
    estimates = np.array([each.fit.beta[0] for each in estimators])
    freedom = np.mean([each.freedom for each in precisions], axis=0)
    pooled = rubin(estimates, np.array([each.variance for each in precisions]), freedom)
    known = np.all([estimable(each, each.fit, aliased)[0] for each in estimators], axis=0)
    spreads = np.array([each.sums.spreads([*each.model.fixed, each.sums.sample.outcome]) for each in estimators])
    standardized = np.mean(estimates * spreads[:, :-1] / spreads[:, -1:], axis=0)
    columns = (
        pooled.estimate,
        pooled.se,
        pooled.freedom,
        pooled.p(),
        pooled.interval(),
        standardized,
        pooled.imputation_share,
        spreads[:, :-1].mean(axis=0),
    )
    result = []
    for column, is_known, values in zip(
        estimators[0].model.fixed, known, zip(*(a.tolist() for a in columns), strict=True), strict=True
    ):
        coefficient = Coefficient(column.name, *values) if is_known else Coefficient(column.name)
        if not column.pieces:
            coefficient.standardized = None
        result.append(coefficient)
    return result


def model_fit(study: Study, member: Member, index: int) -> ModelFit:
    estimators = [fitted.estimators[index] for fitted in member.imputations]
    model = estimators[0].model
    removed = {column for column, gone in zip(study.plan.model.fixed, study.aliased, strict=True) if gone}
    errors: dict[str, float | None] = {
        level.key: float(
            np.mean([prediction_error(each.unexplained(level)[index], level.n) for each in member.imputations])
        )
        for level in study.levels
    }
    return ModelFit(
        loglik=float(np.mean([each.fit.loglik for each in estimators])),
        sigma2=float(np.mean([each.fit.sigma2 for each in estimators])),
        covariance=model.uncentred(np.mean([each.fit.covariance[0] for each in estimators], axis=0)).tolist(),
        coefficients=coefficients(estimators, np.array([column in removed for column in model.fixed])),
        error=errors,
        singular=any(each.singular for each in estimators),
        iterations=max(each.solution.iterations for each in estimators),
    )


def by_level(study: Study, draws: Array, side: Side, most: float = np.inf) -> dict[str, Estimate]:
    """From draws (imputation, batch, level)."""
    estimates = summarise_draws(without_rounding(draws), side.units, (-np.inf, most))
    return {level.key: estimate for level, estimate in zip(study.levels, estimates, strict=True)}


def _r2_by_model(side: Side) -> Array:
    """(model of the plan, imputation, batch, level)."""
    return np.stack([each.r2[:, :, 1:] for each in side.imputations]).transpose(3, 0, 1, 2)


def sequence(study: Study, member: Member, side: Side, labels: Labels) -> list[Step]:
    """Deviances and tests come from ML fits. They are left out under weights or imputation, where they do not hold."""
    if len(study.design.formulas) < 2:
        return []
    r2, first = _r2_by_model(side), member.imputations[0]
    estimators = first.estimators[: study.plan.main + 1]
    testable = not member.sample.weighted and len(member.imputations) == 1
    steps = []
    for index, estimator in enumerate(estimators):
        count = (
            estimator.frame.rank + 1 + sum(len(b.columns) * (len(b.columns) + 1) // 2 for b in estimator.model.blocks)
        )
        deviance = np.nan
        if testable:
            deviance = -2 * float(
                (Estimator(first.summary, estimator.model, False) if estimator.reml else estimator).fit.loglik[0]
            )
        steps.append(
            Step(
                formula=estimator.model.formula.text,
                fit=model_fit(study, member, index),
                effects=labels.effects(estimator.model),
                parameters=count,
                deviance=deviance,
                aic=deviance + 2 * count,
                bic=deviance + float(np.log(member.sample.count)) * count,
                r2=by_level(study, r2[index], side, 1) if index else {},
                gain=by_level(study, r2[index] - r2[index - 1], side) if index else {},
            )
        )
    for (before, step), (smaller, larger) in zip(pairwise(steps), pairwise(estimators), strict=True):
        if testable and step.parameters > before.parameters and _nested_in(smaller, larger):
            step.chi2, step.df = max(0, before.deviance - step.deviance), step.parameters - before.parameters  # type: ignore[operator]
            step.p = float(chdtrc(step.df, step.chi2))
    return steps


def _nested_in(smaller: Estimator, larger: Estimator) -> bool:
    """By the spaces that the columns span, so that `x` is nested in `within(x) + between(x)`."""

    def inside(columns: Array, basis: Array) -> bool:
        return bool(np.abs(columns - basis @ (basis.T @ columns)).max() < 1e-6)

    def blocks(estimator: Estimator) -> list[tuple[int, Array]]:
        frame = estimator.frame
        return [
            (block.factor, frame.random[:, span])
            for block, span in zip(estimator.model.blocks, frame.blocks, strict=True)
        ]

    return inside(smaller.frame.fixed[:, :-1], larger.frame.fixed[:, :-1]) and all(
        any(factor == other and inside(columns, basis) for other, basis in blocks(larger))
        for factor, columns in blocks(smaller)
    )


def contributions(study: Study, side: Side, labels: Labels) -> list[Contribution]:
    """What R² loses without each term, and Cohen's f² = that loss/(1 − R²)."""
    if not study.plan.reduced:
        return []
    full, *reduced = _r2_by_model(side)[study.plan.main :]
    found = []
    for term, without in zip(study.design.formula.fixed.terms, reduced, strict=True):
        named, gain = labels.term(term), full - without
        f2 = gain / np.where(full < 1, 1 - full, np.nan)
        found.append(Contribution(named.name, named.label, by_level(study, gain, side), by_level(study, f2, side)))
    return found
