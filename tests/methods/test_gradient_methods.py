import numpy as np
import pandas as pd
import pytest
import torch

import recourse_book as rb
from recourse_book import experiment
from recourse_book.methods.mad import mad


def test_wachter_is_plain_gradient_descent_on_the_papers_loss(by_hand):
    rng = np.random.default_rng(1)
    layers = [(rng.uniform(-1, 3, (6, 3)), rng.normal(size=6)), (np.ones((1, 6)), [-7])]
    model = by_hand(layers, dict.fromkeys("abc", 1.0))
    x = torch.full((1, 3), 0.1, dtype=torch.float64)
    point = x.clone().requires_grad_()
    for _ in range(100):
        loss = -torch.nn.functional.logsigmoid(model.logit(point)) + 0.05 * (point - x).abs().sum()
        (gradient,) = torch.autograd.grad(loss.sum(), point)
        point = (point - 0.01 * gradient).clamp(0, 1).detach().requires_grad_()
    applicant = pd.DataFrame(x.numpy(), columns=list("abc"))
    result = rb.find_recourse(model, applicant, "wachter", start="applicant")
    assert result.counterfactuals.to_numpy() == pytest.approx(point.detach().numpy(), abs=1e-4)


def test_stage_k_moves_the_top_k_features_in_each_trial(by_hand):
    model = by_hand([([[20, 20, 20, 20]], [-1])], dict.fromkeys("abcd", 1.0))
    applicant = pd.DataFrame(0.0, index=["x"], columns=list("abcd"))
    found = rb.find_recourse(
        model, applicant, "staged", order=list("cab"), trials=7, distance_weight=0
    ).candidates
    assert found.groupby("stage").size().to_dict() == {1: 7, 2: 7, 3: 7}
    assert (found["changed"] == found["stage"]).all() and set(found["applicant"]) == {"x"}


def test_zero_mad_falls_back_to_the_rows_that_differ(loans):
    column, late = loans.data.schema.position("late_90"), loans.data.train["late_90"]
    assert mad(loans.data, fallback=False)[column] == 0
    assert mad(loans.data)[column] == late[late > 0].median()


@pytest.mark.parametrize("target", [0.51, 0.75, 0.99, 1.0])
def test_wachters_original_lands_within_the_tolerance_after_rounding(loans, target):
    applicants = loans.rejected(loans.data.test).head(10)
    result = rb.find_recourse(loans, applicants, "wachter_original", target=target, tolerance=0.02)
    assert len(result.counterfactuals) >= 9
    assert np.abs(loans.probability(result.counterfactuals) - target).max() <= 0.02


def test_wachters_original_moves_the_feature_that_is_cheapest_by_mad(by_hand):
    model = by_hand([([[8, 4]], [-3])], {"a": 1.0, "b": 1.0})
    result = rb.find_recourse(model, pd.DataFrame({"a": [0.1], "b": [0.1]}), "wachter_original")
    assert result.changes(0).index.tolist() == ["a"]


def test_wachters_original_can_return_every_restart(loans):
    applicants = loans.rejected(loans.data.test).head(3)
    best = rb.find_recourse(loans, applicants, "wachter_original").counterfactuals
    every = rb.find_recourse(loans, applicants, "wachter_original", return_all=True).counterfactuals
    assert len(every) > len(best) and every[~every.index.duplicated()].equals(best)


@pytest.mark.parametrize(("k", "found"), [(2, 2), (3, 3), (6, 3)])
def test_dice_returns_as_many_distinct_answers_as_exist(by_hand, k, found):
    model = by_hand([([[4, 4]], [-5])], {"a": 2, "b": 2})  # valid: (1, 2), (2, 1) and (2, 2)
    result = rb.find_recourse(model, pd.DataFrame({"a": [0], "b": [0]}), "dice", k=k)
    assert len(result.counterfactuals.drop_duplicates()) == len(result.counterfactuals) == found
    assert result.metrics()["validity"].item() == found / k


def test_dices_determinant_spreads_and_its_last_step_thins(loans):
    applicants = loans.rejected(loans.data.test).head(20)

    def measure(**options):
        return rb.find_recourse(loans, applicants, "dice", **options).metrics().mean()

    assert measure()["diversity"] > measure(diversity_weight=0)["diversity"]
    assert measure()["sparsity"] < measure(sparse=False)["sparsity"]
    assert measure(distance="mad")["validity"] == 1


@pytest.mark.parametrize("method", ["dice", "exact", "sampling"])
def test_a_category_changes_to_one_real_level_at_a_cost_of_one(loans, method):
    refused = loans.rejected(loans.data.test)
    helped = refused[loans.probability(refused.assign(home="own")) > 0.51]
    result = rb.find_recourse(loans, helped, method, order=["home"])
    assert len(helped) and (result.summary["cost"] == 1).all()
    assert (result.counterfactuals["home"] == "own").groupby(level=0).any().all()


def test_heloc_gives_the_papers_ranking(heloc_model):
    applicants = heloc_model.rejected(heloc_model.data.test).head(100)
    table = experiment.results_table(experiment.run_experiment(heloc_model, applicants))
    assert (table[["best_ups", "average_ups"]].diff().dropna() > 0).all(axis=None)
    assert (table[["cost", "features_changed"]].diff().dropna() < 0).all(axis=None)


def test_dice_on_heloc_is_valid_near_sparse_and_varied(heloc_model):
    refused = heloc_model.rejected(heloc_model.data.test)
    applicants = refused[refused["AverageMInFile"] != -9].head(100)
    result = rb.find_recourse(heloc_model, applicants, "dice", lift=True)
    mean = result.metrics().mean()
    assert mean["validity"] >= 0.98 and mean["proximity"] < 1.02
    assert mean["sparsity"] < 5.8 and mean["diversity"] > 1.02
    assert not ((result.counterfactuals < 0) & (result.sizes > 0)).any(axis=None)


def test_a_large_set_from_dice_stays_varied(heloc_model):
    refused = heloc_model.rejected(heloc_model.data.test)
    applicants = refused[refused["AverageMInFile"] != -9].head(10)
    few, many = (
        rb.find_recourse(heloc_model, applicants, "dice", k=k, lift=True).metrics().mean()
        for k in (4, 10)
    )
    assert many["validity"] == 1 and many["diversity"] > few["diversity"] / 2


def test_wachters_original_escapes_a_refusal_of_near_certainty(by_hand):
    model = by_hand([([[30]], [-20])], {"a": 1.0})  # the probability at 0 is 2e-9
    result = rb.find_recourse(model, pd.DataFrame({"a": [0.0]}), "wachter_original")
    assert result.summary["probability_after"].item() == pytest.approx(0.6, abs=0.05)
