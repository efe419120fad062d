"""Actions whose effects are formulas."""

import numpy as np
import pandas as pd
import pytest

import recourse_book as rb
from recourse_book.data.constraints import as_constraints
from recourse_book.data.dataset import make_dataset
from recourse_book.sweep.grid import _read_constraints


def table(effect, schema, **people):
    rows = pd.DataFrame(people)
    action = rb.Action("act", effect, most=2)
    return action.tabulate(schema, schema.to_numbers(rows), rows.index)


@pytest.fixture(scope="module")
def schema():
    rows = pd.DataFrame({"debt": [0, 9.5, 4, np.nan], "net pay": [1, 5, -7, np.nan]})
    rows = pd.concat([rows.assign(home=home) for home in "ababa"], ignore_index=True)
    return make_dataset(rows, rows.home == "a", True, special_codes={-7: "none"}).schema


def test_every_formula_reads_the_values_as_they_were(schema):
    effect = {"net pay": "`net pay` + n", "debt": "debt - n * `net pay`"}
    changes = table(effect, schema, debt=[9.0], home="a", **{"net pay": [2]})
    assert changes.tolist() == [[[0, 0], [-2, 1], [-4, 2]]]


def test_a_code_a_gap_or_a_division_by_zero_stops_nobody_else(schema):
    people = {"debt": [8, 8, 8, 8, np.nan], "net pay": [2, -7, np.nan, 0, 2], "home": "a"}
    changes = table({"debt": "debt - n / `net pay`"}, schema, **people)
    assert changes[:, 2, 0].tolist() == [-1, 0, 0, 0, 0]


def test_a_plain_number_is_a_formula(schema):
    changes = table({"debt": 0}, schema, debt=[3.0], home="a", **{"net pay": [2]})
    assert changes.ravel().tolist() == [0, -3, -3]


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ({"debt": "dept - n"}, "Did you mean 'debt'"),
        ({"dept": "debt - n"}, "Did you mean 'debt'"),
        ({"home": "n"}, "which is a category"),
        ({"debt": "print(n)"}, "may hold only"),
        ({}, "a function, or formulas"),
    ],
)
def test_a_bad_formula_is_named(schema, effect, message):
    with pytest.raises(ValueError, match=message):
        rb.Action("act", effect, most=2).moves(schema)


def test_a_column_called_n_is_not_mistaken_for_the_amount():
    rows = pd.DataFrame({"n": range(20), "age": range(20)})
    schema = make_dataset(rows, rows.n % 2, 1).schema
    with pytest.raises(ValueError, match="the amount or the column"):
        rb.Action("wait", {"age": "age + n"}, most=2).moves(schema)


def test_parameters_and_grids_give_the_advice_of_the_same_function(by_hand, tmp_path):
    model = by_hand([([[10, 0]], [-7.5])], {"age": 10, "debt": 10})
    person = pd.DataFrame({"age": [2], "debt": [5]})
    given = {"actions": [{"name": "wait", "most": 9, "effect": {"age": "age + 2 * n"}}]}
    limits = as_constraints(given)
    assert limits & _read_constraints(given, tmp_path, {}) == limits
    function = rb.Action("wait", lambda before, n: {"age": before["age"] + 2 * n}, most=9)
    for own in (limits, rb.Constraints(actions=[function])):
        result = rb.find_recourse(model, person, "exact", constraints=own)
        assert result.actions["wait"].item() == 3 and result.counterfactuals["age"].item() == 8


def test_min_and_max_give_an_effect_a_floor_and_a_ceiling(schema):
    effect = {"debt": "max(debt - 2 * n, 0)", "net pay": "min(`net pay` + n, 3)"}
    changes = table(effect, schema, debt=[3.0], home="a", **{"net pay": [2]})
    assert changes.tolist() == [[[0, 0], [-2, 1], [-3, 1]]]


def test_a_list_has_a_formula_for_each_amount_and_its_last_goes_on(schema):
    rows = pd.DataFrame({"debt": [3.0], "net pay": [2], "home": "a"})
    action = rb.Action("act", {"debt": ["`net pay`", "10 * n"]}, most=3)
    changes = action.tabulate(schema, schema.to_numbers(rows), rows.index)
    assert (3 + changes.ravel()).tolist() == [3, 2, 20, 30]


@pytest.mark.parametrize(
    "text", ["max(debt)", "max(debt, 0, 1)", "max(debt, key=0)", "a.max(1, 2)"]
)
def test_no_other_call_is_a_formula(text):
    with pytest.raises(ValueError, match="may hold only"):
        rb.Action("act", {"debt": text}, most=2)


def test_a_derived_column_cannot_use_max_since_a_solver_must_read_it():
    with pytest.raises(ValueError, match="in an action min"):
        rb.Constraints(derived={"debt": "max(income, 0)"})
