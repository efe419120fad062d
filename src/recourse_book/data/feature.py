"""One column of a table: its kind, its range, and its values as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from recourse_book.util.validation import suggest

Kind = Literal["real", "whole", "ordered", "unordered"]
KINDS: tuple[Kind, ...] = ("real", "whole", "ordered", "unordered")
LIKELY_CODE = "a code, and not a quantity"  # the meaning of a special code that was only guessed
GAP = 5  # a wild value lies this many ranges beyond the ordinary ones


@dataclass(frozen=True)
class Feature:
    """A feature. A category's number is the position of its level in `levels`.

    Attributes:
        name: The column's name.
        kind: `real`, `whole`, `ordered` or `unordered`.
        label: The plain name that a reader sees.
        dtype: The column's type, which counterfactuals keep where it can hold them.
        levels: A category's levels, lowest first where they are ordered.
        special_codes: Values that are not quantities, with their meanings.
        has_missing: Whether any row of the table lacks a value.
        minimum: The least number in the training rows, wild values apart.
        maximum: The greatest.
        least_real: The least that is not a special code.
        median: The training median, which stands in for a missing value.
        trained_levels: The positions of the levels that advice may propose: the training rows'.
        spread: From the 5th to the 95th percentile of the real training values, or else `scale`.
        extremes: Where `minimum` and `maximum` leave out wild values, the ends with those.
        has_plain_name: Whether somebody gave it its `label`.
        missing: What stands for a missing value in a column of Python objects.
    """

    name: str
    kind: Kind
    label: str
    dtype: Any
    levels: tuple[Any, ...] = ()
    special_codes: Mapping[int, str] = field(default_factory=dict)
    has_missing: bool = False
    minimum: float = 0.0
    maximum: float = 0.0
    least_real: float = 0.0
    median: float = 0.0
    trained_levels: tuple[int, ...] = ()
    spread: float = 0.0
    extremes: tuple[float, float] | None = None
    has_plain_name: bool = field(default=False, compare=False)
    missing: Any = field(default=np.nan, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "spread", self.spread or self.scale)

    @property
    def is_category(self) -> bool:
        """Whether the values are levels, ordered or not."""
        return self.kind in ("ordered", "unordered")

    @property
    def is_constant(self) -> bool:
        """Whether the training rows all hold one value. Such a feature cannot change."""
        return self.maximum == self.minimum

    @property
    def is_quantity(self) -> bool:
        """Whether it holds numbers, and more than one."""
        return not (self.is_category or self.is_constant)

    def measured(self, numbers: np.ndarray) -> Self:
        """The feature with the range, median and spread of these training numbers."""
        known = numbers[~np.isnan(numbers)]
        real = known[~np.isin(known, list(self.special_codes))]
        if not len(real):
            return self
        return replace(
            self,
            minimum=float(known.min()),
            maximum=float(known.max()),
            least_real=float(real.min()),
            median=float(np.quantile(real, 0.5, method="lower")),
            trained_levels=tuple(map(int, np.unique(real))) if self.is_category else (),
            spread=0.0
            if self.kind == "unordered"
            else float(np.ptp(np.quantile(real, [0.05, 0.95]))),
        )

    @property
    def scale(self) -> float:
        """What a change is divided by: the training range."""
        return 1.0 if self.is_constant or self.kind == "unordered" else self.maximum - self.minimum

    @property
    def precision(self) -> float:
        """How far apart a float32 real column's ordinary values must lie. 0 for any other."""
        largest = min(max(-self.minimum, self.maximum), abs(self.median) + self.scale)
        return float(np.spacing(np.float32(largest))) if self._is_single else 0.0

    @property
    def _is_single(self) -> bool:
        return self.kind == "real" and getattr(self.dtype, "numpy_dtype", self.dtype) == "float32"

    def is_wild(self, value: float) -> bool:
        """Whether a number lies so far outside the range that it is likelier a code or a slip."""
        distance = max(self.minimum - value, value - self.maximum)
        return self.is_quantity and distance > GAP * self.scale

    def rounded(self, numbers: np.ndarray) -> np.ndarray:
        """The nearest numbers that a float32 real column can hold. Any other's are unchanged."""
        if not self._is_single:
            return numbers
        with np.errstate(over="ignore"):
            single = np.asarray(numbers).astype("float32")
        return np.where(np.isfinite(single), single.astype(float), numbers)

    def to_numbers(self, column: pd.Series) -> np.ndarray:
        """The column as floats, with NaN where a value is missing."""
        numbers = self._positions(column) if self.is_category else self._quantities(column)
        if not self.has_missing and np.isnan(numbers).any():
            row = column.index[np.isnan(numbers)].tolist()[0]
            raise ValueError(
                f"{self.name!r} is missing in row {row!r}, but never in the table, so the model "
                "has no treatment for that. Fill in the value."
            )
        return numbers

    def to_values(self, numbers: np.ndarray, *, continuous: bool = False) -> Any:
        """The inverse of `to_numbers`, in the column's type, or a wider one if they need it."""
        if self.is_category:
            positions = np.nan_to_num(np.rint(numbers), nan=-1).astype(int)
            if pd.api.types.is_object_dtype(self.dtype):
                return pd.array([*self.levels, self.missing], dtype=object).take(positions)
            levels = pd.Series(list(self.levels), dtype=self.dtype).array
            return levels.take(positions, allow_fill=bool((positions < 0).any()))
        if continuous:
            return numbers
        values = np.rint(numbers) if self.kind == "whole" else numbers
        if isinstance(self.dtype, np.dtype):
            return values.astype(_type_that_holds(values, self.dtype))
        own = getattr(self.dtype, "numpy_dtype", np.dtype(float))
        held = _type_that_holds(values[~np.isnan(values)], own)
        return pd.Series(values).astype(self.dtype if held == own else held.name.title()).array

    def _positions(self, column: pd.Series) -> np.ndarray:
        positions = pd.Index(self.levels, dtype=object).get_indexer(column.astype(object))
        unseen = column[positions < 0].dropna()
        if len(unseen):
            row, value = next(iter(unseen.items()))
            raise ValueError(
                f"In row {row!r}, {self.name!r} has the unseen category {value!r}. "
                + suggest(value, self.levels)
            )
        return np.where(positions < 0, np.nan, positions)

    def _quantities(self, column: pd.Series) -> np.ndarray:
        try:
            numbers = pd.to_numeric(column).to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.name!r} must hold numbers: {error}.") from error
        if np.isinf(numbers).any():
            raise ValueError(f"{self.name!r} holds an infinite value. Replace it with a number.")
        return numbers


def _type_that_holds(values: np.ndarray, own: np.dtype) -> np.dtype:
    # Half precision is too coarse for any model's arithmetic.
    narrow = [own, np.dtype("int64")] if own.kind in "iu" else [own] if own == "float32" else []
    with np.errstate(invalid="ignore", over="ignore"):
        holding = (t for t in narrow if np.array_equal(values.astype(t), values, equal_nan=True))
        return next(holding, np.dtype(float))


def default_kind(column: pd.Series) -> Kind:
    """The kind that a typed column suggests."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordered" if column.dtype.ordered else "unordered"
    if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
        return "unordered"
    numbers = column.dropna().to_numpy(dtype=float)
    return "whole" if (numbers == np.rint(numbers)).all() else "real"


def default_levels(column: pd.Series) -> Sequence[Any]:
    """A category's levels: those that its type declares, or else its values, sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype.categories.tolist()
    values = column.dropna().drop_duplicates().tolist()
    return sorted(values, key=None if pd.api.types.is_numeric_dtype(column) else str)
