"""The categories and the missing marker that an estimator's parts declare, however nested.

Rows are sent through a copy whose parts are watched. Their columns are shuffled apart, so what
arrives at a part repeats itself as its own source alone does.
"""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.sparse import issparse

from recourse_book.data.dataset import Dataset
from recourse_book.data.feature import LIKELY_CODE, Feature
from recourse_book.data.schema import Schema
from recourse_book.data.tables.notices import key
from recourse_book.models.favourable import plain
from recourse_book.models.sklearn.layout import Layout
from recourse_book.models.sklearn.parts import DECLARING, MISSING, categories_of, markers_of

MOST_VALUES = 1000
MOST_IGNORED = 0.05  # of the training rows: more than a rare level that the fit happened to miss
NEAR_ZERO = (
    0.25  # of a column's range: a 0 that lies no further from its other values is one of them
)


def declared(estimator: Any, layout: Layout, data: Dataset) -> tuple[Dataset, dict[int, Any]]:
    """The data with its markers as special codes, and by column position the only values known.

    Labels that the estimator knows in another form are added to the layout.
    """
    parts: dict[int, Any] = {}  # deepcopy lists every part
    watched, seen = deepcopy(estimator, parts), list[tuple[Any, pd.DataFrame]]()

    def watch(part: Any, method: Any, *given: Any, **named: Any) -> Any:
        rows, *_ = *given, *named.values()
        seen.append((part, pd.DataFrame(rows.toarray() if issparse(rows) else rows)))
        return method(*given, **named)

    estimators = [p for p in parts.values() if {"transform", "predict_proba"} & {*dir(p)}]
    declaring = [p for p in estimators if DECLARING & {*dir(p)} and not isinstance(p, pd.DataFrame)]
    for part in declaring:
        name = "transform" if hasattr(part, "transform") else "predict_proba"
        setattr(part, name, partial(watch, part, getattr(part, name, None)))
    features, random = list(data.schema), np.random.default_rng(0)
    values, known = [_values(feature, data) for feature in features], dict[int, np.ndarray]()
    for _ in declaring:  # a strict part hides those after it, until it is given what it knows
        tried = [known.get(j, own) for j, own in enumerate(values)]
        rows = np.stack([random.permutation(np.resize(v, 2 * MOST_VALUES)) for v in tried]).T
        sources = {_pattern(rows[:, j]): j for j in range(len(tried)) if len(tried[j]) > 1}
        frame, is_through = data.schema.to_frame(rows), False
        with suppress(Exception), parallel_config(backend="sequential"):
            watched.predict_proba(layout(frame))
            is_through = True
        for part, arrived in seen:
            listed, markers = categories_of(part, arrived), markers_of(part)
            for k, (_, column) in enumerate(arrived.items()):
                if (j := sources.get(_pattern(column))) is None:
                    continue
                feature, found = features[j], known.get(j)
                is_as_sent = column.tolist() == frame[feature.name].tolist()
                # 0 comes last, as it is compared with what the other codes leave.
                for marker in sorted(markers, key=lambda code: code == 0) if is_as_sent else ():
                    if marker in feature.levels:
                        kept = tried[j] if found is None else found
                        found = np.setdiff1d(kept, feature.levels.index(marker))
                    elif not feature.is_category:
                        features[j] = _with_code(features[j], marker, markers[marker], data)
                if k in listed:
                    labels = listed[k]
                    if labels is None:  # it takes any label, so the training rows' are kept to
                        is_trained = np.isin(
                            rows[:, j], feature.to_numbers(data.train[feature.name])
                        )
                        labels = pd.Index(column[is_trained].unique().tolist())
                    if is_as_sent:
                        column = _respell(feature, column, labels, layout, data)
                    own = _known(feature, rows[:, j], column, labels)
                    found = own if found is None else np.intersect1d(found, own)
                if found is not None and len(found):
                    known[j] = found
        seen.clear()
        if is_through:
            break
    if tuple(features) != data.schema.features:
        data = replace(data, schema=Schema(features))
    return data, {j: v for j, v in sorted(known.items()) if len(v) != len(features[j].levels)}


