"""Actions, derived columns, rules and relative limits, against checks that share no code."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import recourse_book as rb
from recourse_book.data.dataset import make_dataset
from recourse_book.data.schema import Schema
from recourse_book.methods import METHODS


def later(before, months):
    return {"age": before["age"] + months, "asked": before["asked"] * (months < 3)}


def move_in(before, n):
    return {"home": "own"}


WAIT = rb.Action("wait", later, most=5, says="Wait {n} month{s}")
BUY = rb.Action("buy", move_in, most=1, says="Buy a home")
WORLD = rb.Constraints(
    actions=[WAIT, BUY],
    derived={"left": "pay - debt"},
    rules=["debt <= 2 * pay - 3", "if home == 'own': debt <= 6", "if pay > 6: age >= 8"],
    max_change={"pay": "50%", "debt": 4},
)


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(0), 600
    tops = {"age": 12, "asked": 4, "pay": 10, "debt": 10}
    table = pd.DataFrame({name: rng.integers(1, top, n) for name, top in tops.items()})
    table["asked"] = table["asked"].mask(rng.random(n) < 0.15, -7)
    table = table.assign(left=table.pay - table.debt, home=rng.choice(["own", "rent", "free"], n))
    score = table.age / 3 - table.asked.clip(0) + table.left / 2 + 2 * (table.home == "own") - 2
    data = make_dataset(table, score + rng.normal(0, 0.5, n) > 0, True, constraints=WORLD)
    coded = {"special_codes": {-7: "never"}, "least_real": 1.0}
    features = [replace(f, **coded) if f.name == "asked" else f for f in data.schema]
    return replace(data, schema=Schema(features))


@pytest.fixture(scope="module")
def network(data):
    return rb.train_mlp(data, hidden=(12, 6))


@pytest.fixture(scope="module")
def trees(data):
    columns = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    estimator = make_pipeline(columns, LGBMClassifier(n_estimators=25, n_jobs=1, verbose=-1))
    return rb.Classifier.from_sklearn(
        estimator.fit(data.train, data.labels[data.train.index]), data
    )


def every_plan(person):
    """All that one person may do, and where it leaves them."""
    plans = product(range(6), range(1 + (person.home != "own")), range(1, 10), range(1, 10))
    end = pd.DataFrame(plans, columns=["wait", "buy", "pay", "debt"])
    end["age"] = person.age + end.wait
    end["asked"] = person.asked if person.asked == -7 else person.asked * (end.wait < 3)
    end["left"], end["home"] = end.pay - end.debt, np.where(end.buy, "own", person.home)
    ok = (abs(end.pay - person.pay) <= person.pay / 2) & (abs(end.debt - person.debt) <= 4)
    ok &= end.debt - 2 * end.pay <= max(-3, person.debt - 2 * person.pay)
    ok &= (end.home != "own") | (end.debt <= (max(6, person.debt) if person.home == "own" else 6))
    ok &= (end.pay <= 6) | (end.age >= (min(8, person.age) if person.pay > 6 else 8))
    sizes = pd.DataFrame({"wait": end.wait / 5, "buy": end.buy})
    sizes["pay"], sizes["debt"] = abs(end.pay - person.pay) / 8, abs(end.debt - person.debt) / 8
    return end[ok], sizes[ok]


def least_cost(model, person, order=None, weights=None, cap=4, step=1):
    end, sizes = every_plan(person)
    ok = model.approves(end) & ((sizes > 0).sum(axis=1) <= cap) & (end.wait % step == 0)
    if order:
        ok &= (sizes[order].diff(axis=1).fillna(0) < 1e-9).all(axis=1)
        ok &= ~sizes.drop(columns=order).any(axis=1)
    return (sizes[ok] @ pd.Series(weights or 1.0, sizes.columns).fillna(1)).min()


@pytest.mark.parametrize("kind", ["network", "trees"])
@pytest.mark.parametrize(
    ("asked", "truth"),
    [
        ({}, {}),
        ({"order": ["age", "debt", "asked", "pay"]}, {"order": ["wait", "debt", "pay"]}),
        ({"cost": rb.Cost({"age": 3, "buy": 0.1})}, {"weights": {"wait": 3, "buy": 0.1}}),
        ({"constraints": rb.Constraints(max_changes=2, steps={"wait": 2})}, {"cap": 2, "step": 2}),
    ],
)
def test_exact_equals_brute_force_and_a_search_comes_near(request, unguided, kind, asked, truth):
    model = request.getfixturevalue(kind)
    people = model.rejected(model.data.test).head(12)
    least = [least_cost(model, person, **truth) for _, person in people.iterrows()]
    with unguided():
        proved = rb.find_recourse(model, people, "exact", **asked).summary
    assert proved["cost"].tolist() == pytest.approx(least, nan_ok=True)
    assert list(proved["status"]) == list(np.where(np.isnan(least), "infeasible", "optimal"))
    found = rb.find_recourse(model, people, strict=True, **asked).summary
    assert found["cost"].tolist() == pytest.approx(least, rel=0.05, nan_ok=True)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_ends_where_a_person_can_and_follow_agrees(network, method):
    people = network.rejected(network.data.test).head(10)
    options = {"rounds": 12} if method == "wachter_original" else {}
    result = rb.find_recourse(network, people, method, **options)
    assert len(result.counterfactuals) >= 2
    for label, row in result.counterfactuals.iterrows():
        assert (every_plan(people.loc[label])[0][row.index] == row).all(axis=1).any()
    followed = rb.follow(network, people, result.actions)
    assert list(followed.index.unique()) == list(people.index)
    advised = followed.index.isin(result.counterfactuals.index)
    pd.testing.assert_frame_equal(followed[advised], result.counterfactuals)
    pd.testing.assert_frame_equal(followed[~advised], people.loc[followed.index[~advised]])


def test_advice_is_personal_where_limits_differ_by_applicant(network):
    people = network.rejected(network.data.test).head(4)
    lift = dict(zip(people.index, [["wait"], [], ["left"], True], strict=True))
    together = rb.find_recourse(network, people, lift=lift).counterfactuals
    alone = [rb.find_recourse(network, people.loc[[k]], lift=v) for k, v in lift.items()]
    pd.testing.assert_frame_equal(together, pd.concat(r.counterfactuals for r in alone))


def test_the_function_is_called_once_an_amount_and_not_by_the_search(network):
    calls = []
    counted = rb.Action("pause", lambda before, n: calls.append(n) or later(before, n), most=5)
    people = network.rejected(network.data.test).head(5)
    rb.find_recourse(network, people, lift=["wait"], constraints=rb.Constraints(actions=[counted]))
    assert sorted(calls) == [1, 1, 2, 3, 4, 5, 5]  # the two more find out what it moves


def test_limits_on_a_feature_that_follows_bind_its_final_value(network):
    people = network.rejected(network.data.test).head(15)
    free = rb.find_recourse(network, people)
    assert free.effects[["age", "left"]].abs().max().min() > 1
    for limits in (
        rb.Constraints(frozen=["age"]),
        rb.Constraints(max_change={"age": 1, "left": 1}),
    ):
        effects = rb.find_recourse(network, people, constraints=limits).effects
        assert len(effects) and effects["age"].max() <= limits.max_change.get("age", 0)
    assert effects["left"].abs().max() == 1


def test_lifting_one_feature_of_an_action_sets_no_other_loose(data):
    free = [f.name for f in data.limits(lift=["age"]).free(data.schema)]
    assert free == ["age", "pay", "debt", "buy"]
    assert data.limits(lift=["age"]).rules == WORLD.rules[:2]
    assert {"age", "asked"} <= {f.name for f in data.limits(lift=["wait"]).free(data.schema)}


def test_exact_claims_no_proof_for_a_formula_that_bends(network):
    people = network.rejected(network.data.test).head(6)
    ratio = rb.Constraints(derived={"left": "10 * (pay - debt) / (pay + debt)"})
    bent = rb.find_recourse(network, people, "exact", constraints=ratio).summary
    assert set(bent["status"]) <= {"found", "not_found"} and bent["cause"].str.contains("pay").all()
    share = rb.Constraints(derived={"left": "-10 * debt / pay"}, frozen=["pay"])
    straight = rb.find_recourse(network, people, "exact", constraints=share).summary
    assert set(straight["status"]) <= {"optimal", "infeasible"}


def test_no_advice_divides_by_zero(by_hand):
    model = by_hand([([[0, -4.0, 0]], [0.2])], {"debt": 10, "pay": 10, "share": 10.0})
    person = pd.DataFrame({"debt": [5], "pay": [2], "share": [2.5]})
    limits = rb.Constraints(derived={"share": "debt / pay"})
    assert rb.find_recourse(model, person).counterfactuals["pay"].tolist() == [0]
    for method in ("ordered", "sampling", "wachter"):
        assert rb.find_recourse(model, person, method, constraints=limits).counterfactuals.empty


def test_words_name_the_action_and_instruct_only_where_something_was_declared(by_hand):
    model = by_hand([([[12, -1, 1.0]], [-4.5])], {"age": 12, "asked": 4, "pay": 100_000.0})
    person = pd.DataFrame({"age": [3], "asked": [0], "pay": [31_234.5]})
    waiting = rb.Constraints(actions=[WAIT], frozen=["pay"])
    assert (
        rb.find_recourse(model, person, constraints=waiting)
        .sentences(0)[0]
        .startswith("Wait at least 2 months")
    )
    person["age"], only_pay = 4, rb.Constraints(frozen=["age", "asked"])
    (supposed,) = rb.find_recourse(model, person, constraints=only_pay).sentences(0)
    assert re.fullmatch("With “pay” at 50,100.* of 31,234.5, the model would approve.", supposed)
    for method in ("ordered", "exact"):
        result = rb.find_recourse(model, person, method, order=["pay"])
        told = re.match(r"Raise “pay” from 31,234.5 to ([\d,.]*\d)", result.sentences(0)[0])[1]
        assert float(told.replace(",", "")) == result.to_frame()["after"].item() < 50_190
        assert told in result._repr_html_()


@pytest.mark.parametrize(
    ("limits", "quoted"),
    [
        ({"derived": {"left": "pay -"}}, "'pay -'"),
        ({"derived": {"left": "__import__('os').getcwd()"}}, "__import__"),
        ({"derived": {"left": "pya - debt"}}, "'pya - debt'.*Did you mean 'pay'"),
        ({"derived": {"left": "pay - home"}}, "'pay - home'"),
        ({"derived": {"pay": "debt + 1", "debt": "pay - 1"}}, "circle: 'pay' → 'debt'"),
        ({"rules": ["pay * debt <= 9"]}, "'pay \\* debt <= 9' is not linear"),
        ({"rules": ["pay"]}, "'pay' must be one comparison"),
        ({"rules": ["home < 'own'"]}, "only with == or !="),
        ({"rules": ["home == 'onw'"]}, "Did you mean 'own'"),
        ({"max_change": {"pay": "ten"}}, "'ten'"),
        ({"max_change": {"wait": "10%"}}, "'wait' has no share"),
        ({"says": {"pay": "Earn {more}"}}, "more"),
        ({"actions": ["no_such_module:wait"]}, "no_such_module:wait"),
        ({"actions": [rb.Action("pay", later, 3)]}, "'pay' has the name"),
        ({"actions": [rb.Action("odd", lambda before, n: None, 3)]}, "'odd' returned a NoneType"),
        ({"actions": [rb.Action("odd", lambda before, n: 1 / 0, 3)]}, "'odd' raised"),
        ({"actions": [rb.Action("odd", lambda before, n: {"pya": 1}, 3)]}, "'odd'.*pya"),
        ({"actions": [rb.Action("odd", lambda before, n: {"pay": [1, 2, 3]}, 3)]}, "'odd'"),
        ({"actions": [rb.Action("odd", lambda before, n: {"pay": np.nan}, 3)]}, "'odd'.*finite"),
        ({"actions": [rb.Action("odd", lambda before, n: {"home": "tent"}, 1)]}, "'odd'.*tent"),
    ],
)
def test_nonsense_is_refused_and_quoted(network, limits, quoted):
    with pytest.raises(ValueError, match=quoted):
        rb.find_recourse(network, network.data.test.head(2), constraints=rb.Constraints(**limits))


def test_follow_takes_one_plan_for_everybody_and_refuses_what_only_follows(network):
    people = network.data.test.head(20)
    after = rb.follow(network, people, {"wait": 3, "debt": -1})
    assert after["asked"].equals(people["asked"].where(people["asked"] == -7, 0))
    assert after["left"].equals(people["left"] + 1)
    for plan in ({"age": 1}, {"wait": 6}, {"nap": 1}):
        with pytest.raises(ValueError, match=next(iter(plan))):
            rb.follow(network, people, plan)


def impossible(before, after):
    """Which of HELOC's answers nobody could carry out, from the meaning of its columns alone."""
    before, after = (rows.reset_index(drop=True) for rows in (before, after))
    real, change = before >= 0, after - before
    months = change[["MSinceOldestTradeOpen", "MSinceMostRecentTradeOpen", "AverageMInFile"]]
    months = months.max(axis=1)
    expected = before.copy()
    for name in [*before.filter(like="MSince"), "AverageMInFile"]:
        stop = 24 if "Inq" in name else 83 if "Delq" in name else np.inf
        expected[name] = np.minimum(before[name] + months, stop)
    waited = months > 0
    expected.loc[waited & (after["MSinceMostRecentTradeOpen"] >= 12), "NumTradesOpeninLast12M"] = 0
    expected.loc[waited, "NumInqLast6Mexcl7days"] = before["NumInqLast6M"]
    expected.loc[months >= 6, ["NumInqLast6M", "NumInqLast6Mexcl7days"]] = 0
    lapsed = before["MaxDelq2PublicRecLast12M"].between(1, 4) & (
        after["MSinceMostRecentDelq"] >= 12
    )
    expected.loc[waited & lapsed, "MaxDelq2PublicRecLast12M"] = 6
    cards, loans = "NumRevolvingTradesWBalance", "NumInstallTradesWBalance"
    high, used = "NumBank2NatlTradesWHighUtilization", "NetFractionRevolvingBurden"
    debts = [cards, loans, high, used, "NetFractionInstallBurden"]
    expected[debts] = after[debts].clip(0, before[debts])
    owing = [rows[[cards, loans]].clip(lower=0).sum(axis=1) for rows in (before, after)]
    share = before["PercentTradesWBalance"] * (owing[1] / owing[0]).fillna(1)
    expected["PercentTradesWBalance"] = after["PercentTradesWBalance"].clip(share - 1, share + 1)
    wrong = (after != expected.where(real, before)).any(axis=1) | (months > 36)
    wrong |= real[high] & real[cards] & (after[high] > after[cards])
    return wrong | (after[cards] == 0) & (after[used] > 0) | (after[loans] == 0)


