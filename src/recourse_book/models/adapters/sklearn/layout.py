"""The columns, in the order and the spelling, on which an estimator was fitted."""

from contextlib import suppress
from itertools import combinations, islice

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from recourse_book.data.dataset import Dataset
from recourse_book.models.adapters.favourable import agreement, plain
from recourse_book.models.adapters.probes import Probes

KEEPING_NAMES = ("feature_names_in_", "feature_names_", "variable_names")
SWAPS = 256
ROWS_A_CLASS = 150
LEAST_GAIN = 0.1  # in area under the curve, for the best of all the swaps
GREATEST_P_VALUE = 1e-5


class Layout:
    """Lays a frame out for these steps.

    Attributes:
        names: Our columns that they read, in their order, with their names for them.
        absent: What they were fitted on, and the table lacks.
        is_named: Whether any of them remembers the columns' names.
        labels: For a column whose labels they know in another form, that form of each.
    """

    def __init__(self, steps: list[BaseEstimator], data: Dataset) -> None:
        self.steps = steps
        self.labels: dict[str, pd.Series] = {}
        # A step of the user's own may remember no names, and hand its columns on as they come.
        first = next((k for k, step in enumerate(steps) if _names(step)), 0)
        fitted_on = _names(steps[first])
        everything = {name: name for name in data.schema.names}
        spellings = {plain(name): name for name in everything}
        ours = {name: everything.get(name, spellings.get(plain(name))) for name in fitted_on}
        self.absent = [name for name in ours if ours[name] is None]
        self.names = {own: name for name, own in ours.items() if own} or everything
        self.is_named = bool(fitted_on)
        self.as_array = hasattr(steps[0], "n_features_in_") and not _names(steps[0])
        if first == 0:
            return
        for names in (self.names, everything | self.names, everything):
            self.names = names
            with suppress(Exception):
                arrived = self.transform(data.train.head(), first).columns
                if list(map(plain, arrived)) == list(map(plain, fitted_on)):
                    return
        raise ValueError(
            f"The {type(steps[first]).__name__} was fitted on the columns {fitted_on}, and the "
            "steps before it do not make those from the table's. Give the table those columns, "
            "in that order."
        )

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame | np.ndarray:
        frame = frame[list(self.names)].copy(deep=False)
        for name, forms in self.labels.items():
            frame[name] = forms.reindex(frame[name]).set_axis(frame.index)
        if not self.as_array:
            return frame.set_axis(list(self.names.values()), axis=1)
        is_numeric = all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
        return frame.to_numpy(dtype=float, na_value=np.nan) if is_numeric else frame.to_numpy()

    def transform(self, frame: pd.DataFrame, step: int = -1) -> pd.DataFrame:
        """What reaches a step: a frame, an array or a sparse matrix."""
        rows = self(frame)
        for earlier in self.steps[:step]:
            if hasattr(earlier, "transform"):  # a resampler has none: it acts only in fitting
                rows = earlier.transform(rows)
        if rows.shape[0] != len(frame):
            raise ValueError("The preprocessing drops rows.")
        return rows


def require_order(probes: Probes) -> None:
    """Refuse a model without names if it tells the labels apart far better with two swapped."""
    kept = np.hstack([np.flatnonzero(probes.labels == side)[:ROWS_A_CLASS] for side in (0, 1)])
    pairs = [(0, 0), *islice(combinations(np.flatnonzero(probes.slides).tolist(), 2), SWAPS)]
    rows = [probes.sample[kept] for _ in pairs]
    for swapped, (a, b) in zip(rows, pairs, strict=True):
        swapped[:, [a, b]] = swapped[:, [b, a]]
    scores = probes.ask(np.vstack(rows)).reshape(len(pairs), -1).T
    auc, p_value = agreement(scores, probes.labels[kept])
    skill = np.abs(auc - 0.5)  # it may score a risk
    is_clear = np.minimum(p_value, 1 - p_value) < GREATEST_P_VALUE
    gain = np.nan_to_num(skill - skill[0]) * is_clear
    if gain.max() > LEAST_GAIN:
        a, b = (probes.schema.names[j] for j in pairs[gain.argmax()])
        raise ValueError(
            f"The model remembers no column names, and does far better with {a!r} and {b!r} "
            "swapped. Put the table's columns in the model's order, or fit it on a DataFrame."
        )


def _names(step: BaseEstimator) -> list[str]:
    """The names of the columns that a step was fitted on, if it remembers any."""
    step = getattr(step, "binning_process_", step)
    kept = (getattr(step, name) for name in KEEPING_NAMES if hasattr(step, name))
    names = list(next(kept, []))
    prefix = "Column_" if hasattr(step, "feature_names_in_") else ""
    # LightGBM, CatBoost and InterpretML invent names for an array's columns.
    is_made_up = names == [f"{prefix}{j}" for j in range(len(names))] or "feature_0000" in names
    return [] if is_made_up else names
