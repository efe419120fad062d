from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap

import recourse_book as rb


@pytest.fixture(scope="module")
def result(by_hand):
    """Approved above effort + luck = 1.2. Luck is frozen, so the cost is the shortfall."""
    model = by_hand([([[10, 10]], [-12])], {"effort": 1.0, "luck": 1.0})
    people = pd.DataFrame(
        {"effort": [0.6, 0.4, 0.9, 0.2, 0.5, 0.5], "luck": [0.5, 0.5, 0.5, 0.5, 0.1, 0.1]},
        index=list("abcdef"),
    )
    return rb.find_recourse(model, people, "exact", constraints=rb.Constraints(frozen=["luck"]))


@pytest.fixture(scope="module")
def costing(result):
    """A result with the given costs. A gap is someone for whom a search found nothing."""

    def make(costs):
        status = np.where(np.isnan(costs), "not_found", "found")
        summary = pd.DataFrame({"status": status, "cost": costs, "probability_before": 0.1})
        return replace(
            result, summary=summary, request=result.request.take(np.zeros(len(costs), int))
        )

    return make


def only(result, labels):
    rows = result.summary.index.get_indexer(labels)
    return replace(result, summary=result.summary.iloc[rows], request=result.request.take(rows))


def halves(n):
    return pd.Series(np.repeat(["first", "second"], n))


def test_counts_costs_and_shares_are_those_worked_by_hand(result):
    by = pd.Series(list("xxxyyy"), list("abcdef"))
    report = rb.audit(result, by, budget=0.2)
    columns = ["applicants", "refused", "advised", "impossible", "not_found"]
    assert report.groups[columns].to_numpy().tolist() == [[3, 2, 2, 0, 0], [3, 3, 1, 2, 0]]
    measures = ["cost", "within_budget", "advised_share", "refused_share"]
    expected = np.array([[0.2, 1 / 2, 1, 2 / 3], [0.5, 0, 1 / 3, 1]])
    np.testing.assert_allclose(report.groups[measures], expected, atol=1e-3)
    assert report.groups["too_small"].all()
    assert report.differences["against"].to_dict() == {"x": "y"}
    np.testing.assert_allclose(report.differences[measures], -np.diff(expected, axis=0), atol=1e-3)
    turned = rb.audit(result, by, budget=0.2, against="x").differences
    assert turned.loc["y", "cost"] == -report.differences.loc["x", "cost"]


def test_a_group_with_nobody_advised_has_no_cost_and_nobody_within_budget(result):
    report = rb.audit(result, "luck")
    assert report.groups["within_budget"].to_dict() == {0.1: 0, 0.5: 1}
    assert report.groups.loc[0.1, ["cost", "cost_low", "cost_high"]].isna().all()
    assert report.differences["cost"].isna().all()


def test_the_refused_are_those_whom_the_model_refuses_whatever_the_confidence(result):
    limits = rb.Constraints(frozen=["luck"])
    careful = rb.find_recourse(result.model, result.applicants, constraints=limits, confidence=0.95)
    assert careful.summary.loc["c", "answers"] == 1  # approved at 0.88, and still advised
    group = rb.audit(careful, pd.Series("all", list("abcdef"))).groups.loc["all"]
    assert group[["refused", "advised", "refused_share"]].tolist() == [5, 3, 5 / 6]
    assert rb.experiment.user_scores(careful).index.tolist() == list("abdef")


def test_an_applicant_without_a_score_is_neither_approved_nor_refused(result):
    summary = result.summary.copy()
    summary.loc["e", "probability_before"] = np.nan
    report = rb.audit(replace(result, summary=summary), pd.Series("all", list("abcdef")))
    assert report.groups.loc["all", ["refused", "refused_share"]].tolist() == [4, 4 / 5]


def test_a_failed_search_is_not_counted_as_a_proof(costing):
    groups = rb.audit(costing([1.0, np.nan, np.nan, np.nan]), halves(2)).groups
    assert groups["not_found"].tolist() == [1, 2]
    assert groups["impossible"].tolist() == [0, 0]


def test_a_series_is_matched_by_label_and_row_order_changes_nothing(result):
    by = pd.Series(list("xxxyyyz"), list("abcdefg"))
    backwards = only(result, list("fedcba"))
    expected = rb.audit(result, by)
    for report in (rb.audit(result, by[::-1]), rb.audit(backwards, by)):
        assert report.groups.equals(expected.groups)
        assert report.differences.equals(expected.differences)
    assert expected.groups.index.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["m", None, "f", np.nan, "f", "m"], ["f", "m"]),
        (pd.array([2, None, 1, None, 1, 2], "Int64"), [1, 2]),
        (pd.array([True, None, False, None, False, True], "boolean"), [False, True]),
        (["m", None, 1, None, 1, "m"], [1, "m"]),
        (pd.Categorical(["b", None, "z", None, "z", "b"], list("zqb")), ["z", "b"]),
        (pd.cut([5, np.nan, 1, 99, 1, 5], [0, 2, 9]), [pd.Interval(0, 2), pd.Interval(2, 9)]),
    ],
)
def test_missing_values_form_a_group_of_their_own(result, values, names):
    groups = rb.audit(result, pd.Series(values, list("abcdef"))).groups
    assert groups.index.tolist() == [*names, "(missing)"]
    assert groups["advised"].tolist() == [0, 1, 2]


