"""`infeasible` never rests on a limit that was guessed from the table."""

import numpy as np
import pandas as pd
import pytest

import recourse_book as rb


def draw(values, seed=1):
    return np.random.default_rng(seed).choice(values, 400)


def summary(columns, points, cutoff, person, table=None, **request):
    rows = pd.DataFrame(columns)
    rows["ok"] = points(rows) > cutoff
    data = rb.load_table(rows, target="ok", favourable=True, **table or {})
    model = rb.Classifier.from_function(points, data, cutoff=cutoff)
    result = rb.find_recourse(model, pd.DataFrame([person], ["A1"]), "exact", **request)
    return result.summary.loc["A1"]


AGE = draw(range(20, 70), 2)
COUNT = draw(range(30))
# Each has the columns, the score, its cut-off, an applicant, and the guess that stops them.
STOPPED = {
    "date": ({"x": 1990 + COUNT}, lambda r: r["x"], 2010, {"x": 1995}, "x: frozen"),
    "order": (
        {"age": AGE, "years": draw(range(100), 3) * (AGE - 16) // 100},
        lambda r: r["years"],
        30,
        {"age": 25, "years": 2},
        "years: never exceeds “age”",
    ),
    "formula": (
        {"age": AGE, "x": 12 * AGE},
        lambda r: r["x"],
        500,
        {"age": 25, "x": 300},
        "x: is derived",
    ),
    "step": ({"x": 50 * COUNT}, lambda r: r["x"], 1440, {"x": 120}, "steps of 50"),
    "wild": ({"x": np.where(COUNT, AGE, 5000)}, lambda r: r["x"], 90, {"x": 30}, "at most 69"),
    "code": ({"x": np.where(COUNT, COUNT, -9)}, lambda r: r["x"], 20, {"x": -9}, "-9 is a code"),
}


@pytest.mark.parametrize("kind", STOPPED)
def test_a_guess_in_the_way_is_named_and_lifting_it_helps(kind):
    *case, guess = STOPPED[kind]
    name = "years" if kind == "order" else "x"
    stopped = summary(*case)
    assert stopped["status"] == "not_found"
    assert guess in stopped["cause"] and f"lift=[{name!r}]" in stopped["cause"]
    assert summary(*case, table={"lift": [name]})["status"] == "optimal"


def test_what_is_protected_or_declared_is_no_guess():
    columns = {"age": AGE, "x": 50 * COUNT}
    person = {"age": 25, "x": 100}
    assert summary(columns, lambda r: r["age"], 40, person)["status"] == "infeasible"
    date = STOPPED["date"][:-1]
    assert summary(*date, table={"constraints": {"frozen": ["x"]}})["status"] == "infeasible"
    assert summary(*date, constraints=rb.Constraints(frozen=["x"]))["status"] == "infeasible"


def test_the_owners_end_of_a_bound_stays_when_the_guessed_end_goes():
    columns = {"x": np.where(COUNT, AGE, 5000)}
    table = {"constraints": {"bounds": {"x": (40, None)}}}
    assert summary(columns, lambda r: -r["x"], -30, {"x": 50}, table)["status"] == "infeasible"
    assert summary(columns, lambda r: r["x"], 90, {"x": 50}, table)["status"] == "not_found"
