"""The one map from what a person does to where it leaves them, in the data's units.

A method's *move* stands for an *amount*, by which the person changes a value. `act` adds the
amounts to the applicant's values, and `settle` adds all that follows from them.
"""

import numpy as np

from recourse_book.data.formulas import Formula
from recourse_book.problem.causal import Linear
from recourse_book.problem.request import Equation, Request

# An effect that is a half to this many places is a tie, whatever the arithmetic left beyond them.
TIE_DIGITS = 7
# The slope of an effect is measured over one step, or else this share of its cause's range.
NUDGE = 1e-4


def to_amounts(request: Request, moves: np.ndarray, who: np.ndarray) -> np.ndarray:
    """Moves in the data's units. A new category's amount leads to its level's position."""
    amounts = moves * request.scale[who]
    for j in request.schema.one_hots:
        levels = np.array([0, *request.schema.features[j].trained_levels, np.nan])
        level = np.rint(moves[:, j])
        position = levels[np.where((level >= 0) & (level < len(levels)), level, -1).astype(int)]
        amounts[:, j] = np.where(level == 0, 0, position - request.numbers[who, j])
    return amounts


def to_moves(request: Request, amounts: np.ndarray, who: np.ndarray) -> np.ndarray:
    """The inverse of `to_amounts`. A level that no training row holds is no move."""
    moves = amounts / request.scale[who]
    for j in request.schema.one_hots:
        levels = request.schema.features[j].trained_levels
        is_level = (request.numbers[who, j] + amounts[:, j])[:, None] == levels
        moves[:, j] = is_level @ np.arange(1.0, len(levels) + 1) * (amounts[:, j] != 0)
    return moves


def amounts_towards(request: Request, states: np.ndarray, who: np.ndarray) -> np.ndarray:
    """The amounts that lead to these rows of features, or for an action as near as it can."""
    amounts = np.zeros((len(who), len(request.schema)))
    amounts[:, : states.shape[1]] = np.nan_to_num(states - request.numbers[who, : states.shape[1]])
    all_moved = [j for table in request.tables.values() for j in table.moved]
    for a, (moved, changes) in request.tables.items():
        # A feature that several actions move says little about any one of them.
        movers = np.bincount(all_moved)[moved]
        worth = (movers == movers.min()) / request.schema.scale[moved]
        amounts[:, a] = (np.abs(changes[who] - amounts[:, None, moved]) @ worth).argmin(axis=1)
    return amounts * ~request.follower[who]


def act(request: Request, moves: np.ndarray, who: np.ndarray) -> np.ndarray:
    """Each value plus its own action, rounded exactly as the user will receive it."""
    before, hair, step = request.numbers[who], request.hair[who], request.step[who]
    amounts = to_amounts(request, moves, who)
    if step.any():
        amounts = np.where(step > 0, np.rint(amounts / np.where(step > 0, step, 1)) * step, amounts)
    after = before + amounts
    for j, feature in enumerate(() if request.continuous else request.schema):
        if feature.precision:
            after[:, j] = feature.rounded(after[:, j])
    # Scaling there and back can leave a value a hair's breadth from where it belongs.
    after[np.abs(after) < 8 * np.spacing(np.abs(before))] = 0
    for j, values in request.known_values.items():
        nearest = values[np.abs(after[:, [j]] - values).argmin(axis=1)]
        np.copyto(after[:, j], nearest, where=np.abs(nearest - after[:, j]) < hair[:, j])
    inside = np.clip(after, request.lowest[who], request.highest[who])
    np.copyto(after, inside, where=np.abs(inside - after) < hair)
    least = (request.hair / request.scale).min(axis=1, keepdims=True)
    np.copyto(after, before, where=np.abs(moves) < least[who])
    return _onto_rules(request, before, after, who)


def settle(request: Request, acted: np.ndarray, who: np.ndarray) -> np.ndarray:
    """The final state, from each value plus its own action."""
    if not request.follows.any():
        return acted
    before = request.numbers[who]
    effects = knock_on(request, np.nan_to_num(acted - before), who)
    after = acted.copy()
    for j in np.flatnonzero(effects.any(axis=0)).tolist():
        effect = np.rint(effects[:, j].round(TIE_DIGITS)) if request.discrete[j] else effects[:, j]
        end = acted[:, j] + effect
        if len(values := request.values_of(j)) and not request.schema.unordered[j]:
            nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, end)]
            # The applicant's own value counts too, though the model may not know it.
            low, high = np.sort([nearest, before[:, j]], axis=0)
            end = np.where(end > (low + high) / 2, high, low) + 0 * end
        elif not request.continuous:
            end = request.schema.features[j].rounded(end)
        # What is left of two effects that cancel is no effect.
        np.copyto(after[:, j], end, where=~(np.abs(effect) < 1e-6 * request.hair[who, j]))
    if any(equation.rounding for equation in request.equations):
        _as_stored(request, after, who)
    return _onto_rules(request, acted, after, who)


def _as_stored(request: Request, after: np.ndarray, who: np.ndarray) -> None:
    """Work each derived column out again from the final values, and round it as the table does."""
    before = request.numbers[who]
    for equation in request.equations:
        j, causes, function, applies, rounding = equation
        if isinstance(function, Formula) and (rounding or not request.discrete[j]):
            rows = applies[who] & (after[:, causes] != before[:, causes]).any(axis=1)
            then, now = (_evaluate(request, equation, x[rows][:, causes]) for x in (before, after))
            end = before[rows, j] + now - then
            if rounding:
                end = np.round(before[rows, j] + rounding(now) - rounding(then), rounding.places)
            after[rows, j] = request.schema.features[j].rounded(end)


