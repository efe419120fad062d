"""A descent follows the loss that it states, and a method sees only what it may."""

import ast
from functools import partial
from pathlib import Path

import pytest
import torch

import recourse_book as rb
from recourse_book import methods
from recourse_book.methods import Method, descend, wachter_loss
from recourse_book.problem import Candidates, Point, Problem, Relaxed
from recourse_book.problem.request import make_request

LOSSES = {
    "wachter": partial(wachter_loss, λ=0.05),
    "original": partial(methods.original_loss, λ=10, y=0.6, threshold=0.2),
    "dice": partial(methods.dice_loss, λ1=0.5, λ2=1),
    "roar": partial(methods.roar_loss, λ=0.3, Δ=0.1),
    "probe": partial(methods.probe_loss, λ=0.3, s=0.5, target=0.1),
    "a squared cost": lambda at: at.cost**2 - at.margin,
    "no cost": lambda at: -at.margin,
}


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_the_written_out_chain_rule_agrees_with_autograd_through_everything(loans, loss):
    people = loans.rejected(loans.data.test).head(3)
    request = make_request(loans, people, cost=rb.Cost({"income": 3}), lift=True)
    problem = Problem(loans, request, torch.Generator().manual_seed(0))
    who = problem.everyone()
    box = Relaxed(problem, who, problem.low[who], problem.high[who])
    shifts = box.lift(problem.random_moves(who.expand(-1, 4))) / 2
    smooth, toll = box.slopes(loss, shifts)

    point = shifts.clone().requires_grad_()
    inputs = box.origin + point
    margin = loans.logit(inputs) - problem.threshold
    (slope,) = torch.autograd.grad(margin.sum(), point, retain_graph=True)
    cost = (point.abs() * box.prices).sum(dim=-1)
    value = loss(Point(margin, cost, inputs, point, slope, box.weights))
    (expected,) = torch.autograd.grad(value.sum(), point)
    assert expected.any()
    assert torch.allclose(smooth + toll * shifts.sign(), expected)


def test_a_researcher_can_start_each_stage_where_the_last_one_ended(loans):
    def warm(problem):
        who = torch.arange(problem.n)
        stages = [torch.zeros_like(problem.low)]
        for k in range(1, 4):
            allowed = problem.rank < k
            box = Relaxed(problem, who, problem.low * allowed, problem.high * allowed)
            end = descend(
                box, box.lift(stages[-1]), LOSSES["wachter"], steps=99, learning_rate=0.01
            )
            stages.append(problem.snap(box.lower(end), who, allowed))
        return Candidates(torch.cat(stages), who.repeat(4))

    people = loans.rejected(loans.data.test).head(10)
    order = ["income", "rate", "months"]
    result = rb.find_recourse(loans, people, Method(warm), order=order)
    assert len(result.counterfactuals) and loans.approves(result.counterfactuals).all()
    assert set(result.to_frame()["feature"]) <= set(order)


def test_no_method_or_search_reads_the_request():
    folder = Path(methods.__file__).parent
    for path in [*folder.glob("*.py"), *folder.glob("search/*.py")]:
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        assert "request" not in {n.attr for n in nodes if isinstance(n, ast.Attribute)}, path.name


def test_a_bad_option_is_refused_even_when_nobody_needs_advice(loans):
    with pytest.raises(ValueError, match="trials must be"):
        rb.find_recourse(loans, loans.data.test.head(0), "staged", trials=0)
