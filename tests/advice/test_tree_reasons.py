"""Exact reasons for trees, against every coalition on every reference row."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import recourse_book as rb
from recourse_book.advice import tree_shapley
from recourse_book.advice.reasons import Explainer, reference_rows
from recourse_book.data.dataset import make_dataset

DUMMIES = (6, 7)
PLAYER = np.array([0, 1, 2, 3, 4, 5, 6, 6])


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    n = 250
    table = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    table["gappy"] = np.where(rng.random(n) < 0.3, np.nan, rng.integers(0, 9, n))
    table["home"] = pd.Categorical(rng.choice(["own", "rent", "free"], n))
    table[["north", "south"]] = np.eye(3, dtype=int)[rng.integers(0, 3, n), :2]
    merit = table.a * table.b + table.c + table.d / 2 + table.gappy.fillna(9) / 4
    merit += 2 * (table.home == "own") + 2 * table.north - table.south
    return make_dataset(table, merit > merit.median(), True)


def prepared(estimator):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    encode = make_column_transformer((OneHotEncoder(), ["home"]), remainder=numbers)
    return make_pipeline(encode, estimator)


def fitted(estimator, data):
    return rb.Classifier.from_sklearn(
        estimator.fit(data.train, data.labels[data.train.index]), data
    )


def brute_force(score, person, others):
    taken = np.array(list(product([False, True], repeat=7)))
    mixes = np.where(taken[:, None, PLAYER], person, others)
    worth = score(mixes.reshape(-1, len(person))).reshape(len(taken), -1).mean(axis=1)
    shares = np.zeros(7)
    for j in range(7):
        weights = [1 / (7 * math.comb(6, size)) for size in taken[~taken[:, j]].sum(axis=1)]
        shares[j] = (worth[taken[:, j]] - worth[~taken[:, j]]) @ weights
    return shares


def some_refused(model):
    people = model.rejected(model.data.test)
    return model.data.schema.to_numbers(people.groupby(people["gappy"].isna()).head(1))


BOOSTED = {
    "pipeline": prepared(HistGradientBoostingClassifier(max_iter=12, min_samples_leaf=4)),
    "own categories": LGBMClassifier(n_estimators=12, min_child_samples=4, n_jobs=1, verbose=-1),
    "calibrated": CalibratedClassifierCV(
        HistGradientBoostingClassifier(max_iter=12), method="isotonic", cv=2, ensemble=False
    ),
}


@pytest.mark.parametrize("kind", BOOSTED)
def test_boosted_trees_get_the_shapley_values_of_their_logit(data, kind, monkeypatch):
    monkeypatch.setattr(tree_shapley, "TESTS_AT_ONCE", 20_000)
    model = fitted(BOOSTED[kind], data)
    for reference in ("borderline", "all"):
        explainer = Explainer(model, [DUMMIES], reference, draws=1)
        for person in some_refused(model):
            wanted = brute_force(model.logit_of_numbers, person, reference_rows(model, reference))
            assert explainer._explain(person) == pytest.approx(wanted, abs=1e-9)


def test_a_forest_gets_those_of_its_votes_stretched_to_the_logit(data):
    model = fitted(prepared(RandomForestClassifier(12, max_depth=5, random_state=0)), data)
    others = reference_rows(model, "borderline")
    for person in some_refused(model):
        votes = brute_force(model.probability_of_numbers, person, others)
        logits = logit(model.probability_of_numbers(np.vstack([person, others])))
        wanted = votes / votes.sum() * (logits[0] - logits[1:].mean())
        assert Explainer(model, [DUMMIES], draws=1)._explain(person) == pytest.approx(wanted)


def test_trees_that_are_too_large_are_sampled(data, monkeypatch):
    model = fitted(BOOSTED["own categories"], data)
    person = some_refused(model)[0]
    exact = Explainer(model, [])._explain(person)
    monkeypatch.setattr(tree_shapley, "MOST_PATTERNS", 10)
    assert (
        1e-9
        < np.abs(Explainer(model, [])._explain(person) - exact).max()
        < 0.05 * np.abs(exact).max()
    )
