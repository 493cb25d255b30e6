"""From data to a result: fit, resample, compare, judge, and have lme4 check."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from threadpoolctl import threadpool_limits

from reporter.comparison import Side, choose_pairs, compare
from reporter.findings import add_findings, caveats, unaccounted
from reporter.notice import Notice
from reporter.options import Options
from reporter.pipeline.checking import Checking
from reporter.pipeline.descriptives import data_summary, described_variables
from reporter.pipeline.fitting import Plan, Study, make_design
from reporter.pipeline.labels import Labels
from reporter.pipeline.population import population
from reporter.pipeline.progress import progress
from reporter.pipeline.replicates import Bootstrap
from reporter.pipeline.screening import screen
from reporter.pipeline.setup import layout, presentation, provenance, setup
from reporter.pipeline.slopes import slope_tests
from reporter.result import SCHEMA, Comparison, CrosscheckRun, Population, Result


def run(
    data: Any, options: Options, checking: Checking, meanwhile: Callable[[Result], None] | None = None
) -> tuple[Result, Study]:
    """`meanwhile` gets the result before the cross-check is in, and can use the time that R still needs."""
    # With one BLAS thread, sums are taken in one order, so every machine setting gives the same bytes.
    with threadpool_limits(1, "blas"):
        design = make_design(data, options)
        choose_pairs(design.populations, options)  # refuses a wrong --reference before any fitting
        study = Study(design, Plan(design))
        checking.begin(study)
        result = _assemble(study)
        if meanwhile:
            meanwhile(result)
        result.crosscheck = checking.finish(result.populations)
    return result, study


def _assemble(study: Study) -> Result:
    labels, members = Labels(study.design), study.members
    scheme, pairs = choose_pairs([member.name for member in members], study.options)
    variables, arrangement = described_variables(study, labels), layout(study, labels)
    populations: dict[int, Population] = {}
    comparisons: list[Comparison] = []
    sides: dict[int, Side] = {}  # a population's replicates are held only until its last comparison
    uses = Counter(index for pair in pairs for index in pair)
    with progress(len(members) * study.design.imputations * study.options.bootstrap) as advance:
        bootstrap = Bootstrap(study, len(members) if scheme == "pairs" else min(2, len(members)), advance)
        for pair in pairs or [(0,)]:
            for index in pair:
                if index not in sides:
                    sides[index] = bootstrap.side(members[index])
                    populations[index] = population(study, members[index], sides[index], labels, variables)
            if pairs:
                comparisons.append(compare(sides[pair[0]], sides[pair[-1]], arrangement))
                uses.subtract(pair)
                sides = {index: side for index, side in sides.items() if uses[index]}
    records = [populations[index] for index in range(len(members))]
    notices = [*screen(study, labels), *_test_slopes(study, records, labels)]
    add_findings(comparisons, records)
    described = setup(study, labels, scheme, any(pool.shared for pool in bootstrap.pools.values()))
    if scheme == "reference" and study.options.reference is None:
        notices.append(Notice("default_reference", {"name": records[0].label}))
    path = study.design.rows.table.source.path
    return Result(
        schema=SCHEMA,
        presentation=presentation(study.options),
        setup=described,
        data=data_summary(study, variables),
        populations=records,
        comparisons=comparisons,
        crosscheck=CrosscheckRun(),
        notices=[*notices, *caveats(described, records)],
        provenance=provenance([path] if path else []),
    )


def _test_slopes(study: Study, records: list[Population], labels: Labels) -> list[Notice]:
    """One notice for the whole report, because one formula has to serve every population."""
    means, affected = {}, []
    for member, record in zip(study.members, records, strict=True):
        record.slope_tests, to_add = slope_tests(study, member, labels)
        means |= {mean: labels.variable(mean.subject) for mean in to_add}
        affected += [record] * bool(to_add)
    if not means:
        return []
    details = {
        "predictors": list(means.values()),
        "populations": [record.label for record in affected],
        "formula": study.design.formula.adding(list(means)).text,
    }
    telling = any(unaccounted(record, level.key) for record in affected for level in study.levels)
    return [Notice("slopes_differ", details, prominent=telling or 2 * len(affected) >= len(records))]
