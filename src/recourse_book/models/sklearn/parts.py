"""The categories and the codes that one part of an estimator declares, in its library's way."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

MISSING, UNNAMED = "missing", "a special code"
# A part with none of these attributes declares nothing.
DECLARING = {
    *("categories_", "missing_values", "missing", "booster_", "cols"),
    *("special_codes", "feature_types_in_", "get_cat_feature_indices"),
}
# By a column's position: its categories, or None if the part does not list them.
# A `CategoricalIndex` stands for a column that it needs in that type, with its codes in order.
Categories = dict[int, pd.Index | None]


def markers_of(part: Any) -> dict[Any, str]:
    """The values, besides a gap, that a part reads as no quantity, and what each means."""
    codes = getattr(part, "special_codes", None)  # optbinning's: a list, or named lists
    if codes is not None:
        groups = codes if isinstance(codes, dict) else {UNNAMED: codes}
        return {code: str(name) for name in groups for code in np.ravel(groups[name]).tolist()}
    if getattr(part, "zero_as_missing", False):
        return {0: MISSING}
    marker = getattr(part, "missing_values", getattr(part, "missing", np.nan))
    return {} if pd.isna(marker) else {marker: MISSING}


def categories_of(part: Any, rows: pd.DataFrame) -> Categories:
    """The categories that a part was fitted on. `rows` are some that have reached it."""
    readers = {
        "get_booster": _xgboost,
        "booster_": _lightgbm,
        "get_cat_feature_indices": _catboost,
        "term_features_": _explainable_boosting,
        "user_splits": _optbinning,
        "cols": _category_encoders,
    }
    for sign, read in readers.items():
        if hasattr(part, sign):
            return read(part, rows)
    listed = vars(part).get("categories_", [])  # scikit-learn's encoders
    return {k: pd.Index(labels, dtype=object) for k, labels in enumerate(listed)}


def _xgboost(part: Any, _: pd.DataFrame) -> Categories:
    booster = part.get_booster()
    found: Categories = {
        k: None for k, kind in enumerate(booster.feature_types or []) if kind == "c"
    }
    with suppress(AttributeError, ValueError):  # it keeps a frame's labels, from version 3.1
        columns = booster.get_categories(export_to_arrow=True).to_arrow()
        for k, (_, kept) in enumerate(columns):
            if kept:
                found[k] = pd.CategoricalIndex(kept.to_pylist(), kept.to_pylist())
    return found


def _lightgbm(part: Any, rows: pd.DataFrame) -> Categories:
    dump = part.booster_.dump_model(num_iteration=1)
    codes = [dump["feature_infos"].get(name, {}).get("values") for name in dump["feature_names"]]
    found: Categories = {k: pd.Index(own).difference([-1]) for k, own in enumerate(codes) if own}
    # It keeps a frame's labels in the order of their columns, but not which columns they were.
    held = [set(column) for _, column in rows.items()]
    k = -1
    for labels in dump["pandas_categorical"] or []:
        likeness = [len(own & {*labels}) / len(own | {*labels}) for own in held]
        k = max(range(k + 1, len(held)), key=lambda c: (c in found) + likeness[c])
        found[k] = pd.CategoricalIndex(labels, labels)
    return found


def _catboost(part: Any, _: pd.DataFrame) -> Categories:
    return dict.fromkeys(part.get_cat_feature_indices())  # it keeps only the labels' hashes


def _explainable_boosting(part: Any, rows: pd.DataFrame) -> Categories:
    found: Categories = {}
    for k, kind in enumerate(part.feature_types_in_):
        if kind != "continuous":  # it keeps a level as text, even if that is a number
            are_numbers = rows.iloc[:, k].infer_objects().dtype.kind in "iuf"
            levels = pd.Index(list(part.bins_[k][0]))
            found[k] = pd.to_numeric(levels, errors="coerce").dropna() if are_numbers else None
    return found


def _optbinning(part: Any, rows: pd.DataFrame) -> Categories:
    if getattr(part, "dtype", None) != "categorical":
        return {}
    binned = [label for labels in part.splits for label in labels]
    special = [code for code in markers_of(part) if code in rows.to_numpy()]
    return {0: pd.Index([*binned, *special], dtype=object).unique()}


def _category_encoders(part: Any, _: pd.DataFrame) -> Categories:
    # Most of its encoders hold an `OrdinalEncoder`, which is then a part of its own.
    if not type(part).__module__.startswith("category_encoders") or hasattr(
        part, "ordinal_encoder"
    ):
        return {}
    place = list(part.feature_names_in_).index
    if type(part).__name__ != "OrdinalEncoder":
        return dict.fromkeys(map(place, part.cols))
    labels = {entry["col"]: list(entry["mapping"].keys()) for entry in part.mapping}
    return {place(name): pd.Index(labels[name], dtype=object).dropna() for name in labels}
