"""A fitted scikit-learn estimator, or what stands in for one, as a `Classifier`."""

import warnings
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from recourse_book.data.dataset import Dataset
from recourse_book.models.adapters.acceptance import require_agreement
from recourse_book.models.adapters.favourable import favourable_columns
from recourse_book.models.adapters.probes import TOLERANCE, Probes
from recourse_book.models.adapters.sklearn.calibration import find_calibration
from recourse_book.models.adapters.sklearn.declarations import declared
from recourse_book.models.adapters.sklearn.layout import Layout, require_order
from recourse_book.models.adapters.sklearn.look_ups import looked_up
from recourse_book.models.adapters.sklearn.rebuilding import layers_of, rebuild
from recourse_book.models.adapters.sklearn.stand_ins import answers, as_estimator, private_copy
from recourse_book.models.adapters.trees.libraries import reader_for
from recourse_book.models.adapters.trees.reading import TreeReading
from recourse_book.models.tolerance import finite_logit

Fields = dict[str, Any]
SLACK = 1e-6  # in probability: single precision may put a verdict this far on the wrong side


@dataclass
class Reader:
    """Asks an estimator about frames, which it lays out as the training rows were.

    Attributes:
        thresholds: The wrappers around it that state a threshold, outermost first.
        favourable: The positions of the favourable ones among its `classes`.
    """

    estimator: BaseEstimator
    layout: Layout
    classes: list[Hashable]
    thresholds: list[BaseEstimator]
    favourable: list[int]

    def call(self, method: str, frame: pd.DataFrame) -> np.ndarray:
        with warnings.catch_warnings():
            # LightGBM invents names for an array's columns, and then complains of their absence.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            if hasattr(self.estimator, method):
                return answers(getattr(self.estimator, method), self.layout(frame))
            # Beneath a calibration there may be only a score, which then stands for a logit.
            return expit(np.outer(self.call("decision_function", frame), [-1, 1]))

    def judge(self, frame: pd.DataFrame) -> np.ndarray:
        return self.call("predict_proba", frame).astype(float)[:, self.favourable].sum(axis=1)

    def verdict(self, frame: pd.DataFrame) -> np.ndarray:
        predicted = self.call("predict", frame).reshape(len(frame), -1)
        if predicted.shape[1] == 1:  # as usual; XGBoost's `multi:softprob` gives a column a class
            predicted = predicted.astype(object) == self.classes
            if not predicted.any(axis=1).all():
                raise ValueError(
                    f"The estimator's predict gives values outside its classes {self.classes}, so "
                    "its verdict cannot be read. State the probability that it needs with cutoff=."
                )
        return (predicted[:, self.favourable] == 1).any(axis=1)

    def find_cutoff(self, probes: Probes) -> tuple[float, bool]:
        """A probability above which all were approved, and whether all below it were refused."""
        frame = probes.schema.to_exact_frame(probes.with_boundary(self.verdict))
        probability = self.judge(frame)
        approved = self.verdict(frame)
        refused = np.nanmax(probability[~approved], initial=0)
        granted = np.nanmin(probability[approved], initial=1) + SLACK
        is_threshold = bool(refused <= granted)
        highest = granted if is_threshold else 1
        fitting = (level for level in self._stated() if refused - SLACK <= level <= highest)
        cutoff = float(np.clip(next(fitting, refused), 1e-9, 1 - 1e-9))
        return cutoff, is_threshold and len(self.classes) == 2

    def _stated(self) -> list[float]:
        """The threshold that the estimator states, read from either class's side, or else 0.5."""
        for wrapper in self.thresholds:
            level = getattr(wrapper, "best_threshold_", getattr(wrapper, "threshold", "auto"))
            if level != "auto":
                level = expit(level) if wrapper.response_method == "decision_function" else level
                is_first = getattr(wrapper, "pos_label", None) == self.classes[0]
                sides = [float(level), float(1 - Decimal(str(level)))]
                return sides if is_first == (self.favourable == [0]) else sides[::-1]
        return [0.5]