def knock_on(request: Request, amounts: np.ndarray, who: np.ndarray) -> np.ndarray:
    """The unrounded effect on each feature, a row for each row of amounts.

    It is NaN where a formula has no value, as after a division by zero.
    """
    schema, effects = request.schema, np.zeros(amounts.shape, order="F")
    for a, (moved, changes) in request.tables.items():
        # A descent passes between whole amounts, along straight lines.
        if not len(rows := np.flatnonzero(amounts[:, a])):
            continue
        amount, own = amounts[rows, a].clip(0, changes.shape[1] - 1), who[rows]
        nearest = np.rint(amount).astype(int)
        change, rest = changes[own, nearest], amount - nearest
        if (np.abs(rest) > 1e-9).any():
            rise = changes[own, nearest + np.sign(rest).astype(int)] - change
            change += np.abs(rest)[:, None] * rise * ~schema.unordered[moved]
        for j, column in zip(moved, change.T, strict=True):
            effects[:, j][rows] += column
    for equation in request.equations:
        j, columns, function, applies, _ = equation
        medians = [schema.features[cause].median for cause in columns]
        was = np.where(request.stuck[:, columns], medians, request.numbers[:, columns])[who]
        # A line's rise is the same from anywhere, and from 0 no digits cancel.
        was *= schema.unordered[columns] | (not isinstance(function, Linear))
        change = amounts[:, columns] + effects[:, columns]
        if (rows := change.any(axis=1) & applies[who] & ~np.isnan(change).any(axis=1)).any():
            now, then = (_evaluate(request, equation, x[rows]) for x in (was + change, was))
            effects[rows, j] += now - then
    return effects


def pull_back(
    request: Request, worth: np.ndarray, amounts: np.ndarray, who: np.ndarray
) -> np.ndarray:
    """The chain rule: from what a unit of each feature is worth, to a unit of each amount.

    It takes finite differences, since a user's function has no gradient.
    """
    schema, total = request.schema, worth.copy()
    causes = {j for equation in request.equations for j in equation.causes}
    here = knock_on(request, amounts, who) if causes else 0
    for j in sorted(causes - set(schema.one_hots)):
        nudge, there = np.maximum(request.step[who, j], NUDGE * schema.scale[j]), amounts.copy()
        # The function need not be defined outside the bounds.
        low, high = (
            end[who, j] - request.numbers[who, j] for end in (request.lowest, request.highest)
        )
        up, down = amounts[:, j] + nudge, np.fmax(amounts[:, j] - nudge, np.fmin(low, 0))
        there[:, j] = np.where(up <= high, up, down)
        rise = np.nansum(worth * (knock_on(request, there, who) - here), axis=1)
        run = there[:, j] - amounts[:, j]
        total[:, j] += rise / np.where(np.abs(run) > request.hair[who, j], run, np.inf)
    for a, (moved, changes) in request.tables.items():
        below = (amounts[:, a] + 1e-6).astype(int).clip(0, changes.shape[1] - 2)
        rise = changes[who, below + 1] - changes[who, below]
        total[:, a] += (total[:, moved] * rise).sum(axis=1)
    return total


def _evaluate(request: Request, equation: Equation, numbers: np.ndarray) -> np.ndarray:
    function, effect = equation.function, request.schema.names[equation.effect]
    if isinstance(function, Formula):
        return np.nan_to_num(function(*numbers.T), nan=np.nan, posinf=np.nan, neginf=np.nan)
    causes = [request.schema.names[j] for j in equation.causes]
    columns = [
        np.array(f.levels, dtype=object)[x.astype(int)] if f.kind == "unordered" else x.copy()
        for f, x in zip(map(request.schema.__getitem__, causes), numbers.T, strict=True)
    ]
    wanted = f"The function for {effect!r} must take an array for each of {causes}, and"
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(*columns), dtype=float)
    except (TypeError, ValueError, LookupError) as error:
        raise ValueError(f"{wanted} return numbers. It raised {error!r}.") from error
    if values.shape != (len(numbers),):
        raise ValueError(f"{wanted} return the shape {(len(numbers),)}, not {values.shape}.")
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        at = [column.tolist()[row] for column in columns]
        raise ValueError(f"{wanted} return finite numbers. At {at} it gave {values[row]}.")
    return values


def _onto_rules(
    request: Request, before: np.ndarray, after: np.ndarray, who: np.ndarray
) -> np.ndarray:
    """Remove a hair's excess from the rules, by a real number that has changed anyway."""
    for rule in request.rules:
        for k, terms in enumerate(rule.terms):
            for j in np.flatnonzero(terms * ~request.discrete).tolist():
                others = np.nan_to_num(after) @ np.where(np.arange(len(terms)) == j, 0, terms)
                end = (rule.limits[who, k] - others) / terms[j]
                past = (after[:, j] - end) * np.sign(terms[j])
                slight = (past > 0) & (past < request.hair[who, j]) & (after[:, j] != before[:, j])
                np.copyto(after[:, j], end, where=slight)
    return after
