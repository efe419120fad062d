"""Advice under a causal model: known answers, brute force, and what a result says."""

import pickle
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from chapters import defined_in
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import recourse_book as rb
from recourse_book.data.dataset import make_dataset
from recourse_book.methods import METHODS, Method
from recourse_book.problem import Candidates

before_and_after = defined_in("advise").before_and_after
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
OURS = ["ordered", "sampling", "exact"]
ours = pytest.mark.parametrize("method", OURS)
linear = rb.CausalModel.linear
SAVING = linear({"savings": {"salary": 0.3}})
EARNER = pd.DataFrame({"salary": [75_000], "savings": [25_000]})
OWN_VALUES = rb.Cost(scale={"salary": 75_000, "savings": 25_000})


@pytest.fixture(scope="module")
def bank(by_hand):
    """It approves from salary + 5 × savings = 225,000 on."""
    return by_hand([([[200, 500]], [-224.9995])], {"salary": 200_000, "savings": 100_000})


@ours
def test_the_known_answer_is_to_save_without_the_effect_and_to_earn_with_it(bank, method):
    thousands = rb.Constraints(steps={"salary": 1000, "savings": 1000})
    alone, linked = (
        rb.find_recourse(bank, EARNER, method, cost=OWN_VALUES, constraints=thousands, causal=world)
        for world in (None, SAVING)
    )
    assert alone.actions.to_numpy().tolist() == [[0, 5000]]
    assert linked.actions.to_numpy().tolist() == [[10_000, 0]]
    assert linked.counterfactuals.to_numpy().tolist() == [[85_000, 28_000]]
    assert linked.summary[["cost", "changed"]].iloc[0].tolist() == pytest.approx([10 / 75, 1])


def test_a_result_separates_what_is_done_from_what_follows(bank):
    result = rb.find_recourse(bank, EARNER, "exact", cost=OWN_VALUES, causal=SAVING)
    result = pickle.loads(pickle.dumps(result))
    assert result.sentences(0) == [
        "With “salary” at 85,000 or more instead of 75,000, the model would approve.",
        "“savings” then rises from 25,000 to 28,000.",
    ]
    table = result.to_frame()[["feature", "after", "action", "effect", "cost"]]
    assert table.to_numpy().tolist() == [
        ["salary", 85_000, 10_000, 0, 10 / 75],
        ["savings", 28_000, 0, 3000, 0],
    ]
    assert "With what follows" in result._repr_html_()
    figure = before_and_after(result, 0)
    assert [ax.get_ylabel() for ax in figure.axes[1:]] == ["salary", "savings (follows)"]
    plt.close(figure)


def test_an_action_and_an_effect_on_one_feature_are_both_told(bank):
    bounds = {"salary": (0, 81_000), "savings": (0, 27_000)}
    rules = rb.Constraints(bounds=bounds, increase_only=list(bounds))
    result = rb.find_recourse(
        bank, EARNER, "exact", cost=OWN_VALUES, constraints=rules, causal=SAVING
    )
    assert result.sentences(0, ranges=False) == [
        "Raise “salary” from 75,000 to 81,000.",
        "Raise “savings” from 25,000 to 27,000.",
        "“savings” then rises from 27,000 to 28,800.",
    ]


@ours
@pytest.mark.parametrize("seed", range(3))
def test_a_linear_model_has_a_closed_form(by_hand, method, seed):
    rng, names = np.random.default_rng(seed), list("abcd")
    direct, weights = np.tril(rng.normal(size=(4, 4)), -1), rng.normal(size=4)
    world = linear({names[j]: dict(zip(names, direct[j, :j], strict=False)) for j in (3, 1, 2)})
    model = by_hand([([weights], [-0.1 - weights.sum() / 2])], dict.fromkeys(names, 1.0))
    total = weights @ np.linalg.inv(np.eye(4) - direct)
    middle = pd.DataFrame(0.5, index=[0], columns=names)
    summary = rb.find_recourse(model, middle, method, causal=world).summary
    within = 1e-3 if method == "exact" else 0.05
    assert summary["cost"].item() == pytest.approx(0.1 / np.abs(total).max(), within)
    assert summary["status"].item() == ("optimal" if method == "exact" else "found")