def wrap_estimator(
    model: BaseEstimator,
    data: Dataset,
    favourable: Hashable,
    cutoff: float | None,
    is_clone: bool = False,
) -> Fields:
    """The fields of `Classifier.from_sklearn`. A clone of an accepted model is not tested again."""
    estimator = as_estimator(model)
    if not hasattr(estimator, "predict_proba"):
        raise ValueError(
            f"The {type(model).__name__} has no predict_proba. Use Classifier.from_function for a "
            "score with a cut-off, or Classifier.from_torch for a torch module."
        )
    return _wrap(estimator, data, favourable, cutoff, is_clone)


def _wrap(
    estimator: BaseEstimator,
    table: Dataset,
    favourable: Hashable,
    cutoff: float | None,
    is_clone: bool = False,
) -> Fields:
    classes = _classes(estimator)
    copy = private_copy(estimator)
    steps, thresholds = _open_up(copy)
    reader = Reader(copy, Layout(steps, table), classes, thresholds, favourable=[1])
    name = f"the {type(steps[-1]).__name__}"
    with warnings.catch_warnings(action="ignore"):  # about rows that are ours, not the user's
        data, known = declared(copy, reader.layout, table)
        probes = Probes(data, reader.judge, known)
    probabilities = _try_out(reader, probes, name)
    with warnings.catch_warnings(action="ignore"):
        if not is_clone:
            require_agreement(reader.judge, replace(reader, estimator=estimator).judge, probes)
        probes = Probes(data, reader.judge, known | looked_up(probes))
    _warn_of_zeros(table, data)
    if not reader.layout.is_named:
        require_order(probes)
    reader.favourable = favourable_columns(classes, probabilities, probes, favourable)

    fields = {
        "data": data,
        "name": name,
        "judge": reader.judge,
        "known_values": probes.known,
        "estimator": copy,
        "recipe": {"reader": reader} if hasattr(estimator, "fit") else None,
        "cutoff": cutoff or 0.5,
    }
    with warnings.catch_warnings(action="ignore"):
        if cutoff is None and hasattr(estimator, "predict"):
            fields |= _own_verdict(estimator, reader, probes)
        return fields | _structure(reader, probes, fields)


def _try_out(reader: Reader, probes: Probes, name: str) -> np.ndarray:
    """Each class's probability for the sample, provided that the estimator gives those."""
    try:
        probabilities = reader.call("predict_proba", probes.schema.to_frame(probes.sample))
    except Exception as error:
        absent = reader.layout.absent[:10]
        lacking = f", which lack its columns {absent}" if absent else ""
        raise ValueError(
            f"T{name[1:]} cannot read the rows of data.train{lacking}. Fit it on the table's "
            f"columns, with any encoding or imputing inside a Pipeline. It said: {error}"
        ) from error
    if probabilities.ndim != 2 or (np.abs(probabilities - 0.5) > 0.5 + SLACK).any():
        raise ValueError(
            f"The predict_proba of {name} gives no probability for each class, but values from "
            f"{np.nanmin(probabilities):.3g} to {np.nanmax(probabilities):.3g}. Its objective may "
            "give a raw score, as binary:logitraw does. Fit it with a logistic one, or give that "
            "score and its cut-off to Classifier.from_function."
        )
    return probabilities


def _own_verdict(estimator: BaseEstimator, reader: Reader, probes: Probes) -> Fields:
    """The fields that let the estimator's `predict` decide, once that is accepted too."""
    cutoff, has_threshold = reader.find_cutoff(probes)

    def own(frame: pd.DataFrame) -> np.ndarray:
        is_clear = np.abs(reader.judge(frame) - cutoff) > TOLERANCE  # or rounding may turn it
        return np.where(is_clear, replace(reader, estimator=estimator).verdict(frame), np.nan)

    require_agreement(reader.verdict, own, probes)
    return {"verdict": reader.verdict, "cutoff": cutoff, "has_threshold": has_threshold}


