"""lme4's formula language, parsed into a tree and never executed."""

from reporter.formula.model import Formula, Group, RandomTerm, groups_in, parse
from reporter.formula.terms import Term, Terms

__all__ = ["Formula", "Group", "RandomTerm", "Term", "Terms", "groups_in", "parse"]
