"""A verdict is the user's model's own, or the model is refused with the cause."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import recourse_book as rb
from recourse_book import Classifier
from recourse_book.data.dataset import make_dataset

xgboost = pytest.importorskip("xgboost")


@pytest.fixture(scope="module")
def data(countable):
    return make_dataset(countable.features.drop(columns="home"), countable.outcomes, 1)


def labels(data, rows=None):
    return data.outcomes.loc[(data.train if rows is None else rows).index]


def behind(step, data):
    pipeline = make_pipeline(FunctionTransformer(step), LogisticRegression())
    return pipeline.fit(data.train, labels(data))


def points(rows):
    return 500 + 3 * rows["years"] + 2 * rows["savings"].fillna(1)


def filled_at_random(rows, seed=None):
    draws = np.random.default_rng(seed).integers(0, 6, len(rows))
    return rows.assign(savings=rows["savings"].fillna(pd.Series(draws, rows.index)))


STEPS = {
    "scaled by the batch": (lambda rows: (rows - rows.mean()).fillna(0), "other rows"),
    "filled by the batch": (lambda rows: rows.fillna(rows.mean()), "other rows"),
    "capped by the batch": (
        lambda x: x.clip(upper=x.quantile(0.9), axis=1).fillna(0),
        "other rows",
    ),
    "filled at random": (filled_at_random, "random"),
    "filled from one seed": (lambda rows: filled_at_random(rows, 0), "shuffled"),
}


@pytest.mark.parametrize("adapter", ["estimator", "function"])
@pytest.mark.parametrize("fault", STEPS)
def test_a_score_that_is_not_the_rows_own_is_refused(data, fault, adapter):
    step, cause = STEPS[fault]
    pipeline = behind(step, data)
    with pytest.raises(ValueError, match=cause):
        if adapter == "estimator":
            Classifier.from_sklearn(pipeline, data)
        else:
            Classifier.from_function(pipeline.decision_function, data, cutoff=0)


def test_a_series_is_matched_by_label_and_a_sorted_array_is_refused(data):
    model = Classifier.from_function(lambda rows: points(rows).sort_values(), data, cutoff=550)
    assert model.score(data.test).tolist() == points(data.test).tolist()
    with pytest.raises(ValueError, match="shuffled"):
        Classifier.from_function(lambda rows: np.sort(points(rows)), data, cutoff=550)


class Quota(LogisticRegression):
    def predict(self, rows):
        score = self.decision_function(rows)
        return (score > np.median(score)).astype(int)


def test_a_verdict_by_quota_is_refused_until_a_cutoff_replaces_it(data):
    estimator = Quota().fit(data.train[["years"]], labels(data))
    with pytest.raises(ValueError, match="other rows"):
        Classifier.from_sklearn(estimator, data)
    assert Classifier.from_sklearn(estimator, data, cutoff=0.6).cutoff == 0.6


class Forgetful(LogisticRegression):
    def __getstate__(self):
        return vars(self) | {"intercept_": self.intercept_ + 1}


def test_a_model_that_changes_when_it_is_copied_is_refused(data):
    with pytest.raises(ValueError, match="copy of the model"):
        Classifier.from_sklearn(Forgetful().fit(data.train[["years"]], labels(data)), data)


class Dropping(torch.nn.Module):
    def forward(self, rows):
        years = rows[rows[:, 0] < 100, 0]
        return torch.stack([0 * years, years / 5 - 3], dim=1)


@pytest.mark.parametrize("company", [1, 3, 40])
@pytest.mark.parametrize("adapter", ["estimator", "function", "relabelled", "torch"])
def test_a_dropped_row_has_no_score_and_spoils_no_other(data, adapter, company):
    def usual(rows):
        return rows[rows["years"] < 100].fillna(0)

    def relabelled(rows):
        return points(usual(rows)).reset_index(drop=True)

    model = {
        "estimator": lambda: Classifier.from_sklearn(behind(usual, data), data),
        "function": lambda: Classifier.from_function(lambda x: points(usual(x)), data, cutoff=550),
        "relabelled": lambda: Classifier.from_function(relabelled, data, cutoff=550),
        "torch": lambda: Classifier.from_torch(Dropping(), data),
    }[adapter]()
    people = data.test.head(1 + company).copy()
    expected = model.probability(people)
    people.loc[people.index[0], "years"] = 400
    assert model.probability(people) == pytest.approx([np.nan, *expected[1:]], nan_ok=True)
    assert not model.approves(people)[0]


def test_a_module_in_training_is_left_as_it_was(data):
    module = torch.nn.Sequential(torch.nn.BatchNorm1d(4), torch.nn.Linear(4, 1).eval())
    module[1].weight.data = torch.tensor([[0.2, 0, 0, 0]])
    module[1].bias.data = torch.tensor([-3.0])
    Classifier.from_torch(module, data)
    assert [part.training for part in module.modules()] == [True, True, False]
    assert module[0].num_batches_tracked == 0


@pytest.mark.parametrize("adapter", ["booster", "function"])
def test_a_lightgbm_booster_stops_where_its_own_predict_does(data, adapter):
    options = {"objective": "binary", "learning_rate": 0.5, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(data.train, labels(data)), 20)
    booster.best_iteration = 3
    own = booster.predict(data.test)
    assert not np.allclose(own, booster.predict(data.test, num_iteration=20))
    if adapter == "booster":
        model = Classifier.from_sklearn(booster, data)
        assert model.structure.probability(data.test.to_numpy()) == pytest.approx(own)
    else:
        model = Classifier.from_function(booster.predict, data, cutoff=0.5)
    assert model.probability(data.test) == pytest.approx(own)


def test_an_xgboost_estimator_stops_early_and_its_booster_does_not(data):
    estimator = xgboost.XGBClassifier(early_stopping_rounds=5, learning_rate=1, n_jobs=1)
    held_out = [(data.test, labels(data, data.test))]
    estimator.fit(data.train, labels(data), eval_set=held_out, verbose=False)
    booster = estimator.get_booster()
    early = estimator.predict_proba(data.test)[:, 1]
    whole = booster.predict(xgboost.DMatrix(data.test))
    assert not np.allclose(early, whole)
    for source, own in ((estimator, early), (booster, whole)):
        trees = Classifier.from_sklearn(source, data).structure
        assert trees.probability(data.test.to_numpy()) == pytest.approx(own, abs=1e-5)


def test_xgboosts_objectives_are_read_for_what_they_give(data):
    matrix = xgboost.DMatrix(data.train, labels(data))
    booster = xgboost.train({"objective": "reg:logistic", "max_depth": 2, "nthread": 1}, matrix, 8)
    model = Classifier.from_sklearn(booster, data)
    assert model.probability(data.train) == pytest.approx(booster.predict(matrix))
    result = rb.find_recourse(model, model.rejected(data.test).head(1), "exact")
    assert result.summary["status"].tolist() == ["optimal"]
    raw = xgboost.XGBClassifier(objective="binary:logitraw", n_estimators=8, n_jobs=1)
    with pytest.raises(ValueError, match=r"no probability.*from_function"):
        Classifier.from_sklearn(raw.fit(data.train, labels(data)), data)