def _structure(reader: Reader, probes: Probes, fields: Fields) -> Fields:
    """The fields that say what it is made of: matrices, a calibrated model, trees or bins."""
    *before, final = reader.layout.steps
    with suppress(Exception):  # it refuses a row of our making, or has another form
        if layers_of(final) or not reader_for(final):
            logit = rebuild(final, reader.layout.transform, reader.favourable, probes)
            return {"logit": logit, "noise": probes.noise(logit, fields["cutoff"])}
    # A tie goes to the first class, or to the class that a threshold is stated for.
    ties = "verdict" in fields and (reader.favourable == [0] or bool(reader.thresholds))
    folds = getattr(final, "calibrated_classifiers_", [])
    if len(folds) == 1:
        with suppress(Exception):  # it has three classes, or is not made as was expected
            return _beneath(folds[0], reader, probes, fields["cutoff"], ties)
    model = final if reader_for(final) else None
    reading = TreeReading(model, reader.layout.transform, reader.favourable, ties, probes)
    if len(folds) > 1:
        reading.fault = f"It averages {len(folds)} calibrated models, unless ensemble=False."
    if before and layers_of(final):
        return {"reading": reading, "name": f"{fields['name']} behind this preprocessing"}
    return {"reading": reading}


def _beneath(
    fold: BaseEstimator, reader: Reader, probes: Probes, cutoff: float, ties: bool
) -> Fields:
    """The fields that read a model through its calibration."""
    [calibrator] = fold.calibrators
    [column] = reader.favourable
    before = [step for step in reader.layout.steps[:-1] if hasattr(step, "transform")]
    inner = make_pipeline(*before, fold.estimator) if before else fold.estimator
    own = _wrap(inner, probes.data, inner.classes_[column], 0.5)
    frame = probes.schema.to_exact_frame(probes.with_boundary(reader.verdict))
    logits = finite_logit(own["judge"](frame))
    probability = reader.judge(frame)
    ties = ties and all(reader.verdict(frame)[probability == cutoff])
    curve = find_calibration(calibrator, 2 * column - 1, ties, logits, probability)
    reading = own.get("reading")
    if reading:
        reading.may_win_ties = True
    return {"calibration": curve, "beneath": own, "reading": reading, "noise": own.get("noise", 0)}


def _warn_of_zeros(table: Dataset, data: Dataset) -> None:
    """Say where the model has made 0 a code, since it may be a real amount to the user."""
    names = [
        feature.name
        for feature in data.schema
        if 0 in feature.special_codes and 0 not in table.schema[feature.name].special_codes
    ]
    if names:
        warnings.warn(
            f"The model reads 0 as missing, or as a code, in {names}. So nobody is advised to "
            "reach 0 there, or to leave it. If it is a real amount, fit the model without that "
            "marker.",
            stacklevel=5,
        )


def _classes(estimator: BaseEstimator) -> list[Hashable]:
    name = type(estimator).__name__
    if not hasattr(estimator, "classes_"):  # optbinning's Scorecard leaves that to its last step
        estimator = getattr(estimator, "estimator_", None)
    classes = [np.asarray(value).tolist() for value in getattr(estimator, "classes_", [])]
    if not classes:
        raise ValueError(f"The {name} has no classes_, so it is not fitted. Call its fit first.")
    if len(classes) < 2 or isinstance(classes[0], list):
        raise ValueError(
            f"The {name} has the classes {classes}. Fit it on one target with two classes or more."
        )
    return classes


def _open_up(estimator: BaseEstimator) -> tuple[list[BaseEstimator], list[BaseEstimator]]:
    """What the rows pass through, in order, and the threshold wrappers around that."""
    if isinstance(estimator, FrozenEstimator):
        return _open_up(estimator.estimator)
    if hasattr(estimator, "response_method"):
        steps, inner = _open_up(getattr(estimator, "estimator_", estimator.estimator))
        return steps, [estimator, *inner]
    if hasattr(estimator, "best_estimator_"):
        return _open_up(estimator.best_estimator_)
    if hasattr(estimator, "named_steps"):
        parts = [_open_up(part) for _, part in estimator.steps]
        return [step for steps, _ in parts for step in steps], parts[-1][1]
    if estimator in (None, "passthrough"):
        return [], []
    return [estimator], []