@pytest.mark.parametrize("method", ["ordered", "sampling"])
def test_a_function_is_followed_and_is_asked_only_within_the_bounds(by_hand, method):
    model = by_hand([([[0, 10]], [-5])], {"a": 1.0, "b": 1.0})
    world = rb.CausalModel({"b": (["a"], lambda a: -np.sqrt(1 - a))})
    person, rules = pd.DataFrame({"a": [0.0], "b": [0.0]}), rb.Constraints(frozen="b")
    result = rb.find_recourse(model, person, method, constraints=rules, causal=world)
    assert result.actions.iloc[0].tolist() == pytest.approx([0.75, 0], abs=0.01)


# A grid small enough for brute force. `grade` has three levels, and the model knows three terms.
VALUES = {"pay": range(8), "debt": range(6), "late": range(5), "grade": range(3), "term": [2, 4, 8]}
HOMES, GRADES = ["own", "rent"], ["C", "B", "A"]


def small_lender(estimator):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(values, 400) for name, values in VALUES.items()})
    table["home"] = rng.choice(HOMES, 400)
    merit = table.pay - table.debt - np.abs(table.late - 1) + 1.5 * table.grade - table.term / 3
    table["y"] = (merit + (table.home == "own") + rng.logistic(size=400) > 2).astype(int)
    table["grade"] = np.take(GRADES, table.grade)
    table.loc[::25, "late"] = -2
    data = make_dataset(
        table, table.pop("y"), 1, levels={"grade": GRADES}, special_codes={-2: "no record"}
    )
    encoded = (OneHotEncoder(sparse_output=False), ["grade", "term", "home"])
    pipeline = make_pipeline(
        make_column_transformer(encoded, remainder=StandardScaler()), estimator
    )
    pipeline.fit(data.train, data.outcomes[data.train.index])
    return pipeline, rb.Classifier.from_sklearn(pipeline, data)


ESTIMATORS = {
    "network": MLPClassifier((5,), learning_rate_init=0.05, max_iter=40, random_state=0),
    "boosting": GradientBoostingClassifier(n_estimators=20, learning_rate=0.5, random_state=0),
}


@pytest.fixture(scope="module", params=ESTIMATORS)
def lender(request):
    return small_lender(ESTIMATORS[request.param])


def least_cost(pipeline, person, effects, rules, order):
    """Try every action, work out the effects by the definition, and ask the pipeline itself."""
    now = {**person, "grade": GRADES.index(person["grade"])}
    stuck = ["late"] * (now["late"] == -2)
    choices = {
        name: [now[name]] if name in [*rules.frozen, *stuck] else values
        for name, values in (VALUES | {"home": HOMES}).items()
    }
    acted = pd.DataFrame(product(*choices.values()), columns=list(choices))
    change = (acted[list(VALUES)] - [now[name] for name in VALUES]).astype(float)
    sizes = (change.abs() / [7, 5, 6, 2, 6]).assign(home=1.0 * (acted.home != now["home"]))
    end = acted.copy()
    for name in (name for name in effects if name not in stuck):
        effect = sum(
            acted.home.map(c) - c[now["home"]] if cause == "home" else c * change[cause]
            for cause, c in effects[name].items()
        )
        change[name] += effect
        end[name] += np.rint(effect.round(9)).astype(int)
    end["grade"] = np.take(GRADES, end.grade.clip(0, 2))
    end["term"] = np.select([end.term <= 3, end.term <= 6], [2, 4], 8)
    ok = (pipeline.predict(end) == 1) & (end.drop(columns=stuck) != -2).all(axis=1)
    ok &= (sizes > 0).sum(axis=1) <= (rules.max_changes or 6)
    if rules.never_exceeds:
        ok &= end.debt - end.pay <= max(now["debt"] - now["pay"], 0)
    if order:
        ranked = sizes[[name for name in order if name not in stuck]]
        ok &= (ranked.diff(axis=1).fillna(0) < 1e-9).all(axis=1)
        ok &= ~sizes.drop(columns=ranked.columns).any(axis=1)
    return sizes[ok].sum(axis=1).min()


