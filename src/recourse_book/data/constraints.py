"""What may change, which way, and how far."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.actions import Action, Controls, as_action, require_blanks
from recourse_book.data.feature import Feature
from recourse_book.data.formulas import Formula, Requirement
from recourse_book.data.schema import Schema
from recourse_book.util.validation import require_count, require_number

Lift = bool | Sequence[str]
NAME_LISTS = ("frozen", "increase_only", "decrease_only")
BY_NAME = {
    **{"bounds": "(low, high)", "steps": "amount", "max_change": "amount", "derived": "formula"},
    **{"says": "sentence", "reasons": "why"},
}
GROUP_RULES = {"one_of": "exactly one is on", "at_most_one_of": "at most one is on"}
LISTS = (*NAME_LISTS, *GROUP_RULES, "never_exceeds", "actions", "rules", "protected", "freed")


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
    bounds: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    never_exceeds: Sequence[tuple[str, str]] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    steps: Mapping[str, float] = field(default_factory=dict)
    max_changes: int | None = None
    one_of: Sequence[Sequence[str]] = ()
    at_most_one_of: Sequence[Sequence[str]] = ()
    actions: Sequence[Action] = ()
    derived: Mapping[str, str] = field(default_factory=dict)
    rules: Sequence[str] = ()
    max_change: Mapping[str, Any] = field(default_factory=dict)
    says: Mapping[str, str] = field(default_factory=dict)
    protected: Sequence[str] = ()
    freed: Sequence[str] = ()

    def __post_init__(self) -> None:
        for rule in LISTS:
            given = getattr(self, rule)
            given = [given] if isinstance(given, str | Action) else given
            if not isinstance(given, Iterable):
                raise ValueError(f"{rule} must be a list, not {given!r}.")
            object.__setattr__(self, rule, tuple(given))
        for rule, form in BY_NAME.items():
            if not isinstance(given := getattr(self, rule), Mapping):
                raise ValueError(f"{rule} must look like {{name: {form}}}, not {given!r}.")
            object.__setattr__(self, rule, dict(given))
        held = [name for name in self.protected if name not in (*self.freed, *self.frozen)]
        object.__setattr__(self, "frozen", (*self.frozen, *held))
        object.__setattr__(self, "actions", tuple(map(as_action, self.actions)))
        bounds = {n: _pair(b, f"The bounds of {n!r}", "low, high") for n, b in self.bounds.items()}
        pairs = [_pair(pair, "Each of never_exceeds", "a, b") for pair in self.never_exceeds]
        object.__setattr__(self, "bounds", bounds)
        object.__setattr__(self, "never_exceeds", tuple(pairs))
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
        for text in self.rules:
            Requirement(text)
        in_turn({name: Formula(text).names for name, text in self.derived.items()})
        if self.max_changes is not None:
            require_count("max_changes", self.max_changes)
        for rule in GROUP_RULES:
            groups = [_group(group, rule) for group in getattr(self, rule)]
            object.__setattr__(self, rule, tuple({frozenset(g): g for g in groups}.values()))

    def __and__(self, other: "Constraints") -> "Constraints":
        if not isinstance(other, Constraints):
            return NotImplemented

        def either(rule: str) -> list[Any]:
            return list(dict.fromkeys([*getattr(self, rule), *getattr(other, rule)]))

        stuck = [name for name in either("increase_only") if name in either("decrease_only")]
        bounds, steps = {**self.bounds, **other.bounds}, {**self.steps, **other.steps}
        for name in self.bounds.keys() & other.bounds.keys():
            bounds[name] = _Overlap.of(name, self.bounds[name], other.bounds[name])
        for name in self.steps.keys() & other.steps.keys():
            a, b = Fraction(str(self.steps[name])), Fraction(str(other.steps[name]))
            steps[name] = math.lcm(a.numerator, b.numerator) / math.gcd(
                a.denominator, b.denominator
            )
        max_change = {**self.max_change, **other.max_change}
        for name in self.max_change.keys() & other.max_change.keys():
            both = (*_each(self.max_change[name]), *_each(other.max_change[name]))
            max_change[name] = both[0] if len(set(both)) == 1 else tuple(dict.fromkeys(both))
        return Constraints(
            frozen=list(dict.fromkeys([*either("frozen"), *stuck])),
            increase_only=[name for name in either("increase_only") if name not in stuck],
            decrease_only=[name for name in either("decrease_only") if name not in stuck],
            bounds=bounds,
            never_exceeds=either("never_exceeds"),
            reasons={**self.reasons, **other.reasons},
            steps=steps,
            max_changes=min(filter(None, (self.max_changes, other.max_changes)), default=None),
            one_of=either("one_of"),
            at_most_one_of=either("at_most_one_of"),
            actions=either("actions"),
            derived={**self.derived, **other.derived},
            rules=either("rules"),
            max_change=max_change,
            says={**self.says, **other.says},
            protected=either("protected"),
            freed=either("freed"),
        )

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
        most = np.full(len(values), np.inf)
        for given in _each(self.max_change.get(name, ())):
            share = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*", str(given))
            if not share:
                what = f"The max_change of {name!r}, unless it is a share such as '10%',"
                require_number(what, given, allow_low=True)
            most = np.fmin(most, np.abs(values) * float(share[1]) / 100 if share else given)
        return most

    def without(self, lift: Lift, schema: Schema) -> "Constraints":
        """These limits, less all that involve the named features. `True` leaves none.

        A protected attribute is then free to move, but is still known as protected.
        """
        if lift is True:
            return Constraints(protected=self.protected, freed=self.protected)
        if isinstance(lift, Mapping) or not isinstance(lift or (), Iterable):
            raise ValueError(f"lift must be a list of names, or True for all, not {lift!r}.")
        controls = self.controls(schema)
        gone = {controls[name].name for name in ([lift] if isinstance(lift, str) else lift or ())}
        lost = [a for a in self.actions if a.name not in gone and gone & set(a.moves(schema))]
        named, gone = gone, gone | {action.name for action in lost}
        kept: dict[str, Any] = {"actions": [a for a in self.actions if a.name not in gone]}
        for rule in NAME_LISTS:
            kept[rule] = [name for name in getattr(self, rule) if name not in gone]
        for rule in BY_NAME:
            kept[rule] = {name: v for name, v in getattr(self, rule).items() if name not in gone}
        for rule in ("never_exceeds", *GROUP_RULES):
            kept[rule] = [names for names in getattr(self, rule) if gone.isdisjoint(names)]
        kept["rules"] = [text for text in self.rules if gone.isdisjoint(Requirement(text).names)]
        kept["freed"] = [name for name in self.protected if name in (*self.freed, *gone)]
        # To lift one feature of an action must not set its other features loose.
        others = [name for action in lost for name in action.moves(schema) if name not in named]
        return replace(self, **kept) & Constraints(frozen=others)

    def validate(self, schema: Schema) -> None:
        """Raise a `ValueError` where the constraints do not fit the features."""
        movers, schema = self.movers(schema), self.controls(schema)
        self._validate_followers(schema, movers)
        for name in (*self.frozen, *self.protected, *self.says):
            schema.position(name)
        limited = [name for name, most in self.max_change.items() if most != 0]
        for name in (*self.increase_only, *self.decrease_only, *self.bounds, *self.steps, *limited):
            if schema[name].kind == "unordered":
                raise ValueError(
                    f"{name!r} is an unordered category, so it has no direction, bounds or step. "
                    "Freeze it, or give the order of its levels when you load the table."
                )
            self.limits(schema[name])
        for a, b in self.never_exceeds:
            if schema[a].is_category or schema[b].is_category or a == b:
                raise ValueError(
                    f"never_exceeds needs two different numeric features, not {a!r} and {b!r}."
                )
        for name, step in self.steps.items():
            if schema[name].kind != "real" and step % 1:
                raise ValueError(
                    f"{name!r} moves by whole numbers or levels, so it cannot take a step of "
                    f"{step:g}. Give a whole step, or set its kind to 'real'."
                )
        for name in (name for group in (*self.one_of, *self.at_most_one_of) for name in group):
            f = schema[name]
            is_flag = f.kind == "whole" and f.minimum >= 0 and f.maximum <= 1
            if not is_flag and f.levels not in ((0, 1), (0,)):
                raise ValueError(
                    f"{name!r} is not a 0/1 or boolean column. Leave it out of one_of and "
                    "at_most_one_of."
                )

    def _validate_followers(self, schema: Controls, movers: dict[str, list[str]]) -> None:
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
        for text in self.rules:
            Requirement(text).read(schema, schema.unordered)
        for name, most in self.max_change.items():
            is_count = schema[name].is_category or name not in schema.table.names
            if is_count and "%" in str(most):
                raise ValueError(f"{name!r} has no share to change by. Give max_change a number.")

    def bounds_of(self, feature: Feature) -> tuple[Any, Any]:
        """The bounds that were given, with None for an end that was not."""
        given = self.bounds.get(feature.name, (None, None))
        return given.of_feature(feature) if isinstance(given, _Overlap) else given

    def limits(self, feature: Feature, *, continuous: bool = False) -> tuple[float, float]:
        """The least and greatest number to which the feature may be changed."""
        least = feature.minimum if continuous else feature.least_real
        least, greatest = feature.extremes or (least, feature.maximum)
        given = self.bounds_of(feature)
        low = least if given[0] is None else _as_number(feature, given[0])
        high = greatest if given[1] is None else _as_number(feature, given[1])
        if low > high and None not in given:
            raise ValueError(
                f"The bounds of {feature.name!r} have low {given[0]!r} above high {given[1]!r}. "
                "Give them as (low, high)."
            )
        if continuous:
            return low, high
        has_negative_code = min(feature.special_codes, default=0) < 0 <= feature.least_real
        if has_negative_code and given[0] is not None and low < 0:
            low = feature.least_real
        if feature.precision:
            low, high = _inwards(feature, low, np.inf), _inwards(feature, high, -np.inf)
        return (np.ceil(low), np.floor(high)) if feature.kind == "whole" else (low, high)

    def describe(self, schema: Schema) -> pd.DataFrame:
        """A row a rule: the feature's plain name, the rule, and its reason."""
        schema = self.controls(schema)

        def row(name: str, rule: str, kind: str = "") -> tuple[str, str, str]:
            reason = self.reasons.get(f"{kind} of {name}") or self.reasons.get(name, "")
            if name in self.protected and "protected" not in reason:
                reason = f"A protected attribute. {reason}".strip()
            return schema[name].label, rule, reason

        rows = []
        for action in self.actions:
            moved = "; ".join(schema[name].label for name in action.moves(schema.table))
            rows.append(row(action.name, f"an action of up to {action.most}, which moves: {moved}"))
        rows += [row(name, f"is derived: {text}") for name, text in self.derived.items()]
        rows += [row(name, "frozen") for name in self.frozen]
        rows += [row(n, "protected, but lifted") for n in self.protected if n not in self.frozen]
        rows += [row(name, "may only rise") for name in self.increase_only]
        rows += [row(name, "may only fall") for name in self.decrease_only]
        for name, most in self.max_change.items():
            rows.append(row(name, f"changes by at most {' and '.join(map(str, _each(most)))}"))
        for name in self.bounds:
            low, high = self.bounds_of(schema[name])
            ends = [("at least", low), ("at most", high)]
            rule = ", ".join(f"{end} {at}" for end, at in ends if at is not None)
            rows.append(row(name, rule, "bounds"))
        for a, b in self.never_exceeds:
            rule = f"never exceeds “{schema[b].label}”"
            rows.append((schema[a].label, rule, self.reasons.get(f"{a} <= {b}", "")))
        for text in self.rules:
            names = [schema[n].label for n in Requirement(text).names if n in schema.names]
            rows.append(("; ".join(names), text, self.reasons.get(text, "")))
        for name, step in self.steps.items():
            rows.append(row(name, f"moves in steps of {step:,.10g}", "steps"))
        for kind, rule in GROUP_RULES.items():
            rows += [(", ".join(schema[n].label for n in g), rule, "") for g in getattr(self, kind)]
        if self.max_changes is not None:
            rows.append(("All features", f"at most {self.max_changes} may change", ""))
        return pd.DataFrame(rows, columns=["Feature", "Rule", "Reason"])


