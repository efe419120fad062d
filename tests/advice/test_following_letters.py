"""Whoever reads a letter literally, and does what it says, is approved."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import recourse_book as rb
from recourse_book.data.dataset import make_dataset
from recourse_book.models.kinds import train_model

GRADES = ["D", "C", "B", "A"]
# As far as a reader might take "or more" and "or less". A wait is of at most 8 months.
FARTHEST = {"wait": (0, 24), "pay": (0, 9000), "debt": (0, 6000), "grade": (0, 3)}
WAIT = rb.Action("wait", lambda before, n: {"age": before["age"] + n}, 8, "Wait {n} month{s}")
WORLD = rb.Constraints(
    actions=[WAIT],
    derived={"left": "pay - debt"},
    increase_only=["grade"],
    says={"pay": "Earn £{after}", "debt": "Owe {after}", "grade": "Reach grade {after}"},
)
VERBS = {"Wait": "wait", "Earn": "pay", "Owe": "debt", "Reach": "grade"}
REQUESTS = {
    "no limit": {},
    "steps": {"constraints": rb.Constraints(steps={"debt": 500, "pay": 250, "wait": 2})},
    "rules": {
        "constraints": rb.Constraints(
            rules=["debt >= 0.2 * pay"], max_change={"pay": "30%"}, bounds={"debt": (400, None)}
        )
    },
    "an order": {"order": ["debt", "wait", "pay"], "leeway": 0.25},
}
WORDINGS = [None, {"pay": {"format": "£{:,.0f}"}, "debt": {"format": "{:,.2f} EUR"}}]


@pytest.fixture(scope="module")
def data():
    """More of anything helps only up to a point, so that there are traps."""
    rng = np.random.default_rng(0)
    n = 800
    table = pd.DataFrame(
        {
            "age": rng.integers(0, 30, n),
            "pay": rng.uniform(1000, 5000, n),
            "debt": rng.integers(200, 3200, n),
            "grade": rng.choice(GRADES, n),
        }
    )
    table["left"] = table.pay - table.debt
    merit = table.grade.map(GRADES.index) / 2 - abs(table.pay - 4000) / 700 + 2.5
    merit -= abs(table.debt - 700) / 700 + abs(table.age - 20) / 8
    is_good = merit + rng.normal(0, 0.4, n) > 0
    return make_dataset(table, is_good, True, levels={"grade": GRADES}, constraints=WORLD)


@pytest.fixture(scope="module", params=["logistic", "network", "boosted"])
def model(request, data):
    if request.param == "network":
        return rb.train_mlp(data, hidden=(12,), learning_rate=0.02)
    kind = HistGradientBoostingClassifier(max_iter=12, max_leaf_nodes=12, learning_rate=0.3)
    return train_model(kind if request.param == "boosted" else request.param, data, seed=0)


def read(step):
    """What a step is about, the least and the most that it allows, and the words that say so."""
    name = VERBS[step.split()[0]]
    numbers = [float(x.replace(",", "")) for x in re.findall(r"\d[\d,]*(?:\.\d+)?", step)]
    numbers = numbers or [GRADES.index(grade) for grade in re.findall("“(.)”", step)]
    low, high = numbers[0], numbers[-1]
    claim = re.search("or more|or higher|at least|or less|between|exactly|$", step)[0]
    if claim in ("or more", "or higher", "at least"):
        high = FARTHEST[name][1]
    if claim == "or less":
        low = FARTHEST[name][0]
    return name, low, high, claim


def after(person, amounts):
    """The person's row for each set of amounts, by the lender's own arithmetic."""
    rows = pd.DataFrame(amounts)
    if "grade" in rows:
        rows["grade"] = [GRADES[int(level)] for level in rows["grade"]]
    rows = rows.assign(**{name: person[name] for name in person.index if name not in rows})
    return rows.assign(age=rows.age + rows.get("wait", 0), left=rows.pay - rows.debt)


@pytest.mark.parametrize("limits", REQUESTS)
def test_the_ends_and_the_inside_of_every_range_are_approved(model, limits):
    seed = list(REQUESTS).index(limits)
    rng = np.random.default_rng(seed)
    people = model.rejected(model.data.test).sample(6, random_state=seed)
    result = rb.find_recourse(model, people, **REQUESTS[limits])
    claims = Counter()
    for k, (label, person) in enumerate(people.iterrows()):
        letter = result.letter(label, wording=WORDINGS[k % 2])
        steps = [read(step) for step in re.findall("^- (.*)", letter, re.MULTILINE)]
        if not steps:
            continue
        amounts = {}
        for name, low, high, claim in steps:
            values = rng.uniform(1.2 * low - 0.2 * high, 1.2 * high - 0.2 * low, 400)
            amounts[name] = (values if name == "pay" else values.round()).clip(low, high)
            claims[claim] += 1
        assert model.approves(after(person, amounts)).all(), letter
        assert ("exactly" in letter) == ("One step more" in letter)
    assert claims.total() - claims[""] >= 3


def said(points, person, **limits):
    """What a lender with this score tells one person, who has only `x` to change."""
    table = pd.DataFrame({"x": np.arange(10, 101).repeat(5), "age": np.arange(455) % 30})
    data = make_dataset(table, points(table), True, plain_names={"x": "X"})
    model = rb.Classifier.from_function(lambda rows: 10.0 * points(rows), data, cutoff=5)
    limits = rb.Constraints(**{"says": {"x": "Have {after}"}} | limits)
    return " ".join(
        rb.find_recourse(model, pd.DataFrame([person]), constraints=limits).sentences(0)[:-1]
    )


@pytest.mark.parametrize(
    ("approved", "limits", "words"),
    [
        ("x >= 36", {"rules": ["x <= 36"]}, "Have 36 or more."),
        ("x == 36", {"rules": ["x <= 36"]}, "Have exactly 36."),
        ("36 <= x < 60", {"bounds": {"x": (None, 48)}}, "Have between 36 and 59."),
        ("x >= 40 and x != 55", {"steps": {"x": 10}}, "Have between 40 and 54."),
        ("36 <= x <= 120", {}, "Have between 36 and 120."),
        ("5 <= x <= 15", {}, "Have between 5 and 15."),
        ("x >= 36", {"says": {"x": "Have at least ${after}"}}, "Have $36 or more."),
        ("36 <= x < 60", {"says": {"x": "Use {after}%"}}, "Use between 36% and 59%."),
        ("x >= 36", {"says": {"x": "Have {after:.2f}"}}, "Have 36.00 or more."),
    ],
)
def test_a_range_ends_where_the_model_refuses_whatever_the_limits(approved, limits, words):
    assert said(lambda rows: rows.eval(approved), {"x": 20, "age": 0}, **limits) == words


@pytest.mark.parametrize(
    ("approved", "words"),
    [
        ("age >= 8", "Wait at least 8 months."),
        ("age >= 1", "Wait at least 1 month."),
        ("1 <= age <= 12", "Wait between 1 and 12 months."),
        ("age == 3", "Wait exactly 3 months."),
    ],
)
def test_a_wait_has_its_unit_and_holds_beyond_the_longest_that_was_tried(approved, words):
    person = {"x": 20, "age": 0}
    assert said(lambda rows: rows.eval(approved), person, actions=[WAIT]) == words