@pytest.mark.parametrize(
    ("effects", "rules", "order"),
    [
        ({"debt": {"pay": -0.5}, "late": {"debt": 1.5}}, {"frozen": ["late"]}, None),
        ({"late": {"pay": -2}, "debt": {"late": -0.5}}, {"frozen": ["grade", "debt"]}, None),
        ({"grade": {"pay": 0.37, "debt": -0.5}}, {"frozen": ["grade"], "max_changes": 1}, None),
        ({"term": {"pay": -1, "grade": 1.5}, "debt": {"term": 0.3}}, {"frozen": ["term"]}, None),
        ({"pay": {"home": {"own": 4.5, "rent": 0}}}, {"frozen": ["pay", "grade", "debt"]}, None),
        ({"debt": {"grade": 1.5}}, {"never_exceeds": [("debt", "pay")], "frozen": ["pay"]}, None),
        ({"pay": {"late": 0.7}, "debt": {"pay": -0.25}}, {}, ["late", "pay", "debt"]),
    ],
)
def test_exact_agrees_with_brute_force(lender, unguided, effects, rules, order):
    (pipeline, model), rules = lender, rb.Constraints(**rules)
    refused = model.rejected(model.data.features)
    people = pd.concat([refused.query("late != -2").head(4), refused.query("late == -2").head(1)])
    truth = [least_cost(pipeline, row, effects, rules, order) for _, row in people.iterrows()]
    assert not np.isnan(truth).all()
    asked = {"constraints": rules, "order": order, "causal": linear(effects)}
    with unguided():
        summary = rb.find_recourse(model, people, "exact", **asked).summary
    assert summary["cost"].tolist() == pytest.approx(truth, nan_ok=True)
    assert summary["status"].tolist() == np.where(np.isnan(truth), "infeasible", "optimal").tolist()
    if model.logit:  # a search of trees is too slow to repeat here
        searched = rb.find_recourse(model, people, strict=True, **asked).summary
        assert searched["cost"].tolist() == pytest.approx(truth, 0.05, nan_ok=True)


@pytest.mark.parametrize("kind", ["real", "whole"])
def test_a_real_cause_goes_just_far_enough_for_its_effect_to_cross_a_split(kind):
    table = pd.DataFrame(product(np.linspace(0, 10, 5), range(11)), columns=["hours", "jobs"])
    data = make_dataset(table, table.jobs >= 3, True, kinds={"jobs": kind})
    tree = DecisionTreeClassifier().fit(data.train, data.train.jobs >= 3)
    model, world = rb.Classifier.from_sklearn(tree, data), linear({"jobs": {"hours": 0.3}})
    result = rb.find_recourse(model, table.head(1), "exact", order=["hours"], causal=world)
    assert result.actions["hours"].item() == pytest.approx(2.5 / 0.3, 1e-4)
    assert result.summary["status"].item() == "optimal" and tree.predict(result.counterfactuals)


@ours
@pytest.mark.parametrize(("needed", "action"), [(2, 3.0), (3, 5.0)])
def test_a_real_cause_goes_just_far_enough_for_a_whole_effect(by_hand, method, needed, action):
    model = by_hand([([[0, 10]], [0.5 - needed])], {"hours": 10.0, "jobs": 10})
    person, world = pd.DataFrame({"hours": [0.0], "jobs": [0]}), linear({"jobs": {"hours": 0.5}})
    result = rb.find_recourse(model, person, method, order=["hours"], causal=world)
    assert result.counterfactuals["jobs"].tolist() == [needed]
    assert result.actions["hours"].item() == pytest.approx(action, 0.01)
    assert result.summary["status"].item() == ("optimal" if method == "exact" else "found")


