"""The features of a table, and the three forms that its rows take.

frame    a DataFrame in the data's own units
numbers  floats, a column a feature; a category is its level's position; NaN is missing
inputs   what a network reads: quantities scaled to [0, 1], then a one-hot block for each
         unordered category, then a flag for each feature that can be missing
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.feature import Feature
from recourse_book.util.validation import require_choice


class Schema:
    """A sequence of features. `schema[name]` is one of them."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = tuple(features)
        self.names = [feature.name for feature in features]
        self.minimum = np.array([feature.minimum for feature in features])
        self.scale = np.array([feature.scale for feature in features])
        self.unordered = np.array([feature.kind == "unordered" for feature in features])
        self.quantities = np.flatnonzero(~self.unordered)
        self.flagged = np.flatnonzero([feature.has_missing for feature in features])
        self.one_hots: dict[int, slice] = {}
        end = len(self.quantities)
        for j in np.flatnonzero(self.unordered).tolist():
            self.one_hots[j] = slice(end, end + len(features[j].levels))
            end = self.one_hots[j].stop
        self.width = end + len(self.flagged)
        self._positions = {name: j for j, name in enumerate(self.names)}

    def __iter__(self) -> Iterator[Feature]:
        return iter(self.features)

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, name: str) -> Feature:
        return self.features[self.position(name)]

    def position(self, name: str) -> int:
        """The feature's column, or an error that suggests the nearest name."""
        if not isinstance(name, str) or name not in self._positions:
            require_choice("feature", name, self.names)
        return self._positions[name]

    def to_numbers(self, frame: pd.DataFrame) -> np.ndarray:
        """A frame's features as numbers. Columns are found by name, and others are ignored."""
        if not isinstance(frame, pd.DataFrame):
            raise ValueError(
                f"Expected a pandas DataFrame, not {type(frame).__name__}. For one row, pass "
                "frame.loc[[label]]; for another library's frame, frame.to_pandas()."
            )
        if frame.columns.inferred_type != "string":  # as `load_table` names numbered columns
            frame = frame.rename(columns=str)
        if absent := [name for name in self.names if name not in frame.columns]:
            raise ValueError(f"The rows lack the features {absent}. Add those columns.")
        if repeated := set(frame.columns[frame.columns.duplicated()]) & set(self.names):
            raise ValueError(f"Duplicate column names: {sorted(repeated)}. Keep one of each.")
        return np.stack([f.to_numbers(frame[f.name]) for f in self.features]).T

    def to_frame(
        self, numbers: np.ndarray, index: Any = None, *, continuous: bool | np.ndarray = False
    ) -> pd.DataFrame:
        """Numbers in the data's units and types, but floats where (by column) `continuous`."""
        columns, floats = {}, np.broadcast_to(continuous, len(self))
        for feature, column, is_float in zip(self.features, numbers.T, floats, strict=True):
            values = feature.to_values(column, continuous=is_float)
            is_plain = isinstance(values, np.ndarray)  # a Series costs more than a small prediction
            columns[feature.name] = values if is_plain else pd.Series(values, dtype=values.dtype)
        frame = pd.DataFrame(columns)
        return frame if index is None else frame.set_axis(index)

    def to_exact_frame(self, numbers: np.ndarray) -> pd.DataFrame:
        """`to_frame` with nothing rounded: a whole-number column that holds a fraction is float."""
        whole = np.array([feature.kind == "whole" for feature in self.features])
        return self.to_frame(numbers, continuous=whole & (numbers % 1 > 0).any(axis=0))

    def to_inputs(self, numbers: np.ndarray) -> np.ndarray:
        """Numbers as a network reads them."""
        missing = np.isnan(numbers[:, self.flagged])
        filled = numbers
        if len(self.flagged):
            filled = np.where(np.isnan(numbers), [f.median for f in self.features], numbers)
        scaled = (filled - self.minimum) / self.scale
        if self.width == len(self.quantities):
            return scaled
        blocks = [numbers[:, [j]] == np.arange(len(self.features[j].levels)) for j in self.one_hots]
        return np.hstack([scaled[:, self.quantities], *blocks, missing])

    def changes(
        self, before: np.ndarray, after: np.ndarray, scale: np.ndarray | None = None
    ) -> np.ndarray:
        """The size of each change: |Δ| ÷ scale, by default the range, or 1 for a new category."""
        sizes = np.abs(after - before) / (self.scale if scale is None else scale)
        if len(self.flagged):
            sizes = np.where(np.isnan(sizes), np.isnan(before) != np.isnan(after), sizes)
        return np.where(self.unordered, sizes > 0, sizes) if self.one_hots else sizes

    def holds_code(self, numbers: np.ndarray) -> np.ndarray:
        """Where a value is a special code."""
        found = np.zeros(numbers.shape, dtype=bool)
        for j, feature in enumerate(self.features):
            for code in feature.special_codes:
                found[:, j] |= numbers[:, j] == code
        return found

    def is_stuck(self, numbers: np.ndarray, *, continuous: bool = False) -> np.ndarray:
        """Where a value is missing or a special code. The paper's setting knows no codes."""
        return np.isnan(numbers) | (self.holds_code(numbers) & (not continuous))

    def describe(self) -> pd.DataFrame:
        """A row a feature: its plain name, kind, and range or levels."""

        def values(feature: Feature) -> str:
            if feature.is_category:
                joint = " < " if feature.kind == "ordered" else ", "
                more = f" … ({len(feature.levels)} levels)" if len(feature.levels) > 10 else ""
                return joint.join(map(str, feature.levels[:10])) + more
            return f"{feature.least_real:,.10g} to {feature.maximum:,.10g}"

        rows = [(f.label, f.kind, values(f)) for f in self.features]
        return pd.DataFrame(rows, index=self.names, columns=["label", "kind", "values"])
