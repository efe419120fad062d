"""No advice on Adult or the Taiwan cards is impossible, by arithmetic that is not the package's."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import recourse_book as rb
from recourse_book.data.loading import load_data
from recourse_book.data.settings import DATA_FOLDER, Settings
from recourse_book.models.kinds import train_model
from recourse_book.util.plain_yaml import read_yaml

CODES = ["PAY_0", "PAY_2", "PAY_3", "PAY_4", "PAY_5", "PAY_6"]
BILLS = [f"BILL_AMT{k}" for k in range(1, 7)]
PAYMENTS = [f"PAY_AMT{k}" for k in range(1, 7)]


@cache
def model_on(name, kind="network"):
    return train_model(kind, load_data(Settings(dataset=name)))


def assert_possible_for_an_adult(before, after):
    years = after["age"] - before["age"]
    assert after["education_num"] - before["education_num"] == years and 0 <= years <= 4
    assert years == 0 or after["education_num"] <= 14
    hours = after["hours_per_week"] - before["hours_per_week"]
    assert hours == 0 or (0 < hours <= 10 and after["hours_per_week"] <= 60)
    assert after["capital_gain"] - before["capital_gain"] in range(0, 5001, 100)
    moved = ["age", "education_num", "hours_per_week", "capital_gain"]
    assert after.drop(moved).equals(before.drop(moved))


def lived(row, months, extra):
    """The codes, bills and payments, newest first, of somebody who does as the letter says."""
    codes, bills, payments = (list(row[columns]) for columns in (CODES, BILLS, PAYMENTS))
    twentieth = max(bills[0], 0) / 20
    for month in range(1, months + 1):
        paid = twentieth * (1 + max(codes[0], 0) + extra * (month == months))
        codes, bills, payments = [0, *codes], [bills[0] - paid, *bills], [paid, *payments]
    return [*codes[:6], *bills[:6], *payments[:6]]


def assert_possible_for_a_cardholder(before, after):
    history = [*CODES, *BILLS, *PAYMENTS]
    assert after.drop(history).equals(before.drop(history))
    lives = [lived(before, months, extra) for months in range(2, 7) for extra in range(7)]
    gaps = np.abs(np.array(lives) - after[history].to_numpy(dtype=float))
    assert ((gaps[:, :6] == 0).all(axis=1) & (gaps <= 1).all(axis=1)).any()  # to the dollar
    assert after["BILL_AMT1"] >= min(before["BILL_AMT1"], -1)


POSSIBLE = {"adult": assert_possible_for_an_adult, "taiwan": assert_possible_for_a_cardholder}


def assert_all_possible(name, result):
    advised = result.counterfactuals
    assert len(advised) >= 5 and result.model.approves(advised).all()
    for label, after in advised.iterrows():
        POSSIBLE[name](result.applicants.loc[label], after)


@pytest.mark.parametrize("name", POSSIBLE)
@pytest.mark.parametrize(
    ("kind", "call"),
    [
        ("network", {}),
        ("network", {"for_letters": True}),
        ("network", {"confidence": 0.8}),
        ("network", {"method": "exact"}),
        ("network", {"method": "wachter", "trials": 5}),
        ("monotone", {}),
    ],
)
def test_a_person_could_do_what_the_advice_says(name, kind, call):
    model = model_on(name, kind)
    people = model.rejected(model.data.test).head(40)
    assert_all_possible(name, rb.find_recourse(model, people, **call))


def test_every_amount_of_taiwans_actions_is_a_life_that_could_be_lived():
    data = model_on("taiwan").data
    rows = data.features.sort_values(["PAY_0", "BILL_AMT1"]).groupby("PAY_0").nth([0, -1])
    assert (rows["BILL_AMT1"] < 0).any() and rows["PAY_0"].max() == 8
    numbers = data.schema.to_numbers(rows)
    on_time = data.constraints.actions[0].tabulate(data.schema, numbers, rows.index)
    for (_, row), changes in zip(rows.iterrows(), on_time, strict=True):
        expected = [lived(row, months, 0) for months in range(7)]
        np.testing.assert_allclose(changes + expected[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "shape", "favourable", "protected"),
    [
        ("adult", (48_842, 12), 11_687, {"sex", "race", "age", "relationship"}),
        ("taiwan", (30_000, 23), 30_000 - 6_636, {"SEX", "MARRIAGE", "AGE"}),
    ],
)
def test_the_table_is_ucis_and_is_described(name, shape, favourable, protected):
    data = model_on(name).data
    assert (data.features.shape, data.labels.sum()) == (shape, favourable)
    assert protected <= set(data.constraints.protected)
    assert all(feature.has_plain_name for feature in data.schema)


@pytest.mark.parametrize("name", POSSIBLE)
def test_the_description_serves_as_a_lenders_file_for_the_unpacked_table(name, tmp_path):
    lender = read_yaml(DATA_FOLDER / f"{name}.yml")
    pd.read_csv(DATA_FOLDER / lender["dataset"]).head(6000).to_csv(tmp_path / "t.csv", index=False)
    data = load_data(Settings.among(lender | {"dataset": tmp_path / "t.csv"}))
    assert data.schema.names == model_on(name).data.schema.names
    model = rb.train_mlp(data)
    result = rb.find_recourse(model, model.rejected(data.test).head(40))
    assert_all_possible(name, result)
    words = {"wording": lender["wording"], "lawful": data.constraints.protected}
    letters = [result.letter(label, **words) for label in result.summary.index]
    ready = [letter for letter in letters if "Held" not in letter]
    assert len(ready) > len(letters) / 2 and any(". Your " in letter for letter in ready)


def test_a_descent_that_ends_at_one_good_month_is_rounded_up_to_the_two_that_it_takes():
    model = model_on("taiwan")
    people = model.rejected(model.data.test).head(20)
    result = rb.find_recourse(model, people, "wachter", start="applicant")
    assert len(result.counterfactuals) >= 15
    assert_all_possible("taiwan", result)
