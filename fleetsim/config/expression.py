"""Parse weight expressions. They have Python's syntax, but become a small tree that Python never executes."""

import ast
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from itertools import pairwise
from typing import Literal

from fleetsim import limits
from fleetsim.config.definitions import Profile
from fleetsim.config.terms import ATTRIBUTES, CONDITIONS, RELATIONS, TARGET_LOAD_ATTRIBUTES, TERM_NAMES
from fleetsim.errors import InputError
from fleetsim.names import format_suggestion, normalize_name

type Expression = Number | Relation | Attribute | Tagged | Operation
type Operator = Literal["add", "subtract", "multiply", "divide", "less", "less_equal", "equal", "min", "max"]

MAX_LITERAL = 1e15


@dataclass(frozen=True)
class Number:
    """A numeric literal."""

    value: float


@dataclass(frozen=True)
class Relation:
    """A quantity that depends on both ships, such as `distance`."""

    name: str


@dataclass(frozen=True)
class Attribute:
    """A quantity of one ship, such as `enemy.hull`."""

    owner: str  # "enemy" or "self"
    name: str


@dataclass(frozen=True)
class Tagged:
    """A tag test, such as `'capital' in enemy.tags`."""

    owner: str  # "enemy" or "self"
    tag: str


@dataclass(frozen=True, eq=False)
class Operation:
    """A binary operation. It is compared by identity, since `abs` and chained comparisons share their operands."""

    operator: Operator
    left: Expression
    right: Expression


_ZERO = Number(0.0)
_ARITHMETIC_OPERATORS: dict[type, Operator] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
}
_STRING_PATTERN = re.compile(r"""('[^']*'|"[^"]*")""")
_MULTIWORD_NAMES = sorted({name.rpartition(".")[2] for name in TERM_NAMES if "_" in name})
_HYPHENATED_NAME_PATTERN = re.compile(rf"\b({'|'.join(name.replace('_', '-') for name in _MULTIWORD_NAMES)})\b")
# A pattern for syntax from another language, and the fix to suggest.
_SYNTAX_HINTS = {
    r"#": "'#' cannot be part of a condition; put the comment after the weight",
    r"[“”‘’„]": "use straight quotes ('), not curly ones",
    r"&": "write 'and', not '&&'",
    r"\|": "write 'or', not '||'",
    r"!(?!=)": "write 'not', not '!'",
    r"=[<>]": "write '<=' or '>=', with the '=' second",
    r"(?<![<>=!])=(?!=)": "write '==' to compare, not '='",
    r"^[^(]*\d,\d": "write a decimal with a point, not a comma",
    r"\*\*|\^": "there are no powers; multiply instead",
    r"\b\d[\d.]*(?!e[-+]?\d)[a-z]": "put a space or an operator after a number, and no unit",
}


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Expression:
    """Parse `text`, expanding named conditions. Raise `InputError` if it is not a valid expression."""
    return _convert_node(_parse_python_syntax(text))


@lru_cache(maxsize=4096)
def canonicalize_expression(text: str) -> str:
    """Return a form of `text` that does not depend on its letter case, spacing or redundant parentheses."""
    return ast.unparse(_parse_python_syntax(text))


def iterate_leaves(expression: Expression) -> Iterator[Number | Relation | Attribute | Tagged]:
    """Yield each distinct leaf of `expression`, from left to right."""
    stack = [expression]
    visited: set[Expression] = set()
    while stack:
        node = stack.pop()
        if node in visited:
            continue
        visited.add(node)
        if isinstance(node, Operation):
            stack += [node.right, node.left]
        else:
            yield node


@lru_cache(maxsize=4096)
def find_referenced_tags(text: str) -> tuple[str, ...]:
    """Return the tags that the expression `text` tests."""
    return tuple(leaf.tag for leaf in iterate_leaves(parse_expression(text)) if isinstance(leaf, Tagged))


def is_enemy_dependent(expression: Expression) -> bool:
    """Return whether the value of `expression` can differ from one enemy to another."""
    return any(
        isinstance(leaf, Relation) or (not isinstance(leaf, Number) and leaf.owner == "enemy")
        for leaf in iterate_leaves(expression)
    )


def _parse_python_syntax(text: str) -> ast.expr:
    if len(text) > limits.MAX_EXPRESSION_LENGTH:
        raise InputError(
            f"the expression has {len(text):,} characters, over the limit of {limits.MAX_EXPRESSION_LENGTH}"
        )
    if "\\" in text:
        raise InputError("an expression cannot contain a backslash")
    # The segments at even indices are code, and those between them are string literals.
    segments = _STRING_PATTERN.split(" ".join(text.casefold().split()))
    segments[::2] = [
        _HYPHENATED_NAME_PATTERN.sub(lambda match: normalize_name(match[0]), code) for code in segments[::2]
    ]
    for pattern, hint in _SYNTAX_HINTS.items():
        if re.search(pattern, " ".join(segments[::2])):
            raise InputError(hint)
    try:
        tree = ast.parse("".join(segments), mode="eval").body
    except SyntaxError, ValueError, MemoryError, RecursionError:
        raise InputError("this is not an expression; an example is 'distance < 300 and damaged'") from None
    if (depth := _measure_depth(tree)) > limits.MAX_EXPRESSION_DEPTH:
        raise InputError(
            f"the expression has {depth} levels of nesting, over the limit of {limits.MAX_EXPRESSION_DEPTH}"
        )
    return tree


