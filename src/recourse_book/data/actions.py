"""Things that a person does, each of which may move several features."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.feature import Feature
from recourse_book.data.formulas import Formula, require_numbers
from recourse_book.data.schema import Schema
from recourse_book.util.user_code import load_code
from recourse_book.util.validation import require_count

NewValues = Mapping[str, object]  # by feature: one value for all, or one for each applicant
MOST_AMOUNTS = 1000  # each is a call of the function, and a variable of `exact`
BLANK = re.compile(r"\{(\w*):?([^{}]*)\}")  # its name, and any unit


@dataclass(frozen=True)
class Action:
    """One thing that a person does, by a whole amount from 0 to `most`. Its size is amount ÷ most.

    The features that it moves have no action of their own, and the effects of several actions
    add. A special code or a missing value stays put, and a whole number is rounded.

    Attributes:
        name: What orders, weights, steps, bounds and results call it.
        effect: `{feature: formula}` for its new value, in the features as they were and the amount
            `n`. It is written as for `derived`, may use `min(a, b)` and `max(a, b)`, and stays put
            where an input is a code or missing, or it has no value. A list has a formula for each
            amount from 1, and its last holds from there on. Or a function: `effect(before, n)`
            takes a frame of applicants and one amount, and returns `{feature: its new values}`,
            with the same features every time. It is called once for each amount, before the
            search. In a parameter or a grid, give a function as `module:name`.
        most: The greatest amount, up to 1,000.
        says: The instruction, with `{n}` for the amount and `{s}` for a plural's ending.
        label: The plain name that a reader sees.
        up_to: A formula for the most that one applicant can do, such as `"loans - 1"`.

    Examples:
        >>> wait = Action("wait", {"account_age": "account_age + n"}, 24, "Wait {n} month{s}")
        >>> def close_cards(before, n):
        ...     return {"cards": (before["cards"] - n).clip(lower=0)}
        >>> close = Action("close", close_cards, most=5, says="Close {n} card{s}")
    """

    name: str
    effect: Mapping[str, str | Sequence[str]] | Callable[[pd.DataFrame, int], NewValues] = field(
        repr=False, hash=False
    )
    most: int
    says: str = ""
    label: str = ""
    up_to: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.effect, str):
            object.__setattr__(self, "effect", load_code(self.effect))
        if isinstance(self.effect, Mapping):
            texts = {name: _by_amount(given) for name, given in self.effect.items()}
            object.__setattr__(self, "effect", texts)
        has_effect = callable(self.effect) or (isinstance(self.effect, dict) and self.effect)
        if not (isinstance(self.name, str) and self.name and has_effect):
            raise ValueError(
                "An action needs a name and a function, or formulas such as {'age': 'age + n'}, "
                f"not {self.name!r} and {self.effect!r}."
            )
        require_count(f"most, of the action {self.name!r},", self.most, most=MOST_AMOUNTS)
        require_blanks(self.says, ("n", "s"))

    @property
    def as_feature(self) -> Feature:
        """Its amount, as one more column."""
        label = self.label or self.name
        return Feature(self.name, "whole", label, np.dtype(int), maximum=float(self.most))

    def moves(self, schema: Schema) -> tuple[str, ...]:
        """The features that it moves."""
        return _moves(self, schema)

    def tabulate(self, schema: Schema, numbers: np.ndarray, labels: pd.Index) -> np.ndarray:
        """The change in each feature that it moves, shaped (applicant, amount, feature)."""
        names = self.moves(schema)
        before = schema.to_frame(numbers, labels, continuous=True)
        columns = list(map(schema.position, names))
        now = numbers[:, columns]
        table = np.repeat(now[:, None], self.most + 1, axis=1)
        for n in range(1, self.most + 1) if len(numbers) else ():
            for name, values in self._after(schema, before, n).items():
                if name not in names:
                    raise self._fault(n, f"returned {name!r}, which it leaves out at other times")
                table[:, n, names.index(name)] = values
        stuck = schema.is_stuck(numbers)
        table = np.where(stuck[:, None, columns], 0, table - now[:, None])
        if not np.isfinite(table).all():
            i, n, k = np.argwhere(~np.isfinite(table))[0]
            raise self._fault(n, f"gave {names[k]!r} no finite value for applicant {labels[i]!r}")
        return table

    def within_reach(self, schema: Schema, numbers: np.ndarray) -> np.ndarray:
        """The most that each applicant can do."""
        formula = Formula(self.up_to or str(self.most), ends=True)
        formula.validate(schema)
        most = formula(*(numbers[:, schema.position(name)] for name in formula.names))
        return np.floor(np.nan_to_num(most + np.zeros(len(numbers)))).clip(0, self.most)

    def _after(self, schema: Schema, before: pd.DataFrame, n: int) -> dict[str, np.ndarray]:
        if isinstance(self.effect, Mapping):
            texts = {name: formulas[:n][-1] for name, formulas in self.effect.items()}
            return {name: _new(name, text, schema, before, n) for name, text in texts.items()}
        try:
            after = self.effect(before.copy(), n)
        except Exception as error:
            raise self._fault(n, f"raised {error!r}") from error
        if not isinstance(after, Mapping):
            raise self._fault(n, f"returned a {type(after).__name__}")
        try:
            return {name: _numbers(schema[name], new, before.index) for name, new in after.items()}
        except (ValueError, TypeError) as error:
            raise self._fault(n, f"returned what the table cannot hold ({error})") from error

    def _fault(self, n: int, what: str) -> ValueError:
        return ValueError(
            f"For the amount {n}, the action {self.name!r} {what}. It must return a dict of the "
            "features that it moves, each with a new value for every applicant."
        )


class Controls(Schema):
    """All that advice can set: the features of a `table`, and then a column for each action.

    A shift of a network's inputs is laid out likewise: the table's inputs, and then the actions.
    `slots` says where each of the `quantities` is in it.
    """

    def __init__(self, table: Schema, actions: Sequence[Action]) -> None:
        super().__init__([*table, *(action.as_feature for action in actions)])
        self.table = table
        self.actions = tuple(actions)
        self.one_hots = table.one_hots
        self.width = table.width + len(actions)
        self.slots = np.r_[: len(table.quantities), table.width : self.width]
        if len(set(self.names)) < len(self.names):
            name = max(self.names, key=self.names.count)
            raise ValueError(
                f"The action {name!r} has the name of a feature, or of another action. Rename it, "
                f"or to replace the data set's own, pass lift={[name]}."
            )

    def features_of(self, numbers: np.ndarray) -> np.ndarray:
        """The table's columns alone, which are all that a model reads."""
        return numbers[..., : len(self.table)]

    def to_numbers(self, frame: pd.DataFrame) -> np.ndarray:
        """The applicants, none of whom has done anything yet."""
        return np.pad(self.table.to_numbers(frame), [(0, 0), (0, len(self.actions))])

    def to_inputs(self, numbers: np.ndarray) -> np.ndarray:
        return self.table.to_inputs(self.features_of(numbers))


