"""The only functions that a formula may name, and the arguments that each takes."""

from reporter import limits
from reporter.errors import FormulaError, suggestion
from reporter.formula.tree import Call, Literal, Name, Node

# After the first argument: each parameter, in R's order, with the kinds of constant that it takes.
PARAMETERS: dict[str, dict[str, tuple[type, ...]]] = {
    "I": {},
    "abs": {},
    "exp": {},
    "sqrt": {},
    "log": {"base": (float,)},
    "log2": {},
    "log10": {},
    "log1p": {},
    "factor": {},
    "as.factor": {},
    "relevel": {"ref": (str, float)},
    "scale": {"center": (bool, float), "scale": (bool, float)},
    "center": {},
    "poly": {"degree": (float,), "raw": (bool,)},
    "within": {"group": ()},
    "between": {"group": ()},
}
KINDS = {float: "a number", str: "text in quotes", bool: "TRUE or FALSE"}
SHORTHANDS: dict[Node, Node] = {Name("T"): Literal(True), Name("F"): Literal(False)}


def check_function(function: str, text: str, span: tuple[int, int]) -> None:
    if function not in PARAMETERS:
        hint = suggestion(function, PARAMETERS) or " Compute it as a column of the data."
        raise FormulaError(
            f"{function}() is not supported in a formula.{hint} The functions are {', '.join(PARAMETERS)}.", text, *span
        )


def bind(function: str, arguments: list[tuple[str | None, Node]], text: str, span: tuple[int, int]) -> Call:
    """Match arguments to parameters, by name and then by position."""
    parameters = PARAMETERS[function]
    named = {key for key, _ in arguments}
    unnamed = (key for key in ("x", *parameters) if key not in named)
    bound: dict[str, Node] = {}
    for key, node in arguments:
        key = key or next(unnamed, "")
        if key in bound or key not in ("x", *parameters):
            takes = ", ".join(["x", *parameters])
            raise FormulaError(f"{function}({takes}) does not take this argument.", text, *node.span)
        if kinds := parameters.get(key):
            value = SHORTHANDS.get(node, node)
            if not (isinstance(value, Literal) and type(value.value) in kinds):
                wanted = " or ".join(KINDS[kind] for kind in kinds)
                raise FormulaError(f"{key} in {function}() must be {wanted}.", text, *node.span)
            node = value
        bound[key] = node
    if "x" not in bound:
        raise FormulaError(f"{function}() needs a variable.", text, *span)
    if function == "relevel" and "ref" not in bound:
        raise FormulaError('relevel() needs the reference category, as in relevel(x, ref = "a").', text, *span)
    call = Call(function, bound["x"], tuple((key, bound[key]) for key in parameters if key in bound), span=span)
    if call.setting("degree", 1) not in range(1, limits.POLYNOMIAL_DEGREE + 1):
        raise FormulaError(f"The degree must be a whole number from 1 to {limits.POLYNOMIAL_DEGREE}.", text, *span)
    return call
