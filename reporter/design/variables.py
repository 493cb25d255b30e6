"""Compute the variables of a formula. Coding, `scale()`, `center()` and `poly()` are learned on all chosen rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from reporter import limits
from reporter.arrays import Array, member_value
from reporter.design.columns import Piece, Variable
from reporter.design.grouping import Partition
from reporter.design.rows import Role, Rows, compares_text
from reporter.errors import DataError, EstimationError, FormulaError, listing, suggestion
from reporter.formula.tree import Brackets, Call, Chain, Literal, Name, Negative, Node, literal_text, write
from reporter.table import Categories, categories_of

ELEMENTWISE: dict[str, Callable[[Array], Array]] = {
    name: getattr(np, name) for name in ("abs", "exp", "sqrt", "log", "log2", "log10", "log1p")
}
OPERATORS: dict[str, Callable[[Any, Any], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
LOGICAL = ("FALSE", "TRUE")
LARGEST = 1e100  # sums of squares of anything larger could overflow


class Variables:
    def __init__(self, rows: Rows, groups_of: Callable[[Call, str], Partition], weights: Array | None) -> None:
        self._rows, self._groups_of, self._weights = rows, groups_of, weights
        self._known: dict[tuple[Node, Role], Variable] = {}
        self._text = ""

    def get(self, node: Node, text: str, role: Role = "variable") -> Variable:
        self._text = text
        with np.errstate(all="ignore"):
            return self._variable(node, role)

    def outcome(self, node: Node, text: str) -> Piece:
        self._text = text
        with np.errstate(all="ignore"):
            return Piece(node, "", self._finite(node, self._numbers(node)))

    def _refuse(self, problem: str, node: Node) -> FormulaError:
        return FormulaError(problem, self._text, *node.span)

    def _variable(self, node: Node, role: Role) -> Variable:
        if (node, role) not in self._known:
            value = self._value(node, role)
            if isinstance(value, Categories):
                value = self._dummies(node, value)
            elif not isinstance(value, Variable):
                value = Variable((Piece(node, "", self._finite(node, value)),))
            self._known[node, role] = value
        return self._known[node, role]

    def _dummies(self, node: Node, categories: Categories) -> Variable:
        if (count := len(categories.levels)) > limits.DESIGN_COLUMNS:
            raise DataError(
                f"{write(node)} has {count:,} categories; a model can have {limits.DESIGN_COLUMNS:,} columns. "
                f"If these are groups, write (1 | {write(node)})."
            )
        if count < 2:
            raise EstimationError(
                f'{write(node)} is "{categories.levels[0]}" on every row used. Take it out of the formula.'
            )
        pieces = zip(categories.levels, np.eye(count), strict=True)
        return Variable(tuple(Piece(node, level, row, categories.codes) for level, row in pieces), categories)

    def _finite(self, node: Node, values: Any) -> Array:
        if np.ndim(values) == 0:
            raise self._refuse("This holds no column of the data.", node)
        if not (values.min() > -LARGEST and values.max() < LARGEST):
            row = int(np.argmin(np.abs(values) < LARGEST))
            state = "undefined" if np.isnan(values[row]) else "infinite" if np.isinf(values[row]) else "too large"
            source = ""
            if isinstance(node, Call) and node.function in ELEMENTWISE:
                source = f", where {write(node.subject)} is {self._numbers(node.subject)[row]:g}"
            raise DataError(
                f"{write(node)} is {state} at {self._rows.locate(row)}{source}. "
                "Correct the value, mark it as missing, or change the formula."
            )
        return values

    def _numbers(self, node: Node) -> Any:
        value = self._value(node, "numbers")
        if isinstance(value, Categories) and value.levels == LOGICAL:
            return value.codes.astype(float)
        if isinstance(value, Variable) and len(value.pieces) == 1:
            return value.pieces[0].take(slice(None))
        if isinstance(value, Categories | Variable | str):
            raise self._refuse("One number for each row is needed here.", node)
        return value

    def _value(self, node: Node, role: Role) -> Any:
        """A constant, an array, Categories or a Variable."""
        match node:
            case Name(name):
                return self._rows.read(name, role)
            case Literal(value):
                return float(value) if isinstance(value, bool) else value
            case Brackets(inner) | Call("I", inner):
                return self._value(inner, role)
            case Negative(operand):
                return -self._numbers(operand)
            case Chain():
                return self._compare_text(node) if compares_text(node) else self._arithmetic(node)
            case Call("factor" | "as.factor", subject):
                return self._categories(subject)
            case Call("relevel", subject):
                return self._relevel(node, self._categories(subject))
            case Call("within" | "between"):
                return self._split(node)
            case Call("poly", subject):
                return self._polynomial(node, self._finite(subject, self._numbers(subject)))
            case Call("scale" | "center", subject):
                return self._scale(node, self._finite(subject, self._numbers(subject)))
            case Call(function, subject):
                values = ELEMENTWISE[function](self._numbers(subject)) / np.log(node.setting("base", math.e))
                return self._finite(node, values) if np.ndim(values) else values

    def _arithmetic(self, chain: Chain) -> Any:
        result = self._numbers(chain.first)
        for operator, operand in chain.rest:
            if operator not in OPERATORS:
                raise self._refuse(f'"{operator}" is not supported inside a function.', chain)
            result = OPERATORS[operator](result, self._numbers(operand))
        if result.dtype != bool:
            return result
        return Categories(self._finite(chain, result.astype(np.intp)), LOGICAL)

    def _compare_text(self, chain: Chain) -> Categories:
        (operator, right), *more = chain.rest
        subject, label = (right, chain.first) if isinstance(chain.first, Literal) else (chain.first, right)
        if more or operator not in ("==", "!=") or isinstance(subject, Literal) or not isinstance(label, Literal):
            raise self._refuse('Text can only be compared with a column, as in I(sex == "F").', chain)
        categories = self._categories(subject)
        level = self._level(categories, label.value, chain)
        return Categories(OPERATORS[operator](categories.codes, level).astype(np.intp), LOGICAL)

    def _categories(self, node: Node) -> Categories:
        value = self._value(node, "factor")
        return value if isinstance(value, Categories) else categories_of(self._finite(node, self._numbers(node)))

    def _level(self, categories: Categories, label: float | str, node: Node) -> int:
        if label not in categories.levels:
            hint = suggestion(str(label), categories.levels)
            known = listing(categories.levels)
            raise self._refuse(f"{literal_text(label)} is not among the categories ({known}).{hint}", node)
        return categories.levels.index(label)

    def _relevel(self, node: Call, categories: Categories) -> Categories:
        reference = node.setting("ref", 1)
        count = len(categories.levels)
        # As in R, a number is a position and text is a label.
        first = int(reference) - 1 if reference in range(1, count + 1) else self._level(categories, reference, node)
        order = [first, *(level for level in range(count) if level != first)]
        return Categories(np.argsort(order)[categories.codes], tuple(categories.levels[level] for level in order))

    def _scale(self, node: Call, values: Array) -> Array:
        center, scale = node.setting("center", True), node.setting("scale", node.function == "scale")
        values = values - (values[0] + (values - values[0]).mean() if center is True else float(center))
        divisor = math.sqrt(values @ values / max(1, len(values) - 1)) if scale is True else scale
        if scale is not False and not divisor:
            raise DataError(f"{write(node.subject)} is constant, so {write(node)} is undefined.")
        return values / float(divisor or 1)

    def _polynomial(self, node: Call, values: Array) -> Variable:
        degree = int(node.setting("degree", 1))
        if node.setting("raw", False):
            columns = [self._finite(node, values**power) for power in range(1, degree + 1)]
        else:
            if (distinct := len(np.unique(values))) <= degree:
                raise self._refuse(f"This needs more than {degree} distinct values, and has {distinct}.", node)
            centred = values - values.mean()
            columns = [np.full(len(values), len(values) ** -0.5)]
            for _ in range(degree):
                column = centred * columns[-1]
                for earlier in columns:
                    column -= (column @ earlier) * earlier
                columns.append(column / np.linalg.norm(column))
            del columns[0]
        suffixes = [str(power) * (degree > 1) for power in range(1, degree + 1)]
        return Variable(tuple(Piece(node, *each) for each in zip(suffixes, columns, strict=True)))

    def _split(self, node: Call) -> Variable:
        """`between(x)` is the group mean; `within(x)` is the rest. A factor is split dummy by dummy."""
        groups = self._groups_of(node, self._text)
        subject = self._variable(node.subject, "variable")
        sizes = np.bincount(groups.codes, self._weights)
        pieces = []
        for piece in subject.pieces[subject.categories is not None :]:
            values = piece.take(slice(None))
            # Measured from a member's value, a variable that is constant in a group has deviations of exactly 0.
            anchor = member_value(values, groups.codes, groups.count)
            offsets = values - anchor[groups.codes]
            shift = np.bincount(groups.codes, offsets if self._weights is None else offsets * self._weights) / sizes
            means = anchor + shift
            if node.function == "within":
                pieces.append(Piece(node, piece.suffix, offsets - shift[groups.codes]))
            else:
                rounding_only = np.ptp(means) < 1e-12 * np.ptp(values)
                pieces.append(Piece(node, piece.suffix, means * (not rounding_only), groups.codes))
        return Variable(tuple(pieces))