@pytest.mark.parametrize("method", METHODS)
def test_heloc_advice_is_possible_with_no_option_set(heloc_model, method):
    people = heloc_model.rejected(heloc_model.data.test).head(8)
    options = {"rounds": 10} if method == "wachter_original" else {}
    after = rb.find_recourse(heloc_model, people, method, **options).counterfactuals
    assert len(after) >= 3 and not impossible(people.loc[after.index], after).any()


def test_that_check_finds_the_impossible_advice_of_directions_alone(heloc_model):
    people = heloc_model.rejected(heloc_model.data.test).head(20)
    actions = [action.name for action in heloc_model.data.constraints.actions]
    after = rb.find_recourse(heloc_model, people, lift=actions).counterfactuals
    assert impossible(people.loc[after.index], after).sum() >= 5


def test_german_credit_waits_as_long_as_a_band_can_take():
    data = rb.load_german_credit()
    model, people = rb.train_mlp(data, epochs=1), data.test
    for years, bands in ((1, [2, 2, 3, 4]), (2, [2, 2, 3, 4]), (3, [2, 3, 4, 4])):
        after = rb.follow(model, people, {"wait": years})
        assert after["residence"].tolist() == [bands[band - 1] for band in people["residence"]]
        jobs = data.schema["employment"].levels
        expected = {job: jobs[band] for job, band in zip(jobs, [0, *bands], strict=True)}
        assert after["employment"].tolist() == people["employment"].map(expected).tolist()
