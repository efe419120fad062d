"""optbinning, InterpretML and CatBoost: `exact` against brute force with their own `predict`."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import recourse_book as rb
from recourse_book import Classifier
from recourse_book.data.dataset import make_dataset
from recourse_book.models.loading import make_model

CatBoostClassifier = pytest.importorskip("catboost").CatBoostClassifier
glassbox = pytest.importorskip("interpret.glassbox")
optbinning = pytest.importorskip("optbinning")
pytestmark = pytest.mark.filterwarnings("ignore:Missing values detected")


def fit(estimator, data, rows=None):
    return estimator.fit(data.train if rows is None else rows, data.outcomes.loc[data.train.index])


def card(data, **binning):
    scaling = {"pdo": 20, "odds": 1, "scorecard_points": 560}
    process = optbinning.BinningProcess(data.schema.names, **binning)
    return optbinning.Scorecard(
        process, LogisticRegression(), "pdo_odds", scaling, reverse_scorecard=True
    )


def boosting_machine(**options):
    quick = {"outer_bags": 1, "max_rounds": 60, "max_interaction_bins": 8, "n_jobs": 1}
    return glassbox.ExplainableBoostingClassifier(**quick, **options)


def catboost(**options):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return CatBoostClassifier(
        **{"iterations": 15, "depth": 3, "cat_features": ["home"]} | quiet | options
    )


KINDS = {
    "scorecard": card,
    "evidence": lambda data: make_pipeline(
        optbinning.BinningProcess(data.schema.names), LogisticRegression()
    ),
    "boosting machine": lambda _: boosting_machine(interactions=0),
    "boosting machine with pairs": lambda _: boosting_machine(interactions=2),
    "catboost": lambda _: catboost(),
    "catboost, one-hot": lambda _: catboost(one_hot_max_size=5, nan_mode="Max"),
}


@pytest.mark.parametrize("favourable", [0, 1])
@pytest.mark.parametrize("kind", KINDS)
def test_exact_equals_brute_force(countable, equals_brute_force, kind, favourable):
    data = make_dataset(countable.features, countable.outcomes, favourable)
    estimator = fit(KINDS[kind](data), data)
    model = Classifier.from_sklearn(estimator, data)
    equals_brute_force(model, lambda rows: estimator.predict(rows) == favourable)


@pytest.mark.parametrize("estimator", [boosting_machine(interactions=1), catboost(cat_features=[])])
@pytest.mark.parametrize("form", ["array", "another order"])
def test_real_numbers_are_read_however_the_columns_were_given(countable, estimator, form):
    noise = np.random.default_rng(0).random((600, 2))
    data = make_dataset(countable.features[["years", "cards"]] + noise, countable.outcomes, 1)
    given = (lambda rows: rows.to_numpy()) if form == "array" else (lambda rows: rows.iloc[:, ::-1])
    model = Classifier.from_sklearn(fit(estimator, data, given(data.train)), data)
    own = estimator.predict_proba(given(data.test))[:, 1]
    assert model.structure.probability(data.test.to_numpy()) == pytest.approx(own)


def test_a_scorecards_points_are_proved_at_a_cutoff_in_points(countable, equals_brute_force):
    scorecard = fit(card(countable), countable)
    model = make_model(scorecard, countable, seed=0, cutoff=575)
    assert model.score(countable.test) == pytest.approx(scorecard.score(countable.test))
    equals_brute_force(model, lambda rows: scorecard.score(rows) > 575)


def test_a_scorecards_codes_and_categories_are_kept_to(countable):
    table = countable.features
    table = table.assign(
        years=table["years"].mask(table.index % 7 == 0, -9), cards=table["cards"] * 10
    )
    data = make_dataset(table, countable.outcomes, 1)
    scorecard = fit(card(data, special_codes=[-9], categorical_variables=["cards"]), data)
    by_points = Classifier.from_function(scorecard.score, data, cutoff=560)
    for model in (Classifier.from_sklearn(scorecard, data), by_points):
        assert list(model.data.schema["years"].special_codes) == [-9]
        assert model.known_values[1].tolist() == list(range(0, 70, 10))


def test_a_scorecard_is_retrained_and_an_unfitted_one_is_told_so(countable):
    with pytest.raises(ValueError, match="not fitted"):
        Classifier.from_sklearn(card(countable), countable)
    [other] = rb.retrain(Classifier.from_sklearn(fit(card(countable), countable), countable), n=1)
    assert other.accuracy(countable.test) > 0.7


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"grow_policy": "Depthwise"}, {"grow_policy": "SymmetricTree"}),
        ({"max_ctr_complexity": 3, "iterations": 60}, {"max_ctr_complexity": 1}),
    ],
)
def test_catboosts_unreadable_forms_have_a_remedy_that_works(countable, options, remedy):
    def advise(**given):
        estimator = fit(catboost(cat_features=["home", "cards"], **given), countable)
        model = Classifier.from_sklearn(estimator, countable)
        return rb.find_recourse(model, model.rejected(countable.test).head(1), "exact")

    with pytest.raises(ValueError, match=next(f"{k}={v!r}" for k, v in remedy.items())):
        advise(**options)
    assert advise(**options | remedy).summary["status"].tolist() == ["optimal"]
