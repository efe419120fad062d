"""From a method's scaled *move* to an *amount* in the data's units, and to all that follows.

Nothing here is rounded, so a search can take slopes. `Plans` does the rounding.
"""

import numpy as np

from recourse_book.data.feature import Feature
from recourse_book.data.formulas import Formula
from recourse_book.problem.causal import Linear
from recourse_book.problem.effects import Equation
from recourse_book.problem.request import Request

# The slope of an effect is measured over one step, or else this share of its cause's range.
NUDGE = 1e-4


def to_amounts(request: Request, moves: np.ndarray, who: np.ndarray) -> np.ndarray:
    """Moves in the data's units. A new category's amount leads to its level's position."""
    amounts = moves * request.prices.scale[who]
    for j in request.schema.one_hots:
        levels = np.array([0, *request.schema.features[j].trained_levels, np.nan])
        level = np.rint(moves[:, j])
        position = levels[np.where((level >= 0) & (level < len(levels)), level, -1).astype(int)]
        amounts[:, j] = np.where(level == 0, 0, position - request.before[who, j])
    return amounts


def to_moves(request: Request, amounts: np.ndarray, who: np.ndarray) -> np.ndarray:
    """The inverse of `to_amounts`. A level that no training row holds is no move."""
    moves = amounts / request.prices.scale[who]
    for j in request.schema.one_hots:
        level = level_of(request.before[who, j] + amounts[:, j], request.schema.features[j])
        moves[:, j] = level * (amounts[:, j] != 0)
    return moves


def level_of(positions: np.ndarray, feature: Feature) -> np.ndarray:
    """The move that leads to each of an unordered category's positions, or 0 if there is none."""
    levels = feature.trained_levels
    return (positions[:, None] == levels) @ np.arange(1.0, len(levels) + 1)


def amounts_towards(request: Request, states: np.ndarray, who: np.ndarray) -> np.ndarray:
    """The amounts that lead to these rows of features, or for an action as near as it can."""
    schema, tables = request.schema, request.effects.tables
    amounts = np.nan_to_num(states - schema.features_of(request.before[who]))
    amounts = np.pad(amounts, [(0, 0), (0, len(tables))])
    all_moved = [j for table in tables.values() for j in table.moved]
    for a, (moved, changes) in tables.items():
        # A feature that several actions move says little about any one of them.
        movers = np.bincount(all_moved)[moved]
        worth = (movers == movers.min()) / schema.scale[moved]
        amounts[:, a] = (np.abs(changes[who] - amounts[:, None, moved]) @ worth).argmin(axis=1)
    return amounts * ~request.room.follower[who]


def knock_on(request: Request, amounts: np.ndarray, who: np.ndarray) -> np.ndarray:
    """The effect on each feature, a row for each row of amounts.

    It is NaN where a formula has no value, as after a division by zero.
    """
    effects = np.zeros(amounts.shape, order="F")
    for a, (moved, changes) in request.effects.tables.items():
        rows = np.flatnonzero(amounts[:, a])
        amount = amounts[rows, a].clip(0, changes.shape[1] - 1)
        nearest = np.rint(amount).astype(int)
        change = changes[who[rows], nearest]
        rest = amount - nearest
        if (np.abs(rest) > 1e-9).any():  # a descent passes between whole amounts in straight lines
            rise = changes[who[rows], nearest + np.sign(rest).astype(int)] - change
            change += np.abs(rest)[:, None] * rise * ~request.schema.unordered[moved]
        for j, column in zip(moved, change.T, strict=True):
            effects[:, j][rows] += column
    for equation in request.effects.equations:
        change = amounts[:, equation.causes] + effects[:, equation.causes]
        effects[:, equation.effect] += _rise(request, equation, change, who)
    return effects


def _rise(request: Request, equation: Equation, change: np.ndarray, who: np.ndarray) -> np.ndarray:
    """How far an equation's value rises when its causes change."""
    schema, causes = request.schema, equation.causes
    medians = [schema.features[j].median for j in causes]
    was = np.where(request.room.stuck[:, causes], medians, request.before[:, causes])[who]
    if isinstance(equation.function, Linear):  # it rises alike anywhere, and at 0 no digits cancel
        was *= schema.unordered[causes]
    rise = np.zeros(len(change))
    rows = change.any(axis=1) & equation.applies[who] & ~np.isnan(change).any(axis=1)
    if rows.any():
        rise[rows] = evaluate(request, equation, (was + change)[rows])
        rise[rows] -= evaluate(request, equation, was[rows])
    return rise


def pull_back(
    request: Request, worth: np.ndarray, amounts: np.ndarray, who: np.ndarray
) -> np.ndarray:
    """The chain rule: from what a unit of each feature is worth, to a unit of each amount."""
    total = worth.copy()
    if request.effects.equations:
        total += _through_equations(request, worth, amounts, who)
    for a, (moved, changes) in request.effects.tables.items():
        below = (amounts[:, a] + 1e-6).astype(int).clip(0, changes.shape[1] - 2)
        rise = changes[who, below + 1] - changes[who, below]
        total[:, a] += (total[:, moved] * rise).sum(axis=1)
    return total


def _through_equations(
    request: Request, worth: np.ndarray, amounts: np.ndarray, who: np.ndarray
) -> np.ndarray:
    """What each cause is worth by its effects. A user's function has no gradient, so nudge it."""
    schema, room = request.schema, request.room
    here = knock_on(request, amounts, who)
    gained = np.zeros_like(worth)
    causes = {j for equation in request.effects.equations for j in equation.causes}
    for j in causes - set(schema.one_hots):
        nudge = np.maximum(room.step[who, j], NUDGE * schema.scale[j])
        # The function need not be defined outside the bounds.
        low, high = np.subtract([room.lowest[who, j], room.highest[who, j]], request.before[who, j])
        up = amounts[:, j] + nudge
        down = np.fmax(amounts[:, j] - nudge, np.fmin(low, 0))
        there = amounts.copy()
        there[:, j] = np.where(up <= high, up, down)
        rise = np.nansum(worth * (knock_on(request, there, who) - here), axis=1)
        run = there[:, j] - amounts[:, j]
        gained[:, j] = rise / np.where(np.abs(run) > room.hair[who, j], run, np.inf)
    return gained


def evaluate(request: Request, equation: Equation, numbers: np.ndarray) -> np.ndarray:
    """An equation's value at each row of its causes."""
    function = equation.function
    if isinstance(function, Formula):
        return np.nan_to_num(function(*numbers.T), nan=np.nan, posinf=np.nan, neginf=np.nan)
    causes = [request.schema.features[j] for j in equation.causes]
    columns = [
        np.array(f.levels, dtype=object)[x.astype(int)] if f.kind == "unordered" else x.copy()
        for f, x in zip(causes, numbers.T, strict=True)
    ]
    effect = request.schema.names[equation.effect]
    names = [cause.name for cause in causes]
    wanted = f"The function for {effect!r} must take an array for each of {names}, and"
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(*columns), dtype=float)
    except (TypeError, ValueError, LookupError) as error:
        raise ValueError(f"{wanted} return numbers. It raised {error!r}.") from error
    if values.shape != (len(numbers),):
        raise ValueError(f"{wanted} return the shape {(len(numbers),)}, not {values.shape}.")
    if not np.isfinite(values).all():
        row = np.isfinite(values).argmin()
        at = [column.tolist()[row] for column in columns]
        raise ValueError(f"{wanted} return finite numbers. At {at} it gave {values[row]}.")
    return values
