"""The return conditions that the header writes as C expressions: parsed, split at `||`, and evaluated."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from pycparser import CParser, c_ast, c_parser  # type: ignore[import-untyped]

from urcts.spec.model import Spec

#: A parameter, or something that is reached from one: `pDesc->flags` is `("pDesc", "flags")`.
ArgumentPath = tuple[str | int, ...]

_WORD = (1 << 64) - 1
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
}


class UnreadableExpression(Exception):
    """Not C, or C that no condition has needed so far."""


class Undefined(Exception):
    """The expression follows a null pointer or divides by zero."""


@dataclass(frozen=True)
class Operation:
    operator: str
    operands: tuple["Expression", ...]


Expression = int | ArgumentPath | Operation


def named_numbers(spec: Spec) -> dict[str, int]:
    """Every name in a condition that is not a parameter."""
    enumerators = {m.name: m.value for enum in spec.enums.values() for m in enum.members.values()}
    macros = {name: value for name, value in spec.constants.items() if isinstance(value, int)}
    return {"NULL": 0, "nullptr": 0, "false": 0, "true": 1, **enumerators, **macros}


@cache
def _parser() -> CParser:
    return CParser()


def parse_expression(text: str, names: Mapping[str, int]) -> Expression:
    def convert(node: c_ast.Node) -> Expression:
        match node:
            case c_ast.Constant(type="int"):
                return int(node.value, 0)
            case c_ast.ID():
                return names.get(node.name, (node.name,))
            case c_ast.StructRef() if isinstance(owner := convert(node.name), tuple):
                return (*owner, node.field.name)
            case c_ast.ArrayRef(subscript=c_ast.Constant()) if isinstance(owner := convert(node.name), tuple):
                return (*owner, int(node.subscript.value, 0))
            case c_ast.UnaryOp(op="!"):
                return Operation("==", (convert(node.expr), 0))
            case c_ast.BinaryOp() if node.op in (*_ARITHMETIC, "&&", "||"):
                return Operation(node.op, (convert(node.left), convert(node.right)))
            case c_ast.TernaryOp():
                return Operation("?:", (convert(node.cond), convert(node.iftrue), convert(node.iffalse)))
        raise UnreadableExpression(f"cannot evaluate the {type(node).__name__} in `{text}`")

    try:
        return convert(_parser().parse(f"int condition = ({text});").ext[0].init)
    except (c_parser.ParseError, ValueError) as error:
        raise UnreadableExpression(f"`{text}` is not a C expression") from error


def alternatives(expression: Expression) -> list[Expression]:
    """Each way for it to be true: `a && (b || c)` gives `a && b` and `a && c`."""
    match expression:
        case Operation("||", (left, right)):
            return alternatives(left) + alternatives(right)
        case Operation("&&", (left, right)):
            return [Operation("&&", (a, b)) for a in alternatives(left) for b in alternatives(right)]
    return [expression]


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression, and all that it is made of."""
    yield expression
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from parts(operand)


def places(expression: Expression) -> list[ArgumentPath]:
    return list(dict.fromkeys(part for part in parts(expression) if isinstance(part, tuple)))


def evaluate(expression: Expression, values: Mapping[ArgumentPath, int]) -> int:
    """In unsigned 64-bit arithmetic. `values` has 0 for a null pointer, and any other number for the rest."""
    if isinstance(expression, int):
        return expression
    if isinstance(expression, tuple):
        if len(expression) > 1 and not evaluate(expression[:-1], values):
            raise Undefined
        return values[expression]
    first, second = evaluate(expression.operands[0], values), expression.operands[1]
    match expression.operator:
        case "&&":
            return int(bool(first and evaluate(second, values)))
        case "||":
            return int(bool(first or evaluate(second, values)))
        case "?:":
            return evaluate(second if first else expression.operands[2], values)
    try:
        return _ARITHMETIC[expression.operator](first, evaluate(second, values)) & _WORD
    except ZeroDivisionError:
        raise Undefined from None


def holds(expression: Expression, values: Mapping[ArgumentPath, int]) -> bool:
    """Whether it is true. One that is undefined is not: a runtime has to stop at an earlier condition."""
    try:
        return bool(evaluate(expression, values))
    except Undefined:
        return False


def spell(place: ArgumentPath) -> str:
    return str(place[0]) + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in place[1:])
