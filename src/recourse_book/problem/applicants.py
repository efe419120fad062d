"""What a call gives for each of its applicants: one thing for all, or one by label."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recourse_book.data.actions import Controls
from recourse_book.data.constraints import Constraints

T = TypeVar("T")
ByLabel: TypeAlias = T | Mapping[Any, T]
Order: TypeAlias = ByLabel[Sequence[str]] | None
Shared = list[tuple[np.ndarray, Constraints]]  # some applicants' rows, and the limits they share


def for_each(name: str, given: ByLabel[T], labels: pd.Index) -> list[T]:
    """An argument that is one for all, or `{applicant's label: ...}`, as an entry an applicant."""
    if not isinstance(given, Mapping):
        return [given] * len(labels)
    for label in labels:
        if label not in given:
            one = name.title() if name in ("cost", "constraints") else "list"
            raise ValueError(
                f"{name} has no entry for applicant {label!r}. A mapping needs every applicant's "
                f"label. Or give one {one} for all."
            )
    return [given[label] for label in labels]


def sharing(labels: pd.Index, **arguments: object) -> list[tuple[Any, ...]]:
    """The rows that were given the same things, followed by those things.

    With no applicants there is still one entry, so that the arguments get checked.
    """
    if labels.empty:
        return [
            (np.arange(0), *(None if isinstance(a, Mapping) else a for a in arguments.values()))
        ]
    given = list(zip(*(for_each(name, a, labels) for name, a in arguments.items()), strict=True))
    alike: dict[tuple[int, ...], list[int]] = {}
    for row, own in enumerate(given):
        alike.setdefault(tuple(map(id, own)), []).append(row)
    return [(np.array(rows), *given[rows[0]]) for rows in alike.values()]


def by_applicant(shared: Shared, read: Callable[[Constraints], ArrayLike]) -> np.ndarray:
    """What `read` finds in each applicant's limits, as a row an applicant."""
    found = np.concatenate(
        [np.repeat([read(limits)], len(rows), axis=0) for rows, limits in shared]
    )
    return found[np.concatenate([rows for rows, _ in shared]).argsort()]


def or_default(name: str, given: T | None, default: T) -> T:
    kind = type(default)
    if not isinstance(given, kind | None):
        hint = " For a list of features, use Cost.from_order." if name == "cost" else ""
        raise ValueError(
            f"{name} must be a {kind.__name__}, or one for each applicant's label.{hint}"
        )
    return default if given is None else given


def acts_for(limits: Constraints, schema: Controls) -> dict[str, str]:
    """The features that only one action moves. In an order or a cost, each stands for it."""
    return {name: by[0] for name, by in limits.movers(schema.table).items() if len(by) == 1}
