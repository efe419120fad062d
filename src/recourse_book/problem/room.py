"""What may move, and how far, for each applicant."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from recourse_book.data.actions import Controls
from recourse_book.data.constraints import Constraints
from recourse_book.metrics import TOLERANCE
from recourse_book.problem.applicants import Shared, acts_for, by_applicant
from recourse_book.problem.effects import Effects
from recourse_book.problem.prices import Prices
from recourse_book.problem.rules import Rule, holding, read_rules


@dataclass(frozen=True, eq=False)
class Room:
    """The limits on advice. A new kind of limit goes here.

    The arrays down to `max_changes` have a row an applicant. The rest is the same for all.

    Attributes:
        movable: What may change.
        lowest: The least value to which a feature may be changed.
        highest: The greatest. It is below `lowest` where no value is allowed.
        step: What a change is a multiple of; 0 where it may be any amount.
        hair: The change that is lost in rounding: a millionth of the range, and under half a step.
        stuck: What holds a special code or is missing.
        follower: What takes no action of its own, but follows an action or a formula.
        says: The instruction for a change. It is empty for the plain one, and None where nobody
            has said that a person can make that change.
        max_changes: How many features may change.
        rules: What binds the final state.
        groups: The dummy columns that stand for one category.
        known_values: For some columns, the only values that the model can read.
        discrete: Which features hold whole numbers or levels.
        continuous: Whether this is the paper's setting.
    """

    movable: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    step: np.ndarray
    hair: np.ndarray
    stuck: np.ndarray
    follower: np.ndarray
    says: np.ndarray
    max_changes: np.ndarray
    rules: tuple[Rule, ...]
    groups: list[tuple[int, ...]]
    known_values: Mapping[int, np.ndarray]
    discrete: np.ndarray
    continuous: bool

    def reach(self, before: np.ndarray, effects: Effects) -> np.ndarray:
        """The least and the greatest value at which each feature might end."""
        now = np.nan_to_num(before)
        low, high = np.where(self.movable, [self.lowest, self.highest], now)
        ends = np.stack([np.minimum(low, now), np.maximum(high, now)])
        for a, (moved, changes) in effects.tables.items():
            possible = np.arange(changes.shape[1]) <= ends[1, :, a, None]
            changes = changes * possible[..., None]
            ends[:, :, moved] += [changes.min(axis=1), changes.max(axis=1)]
        for equation in effects.equations:
            ends[:, equation.applies, equation.effect] = [[-np.inf], [np.inf]]
        return ends


def room_for(
    schema: Controls,
    before: np.ndarray,
    stuck: np.ndarray,
    shared: Shared,
    prices: Prices,
    known_values: Mapping[int, np.ndarray],
    continuous: bool,
) -> Room:
    """The limits as they were given, before `Request.within` works out what they imply."""
    table, names = schema.table, schema.names
    free = by_applicant(shared, lambda limits: np.isin(names, [f.name for f in limits.free(table)]))
    follower = by_applicant(shared, lambda limits: np.isin(names, limits.followers(table)))
    step = by_applicant(shared, lambda limits: _steps(limits, schema))
    max_changes = by_applicant(shared, lambda limits: limits.max_changes or len(schema))

    says = by_applicant(shared, lambda limits: _instructions(limits, schema))
    # An order says what its applicant is willing to do.
    says[(prices.ranked | prices.dropped) & np.equal(says, np.array(None))] = ""
    if continuous:  # a fraction of an account is nothing to instruct anybody in
        says[:, : len(table)] = None

    lowest, highest = np.zeros((2, *before.shape))
    for rows, limits in shared:
        lowest[rows], highest[rows] = _ends(limits, schema, before[rows], continuous)
    named = [group for _, limits in shared for group in (*limits.one_of, *limits.at_most_one_of)]
    groups = [tuple(map(schema.position, group)) for group in dict.fromkeys(named)]
    dummy = np.isin(range(len(schema)), [j for group in groups for j in group])
    lowest[:, dummy] = lowest[:, dummy].clip(min=0)
    highest[:, dummy] = highest[:, dummy].clip(max=1)

    discrete = dummy | [f.is_category or (f.kind == "whole" and not continuous) for f in schema]
    discrete[len(table) :] = True
    step = np.where((step > 0) & ~follower, step, discrete).astype(float)
    hair = TOLERANCE * np.minimum(schema.scale, prices.scale)
    rules = read_rules(shared, schema, before, stuck, discrete)
    return Room(
        movable=free & ~stuck & (lowest <= highest),
        lowest=lowest,
        highest=highest,
        step=step,
        hair=np.where(discrete, np.minimum(hair, step / 2), hair),
        stuck=stuck,
        follower=follower,
        says=says,
        max_changes=max_changes.clip(max=len(schema)),
        rules=(*rules, *holding(before, follower & ~stuck, lowest, highest)),
        groups=groups,
        known_values=known_values,
        discrete=discrete,
        continuous=continuous,
    )


def _steps(limits: Constraints, schema: Controls) -> list[float]:
    actions = acts_for(limits, schema)
    steps = {actions[name]: step for name, step in limits.steps.items() if name in actions}
    return [limits.steps.get(name, steps.get(name, 0)) for name in schema.names]


def _instructions(limits: Constraints, schema: Controls) -> np.ndarray:
    declared = dict.fromkeys([*limits.increase_only, *limits.decrease_only, *limits.max_change], "")
    declared |= {action.name: action.says for action in limits.actions} | dict(limits.says)
    return np.array([declared.get(name) for name in schema.names], dtype=object)


def _ends(
    limits: Constraints, schema: Controls, before: np.ndarray, continuous: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value that the bounds, directions and `max_change` allow."""
    bounds = np.array([limits.limits(f, continuous=continuous) for f in schema], dtype=float)
    for name in limits.followers(schema.table):  # nothing holds what follows to the training range
        is_open = [end is None for end in limits.bounds_of(schema[name])]
        np.copyto(bounds[schema.position(name)], [-np.inf, np.inf], where=is_open)
    rise, fall = np.full((2, *before.shape), np.inf)
    for j in map(schema.position, limits.max_change):
        rise[:, j] = fall[:, j] = limits.greatest_change(schema.names[j], before[:, j])
    for j, action in enumerate(schema.actions, start=len(schema.table)):
        fall[:, j] = 0
        rise[:, j] = np.fmin(rise[:, j], action.within_reach(schema, before))
    fall[:, list(map(schema.position, limits.increase_only))] = 0
    rise[:, list(map(schema.position, limits.decrease_only))] = 0
    return np.fmax(bounds[:, 0], before - fall), np.fmin(bounds[:, 1], before + rise)


