"""Limits that tie several features together. All take one form, which binds the final state."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from recourse_book.data.constraints import Constraints
from recourse_book.data.formulas import Requirement
from recourse_book.data.schema import Schema
from recourse_book.problem.applicants import Shared


class Rule(NamedTuple):
    """Inequalities `terms @ state <= limit`, of which at least one must hold.

    Attributes:
        terms: A row an inequality, and a column a feature.
        limits: A row an applicant, and a column an inequality. Infinite where the rule lapses.
        slack: The same shape: the excess that is no more than rounding, which `Plans` removes.
    """

    terms: np.ndarray
    limits: np.ndarray
    slack: np.ndarray = np.empty(0)

    @property
    def binds(self) -> np.ndarray:
        """For each applicant, whether the rule has not lapsed."""
        return self.limits.max(axis=1) < np.inf

    def is_kept(self, states: np.ndarray, who: np.ndarray) -> np.ndarray:
        """Whether each state keeps it, give or take its slack."""
        return (self.excess(states, who) <= self.slack[who]).any(axis=1)

    def excess(self, states: np.ndarray, who: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How far each state is past each limit, less what rounding can add to a sum."""
        used = self.terms.any(axis=0)
        values, terms = states[:, used], self.terms[:, used].T
        if not np.isfinite(values).all():  # asked first, since to replace them is slow
            values = np.nan_to_num(values)
        return values @ terms - self.limits[who] - 4e-16 * (np.abs(values) @ np.abs(terms))


def read_rules(
    shared: Shared,
    schema: Schema,
    numbers: np.ndarray,
    stuck: np.ndarray,
    discrete: np.ndarray,
) -> tuple[Rule, ...]:
    """The rules of all applicants. Each lapses for those whose constraints lack it."""
    rules: dict[tuple[bytes, int], Rule] = {}
    for rows, constraints in shared:
        seen: Counter[bytes] = Counter()
        own = list(_own_rules(constraints, schema, numbers[rows], stuck[rows]))
        for text in constraints.rules:
            own += _written(Requirement(text), schema, numbers[rows], stuck[rows], discrete)
        for terms, limits, _ in own:
            key = terms.tobytes()
            seen[key] += 1
            if (key, seen[key]) not in rules:
                rules[key, seen[key]] = Rule(terms, np.full((len(numbers), len(terms)), np.inf))
            rules[key, seen[key]].limits[rows] = limits
    return tuple(rules.values())


def holding(
    numbers: np.ndarray, follower: np.ndarray, lowest: np.ndarray, highest: np.ndarray
) -> Iterator[Rule]:
    """The ends of a feature that only follows, as rules."""
    for sign, end in ((-1, lowest), (1, highest)):
        limits = np.where(follower, np.fmax(sign * end, sign * numbers), np.inf)
        for j in np.flatnonzero(np.isfinite(limits).any(axis=0)):
            yield Rule(sign * np.eye(numbers.shape[1])[[j]], limits[:, [j]])


def _written(
    rule: Requirement, schema: Schema, numbers: np.ndarray, stuck: np.ndarray, discrete: np.ndarray
) -> Iterator[Rule]:
    """Whoever already breaks the rule may stay as far from its demand as they are."""
    values = np.nan_to_num(numbers)
    excuses, demands = rule.read(schema, discrete)
    pairs = [
        (len(a.limits), np.vstack([a.terms, b.terms]), np.append(a.limits, b.limits))
        for a, b in product(excuses, demands)
    ]
    excess = [Rule(terms, limits[None]).excess(values) for _, terms, limits in pairs]
    is_broken = np.any([(past > 0).all(axis=1) for past in excess], axis=0)[:, None]
    lapses = stuck[:, pairs[0][1].any(axis=0)].any(axis=1, keepdims=True)
    # One wrong level of an unordered category is no worse than another.
    lapses |= is_broken & demands[0].terms[:, schema.unordered].any()
    for first, terms, limits in pairs:
        as_now = is_broken & (np.arange(len(terms)) >= first)
        relaxed = np.where(as_now, np.maximum(limits, values @ terms.T), limits)
        yield Rule(terms, np.where(lapses, np.inf, relaxed))


def _own_rules(
    constraints: Constraints, schema: Schema, numbers: np.ndarray, stuck: np.ndarray
) -> Iterator[Rule]:
    unit = np.eye(len(schema))
    values = np.nan_to_num(numbers)
    for pair in constraints.never_exceeds:
        a, b = map(schema.position, pair)
        excess = np.maximum(values[:, [a]] - values[:, [b]], 0)
        yield Rule(unit[[a]] - unit[[b]], np.where(stuck[:, [a]] | stuck[:, [b]], np.inf, excess))
    for names in (*constraints.one_of, *constraints.at_most_one_of):
        count = unit[list(map(schema.position, names))].sum(axis=0, keepdims=True)
        on = values @ count.T
        yield Rule(count, on.clip(min=1))  # whoever has several on may stay so
        if names in constraints.one_of:
            yield Rule(-count, -on.clip(max=1))


def mend(
    terms: np.ndarray,
    excess: np.ndarray,
    amounts: np.ndarray,
    ends: np.ndarray,
    step: np.ndarray,
    along: bool,
) -> np.ndarray:
    """What to add to each row of amounts, within its two `ends`, to remove its excess.

    Features that can help are taken along, and those that did the harm are held back. `along`
    says which comes first.
    """
    j = np.flatnonzero(terms)
    weight = np.abs(terms[j])
    own = amounts[:, j] * np.sign(terms[j])
    helpful_end = np.where(terms[j] > 0, ends[0][:, j], -ends[1][:, j])
    ways = [np.where(own > 0, 0, own - helpful_end), own.clip(min=0)]
    added = np.zeros_like(amounts)
    step = step[:, j]
    for room in ways if along else ways[::-1]:
        worth = room.clip(min=0) * weight
        taken = (excess[:, None] - worth.cumsum(axis=1) + worth).clip(0, worth) / weight
        whole_steps = np.ceil(taken / np.where(step > 0, step, 1) - 1e-7) * step
        taken = np.where(step > 0, whole_steps, taken)
        added[:, j] -= taken * np.sign(terms[j])
        excess = excess - (taken * weight).sum(axis=1)
    return added