def as_action(given: object, load: Callable[[str], Any] = load_code) -> Action:
    """An action, from itself, its `module:name`, or a mapping of its arguments."""
    action = load(given) if isinstance(given, str) else given
    if isinstance(given, Mapping):
        arguments = dict(given)
        if isinstance(given.get("effect"), str):
            arguments["effect"] = load(given["effect"])
        try:
            action = Action(**arguments)
        except TypeError as error:
            raise ValueError(f"The action {given!r} cannot be made: {error}.") from error
    if not isinstance(action, Action):
        raise ValueError(f"{given!r} is not an Action. Make one: Action(name, function, most=24).")
    return action


def require_blanks(says: object, known: Sequence[str]) -> None:
    if not isinstance(says, str) or any(name not in known for name, _ in BLANK.findall(says)):
        raise ValueError(f"says={says!r} must be a text, with no blanks but {list(known)}.")


@lru_cache(maxsize=64)
def _moves(action: Action, schema: Schema) -> tuple[str, ...]:
    typical = schema.to_frame(np.array([[f.median for f in schema]]), continuous=True)
    names = {name for n in {1, action.most} for name in action._after(schema, typical, n)}
    if not names:
        raise action._fault(action.most, "moved nothing")
    return tuple(name for name in schema.names if name in names)


def _by_amount(given: object) -> list[str]:
    """An effect's formulas for one feature, checked."""
    texts = given if isinstance(given, list | tuple) and given else [given]
    return [Formula(str(text), ends=True).text for text in texts]


def _new(name: str, text: str, schema: Schema, before: pd.DataFrame, n: int) -> np.ndarray:
    """A feature's value by its formula, or as it was where that has none."""
    formula = Formula(text, ends=True)
    if "n" in schema.names:
        raise ValueError(f"In {text!r}, n could be the amount or the column. Rename the column.")
    require_numbers(f"{name} = {text}", [name, *set(formula.names) - {"n"}], schema)

    def values(column: str) -> np.ndarray:
        numbers = schema[column].to_numbers(before[column])
        return np.where(np.isin(numbers, list(schema[column].special_codes)), np.nan, numbers)

    new = formula(*(np.array(float(n)) if used == "n" else values(used) for used in formula.names))
    return np.where(np.isfinite(new), new, values(name))


def _numbers(feature: Feature, values: Any, labels: pd.Index) -> np.ndarray:
    if isinstance(values, pd.Series) and not values.index.equals(labels):
        values = values.reindex(labels)
    if feature.is_category:
        return feature.to_numbers(pd.Series(values, labels, dtype=object))
    return np.broadcast_to(np.asarray(values, dtype=float), len(labels))
