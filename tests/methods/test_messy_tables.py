"""Proofs and advice on tables with wild values, odd units, narrow types and hidden categories."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import recourse_book as rb
from recourse_book.methods import METHODS, Method
from recourse_book.problem import Candidates

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
OURS = ["ordered", "sampling", "exact"]
TOPS = {"late": 9, "years": 12, "cards": 6}
RNG = np.random.default_rng(0)
COUNTS = pd.DataFrame({name: RNG.integers(0, top + 1, 400) for name, top in TOPS.items()})
NOISE = RNG.logistic(size=400)
MERIT = 1 - 0.8 * COUNTS.late + 0.4 * COUNTS.years - 0.3 * np.abs(COUNTS.cards - 2)
INCOME = RNG.integers(200, 800, 400) / 4


def linear():
    return make_pipeline(StandardScaler(), LogisticRegression())


def network():
    mlp = MLPClassifier((6,), learning_rate_init=0.05, max_iter=40, random_state=0)
    return make_pipeline(StandardScaler(), mlp)


def fit(estimator, table, merit, wild=None, **options):
    """The model and six refused rows. The wild value is in a training row that the fit skips."""
    table = table.assign(y=(merit + NOISE > 0).astype(int))
    row = rb.load_table(table, target="y", favourable=1).train.index[0]
    if wild:
        table.loc[row, wild[0]] = wild[1]
    data = rb.load_table(table, target="y", favourable=1, **options)
    clean = data.train.drop(index=row)
    estimator.fit(clean, data.outcomes[clean.index])
    refused = data.test[estimator.predict(data.test) == 0]
    return rb.Classifier.from_sklearn(estimator, data), refused.head(6)


def agrees_with_brute_force(estimator, cheapest, name, value, order, bounded):
    model, people = fit(estimator, COUNTS, MERIT, (name, value))
    scale = {feature.name: feature.scale for feature in model.data.schema}
    values = {n: range(top + 1) for n, top in TOPS.items()}
    if not bounded:  # far enough for either model to make up its mind
        values[name] = range(0, 90) if value > 0 else range(-80, TOPS[name] + 1)
    bounds = rb.Constraints(bounds={name: (0, TOPS[name])} if bounded else {})
    result = rb.find_recourse(model, people, "exact", order=order, constraints=bounds)
    truth = [
        cheapest(estimator.predict, person, values, scale, order=order or ())
        for _, person in people.iterrows()
    ]
    statuses = np.where(np.isnan(truth), "infeasible", "optimal")
    assert result.summary["status"].tolist() == statuses.tolist()
    assert result.summary["cost"].tolist() == pytest.approx(truth, 1e-5, 0, nan_ok=True)


@pytest.mark.parametrize("seed", range(18))
def test_exact_agrees_with_brute_force_despite_a_wild_value(cheapest, seed):
    rng = np.random.default_rng(seed)
    name, value = list(TOPS)[seed % 3], (-1) ** seed * 10 ** int(rng.integers(7, 11))
    order = rng.permutation(list(TOPS)).tolist() if seed % 4 else None
    bounded = seed % 5 < 2 or name == "cards"
    estimator = network() if seed >= 9 else linear()
    agrees_with_brute_force(estimator, cheapest, name, value, order, bounded)


@pytest.mark.parametrize("method", OURS)
def test_the_applicant_with_the_wild_value_gets_advice(method):
    model, people = fit(estimator := linear(), COUNTS, MERIT, ("late", 999_999_999))
    person = people.head(1).assign(late=999_999_999)
    most = max(n for n in range(10) if estimator.predict(person.assign(late=n)))
    result = rb.find_recourse(model, person, method, order=["late"])
    assert result.counterfactuals["late"].tolist() == [most]
    assert result.summary["status"].item() == ("optimal" if method == "exact" else "found")


@pytest.mark.parametrize("method", OURS)
@pytest.mark.parametrize("value", [1e11, -1e11])
def test_a_wild_amount_does_not_make_advice_overshoot(method, value):
    table, merit = COUNTS.assign(income=INCOME), MERIT / 4 + (INCOME - 125) / 20
    model, people = fit(estimator := linear(), table, merit, ("income", value))
    result = rb.find_recourse(model, people, method, order=["income"])
    assert len(result.counterfactuals) == 6
    assert 0 < estimator.decision_function(result.counterfactuals).max() < 0.04
    assert (result.summary["changed"] == 1).all() and (result.summary["cost"] > 0).all()
    assert "Time ran out" not in result._repr_html_()


def exact_on(table):
    merit = MERIT / 2 + (INCOME - 125) / 20
    model, people = fit(linear(), table, merit, kinds={"income": "real", "debt": "real"})
    rules = rb.Constraints(never_exceeds=[("debt", "income")], increase_only=["years"])
    orders = rb.simulate_preferences(people, list(table))
    return rb.find_recourse(model, people, "exact", order=orders, constraints=rules).summary


@pytest.mark.parametrize(
    ("unit", "types"),
    [
        *((10.0**power, {}) for power in (-12, -7, -2, 5, 12)),
        *((1, dict.fromkeys(TOPS, kind)) for kind in ("int8", "uint8", "float16")),
        *((1, {"income": kind, "debt": kind}) for kind in ("float16", "float32", "Float32")),
    ],
)
def test_units_and_storage_types_change_no_proof(unit, types):
    table = COUNTS.assign(income=INCOME, debt=INCOME[::-1] / 2)
    other = table.assign(income=table.income * unit, debt=table.debt * unit).astype(types)
    plain, changed = exact_on(table), exact_on(other)
    assert "optimal" in plain["status"].tolist()
    assert changed["status"].equals(plain["status"])
    assert changed["cost"].tolist() == pytest.approx(plain["cost"], abs=1e-3, nan_ok=True)


@pytest.mark.parametrize("method", OURS)
def test_advice_on_a_narrow_float32_column_is_stored_as_it_was_checked(method):
    table = COUNTS.assign(latitude=(51.5 + INCOME / 4000).astype("float32"))
    model, people = fit(estimator := linear(), table, (INCOME - 125) / 15)
    result = rb.find_recourse(model, people, method, order=["latitude", "years"])
    assert result.counterfactuals["latitude"].dtype == "float32"
    assert estimator.predict(result.counterfactuals).tolist() == [1] * 6
    assert (result.summary["ups"] == 1).all()


def test_exact_reaches_past_a_storage_type_and_to_the_end_of_a_range():
    table = COUNTS.astype("int8").assign(income=INCOME)
    model, people = fit(linear(), table, MERIT + (INCOME - 125) / 20)
    bounds = rb.Constraints(bounds={"years": (150, 200)})
    result = rb.find_recourse(model, people, "exact", order=["years"], constraints=bounds)
    assert result.counterfactuals["years"].tolist() == [150] * 6
    person = people.head(1).assign(income=model.data.train["income"].min() + 1e-5)
    summary = rb.find_recourse(model, person, "exact", order=["late", "income"]).summary
    assert summary["gap"].item() == 0


HOME = pd.Series(RNG.choice(["own", "rent", "free"], 400))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("dtype", "drop_first"), [(int, False), (bool, False), (int, True)])
def test_advice_keeps_one_level_of_a_group_of_dummies(method, dtype, drop_first):
    table = pd.get_dummies(COUNTS.assign(home=HOME), dtype=dtype, drop_first=drop_first)
    model, people = fit(linear(), table, MERIT / 4 + HOME.map({"own": 3, "rent": -4, "free": -1}))
    result = rb.find_recourse(model, people, method, lift=True)
    on = result.counterfactuals.filter(like="home_").sum(axis=1)
    assert on.isin([0, 1] if drop_first else [1]).all()
    if method in OURS:
        best = rb.find_recourse(model, people, "exact").summary
        assert result.summary["cost"].tolist() == pytest.approx(best["cost"])
        assert (best["status"] == "optimal").all() and result.sizes.filter(like="home_").any(
            axis=None
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("encoder", [OneHotEncoder(), OrdinalEncoder()])
def test_an_encoded_number_keeps_to_the_values_that_the_encoder_knows(cheapest, method, encoder):
    term = HOME.map({"own": 12, "free": 36, "rent": 60})
    columns = make_column_transformer((encoder, ["term"]), remainder=StandardScaler())
    estimator = make_pipeline(columns, LogisticRegression())
    model, people = fit(estimator, COUNTS.assign(term=term), MERIT / 4 - (term - 30) / 6)
    result = rb.find_recourse(model, people, method)
    assert len(result.counterfactuals) and result.counterfactuals["term"].isin([12, 36, 60]).all()
    if method in OURS:
        values = {n: range(top + 1) for n, top in TOPS.items()} | {"term": [12, 36, 60]}
        scale = TOPS | {"term": 48}
        truth = [cheapest(estimator.predict, row, values, scale) for _, row in people.iterrows()]
        within = 1e-6 if method == "exact" else 0.05
        assert result.summary["cost"].tolist() == pytest.approx(truth, within)


def test_a_table_of_categories_gets_advice_or_a_refusal_by_name():
    table = pd.DataFrame({"home": HOME, "job": HOME[::-1].to_numpy()})
    estimator = make_pipeline(OneHotEncoder(), LogisticRegression())
    model, people = fit(estimator, table, 12 * (HOME == "own") - 6)
    assert rb.find_recourse(model, people).counterfactuals["home"].tolist() == ["own"] * 6
    results = rb.experiment.run_experiment(model, people, ["ordered"])
    assert rb.experiment.results_table(results).loc["ordered", "validity"] == 1
    with pytest.raises(ValueError, match=r"unordered category.*ordered"):
        rb.find_recourse(model, people, "wachter")


@pytest.mark.parametrize("level", [9, -1, np.nan])
def test_a_methods_impossible_level_is_discarded(loans, level):
    def propose(problem):
        moves = torch.zeros_like(problem.low)
        moves[:, problem.schema.position("home")] = level
        return Candidates(moves, torch.arange(problem.n))

    people = loans.rejected(loans.data.test).head(3)
    result = rb.find_recourse(loans, people, Method(propose, changes_categories=True))
    assert set(result.summary["status"]) == {"not_found"}


def test_a_shortlist_loses_little_on_a_wide_table_and_advice_stays_personal(monkeypatch):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 60))).add_prefix("x")
    table.iloc[:, ::2] = (3 * table.iloc[:, ::2]).round()
    table["good"] = table @ random.normal(size=60) > 0
    model = rb.train_mlp(rb.load_table(table, target="good", favourable=True))
    people = model.rejected(model.data.test).head(8)
    listed = rb.find_recourse(model, people)
    alone = rb.find_recourse(model, people.tail(1))
    pd.testing.assert_frame_equal(alone.counterfactuals, listed.counterfactuals.tail(1))
    monkeypatch.setattr("recourse_book.methods.ordered.WIDE", 60)
    full = rb.find_recourse(model, people)
    assert listed.summary["cost"].count() == full.summary["cost"].count() == 8
    assert listed.summary["cost"].mean() <= 1.02 * full.summary["cost"].mean()
