"""Record what was asked for, and what it was computed from and with."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

import numpy as np

from reporter.arrays import Array
from reporter.comparison import Layout
from reporter.comparison.pairs import Scheme
from reporter.formula.tree import Call
from reporter.options import Options, Presentation, given_sizes, listed, stored_size
from reporter.pipeline.fitting import Study
from reporter.pipeline.labels import Labels
from reporter.result import LevelInfo, Pooling, Provenance, Resampling, Setup, Weighting


def layout(study: Study, labels: Labels) -> Layout:
    terms: dict[str, list[int]] = {}
    for index, column in enumerate(study.plan.model.fixed):
        if column.pieces:
            terms.setdefault(labels.term(column.term).name, []).append(index)
    return Layout(
        study.levels,
        terms,
        grouped=bool(study.design.factors),
        x_fixed=not study.design.nested,
        same_x=bool(study.options.outcomes),
        splits=_splits(study),
    )


def _splits(study: Study) -> dict[int, Array]:
    """For each factor that a main effect is split by: which column's within-group noise each column's means carry."""
    design, columns = study.design, study.plan.model.fixed
    found: dict[int, Array] = {}
    for index, factor in enumerate(design.factors):
        roles: dict[tuple, int] = {}
        for place, column in enumerate(columns):
            if len(column.pieces) == 1:
                node, suffix = column.pieces[0].node, column.pieces[0].suffix
                if (
                    isinstance(node, Call)
                    and node.function in ("within", "between")
                    and set(design.split_by(node, "")) == set(factor.columns)
                ):
                    roles[node.function, node.subject, suffix] = place
                else:
                    roles["whole", node, suffix] = place
        for (role, *subject), place in roles.items():
            if role != "whole":
                split = found.setdefault(index, np.eye(len(columns)))
                split[place] = 0
                if (
                    role == "between"
                    and (source := roles.get(("whole", *subject), roles.get(("within", *subject)))) is not None
                ):
                    split[place, source] = 1
    return found


def setup(study: Study, labels: Labels, scheme: Scheme | None, shared: bool) -> Setup:
    design, options, model = study.design, study.options, study.plan.model
    names = [factor.name for factor in design.factors]
    levels = [LevelInfo("level1", 1, None, None, 1)] + [
        LevelInfo(
            level.key, level.number, name, labels.factor(name), stored_size(level.n), bool(given), list(level.shares)
        )
        for level, name, given in zip(study.levels[1:], names, given_sizes(options.n, names), strict=True)
    ]
    result = Setup(
        kind="regression" if not names else "nested" if design.nested else "crossed",
        levels=levels,
        columns=[labels.column(column) for column in model.fixed],
        terms=[labels.term(term) for term in model.formula.fixed.terms],
        effects=labels.effects(model),
        formula=model.formula.text,
        outcome=labels.outcome(),
        method="ols" if not names else "reml" if options.reml else "ml",
        by=[labels.name(name) for name in listed(options.by)],
        compare=scheme,
        outcomes=bool(options.outcomes),
        standardized=design.standardized,
    )
    if len(design.formulas) > 1:
        columns = dict.fromkeys(column for step in study.plan.sequence for column in step.fixed)
        result.sequence_columns = [labels.column(column) for column in columns]
    if options.bootstrap:
        result.bootstrap = Resampling(options.bootstrap, options.seed, "groups", shared)
        if result.kind != "nested":
            result.bootstrap.kind = "parametric" if names else "rows"
    if options.weighted:
        result.weights = Weighting(options.weights, options.group_weights, options.weight_scaling)
    if design.imputations > 1:
        result.imputations = Pooling(design.imputations, listed(options.plausible_values), options.imputation)
    return result


def presentation(options: Options) -> Presentation:
    return Presentation(**{name: getattr(options, name) for name in Presentation.__struct_fields__})


def provenance(paths: list[Path], imported: str | None = None) -> Provenance:
    versions = {"mlm-reporter": version("mlm-reporter"), "Python": platform.python_version()}
    result = Provenance(versions | {name: version(name) for name in ("NumPy", "SciPy")}, imported=imported)
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    if paths:
        result.data_file, result.sha256 = ", ".join(path.name for path in paths), ", ".join(digests)
    return result
