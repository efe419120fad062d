"""The network and the limits behind an answer file, where today's are not the same.

Release 0.1.0 had UCI's labels for German Credit. On a user's table it let wild values set the
ranges, counted an outcome such as NA as a refusal, and merged a DataFrame's labels. Its table is
made again here, and the network trained on it by the same recipe.
"""

import warnings
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from recourse_book.advice.guesses import without_likely_codes
from recourse_book.classroom.answer_file import (
    FIRST_FORMAT,
    FORMAT,
    MILLION,
    table_code,
    to_millionths,
)
from recourse_book.data.constraints import Constraints
from recourse_book.data.dataset import Dataset, make_dataset
from recourse_book.data.formulas import Formula, quoted
from recourse_book.data.german import find_guarantor
from recourse_book.data.schema import Schema
from recourse_book.data.tables.categories import merge_spellings
from recourse_book.data.tables.notices import Notices, TableWarning
from recourse_book.models.classifier import Classifier
from recourse_book.models.mlp import train_mlp
from recourse_book.problem.request import Request, make_request

# Within this, the probabilities are those of the same network.
SAME = 1e-4
# HELOC gained these after the second format was fixed.
LATER_RULES = (
    "NetFractionRevolvingBurden >= 6 * NumBank2NatlTradesWHighUtilization",
    "NetFractionRevolvingBurden >= 16 * NumBank2NatlTradesWHighUtilization"
    " - 5 * NumRevolvingTradesWBalance",
    "NumRevolvingTradesWBalance <= 2 + 3 * NetFractionRevolvingBurden",
)


def drift(rows: pd.DataFrame, model: Classifier) -> float:
    """The widest gap between the model's probabilities and a file's. Infinite for other values."""
    data = model.data
    if rows["table"].iloc[0] != table_code(data) or rows["column"].max() >= len(data.controls):
        return np.inf
    applicants = data.features.iloc[rows["applicant"]]
    now = to_millionths(data.controls, data.controls.to_numbers(applicants))
    if not np.allclose(now[range(len(rows)), rows["column"]], rows["now"], rtol=0, atol=1):
        return np.inf
    return float(np.abs(model.probability(applicants) - rows["probability"] / MILLION).max())


def model_behind(rows: pd.DataFrame, model: Classifier) -> Classifier:
    """The model, or its counterpart of release 0.1.0 if that fits these answers better."""
    # Only `train_mlp` leaves a history, and that release wrote no column `reached`.
    if model.history is None or "reached" in rows or drift(rows, model) <= SAME:
        return model
    return min(model, _former_model(model), key=lambda candidate: drift(rows, candidate))


@lru_cache(maxsize=16)
def request_behind(model: Classifier, applicant: int, file_format: str) -> Request:
    """What follows from an applicant's marks, and how far they go, in a file of this format."""
    person = model.data.features.iloc[[applicant]]
    if file_format == FORMAT:
        return make_request(model, person)
    schema = Schema([without_likely_codes(feature) for feature in model.data.schema])
    data = replace(model.data, schema=schema, constraints=second_format_limits(model.data))
    request = make_request(replace(model, data=data), person, lift=file_format == FIRST_FORMAT)
    unrounded = tuple(equation._replace(rounding=None) for equation in request.effects.equations)
    return replace(request, effects=replace(request.effects, equations=unrounded))


def second_format_limits(data: Dataset) -> Constraints:
    """The data set's limits, less what came after the second format."""
    limits = data.constraints
    later = [name for name, text in data.guesses.derived.items() if _is_later(name, text, limits)]
    return replace(
        limits,
        derived={name: text for name, text in limits.derived.items() if name not in later},
        rules=[rule for rule in limits.rules if rule not in LATER_RULES],
        actions=[
            replace(action, effect=_any_guarantor) if action.effect is find_guarantor else action
            for action in limits.actions
        ],
    )


def _is_later(name: str, text: str, limits: Constraints) -> bool:
    """The second format guessed no multiple of another column, and no age at the end of a term."""
    first, *others = Formula(text).names
    is_multiple = not others and text != quoted(first)
    return limits.derived.get(name) == text and (is_multiple or name in limits.protected)


def _any_guarantor(before: pd.DataFrame, n: int) -> dict[str, str]:
    """In the second format, a mark for a guarantor also replaces a co-applicant."""
    return {"other_debtors": "guarantor"}


@lru_cache(maxsize=1)
def _former_model(model: Classifier) -> Classifier:
    if model.data.name == "heloc":
        return model
    return train_mlp(_former_table(model.data), **{**(model.recipe or {}), "cutoff": model.cutoff})


def _former_table(data: Dataset) -> Dataset:
    if data.reread:
        with warnings.catch_warnings(action="ignore", category=TableWarning):
            data = data.reread(keep_default_na=False)
    features = data.features.copy()
    levels = {f.name: f.levels for f in data.schema if f.kind == "ordered"}
    if data.name == "german":
        relabelled = pd.read_csv(Path(__file__).with_name("uci_labels.csv"))
        for name, pairs in relabelled.groupby("column"):
            then = features[name].astype(str).map(pairs.set_index("label")["uci_label"])
            features[name] = then.astype(features[name].dtype)
    else:
        for f in (f for f in data.schema if f.kind == "unordered"):
            features[f.name] = merge_spellings(features[f.name], Notices())
            if features[f.name].equals(data.features[f.name]):
                levels[f.name] = f.levels
    rows = data.train.index.append(data.test.index)
    former = make_dataset(
        features.loc[rows],
        data.outcomes.loc[rows],
        data.favourable,
        kinds={f.name: f.kind for f in data.schema},
        levels=levels,
        n_test=len(data.test),
    )
    return replace(former, features=features)  # an answer file knows applicants by position
