"""A named data set, from its table and its description in the book's folder `data/`.

A description is a parameter file, as a lender writes one. Its features are the columns of
`plain_names`, in that order. HELOC's adds `special_codes`, and under `other_meanings` the columns
in which a code means something else.
"""

from dataclasses import dataclass, field, replace
from functools import cache

import pandas as pd

from recourse_book.data.constraints import as_constraints
from recourse_book.data.dataset import Dataset, make_dataset
from recourse_book.data.feature import Feature, Kind
from recourse_book.data.schema import Schema
from recourse_book.data.settings import DATA_FOLDER, TITLES
from recourse_book.util.plain_yaml import read_yaml


@dataclass(frozen=True, kw_only=True)
class Description:
    """What is known of a data set besides its rows."""

    name: str
    dataset: str = ""
    target: str
    favourable: object
    plain_names: dict[str, str]
    constraints: dict[str, object]
    wording: dict[str, dict[object, object]]
    kinds: dict[str, Kind] = field(default_factory=dict)
    levels: dict[str, list[object]] = field(default_factory=dict)
    # These two speak to the reader of a lender's table, which guesses. Nothing is guessed here.
    ignore: object = None
    lift: object = None
    special_codes: dict[str, str] = field(default_factory=dict)
    other_meanings: dict[str, dict[str, str]] = field(default_factory=dict)

    def load(self, seed: int, table: pd.DataFrame | None = None) -> Dataset:
        """The table, split by the seed. Left out, it is the one that ships with the book."""
        if table is None:
            table = pd.read_csv(DATA_FOLDER / self.dataset, na_values="?")
        data = make_dataset(
            table[list(self.plain_names)],
            table[self.target],
            self.favourable,
            seed=seed,
            kinds=self.kinds,
            levels=self.levels,
            plain_names=self.plain_names,
            special_codes=_by_number(self.special_codes),
            name=self.name,
            title=TITLES[self.name],
            constraints=as_constraints(self.constraints),
        )
        return replace(data, schema=Schema([self._with_own_meanings(f) for f in data.schema]))

    def _with_own_meanings(self, feature: Feature) -> Feature:
        meanings = self.special_codes | self.other_meanings.get(feature.name, {})
        return replace(feature, special_codes=_by_number(meanings))


@cache
def description(name: str) -> Description:
    return Description(name=name, **read_yaml(DATA_FOLDER / f"{name}.yml"))


def load_adult(*, seed: int = 0) -> Dataset:
    """Load Becker and Kohavi's 48,842 records of the 1994 US census. `seed` draws the split.

    The favourable outcome is an income over $50,000 a year, and not a loan.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_adult()
        >>> [feature.name for feature in data.constraints.free(data.schema)]
        ['capital_gain', 'hours_per_week', 'study']
    """
    return description("adult").load(seed)


def load_taiwan_credit(*, seed: int = 0) -> Dataset:
    """Load Yeh's 30,000 holders of credit cards in Taiwan, from 2005. `seed` draws the split.

    The favourable outcome is that the next month's payment was made.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_taiwan_credit()
        >>> [feature.name for feature in data.constraints.free(data.schema)]
        ['pay_on_time', 'pay_extra']
    """
    return description("taiwan").load(seed)


def _by_number(meanings: dict[str, str]) -> dict[int, str]:
    return {int(code): meaning for code, meaning in meanings.items()}
