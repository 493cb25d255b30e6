"""The comparison of our fits with lme4's."""

from reporter.crosscheck.checker import Checker, Claim

__all__ = ["Checker", "Claim"]