def in_turn(causes: Mapping[str, Iterable[str]]) -> list[str]:
    """The effects, each after all its causes."""
    try:
        return [name for name in TopologicalSorter(causes).static_order() if name in causes]
    except CycleError as error:
        circle = " → ".join(map(repr, error.args[1]))
        raise ValueError(f"The causes go round in a circle: {circle}. Drop one.") from None


def _each(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, tuple | list) else (given,)


class _Overlap(tuple[Any, Any]):
    """What several bounds have in common. It keeps them, as only a feature can order levels."""

    parts: tuple[tuple[Any, Any], ...] = ()

    @classmethod
    def of(cls, name: str, a: tuple[Any, Any], b: tuple[Any, Any]) -> "_Overlap":
        parts = (*getattr(a, "parts", [a]), *getattr(b, "parts", [b]))
        plain = all(isinstance(end, Real | None) for part in parts for end in part)
        # Numbers may be levels that descend, unless a bound with two ends shows that they rise.
        rising = plain and any(None not in part and part[0] < part[1] for part in parts)
        overlap = cls(_tightest(name, parts, float if plain else lambda _: 0.0, check=rising))
        overlap.parts = parts
        return overlap

    def of_feature(self, feature: Feature) -> tuple[Any, Any]:
        return _tightest(feature.name, self.parts or [self], lambda end: _as_number(feature, end))


