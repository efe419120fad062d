"""Files in the second format are scored by the limits that the data sets had when it was fixed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recourse_book as rb
from recourse_book.classroom.answer_file import FORMAT
from recourse_book.classroom.collecting import collect
from recourse_book.classroom.migration import second_format_limits
from recourse_book.classroom.scoring import score
from recourse_book.data.loading import load_data
from recourse_book.data.settings import Settings

# Written and scored by commit 8edbbdc. Never change the record. In German Credit's, applicants
# with a co-applicant are told to find a guarantor.
STORED = Path(__file__).with_name("second_format")


def lenders_table():
    """With a rounded ratio, a multiple and a code. Made by arithmetic alone, like the record."""
    row = np.arange(600)
    table = pd.DataFrame({"monthly": 1500 + row * 7919 % 4000, "debt": 200 + row * 613 % 9001})
    table["yearly"] = 12 * table["monthly"]
    table["ratio"] = (table["debt"] / table["monthly"]).round(1)
    table["inquiries"] = np.where(row % 17 == 0, -9, row * 11 % 7)
    merit = table["monthly"] / 60 - 12 * table["ratio"] - 4 * table["inquiries"].clip(0)
    return table.assign(status=np.where(merit + row * 13 % 29 > 45, "good", "bad"))


@pytest.mark.parametrize("name", ["german", "table"])
def test_stored_answers_score_as_they_did_and_would_not_by_todays_limits(name):
    settings = Settings("german")
    if name == "table":
        settings = Settings(lenders_table(), target="status", favourable="good")
    model = rb.train_mlp(load_data(settings))
    answers = collect(STORED / name, model)
    assert answers.files["status"].tolist() == ["used", "used"] and not answers.doubt
    then = pd.read_csv(STORED / f"{name}.csv")
    pd.testing.assert_frame_equal(score(answers.rows, model), then)
    assert not score(answers.rows.assign(format=FORMAT), model)["chance"].equals(then["chance"])


def test_no_later_rule_of_heloc_limits_a_mark(heloc_model):
    assert second_format_limits(heloc_model.data).rules == (
        "NumBank2NatlTradesWHighUtilization <= NumRevolvingTradesWBalance",
        "if NumRevolvingTradesWBalance <= 0: NetFractionRevolvingBurden <= 0",
        "NumInqLast6Mexcl7days <= NumInqLast6M",
    )
