"""Williams's formulas for R² in single-level regression. They are algebraically equal."""

import numpy as np
from numpy.typing import ArrayLike


def r2_from_sums(ssr: float, sst: float) -> float:
    """R² = SSR/SST, where SSR is the explained sum of squares."""
    return ssr / sst


def r2_from_f(f: float, n: float, k: int) -> float:
    """R² = FK/(N − K − 1 + FK), for K predictors and N cases."""
    return f * k / (n - k - 1 + f * k)


def r2_from_outcome_correlations(standardized: ArrayLike, with_outcome: ArrayLike) -> float:
    """R² = Σ_k b′_k·r_yk."""
    return float(np.dot(standardized, with_outcome))


def r2_from_predictor_correlations(standardized: ArrayLike, correlations: ArrayLike) -> float:
    """R² = Σ_i Σ_j b′_i·b′_j·r_ij."""
    return float(np.dot(standardized, np.dot(correlations, standardized)))


def r2_two_predictors(b1: float, b2: float, r12: float) -> float:
    """R² = b′₁² + b′₂² + 2·b′₁·b′₂·r₁₂, for standardised coefficients."""
    return b1**2 + b2**2 + 2 * b1 * b2 * r12


def r2_one_predictor(standardized: float) -> float:
    """R² = b′²."""
    return standardized**2


def r2_from_components(beta: ArrayLike, var_x: ArrayLike, var_u: float) -> float:
    """R² = β²V(X)/(β²V(X) + V(u)). With several predictors, β is a vector and V(X) their covariance matrix."""
    explained = float(np.dot(beta, np.dot(var_x, beta)))
    return explained / (explained + var_u)


def adjusted_r2(r2: float, n: float, k: int) -> float:
    """1 − (1 − R²)(N − 1)/(N − K − 1)."""
    return 1 - (1 - r2) * (n - 1) / (n - k - 1)
