"""Weights from an order, the interview, and the simulated applicants who answer it."""

import pickle
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from chapters import defined_in
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import recourse_book as rb
from recourse_book.advice.belief import APART, SLIPS, Belief
from recourse_book.experiment import HiddenCosts

interview_page = defined_in("interview").interview_page
NAMES = ["a", "b", "<c>", "note"]
# How far each feature must rise alone for approval.
NEEDED = pd.Series([0.5, 0.52, 0.54, 0.56], NAMES)


@pytest.fixture(scope="module")
def linear(by_hand):
    return by_hand([([2 / NEEDED], [-2.0])], dict.fromkeys(NAMES, 1.0))


def nobody(count=1):
    return pd.DataFrame(0.0, [f"p{i}" for i in range(count)], NAMES)


@pytest.fixture(scope="module")
def searched(linear):
    return rb.Interview(linear, nobody(), searches=24)


@pytest.fixture
def interview(searched):
    searched.restart()
    return searched


@pytest.fixture(scope="module")
def person(loans):
    return loans.rejected(loans.data.test).head(1)


def moved(plans):
    return plans.idxmax(axis=1).tolist()


def test_an_order_gives_normal_quantiles_and_the_rest_are_harder(linear):
    weights = rb.Cost.from_order(["<c>", "a", "b"]).weights_for(linear.data.schema)
    assert np.log(weights[[2, 0, 1]]) == pytest.approx(norm.ppf([1 / 6, 3 / 6, 5 / 6]))
    assert weights[3] > weights[:3].max()
    assert rb.Cost.from_order([]) == rb.Cost()
    assert rb.Cost.from_order(iter(["a"]), scale="spread").scale == "spread"
    found = rb.find_recourse(linear, nobody(), cost=rb.Cost.from_order(["b"]))
    assert moved(found.counterfactuals) == ["b"]


@pytest.mark.parametrize("order", ["a", {"a", "b"}, {"a": 1}, None, ["a", "b", "a"], ["typo"]])
def test_what_is_no_order_is_refused(linear, order):
    with pytest.raises(ValueError, match=r"order|typo"):
        rb.find_recourse(linear, nobody(), cost=rb.Cost.from_order(order))


def test_the_update_is_bayes_rule():
    belief = Belief(np.array([[1.0, 2.0], [1.0, 1.0], [2.0, 1.0]]), np.eye(2), np.full(3, 1 / 3))
    chances = np.array([0.95 * 256 / 257 + 0.025, 0.5, 0.95 / 257 + 0.025]) / 1.5
    after = belief.after([0, 1], 0)
    assert after.chances == pytest.approx(chances)
    assert after.hardness == pytest.approx([1 + chances[2], 1 + chances[0]])
    assert (after.best(), belief.after([0, 1], 1).best()) == ([0], [1])
    assert after.chances.min() > SLIPS / 2 / 1.5


def test_a_question_passes_over_a_near_copy_and_a_plan_that_nobody_would_choose():
    efforts = np.array([[1.0, 0], [0.9, 0.15], [1.5, 1.5], [0, 1.2]])
    belief = Belief(np.array([[1.0, 3.0], [3.0, 1.0]]), efforts, np.full(2, 0.5))
    assert belief.question(4) == [0, 3]
    assert belief.after([0, 3], 0).question(4) == []


@pytest.mark.parametrize("easy", NAMES)
def test_one_choice_finds_the_easy_feature(interview, easy):
    plans = interview.ask()
    assert sorted(moved(plans)) == sorted(NAMES)
    interview.choose(moved(plans).index(easy))
    advice, weights = interview.advice(), interview.cost.weights
    assert moved(advice.counterfactuals) == [easy] == [min(weights, key=weights.get)]
    assert advice.summary.loc["p0", "cost"] == pytest.approx(NEEDED[easy] * weights[easy], 0.011)
    assert advice.to_frame()["cost"].sum() == pytest.approx(advice.summary.loc["p0", "cost"])
    assert advice.candidates["applicant"].tolist() == ["p0"] == advice.metrics().index.tolist()


def test_later_choices_outweigh_a_mistaken_one(linear):
    interview = rb.Interview(linear, nobody(), searches=24, options=2)
    mistake, easy = moved(interview.ask())
    interview.choose(0)
    while len(plans := interview.ask()):
        offered = moved(plans)
        interview.choose(min(range(2), key=lambda k: (offered[k] != easy, offered[k] == mistake)))
    assert moved(interview.advice().counterfactuals) != [mistake]


@pytest.mark.parametrize("first", [0, 1])
def test_a_plan_that_was_turned_down_is_no_advice_however_cheap_it_looks(first):
    efforts = np.array([[1.0, 0], [0, 50.0], [1.05, 0]])
    belief = Belief(np.array([[1.0, 3.0], [3.0, 1.0]]), efforts, np.full(2, 0.5))
    belief = belief.after([0, 1], first)
    assert belief.best() == [first]
    assert belief.after([0, 1], 1 - first).best() == [1 - first]


