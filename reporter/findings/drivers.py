"""What each comparison may claim: its drivers and the pattern that they make."""

import numpy as np

from reporter.findings.corrections import ALPHA, benjamini_hochberg, holm
from reporter.result import COMPONENTS, Comparison, Component, Estimate, Finding, LevelComparison, Population, SlopeTest

VISIBLE = 0.0005  # a share that prints as other than .000
LARGE_GAP = 0.05  # between R² and f, and only if it is also this share of the larger of them:
LARGE_GAP_SHARE = 1 / 3
GAP_ALPHA = 0.01
LARGE_REMAINDER = 0.02  # and only if it is also larger than every part


def add_findings(comparisons: list[Comparison], populations: list[Population]) -> None:
    by_name = {population.name: population for population in populations}
    for comparison in comparisons:
        pair = by_name[comparison.start], by_name[comparison.end]
        for key, level in comparison.levels.items():
            level.finding = judge(level, [each.name for each in pair if unaccounted(each, key)])
            level.finding.loose = [each.name for each in pair if loose(each, key) and not unaccounted(each, key)]
            level.drivers = level.finding.components if level.finding.tested else []
        comparison.opposite_signs = _opposite_signs(comparison, *pair)
    if len(comparisons) > 1:
        for key in comparisons[0].levels:
            _mark_discoveries([each.levels[key] for each in comparisons if each.levels[key].finding.tested])


def far_apart(r2: float | None, f: float | None) -> bool:
    return r2 is not None and f is not None and abs(r2 - f) >= max(LARGE_GAP, LARGE_GAP_SHARE * max(abs(r2), f))


def beyond_chance(gap: Estimate, tests: list[SlopeTest]) -> bool:
    """At level 2, R² and f are often far apart in a well-specified model. Without intervals, any such gap counts."""
    return gap.p is None or gap.p < GAP_ALPHA or any(test.p is not None and test.p < ALPHA for test in tests)


def loose(population: Population, key: str) -> bool:
    return far_apart(population.r2[key].estimate, population.f.get(key))


def unaccounted(population: Population, key: str) -> bool:
    """Whether its R² is so far from f that parts of f cannot stand as an explanation of it."""
    return loose(population, key) and beyond_chance(population.gap[key], population.slope_tests)


def judge(level: LevelComparison, far_from_f: list[str]) -> Finding:
    parts: dict[Component, Estimate] = {name: getattr(level, name) for name in COMPONENTS}
    size = {name: part.estimate or 0 for name, part in parts.items()}
    ranked = sorted(COMPONENTS, key=lambda name: -abs(size[name]))
    difference, remainder = level.difference.estimate or 0, level.remainder.estimate or 0
    finding = Finding(tested=level.difference.ci is not None, established=level.difference.clear, largest=ranked[0])
    p = {name: _p(part) for name, part in parts.items()}
    if equalised := level.var_x_at_equal_sizes:
        alike = (equalised.estimate or 0) / size["var_x"] > 0 if size["var_x"] else True
        if finding.tested:
            finding.group_size = level.var_x.clear and not (alike and equalised.clear)
            p["var_x"] = max(p["var_x"], _p(equalised)) if alike else 1
        else:
            finding.group_size = abs(size["var_x"] - (equalised.estimate or 0)) >= max(VISIBLE, abs(size["var_x"]) / 2)
    largest = abs(size[ranked[0]])
    ranked = [name for name in ranked if not (name == "var_x" and finding.group_size)]
    if finding.tested:
        adjusted = dict(zip(p, holm(list(p.values())), strict=True))
        named = [name for name in ranked if parts[name].clear and adjusted[name] < ALPHA]
        differs = finding.established
    else:
        named = [name for name in ranked if abs(size[name]) >= VISIBLE]
        differs = abs(difference) >= VISIBLE
    dominant = abs(remainder) >= max(LARGE_REMAINDER, largest)
    if far_from_f or (dominant and (named or level.remainder.clear)):
        finding.pattern, finding.unaccounted = "remainder", far_from_f
        return finding
    finding.components = named
    finding.suggestive = [name for name in ranked if parts[name].clear and name not in named]
    if len({size[name] > 0 for name in named}) < 2:
        finding.pattern = "several" if len(named) > 1 else "single" if named else "none"
    elif not differs:
        finding.pattern = "hidden"
    else:
        finding.pattern = "weaker_effect" if "beta" in named and size["beta"] * difference < 0 else "offsetting"
    one_sign = all(value * difference >= 0 for value in (*size.values(), remainder))
    finding.percentages = finding.established and one_sign and not finding.group_size
    return finding


def _p(estimate: Estimate) -> float:
    return 1.0 if estimate.p is None else estimate.p


def _mark_discoveries(levels: list[LevelComparison]) -> None:
    """At each level the differences are one family of tests, and all the parts are another."""
    if not levels:
        return
    differences = benjamini_hochberg([_p(level.difference) for level in levels])
    parts = benjamini_hochberg([_p(getattr(level, name)) for level in levels for name in COMPONENTS]).reshape(-1, 3)
    for level, difference, own in zip(levels, differences, parts, strict=True):
        surviving = [name for name in level.drivers if own[COMPONENTS.index(name)] < ALPHA]
        level.finding.survive_fdr = ["difference"] * bool(level.finding.established and difference < ALPHA) + [
            *surviving
        ]


def _opposite_signs(comparison: Comparison, *pair: Population) -> list[int]:
    """Coefficients with opposite signs, and where there are intervals, clearly so in both populations."""
    found = []
    for each in comparison.ingredients:
        if each.kind == "beta" and each.start and each.end and each.start * each.end < 0:
            intervals = [population.model.coefficients[each.index].ci for population in pair]
            if all(interval is None or np.prod(interval) > 0 for interval in intervals):
                found.append(each.index)
    return found
