"""What was asked, in the data's own units: who, what may move, at what price, and to what end."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from recourse_book.data.actions import Controls
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.models.classifier import Classifier
from recourse_book.problem.applicants import ByLabel, Order, or_default, sharing
from recourse_book.problem.causal import CausalModel
from recourse_book.problem.cost import Cost
from recourse_book.problem.effects import Effects, Table, effects_for
from recourse_book.problem.prices import Prices, prices_for
from recourse_book.problem.room import Room, on_steps, room_for, within_rules
from recourse_book.problem.rules import Rule

Part = TypeVar("Part", Room, Prices)


@dataclass(frozen=True)
class Goal:
    """What counts as approved. A new meaning of that goes here.

    Attributes:
        confidence: The probability that advice must exceed, besides being approved.
        leeway: The share by which any change may go further, and must still be approved.
        extra_steps: It may also go so many whole steps further, where that is more. No solver
            keeps to this.
        probes: At how many such points a search's margin looks.
    """

    confidence: float = 0.0
    leeway: float = 0.0
    extra_steps: int = 0
    probes: int = 12

    def with_room(self) -> Self:
        """The goal of a letter's advice: each change may go a quarter further, and one step."""
        return replace(self, leeway=max(self.leeway, 0.25), extra_steps=1)


@dataclass(frozen=True, eq=False)
class Request:
    """Everything that was asked for some applicants.

    Attributes:
        schema: The features, and then a column for each action, which starts at 0.
        before: The applicants, a row each.
    """

    schema: Controls
    before: np.ndarray
    room: Room
    prices: Prices
    effects: Effects
    goal: Goal

    def values_of(self, j: int) -> np.ndarray:
        """A feature's known values, or else its levels. Empty if it may hold any number."""
        return self.room.known_values.get(j, np.arange(float(len(self.schema.features[j].levels))))

    def within(self, **limits: np.ndarray) -> Self:
        """The same with some of the room's arrays replaced, and its ends brought in to suit."""
        room = within_rules(replace(self.room, **limits), self.before, self.effects)  # type: ignore[arg-type]
        return replace(self, room=on_steps(room, self.schema, self.before, self.prices.scale))

    def take(self, rows: np.ndarray) -> Self:
        """The request of some of the applicants."""
        rules = [Rule(r.terms, r.limits[rows], r.slack[rows]) for r in self.room.rules]
        room = replace(_rows_of(self.room, rows), rules=tuple(r for r in rules if r.binds.any()))
        effects = replace(
            self.effects,
            tables={a: Table(t.moved, t.changes[rows]) for a, t in self.effects.tables.items()},
            equations=tuple(e._replace(applies=e.applies[rows]) for e in self.effects.equations),
        )
        prices = _rows_of(self.prices, rows)
        return replace(self, before=self.before[rows], room=room, prices=prices, effects=effects)


def _rows_of(part: Part, rows: np.ndarray) -> Part:
    fields = {name: getattr(part, name) for name in part.__dataclass_fields__ if name != "discrete"}
    return replace(part, **{n: a[rows] for n, a in fields.items() if isinstance(a, np.ndarray)})  # type: ignore[arg-type]


def make_request(
    model: Classifier,
    applicants: pd.DataFrame,
    order: Order = None,
    constraints: ByLabel[Constraints] | None = None,
    cost: ByLabel[Cost] | None = None,
    *,
    lift: ByLabel[Lift] = (),
    continuous: bool = False,
    confidence: float = 0.0,
    leeway: float = 0.0,
    causal: CausalModel | None = None,
    within_order: bool = True,
    changes_categories: bool = True,
) -> Request:
    """Check the arguments of `find_recourse`, and work out each applicant's room to move."""
    data = model.data
    numbers = _numbers(model, applicants, continuous)
    labels = applicants.index
    shared = [
        (rows, data.limits(or_default("constraints", own, Constraints()), lifted))
        for rows, own, lifted in sharing(labels, constraints=constraints, lift=lift)
    ]
    for _, limits in shared:
        limits.validate(data.schema)
    actions = dict.fromkeys(action for _, limits in shared for action in limits.actions)
    schema = Controls(data.schema, list(actions))
    before = np.ascontiguousarray(np.pad(numbers, [(0, 0), (0, len(actions))]))

    causal = or_default("causal", causal, CausalModel({}))
    groups = [group for _, limits in shared for group in (*limits.one_of, *limits.at_most_one_of)]
    causal.validate(data.schema, [schema.position(name) for group in groups for name in group])
    effects = effects_for(model, schema, before, labels, shared, causal, continuous)

    stuck = schema.is_stuck(before, continuous=continuous)
    is_idle = np.zeros_like(stuck)
    for a, (moved, changes) in effects.tables.items():
        stuck[:, a] = stuck[:, moved].all(axis=1)
        is_idle[:, a] = ~changes.any(axis=(1, 2))
    prices = prices_for(schema, stuck, labels, shared, order, cost)
    room = room_for(schema, before, stuck, shared, prices, model.known_values, continuous)

    movable = room.movable & ~is_idle & (changes_categories | ~schema.unordered)
    if prices.has_order and within_order:
        movable &= prices.ranked
    goal = Goal(confidence, leeway)
    return Request(schema, before, room, prices, effects, goal).within(movable=movable)


def _numbers(model: Classifier, applicants: pd.DataFrame, continuous: bool) -> np.ndarray:
    numbers = model.data.schema.to_numbers(applicants)
    if applicants.index.has_duplicates:
        label = applicants.index[applicants.index.duplicated()].tolist()[0]
        raise ValueError(
            f"Duplicate applicant label {label!r}. Give each row its own, for instance with "
            "applicants.reset_index(drop=True)."
        )
    for feature, column in zip(model.data.schema, numbers.T, strict=True):
        if feature.kind == "whole" and not continuous and (column % 1 > 0).any():
            raise ValueError(
                f"{feature.name!r} holds whole numbers, but an applicant has a fraction. Round it, "
                "or load the table with that column's kind set to 'real'."
            )
    return numbers
