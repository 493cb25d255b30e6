"""Describe the data: rows dropped, group sizes, each variable's level, and its distribution in each population."""

from typing import NamedTuple

import numpy as np

from reporter.design import Column, Sample
from reporter.design.rows import name_roles
from reporter.formula.tree import Call, Name, Node, write
from reporter.pipeline.fitting import Member, Study
from reporter.pipeline.labels import Labels
from reporter.result import Data, Descriptive, Dropped, Groups, VariableInfo


class Described(NamedTuple):
    column: Column | None  # None stands for each sample's own outcome
    info: VariableInfo


def described_variables(study: Study, labels: Labels) -> list[Described]:
    """The outcome, the predictors as the data has them, and what the formula makes of them."""
    design = study.design
    nodes: dict[Node, str] = {}
    for formula in design.formulas:
        for variable in formula.variables:
            roles = name_roles(variable, "variable", formula.text)
            nodes |= {name: formula.text for name, role in roles if role in ("variable", "numbers")}
            if not (isinstance(variable, Call) and variable.function == "poly"):
                nodes[variable] = formula.text
    found = [Described(None, VariableInfo(write(design.formula.outcome), labels.outcome(), None, 1))]
    for node, text in nodes.items():
        role = "numbers" if isinstance(node, Name) and (node.name, "variable") not in design.rows.needed else "variable"
        columns = [Column((piece,)) for piece in design.variables.get(node, text, role).pieces]  # type: ignore[arg-type]
        level = min(_level(study, column) for column in columns)
        for column in columns:
            info = VariableInfo(column.name, labels.variable(node), column.pieces[0].suffix or None, level)
            found.append(Described(column, info))
    return found


def _level(study: Study, column: Column) -> int:
    values = column.take(slice(None))
    constant = [k + 2 for k, factor in enumerate(study.design.factors) if factor.groups.holds_constant(values)]
    return max(constant, default=1)


def data_summary(study: Study, variables: list[Described]) -> Data:
    design = study.design
    dropped = [Dropped(*each) for each in design.rows.dropped]  # type: ignore[arg-type]
    if not design.options.outcomes:
        for index, _ in study.left_out:
            rows = design.sample(index).count * design.strata.imputations
            dropped.append(Dropped("left_out", design.populations[index], rows))
    read = design.rows.count + sum(count for _, _, count in design.rows.dropped)
    return Data(read, read - sum(each.rows for each in dropped), dropped, [each.info for each in variables])


def group_sizes(sample: Sample) -> list[Groups]:
    sizes = [np.bincount(groups.codes) for groups in sample.groups]
    return [Groups(len(each), int(each.min()), float(np.median(each)), int(each.max())) for each in sizes]


def descriptives(study: Study, member: Member, variables: list[Described]) -> list[Descriptive]:
    """Weighted as the analysis is, and averaged over imputations. Outcomes keep their own units."""
    table = np.empty((len(member.imputations), len(variables), 4))
    for number, fitted in enumerate(member.imputations):
        sample = fitted.summary.sample
        weights = sample.total_weights() if sample.weighted else None
        outcome = study.design.outcomes[study.design.outcome_index(member.index, number)]
        for index, (column, _) in enumerate(variables):
            values = sample.values(column or outcome)
            mean = values[0] + np.average(values - values[0], weights=weights)
            variance = np.average((values - mean) ** 2, weights=weights) * sample.count / (sample.count - 1)
            table[number, index] = mean, variance, values.min(), values.max()
    columns = (
        table[..., 0].mean(axis=0),
        np.sqrt(table[..., 1].mean(axis=0)),
        table[..., 2].min(axis=0),
        table[..., 3].max(axis=0),
    )
    return [Descriptive(*row) for row in np.transpose(columns).tolist()]
