"""A day's applicants as they come: each gets the record for a letter, or else a problem."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.advice.find import find_recourse
from recourse_book.advice.words.record import Record
from recourse_book.advice.words.wording import Wording
from recourse_book.data.constraints import Constraints
from recourse_book.data.feature import Feature
from recourse_book.data.schema import Schema
from recourse_book.data.tables.notices import key
from recourse_book.models.classifier import Classifier

NO_TREATMENT = {
    "gap": "{name!r} is missing, and the model cannot score that.",
    "category": "{name!r} has the category {value!r}, which the model cannot score.",
    "fraction": "{name!r} holds the fraction {value!r}, which the model cannot score.",
}


def decide(
    model: Classifier, applicants: pd.DataFrame, wording: Wording, **request: Any
) -> Iterator[Record]:
    """For each applicant, in no set order: the record for their letter.

    A row may hold what the model's table never did. The model itself then says if it can score it.
    """
    schema = model.data.schema
    news = pd.DataFrame({f.name: _news(f, applicants[f.name]) for f in schema}, applicants.index)
    for kinds, rows in news.groupby(schema.names, sort=False):
        odd = {name: kind for name, kind in zip(schema.names, kinds, strict=True) if kind}
        people = applicants.loc[rows.index]
        if model.judge is None and set(odd.values()) - {"fraction"}:
            # The book's network would make something up for an input that it was not trained on.
            yield from (_unscored(model, people, label, odd, "") for label in people.index)
            continue
        own, asked = model, request
        if odd:
            own = _widened(model, people, odd)
            asked = request | ({} if own.logit else {"method": None})
        result = find_recourse(own, people, for_letters=True, **asked)
        for label in people.index:
            record = result.letter_record(label, wording)
            if record.summary["status"] == "not_scored":
                yield _unscored(model, people, label, odd, record.summary["cause"])
            else:
                yield record


def unscored(model: Classifier, label: Any, problem: str, absent: Collection[str] = ()) -> Record:
    """The record of a row that has no decision. Its letter asks for the `absent` features."""
    data = model.data
    missing = [
        f for f in data.schema if f.name in absent and f.name not in data.constraints.protected
    ]
    summary = {"status": "not_scored", "probability_before": np.nan, "cause": problem}
    return Record(label, summary, missing=missing)


def unread(model: Classifier, label: Any, problem: str, row: Mapping[str, Any]) -> Record:
    """The same for a row with a fault. A value that could not be read is a gap in it."""
    absent = [
        f.name
        for f in model.data.schema
        if pd.isna(row[f.name]) and (not f.has_missing or key(repr(f.name)) in key(problem))
    ]
    return unscored(model, "" if pd.isna(label) else label, problem, absent)


def _unscored(
    model: Classifier, people: pd.DataFrame, label: Any, odd: dict[str, str], cause: str
) -> Record:
    row = people.loc[[label]].to_dict("records")[0]
    suspects = [NO_TREATMENT[kind].format(name=name, value=row[name]) for name, kind in odd.items()]
    absent = odd or [name for name in row if pd.isna(row[name])]
    return unscored(model, label, " ".join(suspects) or cause, absent)


def _news(feature: Feature, column: pd.Series) -> np.ndarray:
    """For each value, what the model's table never held, if anything."""
    is_gap = column.isna().to_numpy()
    if feature.is_category:
        kind, is_new = "category", ~column.isin(feature.levels).to_numpy()
    else:
        numbers = column.to_numpy(dtype=float, na_value=0)
        kind, is_new = "fraction", (numbers % 1 > 0) & (feature.kind == "whole")
    return np.where(is_gap, "" if feature.has_missing else "gap", np.where(is_new, kind, ""))


def _widened(model: Classifier, people: pd.DataFrame, odd: dict[str, str]) -> Classifier:
    """The model, for a table that has room for these people's gaps, fractions and categories."""
    data, features, steps, frozen = model.data, [], {}, []
    for feature in data.schema:
        if (kind := odd.get(feature.name)) == "gap":
            feature = replace(feature, has_missing=True)
        elif kind == "fraction":
            feature = replace(feature, kind="real", dtype=np.dtype(float))
            steps[feature.name] = 1  # it still changes by whole numbers
        elif kind == "category":
            levels, dtype = (
                (*feature.levels, *people[feature.name].unique().tolist()),
                feature.dtype,
            )
            if isinstance(dtype, pd.CategoricalDtype):
                dtype = pd.CategoricalDtype(levels, dtype.ordered)
            elif not pd.api.types.is_string_dtype(dtype):
                dtype = np.dtype(object)
            feature = replace(feature, levels=levels, dtype=dtype)
            if feature.kind == "ordered":  # a new level has no place among the others
                frozen.append(feature.name)
        features.append(feature)
    steps = {n: 1 for n in steps if n not in data.constraints.followers(data.schema)}
    limits = data.constraints & Constraints(steps=steps, max_change=dict.fromkeys(frozen, 0))
    wider = replace(model, data=replace(data, schema=Schema(features), constraints=limits))
    if model.judge is None:
        return wider
    # Our copy of the model reads only the table's own layout, so its predictions must do.
    return replace(wider, logit=None, reading=None, calibration=None, beneath=None)
