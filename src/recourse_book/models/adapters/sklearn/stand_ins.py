"""Estimators that stand in for models which are none: native boosters, and bare scores."""

import json
import math
import sys
from collections.abc import Callable
from copy import deepcopy
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from scipy.special import logit as log_odds
from sklearn.base import BaseEstimator

from recourse_book.data.dataset import Dataset
from recourse_book.models.adapters.favourable import agreeing_columns
from recourse_book.models.adapters.probes import Probes

HIGHEST_LOGIT = 12  # of a training row: a probability any nearer 1 would lose the score's digits


def answers(function: Callable[[pd.DataFrame], ArrayLike], rows: pd.DataFrame) -> np.ndarray:
    """What a function says of these rows, in their order. Answers with labels are matched by those.

    Our frames are labelled 0, 1, …. If rows were dropped, nobody can tell whose the answers are.
    """
    count = len(rows)
    found = function(rows)
    if isinstance(found, pd.Series | pd.DataFrame) and set(found.index) == set(range(count)):
        found = found.sort_index()
    found = np.atleast_1d(found)
    if len(found) != count:
        raise ValueError(f"it gave {len(found)} answers for {count} rows")
    return found


def private_copy(model: BaseEstimator) -> BaseEstimator:
    """A deep copy, in which every LightGBM booster still stops where it did."""
    copies: dict[int, Any] = {}
    copy = deepcopy(model, copies)
    for part in copies.get(id(copies), []):  # there, deepcopy lists all that it has copied
        if hasattr(type(part), "model_to_string"):
            copies[id(part)].best_iteration = part.best_iteration
    return copy


class Points(NamedTuple):
    """Methods work in logits, so a score counts as the logit (score − `origin`) ÷ `per_logit`."""

    origin: float
    per_logit: float

    def to_probability(self, score: Any) -> Any:
        return expit((score - self.origin) / self.per_logit)

    def to_score(self, probability: ArrayLike) -> np.ndarray:
        score = self.origin + self.per_logit * log_odds(probability)
        return np.round(score, 7 - int(np.log10(self.per_logit)))


class ScoreFunction:
    """A user's function of frames. `points` is None if it gives probabilities."""

    classes_ = (False, True)
    score: Callable
    points: Points | None

    def __init__(
        self, score: Callable[[pd.DataFrame], ArrayLike], data: Dataset, cutoff: float
    ) -> None:
        if isinstance(cutoff, bool) or not (isinstance(cutoff, Real) and math.isfinite(cutoff)):
            raise ValueError(f"cutoff must be a number in the score's own units, not {cutoff!r}.")
        self.score = score
        self.feature_names_in_ = data.schema.names
        try:
            deepcopy(score)
        except Exception:  # it holds a session or a lock, so it is hidden from copies
            self.score = lambda frame: score(frame)
        probes = Probes(data, self._scores, {})
        try:
            scores = self._scores(data.schema.to_frame(probes.sample))
            above = np.asarray_chkfinite(scores) - cutoff
        except Exception as error:
            raise ValueError(
                f"score must take a frame like data.train, and give a number a row: {error!r}"
            ) from error
        if agreeing_columns(-above[:, None], probes.labels):
            raise ValueError(
                f"Rows with the outcome {data.favourable!r} get the lower scores, but higher must "
                "be better. Negate the score and the cutoff, or take both from 1 if they are risks."
            )
        per_logit = float(max(np.abs(above).mean(), above.max() / HIGHEST_LOGIT)) or 1.0
        is_chance = 0 < cutoff < 1 and scores.min() >= 0 and scores.max() <= 1
        self.points = None if is_chance else Points(float(cutoff), per_logit)

    def _scores(self, frame: pd.DataFrame) -> np.ndarray:
        return answers(self.score, frame).astype(float).reshape(len(frame))

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        scores = self._scores(frame)
        chance = self.points.to_probability(scores) if self.points else scores.clip(0, 1)
        return _by_class(chance)


class LGBMBooster:
    """What `lightgbm.train` returns, with as much of `LGBMClassifier` as is read here."""

    def __init__(self, booster: Any) -> None:
        objective = booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]
        _require_chances(objective, "binary", "cross_entropy", "multiclass")
        self.booster_ = booster
        self.classes_ = np.arange(max(booster.num_model_per_iteration(), 2))
        self.feature_names_in_ = booster.feature_name()
        self.n_features_in_ = booster.num_feature()
        self.zero_as_missing = "[zero_as_missing: 1]" in booster.model_to_string(num_iteration=1)

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        return _by_class(self.booster_.predict(rows))


class XGBBooster:
    """What `xgboost.train` returns, with as much of `XGBClassifier` as is read here.

    It has no `best_iteration`, because a booster's own `predict` uses every tree.
    """

    missing = np.nan

    def __init__(self, booster: Any) -> None:
        learner = json.loads(booster.save_config())["learner"]
        objective = learner["objective"]["name"]
        _require_chances(objective, "binary:logistic", "reg:logistic", "multi:softprob")
        self.booster = booster
        self.classes_ = np.arange(max(int(learner["learner_model_param"]["num_class"]), 2))
        self.feature_names_in_ = booster.feature_names or []
        self.n_features_in_ = booster.num_features()

    def get_booster(self) -> Any:
        return self.booster

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        matrix = sys.modules["xgboost"].DMatrix(rows, enable_categorical=True)
        return _by_class(self.booster.predict(matrix))

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.predict_proba(rows).argmax(axis=1)


def as_estimator(model: BaseEstimator) -> BaseEstimator:
    """A native booster as an estimator, and anything else as it is."""
    if hasattr(model, "model_to_string"):
        return LGBMBooster(model)
    return XGBBooster(model) if hasattr(model, "save_raw") else model


def _by_class(chance: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - chance, chance]) if chance.ndim == 1 else chance


def _require_chances(objective: str, *known: str) -> None:
    if objective not in known:
        raise ValueError(
            f"The booster's objective is {objective}, which gives no probability of a class. "
            "Wrap its predict in a function of a frame, for Classifier.from_function."
        )
