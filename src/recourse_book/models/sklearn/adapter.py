"""A fitted scikit-learn estimator as a `Classifier`."""

import warnings
from contextlib import suppress
from copy import copy
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from recourse_book.data.dataset import Dataset
from recourse_book.models.acceptance import require_agreement, trial_rows
from recourse_book.models.favourable import favourable_columns
from recourse_book.models.probes import TOLERANCE, Probes, finite_logit
from recourse_book.models.sklearn.calibration import find_calibration
from recourse_book.models.sklearn.declarations import declared
from recourse_book.models.sklearn.layout import Layout, require_order
from recourse_book.models.sklearn.look_ups import looked_up
from recourse_book.models.sklearn.rebuilding import layers_of, rebuild
from recourse_book.models.sklearn.stand_ins import answers, as_estimator, private_copy
from recourse_book.models.trees.libraries import reader_for
from recourse_book.models.trees.reading import TreeReading
from recourse_book.util.validation import require_number

Fields = dict[str, Any]
SLACK = 1e-6  # in probability: single precision may put a verdict this far on the wrong side


class _Reader:
    """A private copy of an estimator, given frames as its training rows were laid out."""

    def __init__(self, estimator: Any, data: Dataset) -> None:
        self.classes = _classes(estimator)
        self.estimator = private_copy(estimator)
        self.steps, self.thresholds = _open_up(self.estimator)
        self.layout = Layout(self.steps, data)
        self.favourable = [1]

    def reading(self, estimator: Any) -> "_Reader":
        """A reader that asks this very object, in place of our copy."""
        reader = copy(self)
        reader.estimator = estimator
        return reader

    def call(self, method: str, frame: pd.DataFrame) -> np.ndarray:
        with warnings.catch_warnings():
            # LightGBM invents names for an array's columns, and then complains of their absence.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            if hasattr(self.estimator, method):
                return answers(getattr(self.estimator, method), self.layout(frame))
            # Beneath a calibration there may be only a score, which then stands for a logit.
            scores = answers(self.estimator.decision_function, self.layout(frame))
            return expit(np.outer(scores, [-1, 1]))

    def judge(self, frame: pd.DataFrame) -> np.ndarray:
        return self.call("predict_proba", frame).astype(float)[:, self.favourable].sum(axis=1)

    def verdict(self, frame: pd.DataFrame) -> np.ndarray:
        predicted = self.call("predict", frame).reshape(len(frame), -1).astype(object)
        # XGBoost's `multi:softprob` answers with a column a class.
        matches = predicted == (self.classes if predicted.shape[1] == 1 else 1)
        if predicted.shape[1] == 1 and not matches.any(axis=1).all():
            raise ValueError(
                f"The estimator's predict gives values outside its classes {self.classes}, so "
                "its verdict cannot be read. State the probability that it needs with cutoff=."
            )
        return np.asarray(matches[:, self.favourable].any(axis=1))

    def find_cutoff(self, probes: Probes) -> tuple[float, bool]:
        """A probability above which all were approved, and whether all below it were refused."""
        frame = probes.schema.to_exact_frame(probes.with_boundary(self.verdict))
        probability, approved = self.judge(frame), self.verdict(frame)
        refused = np.nanmax(probability[~approved], initial=0)
        granted = np.nanmin(probability[approved], initial=1) + SLACK
        highest = granted if refused <= granted else 1
        fitting = (level for level in self._stated() if refused - SLACK <= level <= highest)
        cutoff = float(np.clip(next(fitting, refused), 1e-9, 1 - 1e-9))
        return cutoff, bool(refused <= granted) and len(self.classes) == 2

    def _stated(self) -> list[float]:
        """The threshold that the estimator states, read from either class's side, or else 0.5."""
        for wrapper in self.thresholds:  # the outermost decides
            level: Any = getattr(wrapper, "best_threshold_", getattr(wrapper, "threshold", None))
            if level != "auto":
                level = expit(level) if wrapper.response_method == "decision_function" else level
                is_first = getattr(wrapper, "pos_label", None) == self.classes[0]
                sides = [float(level), float(1 - Decimal(str(level)))]
                return sides if is_first == (self.favourable == [0]) else sides[::-1]
        return [0.5]


def wrap_estimator(model: Any, data: Dataset, favourable: Any, cutoff: float | None) -> Fields:
    """The fields of `Classifier.from_sklearn`."""
    require_number("cutoff", 0.5 if cutoff is None else cutoff, high=1)
    if not hasattr(estimator := as_estimator(model), "predict_proba"):
        raise ValueError(
            f"The {type(model).__name__} has no predict_proba. Use Classifier.from_function for a "
            "score with a cut-off, or Classifier.from_torch for a torch module."
        )
    fields = _wrap(estimator, data, favourable, cutoff)
    return fields if estimator is model and hasattr(model, "fit") else fields | {"recipe": None}


