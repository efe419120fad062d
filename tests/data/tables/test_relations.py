"""What a table's numbers show by themselves."""

import numpy as np
import pandas as pd
import pytest

from recourse_book.data.tables.arithmetic import choose_formulas, find_formulas
from recourse_book.data.tables.relations import (
    find_orders,
    find_step,
    sample_quantities,
)


def loans(rows=600, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": random.lognormal(10.8, 0.4, rows).round(),
            "debt": random.uniform(500, 30_000, rows).round(),
            "term": random.choice([36, 60], rows),
            "price": random.uniform(2, 90, rows).round(2),
            "cards": random.poisson(1.5, rows),
            "loans": random.poisson(1, rows),
        }
    )


def spoilt(table, seed=0):
    """With typing errors, gaps and a code in every column."""
    random, table = np.random.default_rng(seed), table.astype(float)
    for name in table:
        rows = random.permutation(len(table))
        table.loc[rows[:4], name] = table.loc[rows[:4], name] * 10 + 1
        table.loc[rows[4:40], name] = np.nan
        table.loc[rows[40:80], name] = -1 if table[name].nunique() > 4 else np.nan
    return table


def formulas(table, taken=()):
    chosen = choose_formulas(find_formulas(sample_quantities(table)), taken, {})
    return {way.column: way.form.format(*way.inputs) for way in chosen}


@pytest.mark.parametrize("spoil", [pd.DataFrame.copy, spoilt])
@pytest.mark.parametrize(
    ("formula", "places"),
    [
        ("debt / income", 2),
        ("debt / income", 15),
        ("income / debt", 1),
        ("100 * debt / income", 0),
        ("100 * debt / income", 1),
        ("debt / term", 2),
        ("income / term", 0),
        ("income + debt", 0),
        ("income + debt", -2),
        ("cards + loans", 0),
        ("term * price", 2),
        ("debt * term", 0),
    ],
)
def test_a_derived_column_is_found_within_its_rounding(spoil, formula, places):
    table = loans()
    table.insert(0, "x", table.eval(formula).round(places))
    [(column, found)] = formulas(spoil(table)).items()
    assert column == "x" and np.allclose(table.eval(found), table.eval(formula))


def test_a_ratio_is_found_in_single_precision_and_when_it_was_cut_short():
    table = loans()
    for ratio in (
        table.eval("debt / income").round(2),
        np.floor(table.eval("debt / income * 100")),
        np.floor(table.eval("debt / income * 10")) / 10,
        np.ceil(table.eval("debt / income * 10")) / 10,
        np.floor(table.eval("income / debt")),
    ):
        assert list(formulas(table.assign(x=ratio).astype("float32"))) == ["x"]


def test_a_difference_derives_the_total_unless_that_is_taken():
    table = loans().eval("left = income - debt")
    assert formulas(table) == {"income": "debt + left"}
    assert formulas(table, taken=["income"]) == {"left": "income - debt"}


def test_formulas_make_no_circle():
    table = loans().eval("x = income + debt").eval("y = x + price").eval("z = debt + price")
    assert set(formulas(table.eval("share = debt / x"))) == {"x", "y", "z", "share"}


def test_a_close_fit_is_no_formula():
    noise = np.random.default_rng(1).normal(0, 100, 600).round()
    assert formulas(loans().assign(x=lambda t: t["income"] + t["debt"] + noise)) == {}


@pytest.mark.parametrize("spoil", [pd.DataFrame.copy, spoilt])
def test_one_column_never_exceeds_another(spoil):
    random, table = np.random.default_rng(1), loans()
    table["age"] = random.integers(19, 70, 600)
    table["employed"] = random.integers(0, table["age"] - 17)
    table["late"] = random.binomial(table["cards"], 0.5)
    assert find_orders(sample_quantities(spoil(table))) == [("employed", "age"), ("late", "cards")]


@pytest.mark.parametrize("spoil", [pd.DataFrame.copy, spoilt])
@pytest.mark.parametrize(
    ("values", "step", "skips"),
    [
        (range(500, 40_000, 50), 50, []),
        (range(2, 72, 2), 2, []),
        ([0] * 200 + list(range(1000, 9000, 100)), 100, []),
        ([36, 60], 24, []),
        ([12, 24, 36, 60], 12, [(36, 60)]),
        ([1, 2, 5, 10], 1, [(2, 5), (5, 10)]),
        (range(18, 70), 1, []),
        ([0] * 200 + [1] * 20 + [2, 2, 4, 9], 1, []),
    ],
)
def test_whole_numbers_show_their_step(spoil, values, step, skips):
    table = pd.DataFrame({"x": np.random.default_rng(1).choice(values, 600)})
    assert find_step(sample_quantities(spoil(table))["x"]) == (step, skips)


def independent(rows, seed):
    random = np.random.default_rng(seed)
    columns = [np.zeros(rows), np.full(rows, 7), np.full(rows, np.nan)]
    for scale in (1, 3, 100, 10_000):
        columns += [
            random.normal(5 * scale, scale, rows).round(2),
            random.lognormal(np.log(scale), 1.5, rows),
            random.poisson(scale / 2, rows),
            random.integers(0, 3 * scale, rows) * (random.random(rows) < 0.15),
            np.where(random.random(rows) < 0.6, np.nan, random.integers(0, 2 * scale, rows)),
            random.random(rows) < 0.5 / scale**0.3,
        ]
    dummies = np.eye(3)[random.choice(3, rows, p=[0.9, 0.08, 0.02])]
    return pd.DataFrame(np.column_stack([*columns, dummies]))


@pytest.mark.parametrize("rows", [8, 25, 60, 300, 3000])
def test_independent_columns_show_nothing(rows):
    sample = sample_quantities(independent(rows, seed=rows))
    assert find_formulas(sample) == [] and find_orders(sample) == []
    whole = [column for _, column in sample.items() if (column.dropna() % 1 == 0).all()]
    assert all(find_step(column) == (1, []) for column in whole)