def test_what_is_ruled_out_is_in_no_plan_and_the_last_way_is_named(linear):
    interview = rb.Interview(linear, nobody(), searches=24, method="exact")
    interview.rule_out("a", "b")
    assert sorted(moved(interview.ask())) == ["<c>", "note"]
    interview.rule_out("a", "b", "<c>")
    assert interview.ask().note.startswith("Every plan needs “note”.")
    with pytest.raises(ValueError, match="was found needs “a” or “b” or “<c>” or “note”"):
        interview.rule_out(*NAMES)
    with pytest.raises(ValueError, match="typo"):
        interview.rule_out("typo")
    assert moved(interview.advice().counterfactuals) == ["note"]
    interview.rule_out()
    assert len(interview.ask()) == 4


def test_a_cost_is_the_belief_before_any_question(linear):
    cost = rb.Cost.from_order(["b", "a"], scale={"b": 2.0})
    interview = rb.Interview(linear, nobody(), cost={"p0": cost}, searches=4)
    schema = linear.data.schema
    assert interview.cost.weights_for(schema) == pytest.approx(cost.weights_for(schema))
    assert interview.cost.scale == cost.scale
    assert moved(interview.advice().counterfactuals) == ["b"]


def own_pipeline(loans):
    data = loans.data
    encoder = make_column_transformer((OneHotEncoder(), ["home", "grade"]), remainder="passthrough")
    trees = make_pipeline(encoder, HistGradientBoostingClassifier(max_iter=15))
    return rb.Classifier.from_sklearn(trees.fit(data.train, data.labels[data.train.index]), data)


@pytest.mark.parametrize("kind", ["network", "pipeline"])
def test_plans_are_valid_allowed_different_and_never_asked_twice(loans, kind):
    model = replace(loans, cutoff=0.7) if kind == "network" else own_pipeline(loans)
    rows = model.rejected(model.data.test)
    person = rows[rows["savings"].isna()].head(1)
    limits = rb.Constraints(frozen=["cards"], steps={"income": 5}, max_changes=3)
    interview = rb.Interview(model, person, constraints={person.index[0]: limits}, searches=32)
    schema, seen = model.data.schema, []
    while len(plans := interview.ask()):
        assert plans.equals(interview.ask()) and 2 <= len(plans) <= 4
        assert model.approves(plans).all() and (plans.dtypes == person.dtypes).all()
        sizes = schema.changes(schema.to_numbers(person), schema.to_numbers(plans))
        assert ((sizes > 0).sum(axis=1) <= 3).all() and plans["savings"].isna().all()
        assert (plans["cards"] == person["cards"].item()).all()
        steps = (plans["income"] - person["income"].item()) / 5
        assert steps.tolist() == pytest.approx(steps.round().tolist())
        for a, b in combinations(sizes, 2):
            assert np.abs(a - b).sum() / (a + b).sum() > APART - 1e-6
        seen.append(frozenset(map(bytes, sizes)))
        interview.choose(len(seen) % len(plans))
    assert len(set(seen)) == len(seen) > (kind == "network")
    assert model.approves(interview.advice().counterfactuals).tolist() == [True]


def test_a_seed_repeats_itself_also_through_a_pickle(loans, person):
    first, second = (rb.Interview(loans, person, searches=8, seed=3) for _ in range(2))
    plans = pickle.loads(pickle.dumps(first.ask()))
    assert plans.equals(second.ask()) and repr(plans) == repr(second.ask())
    first = pickle.loads(pickle.dumps(first))
    for interview in (first, second):
        interview.choose(np.int64(1))
    assert first.cost == second.cost
    assert first.advice().summary.equals(second.advice().summary)


def test_advice_keeps_an_order_but_not_a_proof_about_other_weights(linear):
    order = {"p0": ["b", "a"]}
    advice = rb.Interview(linear, nobody(), method="exact", order=order, searches=4).advice()
    assert advice.orders == order
    assert advice.summary[["status", "ups"]].iloc[0].tolist() == ["found", 1.0]
    assert "proved" not in advice._repr_html_()


def test_under_a_causal_model_only_the_action_is_priced(linear):
    world = rb.CausalModel.linear({"b": {"a": 1.0}})
    interview = rb.Interview(linear, nobody(), causal=world, searches=12)
    interview.ask()
    interview.choose(0)
    advice, needed = interview.advice(), 1 / (1 / NEEDED[:2]).sum()
    assert advice.actions.loc["p0"].tolist() == pytest.approx([needed, 0, 0, 0], abs=1e-3)
    assert advice.counterfactuals.loc["p0", "b"] == pytest.approx(needed, abs=1e-3)
    cost = needed * interview.cost.weights["a"]
    assert advice.summary.loc["p0", "cost"] == pytest.approx(cost, abs=1e-3)


