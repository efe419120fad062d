"""The categories and the codes that one part of an estimator declares, in its library's way."""

from contextlib import suppress

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

MISSING = "missing"
UNNAMED = "a special code"
# The attributes that may hold a marker, or scikit-learn's categories. `READERS` has the others'.
SIGNS = ("special_codes", "missing_values", "missing", "categories_")
# By a column's position: its categories, or None if the part does not list them.
# A `CategoricalIndex` stands for a column that it needs in that type, with its codes in order.
Categories = dict[int, pd.Index | None]


def declares(part: object) -> bool:
    """Whether this is a part that rows pass through, and which may declare something."""
    names = set(dir(part))
    takes_rows = names & {"transform", "predict_proba"} and not isinstance(part, pd.DataFrame)
    return bool(takes_rows and names & {*SIGNS, *READERS})


def markers_of(part: BaseEstimator) -> dict[float | str, str]:
    """The values, besides a gap, that a part reads as no quantity, and what each means."""
    codes = getattr(part, "special_codes", None)  # optbinning's: a list, or named lists
    if codes is not None:
        groups = codes if isinstance(codes, dict) else {UNNAMED: codes}
        meanings = {code: str(name) for name in groups for code in np.ravel(groups[name]).tolist()}
        # 0 comes last, as it is compared with the values that the other codes leave.
        return dict(sorted(meanings.items(), key=lambda pair: pair[0] == 0))
    if getattr(part, "zero_as_missing", False):
        return {0: MISSING}
    marker = getattr(part, "missing_values", getattr(part, "missing", np.nan))
    return {} if pd.isna(marker) else {marker: MISSING}


def categories_of(part: BaseEstimator, rows: pd.DataFrame) -> Categories:
    """The categories that a part was fitted on. `rows` are some that have reached it."""
    for sign, read in READERS.items():
        if hasattr(part, sign):
            return read(part, rows)
    listed = vars(part).get("categories_", [])  # scikit-learn's encoders
    return {k: pd.Index(labels, dtype=object) for k, labels in enumerate(listed)}


def _xgboost(part: BaseEstimator, _: pd.DataFrame) -> Categories:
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


def _lightgbm(part: BaseEstimator, rows: pd.DataFrame) -> Categories:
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


def _catboost(part: BaseEstimator, _: pd.DataFrame) -> Categories:
    return dict.fromkeys(part.get_cat_feature_indices())  # it keeps only the labels' hashes


def _explainable_boosting(part: BaseEstimator, rows: pd.DataFrame) -> Categories:
    found: Categories = {}
    for k, kind in enumerate(part.feature_types_in_):
        if kind != "continuous":  # it keeps a level as text, even if that is a number
            are_numbers = rows.iloc[:, k].infer_objects().dtype.kind in "iuf"
            levels = pd.Index(list(part.bins_[k][0]))
            found[k] = pd.to_numeric(levels, errors="coerce").dropna() if are_numbers else None
    return found


def _optbinning(part: BaseEstimator, rows: pd.DataFrame) -> Categories:
    if getattr(part, "dtype", None) != "categorical":
        return {}
    binned = [label for labels in part.splits for label in labels]
    special = [code for code in markers_of(part) if code in rows.to_numpy()]
    return {0: pd.Index([*binned, *special], dtype=object).unique()}


def _category_encoders(part: BaseEstimator, _: pd.DataFrame) -> Categories:
    # Most of its encoders hold an `OrdinalEncoder`, which is then a part of its own.
    if "category_encoders" not in type(part).__module__ or hasattr(part, "ordinal_encoder"):
        return {}
    place = list(part.feature_names_in_).index
    if type(part).__name__ != "OrdinalEncoder":
        return dict.fromkeys(map(place, part.cols))
    labels = {entry["col"]: list(entry["mapping"].keys()) for entry in part.mapping}
    return {place(name): pd.Index(labels[name], dtype=object).dropna() for name in labels}


# By an attribute that gives the library away.
READERS = {
    "get_booster": _xgboost,
    "booster_": _lightgbm,
    "get_cat_feature_indices": _catboost,
    "term_features_": _explainable_boosting,
    "user_splits": _optbinning,
    "cols": _category_encoders,
}
