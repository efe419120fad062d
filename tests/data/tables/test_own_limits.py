"""What is frozen on a user's table, and what wild values may not set."""

import re

import numpy as np
import pandas as pd
import pytest

import recourse_book as rb
from recourse_book.data.loading import load_data
from recourse_book.data.settings import Settings

ROWS = 600


def draw(values, seed=1):
    return np.random.default_rng(seed).choice(values, ROWS)


def table(**columns):
    """Income and debt decide."""
    random = np.random.default_rng(0)
    income, debt = random.uniform(20_000, 80_000, ROWS).round(), random.uniform(0, 30, ROWS)
    ok = (income - 50_000) / 5_000 - (debt - 15) / 8 + random.logistic(size=ROWS) > 0
    return pd.DataFrame({"income": income, "debt": debt, "ok": ok, **columns})


def load(frame, **options):
    return rb.load_table(frame, target="ok", favourable=True, **options)


def test_protected_attributes_and_postcodes_are_frozen_in_any_style_of_name():
    frozen = re.findall(
        r"\w+",
        "AGE applicantAge person_age age_at_account_opening loan_applicant_age Age2 "
        "DOB birth_year dateofbirth CODE_GENDER sex_M Race "
        "ethnicity religion nationality maritalstatus is_married disabled "
        "NumberOfDependents CNT_CHILDREN zip_code ZIPCode PLZ postcode ",
    )
    free = re.findall(
        r"\w+",
        "account_age average loan_age stage page_views essex "
        "age_of_oldest_account CLAGE wage mortgage card_disabled foreign_payments "
        "trace years_employed paid_to_date income_per_dependant ",
    )
    data = load(table(**{name: draw(range(18, 70), i) for i, name in enumerate(frozen + free)}))
    assert list(data.constraints.frozen) == frozen
    rules = data.constraints.describe(data.schema)
    assert len(rules) == len(frozen) and rules["Reason"].str.endswith(".").all()


@pytest.mark.parametrize(
    ("values", "what"),
    [
        (np.random.default_rng(0).permutation(ROWS) + 5_000, "running number"),
        (draw([20240131, 20231201, 19990704]), "date"),
        (draw([202401, 202312, 202107]), "date"),
        (draw(range(1990, 2024)), "date"),
        (draw(range(45_000, 45_900)), "date"),
        (draw(range(1_600_000_000, 1_700_000_000, 9_973)), "date"),
        (draw(["Male", "Female"]), "protected"),
    ],
)
def test_values_can_show_that_a_column_is_no_quantity(values, what):
    limits = load(table(x=values)).constraints
    assert limits.frozen == ("x",) and what in limits.reasons["x"]


def test_sorted_incomes_and_salaries_in_the_span_of_dates_are_free():
    data = load(table(salary=draw(range(40_000, 50_000))).sort_values("income"))
    assert data.constraints == rb.Constraints()


def test_lift_undoes_the_tables_limits_and_not_the_owners():
    frame = table(age=draw(range(18, 70)), sex=draw(["f", "m"]))
    assert load(frame, lift=["age"]).constraints.frozen == ("sex",)
    assert load(frame, lift=True, constraints={"frozen": ["debt"]}).constraints.frozen == ("debt",)
    settings = Settings(frame, target="ok", favourable=True, lift=["true"])
    assert load_data(settings).constraints.frozen == ()


def with_wild(values):
    frame = table()
    frame.loc[load(frame).train.index[: len(values)], "income"] = values
    return frame


@pytest.mark.parametrize(
    "wild", [[5e9], [600_000], [1e6, 1e7, 1e8], [999_999] * 100, [-1e9], [-1e9, 1e9]]
)
def test_wild_values_set_no_range_and_no_bound_until_lifted(wild):
    data = load(with_wild(wild))
    income = data.schema["income"]
    assert 20_000 <= income.minimum < 21_000 and 79_000 < income.maximum <= 80_000
    assert data.limits().limits(income) == (income.minimum, income.maximum)
    everything = data.train["income"].min(), data.train["income"].max()
    assert data.limits(lift=["income"]).limits(income) == everything
    assert "far outside" in data.constraints.describe(data.schema)["Reason"].item()


def test_the_owners_bound_replaces_only_the_end_that_it_names():
    def limits(ends):
        data = load(with_wild([5e9]), constraints={"bounds": {"income": ends}})
        return data.constraints.limits(data.schema["income"])

    assert limits((0, 200_000)) == (0, 200_000)
    assert limits((0, None))[1] <= 80_000


