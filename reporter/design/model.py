"""Turn terms into columns, with R's treatment contrasts and its rule for when a factor keeps every dummy."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from reporter import limits
from reporter.arrays import Array
from reporter.design.columns import INTERCEPT, Column
from reporter.design.grouping import Factor
from reporter.design.variables import Variables
from reporter.errors import FormulaError
from reporter.formula import Formula, Terms


@dataclass(frozen=True, eq=False)
class Block:
    """Random effects that may covary. Their covariance is held for the columns minus `centres`."""

    factor: int
    columns: tuple[Column, ...]
    centres: tuple[float, ...]  # over all rows; 0 without an intercept in the block to absorb the shift


@dataclass(frozen=True, eq=False)
class Model:
    formula: Formula
    fixed: tuple[Column, ...]
    blocks: tuple[Block, ...]  # by factor, innermost first

    @property
    def effects(self) -> list[tuple[int, Column]]:
        """Each random effect's factor and column."""
        return [(block.factor, column) for block in self.blocks for column in block.columns]

    @property
    def slopes(self) -> list[Column]:
        return list(dict.fromkeys(column for _, column in self.effects if column.pieces))

    def uncentring(self) -> Array:
        """(effect, effect): from the random effects of the centred columns to those of the columns as written."""
        transform, start = np.eye(len(self.effects)), 0
        for block in self.blocks:
            transform[start, start : start + len(block.centres)] -= block.centres
            start += len(block.centres)
        return transform

    def uncentred(self, covariance: Array) -> Array:
        """T as lme4 prints it."""
        return self.uncentring() @ covariance @ self.uncentring().T


def build_model(formula: Formula, variables: Variables, factors: list[Factor]) -> Model:
    fixed = _columns(formula.fixed, formula.text, variables)
    blocks = []
    for index, factor in enumerate(factors):
        terms = [term for term in formula.random if set(term.group) == set(factor.columns)]
        seen: list[Column] = []
        for term in terms:
            columns = _columns(term.effects, formula.text, variables)
            if repeated := [column for column in columns if column in seen]:
                raise FormulaError(
                    f"{repeated[0].name} varies over {factor.name} in two random terms. Each has an intercept unless "
                    f"it starts with 0 +, as in (1 | {factor.name}) + (0 + x | {factor.name})."
                )
            seen += columns
            if len(seen) > limits.RANDOM_EFFECTS:
                raise FormulaError(
                    f"{factor.name} has {len(seen)} random effects; the limit is {limits.RANDOM_EFFECTS} a factor."
                )
            centred = term.effects.intercept
            centres = (float(each.take(slice(None)).mean()) if centred and each.pieces else 0.0 for each in columns)
            blocks.append(Block(index, columns, tuple(centres)))
    return Model(formula, fixed, tuple(blocks))


def _columns(part: Terms, text: str, variables: Variables) -> tuple[Column, ...]:
    columns = [INTERCEPT] * part.intercept
    has_constant = part.intercept
    earlier: list[set] = [set()]
    for term in part.terms:
        choices = []
        for node in term:
            variable = variables.get(node, text)
            pieces = variable.pieces
            if variable.categories is not None:
                margin = set(term) - {node}
                if any(margin <= other for other in earlier):
                    pieces = pieces[has_constant:]
                    has_constant = True
            choices.append(pieces)
        if (count := len(columns) + math.prod(map(len, choices))) > limits.DESIGN_COLUMNS:
            raise FormulaError(f"The model has {count:,} columns or more; the limit is {limits.DESIGN_COLUMNS:,}.")
        columns += [Column(pieces[::-1]) for pieces in product(*choices[::-1])]
        earlier.append(set(term))
    return tuple(columns)
