"""What follows from a change: actions, derived columns and knock-on effects."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from recourse_book.data.actions import Controls
from recourse_book.data.constraints import in_turn
from recourse_book.data.formulas import Formula
from recourse_book.data.rounding import Rounding, rounding_of
from recourse_book.models.classifier import Classifier
from recourse_book.problem.applicants import Shared
from recourse_book.problem.causal import CausalModel


class Table(NamedTuple):
    """What an action does: the features `moved`, and their `changes` by applicant and amount."""

    moved: list[int]
    changes: np.ndarray


class Equation(NamedTuple):
    """A derived column or a knock-on effect, and the applicants to whom it `applies`.

    `rounding` is how the table stores a derived column, unless it keeps every digit.
    """

    effect: int
    causes: list[int]
    function: Callable[..., np.ndarray]
    applies: np.ndarray
    rounding: Rounding | None = None


@dataclass(frozen=True, eq=False)
class Effects:
    """The consequences of what a person does. A new kind of consequence goes here.

    Attributes:
        tables: What each action does, by its column.
        equations: What follows from other features, causes first.
        follows: Which features an action or an equation moves.
        need_settling: Whether what follows must be rounded, so that effects do not simply add.
    """

    tables: Mapping[int, Table]
    equations: tuple[Equation, ...]
    follows: np.ndarray
    need_settling: bool


def effects_for(
    model: Classifier,
    schema: Controls,
    before: np.ndarray,
    labels: pd.Index,
    shared: Shared,
    causal: CausalModel,
    continuous: bool,
) -> Effects:
    """Tabulate the actions, and put the equations in order."""
    tables = {}
    for a, action in enumerate(schema.actions, start=len(schema.table)):
        moved = list(map(schema.position, action.moves(schema.table)))
        changes = action.tabulate(schema.table, schema.features_of(before), labels)
        whole = [schema.features[j].kind == "whole" and not continuous for j in moved]
        tables[a] = Table(moved, np.where(whole, np.rint(changes), changes))

    stuck = schema.is_stuck(before, continuous=continuous)
    found = {}
    for effect, (causes, function) in causal.equations.items():
        j, *columns = map(schema.position, (effect, *causes))
        found[effect, ""] = Equation(j, columns, function, ~stuck[:, j])
    for rows, limits in shared:
        for effect, text in limits.derived.items():
            if effect not in causal.equations:
                formula = Formula(text)
                j, *columns = map(schema.position, (effect, *formula.names))
                rounding = None if continuous else rounding_of(model.data, effect, text)
                new = Equation(j, columns, formula, np.zeros(len(before), dtype=bool), rounding)
                equation = found.setdefault((effect, text), new)
                equation.applies[rows] = ~stuck[rows][:, [j, *columns]].any(axis=1)
    equations = _causes_first(list(found.values()), schema)

    moved = [j for table in tables.values() for j in table.moved]
    follows = np.isin(range(len(schema)), moved + [equation.effect for equation in equations])
    shares_a_category = any(moved.count(j) > 1 and schema.features[j].is_category for j in moved)
    need_settling = bool(equations or shares_a_category or model.known_values.keys() & moved)
    return Effects(tables, equations, follows, need_settling)


def _causes_first(equations: list[Equation], schema: Controls) -> tuple[Equation, ...]:
    graph: dict[str, list[str]] = {}
    for equation in equations:
        causes = graph.setdefault(schema.names[equation.effect], [])
        causes += [schema.names[j] for j in equation.causes]
    turns = [schema.position(name) for name in in_turn(graph) if not schema[name].is_constant]
    return tuple(equation for j in turns for equation in equations if equation.effect == j)
