"""Boosted trees that are held to `better`."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recourse_book as rb
from recourse_book.data.dataset import make_dataset
from recourse_book.data.loading import load_data
from recourse_book.data.settings import Settings
from recourse_book.models.kinds import train_model
from recourse_book.models.loading import load_model

BETTER = {"months": "higher", "cards": "lower", "grade": "higher"}


@pytest.fixture(scope="module")
def model():
    """Its labels bend the wrong way in every feature, and the code −7 is the best value of all."""
    rng = np.random.default_rng(0)
    n = 500
    table = pd.DataFrame(
        {
            "home": rng.choice(["own", "rent", None], n),
            "months": np.where(rng.random(n) < 0.2, -7, rng.integers(0, 12, n)),
            "grade": pd.Categorical(rng.choice(list("CBA"), n), list("CBA"), ordered=True),
            "cards": np.where(rng.random(n) < 0.1, np.nan, rng.integers(0, 6, n)),
        }
    )
    merit = np.where(table.months == -7, 3, -abs(table.months - 8) / 3 + 1)
    merit = merit - abs(table.cards.fillna(2) - 1) / 2 + np.take([0, 1, 0.5], table.grade.cat.codes)
    labels = merit + (table.home == "own") + rng.normal(0, 0.5, n) > 0.7
    limits = rb.Constraints(better=BETTER)
    data = make_dataset(table, labels, True, special_codes={-7: "never"}, constraints=limits)
    return train_model("monotone", data)


def scores(model, name, values):
    """A row a value, and a column a test row."""
    rows = pd.concat([model.data.test.assign(**{name: value}) for value in values])
    return model.probability(rows).reshape(len(values), -1)


def is_monotone(model):
    ways = {"months": range(14), "cards": range(7, -1, -1), "grade": "CBA"}
    gains = [np.diff(scores(model, name, values), axis=0) for name, values in ways.items()]
    return all(gain.min() >= 0 and gain.max() > 0 for gain in gains)


def test_more_of_a_good_thing_never_hurts_as_it_does_under_free_trees(model):
    assert is_monotone(model)
    assert not is_monotone(train_model("boosted", model.data))


def test_a_special_code_is_neither_high_nor_low(model):
    never, lowest, highest = scores(model, "months", [-7, 0, 11]).mean(axis=1)
    assert never > highest > lowest


def test_it_stays_monotone_when_it_is_retrained_or_stored(model):
    assert is_monotone(pickle.loads(pickle.dumps(rb.retrain(model, n=1)[0])))


def test_exact_reads_it_and_no_letter_is_held_for_the_models_sake(model):
    people = model.rejected(model.data.test).head(6)
    result = rb.find_recourse(model, people, "exact")
    assert set(result.summary["status"]) == {"optimal"}
    assert not any("exactly" in result.letter(label) for label in people.index)


def test_it_needs_directions_and_an_unordered_category_has_none(model):
    with pytest.raises(ValueError, match="which way"):
        train_model("monotone", replace(model.data, constraints=rb.Constraints()))
    with pytest.raises(ValueError, match="'home' is an unordered category"):
        rb.Constraints(better={"home": "higher"}).validate(model.data.schema)


@pytest.mark.parametrize("lift", [True, ["amount"]])
def test_a_data_sets_directions_outlast_a_lift(lift):
    assert load_data(Settings("german", lift=lift)).constraints.better["amount"] == "lower"


def test_the_parameter_names_it():
    model = load_model(Settings("german", model="monotone"))
    assert np.diff(scores(model, "amount", [500, 2000, 8000]), axis=0).max() <= 0
