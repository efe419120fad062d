"""Formulas and rules, which users write as text. They are parsed, and never executed."""

import ast
import keyword
import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from recourse_book.data.schema import Schema
from recourse_book.util.validation import suggest

LONGEST = 1000  # characters; far more would exhaust the parser's stack
DEEPEST = 200  # operations within one another, each of which takes a few frames of Python's stack
QUOTES = re.compile(r"""`([^`]*)`|"[^"]*"|'[^']*'""")  # around a name, or else a level
ARITHMETIC: dict[type, Any] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive},
}
ENDS = {"min": np.minimum, "max": np.maximum}
_OPPOSITES: dict[type, type] = {ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.Eq: ast.NotEq}
OPPOSITE = _OPPOSITES | {b: a for a, b in _OPPOSITES.items()}
# What a strict inequality must hold by, as a share of a feature's range, unless it counts.
STRICTLY = 2e-6


class Formula:
    """Arithmetic on features. Call it with an array for each of its `names`.

    Only an action's may have `ends`, min and max: it is tabulated, so no search or solver reads it.
    """

    def __init__(self, text: str, *, ends: bool = False) -> None:
        self.text, statement = text, _parse(text, "formula")
        if not isinstance(statement, ast.Expr) or not _is_arithmetic(statement.value, ends):
            raise ValueError(
                f"The formula {text!r} may hold only names, numbers, brackets and + - * / **, "
                "and in an action min(a, b) and max(a, b). Put an odd name between backticks."
            )
        self.node, self.names = statement.value, _names(statement)

    def __call__(self, *columns: np.ndarray) -> Any:
        return _value(self.node, dict(zip(self.names, columns, strict=True)))

    def is_linear_in(self, moving: Sequence[str]) -> bool:
        """Whether it is, while its other names stay as they are."""
        return _terms(self.node, moving) is not None

    def validate(self, schema: Schema) -> None:
        require_numbers(self.text, self.names, schema)


class Clause(NamedTuple):
    """Inequalities `terms @ state <= limits`, a row each, of which at least one must hold."""

    terms: np.ndarray
    limits: np.ndarray


class Requirement:
    """A rule as it was written: a linear comparison, or `if` one `:` another."""

    def __init__(self, text: str) -> None:
        self.text, statement = text, _parse(text, "rule")
        self.names, parts = _names(statement), []
        if isinstance(statement, ast.If) and not statement.orelse and len(statement.body) == 1:
            parts, statement = [statement.test], statement.body[0]
        self.parts: list[Any] = [*parts, statement.value if type(statement) is ast.Expr else None]
        for part in self.parts:
            if not (type(part) is ast.Compare and len(part.ops) == 1):
                raise self._fault("must be one comparison, or `if` one `:` another")
            if type(part.ops[0]) not in OPPOSITE:
                raise self._fault("must compare with <, <=, >, >=, == or !=")

    def read(self, schema: Schema, discrete: np.ndarray) -> tuple[list[Clause], list[Clause]]:
        """The clauses of two ways to keep it: its condition is false, or its demand is met."""
        *condition, demand = self.parts
        excuse = [Clause(np.empty((0, len(schema))), np.empty(0))]
        if condition:
            relation = OPPOSITE[type(condition[0].ops[0])]
            excuse = _clauses(self._excess(condition[0], schema), relation, schema, discrete)
        return excuse, _clauses(self._excess(demand, schema), type(demand.ops[0]), schema, discrete)

    def _excess(self, comparison: ast.Compare, schema: Schema) -> np.ndarray:
        """The left side less the right: a term a feature, and then a constant."""
        sides = [comparison.left, comparison.comparators[0]]
        for k, side in enumerate(sides):
            if isinstance(side, ast.Name) and side.id in schema.names and schema[side.id].levels:
                row = np.append(np.eye(len(schema))[schema.position(side.id)], 0)
                row[-1] = -self._level(side.id, sides[1 - k], type(comparison.ops[0]), schema)
                return -row if k else row
        require_numbers(self.text, _names(comparison), schema)
        if not all(map(_is_arithmetic, sides)):
            raise self._fault("may hold only names, numbers, brackets and + - * /")
        terms = _terms(ast.BinOp(sides[0], ast.Sub(), sides[1]), schema.names)
        if terms is None or not np.isfinite(terms).all() or not terms[:-1].any():
            raise self._fault("is not linear in any feature. Multiply a ratio out, or derive it")
        return terms

    def _level(self, name: str, other: ast.expr, relation: type, schema: Schema) -> int:
        feature = schema[name]
        if feature.kind == "unordered" and relation not in (ast.Eq, ast.NotEq):
            raise self._fault(f"can test {name!r} only with == or !=, as its levels have no order")
        level = other.value if isinstance(other, ast.Constant) else ast.unparse(other)
        if level not in feature.levels:
            hint = suggest(level, feature.levels).removesuffix(".")
            raise self._fault(f"needs a level of {name!r}, not {level!r}. {hint}")
        return feature.levels.index(level)

    def _fault(self, what: str) -> ValueError:
        return ValueError(f"The rule {self.text!r} {what}{'.' * (what[-1] != '?')}")


