"""`for_letters`: room where it is cheap, and a proof where the search finds nothing."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.tree import DecisionTreeClassifier

import recourse_book as rb
from recourse_book.advice import desk
from recourse_book.data.dataset import make_dataset
from recourse_book.problem import Candidates

PERSON = pd.DataFrame({"a": [0], "b": [0]})


def approving(values):
    """A tree that approves these values of `a`, which runs from 0 to 20."""
    table = pd.DataFrame({"a": np.tile(np.arange(21), 10), "b": np.repeat([0, 1], 105)})
    limits = rb.Constraints(increase_only=["a"], frozen=["b"])
    data = make_dataset(table, table["a"].isin(values), True, constraints=limits)
    return rb.Classifier.from_sklearn(DecisionTreeClassifier().fit(table, data.labels), data)


def nothing(problem):
    return Candidates(problem.low[:0], torch.arange(0))


@pytest.mark.parametrize(
    ("approved", "plain", "roomy"),
    [
        ([2, 4, 5], 2, 4),  # a quarter of 2 is no step at all
        ([8, 9, 12, 13, 14, 15], 8, 12),  # one step is not a quarter of 8
        ([2, 5, 6], 2, 2),  # room would cost more than twice as much
        ([2, 3, 5, 6, 7], 2, 2),
    ],
)
def test_advice_has_room_unless_that_is_too_dear(approved, plain, roomy):
    model = approving(approved)
    assert rb.find_recourse(model, PERSON).actions["a"].item() == plain
    result = rb.find_recourse(model, PERSON, "exact", for_letters=True)
    assert result.actions["a"].item() == roomy
    assert result.summary["status"].item() == ("optimal" if roomy == plain else "found")


def test_the_desk_gives_room_and_each_applicant_keeps_their_own_answer():
    model = approving([2, 4, 5, 12, 13, 14, 15])
    people = pd.DataFrame({"a": [17, 0, 4, 8, 3], "b": 0})
    records = list(desk.decide(model, people, {}))
    statuses = [record.summary["status"] for record in records]
    assert statuses == ["infeasible", "found", "already_favourable", "found", "found"]
    changes = [record.answers[0].changes[0] for record in records if record.answers]
    assert [(change.acted, change.far) for change in changes] == [(4, 5), (12, 15), (4, 5)]


def test_exact_is_asked_where_the_search_finds_nothing():
    people = pd.DataFrame({"a": [0, 9], "b": 0})
    result = rb.find_recourse(approving([5, 6]), people, nothing, for_letters=True)
    assert result.summary["status"].tolist() == ["optimal", "infeasible"]
    assert "none of them would be enough" in result.letter(1)


def test_a_proof_covers_advice_that_breaks_the_order(by_hand):
    model = by_hand([([[0, 10]], [-8])], {"a": 1.0, "b": 1.0})
    asked = {"order": ["a", "b"], "constraints": rb.Constraints(max_change={"a": 0.1})}
    result = rb.find_recourse(model, PERSON, nothing, for_letters=True, **asked)
    assert result.summary[["status", "violations"]].iloc[0].tolist() == ["optimal", 1]
    strict = rb.find_recourse(model, PERSON, for_letters=True, strict=True, **asked)
    assert strict.summary["status"].item() == "infeasible"


def test_a_proof_covers_categories_that_the_method_cannot_change(countable):
    fixed = rb.Constraints(frozen=["years", "cards", "savings"])
    model = rb.train_mlp(countable, hidden=())
    people = model.rejected(countable.test)
    people = people[model.approves(people.assign(home="own"))].head(1)
    result = rb.find_recourse(model, people, "staged", constraints=fixed, for_letters=True)
    assert result.counterfactuals["home"].tolist() == ["own"]


def test_a_model_that_cannot_be_read_keeps_its_doubt():
    data = approving([5]).data
    model = rb.Classifier(data, "a black box", judge=lambda rows: 0.2 + 0.6 * (rows["a"] == 5))
    result = rb.find_recourse(model, PERSON.assign(a=9), for_letters=True)
    assert result.summary["status"].item() == "not_found"


@pytest.mark.parametrize("rows", [0, 1])
def test_nobody_may_need_advice(rows):
    people = PERSON.assign(a=5).head(rows)
    result = rb.find_recourse(approving([5]), people, for_letters=True, order=["a"])
    assert result.summary["status"].tolist() == ["already_favourable"] * rows
