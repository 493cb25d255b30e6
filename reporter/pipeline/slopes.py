"""Test whether a predictor's slope within groups differs from its slope between them (Mundlak, 1978).

Where it does and the model gives it only one, X and u are correlated, and R² parts from f.
"""

import numpy as np

from reporter.design import Column
from reporter.errors import ReporterError
from reporter.findings import holm
from reporter.formula.tree import Call, Chain, Name, Node, walk, write
from reporter.pipeline.fitting import Fitted, Member, Study
from reporter.pipeline.labels import Labels
from reporter.pipeline.models import coefficients
from reporter.result import SlopeTest

MOST_COLUMNS = 12  # the group means of a larger factor would use up the groups
GROUPS_TO_A_MEAN = 3


def slope_tests(study: Study, labels: Labels) -> list[dict[Call, SlopeTest]]:
    """For each population, the test of each `between()` term that the model lacks, under one Holm correction."""
    found = [_tests(study, member, labels) for member in study.members]
    tests = [test for each in found for test in each.values()]
    for test, p in zip(tests, holm([test.p or 0 for test in tests]).tolist(), strict=True):
        test.p = p
    return found


def _tests(study: Study, member: Member, labels: Labels) -> dict[Call, SlopeTest]:
    """Fit the model once more, with the innermost groups' mean of every predictor that lacks one."""
    design = study.design
    candidates = _candidates(study, member)
    if not candidates:
        return {}
    group = design.factors[0].columns
    named = () if len(design.factors) == 1 else (("group", _group_node(group)),)
    means = [Call("between", node, named) for node in candidates]
    try:
        model = design.model(design.formula.adding(means))
        fitted = [Fitted.of(each.summary.sample, [model], study.options.reml) for each in member.imputations]
    except ReporterError:
        return {}
    estimators = [each.estimators[0] for each in fitted]
    found = dict(zip(model.fixed, coefficients(estimators, ~estimators[0].frame.kept), strict=True))
    tests = {}
    for node, mean in zip(candidates, means, strict=True):
        own = {c.pieces[0].suffix: found[c] for c in model.fixed if c.term == (node,)}
        added = [(found[c], c.pieces[0].suffix) for c in model.fixed if c.term == (mean,) and found[c].p is not None]
        if added:
            contrast, suffix = min(added, key=lambda pair: pair[0].p or 0)
            within = own[suffix].estimate if len(added) == 1 and suffix in own else None
            between = None if within is None else within + (contrast.estimate or 0)
            tests[mean] = SlopeTest(
                write(node), labels.variable(node), within, between, min(1, (contrast.p or 0) * len(added))
            )
    return tests


def _group_node(columns: tuple[str, ...]) -> Node:
    first, *rest = map(Name, columns)
    return Chain(first, tuple((":", each) for each in rest)) if rest else first


def _candidates(study: Study, member: Member) -> list[Node]:
    """Main effects that vary both within and between groups."""
    if not study.design.factors:
        return []
    sums, model = member.imputations[0].summary.levels[0], study.plan.model
    terms = [term[0] for term in model.formula.fixed.terms if len(term) == 1]
    already = {node.subject for node in terms if isinstance(node, Call) and node.function == "between"}
    candidates, width = [], 0
    for node in terms:
        columns: list[Column] = [column for column in model.fixed if column.term == (node,)]
        split = any(isinstance(part, Call) and part.function in ("within", "between") for part in walk(node))
        x = sums.coordinates(columns)[1:]
        total, inside = np.sum(x * x, axis=0), np.sum(x * (sums.within @ x), axis=0) / (sums.weight @ sums.size)
        mixed = ((inside > 1e-6 * total) & (total - inside > 1e-6 * total)).any()
        if mixed and not split and node not in already and len(columns) <= MOST_COLUMNS:
            candidates.append(node)
            width += len(columns)
    return candidates if width * GROUPS_TO_A_MEAN <= sums.groups.count else []
