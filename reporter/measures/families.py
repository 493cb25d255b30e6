"""The other families of R², each from its paper's definition."""

import numpy as np

from reporter.arrays import trace_product
from reporter.design import INTERCEPT
from reporter.engine import Estimator, centred_effects


def other_families(model: Estimator, empty: Estimator) -> dict[str, float]:
    """Covariances have divisor N − 1, as the sample variances of those papers do."""
    totals, fit = model.summary.observed[0], model.fit
    sums, rows = totals.sums, float(totals.rows[0])
    divisor = rows * (1 - 1 / sums.sample.count)
    within = totals.within[0] / divisor
    between = totals.gram[0, 1:, 1:] / divisor - within
    sigma2, covariance = float(fit.sigma2[0]), fit.covariance[0]
    fitted = sums.coordinates(model.model.fixed)[1:] @ fit.beta[0]
    z = np.hstack([centred_effects(sums, block) for block in model.model.blocks])

    # Rights & Sterba (2019, 2023): fixed slopes, slope variation and mean variation, within and between groups.
    f1, f2 = (float(fitted @ part @ fitted) for part in (within, between))
    v1, v2 = (float(trace_product(covariance, z[1:].T @ part @ z[1:])) for part in (within, between))
    m = float(z[0] @ covariance @ z[0])
    total = f1 + f2 + v1 + v2 + m + sigma2
    # Nakagawa & Schielzeth (2013), with Johnson's (2014) row mean of z'Tz.
    random = float(trace_product(covariance, z.T @ z))
    ratios = {
        "rb_level1": (float(empty.fit.sigma2[0]) - sigma2, float(empty.fit.sigma2[0])),
        "marginal": (f1 + f2, f1 + f2 + random + sigma2),
        "conditional": (f1 + f2 + random, f1 + f2 + random + sigma2),
        "total_f": (f1 + f2, total),
        "total_v": (v1 + v2, total),
        "total_m": (m, total),
    }
    # Raudenbush & Bryk (2002): the fall in each intercept variance, which with slopes is taken at x = 0.
    uncentred = model.model.uncentred(covariance)
    for index, (factor, column) in enumerate(model.model.effects):
        if column == INTERCEPT:
            before = float(empty.fit.covariance[0, factor, factor])
            ratios[f"rb_level{factor + 2}"] = (before - float(uncentred[index, index]), before)
    if len(sums.sample.groups) == 1:
        ratios |= {
            "total_f1": (f1, total),
            "total_f2": (f2, total),
            "within_f1": (f1, f1 + v1 + sigma2),
            "within_v1": (v1, f1 + v1 + sigma2),
            "between_f2": (f2, f2 + v2 + m),
            "between_v2": (v2, f2 + v2 + m),
            "between_m": (m, f2 + v2 + m),
        }
    return {name: part / whole if whole > 1e-14 * total else np.nan for name, (part, whole) in ratios.items()}
