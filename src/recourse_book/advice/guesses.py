"""A guess about a table may shape advice, but never proves that there is none."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from recourse_book.advice.result import Result
from recourse_book.data.constraints import Constraints
from recourse_book.data.dataset import Dataset
from recourse_book.data.feature import LIKELY_CODE, Feature
from recourse_book.data.formulas import Formula
from recourse_book.data.schema import Schema
from recourse_book.data.tables.notices import parameter
from recourse_book.models.classifier import Classifier

MOST_NAMED = 10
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
    has_codes = any(map(_likely_codes, data.schema))
    # A formula can help as well as hinder, so the proof must hold both with and without it.
    trials = [replace(data.guesses, derived={})]
    if data.guesses.derived:
        trials.append(data.guesses)
    for guesses in trials:
        left = applicants[causes == ""]
        if left.empty or not (has_codes or _lines(guesses, data.schema)):
            continue
        result = ask(replace(model, data=_without(data, guesses)), left)
        for label, status in result.summary["status"].items():
            if status == "not_found":
                causes.at[label] = f"{IN_DOUBT}: {_named(data, guesses, data.schema.names)}"
            elif status != "infeasible":
                changed = result.changes(label).index.tolist()
                causes.at[label] = f"{IN_THE_WAY}: {_named(data, guesses, changed)}"
    return causes[causes != ""]


def _without(data: Dataset, guesses: Constraints) -> Dataset:
    """The data set without these limits, and without the codes that were guessed."""
    limits = data.constraints
    bounds = dict(limits.bounds)
    for name, ends in guesses.bounds.items():  # the owner may have given the other end
        pairs = zip(limits.bounds_of(data.schema[name]), ends, strict=True)
        low, high = (None if end == guess else end for end, guess in pairs)
        bounds[name] = low, high
    certain = replace(
        limits,
        bounds=bounds,
        frozen=[name for name in limits.frozen if name not in guesses.frozen],
        never_exceeds=[pair for pair in limits.never_exceeds if pair not in guesses.never_exceeds],
        rules=[rule for rule in limits.rules if rule not in guesses.rules],
        at_most_one_of=[g for g in limits.at_most_one_of if g not in guesses.at_most_one_of],
        derived=dict(f for f in limits.derived.items() if f not in guesses.derived.items()),
        steps=dict(step for step in limits.steps.items() if step not in guesses.steps.items()),
    )
    schema = Schema([_without_likely_codes(feature) for feature in data.schema])
    return replace(data, schema=schema, constraints=certain, guesses=Constraints())


def _without_likely_codes(feature: Feature) -> Feature:
    if not _likely_codes(feature):
        return feature
    known = {code: why for code, why in feature.special_codes.items() if why != LIKELY_CODE}
    return replace(feature, special_codes=known, least_real=feature.minimum)


def _likely_codes(feature: Feature) -> list[int]:
    return [code for code, meaning in feature.special_codes.items() if meaning == LIKELY_CODE]


def _named(data: Dataset, guesses: Constraints, changed: list[str]) -> str:
    """The guesses that bear on these columns, and how to lift them."""
    schema = data.schema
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
    harmless = _lines(guesses.without(columns, schema), schema)
    lines = [line for line in _lines(guesses, schema) if line not in harmless]
    lines += [f"{f.label}: {code} is a code" for f in features for code in _likely_codes(f)]
    more = "; …" if len(lines) > MOST_NAMED else "."
    return (
        f"{'; '.join(lines[:MOST_NAMED])}{more} "
        f"If that is wrong, load the table with {parameter('lift', columns)}."
    )


def _lines(limits: Constraints, schema: Schema) -> list[str]:
    return [f"{row.Feature}: {row.Rule}" for row in limits.describe(schema).itertuples()]