def test_one_group_or_none_has_no_differences_and_the_approved_have_no_cost(result):
    everyone = pd.Series("all", list("abcdef"))
    for rows, n_groups in ((list("abcdef"), 1), (["c"], 1), ([], 0)):
        report = rb.audit(only(result, rows), everyone)
        assert len(report.groups) == n_groups and report.differences.empty
        assert report.groups["cost"].count() == (len(rows) > 1)


def test_the_interval_of_a_difference_is_scipys_two_sample_bootstrap(costing):
    costs = np.random.default_rng(0).exponential(size=(2, 100)) * [[1], [2]]
    found = rb.audit(costing(costs.ravel()), halves(100)).differences.iloc[0]
    expected = bootstrap(
        costs, lambda a, b, axis: b.mean(axis) - a.mean(axis), method="percentile", rng=0
    ).confidence_interval
    np.testing.assert_allclose([found["cost_low"], found["cost_high"]], expected, atol=0.04)
    assert not found["too_small"]


def test_a_unanimous_group_is_not_taken_for_a_certainty(costing):
    groups = rb.audit(costing([1.0] * 50 + [np.nan] * 50), halves(50)).groups
    ends = groups[["within_budget_low", "within_budget_high"]]
    np.testing.assert_allclose(ends, [[0.9111, 1], [0, 0.0889]], atol=1e-4)
    assert not groups["too_small"].any()


def test_a_large_group_is_too_small_where_its_cost_rests_on_a_few(costing):
    report = rb.audit(costing([1.0] * 53 + [np.nan] * 47), halves(50))
    assert report.groups["too_small"].tolist() == [False, True]
    assert report.differences["too_small"].all()


def test_no_gap_is_seldom_found_and_a_planted_one_nearly_always(costing):
    rng, by = np.random.default_rng(0), halves(200)

    def finds(gap):
        costs = rng.exponential(size=400) * np.repeat([1, 1 + gap], 200)
        found = rb.audit(costing(costs), by).differences.iloc[0]
        return not found["cost_low"] <= 0 <= found["cost_high"]

    assert sum(finds(0) for _ in range(50)) <= 5
    assert sum(finds(0.5) for _ in range(20)) >= 18


def test_many_groups_are_each_compared_with_one_and_too_many_are_refused(costing):
    many = costing(np.ones(1001))
    with pytest.raises(ValueError, match="Band them"):
        rb.audit(many, pd.Series(range(1001)))
    report = rb.audit(costing(np.ones(150)), pd.Series(range(1001)))
    assert len(report.differences) == 149 and report.differences["cost_low"].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "luk"}, "Did you mean 'luck'"),
        ({"by": list("xxxyyy")}, "Series"),
        ({"by": pd.Series(list("xxxyyy"))}, "no applicant 'a'"),
        ({"by": pd.Series(list("xxxyyyy"), list("abcdeff"))}, "duplicate"),
        ({"by": "luck", "budget": -1}, "budget"),
        ({"by": "luck", "budget": np.nan}, "budget"),
        ({"by": "luck", "against": "nobody"}, "Unknown group"),
        ({"by": "luck", "seed": 0.5}, "seed"),
    ],
)
def test_a_bad_argument_is_refused_with_its_remedy(result, options, message):
    with pytest.raises(ValueError, match=message):
        rb.audit(result, **options)


def test_only_a_result_can_be_audited(result):
    with pytest.raises(ValueError, match="find_recourse"):
        rb.audit(result.summary, "luck")


def test_under_a_causal_model_the_cost_is_that_of_the_actions(result):
    world = rb.CausalModel.linear({"luck": {"effort": 1.0}})
    limits, people = rb.Constraints(frozen=["luck"]), result.applicants
    acted = rb.find_recourse(result.model, people, constraints=limits, causal=world)
    np.testing.assert_allclose(rb.audit(acted, "luck").groups["cost"], [0.3, 0.15], atol=2e-3)


def test_the_ratio_of_approval_rates_is_counted_and_shown_with_names_as_text(result):
    people = pd.DataFrame({"effort": 0.5, "luck": [0.9, 0.5, 0.5, 0.5, 0.9, 0.9, 0.9, 0.5]})
    advice = rb.find_recourse(result.model, people, "exact")
    report = rb.audit(advice, pd.Series(["<b>"] * 4 + ["y"] * 4), against="y")
    low, value, high = report.differences.filter(like="approval_ratio").iloc[0].sort_values()
    assert value == pytest.approx(1 / 3) and 0 < low < value < 1 < high
    shown = report._repr_html_()
    assert f"0.33 [{low:.2f}, {high:.2f}]" in shown and "&lt;b&gt;" in shown and "<b>" not in shown
