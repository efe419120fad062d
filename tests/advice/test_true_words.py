"""What a letter says of codes, wild values and missing figures."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import recourse_book as rb
from recourse_book.data.dataset import make_dataset

WORTH = {"pay": 1, "savings": 0.4, "shares": 0.4, "pets": 0.001, "origin": 1}


@pytest.fixture(scope="module")
def card():
    """A score in which a missing figure earns nothing. Each lies between 0 and 100."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 101, (300, 5)), columns=list(WORTH))
    table = table.mask(rng.random(table.shape) < 0.1)

    def points(rows):
        return rows.fillna(0) @ pd.Series(WORTH)

    data = make_dataset(table, points(table) > 110, True)
    return rb.Classifier.from_function(points, data, cutoff=110)


@pytest.mark.parametrize(
    ("pay", "asked"),
    [(90, "savings shares"), (50, "savings shares"), (10, ""), (np.nan, "pay shares")],
    ids=["either would do", "both are needed", "nothing would do", "one is not enough"],
)
def test_a_letter_asks_only_for_what_could_turn_the_decision_and_is_not_protected(card, pay, asked):
    person = pd.DataFrame(np.nan, [0], list(WORTH)).assign(pay=pay)
    limits = rb.Constraints(protected=["origin"], frozen=["pay"])
    result = rb.find_recourse(card, person, constraints=limits)
    assert [feature.name for feature in result.letter_record(0).missing] == asked.split()


def test_a_wild_value_is_neither_too_high_nor_too_low(card):
    people = pd.DataFrame(20, [0, 1], list(WORTH)).assign(pay=[-99_999_999, -5])
    first = rb.reasons(card, people, top=1)
    assert first["direction"].tolist() == ["unusual", "low"]
    assert "too" not in first["sentence"][0]


def test_a_number_that_the_model_reads_as_a_category_has_no_direction():
    table = pd.DataFrame({"branch": [1, 2, 3] * 40})
    data = make_dataset(table, table["branch"] != 2, True)
    encode = make_column_transformer((OneHotEncoder(), ["branch"]))
    fitted = make_pipeline(encode, LogisticRegression()).fit(table, data.labels)
    [reason] = rb.reasons(rb.Classifier.from_sklearn(fitted, data), table[1:2]).itertuples()
    assert reason.direction == "category" and "too" not in reason.sentence


def test_a_letter_bears_a_label_only_if_that_is_no_row_number(card):
    person = pd.DataFrame(100, [7], list(WORTH))
    assert "7" not in rb.find_recourse(card, person).letter(7).split("approved")[0]
    assert "application 7" in rb.find_recourse(card, person.rename_axis("ref")).letter(7)


def test_a_special_code_that_was_given_is_not_called_missing():
    table = pd.DataFrame({"years": [0, 1, 2, 3] * 20})
    data = make_dataset(table, table["years"] > 0, True, special_codes={0: "new in the job"})
    model = rb.Classifier.from_function(lambda rows: 10 * rows["years"], data, cutoff=5)
    letter = rb.find_recourse(model, table[:1]).letter(0)
    assert "is 0 (new in the job)" in letter
    assert "missing" not in letter and "no figure" not in letter