@ours
def test_a_relation_binds_the_final_state_of_real_numbers(by_hand, method):
    model = by_hand([([[7, 0, 0]], [-3.3])], dict.fromkeys(["spend", "debt", "limit"], 1.0))
    person = pd.DataFrame({"spend": [0.1], "debt": [0.2], "limit": [0.3]})
    rules = rb.Constraints(never_exceeds=[("debt", "limit")], frozen="debt")
    world = linear({"debt": {"spend": 0.7}})
    result = rb.find_recourse(model, person, method, constraints=rules, causal=world)
    spend = 3.3 / 7 - 0.1
    assert result.actions.iloc[0].tolist() == pytest.approx([spend, 0, 0.7 * spend - 0.1], 0.05)
    assert result.counterfactuals.eval("debt <= limit").item()
    assert result.summary["status"].item() == ("optimal" if method == "exact" else "found")


def test_the_check_judges_the_actions_and_then_the_final_state(by_hand):
    model = by_hand([([[0, 1]], [-0.45])], {"a": 10, "b": 10})
    person, rules = pd.DataFrame({"a": [2], "b": [2]}), rb.Constraints(frozen="b")

    def status(move):
        answer = Candidates(torch.tensor([move]).double(), torch.tensor([0]))
        method, world = Method(lambda _: answer), linear({"b": {"a": 0.5}})
        result = rb.find_recourse(model, person, method, constraints=rules, causal=world)
        return result.summary["status"].item()

    assert list(map(status, ([0.6, 0], [0.5, 0], [0, 0.3]))) == ["found", *["not_found"] * 2]


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_causal_model_changes_nothing(loans, method):
    people = loans.rejected(loans.data.test).head(2)
    quick = {o: 2 for o in ("trials", "restarts") if o in METHODS[method].defaults}
    none, empty = (
        rb.find_recourse(loans, people, method, causal=world, **quick)
        for world in (None, linear({}))
    )
    assert len(none.counterfactuals) and none.counterfactuals.equals(empty.counterfactuals)
    assert none.summary.equals(empty.summary) and none.to_frame().equals(empty.to_frame())
    assert none.actions.equals(empty.actions) and not none.effects.any(axis=None)


@pytest.mark.parametrize("method", ["ordered", "sampling"])
def test_advice_is_the_same_in_any_company_and_in_another_process(loans, method, share_at_once):
    people = loans.rejected(loans.data.test).head(4)
    world = rb.CausalModel({"rate": (["income", "home"], lambda i, h: (h == "rent") * 9 / i)})
    costs = {label: rb.Cost(weights={"rate": 2 + i}) for i, label in enumerate(people.index)}
    together = rb.find_recourse(loans, people, method, causal=world, cost=costs)
    jobs = 2 if method == "sampling" else 1
    share_at_once(1)
    apart = rb.find_recourse(loans, people[:1:-1], method, causal=world, cost=costs, n_jobs=jobs)
    assert together.effects.any(axis=None) and len(apart.actions) == 2
    assert apart.counterfactuals.equals(together.counterfactuals.loc[apart.summary.index])


def test_nobody_to_advise_is_an_empty_result(bank):
    for people in (EARNER.head(0), EARNER * 2):
        result = rb.find_recourse(bank, people, causal=SAVING)
        assert result.actions.empty and result.to_frame().columns[-1] == "effect"


