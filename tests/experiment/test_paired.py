"""Two methods, compared applicant by applicant."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon

import recourse_book as rb
from recourse_book.experiment.paired import TESTED, paired, with_holm


def rows(costs):
    costs = pd.Series(costs, dtype=float)
    return pd.DataFrame({"cost": costs, "ups": costs * 0 + 1, "features_changed": costs * 0 + 2})


def test_a_method_that_helps_only_the_easy_cases_does_not_look_cheap():
    figures = paired(rows([1.5, 2.25, *[np.nan] * 6]), rows([1, 2, *[9] * 6]))
    assert (figures["applicants"], figures["both"]) == (8, 2)
    assert (figures["cost_difference"], figures["validity_difference"]) == (0.375, -0.75)
    assert (figures["cost_low"], figures["cost_high"]) == (0.25, 0.5)
    assert figures["validity_p"] == pytest.approx(2 / 2**6)  # six coins all fall one way
    assert (figures["ups_difference"], figures["ups_p"]) == (0, 1)


def test_agreement_on_a_few_is_no_proof_that_validity_is_the_same():
    few, many = (paired(rows([1] * n), rows([1] * n)) for n in (10, 1000))
    assert few["validity_low"] < -0.1 < many["validity_low"] < 0 < many["validity_high"]


def test_with_nobody_helped_by_both_there_is_no_difference_in_cost():
    figures = paired(rows([1, np.nan]), rows([np.nan, 1]))
    assert figures["both"] == 0 and np.isnan(figures["cost_difference"]) and "cost_p" not in figures


def test_the_same_applicants_under_more_seeds_are_no_more_evidence():
    ours, theirs = (rows(costs) for costs in np.random.default_rng(0).random((2, 30)))
    once = paired(ours, theirs)
    often = paired(*(pd.concat([own] * 5, keys=range(5)) for own in (ours, theirs)))
    assert often["both"] == 5 * once["both"]
    for figure in ("cost_difference", "cost_low", "cost_high", "cost_p"):
        assert often[figure] == pytest.approx(once[figure])


def test_the_interval_covers_a_true_difference_about_as_often_as_it_says():
    gaps = np.random.default_rng(0).normal(0.3, 1, (100, 60))
    found = [paired(rows(5 + gap), rows([5] * 60)) for gap in gaps]
    assert 88 <= sum(f["cost_low"] <= 0.3 <= f["cost_high"] for f in found) < 100


def test_holms_correction_by_hand_counts_only_the_tests_that_were_made():
    p = [[0.01, 0.04, np.nan, np.nan], [0.03, 0.005, np.nan, 0.9]]
    table = with_holm(pd.DataFrame(p, columns=[f"{name}_p" for name in TESTED]))
    expected = [[0.04, 0.09, np.nan, np.nan], [0.09, 0.025, np.nan, 0.9]]
    np.testing.assert_allclose(table.filter(like="holm"), expected)


def test_compare_pairs_by_label_and_leaves_out_the_approved(loans):
    people = loans.data.test.head(40)
    ours = rb.find_recourse(loans, people)
    theirs = rb.find_recourse(loans, people.iloc[::-1], "nice")
    gaps = (ours.summary["cost"] - theirs.summary["cost"]).reindex(loans.rejected(people).index)
    compared = rb.compare(ours, theirs)
    assert compared["applicants"] == len(gaps) < 40
    assert compared["cost_difference"] == pytest.approx(gaps.mean())
    assert compared["cost_p"] == pytest.approx(wilcoxon(gaps[gaps.abs() > 1e-6]).pvalue)


def test_results_about_other_applicants_or_another_model_are_refused(loans):
    people = loans.rejected(loans.data.test).head(4)
    ours = rb.find_recourse(loans, people, "nice")
    other = rb.train_mlp(loans.data, hidden=())
    for model, some in ((loans, people.head(3)), (other, people)):
        with pytest.raises(ValueError, match="same model and rows"):
            rb.compare(ours, rb.find_recourse(model, some, "nice"))
