"""Files in the second format are scored by the limits that the data sets had when it was fixed."""

from pathlib import Path

import pandas as pd

import recourse_book as rb
from recourse_book.classroom.collecting import collect
from recourse_book.classroom.migration import second_format_limits
from recourse_book.classroom.scoring import score

# Written and scored by commit 8edbbdc, which told applicants with a co-applicant to find a
# guarantor. Never change the record.
STORED = Path(__file__).with_name("second_format")


def test_a_guarantor_in_place_of_a_co_applicant_scores_as_it_did():
    model = rb.train_mlp(rb.load_german_credit())
    answers = collect(STORED / "answers", model)
    assert answers.files["status"].tolist() == ["used", "used"]
    then = pd.read_csv(STORED / "scores.csv")
    pd.testing.assert_frame_equal(score(answers.rows, model), then)


def test_no_later_rule_of_heloc_limits_a_mark(heloc_model):
    assert second_format_limits(heloc_model.data).rules == (
        "NumBank2NatlTradesWHighUtilization <= NumRevolvingTradesWBalance",
        "if NumRevolvingTradesWBalance <= 0: NetFractionRevolvingBurden <= 0",
        "NumInqLast6Mexcl7days <= NumInqLast6M",
    )
