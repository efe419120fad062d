"""A table with its labels, its split and its schema."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from recourse_book.data.actions import Controls
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.data.feature import Feature, Kind, default_kind, default_levels
from recourse_book.data.schema import Schema
from recourse_book.util.validation import require_seed

TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table that is ready for a model.

    Attributes:
        features: Every row, in the data's own units, with its index and without the target.
        labels: True where the outcome was favourable.
        train: Four fifths of `features`, drawn with the seed and stratified by label.
        test: The other fifth. Where a test table was given, these are the two tables.
        schema: Each feature's kind, range and plain name.
        outcomes: The target column as it was read.
        favourable: The target's favourable value.
        name: `heloc`, `german`, `adult`, `taiwan`, or a name for the user's table.
        title: The name that a reader sees.
        constraints: What applies to all advice, unless a call lifts it.
        notices: What was done to the table, in sentences.
        dummies: The groups of columns that each stand for one category. They always apply.
        guesses: Those of the `constraints` that were guessed from the table. They shape advice,
            but no proof that there is none rests on them.
        reread: Where rows were left out for an outcome such as `NA`, loads the table again, with
            those counted as unfavourable.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> data.schema["savings"].kind, data.favourable
        ('ordered', 'good')
    """

    features: pd.DataFrame
    labels: pd.Series
    train: pd.DataFrame
    test: pd.DataFrame
    schema: Schema
    outcomes: pd.Series
    favourable: Any
    name: str = "table"
    title: str = "your table"
    constraints: Constraints = field(default_factory=Constraints)
    notices: tuple[str, ...] = ()
    dummies: Constraints = field(default_factory=Constraints)
    guesses: Constraints = field(default_factory=Constraints)
    reread: Callable[..., "Dataset"] | None = None

    def limits(self, constraints: Constraints | None = None, lift: Lift = ()) -> Constraints:
        """What binds a call: the data set's own limits but for those in `lift`, and the call's."""
        # That a row holds one level of a category is a fact of the table, and no call's choice.
        own = self.constraints.without(lift, self.schema) & self.dummies
        return own if constraints is None else own.under(constraints, self.schema)

    @cached_property
    def controls(self) -> Controls:
        """Like `schema`, with a column more for each of the data set's actions."""
        return self.constraints.controls(self.schema)

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the column names, values and labels."""
        digest = hashlib.sha256(repr(self.schema.names).encode())
        for part in (self.features, self.labels):
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        return f"<Dataset {self.title}: {len(self.features):,} rows, {len(self.schema)} features>"


def make_dataset(
    features: pd.DataFrame,
    outcomes: pd.Series,
    favourable: Any,
    *,
    seed: int = 0,
    kinds: Mapping[str, Kind] | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    plain_names: Mapping[str, str] | None = None,
    special_codes: Mapping[int, str] | None = None,
    n_test: int = 0,
    **description: Any,
) -> Dataset:
    """Split a clean, typed table with a unique index, and measure its features.

    A column with `levels` is an ordered category unless `kinds` says otherwise. With `n_test`,
    the last so many rows are the test rows.
    """
    require_seed(seed)
    kinds, levels, plain_names = kinds or {}, levels or {}, plain_names or {}
    labels = (outcomes == favourable).astype(bool)
    if n_test:
        train, test = features.iloc[:-n_test], features.iloc[-n_test:]
    else:
        shuffler = np.random.RandomState(np.random.MT19937(seed))
        train, test = train_test_split(
            features, test_size=TEST_SHARE, stratify=labels, random_state=shuffler
        )

    def measure(name: str) -> Feature:
        column = features[name]
        kind = kinds.get(name) or ("ordered" if name in levels else default_kind(column))
        codes = dict(special_codes or {})
        feature = Feature(name, kind, plain_names.get(name, name), column.dtype, (), codes)
        feature = replace(feature, has_plain_name=name in plain_names)
        gaps = column[column.isna()]
        if len(gaps):
            feature = replace(feature, has_missing=True, missing=gaps.iloc[0])
        if feature.is_category:
            feature = replace(feature, levels=tuple(levels.get(name) or default_levels(column)))
        return feature.measured(feature.to_numbers(train[name]))

    schema = Schema([measure(name) for name in features.columns])
    return Dataset(features, labels, train, test, schema, outcomes, favourable, **description)
