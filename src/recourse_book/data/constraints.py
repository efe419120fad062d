"""What may change, which way, and how far."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.actions import Action, Controls, as_action, require_blanks
from recourse_book.data.bounds import (
    Bounds,
    Limit,
    as_numbers,
    both,
    each,
    greatest_change,
    tightest,
)
from recourse_book.data.feature import Feature
from recourse_book.data.formulas import Formula, Requirement
from recourse_book.data.schema import Schema
from recourse_book.util.user_code import load_code
from recourse_book.util.validation import require_choice, require_count, require_number

Lift = bool | Sequence[str]
# The fields of `Constraints`, by their form: with the words for each, or an example of its values.
NAME_LISTS = {
    "frozen": "frozen",
    "increase_only": "may only rise",
    "decrease_only": "may only fall",
}
GROUP_RULES = {"one_of": "exactly one is on", "at_most_one_of": "at most one is on"}
LISTS = (*NAME_LISTS, *GROUP_RULES, "never_exceeds", "actions", "rules", "protected", "freed")
BY_NAME = {
    "bounds": "(low, high)",
    "steps": "amount",
    "max_change": "amount",
    "derived": "formula",
    "says": "sentence",
    "better": "higher or lower",
    "reasons": "why",
}


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """Limits on advice. `Constraints()` sets none. Staying put is always allowed.

    `a & b` holds both sets of limits. An action's name goes wherever a feature's does. On a
    feature that only follows, from an action or a formula, a direction, bounds and `max_change`
    bind its final value.

    Attributes:
        frozen: Features that may not change.
        increase_only: Features that may only rise.
        decrease_only: Features that may only fall.
        bounds: `{name: (low, high)}` in the data's units, in place of the training range.
            `None` keeps that end of the range. An ordered category takes two of its levels.
        never_exceeds: Pairs `(a, b)` of numeric features for which a ≤ b must hold. Where an
            applicant already breaks one, advice may not widen the excess. A pair lapses when
            either holds a special code or is missing.
        reasons: `{name: why}`, shown in the book and in errors. For one limit alone, the key is
            a rule's text, `"bounds of name"` or `"steps of name"`.
        steps: `{name: amount}`. A change is a whole multiple of the amount, or of so many levels.
        max_changes: The most features that one piece of advice may change.
        one_of: Groups of 0/1 or boolean columns, in each of which exactly one is on.
        at_most_one_of: Such groups, in which all may be off too.
        actions: What a person can do that moves features together; see `Action`.
        derived: `{name: formula}`, such as `"debt / income"`. Such a column takes no action, and
            moves by formula(after) − formula(before). It stays put where an input is a code or
            missing. Backticks quote an odd name.
        rules: Linear comparisons that bind the final state, such as `"amount <= 4 * income"` or
            `"if home == 'rent': term <= 24"`. They are kept like `never_exceeds`.
        max_change: `{name: amount}`, in the data's units, or such as `"10%"` of one's own value.
        says: `{name: instruction}`, with `{before}` and `{after}` for the values. A unit goes
            after a colon, as in `{after:%}`, so that a range can repeat it.
        better: `{name: "higher" or "lower"}`, the way in which a feature should help. It limits
            no advice, so `lift` keeps it. The model `monotone` is held to it, and under any model
            a letter that says otherwise is held.
        protected: Attributes such as sex or age, besides those that the data set knows of. Each
            is frozen. `lift` may free one to move, but it stays on this list.
        freed: The protected attributes that `lift` has freed.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> limits = rb.Constraints(max_changes=1, steps={"amount": 100})
        >>> result = rb.find_recourse(model, people, constraints=limits)
        >>> int(result.summary["changed"].max())
        1
    """

    frozen: Sequence[str] = ()
    increase_only: Sequence[str] = ()
    decrease_only: Sequence[str] = ()
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    never_exceeds: Sequence[tuple[str, str]] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    steps: Mapping[str, float] = field(default_factory=dict)
    max_changes: int | None = None
    one_of: Sequence[Sequence[str]] = ()
    at_most_one_of: Sequence[Sequence[str]] = ()
    actions: Sequence[Action] = ()
    derived: Mapping[str, str] = field(default_factory=dict)
    rules: Sequence[str] = ()
    max_change: Mapping[str, Limit] = field(default_factory=dict)
    says: Mapping[str, str] = field(default_factory=dict)
    better: Mapping[str, str] = field(default_factory=dict)
    protected: Sequence[str] = ()
    freed: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._tidy()
        self._require_sense()

    def _tidy(self) -> None:
        """Give each field its one form, however it was written."""
        tidy: dict[str, Any] = {rule: _listed(rule, getattr(self, rule)) for rule in LISTS}
        for rule, form in BY_NAME.items():
            given = getattr(self, rule)
            if not isinstance(given, Mapping):
                raise ValueError(f"{rule} must look like {{name: {form}}}, not {given!r}.")
            tidy[rule] = dict(given)
        settled = (*tidy["frozen"], *tidy["freed"])
        tidy["frozen"] += tuple(name for name in tidy["protected"] if name not in settled)
        tidy["actions"] = tuple(map(as_action, tidy["actions"]))
        for name, ends in self.bounds.items():
            tidy["bounds"][name] = _pair(ends, f"The bounds of {name!r}", "low, high")
        tidy["never_exceeds"] = tuple(
            _pair(pair, "Each of never_exceeds", "a, b") for pair in tidy["never_exceeds"]
        )
        for rule in GROUP_RULES:
            groups = [_group(group, rule) for group in tidy[rule]]
            tidy[rule] = tuple({frozenset(group): group for group in groups}.values())
        vars(self).update(tidy)  # the class is frozen

    def _require_sense(self) -> None:
        """Refuse what can fit no table."""
        for name in self.increase_only:
            if name in self.decrease_only:
                raise ValueError(
                    f"{name!r} is both increase_only and decrease_only. Keep one, or freeze it."
                )
        for name, step in self.steps.items():
            require_number(f"The step of {name!r}", step)
        for name in self.max_change:
            self.greatest_change(name, np.zeros(0))
        for says in self.says.values():
            require_blanks(says, ("before", "after"))
        for way in self.better.values():
            require_choice("direction in better,", way, ("higher", "lower"))
        for text in self.rules:
            Requirement(text)
        in_turn({name: Formula(text).names for name, text in self.derived.items()})
        if self.max_changes is not None:
            require_count("max_changes", self.max_changes)

    def __and__(self, other: "Constraints") -> "Constraints":
        if not isinstance(other, Constraints):
            return NotImplemented
        joined: dict[str, Any] = {}
        for rule in LISTS:
            joined[rule] = list(dict.fromkeys([*getattr(self, rule), *getattr(other, rule)]))
        for rule in BY_NAME:
            joined[rule] = getattr(self, rule) | getattr(other, rule)
        for name in self.bounds.keys() & other.bounds.keys():
            joined["bounds"][name] = tuple(map(both, self.bounds[name], other.bounds[name]))
        for name in self.max_change.keys() & other.max_change.keys():
            joined["max_change"][name] = both(self.max_change[name], other.max_change[name])
        for name in self.steps.keys() & other.steps.keys():
            joined["steps"][name] = _common_multiple(self.steps[name], other.steps[name])
        # What may neither fall nor rise is frozen.
        for name in [name for name in joined["increase_only"] if name in joined["decrease_only"]]:
            joined["increase_only"].remove(name)
            joined["decrease_only"].remove(name)
            if name not in joined["frozen"]:
                joined["frozen"].append(name)
        caps = [cap for cap in (self.max_changes, other.max_changes) if cap]
        return Constraints(**joined, max_changes=min(caps, default=None))

    def under(self, call: "Constraints", schema: Schema) -> "Constraints":
        """These limits, which are a data set's, and a call's.

        Where the call says how a column moves, that replaces a formula or a step for it. What it
        freezes stays as it is, although it would follow.
        """
        moved = call.movers(schema).keys() - self.movers(schema).keys()
        inputs = {name: Formula(text).names for name, text in call.derived.items()}
        derived = {
            name: text
            for name, text in self.derived.items()
            if name not in moved and not any(name in inputs.get(n, ()) for n in Formula(text).names)
        }
        steps = {name: step for name, step in self.steps.items() if name not in moved}
        held = set(self.followers(schema)) & set(call.frozen) - set(self.frozen)
        still = Constraints(max_change=dict.fromkeys(sorted(held), 0))
        return replace(self, derived=derived, steps=steps) & call & still

    def controls(self, schema: Schema) -> Controls:
        """The features, and then a column for each action."""
        return Controls(schema, self.actions)

    def movers(self, schema: Schema) -> dict[str, list[str]]:
        """For each feature that actions move, their names."""
        found: dict[str, list[str]] = {}
        for action in self.actions:
            for name in action.moves(schema):
                found.setdefault(name, []).append(action.name)
        return found

    def followers(self, schema: Schema) -> list[str]:
        """The features that take no action of their own, but follow an action or a formula."""
        return [*self.movers(schema), *self.derived]

    def free(self, schema: Schema) -> list[Feature]:
        """The features and actions that a person may choose to change."""
        fixed = {*self.frozen, *self.followers(schema)}
        return [f for f in self.controls(schema) if f.name not in fixed and not f.is_constant]

    def greatest_change(self, name: str, values: np.ndarray) -> np.ndarray:
        """What `max_change` allows from each of these values."""
        return greatest_change(name, self.max_change[name], values)

    def without(self, lift: Lift, schema: Schema) -> "Constraints":
        """These limits, less all that involve the named features. `True` leaves none.

        A protected attribute is then free to move, but is still known as protected.
        """
        if lift is True:
            return Constraints(protected=self.protected, freed=self.protected, better=self.better)
        if isinstance(lift, Mapping) or not isinstance(lift or (), Iterable):
            raise ValueError(f"lift must be a list of names, or True for all, not {lift!r}.")
        controls = self.controls(schema)
        named = {controls[name].name for name in _listed("lift", lift or ())}
        lost = [a for a in self.actions if a.name not in named and named & set(a.moves(schema))]
        gone = named | {action.name for action in lost}
        kept: dict[str, Any] = {"actions": [a for a in self.actions if a.name not in gone]}
        for rule in NAME_LISTS:
            kept[rule] = [name for name in getattr(self, rule) if name not in gone]
        for rule in BY_NAME:
            kept[rule] = {name: v for name, v in getattr(self, rule).items() if name not in gone}
        for rule in ("never_exceeds", *GROUP_RULES):
            kept[rule] = [names for names in getattr(self, rule) if gone.isdisjoint(names)]
        kept["rules"] = [text for text in self.rules if gone.isdisjoint(Requirement(text).names)]
        kept["better"] = {name: way for name, way in self.better.items() if name in schema.names}
        kept["freed"] = [name for name in self.protected if name in (*self.freed, *gone)]
        # To lift one feature of an action must not set its other features loose.
        others = [name for action in lost for name in action.moves(schema) if name not in named]
        return replace(self, **kept) & Constraints(frozen=others)

    def validate(self, schema: Schema) -> None:
        """Raise a `ValueError` where the constraints do not fit the features."""
        controls = self.controls(schema)
        self._validate_followers(controls)
        self._validate_ranges(controls)
        self._validate_ties(controls)
        for name in (*self.frozen, *self.protected, *self.says):
            controls.position(name)

    def _validate_followers(self, schema: Controls) -> None:
        movers = self.movers(schema.table)
        for name, text in self.derived.items():
            Formula(text).validate(schema)
            if schema.table[name].is_category or name in movers:
                raise ValueError(
                    f"{name!r} cannot be derived as {text!r}, since it is a category or an action "
                    "moves it. Keep one account of how it moves."
                )
        for name, actions in movers.items():
            if len(actions) > 1 and schema[name].kind == "unordered":
                raise ValueError(
                    f"The actions {actions} both move {name!r}, an unordered category, so their "
                    "effects cannot add. Make them amounts of one action."
                )

    def _validate_ranges(self, schema: Controls) -> None:
        for name, most in self.max_change.items():
            is_count = schema[name].is_category or name not in schema.table.names
            if is_count and "%" in str(most):
                raise ValueError(f"{name!r} has no share to change by. Give max_change a number.")
        limited = [name for name, most in self.max_change.items() if most != 0]
        directed = *self.increase_only, *self.decrease_only, *self.better
        for name in (*directed, *self.bounds, *self.steps, *limited):
            if schema[name].kind == "unordered":
                raise ValueError(
                    f"{name!r} is an unordered category, so it has no direction, bounds or step. "
                    "Freeze it, or give the order of its levels when you load the table."
                )
            self.bounds_of(schema[name])
        for name, step in self.steps.items():
            if schema[name].kind != "real" and step % 1:
                raise ValueError(
                    f"{name!r} moves by whole numbers or levels, so it cannot take a step of "
                    f"{step:g}. Give a whole step, or set its kind to 'real'."
                )

    def _validate_ties(self, schema: Controls) -> None:
        for text in self.rules:
            Requirement(text).read(schema, schema.unordered)
        for a, b in self.never_exceeds:
            if schema[a].is_category or schema[b].is_category or a == b:
                raise ValueError(
                    f"never_exceeds needs two different numeric features, not {a!r} and {b!r}."
                )
        for name in chain(*self.one_of, *self.at_most_one_of):
            f = schema[name]
            is_flag = f.kind == "whole" and f.minimum >= 0 and f.maximum <= 1
            if not is_flag and f.levels not in ((0, 1), (0,)):
                raise ValueError(
                    f"{name!r} is not a 0/1 or boolean column. Leave it out of one_of and "
                    "at_most_one_of."
                )

    def bounds_of(self, feature: Feature) -> Bounds:
        """The tightest of the bounds that were given, with None for an end that was not."""
        return tightest(feature, self.bounds.get(feature.name, (None, None)))

    def limits(self, feature: Feature, *, continuous: bool = False) -> tuple[float, float]:
        """The least and greatest number to which the feature may be changed."""
        return as_numbers(feature, self.bounds_of(feature), continuous=continuous)

    def describe(self, schema: Schema) -> pd.DataFrame:
        """A row a rule: the feature's plain name, the rule, and its reason."""
        schema = self.controls(schema)

        def row(name: str, rule: str, kind: str = "") -> tuple[str, str, str]:
            reason = self.reasons.get(f"{kind} of {name}") or self.reasons.get(name, "")
            if name in self.protected and "protected" not in reason:
                reason = f"A protected attribute. {reason}".strip()
            return schema[name].label, rule, reason

        def labels(names: Iterable[str]) -> list[str]:
            return [schema[name].label for name in names if name in schema.names]

        rows = []
        for action in self.actions:
            moved = "; ".join(labels(action.moves(schema.table)))
            rows.append(row(action.name, f"an action of up to {action.most}, which moves: {moved}"))
        rows += [row(name, f"is derived: {text}") for name, text in self.derived.items()]
        for kind, rule in NAME_LISTS.items():
            rows += [row(name, rule) for name in getattr(self, kind)]
        rows += [row(n, "protected, but lifted") for n in self.protected if n not in self.frozen]
        for name, most in self.max_change.items():
            rows.append(row(name, f"changes by at most {' and '.join(map(str, each(most)))}"))
        for name in self.bounds:
            ends = zip(("at least", "at most"), self.bounds_of(schema[name]), strict=True)
            rule = ", ".join(f"{side} {end}" for side, end in ends if end is not None)
            rows.append(row(name, rule, "bounds"))
        for a, b in self.never_exceeds:
            rule = f"never exceeds “{schema[b].label}”"
            rows.append((schema[a].label, rule, self.reasons.get(f"{a} <= {b}", "")))
        for text in self.rules:
            rows.append(
                ("; ".join(labels(Requirement(text).names)), text, self.reasons.get(text, ""))
            )
        for name, step in self.steps.items():
            rows.append(row(name, f"moves in steps of {step:,.10g}", "steps"))
        for kind, rule in GROUP_RULES.items():
            rows += [(", ".join(labels(group)), rule, "") for group in getattr(self, kind)]
        if self.max_changes is not None:
            rows.append(("All features", f"at most {self.max_changes} may change", ""))
        return pd.DataFrame(rows, columns=["Feature", "Rule", "Reason"])


