"""Findings as data: which component drives a difference, in what pattern, with which caveats."""

from reporter.findings.caveats import caveats
from reporter.findings.corrections import ALPHA, holm
from reporter.findings.drivers import add_findings, unaccounted

__all__ = ["ALPHA", "add_findings", "caveats", "holm", "unaccounted"]
