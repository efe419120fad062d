"""Advice that lasts: known answers on linear models, and then a network and trees."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.special import logit, ndtri
from scipy.stats import t as student
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import recourse_book as rb
from recourse_book.data.dataset import make_dataset
from recourse_book.methods import METHODS
from recourse_book.models.retraining import retrain

PERSON = pd.DataFrame({"a": [0.1], "b": [0.0]})
SPREAD = ndtri((np.arange(6) + 0.5) / 6)


@pytest.fixture(scope="module")
def line(by_hand):
    return lambda bias, a=8, b=0: by_hand([([[a, b]], [bias])], {"a": 1.0, "b": 1.0})


def thirds(search, calibrate, report):
    return [model for three in zip(search, calibrate, report, strict=True) for model in three]


@pytest.fixture(scope="module")
def shifted(line):
    """Six models for each task. Those that calibrate are lenient, and half of the last are not."""
    return thirds(
        [line(-4 + 0.3 * z) for z in SPREAD],
        [line(-2 + 0.3 * z) for z in SPREAD],
        [line(bias) for bias in (-4, -4, -4, -9, -9, -9)],
    )


@pytest.mark.parametrize("method", ["ordered", "sampling"])
def test_advice_clears_the_panel_by_students_t_and_other_models_report(line, shifted, method):
    own = line(-4)
    result = rb.find_recourse(own, PERSON, method, survival=0.9, retrained=iter(shifted))
    caution = student.ppf(0.9, 5) * np.sqrt(7 / 6)
    a = (4 + caution * 0.3 * SPREAD.std(ddof=1)) / 8
    assert result.caution == pytest.approx(caution)
    assert result.counterfactuals["a"].item() == pytest.approx(a, abs=2e-3)
    assert result.summary["survival"].item() == 0.5 and "50% approve" in result._repr_html_()
    assert result.model is own
    assert result.summary["probability_after"].item() == own.probability(result.counterfactuals)


@pytest.mark.parametrize(("cutoff", "confidence"), [(0.9, None), (0.5, 0.9)])
def test_the_users_own_model_must_approve_too(line, shifted, cutoff, confidence):
    own = replace(line(-4), cutoff=cutoff)
    result = rb.find_recourse(own, PERSON, survival=0.9, retrained=shifted, confidence=confidence)
    assert result.counterfactuals["a"].item() == pytest.approx((4 + logit(0.9)) / 8, rel=0.01)


def test_advice_turns_to_the_feature_on_which_the_models_agree(line):
    models = [line(-4, 8 + 3 * z, 7) for z in SPREAD for _ in range(3)]
    own = line(-4, 8, 7)
    assert rb.find_recourse(own, PERSON).changes(0).index.tolist() == ["a"]
    lasting = rb.find_recourse(own, PERSON, survival=0.9, retrained=models)
    assert lasting.changes(0).index.tolist() == ["b"]


def test_calibration_makes_up_for_a_panel_that_agrees_too_well(line):
    wide = [[line(-4 + 0.4 * z) for z in SPREAD] for _ in range(2)]
    models = thirds([line(-4 + 0.2 * z) for z in SPREAD], *wide)
    result = rb.find_recourse(line(-4), PERSON, survival=0.9, retrained=models)
    assert 4 + 0.4 * ndtri(0.9) < 8 * result.counterfactuals["a"].item() < 4 + 0.4 * 2.5


def test_a_margin_out_of_reach_gives_no_weaker_advice(line, shifted):
    short = rb.Constraints(bounds={"a": (0, 0.52)})
    people = pd.DataFrame({"a": [0.1, 0.51], "b": 0.0})
    assert rb.find_recourse(line(-4), people, constraints=short).summary["answers"].sum() == 1
    result = rb.find_recourse(line(-4), people, constraints=short, survival=0.9, retrained=shifted)
    assert result.summary["status"].tolist() == ["not_found", "already_favourable"]
    assert result.summary["survival"].isna().all()
    assert rb.find_recourse(line(-4), people[:0], survival=0.9, retrained=shifted).summary.empty


def test_whoever_cannot_reach_the_panels_margin_gets_a_plain_one_that_lasts(line):
    # One very lenient model makes the panel look divided, though all approve beyond a = 0.575.
    panel = [line(bias) for bias in (-4.6, -4.6, -4.6, -4.6, -4.6, 1)]
    models = thirds(panel, *([line(-4) for _ in range(6)] for _ in range(2)))
    short = rb.Constraints(bounds={"a": (0, 0.62)})
    result = rb.find_recourse(line(-4), PERSON, constraints=short, survival=0.9, retrained=models)
    assert 0.8 < 8 * result.counterfactuals["a"].item() - 4 < 0.9  # the second step, rounded up
    assert "a plain one" in result.summary["cause"].item()


def test_a_rate_that_no_caution_reaches_gives_no_advice(line):
    models = thirds(*([line(bias) for _ in range(4)] for bias in (-4, -9, -4)))
    result = rb.find_recourse(line(-4), PERSON, survival=0.9, retrained=models)
    assert (result.summary["status"].item(), result.caution) == ("not_found", np.inf)


def test_too_few_models_or_repeated_ones_say_how_many_are_needed(line, shifted):
    for models in (shifted, shifted * 2):
        with pytest.raises(ValueError, match="at least 20 retrained"):
            rb.find_recourse(line(-4), PERSON, survival=0.95, retrained=models)
    with pytest.raises(ValueError, match="retrained="):
        rb.find_recourse(line(-4), PERSON, survival=0.9)


def test_retrained_models_alone_only_report(line, shifted):
    plain, told = (rb.find_recourse(line(-4), PERSON, retrained=m) for m in (None, shifted))
    assert told.counterfactuals.equals(plain.counterfactuals) and told.caution is None
    assert told.summary["survival"].item() == plain.survival(shifted).item() == 12 / 18


def test_last_years_models_may_have_other_ranges_and_columns_in_another_order(line, by_hand):
    def old(bias):
        return by_hand([([[0, 16]], [bias])], {"b": 3.0, "a": 2.0})

    same, other = ([make(-4 + 0.3 * z) for z in SPREAD for _ in range(3)] for make in (line, old))
    results = [rb.find_recourse(line(-4), PERSON, survival=0.9, retrained=m) for m in (same, other)]
    assert [result.method for result in results] == ["ordered", "sampling"]
    assert np.allclose(*(result.counterfactuals for result in results), atol=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_is_held_to_the_margin_or_refuses_by_name(line, shifted, method):
    try:
        result = rb.find_recourse(line(-4), PERSON, method, survival=0.9, retrained=shifted)
    except ValueError as error:
        assert method not in ("ordered", "sampling")
        assert str(error) == f"{method} cannot honour survival. Use ordered or sampling."
    else:
        least = (4 + result.caution * 0.3 * SPREAD.std(ddof=1)) / 8
        assert result.counterfactuals["a"].item() > least


@pytest.fixture(scope="module")
def others(loans):
    return rb.retrain(loans, n=32)


def test_on_a_messy_table_advice_lasts_keeps_every_rule_and_is_personal(
    loans, others, share_at_once
):
    people = loans.rejected(loans.data.test).head(12)
    orders = {
        name: ["income", "rate", "home"][:: 1 - 2 * (i % 2)] for i, name in enumerate(people.index)
    }
    request = {
        "constraints": rb.Constraints(steps={"income": 2.5}, max_changes=2),
        "cost": rb.Cost(weights={"rate": 3}, scale="spread"),
        "causal": rb.CausalModel.linear({"savings": {"income": 0.01}}),
    }
    plain = rb.find_recourse(loans, people, order=orders, **request)
    request |= {"survival": 0.9, "retrained": others[:16], "rounds": 6}
    result = pickle.loads(pickle.dumps(rb.find_recourse(loans, people, order=orders, **request)))
    assert plain.survival(others[16:]).mean() < 0.85 < result.survival(others[16:]).mean()
    assert len(result.counterfactuals) >= 8 and result.summary["changed"].max() <= 2
    assert loans.approves(result.counterfactuals).all()
    last = result.counterfactuals.index[-1]
    with parallel_config("threading"):
        few = people.index[[0, 1]].union([last], sort=False)  # whose orders still differ
        own = {name: orders[name] for name in few}
        share_at_once(1)
        apart = rb.find_recourse(loans, people.loc[few], order=own, n_jobs=2, **request)
    assert apart.counterfactuals.loc[[last]].equals(result.counterfactuals.loc[[last]])


@pytest.mark.parametrize("estimator", [LogisticRegression(), DecisionTreeClassifier(max_depth=3)])
def test_an_estimator_is_retrained_on_draws_that_no_user_gets(estimator, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    data = make_dataset(table, table.a + table.b + rng.normal(0, 0.7, 200) > 0, True)
    model = rb.Classifier.from_sklearn(
        estimator.fit(data.train, data.labels[data.train.index]), data
    )
    made = []
    monkeypatch.setattr(
        "recourse_book.advice.survival.retrain",
        lambda *a, **k: made.extend(retrain(*a, **k)) or made,
    )
    people, judges = model.rejected(data.test), rb.retrain(model, n=24)
    result = rb.find_recourse(model, people, survival=0.9, rounds=3)
    assert rb.find_recourse(model, people).survival(judges).mean() < 0.8
    assert result.survival(judges).mean() > 0.85
    assert result.summary["survival"].equals(result.survival(made[2::3]))
    assert (made[0].probability(table) != judges[0].probability(table)).any()