def _wrap(estimator: Any, table: Dataset, favourable: Any, cutoff: float | None) -> Fields:
    reader = _Reader(estimator, table)
    layout, final = reader.layout, reader.steps[-1]
    name = f"the {type(final).__name__}"
    with warnings.catch_warnings(action="ignore"):  # about rows that are ours, not the user's
        data, known = declared(reader.estimator, layout, table)
        probes = Probes(data, reader.judge, known)
        probes.keep_scored()
    try:
        probabilities = reader.call("predict_proba", data.schema.to_frame(probes.sample))
    except Exception as error:
        lacking = f", which lack its columns {layout.absent[:10]}" if layout.absent else ""
        raise ValueError(
            f"T{name[1:]} cannot read the rows of data.train{lacking}. Fit it on the table's "
            f"columns, with any encoding or imputing inside a Pipeline. It said: {error}"
        ) from error
    _require_probabilities(probabilities, name)
    with warnings.catch_warnings(action="ignore"):
        require_agreement(reader.judge, reader.reading(estimator).judge, probes, trial_rows(probes))
        if codes := looked_up(probes):
            known |= codes
            probes = Probes(data, reader.judge, known)
            probes.keep_scored()
    _warn_of_zeros(table, data)
    if not layout.is_named:
        require_order(probes)
    reader.favourable = favourable_columns(reader.classes, probabilities, probes, favourable)

    fields: dict[str, Any] = {
        "data": data,
        "name": name,
        "judge": reader.judge,
        "known_values": known,
    }
    fields["estimator"] = reader.estimator
    fields["recipe"] = {
        "layout": layout,
        "favourable": reader.favourable,
        "classes": reader.classes,
    }
    fields["cutoff"] = 0.5 if cutoff is None else cutoff
    with warnings.catch_warnings(action="ignore"):
        if cutoff is None and hasattr(estimator, "predict"):
            fields["verdict"] = reader.verdict
            fields["cutoff"], fields["has_threshold"] = reader.find_cutoff(probes)
            rows = trial_rows(probes)
            # Rounding may turn a verdict that is right at the cut-off.
            is_clear = np.abs(probes.ask(reader.judge, rows) - fields["cutoff"]) > TOLERANCE
            own = reader.reading(estimator).verdict
            require_agreement(reader.verdict, own, probes, rows[is_clear])
        with suppress(Exception):  # it refuses a row of our making
            may_be_linear = layers_of(final) or not reader_for(final)
            if may_be_linear and (
                logit := rebuild(final, layout.transform, reader.favourable, probes)
            ):
                return fields | {"logit": logit, "noise": probes.noise(logit, fields["cutoff"])}
        # A tie goes to the first class, or to the class that a threshold is stated for.
        ties = "verdict" in fields and (reader.favourable == [0] or bool(reader.thresholds))
        if len(folds := getattr(final, "calibrated_classifiers_", [])) == 1:
            with suppress(Exception):  # it has three classes, or is not made as was expected
                return fields | _beneath(folds[0], reader, probes, fields["cutoff"], ties)
    if len(reader.steps) > 1 and layers_of(final):
        fields["name"] += " behind this preprocessing"
    reading = TreeReading(None, data.schema.to_numbers, [1], ties, probes)
    if reader_for(final):
        reading = TreeReading(final, layout.transform, reader.favourable, ties, probes)
    elif len(folds) > 1:
        reading.fault = f"It averages {len(folds)} calibrated models, unless ensemble=False."
    return fields | {"reading": reading}


def _require_probabilities(probabilities: np.ndarray, name: str) -> None:
    if probabilities.ndim != 2 or (np.abs(probabilities - 0.5) > 0.5 + SLACK).any():
        raise ValueError(
            f"The predict_proba of {name} gives no probability for each class, but values from "
            f"{np.nanmin(probabilities):.3g} to {np.nanmax(probabilities):.3g}. Its objective may "
            "give a raw score, as binary:logitraw does. Fit it with a logistic one, or give that "
            "score and its cut-off to Classifier.from_function."
        )


def _warn_of_zeros(table: Dataset, data: Dataset) -> None:
    """Say where the model has made 0 a code, since it may be a real amount to the user."""
    coded = [feature.name for feature in data.schema if 0 in feature.special_codes]
    if names := [name for name in coded if 0 not in table.schema[name].special_codes]:
        warnings.warn(
            f"The model reads 0 as missing, or as a code, in {names}. So nobody is advised to "
            "reach 0 there, or to leave it. If it is a real amount, fit the model without that "
            "marker.",
            stacklevel=5,
        )


def _beneath(fold: Any, reader: _Reader, probes: Probes, cutoff: float, ties: bool) -> Fields:
    """The fields that read a model through its calibration."""
    [calibrator], [column] = fold.calibrators, reader.favourable
    before = [step for step in reader.steps[:-1] if hasattr(step, "transform")]
    inner = make_pipeline(*before, fold.estimator) if before else fold.estimator
    own = _wrap(inner, probes.data, inner.classes_[column], 0.5)
    frame = probes.schema.to_exact_frame(probes.with_boundary(reader.verdict))
    logits, probability = finite_logit(own["judge"](frame)), reader.judge(frame)
    ties = ties and bool(reader.verdict(frame)[probability == cutoff].all())
    if not (curve := find_calibration(calibrator, 2 * column - 1, ties, logits, probability)):
        raise ValueError("The calibration is no rising function of the logit.")
    if reading := own.get("reading"):
        reading.may_win_ties = True
    return {"calibration": curve, "beneath": own, "reading": reading, "noise": own.get("noise", 0)}


def _classes(estimator: Any) -> list[Any]:
    name = type(estimator).__name__
    if not hasattr(estimator, "classes_"):  # optbinning's Scorecard leaves that to its last step
        estimator = getattr(estimator, "estimator_", None)
    if not len(getattr(estimator, "classes_", [])):
        raise ValueError(f"The {name} has no classes_, so it is not fitted. Call its fit first.")
    classes = [np.asarray(value).tolist() for value in estimator.classes_]
    if len(classes) < 2 or any(isinstance(value, list) for value in classes):
        raise ValueError(
            f"The {name} has the classes {classes}. Fit it on one target with two classes or more."
        )
    return classes


def _open_up(estimator: Any) -> tuple[list[Any], list[Any]]:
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
    return [] if estimator is None or estimator == "passthrough" else [estimator], []
