"""What each change is worth to its applicant: its weight, its scale and its place in the order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recourse_book.data.actions import Controls
from recourse_book.data.constraints import Constraints
from recourse_book.problem.applicants import ByLabel, Order, Shared, acts_for, or_default, sharing
from recourse_book.problem.cost import Cost, require_once


@dataclass(frozen=True, eq=False)
class Prices:
    """The arrays have a row an applicant, and a column a feature.

    Attributes:
        weights: What a change of size 1 costs.
        scale: The change that has size 1.
        rank: A feature's place in the order, from 0, or the number of features if it has none.
        ranked: What is in the order.
        dropped: What left the order because it holds a special code or is missing.
        has_order: Whether the applicants gave an order.
    """

    weights: np.ndarray
    scale: np.ndarray
    rank: np.ndarray
    ranked: np.ndarray
    dropped: np.ndarray
    has_order: bool


def prices_for(
    schema: Controls,
    stuck: np.ndarray,
    labels: pd.Index,
    shared: Shared,
    order: Order,
    cost: ByLabel[Cost] | None,
) -> Prices:
    """Read each applicant's cost and order."""
    d = len(schema)
    weights = np.zeros(stuck.shape)
    scale = np.zeros(stuck.shape)
    rank = np.full(stuck.shape, d)
    for rows, limits in shared:
        actions = acts_for(limits, schema)
        if order is not None:
            for some, names in sharing(labels[rows], order=order):
                rank[rows[some]] = _ranks(names if len(some) else names or (), schema, limits)
        for some, given in sharing(labels[rows], cost=cost):
            own = or_default("cost", given, Cost())
            weights[rows[some]] = own.weights_for(schema, actions)
            scale[rows[some]] = own.scale_for(schema, actions)

    # What is stuck leaves the order, and the rest move up.
    ranked = (rank < d) & ~stuck
    dropped = (rank < d) & stuck
    places = np.where(ranked, rank, d).argsort(axis=1, kind="stable").argsort(axis=1)
    return Prices(weights, scale, np.where(ranked, places, d), ranked, dropped, order is not None)


def _ranks(names: Iterable[str], schema: Controls, limits: Constraints) -> np.ndarray:
    """Each column's place in one order. An action takes the first place of any of its features."""
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
        raise ValueError(
            f"An order is a list of feature names, most preferred first, not {names!r}."
        )
    actions = acts_for(limits, schema)
    followed: Mapping[str, object] = limits.movers(schema.table) | dict(limits.derived)
    row = np.full(len(schema), len(schema))
    listed = [schema[name].name for name in names]
    require_once(listed)
    for place, given in enumerate(listed):
        name = actions.get(given, given)
        if name in limits.frozen or name in followed:
            frozen = f"is frozen. {limits.reasons.get(name, '')}".strip()
            why = frozen if name in limits.frozen else f"only follows from {followed[name]!r}."
            raise ValueError(
                f"{name!r} is in the order, but it {why} Take it out of the order, or if that "
                f"limit is the data set's, pass lift={[name]}."
            )
        j = schema.position(name)
        row[j] = min(row[j], place)
    return row
