"""A feature's widths, what its storage type may not do, and constraints held together."""

import pickle

import numpy as np
import pandas as pd
import pytest

from recourse_book import Constraints
from recourse_book.data.constraints import as_constraints
from recourse_book.data.dataset import make_dataset


def schema_of(levels=None, **columns):
    """The schema of a table whose training rows are exactly these."""
    table = pd.DataFrame(columns)
    table = pd.concat([table, table.head(1)], ignore_index=True)
    return make_dataset(table, pd.Series(table.index % 2), 1, levels=levels, n_test=1).schema


def test_the_spread_leaves_out_the_tails_unless_nothing_is_left():
    schema = schema_of(
        x=[*range(100), 1e6], rare=[0] * 100 + [7], job=["a", "b", "c"] * 33 + ["a"] * 2
    )
    assert [feature.spread for feature in schema] == [90, 7, 1]


@pytest.mark.parametrize(
    ("stored", "numbers", "given_back"),
    [
        ("int8", [1, 100], "int8"),
        ("int8", [1, 200], "int64"),
        ("uint8", [-1, 3], "int64"),
        ("int64", [1, 1e19], "float64"),
        ("Int8", [np.nan, 100], "Int8"),
        ("UInt8", [np.nan, -3], "Int64"),
        ("int8[pyarrow]", [1, 200], "Int64"),
        ("float32", [1, 2**24], "float32"),
        ("float32", [1, 2**24 + 1], "float64"),
        ("Float32", [np.nan, 2**24 + 1], "Float64"),
        ("float16", [1, 2], "float64"),
    ],
)
def test_a_column_widens_rather_than_lose_a_value(stored, numbers, given_back):
    schema = schema_of(x=pd.Series([1, None if np.isnan(numbers[0]) else 2], dtype=stored))
    frame = schema.to_frame(np.array(numbers, dtype=float)[:, None])
    assert frame["x"].dtype == given_back
    np.testing.assert_array_equal(schema.to_numbers(frame)[:, 0], numbers)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_label_comes_back_as_it_was_stored(gap):
    schema = schema_of(x=pd.Series(["a", gap, "b"], dtype=object))
    assert type(schema.to_frame(np.array([[0], [np.nan]]))["x"][1]) is type(gap)


def test_only_a_real_float32_column_is_rounded_and_only_its_bounds_narrow():
    schema = schema_of(
        x=np.float32([0.5, 1.25, 1.5, 1.75]), y=[0.5, 1, 2, 3], n=np.int8([1, 2, 3, 4])
    )
    tenth = np.array([0.1])
    assert schema["x"].rounded(tenth) == float(np.float32(0.1)) != schema["y"].rounded(tenth)
    assert np.spacing(np.float32(1.5)) <= schema["x"].precision < 1e-6
    assert schema["y"].precision == schema["n"].precision == 0
    limits = Constraints(bounds={"x": (0.7, 1.1), "n": (150, 200)})
    assert limits.limits(schema["n"]) == (150, 200)
    ends = np.array(limits.limits(schema["x"]))
    assert 0.7 < ends[0] < 0.7 + 1e-7
    assert 1.1 - 2e-7 < ends[1] < 1.1
    np.testing.assert_array_equal(schema["x"].rounded(ends), ends)


@pytest.fixture(scope="module")
def schema():
    grades = ["poor", "fair", "good", "best"]
    return schema_of(
        {"grade": grades, "rank": [4, 3, 2, 1]},
        grade=grades,
        rank=[1, 2, 3, 4],
        n=[1, 2, 3, 9],
        x=[0.5, 1, 2, 3],
        job=list("abab"),
        owns=[0, 1, 0, 0],
        rents=[True, False, True, False],
    )


def test_two_sets_of_constraints_hold_together(schema):
    a = Constraints(
        increase_only=["n", "x"],
        bounds={"x": (0, None)},
        steps={"x": 0.2, "n": 4},
        one_of=[["owns", "rents"]],
    )
    b = Constraints(
        decrease_only=["n"],
        bounds={"x": (-1, 2)},
        steps={"x": 0.3, "n": 6},
        max_changes=3,
        one_of=[["owns", "rents"]],
    )
    assert a & b & Constraints(max_changes=5) == Constraints(
        frozen=["n"],
        increase_only=["x"],
        bounds={"x": ((0, -1), 2)},
        steps={"x": 0.6, "n": 12},
        max_changes=3,
        one_of=[["owns", "rents"]],
    )
    assert (a & b).bounds_of(schema["x"]) == (0, 2)
    with pytest.raises(ValueError, match=r"'x' have low 3 above high 2.*nothing in common"):
        (b & Constraints(bounds={"x": (3, None)})).validate(schema)


def test_the_bounds_of_an_ordered_category_meet_in_the_order_of_its_levels(schema):
    a = Constraints(bounds={"grade": ("poor", "good"), "rank": (4, 2)})
    b = Constraints(bounds={"grade": ("fair", "best"), "rank": (3, 1)})
    for both in (a & b, pickle.loads(pickle.dumps(b & a & Constraints()))):
        assert both.limits(schema["grade"]) == both.limits(schema["rank"]) == (1, 2)
        assert both.describe(schema)["Rule"][0] == "at least fair, at most good"
    with pytest.raises(ValueError, match=r"'grade' have low.*nothing in common"):
        (a & Constraints(bounds={"grade": ("best", None)})).validate(schema)


def test_one_sided_bounds_meet_in_the_order_of_levels_that_are_descending_numbers(schema):
    def both(name, a, b):
        return Constraints(bounds={name: a}) & Constraints(bounds={name: b})

    assert schema["rank"].levels == (4, 3, 2, 1)
    assert both("rank", (3, None), (None, 2)).limits(schema["rank"]) == (1, 2)
    assert both("rank", (3, 3), (None, 2)).limits(schema["rank"]) == (1, 1)
    assert both("rank", (3, None), (2, None)).describe(schema)["Rule"][0] == "at least 2"
    for name, low, high in (("rank", 2, 3), ("x", 3, 2)):
        with pytest.raises(ValueError, match=f"'{name}' have low.*nothing in common"):
            both(name, (low, None), (None, high)).validate(schema)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"steps": {"x": 0}}, "step of 'x' must be a number above 0"),
        ({"steps": {"x": np.inf}}, "step of 'x' must be a number above 0"),
        ({"steps": 500}, "steps must look like"),
        ({"steps": {"n": 0.5}}, "Give a whole step"),
        ({"steps": {"grade": 1.5}}, "Give a whole step"),
        ({"steps": {"job": 1}}, "unordered category"),
        ({"steps": {"grad": 1}}, "Did you mean 'grade'"),
        ({"max_changes": 0}, "at least 1"),
        ({"one_of": ["owns", "rents"]}, "groups of two or more"),
        ({"at_most_one_of": [["owns", "n"]]}, "'n' is not a 0/1 or boolean column"),
    ],
)
def test_a_rule_that_cannot_hold_is_refused(schema, rules, message):
    with pytest.raises(ValueError, match=message):
        as_constraints(rules).validate(schema)


def test_steps_groups_and_a_cap_are_described(schema):
    rules = as_constraints({"steps": {"n": 1000}, "max_changes": 2, "one_of": [["owns", "rents"]]})
    rules.validate(schema)
    assert rules.describe(schema)[["Feature", "Rule"]].to_numpy().tolist() == [
        ["n", "moves in steps of 1,000"],
        ["owns, rents", "exactly one is on"],
        ["All features", "at most 2 may change"],
    ]
