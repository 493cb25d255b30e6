"""Single-level regression in full: adjusted R², F, and R² by each of Williams's formulas."""

import numpy as np
from scipy.special import fdtrc

from reporter.design import INTERCEPT
from reporter.engine import Estimator
from reporter.measures import regression as williams
from reporter.result import Regression


def regression(estimators: list[Estimator]) -> Regression | None:
    """The formulas need an intercept and a predictor, and the F test needs one unweighted data set."""
    first = estimators[0]
    if first.model.blocks or first.model.fixed[0] != INTERCEPT or first.frame.rank < 2:
        return None
    rows, k = first.summary.sample.count, first.frame.rank - 1
    each = [_formulas(estimator) for estimator in estimators]
    formulas = {
        name: float(np.mean([one[name] for one in each])) for name in each[0] if all(name in one for one in each)
    }
    r2 = formulas["sums"]
    result = Regression(r2, williams.adjusted_r2(r2, rows, k), None, (k, rows - k - 1), None, None, formulas)
    if len(estimators) == 1 and not first.summary.sample.weighted:
        residual = first.frame.scale**2 * rows / (rows - k - 1)
        explained = float(np.sum(first.frame.least_squares[1:] ** 2)) * rows / k
        result.f, result.residual_se = explained / residual, residual**0.5
        result.p = float(fdtrc(k, rows - k - 1, result.f))
        formulas["f"] = williams.r2_from_f(result.f, rows, k)
    return result


def _formulas(estimator: Estimator) -> dict[str, float]:
    kept = np.flatnonzero(estimator.frame.kept)[1:]
    columns = estimator.sums.coordinates(
        [*(estimator.model.fixed[index] for index in kept), estimator.sums.sample.outcome]
    )[1:]
    covariance, beta = columns.T @ columns, estimator.fit.beta[0, kept]
    spread = np.sqrt(covariance.diagonal())
    correlation, standardized = covariance / np.outer(spread, spread), beta * spread[:-1] / spread[-1]
    explained = float(np.sum((columns[:, :-1] @ beta) ** 2))
    found = {
        "sums": williams.r2_from_sums(explained * estimator.rows, covariance[-1, -1] * estimator.rows),
        "outcome_correlations": williams.r2_from_outcome_correlations(standardized, correlation[-1, :-1]),
        "predictor_correlations": williams.r2_from_predictor_correlations(standardized, correlation[:-1, :-1]),
        "components": williams.r2_from_components(beta, covariance[:-1, :-1], float(estimator.fit.sigma2[0])),
    }
    if len(kept) == 1:
        found["one_predictor"] = williams.r2_one_predictor(standardized[0])
    if len(kept) == 2:
        found["two_predictors"] = williams.r2_two_predictors(standardized[0], standardized[1], correlation[0, 1])
    return found
