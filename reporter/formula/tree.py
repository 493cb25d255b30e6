"""The nodes of a parsed formula. Nodes compare by content; their place in the text serves error messages."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

PLAIN_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
CONSTANTS = {"TRUE": True, "FALSE": False}


@dataclass(frozen=True)
class Node:
    span: tuple[int, int] = field(default=(0, 0), compare=False, kw_only=True)


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Literal(Node):
    value: float | str | bool


@dataclass(frozen=True)
class Call(Node):
    """A listed function, with its arguments matched to their parameters."""

    function: str
    subject: Node
    options: tuple[tuple[str, Node], ...] = ()

    def option(self, name: str) -> Node | None:
        return dict(self.options).get(name)

    def setting(self, name: str, default: float | str | bool) -> float | str | bool:
        node = self.option(name)
        return node.value if isinstance(node, Literal) else default


@dataclass(frozen=True)
class Chain(Node):
    """Operands joined left to right by operators of one precedence."""

    first: Node
    rest: tuple[tuple[str, Node], ...]


@dataclass(frozen=True)
class Negative(Node):
    operand: Node


@dataclass(frozen=True)
class Brackets(Node):
    inner: Node


def quoted(name: str) -> str:
    """A column's name as a formula has to spell it."""
    plain = re.fullmatch(PLAIN_NAME, name) and name not in CONSTANTS and name != "."
    return name if plain else "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def literal_text(value: float | str | bool) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return repr(value).removesuffix(".0")


def write(node: Node, special: Callable[[Node], str | None] = lambda node: None) -> str:
    """The node as formula text. `special` may spell any node its own way."""
    if (text := special(node)) is not None:
        return text
    match node:
        case Name(name):
            return quoted(name)
        case Literal(value):
            return literal_text(value)
        case Call(function, subject, options):
            settings = [
                ("" if index == 0 and key in ("degree", "group") else f"{key} = ") + write(value, special)
                for index, (key, value) in enumerate(options)
            ]
            return f"{function}({', '.join([write(subject, special), *settings])})"
        case Chain(first, rest):
            tail = "".join((op if op in ":^/" else f" {op} ") + write(operand, special) for op, operand in rest)
            return write(first, special) + tail
        case Negative(operand):
            return "-" + write(operand, special)
        case Brackets(inner):
            return f"({write(inner, special)})"
    raise TypeError(node)


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, except the options of calls."""
    yield node
    match node:
        case Call(_, child, _) | Negative(child) | Brackets(child):
            yield from walk(child)
        case Chain(first, rest):
            for child in (first, *(operand for _, operand in rest)):
                yield from walk(child)