def test_a_graph_is_fitted_on_the_real_values_alone():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"pay": rng.uniform(1e4, 9e4, 200), "home": rng.choice(HOMES, 200)})
    table["savings"] = 0.3 * table.pay + 2000 * (table.home == "own") + 50
    table.loc[:9, "pay"], table.loc[10:19, "savings"], table.loc[20:29, "home"] = -9, None, None
    table["y"] = rng.integers(0, 2, 200)
    data = make_dataset(table, table.pop("y"), 1, special_codes={-9: "no record"})
    fitted = rb.CausalModel.fit(data, {"savings": ["home", "pay"]}).coefficients["savings"]
    assert fitted["pay"] == pytest.approx(0.3)
    assert fitted["home"]["own"] - fitted["home"]["rent"] == pytest.approx(2000)


def function(f):
    return lambda _: rb.CausalModel({"rate": (["income"], f)})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda _: linear({"rate": {"cards": 1}, "cards": {"rate": 1}}), "circle.*'cards'"),
        (lambda _: linear({"rate": {"rate": 1}}), "circle: 'rate' → 'rate'"),
        (lambda _: linear({"rate": {"incom": 1}}), "Did you mean 'income'"),
        (lambda _: linear({"rat": {"income": 1}}), "Did you mean 'rate'"),
        (lambda _: linear({"home": {"income": 1}}), "'home' is an unordered"),
        (lambda _: linear({"rate": {"home": 1}}), "'home' on 'rate' as {level"),
        (lambda _: linear({"rate": {"home": {"boat": 1}}}), "'home' on 'rate' as {level"),
        (lambda _: linear({"rate": {"income": np.nan}}), "'rate' needs.*finite"),
        (lambda _: linear({"rate": ["income"]}), "'rate' needs"),
        (lambda _: linear([("rate", "income")]), "Name each effect"),
        (lambda _: rb.CausalModel({"rate": {"income": 1}}), "'rate' needs a pair"),
        (lambda _: {"rate": {"income": 1}}, "must be a CausalModel"),
        (lambda data: rb.CausalModel.fit(data, {"home": ["income"]}), "'home' is an unordered"),
        (lambda data: rb.CausalModel.fit(data, {"rate": ["incom"]}), "Did you mean 'income'"),
        (lambda data: rb.CausalModel.fit(data, {"rate": []}), "each cause of 'rate'"),
        (function(lambda income: 1.0), "'rate'.*shape"),
        (function(lambda income: np.log(income - 50)), "'rate'.*finite"),
        (function(lambda income, rate: income), "'rate'.*TypeError"),
    ],
)
def test_a_faulty_causal_model_is_refused_by_name(loans, make, message):
    with pytest.raises(ValueError, match=message):
        rb.find_recourse(loans, loans.rejected(loans.data.test).head(2), causal=make(loans.data))


@pytest.mark.parametrize("method", [m for m in METHODS if "causal" in str(METHODS[m].refuses)])
def test_a_method_that_cannot_follow_the_effects_names_those_that_can(bank, method):
    world = rb.CausalModel({"savings": (["salary"], np.sqrt)})
    with pytest.raises(ValueError, match=r"cannot honour .*causal.*can: .*ordered, sampling"):
        rb.find_recourse(bank, EARNER, method, causal=world)


def test_on_heloc_the_clocks_advance_together(heloc_model):
    wait = "MSinceMostRecentTradeOpen"
    others = [n for n in heloc_model.data.features if "MSince" in n or "MInFile" in n]
    others.remove(wait)
    people = heloc_model.rejected(heloc_model.data.test).head(12)
    result = rb.find_recourse(
        heloc_model,
        people,
        constraints=rb.Constraints(frozen=others),
        lift=["wait"],
        causal=linear({name: {wait: 1} for name in others}),
    )
    before = people.loc[result.counterfactuals.index, others]
    assert len(others) == 4 and result.actions[wait].any() and (before < 0).any(axis=None)
    expected = before.where(before < 0, before.add(result.actions[wait], axis=0))
    assert (result.counterfactuals[others] == expected).all(axis=None)
