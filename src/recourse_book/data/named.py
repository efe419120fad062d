"""A named data set, from its table and its file in `descriptions/`.

Such a file holds what a lender writes in a parameter file: `target`, `favourable`, `plain_names`,
`levels` and `constraints`. Its features are the columns of `plain_names`, in that order. It may add
`special_codes`, and under `other_meanings` the columns in which a code means something else.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import pandas as pd

from recourse_book.data.constraints import as_constraints
from recourse_book.data.dataset import Dataset, make_dataset
from recourse_book.data.feature import Feature
from recourse_book.data.schema import Schema
from recourse_book.util.plain_yaml import read_yaml

PACKAGE = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Description:
    """What is known of a data set besides its rows."""

    name: str
    title: str
    target: str
    favourable: str
    plain_names: dict[str, str]
    constraints: dict[str, object]
    levels: dict[str, list[object]] = field(default_factory=dict)
    special_codes: dict[str, str] = field(default_factory=dict)
    other_meanings: dict[str, dict[str, str]] = field(default_factory=dict)

    def dataset(self, table: pd.DataFrame, seed: int) -> Dataset:
        """The table, split by the seed."""
        data = make_dataset(
            table[list(self.plain_names)],
            table[self.target],
            self.favourable,
            seed=seed,
            levels=self.levels,
            plain_names=self.plain_names,
            special_codes=_by_number(self.special_codes),
            name=self.name,
            title=self.title,
            constraints=as_constraints(self.constraints),
        )
        return replace(data, schema=Schema([self._with_own_meanings(f) for f in data.schema]))

    def _with_own_meanings(self, feature: Feature) -> Feature:
        meanings = self.special_codes | self.other_meanings.get(feature.name, {})
        return replace(feature, special_codes=_by_number(meanings))


@cache
def description(name: str) -> Description:
    return Description(name, **read_yaml(PACKAGE / "data" / "descriptions" / f"{name}.yml"))


def bundled(file: str) -> pd.DataFrame:
    """A table that ships with the book."""
    in_wheel = PACKAGE / "_book" / "data" / file
    in_checkout = PACKAGE.parents[1] / "data" / file
    return pd.read_csv(in_wheel if in_wheel.exists() else in_checkout)


def _by_number(meanings: dict[str, str]) -> dict[int, str]:
    return {int(code): meaning for code, meaning in meanings.items()}