def as_constraints(given: object, load: Callable[[str], Any] = load_code) -> Constraints:
    """Constraints, from the mapping that a parameter holds. `load` finds an action's code."""
    if isinstance(given, Constraints):
        return given
    if given is None:
        return Constraints()
    if not isinstance(given, Mapping):
        raise ValueError(f"constraints must look like {{'frozen': ['age']}}, not {given!r}.")
    for rule in given:
        require_choice("kind of constraint", rule, [known.name for known in fields(Constraints)])
    actions = [as_action(action, load) for action in _listed("actions", given.get("actions", ()))]
    return Constraints(**{**given, "actions": actions})


def in_turn(causes: Mapping[str, Iterable[str]]) -> list[str]:
    """The effects, each after all its causes."""
    try:
        return [name for name in TopologicalSorter(causes).static_order() if name in causes]
    except CycleError as error:
        circle = " → ".join(map(repr, error.args[1]))
        raise ValueError(f"The causes go round in a circle: {circle}. Drop one.") from None


def _listed(rule: str, given: object) -> tuple[Any, ...]:
    if isinstance(given, str | Action):
        return (given,)
    if not isinstance(given, Iterable):
        raise ValueError(f"{rule} must be a list, not {given!r}.")
    return tuple(given)


def _common_multiple(first: float, second: float) -> float:
    """The least, of two decimals as they are written."""
    a = Fraction(str(first))
    b = Fraction(str(second))
    return math.lcm(a.numerator, b.numerator) / math.gcd(a.denominator, b.denominator)


def _group(names: object, rule: str) -> tuple[str, ...]:
    group = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else ()
    if not all(isinstance(name, str) for name in group) or not 2 <= len(set(group)) == len(group):
        raise ValueError(
            f"{rule} takes groups of two or more different names, as in [['rents', 'owns']], "
            f"not {names!r}."
        )
    return group


def _pair(value: object, what: str, form: str) -> Bounds:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != 2:
        raise ValueError(f"{what} must be a pair ({form}), not {value!r}.")
    return value[0], value[1]