def quoted(name: str) -> str:
    """A feature's name, as a formula or a rule must write it."""
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"`{name}`"


def _parse(text: Any, what: str) -> ast.stmt:
    odd: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        name = f"_{len(odd)}_quoted"
        odd[name] = match[1]
        return name

    start = reprlib.repr(text)
    if not isinstance(text, str) or len(text) > LONGEST:
        raise ValueError(f"A {what} is a text of up to {LONGEST:,} characters, not {start}.")
    try:
        (statement,) = ast.parse(QUOTES.sub(stand_in, text.strip())).body
    except (SyntaxError, ValueError, RecursionError) as error:
        example = "'debt / income'" if what == "formula" else "'if amount > 5000: term >= 24'"
        raise ValueError(
            f"The {what} {text!r} cannot be read. Write it like {example}, with an odd name "
            "between backticks."
        ) from error
    depth: dict[ast.AST, int] = {statement: 0}
    for node in ast.walk(statement):
        depth |= dict.fromkeys(ast.iter_child_nodes(node), depth[node] + 1)
        if isinstance(node, ast.Name):
            node.id = odd.get(node.id, node.id)
    if max(depth.values()) > DEEPEST:
        raise ValueError(f"The {what} {start} chains over {DEEPEST} operations. Shorten it.")
    return statement


def _names(node: ast.AST) -> tuple[str, ...]:
    called = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name) and part not in called]
    return tuple(dict.fromkeys(name.id for name in names))


def _is_arithmetic(node: ast.AST, ends: bool = False) -> bool:
    def is_allowed(part: ast.AST) -> bool:
        if isinstance(part, ast.Call):
            return ends and ast.unparse(part.func) in ENDS and len(part.args) == 2
        if isinstance(part, ast.Constant):
            return isinstance(part.value, int | float) and abs(part.value) < 1e300
        return isinstance(part, (ast.BinOp, ast.UnaryOp, ast.Name, ast.Load, *ARITHMETIC))

    return all(map(is_allowed, ast.walk(node)))


def require_numbers(text: str, names: Sequence[str], schema: Schema) -> None:
    for name in names:
        if name not in schema.names:
            raise ValueError(f"{text!r} names no feature {name!r}. {suggest(name, schema.names)}")
        if schema[name].is_category:
            raise ValueError(
                f"{text!r} does arithmetic with {name!r}, which is a category. A rule may compare "
                "it with one of its levels."
            )


@np.errstate(all="ignore")
def _value(node: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return values[node.id]
    if isinstance(node, ast.Call):
        return ENDS[ast.unparse(node.func)](*(_value(part, values) for part in node.args))
    if not isinstance(node, ast.BinOp | ast.UnaryOp):
        return float(node.value)
    parts = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
    return ARITHMETIC[type(node.op)](*(_value(part, values) for part in parts))


@np.errstate(all="ignore")
def _terms(node: Any, moving: Sequence[str]) -> np.ndarray | None:
    """A coefficient for each moving name, and a constant; None if it is not linear in them."""
    names = _names(node)
    if set(moving).isdisjoint(names):
        return np.append(np.zeros(len(moving)), _value(node, dict.fromkeys(names, 1.0)))
    if isinstance(node, ast.Name):
        return np.array([name == node.id for name in moving] + [False], dtype=float)
    sides = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
    parts: list[Any] = [_terms(side, moving) for side in sides]
    if any(part is None for part in parts) or isinstance(node.op, ast.Pow):
        return None
    if isinstance(node.op, ast.Mult | ast.Div):
        is_fixed = [set(moving).isdisjoint(_names(side)) for side in sides]
        if not (is_fixed[1] or (is_fixed[0] and isinstance(node.op, ast.Mult))):
            return None
        parts = [part[-1] if fixed else part for part, fixed in zip(parts, is_fixed, strict=True)]
    return np.asarray(ARITHMETIC[type(node.op)](*parts))


def _clauses(
    excess: np.ndarray, relation: type, schema: Schema, discrete: np.ndarray
) -> list[Clause]:
    """`excess <relation> 0`, as clauses that must all hold."""
    ways: dict[type, list[int]] = {ast.Lt: [1], ast.LtE: [1], ast.Gt: [-1], ast.GtE: [-1]}
    signs = ways.get(relation, [1, -1])
    terms, limits = np.outer(signs, excess[:-1]) + 0.0, -excess[-1] * np.array(signs)
    if relation in (ast.LtE, ast.GtE, ast.Eq):
        return [Clause(terms[[k]], limits[[k]]) for k in range(len(signs))]
    used = terms[0] != 0
    if discrete[used].all() and not (terms % 1).any():
        return [Clause(terms, np.ceil(limits) - 1)]
    return [Clause(terms, limits - STRICTLY * np.abs(terms[0] * schema.scale)[used].min())]