def test_an_honest_tail_and_a_common_large_value_are_ordinary():
    tails = {f"paid{seed}": np.random.default_rng(seed).lognormal(8, 1, ROWS) for seed in range(3)}
    data = load(table(**tails, term=draw([12, 24, 36, 360]), late=draw([0] * 200 + [1, 2, 9])))
    assert [feature.name for feature in data.schema if feature.extremes] == []


def test_a_wild_value_does_not_blind_the_network():
    def accuracy(data):
        return rb.train_mlp(data).accuracy(data.test)

    assert accuracy(load(with_wild([5e9, -5e9, 4e9]))) >= accuracy(load(table())) - 0.03


@pytest.mark.parametrize("method", ["sampling", "exact"])
def test_advice_never_moves_to_a_level_that_means_unknown(method):
    frame = table(home=draw(["own", "rent", "?"]))
    frame["ok"] = (frame["home"] == "?") | (frame["income"] > 70_000)
    data = load(frame, constraints={"frozen": ["debt"]})
    model = rb.train_mlp(data)
    people, free = model.rejected(data.test).head(3), rb.Cost({"home": 0.01})
    assert model.approves(people.assign(home="?")).all()
    after = rb.find_recourse(model, people, method, cost=free).counterfactuals
    assert len(after) == 3 and "?" not in set(after["home"])


def credit():
    """A ratio, a rule, steps and few values, with two typing errors in each column."""
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"income": random.uniform(20_000, 80_000, ROWS).round()})
    frame["amount"], frame["term"] = draw(range(1000, 30_000, 50)), draw([12, 24, 36, 60], 3)
    frame["loan, % of income"] = share = (100 * frame["amount"] / frame["income"]).round(1)
    frame["age"] = draw(range(19, 70), 4)
    frame["employed"] = random.integers(0, frame["age"] - 17)
    merit = (30 - share) / 8 + (frame["term"] - 36) / 12 + (frame["employed"] - 12) / 6
    for j, name in enumerate(frame):
        frame.loc[[2 * j, 2 * j + 1], name] += 7
    return frame.assign(ok=merit + random.logistic(size=ROWS) > 0)


def test_each_tie_gets_a_line_with_its_reason_and_can_be_lifted():
    data = load(credit())
    lines = data.constraints.describe(data.schema)
    assert sorted(lines["Rule"]) == [
        "frozen",
        "if term > 36: term >= 60",
        "is derived: 100 * amount / income",
        "moves in steps of 12",
        "moves in steps of 50",
        "never exceeds “age”",
    ]
    assert lines["Reason"].nunique() == 5 and all(lines["Reason"])
    lifted = data.limits(lift=["loan, % of income", "amount", "term", "employed"])
    assert lifted.describe(data.schema)["Rule"].tolist() == ["frozen"]


@pytest.fixture(scope="module")
def lender():
    return rb.train_mlp(load(credit()), epochs=10)


@pytest.mark.parametrize("method", ["ordered", "sampling", "exact", "wachter"])
def test_advice_keeps_to_the_ties(lender, method):
    people = lender.rejected(lender.data.test.query("index > 20")).head(4)
    order = ["term", "employed", "amount"] if method == "ordered" else None
    after = rb.find_recourse(lender, people, method, order=order).counterfactuals
    assert len(after) >= 3
    share = 100 * after["amount"] / after["income"]
    assert (after["loan, % of income"] - share).abs().max() <= 0.1
    assert after["term"].isin([12, 24, 36, 60]).all() and not (after["amount"] % 50).any()
    assert (after["employed"] <= after["age"]).all()


def test_ties_are_no_licence_to_give_instructions(lender):
    person = lender.rejected(lender.data.test).head(1)
    assert "would approve" in " ".join(rb.find_recourse(lender, person).sentences(person.index[0]))


def test_what_the_owner_declares_replaces_what_was_found():
    formula = {"amount": "`loan, % of income` * income / 100"}
    declared = {"derived": formula, "steps": {"term": 5}, "rules": ["employed <= age - 16"]}
    limits = load(credit(), constraints=declared).constraints
    assert (limits.derived, limits.steps) == (formula, {"term": 5})
    assert (limits.rules, limits.never_exceeds) == (("employed <= age - 16",), ())


def test_an_age_is_never_the_derived_column():
    started, employed = draw(range(16, 40)), draw(range(30), 2)
    limits = load(table(started=started, employed=employed, age=started + employed)).constraints
    assert limits.derived == {"employed": "age - started"}


def test_a_copy_follows_its_original():
    copies = dict.fromkeys(["years", "tenure", "time"], draw(range(30)))
    limits = load(table(**copies)).constraints
    assert (limits.derived, limits.never_exceeds) == ({"tenure": "years", "time": "years"}, ())