def _tightest(
    name: str, pairs: Sequence[tuple[Any, Any]], rank: Callable[[Any], float], check: bool = True
) -> tuple[Any, Any]:
    low = max((low for low, _ in pairs if low is not None), key=rank, default=None)
    high = min((high for _, high in pairs if high is not None), key=rank, default=None)
    if check and low is not None and high is not None and rank(low) > rank(high):
        listed = " and ".join(map(str, pairs))
        raise ValueError(f"The bounds {listed} of {name!r} have nothing in common. Widen one.")
    return low, high


def _group(names: Any, rule: str) -> tuple[str, ...]:
    group = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else ()
    if not all(isinstance(name, str) for name in group) or not 2 <= len(set(group)) == len(group):
        raise ValueError(
            f"{rule} takes groups of two or more different names, as in [['rents', 'owns']], "
            f"not {names!r}."
        )
    return group


def _pair(value: Any, what: str, form: str) -> tuple[Any, Any]:
    if isinstance(value, _Overlap):
        return value
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != 2:
        raise ValueError(f"{what} must be a pair ({form}), not {value!r}.")
    return value[0], value[1]


def _as_number(feature: Feature, bound: Any) -> float:
    if feature.is_category:
        return float(feature.to_numbers(pd.Series([bound], dtype=object))[0])
    if not isinstance(bound, Real) or not np.isfinite(float(bound)):
        raise ValueError(
            f"The bound {bound!r} of {feature.name!r} is not a finite number. "
            "Use None to keep that end of the training range."
        )
    return float(bound)


def _inwards(feature: Feature, end: float, towards: float) -> float:
    """The first number from this end of an interval that a float32 column can hold."""
    near = float(feature.rounded(np.array(end)))
    is_inside = near == end or (near > end) == (towards > 0)
    return near if is_inside else float(np.nextafter(np.float32(near), np.float32(towards)))