def _measure_depth(tree: ast.AST) -> int:
    depth = 0
    level = [tree]
    while level:
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        depth += 1
    return depth


def _convert_node(node: ast.expr) -> Expression:
    match node:
        case ast.Constant(int() | float() as value):
            return _convert_number(value)
        case ast.Name(name):
            return _convert_name(name)
        case ast.Attribute(ast.Name(owner), name):
            return _convert_attribute(owner, name)
        case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC_OPERATORS:
            return Operation(_ARITHMETIC_OPERATORS[type(operator)], _convert_node(left), _convert_node(right))
        case ast.UnaryOp(ast.UAdd(), operand):
            return _convert_node(operand)
        case ast.UnaryOp(ast.USub(), operand):
            return Operation("subtract", _ZERO, _convert_node(operand))
        case ast.UnaryOp(ast.Not(), operand):
            return _build_logical_not(_convert_node(operand))
        case ast.BoolOp(operator, operands):
            return _fold_operands(
                "min" if isinstance(operator, ast.And) else "max", [*map(_convert_to_boolean, operands)]
            )
        case ast.Compare(first_operand, operators, other_operands):
            convert_operand = cache(_convert_node)  # a middle operand is in two comparisons
            comparisons = zip(operators, pairwise([first_operand, *other_operands]), strict=True)
            return _fold_operands(
                "min", [_convert_comparison(operator, pair, convert_operand) for operator, pair in comparisons]
            )
        case ast.Call(ast.Name(function_name), arguments, []):
            return _convert_call(function_name, [*map(_convert_node, arguments)])
        case ast.Constant(str(tag)):
            raise InputError(f"text in quotes is a tag; write \"'{tag}' in enemy.tags\"")
    raise InputError(f"'{ast.unparse(node)}' is not part of the weight language")


def _convert_number(value: float) -> Number:
    if value > MAX_LITERAL or math.isnan(value):
        raise InputError(f"a number in an expression must be at most {MAX_LITERAL:g}")
    return Number(float(value))


def _convert_name(name: str) -> Expression:
    if name in RELATIONS:
        return Relation(name)
    if name in CONDITIONS:
        return parse_expression(CONDITIONS[name].expression)
    if name in Profile.model_fields:
        raise InputError(f"'{name}' is a setting of the profile, not a weight; move it above the table of weights")
    if name in ("true", "false"):
        return Number(float(name == "true"))
    intended_name = f"enemy.{name}" if f"enemy.{name}" in TERM_NAMES else name
    raise InputError(f"there is no term '{name}'{format_suggestion(intended_name, TERM_NAMES)}")


def _convert_attribute(owner: str, name: str) -> Attribute:
    if (owner in ("enemy", "self") and name in ATTRIBUTES) or (owner == "enemy" and name in TARGET_LOAD_ATTRIBUTES):
        return Attribute(owner, name)
    if name == "tags":
        raise InputError(f"tags are not a number; test for one, as in \"'capital' in {owner}.tags\"")
    intended_name = name if name in TERM_NAMES else f"{owner}.{name}"
    raise InputError(f"there is no term '{owner}.{name}'{format_suggestion(intended_name, TERM_NAMES)}")


def _convert_comparison(
    operator: ast.cmpop, operands: tuple[ast.expr, ast.expr], convert_operand: Callable[[ast.expr], Expression]
) -> Expression:
    if isinstance(operator, ast.In):
        return _convert_tag_test(*operands)
    if isinstance(operator, ast.NotIn):
        return _build_logical_not(_convert_tag_test(*operands))
    left, right = map(convert_operand, operands)
    match operator:
        case ast.Lt():
            return Operation("less", left, right)
        case ast.LtE():
            return Operation("less_equal", left, right)
        case ast.Gt():
            return Operation("less", right, left)
        case ast.GtE():
            return Operation("less_equal", right, left)
        case ast.Eq():
            return Operation("equal", left, right)
        case ast.NotEq():
            return _build_logical_not(Operation("equal", left, right))
    raise InputError("write '==' to compare, not 'is'")


def _convert_tag_test(item: ast.expr, collection: ast.expr) -> Tagged:
    match item, collection:
        case ast.Constant(str(tag)), ast.Attribute(ast.Name("enemy" | "self" as owner), "tags"):
            return Tagged(owner, normalize_name(tag))
    raise InputError("'in' tests a tag in quotes, as in \"'capital' in enemy.tags\"")


def _convert_call(function_name: str, arguments: list[Expression]) -> Expression:
    match function_name, arguments:
        case "abs", [value]:
            return Operation("max", value, Operation("subtract", _ZERO, value))
        case "min", [_, _, *_]:
            return _fold_operands("min", arguments)
        case "max", [_, _, *_]:
            return _fold_operands("max", arguments)
    raise InputError(
        f"cannot call '{function_name}' like this; the functions are abs(x), min(x, y, …) and max(x, y, …)"
    )


def _convert_to_boolean(node: ast.expr) -> Expression:
    """Return an expression that is 1 if `node` is nonzero, and otherwise 0."""
    is_boolean = isinstance(node, ast.Compare | ast.BoolOp) or (isinstance(node, ast.Name) and node.id in CONDITIONS)
    expression = _convert_node(node)
    return expression if is_boolean else _build_logical_not(_build_logical_not(expression))


def _fold_operands(operator: Operator, operands: list[Expression]) -> Expression:
    return reduce(lambda left, right: Operation(operator, left, right), operands)


def _build_logical_not(expression: Expression) -> Operation:
    return Operation("equal", expression, _ZERO)