def test_plans_can_be_asked_to_last(loans, person):
    others = [replace(loans, cutoff=cutoff) for cutoff in np.linspace(0.55, 0.7, 12)]
    interview = rb.Interview(loans, person, searches=4, survival=0.9, retrained=others)
    assert len(interview.plans) and others[3].approves(interview.plans).all()
    assert interview.advice().survival(others).item() >= 0.5


@pytest.mark.parametrize(
    ("free", "start", "offered", "why", "status"),
    [
        (2, 0.0, 2, "Only 2 plans", "found"),
        (1, 0.0, 0, "nothing left to ask", "found"),
        (0, 0.0, 0, "No advice was found", "not_found"),
        (4, 0.9, 0, "already favours", "already_favourable"),
    ],
)
def test_too_few_plans_are_explained(linear, free, start, offered, why, status):
    limits = rb.Constraints(frozen=NAMES[free:])
    method = "exact" if offered else None  # a search's round amounts make further plans
    interview = rb.Interview(
        linear, nobody() + start, constraints=limits, searches=12, method=method
    )
    plans = interview.ask()
    assert len(plans) == offered and plans.columns.tolist() == NAMES
    assert why in repr(plans) and why in plans._repr_html_()
    advice = interview.advice()
    assert advice.summary["status"].to_dict() == {"p0": status}
    assert len(advice.to_frame()) == (status == "found") and "p0" in advice._repr_html_()
    assert interview.cost.weights["note"] == 1


def test_a_question_shows_plain_text_and_is_otherwise_a_frame(interview):
    plans = interview.ask()
    assert "With “&lt;c&gt;” at 0.54" in plans._repr_html_()
    last = repr(plans).splitlines()[-1]
    assert last.startswith("Plan 4: With") and last.endswith("[choose(3)]")
    assert "Plan 0" not in plans._repr_html_() and plans["note"].max() > 0.5
    assert "<table" in plans.head(2)._repr_html_()


def test_a_choice_needs_a_question_and_a_position_in_it(interview):
    with pytest.raises(ValueError, match=r"Call ask\(\)"):
        interview.choose(0)
    interview.ask()
    for position in (-1, 4, 1.0, True, "0"):
        with pytest.raises(ValueError, match="position"):
            interview.choose(position)
    interview.choose(3)
    with pytest.raises(ValueError, match=r"Call ask\(\)"):
        interview.choose(0)
    assert len(interview.belief.asked) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "a forest"}, "from_sklearn"),
        ({"applicant": nobody(2)}, "one applicant"),
        ({"applicant": nobody(0)}, "one applicant"),
        ({"applicant": nobody().iloc[0]}, "one applicant"),
        ({"options": 1}, "at least 2"),
        ({"searches": 10**9}, "at most 2048"),
        ({"cost": ["a"]}, "from_order"),
        ({"constraint": None}, "Did you mean 'constraints'"),
        ({"method": "wachter_original"}, "cannot honour cost"),
    ],
)
def test_a_faulty_request_names_its_remedy(linear, arguments, message):
    with pytest.raises(ValueError, match=message):
        rb.Interview(**{"model": linear, "applicant": nobody()} | arguments)


def test_simulated_applicants_are_judged_by_their_own_optimum(linear):
    people = HiddenCosts(linear, nobody(3), seed=1)
    weights = people.weights
    assert [order[0] for order in people.orders.values()] == weights.idxmin(axis=1).tolist()
    by_b = nobody(3).assign(b=0.52)
    assert people.paid(by_b, power=2).tolist() == pytest.approx(weights["b"] * 0.52**2)
    costs = weights * NEEDED
    assert people.ratio(by_b).tolist() == pytest.approx(costs["b"] / costs.min(axis=1), 1e-3)
    many = np.log(HiddenCosts(linear, nobody(500)).weights.to_numpy())
    assert (many.mean(), many.std()) == pytest.approx((0, 1), abs=0.08)


def test_an_exact_applicant_takes_the_cheapest_and_a_noisy_one_follows_the_power_law(
    linear, interview
):
    right, expected = {False: [], True: []}, []
    for seed in range(60):
        people = HiddenCosts(linear, nobody(), seed=seed)
        costs = people.weights.iloc[0] * NEEDED
        expected.append(costs.min() ** -4 / (costs**-4).sum())
        for noisy, hits in right.items():
            interview.restart()
            people.answer(interview, noisy=noisy)
            hits.append(NAMES[interview.belief.hardness.argmin()] == costs.idxmin())
    assert all(right[False]) and not all(right[True])
    assert np.mean(right[True]) == pytest.approx(np.mean(expected), abs=0.13)


def test_a_page_needs_interviews_that_share_their_guesses(linear, interview):
    for interviews in ([], [interview, rb.Interview(linear, nobody(), seed=1, searches=1)]):
        with pytest.raises(ValueError, match="one table, seed"):
            interview_page(interviews)
