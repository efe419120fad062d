"""Which features follow which, and by how much."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from recourse_book.data.constraints import in_turn
from recourse_book.data.dataset import Dataset
from recourse_book.data.schema import Schema


@dataclass(frozen=True)
class Linear:
    """Σ coefficient × cause. An unordered category has `{level: amount}` for its coefficient."""

    coefficients: Mapping[str, Any]

    def __call__(self, *causes: np.ndarray) -> Any:
        return sum(
            pd.Series(cause).map(c).astype(float).fillna(0) if isinstance(c, Mapping) else c * cause
            for c, cause in zip(self.coefficients.values(), causes, strict=True)
        )

    def is_linear_in(self, moving: Sequence[str]) -> bool:
        return True


class CausalModel:
    """Knock-on effects: a feature ends at its value + its action + f(causes after) − f(causes).

    Costs, orders, directions, bounds, steps and `max_changes` apply to the actions, and
    rules to the final state. A frozen feature takes no action, but follows its causes. An equation
    for a derived column takes the place of its formula.

    Effects are passed on unrounded. At the end, that on a whole number or an ordered category is
    rounded to the nearest, a half to the even one. A category stops at its last level, and a
    feature of which the model knows only some values takes the nearest. A special code, a missing
    value and a constant column stay put, and no advice ends on a code.

    Args:
        equations: `{effect: (causes, f)}`. `f` takes a NumPy array for each cause, in the data's
            units, and returns a number a row. An ordered category counts in levels from 0, an
            unordered one comes as its labels, and a code or missing value as the training median.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> causal = rb.CausalModel.linear({"duration_months": {"amount": 0.002}})
        >>> after = rb.follow(model, people, {"amount": -500}, causal=causal)
        >>> (after["duration_months"] - people["duration_months"]).tolist()
        [-1, -1, -1]
    """

    def __init__(self, equations: Mapping[str, tuple[Sequence[str], Callable[..., Any]]]) -> None:
        given = {}
        for effect, pair in _by_effect(equations, "(['salary'], function)"):
            if not (isinstance(pair, tuple | list) and len(pair) == 2 and callable(pair[1])):
                raise ValueError(
                    f"{effect!r} needs a pair (causes, function). For coefficients use "
                    "CausalModel.linear, and for a graph CausalModel.fit."
                )
            given[effect] = _names(effect, pair[0]), pair[1]
        self.equations = {e: given[e] for e in in_turn({e: c for e, (c, _) in given.items()})}

    @classmethod
    def linear(cls, coefficients: Mapping[str, Mapping[str, Any]]) -> Self:
        """From `{effect: {cause: coefficient}}`, in the data's units.

        An unordered category's coefficient is `{level: amount}`, with 0 for a level not named.
        """
        for effect, terms in _by_effect(coefficients, "{'salary': 0.3}"):
            for c in terms.values() if isinstance(terms, Mapping) else [None]:
                amounts = c.values() if isinstance(c, Mapping) else [c]
                if not all(isinstance(a, Real) and np.isfinite(float(a)) for a in amounts):
                    raise ValueError(f"{effect!r} needs {{cause: a finite number}}, not {terms!r}.")
        return cls({e: (list(terms), Linear(dict(terms))) for e, terms in coefficients.items()})

    @classmethod
    def fit(cls, data: Dataset, graph: Mapping[str, Sequence[str]]) -> Self:
        """From `{effect: causes}`, by least squares on the training rows with no code or gap."""
        schema, numbers = data.schema, data.schema.to_numbers(data.train)
        usable = ~schema.is_stuck(numbers)
        inputs, fitted = schema.to_inputs(numbers), {}
        for effect, causes in _by_effect(graph, "['salary']"):
            j, *columns = map(schema.position, (effect, *_names(effect, causes)))
            rows = usable[:, [j, *columns]].all(axis=1)
            if rows.sum() <= len(columns):
                raise ValueError(f"Too few rows hold {effect!r} and all its causes. Name fewer.")
            blocks = [
                inputs[:, schema.one_hots[c]] if schema.unordered[c] else numbers[:, [c]] / scale
                for c, scale in zip(columns, schema.scale[columns], strict=True)
            ]
            slopes = LinearRegression().fit(np.hstack(blocks)[rows], numbers[rows, j]).coef_
            parts = np.split(slopes, np.cumsum([block.shape[1] for block in blocks]))
            fitted[effect] = {
                f.name: dict(zip(f.levels, part.tolist(), strict=True))
                if f.kind == "unordered"
                else float(part[0] / f.scale)
                for f, part in zip((schema.features[c] for c in columns), parts, strict=False)
            }
        world = cls.linear(fitted)
        world.validate(schema)
        return world

    @property
    def coefficients(self) -> dict[str, Mapping[str, Any]]:
        """The linear equations, as `linear` takes them."""
        return {e: f.coefficients for e, (_, f) in self.equations.items() if isinstance(f, Linear)}

    def validate(self, schema: Schema, dummies: Sequence[int] = ()) -> None:
        """Raise a `ValueError` where the model does not fit the features."""
        for effect, (causes, _) in self.equations.items():
            if schema[effect].kind == "unordered" or schema.position(effect) in dummies:
                raise ValueError(
                    f"{effect!r} is an unordered category, or a dummy of one, so it cannot be an "
                    "effect. Leave it out, or give the order of its levels when you load the table."
                )
            for cause in map(schema.__getitem__, causes):
                c = self.coefficients.get(effect, {}).get(cause.name)
                by_level = isinstance(c, Mapping) and set(c) <= set(cause.levels)
                is_unordered = cause.kind == "unordered"
                if c is not None and not (by_level if is_unordered else isinstance(c, Real)):
                    form = f"{{level: amount}} for {cause.levels}" if is_unordered else "a number"
                    raise ValueError(f"Give the effect of {cause.name!r} on {effect!r} as {form}.")


def _by_effect(given: Any, example: str) -> Any:
    if not isinstance(given, Mapping):
        raise ValueError(f"Name each effect, as in {{'savings': {example}}}, not {given!r}.")
    return given.items()


def _names(effect: str, causes: Any) -> tuple[str, ...]:
    names = (causes,) if isinstance(causes, str) else causes
    if not isinstance(names, list | tuple) or not 0 < len(set(map(str, names))) == len(names):
        raise ValueError(f"List each cause of {effect!r} once, and at least one, not {causes!r}.")
    return tuple(names)