def _pattern(column: Any) -> bytes:
    return pd.factorize(column)[0].tobytes()


def _values(feature: Feature, data: Dataset) -> np.ndarray:
    if feature.is_category:
        return np.arange(len(feature.levels), dtype=float)
    return pd.unique(feature.to_numbers(data.features[feature.name].dropna()))[:MOST_VALUES]


def _known(feature: Feature, sent: np.ndarray, arrived: pd.Series, listed: pd.Index) -> np.ndarray:
    found = sent[arrived.astype(object).isin(listed.tolist())]
    # It may know more than the table holds. But where there are gaps, that is their filler.
    if not feature.is_category and not feature.has_missing and sent.tolist() == arrived.tolist():
        found = pd.to_numeric(listed.astype(object), errors="coerce").to_numpy(dtype=float)
    return np.unique(found[~np.isnan(found)])


def _respell(
    feature: Feature, column: pd.Series, listed: pd.Index, layout: Layout, data: Dataset
) -> pd.Series:
    """The column in the form that a part knows, which the layout will give it from now on."""
    labels = list(feature.levels) or data.features[feature.name].dropna().unique().tolist()
    theirs, spellings = set(listed), {plain(label): label for label in listed}
    forms = [label if label in theirs else spellings.get(plain(label), label) for label in labels]
    ignored = [label for label, form in zip(labels, forms, strict=True) if form not in theirs]
    unused = [
        x for x in listed.difference(forms, False) if not (feature.has_missing and pd.isna(x))
    ]
    if unused and data.train[feature.name].isin(ignored).mean() > MOST_IGNORED:
        raise ValueError(
            f"In {feature.name!r} the table has {ignored[:5]}, which the model does not know, and "
            f"the model knows {unused[:5]}. Give the table the labels that it was fitted on."
        )
    # The reader merges a file's spellings of one label, and a frame's None with its NaN.
    merged = [x for x in unused if isinstance(x, str) and key(x) in map(key, forms)]
    if merged or (feature.has_missing and listed.isna().sum() > 1):
        raise ValueError(
            f"In {feature.name!r} the model tells apart what the table has merged: "
            f"{merged[:5] or 'None and NaN'}. Load the DataFrame that it was fitted on, with one "
            "sort of missing value, or fit it on data.train."
        )
    recoded = pd.Series(forms, pd.Index(labels, dtype=object), dtype=object)
    if isinstance(listed, pd.CategoricalIndex) and labels != listed.tolist():
        layout.labels[feature.name] = recoded.astype("category").cat.set_categories(listed.tolist())
    elif isinstance(listed, pd.CategoricalIndex) and column.dtype != "category":
        layout.labels[feature.name] = recoded.astype(listed.dtype)
    elif forms != labels:
        layout.labels[feature.name] = recoded
    return recoded.reindex(column)


def _with_code(feature: Feature, marker: Any, meaning: str, data: Dataset) -> Feature:
    """The feature with a marker as a special code, and measured without it."""
    held = data.features[feature.name].dropna()
    if not isinstance(marker, int | float | np.number) or not held.min() <= marker <= held.max():
        return feature
    codes: dict[Any, str] = dict(feature.special_codes)
    if codes.get(marker, LIKELY_CODE) == LIKELY_CODE:
        codes[marker] = meaning
    column = data.train[feature.name]
    real = column[~column.isin(codes)].dropna().astype(float)
    usual = real[real.between(feature.minimum, feature.maximum)]
    if held.isin([0, 1]).all() or usual.empty:  # a flag is off at 0, whatever the model calls that
        return feature
    # "No arrears" may have a bin of its own. A bureau's score of 0, far below 300, is a code.
    is_near = usual.abs().min() <= max(NEAR_ZERO * (usual.max() - usual.min()), 1)
    if marker == 0 and meaning != MISSING and is_near:
        return feature
    return replace(
        feature,
        special_codes=codes,
        minimum=usual.min(),
        least_real=usual.min(),
        maximum=usual.max(),
        median=real.quantile(0.5, interpolation="lower"),
        spread=real.quantile(0.95) - real.quantile(0.05),
        extremes=(real.min(), real.max()) if len(usual) < len(real) else None,
    )
