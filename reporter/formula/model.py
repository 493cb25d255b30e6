"""A whole formula: its outcome, its fixed terms and its random terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from reporter import limits
from reporter.errors import FormulaError
from reporter.formula.parser import parse_tree
from reporter.formula.terms import Term, Terms, expand
from reporter.formula.tree import Brackets, Call, Chain, Literal, Name, Node, quoted, walk, write

Group = tuple[str, ...]  # the columns whose combinations are the groups
INTERCEPT_ONLY = Terms(True, ())


@dataclass(frozen=True)
class RandomTerm:
    """Effects that vary together over a grouping factor. `||` and `/` are already expanded."""

    effects: Terms
    group: Group

    def __str__(self) -> str:
        return f"({self.effects} | {':'.join(map(quoted, self.group))})"


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Node
    fixed: Terms
    random: tuple[RandomTerm, ...]
    fixed_tree: Node  # the fixed part before expansion, for R to expand in its own way

    @cached_property
    def groups(self) -> list[Group]:
        return list({frozenset(term.group): term.group for term in self.random}.values())

    @cached_property
    def variables(self) -> list[Node]:
        """The variables on the right-hand side, each once."""
        parts = (self.fixed, *(term.effects for term in self.random))
        return list(dict.fromkeys(variable for part in parts for term in part.terms for variable in term))

    @cached_property
    def empty(self) -> "Formula":
        """An intercept, and a random intercept for each grouping factor."""
        random = tuple(RandomTerm(INTERCEPT_ONLY, group) for group in self.groups)
        return replace(self, fixed=INTERCEPT_ONLY, random=random, fixed_tree=Literal(1.0))._retitled()

    def adding(self, variables: Sequence[Node]) -> "Formula":
        fixed = Terms(self.fixed.intercept, self.fixed.terms + tuple((variable,) for variable in variables))
        return parse(replace(self, fixed=fixed)._retitled().text)

    def without(self, term: Term) -> "Formula":
        """Leave out a term, the interactions that contain it, and their random slopes."""

        def reduced(part: Terms) -> Terms:
            return Terms(part.intercept, tuple(other for other in part.terms if not set(term) <= set(other)))

        random = [RandomTerm(reduced(each.effects), each.group) for each in self.random]
        random = [each for each in random if each.effects.intercept or each.effects.terms]
        left = {frozenset(each.group) for each in random}
        random += [RandomTerm(INTERCEPT_ONLY, group) for group in self.groups if frozenset(group) not in left]
        return parse(replace(self, fixed=Terms(True, reduced(self.fixed).terms), random=tuple(random))._retitled().text)

    def _retitled(self) -> "Formula":
        return replace(self, text=f"{write(self.outcome)} ~ {' + '.join(map(str, (self.fixed, *self.random)))}")


@lru_cache(maxsize=64)
def parse(text: str) -> Formula:
    outcome, predictors = parse_tree(text)
    if not isinstance(outcome, Name | Call):
        raise FormulaError("The outcome must be one variable. Arithmetic goes inside I().", text, *outcome.span)
    fixed_parts, random = [], []
    for sign, part in _summands(predictors):
        if sign == "+" and (bar := _bar(part)):
            random += _random_terms(bar, text)
        else:
            fixed_parts.append((sign, part))
    tree = Chain(Literal(1.0), tuple(fixed_parts), span=predictors.span)
    formula = Formula(text, outcome, expand(tree, text), tuple(random), tree)
    if not formula.fixed.intercept and not formula.fixed.terms:
        raise FormulaError("The model needs an intercept or a predictor.", text, *predictors.span)
    if len(formula.groups) > limits.GROUPING_FACTORS:
        raise FormulaError(f"The limit is {limits.GROUPING_FACTORS} grouping factors.", text, *predictors.span)
    for variable in formula.variables:
        if variable == outcome:
            raise FormulaError("The outcome cannot also be a predictor.", text, *variable.span)
    return formula


def groups_in(node: Node, text: str) -> list[Group]:
    """The grouping factors that `g`, `a:b` or `a/b` stands for."""
    for part in walk(node):
        is_factor = isinstance(part, Call) and part.function in ("factor", "as.factor")
        is_join = isinstance(part, Chain) and all(operator in ":/" for operator, _ in part.rest)
        if not (is_factor or is_join or isinstance(part, Name | Brackets)):
            raise FormulaError("A grouping factor is a column, or columns joined by : or /.", text, *part.span)
    return [
        tuple(dict.fromkeys(part.name for variable in term for part in walk(variable) if isinstance(part, Name)))
        for term in expand(node, text).terms
    ]


def _summands(node: Node) -> Iterator[tuple[str, Node]]:
    if isinstance(node, Chain) and node.rest[0][0] in "+-":
        for sign, part in (("+", node.first), *node.rest):
            if sign == "+" and isinstance(part, Brackets) and not _bar(part) and any(map(_bar, walk(part))):
                yield from _summands(part.inner)
            else:
                yield sign, part
    else:
        yield "+", node


def _bar(node: Node) -> Chain | None:
    if not isinstance(node, Brackets):
        return None
    inner = node.inner
    return inner if isinstance(inner, Chain) and inner.rest[0][0] in ("|", "||") else _bar(inner)


def _random_terms(bar: Chain, text: str) -> list[RandomTerm]:
    if len(bar.rest) > 1:
        raise FormulaError("A random term takes one bar. For nested groups write (1 | school/class).", text, *bar.span)
    operator, grouping = bar.rest[0]
    effects = expand(bar.first, text)
    if not effects.intercept and not effects.terms:
        raise FormulaError("This random term has no effect in it.", text, *bar.span)
    blocks = [effects]
    if operator == "||":
        blocks = [INTERCEPT_ONLY] * effects.intercept + [Terms(False, (term,)) for term in effects.terms]
    return [RandomTerm(block, group) for group in groups_in(grouping, text) for block in blocks]
