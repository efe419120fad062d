"""Advice is approved once the lender works out and stores its derived columns again."""

import math
import time
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import recourse_book as rb
from recourse_book.data.dataset import make_dataset
from recourse_book.methods.milp.program import Program

STORED = {
    "two places": lambda x: x.round(2),
    "whole": lambda x: x.round().astype(int),
    "cut off": lambda x: np.floor(x * 10 + 1e-9) / 10,
    "rounded up": lambda x: np.ceil(x - 1e-9).astype(int),
    "single precision": lambda x: x.round(1).astype("float32"),
}


def lender(formula, store):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"debt": random.integers(0, 60, 600), "pay": random.integers(7, 30, 600)})
    rows["share"] = store(rows.eval(formula))
    good = rows["share"] + random.normal(0, 0.3, 600) < rows["share"].median()
    data = make_dataset(rows, good, True)
    own = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
    own.fit(data.train, good[data.train.index])
    model = rb.Classifier.from_sklearn(own, data)
    return own, model, model.rejected(data.test).head(6)


@pytest.mark.parametrize("store", STORED.values(), ids=STORED)
@pytest.mark.parametrize("method", ["ordered", "sampling", "dice"])
def test_a_ratio_ends_as_the_table_stores_it(method, store):
    own, model, people = lender("debt / pay", store)
    limits = rb.Constraints(derived={"share": "debt / pay"})
    after = rb.find_recourse(model, people, method, constraints=limits).counterfactuals
    assert after.index.nunique() == len(people)
    assert after["share"].tolist() == store(after["debt"] / after["pay"]).tolist()
    assert own.predict(after).all()


@pytest.mark.parametrize("store", STORED.values(), ids=STORED)
def test_exact_equals_brute_force_on_a_rounded_column(store):
    formula = "debt / 8 - pay / 3"
    own, model, people = lender(formula, store)
    limits = rb.Constraints(derived={"share": formula})
    summary = rb.find_recourse(model, people, "exact", constraints=limits).summary
    grid = pd.DataFrame(product(range(60), range(7, 30)), columns=["debt", "pay"])
    approved = grid[own.predict(grid.assign(share=store(grid.eval(formula))))]
    ranges = model.data.schema.scale[:2]
    least = [
        ((approved - row).abs() / ranges).sum(axis=1).min() for row in people.to_numpy()[:, :2]
    ]
    assert set(summary["status"]) == {"optimal"}
    assert summary["cost"].tolist() == pytest.approx(least)


def test_a_row_with_two_dummies_on_stops_nobody():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(np.eye(3, dtype=int)[random.integers(0, 3, 300), :2], columns=["a", "b"])
    rows["pay"] = random.integers(0, 50, 300)
    data = make_dataset(rows, rows["pay"] > 25, True)
    model = rb.Classifier.from_function(lambda table: table["pay"], data, cutoff=25)
    people = pd.DataFrame({"a": [1, 1], "b": [0, 1], "pay": [3, 4]})
    limits = rb.Constraints(at_most_one_of=[["a", "b"]])
    after = rb.find_recourse(model, people, "exact", constraints=limits).counterfactuals
    assert after.to_numpy().tolist() == [[1, 0, 26], [1, 1, 26]]


@pytest.mark.parametrize("start", ["debt" + "+1" * 350, "-" * 900 + "debt", "2**" * 300 + "debt"])
def test_a_long_chain_of_operations_is_refused_in_words(start):
    with pytest.raises(ValueError, match="The rule") as caught:
        rb.Constraints(rules=[f"{start} <= 9"])
    assert len(str(caught.value)) < 1200


def test_the_longest_chain_that_is_accepted_can_be_used():
    _, model, people = lender("debt / pay", STORED["whole"])
    limits = rb.Constraints(rules=["pay" + "+1" * 196 + " <= 216"])
    after = rb.find_recourse(model, people, constraints=limits).counterfactuals
    assert (after["pay"] <= people["pay"].clip(lower=20)).all()


def test_a_huge_formula_is_not_echoed():
    with pytest.raises(ValueError, match="up to 1,000 characters") as caught:
        rb.Constraints(derived={"sum": "a+" * 10**5 + "a"})
    assert len(str(caught.value)) < 200


def test_a_row_that_the_solver_refuses_proves_nothing():
    program = Program(time.monotonic() + 60)
    program.variables(2)
    program.require(np.array([1e18, 1.0]), least=2e18)
    assert program.minimise(np.ones(2)) == (None, -math.inf, False)
