"""The categories and the missing marker that an estimator's parts declare, however nested.

Rows are sent through a copy whose parts are watched. Their columns are shuffled apart, so what
arrives at a part repeats itself as its own source alone does.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from recourse_book.data.dataset import Dataset
from recourse_book.data.feature import LIKELY_CODE, Feature
from recourse_book.data.schema import Schema
from recourse_book.data.tables.notices import key
from recourse_book.models.adapters.favourable import plain
from recourse_book.models.adapters.probes import table_values
from recourse_book.models.adapters.sklearn.layout import Layout
from recourse_book.models.adapters.sklearn.parts import MISSING, categories_of, declares, markers_of
from recourse_book.models.sample import Known

MOST_VALUES = 1000
MOST_IGNORED = 0.05  # of the training rows: more than a rare level that the fit happened to miss
NEAR_ZERO = 0.25  # of a column's range: a 0 so near to its other values is one of them


def declared(estimator: BaseEstimator, layout: Layout, data: Dataset) -> tuple[Dataset, Known]:
    """The data with its markers as special codes, and by column position the only values known.

    Labels that the estimator knows in another form are added to the layout.
    """
    features = list(data.schema)
    known: Known = {}
    seen = []

    def watch(part: BaseEstimator, method: Callable, *given: object, **named: object) -> object:
        rows: Any = [*given, *named.values()][0]
        seen.append((part, pd.DataFrame(rows.toarray() if issparse(rows) else rows)))
        return method(*given, **named)

    def keep_to(j: int, values: np.ndarray) -> None:
        values = np.intersect1d(values, known.get(j, values))
        if len(values):
            known[j] = values

    copies: dict[int, Any] = {}  # deepcopy lists every part
    watched = deepcopy(estimator, copies)
    parts = list(filter(declares, copies.values()))
    for part in parts:
        name = "transform" if hasattr(part, "transform") else "predict_proba"
        setattr(part, name, partial(watch, part, getattr(part, name)))
    random = np.random.default_rng(0)
    for _ in parts:  # a strict part hides those after it, until it is given what it knows
        tried = [known.get(j, table_values(data, j, MOST_VALUES)) for j in range(len(features))]
        sent = [random.permutation(np.resize(values, 2 * MOST_VALUES)) for values in tried]
        sources = {_pattern(sent[j]): j for j, values in enumerate(tried) if len(values) > 1}
        frame = data.schema.to_frame(np.column_stack(sent))
        is_through = False
        with suppress(Exception), parallel_config(backend="sequential"):
            watched.predict_proba(layout(frame))
            is_through = True
        for part, arrived in seen:
            listed = categories_of(part, arrived)
            for k, (_, column) in enumerate(arrived.items()):
                j = sources.get(_pattern(column))
                if j is None:
                    continue
                feature = features[j]
                is_as_sent = column.tolist() == frame[feature.name].tolist()
                for marker, meaning in markers_of(part).items() if is_as_sent else ():
                    if marker in feature.levels:
                        keep_to(j, np.setdiff1d(sent[j], feature.levels.index(marker)))
                    elif not feature.is_category:
                        features[j] = _with_code(features[j], marker, meaning, data)
                if k not in listed:
                    continue
                labels = listed[k]
                if labels is None:  # it takes any label, so the training rows' are kept to
                    is_trained = np.isin(sent[j], feature.to_numbers(data.train[feature.name]))
                    labels = pd.Index(column[is_trained].unique().tolist())
                if is_as_sent:
                    column = _respell(feature, column, labels, layout, data)
                keep_to(j, _known(feature, sent[j], column, labels))
        seen.clear()
        if is_through:
            break
    if tuple(features) != data.schema.features:
        data = replace(data, schema=Schema(features))
    return data, {j: known[j] for j in sorted(known) if len(known[j]) != len(features[j].levels)}


def _pattern(column: np.ndarray) -> bytes:
    """Where a column repeats itself, whatever its values are."""
    return pd.factorize(column)[0].tobytes()


def _known(feature: Feature, sent: np.ndarray, arrived: pd.Series, listed: pd.Index) -> np.ndarray:
    """The feature's numbers that a part has a category for."""
    # It may know more than the table holds. But where there are gaps, that is their filler.
    if not feature.is_category and not feature.has_missing and sent.tolist() == arrived.tolist():
        return pd.to_numeric(listed.astype(object), errors="coerce").to_numpy(dtype=float)
    return sent[arrived.astype(object).isin(listed.tolist())]


def _respell(
    feature: Feature, column: pd.Series, listed: pd.Index, layout: Layout, data: Dataset
) -> pd.Series:
    """The column in the form that a part knows, which the layout will give it from now on."""
    labels = list(feature.levels) or data.features[feature.name].dropna().unique().tolist()
    theirs = set(listed)
    spellings = {plain(label): label for label in listed}
    forms = [label if label in theirs else spellings.get(plain(label), label) for label in labels]
    recoded = pd.Series(forms, pd.Index(labels, dtype=object), dtype=object)
    ignored = recoded.index[~recoded.isin(theirs)].tolist()
    unused = listed.difference(forms, sort=False)
    unused = (unused.dropna() if feature.has_missing else unused).tolist()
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
    if isinstance(listed, pd.CategoricalIndex) and labels != listed.tolist():
        layout.labels[feature.name] = recoded.astype("category").cat.set_categories(listed.tolist())
    elif isinstance(listed, pd.CategoricalIndex) and column.dtype != "category":
        layout.labels[feature.name] = recoded.astype(listed.dtype)
    elif forms != labels:
        layout.labels[feature.name] = recoded
    return recoded.reindex(column)


def _with_code(feature: Feature, marker: Hashable, meaning: str, data: Dataset) -> Feature:
    """The feature with a marker as a special code, and measured without it."""
    held = data.features[feature.name].dropna()
    if not isinstance(marker, Real) or not held.min() <= marker <= held.max():
        return feature
    codes: dict = dict(feature.special_codes)
    if codes.get(marker, LIKELY_CODE) == LIKELY_CODE:
        codes[marker] = meaning
    column = data.train[feature.name]
    real = column[~column.isin(codes)].dropna().astype(float)
    usual = real[real.between(feature.minimum, feature.maximum)]
    if held.isin([0, 1]).all() or usual.empty:  # a flag is off at 0, whatever the model calls that
        return feature
    # "No arrears" may have a bin of its own. A bureau's score of 0, far below 300, is a code.
    is_near = usual.abs().min() <= max(NEAR_ZERO * np.ptp(usual), 1)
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
