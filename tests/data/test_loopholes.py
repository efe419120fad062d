"""Advice on the named data sets ends where real records are, and their limits say what is true."""

import re

import pytest
from chapters import defined_in

import recourse_book as rb

advise_every_order = defined_in("explorer").advise_every_order
SHORT = {
    "NetFractionRevolvingBurden": "used",
    "NumBank2NatlTradesWHighUtilization": "near_limit",
    "NumRevolvingTradesWBalance": "balances",
}
ODD = (
    "0 <= used <= 10 and near_limit >= 2",
    "0 <= used <= 10 and near_limit >= balances >= 1",
    "used == 0 and balances >= 3",
)


def newly_odd(result):
    after = result.counterfactuals.rename(columns=SHORT)
    before = result.applicants.loc[after.index].rename(columns=SHORT)
    return [int((after.eval(odd) & ~before.eval(odd)).sum()) for odd in ODD]


@pytest.fixture(scope="module")
def refused(heloc_model):
    return heloc_model.rejected(heloc_model.data.test).head(100)


def test_nobody_is_left_owing_on_accounts_with_hardly_any_credit_used(heloc_model, refused):
    result = rb.find_recourse(heloc_model, refused)
    assert len(result.counterfactuals) >= 72
    assert newly_odd(result) == [0, 0, 0]


def test_nor_in_the_explorer(heloc_model, refused):
    people = refused.query("NumBank2NatlTradesWHighUtilization >= 2").head(8)
    results = advise_every_order(heloc_model, people, ["NetFractionRevolvingBurden", "wait"])
    for result in results.values():
        assert len(result.counterfactuals) and newly_odd(result) == [0, 0, 0]


def test_a_rule_gives_the_true_count_of_the_records_that_break_it(heloc_model):
    table, limits = heloc_model.data.features, heloc_model.data.constraints
    for rule in (rule for rule in limits.rules if not rule.startswith("if ")):
        records = table[(table[re.findall(r"N\w+", rule)] >= 0).all(axis="columns")]
        broken = (~records.eval(rule)).sum()
        if broken:
            assert f"Of {len(records):,} records, {broken} break this." in limits.reasons[rule]


def test_loans_that_are_paid_off_do_not_lower_the_share_of_debt_left(heloc_model):
    table = heloc_model.data.features
    rows = table.query("NumInstallTradesWBalance >= 1 and NetFractionInstallBurden >= 0")
    loans = (rows["NumTotalTrades"] * rows["PercentInstallTrades"] / 100).round()
    paid_off = (loans - rows["NumInstallTradesWBalance"]).clip(0, 8)
    medians = rows["NetFractionInstallBurden"].groupby(paid_off).median()
    claim = f"{medians.min():.0f} to {medians.max():.0f}%"
    assert claim in heloc_model.data.constraints.reasons["pay_off_loans"]


def test_an_undated_inquiry_is_not_called_none(heloc_model):
    schema = heloc_model.data.schema
    assert schema["MSinceMostRecentInqexcl7days"].special_codes[-7] == "the bureau gives no date"
    assert schema["MSinceMostRecentDelq"].special_codes[-7] == "no late payment on record"


def test_nobody_gives_up_a_co_applicant_for_a_guarantor():
    data = rb.load_german_credit()
    model = rb.train_mlp(data)
    people = model.rejected(data.features)
    assert "co-applicant" in people["other_debtors"].tolist()
    helped = rb.find_recourse(model, people, order=["find_guarantor"]).counterfactuals.index
    assert set(people.loc[helped, "other_debtors"]) == {"nobody"}
