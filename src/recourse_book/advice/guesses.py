"""A guess about a table may shape advice, but never proves that there is none."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from recourse_book.advice.result import Result
from recourse_book.data.constraints import Constraints
from recourse_book.data.feature import LIKELY_CODE, Feature
from recourse_book.data.formulas import Formula
from recourse_book.data.schema import Schema
from recourse_book.data.tables.notices import parameter
from recourse_book.data.tables.own_limits import less, lines, listed
from recourse_book.models.classifier import Classifier

IN_THE_WAY = "Only what was guessed from the table stands in the way"
IN_DOUBT = "There is no proof without what was guessed from the table"


def doubts(
    model: Classifier, applicants: pd.DataFrame, ask: Callable[[Classifier, pd.DataFrame], Result]
) -> pd.Series:
    """Of applicants proved to have no advice, those whose proof needs a guess, each with its cause.

    `ask` puts the same request again, of a model whose table has fewer limits.
    """
    data = model.data
    causes = pd.Series("", applicants.index)
    schema = Schema(list(map(without_likely_codes, data.schema)))
    has_codes = schema.features != data.schema.features
    # A formula can help as well as hinder, so the proof must hold both with and without it.
    trials = [replace(data.guesses, derived={})]
    if data.guesses.derived:
        trials.append(data.guesses)
    for guesses in trials:
        left = applicants[causes == ""]
        if left.empty or not (has_codes or lines(guesses, schema)):
            continue
        limits = less(data.constraints, guesses, schema)
        freer = replace(data, schema=schema, constraints=limits, guesses=Constraints())
        result = ask(replace(model, data=freer), left)
        for label, status in result.summary["status"].items():
            if status == "not_found":
                causes.at[label] = f"{IN_DOUBT}: {_named(data.schema, guesses, schema.names)}"
            elif status != "infeasible":
                changed = result.changes(label).index.tolist()
                causes.at[label] = f"{IN_THE_WAY}: {_named(data.schema, guesses, changed)}"
    return causes[causes != ""]


def without_likely_codes(feature: Feature) -> Feature:
    """The feature as it would be, had no value been guessed to be a code."""
    if not _likely_codes(feature):
        return feature
    known = {code: why for code, why in feature.special_codes.items() if why != LIKELY_CODE}
    return replace(feature, special_codes=known, least_real=feature.minimum)


def _likely_codes(feature: Feature) -> list[int]:
    return [code for code, meaning in feature.special_codes.items() if meaning == LIKELY_CODE]


def _named(schema: Schema, guesses: Constraints, changed: list[str]) -> str:
    """The guesses that bear on these columns, and how to lift them."""
    suspects = set(changed)
    for name, text in guesses.derived.items():
        if not suspects.isdisjoint(Formula(text).names):
            suspects.add(name)
    features = [
        feature
        for feature in schema
        if feature.name in suspects
        and (_likely_codes(feature) or guesses.without([feature.name], schema) != guesses)
    ]
    columns = [feature.name for feature in features]
    harmless = lines(guesses.without(columns, schema), schema)
    named = [line for line in lines(guesses, schema) if line not in harmless]
    named += [f"{f.label}: {code} is a code" for f in features for code in _likely_codes(f)]
    return f"{listed(named)} If that is wrong, load the table with {parameter('lift', columns)}."
