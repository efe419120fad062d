"""What people do and where it leaves them, in the data's units, as the user will receive it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recourse_book.data.formulas import Formula
from recourse_book.problem.moves import evaluate, knock_on, to_amounts
from recourse_book.problem.request import Request

# An effect that is a half to this many places is a tie, whatever the arithmetic left beyond them.
TIE_DIGITS = 7


@dataclass(frozen=True, eq=False)
class Plans:
    """A row a plan. `plans[rows]` is some of them.

    Attributes:
        request: What was asked.
        who: Each plan's applicant, as a row of the request.
        acted: Each value as the person sets it, with nothing that follows.
    """

    request: Request
    who: np.ndarray
    acted: np.ndarray

    @classmethod
    def of_moves(cls, request: Request, moves: np.ndarray, who: np.ndarray) -> Self:
        """A method's moves, rounded to what a person could set."""
        room, before = request.room, request.before[who]
        step, hair = room.step[who], room.hair[who]
        amounts = to_amounts(request, moves, who)
        if step.any():
            whole_steps = np.rint(amounts / np.where(step > 0, step, 1)) * step
            amounts = np.where(step > 0, whole_steps, amounts)
        acted = before + amounts
        for j, feature in enumerate(request.schema):
            if feature.precision and not room.continuous:
                acted[:, j] = feature.rounded(acted[:, j])

        # Scaling there and back can leave a value a hair's breadth from where it belongs.
        acted[np.abs(acted) < 8 * np.spacing(np.abs(before))] = 0
        for j, values in room.known_values.items():
            nearest = values[np.abs(acted[:, [j]] - values).argmin(axis=1)]
            np.copyto(acted[:, j], nearest, where=np.abs(nearest - acted[:, j]) < hair[:, j])
        inside = np.clip(acted, room.lowest[who], room.highest[who])
        np.copyto(acted, inside, where=np.abs(inside - acted) < hair)
        least = (room.hair / request.prices.scale).min(axis=1, keepdims=True)
        np.copyto(acted, before, where=np.abs(moves) < least[who])
        return cls(request, who, _onto_rules(request, before, acted, who))

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, who=self.who[rows], acted=self.acted[rows])

    def setting(self, columns: np.ndarray, values: np.ndarray) -> Self:
        """The same, with one value of each plan set anew."""
        acted = self.acted.copy()
        acted[np.arange(len(acted)), columns] = values
        return replace(self, acted=acted)

    def without(self, changes: np.ndarray) -> Self:
        """The same, with the marked changes undone."""
        return replace(self, acted=np.where(changes, self.before, self.acted))

    @cached_property
    def before(self) -> np.ndarray:
        """Each plan's applicant, as they are."""
        return self.request.before[self.who]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The size of each change that the person makes."""
        scale = self.request.prices.scale[self.who]
        return self.request.schema.changes(self.before, self.acted, scale)

    @cached_property
    def after(self) -> np.ndarray:
        """The final state, with all that follows."""
        request, room = self.request, self.request.room
        if not request.effects.follows.any():
            return self.acted
        effects = knock_on(request, np.nan_to_num(self.acted - self.before), self.who)
        after = self.acted.copy()
        for j in np.flatnonzero(effects.any(axis=0)).tolist():
            effect = np.rint(effects[:, j].round(TIE_DIGITS)) if room.discrete[j] else effects[:, j]
            end = self.acted[:, j] + effect
            values = request.values_of(j)
            if len(values) and not request.schema.unordered[j]:
                end = _nearest(end, values, self.before[:, j])
            elif not room.continuous:
                end = request.schema.features[j].rounded(end)
            has_cancelled = np.abs(effect) < 1e-6 * room.hair[self.who, j]
            np.copyto(after[:, j], end, where=~has_cancelled)
        if any(equation.rounding for equation in request.effects.equations):
            self._as_stored(after)
        return _onto_rules(request, self.acted, after, self.who)

    def _as_stored(self, after: np.ndarray) -> None:
        """Work the derived columns out again from the final values, and round as the table does."""
        request, before = self.request, self.before
        for equation in request.effects.equations:
            j, causes, function, applies, rounding = equation
            if isinstance(function, Formula) and (rounding or not request.room.discrete[j]):
                rows = applies[self.who] & (after[:, causes] != before[:, causes]).any(axis=1)
                then = evaluate(request, equation, before[rows][:, causes])
                now = evaluate(request, equation, after[rows][:, causes])
                end = before[rows, j] + now - then
                if rounding:
                    end = np.round(
                        before[rows, j] + rounding(now) - rounding(then), rounding.places
                    )
                after[rows, j] = request.schema.features[j].rounded(end)


def _nearest(ends: np.ndarray, values: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The nearest of the values. One's own counts too, though the model may not know it."""
    nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, ends)]
    low, high = np.sort([nearest, own], axis=0)
    return np.select([np.isnan(ends), ends > (low + high) / 2], [ends, high], low)


def _onto_rules(
    request: Request, before: np.ndarray, after: np.ndarray, who: np.ndarray
) -> np.ndarray:
    """Remove a hair's excess from the rules, by a real number that has changed anyway."""
    room = request.room
    for rule in room.rules:
        for k, terms in enumerate(rule.terms):
            for j in np.flatnonzero(terms * ~room.discrete).tolist():
                others = np.nan_to_num(after) @ np.where(np.arange(len(terms)) == j, 0, terms)
                end = (rule.limits[who, k] - others) / terms[j]
                past = (after[:, j] - end) * np.sign(terms[j])
                slight = (past > 0) & (past < room.hair[who, j]) & (after[:, j] != before[:, j])
                np.copyto(after[:, j], end, where=slight)
    return after
