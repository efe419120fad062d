"""Scorecards, calibrated models, native boosters and bare scores."""

import pickle
import threading
from functools import partial
from importlib import import_module

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, TargetEncoder
from sklearn.svm import LinearSVC

import recourse_book as rb
from recourse_book import Classifier
from recourse_book.data.dataset import make_dataset
from recourse_book.models.loading import make_model

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
calibrated = partial(CalibratedClassifierCV, cv=2, ensemble=False)
forest = partial(RandomForestClassifier, 5, max_depth=3, random_state=0)


def behind(final, *steps):
    numbers = make_pipeline(SimpleImputer(strategy="constant", fill_value=-1), *steps)
    encode = make_column_transformer((OneHotEncoder(), ["home"]), remainder=numbers)
    return make_pipeline(encode.set_params(sparse_threshold=0), final)


def fit(estimator, data):
    return estimator.fit(data.train, data.outcomes.loc[data.train.index])


def points(frame):
    """A card in whole points, on which many applicants score exactly 560."""
    years = pd.cut(frame["years"], [-1, 4, 11, 19, 40], labels=False)
    rest = 10 * frame["cards"].between(2, 4) + 10 * (frame["savings"] > 2)
    return 520 + 10 * years + rest + 20 * (frame["home"] == "own")


@pytest.mark.parametrize("form", ["bins", "evidence"])
def test_exact_proves_a_scorecard(countable, equals_brute_force, form):
    steps = [KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform")]
    if form == "evidence":
        steps = [steps[0].set_params(encode="ordinal"), TargetEncoder(cv=KFold(2))]
    estimator = fit(behind(LogisticRegression(), *steps), countable)
    equals_brute_force(Classifier.from_sklearn(estimator, countable), estimator.predict)


@pytest.mark.parametrize(
    ("estimator", "favourable"),
    [
        (behind(calibrated(LogisticRegression())), 1),
        (behind(calibrated(LinearSVC(), method="isotonic")), 1),
        (calibrated(behind(forest()), method="isotonic"), 0),
        (behind(calibrated(forest())), 1),
        (behind(calibrated(HistGradientBoostingClassifier(max_iter=5), method="isotonic")), 1),
    ],
)
def test_exact_proves_a_calibrated_model(countable, equals_brute_force, estimator, favourable):
    data = make_dataset(countable.features, countable.outcomes, favourable)
    model = Classifier.from_sklearn(fit(estimator, data), data)
    equals_brute_force(model, lambda rows: estimator.predict(rows) == favourable)
    equals_brute_force(
        model, lambda rows: estimator.predict_proba(rows)[:, favourable] > 0.7, confidence=0.7
    )


def test_the_underlying_model_has_the_same_verdicts_and_no_steps(countable):
    inner = fit(behind(LogisticRegression()), countable)
    outer = fit(CalibratedClassifierCV(FrozenEstimator(inner), method="isotonic"), countable)
    model = pickle.loads(pickle.dumps(Classifier.from_sklearn(outer, countable, cutoff=0.62)))
    rows = countable.test
    assert model.underlying.probability(rows) == pytest.approx(inner.predict_proba(rows)[:, 1])
    assert (model.underlying.approves(rows) == model.approves(rows)).all()
    logits = model.logit_of_numbers(countable.schema.to_numbers(rows))
    assert logits == pytest.approx(inner.decision_function(rows))


def test_an_average_of_calibrated_folds_is_left_to_sampling(countable):
    estimator = fit(behind(calibrated(forest(), ensemble=True)), countable)
    model = Classifier.from_sklearn(estimator, countable)
    people = model.rejected(countable.test).head(1)
    with pytest.raises(ValueError, match=r"ensemble=False.*sampling"):
        rb.find_recourse(model, people, "exact")
    assert estimator.predict(rb.find_recourse(model, people).counterfactuals).tolist() == [1]


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_exact_proves_a_native_booster(countable, equals_brute_force, library):
    def typed(rows):
        return rows.astype({"home": pd.CategoricalDtype(["rent", "own", "free"])})

    def train(objective):
        rows, labels = typed(countable.train), countable.outcomes.loc[countable.train.index]
        options = {"objective": objective, "max_depth": 3, "nthread": 1}
        if library == "lightgbm":
            booster = lightgbm.train(options | {"verbose": -1}, lightgbm.Dataset(rows, labels), 8)
            return booster, lambda rows: booster.predict(typed(rows))
        xgboost = pytest.importorskip("xgboost")
        matrix = partial(xgboost.DMatrix, enable_categorical=True)
        booster = xgboost.train(options, matrix(rows, labels), 8)
        booster.best_iteration = 2
        return booster, lambda rows: booster.predict(matrix(typed(rows)))

    booster, predict = train("binary" if library == "lightgbm" else "binary:logistic")
    model = Classifier.from_sklearn(booster, countable)
    assert model.probability(countable.test) == pytest.approx(predict(countable.test))
    equals_brute_force(model, lambda rows: predict(rows) > 0.5)
    with pytest.raises(ValueError, match="fit="):
        rb.retrain(model, n=1)
    booster, predict = train("regression" if library == "lightgbm" else "reg:squarederror")
    with pytest.raises(ValueError, match="from_function"):
        Classifier.from_sklearn(booster, countable)
    assert Classifier.from_function(predict, countable, cutoff=0.5).accuracy(countable.test) > 0.7


def test_a_score_in_points_keeps_its_units_and_is_proved(countable, equals_brute_force):
    model = pickle.loads(pickle.dumps(Classifier.from_function(points, countable, cutoff=560)))
    own = points(countable.test)
    assert (own == 560).any()
    assert model.score(countable.test).tolist() == own.tolist()
    assert model.approves(countable.test).tolist() == (own > 560).tolist()
    assert model.in_words(model.cutoff) == "560 points"
    equals_brute_force(model, lambda rows: points(rows) > 560)
    stricter = make_model(model, countable, seed=0, cutoff=570)
    assert stricter.approves(countable.test).tolist() == (own > 570).tolist()
    with pytest.raises(ValueError, match="raise the cutoff"):
        rb.find_recourse(model, countable.test.head(1), confidence=0.9)


def test_the_knapsack_agrees_with_the_solver_on_awkward_columns(loans, monkeypatch):
    def card(rows):
        score = 7 * (rows["income"].clip(0, 90) // 15) - 9 * (rows["rate"].clip(0, 1) // 0.3)
        score += 8 * rows["months"].between(10, 20) + 20 * (rows["months"] == -7)
        score += 5 * (rows["savings"] > 2) + 4 * rows["grade"].cat.codes
        return score + 11 * (rows["home"] == "own") - 6 * rows["late_60"].clip(0, 4)

    model = Classifier.from_function(card, loans.data, cutoff=32)
    exact, settled = import_module("recourse_book.methods.milp.knapsack"), {}
    people, by_bins = model.rejected(loans.data.test).head(5), exact.settle_by_bins
    limits = [
        rb.Constraints(),
        rb.Constraints(max_changes=2),
        rb.Constraints(never_exceeds=[("late_90", "late_60")], bounds={"income": (None, 70)}),
        rb.Constraints(frozen=["income", "rate", "home", "late_60"], steps={"months": 6}),
    ]
    for own in limits:
        advise = partial(rb.find_recourse, model, people, "exact", constraints=own)
        monkeypatch.setattr(
            exact, "settle_by_bins", lambda *p: settled.update(by_bins(*p)) or settled
        )
        quick = advise().summary
        assert settled
        settled.clear()
        monkeypatch.setattr(exact, "settle_by_bins", lambda *p: {})
        solved = advise().summary
        assert quick["status"].equals(solved["status"])
        np.testing.assert_allclose(quick["cost"], solved["cost"], rtol=1e-4)


def test_an_estimator_with_only_a_score_has_a_remedy_that_works(countable):
    estimator = fit(behind(LinearSVC()), countable)
    with pytest.raises(ValueError, match="from_function"):
        Classifier.from_sklearn(estimator, countable)
    model = Classifier.from_function(estimator.decision_function, countable, cutoff=0)
    assert (model.approves(countable.test) == estimator.predict(countable.test)).all()
    assert model.structure is not None


def test_a_linear_score_has_a_gradient_and_is_proved(countable, equals_brute_force):
    def score(rows):
        return 500 + 3.1 * rows["years"] - 2 * rows["cards"] + 15 * (rows["home"] == "own")

    model = Classifier.from_function(score, countable, cutoff=560)
    assert model.logit is not None
    equals_brute_force(model, lambda rows: score(rows) > 560)


def test_a_score_between_0_and_1_is_a_probability(countable):
    model = Classifier.from_function(lambda rows: rows["years"] / 30, countable, cutoff=0.7)
    assert (model.points, model.cutoff) == (None, 0.7)
    assert model.in_words(2 / 3) == "a probability of 0.667"
    assert model.in_words(0.70004) == "a probability of 0.70004"


def test_a_bins_edge_on_a_real_number_is_found_to_the_last_digit():
    table = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (200, 2)), columns=["a", "b"])
    data = make_dataset(table, table["a"] > 50, True)

    def score(rows):
        return 10 * (rows["a"] >= 41.3) + 5 * rows["b"].between(7.7, 7.8) - 3 * (rows["a"] > 500)

    trees = Classifier.from_function(score, data, cutoff=4).structure
    assert trees.above.tolist() == [41.3, np.nextafter(500, 501), 7.7, np.nextafter(7.8, 8)]
    assert (trees.below == np.nextafter(trees.above, 0)).all()


