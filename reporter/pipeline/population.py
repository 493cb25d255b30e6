"""Assemble one population's record."""

import numpy as np

from reporter.comparison import MINIMUM_UNITS, Side, implied_r2, summarise_draws
from reporter.measures import explained_variance
from reporter.measures.families import other_families
from reporter.options import stored_size
from reporter.pipeline.descriptives import Described, descriptives, group_sizes
from reporter.pipeline.diagnostics import diagnostics
from reporter.pipeline.fitting import Member, Study
from reporter.pipeline.labels import Labels
from reporter.pipeline.models import by_level, contributions, model_fit, sequence
from reporter.pipeline.regression import regression
from reporter.result import Bins, Crosscheck, Population


def population(study: Study, member: Member, side: Side, labels: Labels, variables: list[Described]) -> Population:
    main, levels = study.plan.main, study.levels
    estimators = [fitted.estimators[main] for fitted in member.imputations]
    r2 = np.stack([draws.r2[:, :, 0] for draws in side.imputations])
    f = np.array([[implied_r2(draws.components(level), level.n) for level in levels] for draws in side.imputations])
    f = f.swapaxes(1, 2)  # both are (imputation, batch, level)
    record = Population(
        name=member.name,
        label=labels.population(member.name),
        rows=member.sample.count,
        n=stored_size(levels[1].n) if len(levels) > 1 else None,
        model=model_fit(study, member, main),
        empty=model_fit(study, member, 0),
        r2=by_level(study, r2, side, 1),
        crosscheck=Crosscheck(),
        f={level.key: value for level, value in zip(levels, f[:, 0].mean(axis=0).tolist(), strict=True)},
        gap=by_level(study, r2 - f, side),
        groups=group_sizes(member.sample),
        descriptives=descriptives(study, member, variables),
        regression=regression(estimators),
        sequence=sequence(study, member, side, labels),
        contributions=contributions(study, side, labels),
        diagnostics=diagnostics(estimators[0]),
    )
    if side.units >= MINIMUM_UNITS:
        record.failed_replicates = sum(int(np.count_nonzero(~draws.valid)) for draws in side.imputations)
    if study.design.factors:
        icc = np.stack([draws.icc for draws in side.imputations])
        for index, fit in enumerate(filter(None, (record.model, record.empty))):
            fit.icc = summarise_draws(icc[:, :, index], side.units, (0, 1))
        families = [other_families(fitted.estimators[main], fitted.estimators[0]) for fitted in member.imputations]
        record.families = {name: float(np.mean([each[name] for each in families])) for name in families[0]}
    if len(study.design.factors) == 1:
        pairs = [fitted.unexplained(levels[1]) for fitted in member.imputations]
        sizes = curve_sizes(levels[1].n)
        record.curve = Bins(
            sizes, [float(np.mean([explained_variance(e[main], e[0], n) for e in pairs])) for n in sizes]
        )
    return record


def curve_sizes(n: float) -> list:
    """Group sizes from 1 to well past n, evenly spaced on a log scale."""
    return np.geomspace(1, min(max(200, 5 * n), 1e4), 30).tolist()
