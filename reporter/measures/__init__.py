"""Measures of explained variance, as pure functions of fits and group statistics."""

from reporter.measures.explained import Unexplained, explained_variance, intraclass_correlations, prediction_error
from reporter.measures.levels import Level, choose_levels
from reporter.measures.moments import Split, predictor_moments

__all__ = [
    "Level",
    "Split",
    "Unexplained",
    "choose_levels",
    "explained_variance",
    "intraclass_correlations",
    "prediction_error",
    "predictor_moments",
]