@pytest.mark.parametrize(
    ("score", "why"),
    [
        (lambda rows: rows["a"] * rows["b"] / 100, "sum of points"),
        (lambda rows: rows["a"] ** 2 / 100, "no bins for 'a'"),
        (lambda rows: 30 * (rows["a"] > 50) * ((rows["a"] < 90) | (rows["b"] < 90)), "sum|differs"),
    ],
)
def test_a_score_that_is_no_scorecard_is_never_proved(score, why):
    table = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (2000, 2)), columns=["a", "b"])
    model = Classifier.from_function(score, make_dataset(table, table["a"] > 50, True), cutoff=20)
    person = model.rejected(table).head(1)
    with pytest.raises(ValueError, match=why):
        rb.find_recourse(model, person, "exact")
    assert (score(rb.find_recourse(model, person).counterfactuals) > 20).tolist() == [True]


@pytest.mark.parametrize(
    ("score", "cutoff", "words"),
    [
        (lambda rows: -points(rows), -560, "Negate the score and the cutoff"),
        (points, 0.5, "cutoff between 520 and 590"),
        (points, "560", "cutoff must be a number"),
        (lambda rows: rows["yearz"], 1, "a number a row: KeyError"),
        (lambda rows: rows[["years", "cards"]], 1, "a number a row"),
        (lambda rows: rows["years"] * np.nan, 1, "a number a row"),
    ],
)
def test_a_score_that_would_be_misread_is_refused(countable, score, cutoff, words):
    with pytest.raises(ValueError, match=words):
        Classifier.from_function(score, countable, cutoff=cutoff)


def test_a_score_that_cannot_be_copied_is_taken_as_it_is(countable):
    score = partial(lambda lock, rows: points(rows), threading.Lock())
    assert Classifier.from_function(score, countable, cutoff=560).structure is not None