def within_rules(room: Room, before: np.ndarray, effects: Effects) -> Room:
    """A change can go only as far as the others can make up for. A rule out of reach lapses."""
    reach = room.reach(before, effects)
    lowest, highest = room.lowest.copy(), room.highest.copy()
    rules = []
    for terms, limits, _ in room.rules:
        j = np.flatnonzero(terms.any(axis=0))
        with np.errstate(invalid="ignore"):
            parts = np.where(terms[:, j] == 0, 0, reach[:, :, None, j] * terms[:, j])
        least, most = parts.min(axis=0), parts.max(axis=0)
        hairs = room.hair[:, None] * np.abs(terms)
        slack = hairs.min(axis=2, where=hairs > 0, initial=np.inf) / 2
        rule = Rule(terms, np.where(most.sum(axis=2) <= limits, np.inf, limits), slack)
        if np.isfinite(rule.limits).any():  # or else every search would test it for nothing
            rules.append(rule)
        if not (np.isfinite(least).all() and rule.binds.any()):
            continue
        if len(terms) == 1:
            end = (limits - least[:, 0] @ (1 - np.eye(len(j)))) / terms[0, j]
            highest[:, j] = np.fmin(highest[:, j], np.where(terms[0, j] > 0, end, np.inf))
            lowest[:, j] = np.fmax(lowest[:, j], np.where(terms[0, j] < 0, end, -np.inf))
        spare = limits - least.sum(axis=2) + slack
        for a, (moved, changes) in effects.tables.items():
            amounts = np.arange(changes.shape[1])
            parts = changes[:, :, None] * terms[:, moved]
            possible = amounts <= reach[1, :, a, None]
            pushes = parts - (parts * possible[..., None, None]).min(axis=1, keepdims=True)
            fits = (pushes.sum(axis=3) <= spare[:, None]).any(axis=2)
            highest[:, a] = np.fmin(highest[:, a], (fits * amounts).max(axis=1))
    return replace(room, lowest=lowest, highest=highest, rules=tuple(rules))


def on_steps(room: Room, schema: Controls, before: np.ndarray, scale: np.ndarray) -> Room:
    """Bring each end in to the last whole step from the applicant's own value."""
    features = () if room.continuous else schema.features
    # Single precision is a grid too. It matters where it is coarse enough to break a tie.
    precision = np.array([feature.precision for feature in features] or 0.0)
    tie = (room.hair / scale).min(axis=1, keepdims=True)
    step = np.where(room.step > 0, room.step, precision * (precision / scale > tie / 4))
    outwards = np.where(step > 0, [-step, step], np.nan)
    last = before + np.floor(([room.lowest, room.highest] - before) / outwards + 1e-9) * outwards
    for j, feature in enumerate(features):
        last[..., j] = feature.rounded(last[..., j])
    lowest, highest = np.fmax(room.lowest, last[0]), np.fmin(room.highest, last[1])
    movable = room.movable & (lowest <= highest)
    return replace(room, lowest=lowest, highest=highest, step=step, movable=movable)
