"""The cheapest advice, or a proof that there is none."""

from collections.abc import Callable
from functools import partial

import torch

from recourse_book.methods.milp.knapsack import settle_by_bins
from recourse_book.methods.milp.proof import Proof
from recourse_book.methods.milp.refusals import obstacle
from recourse_book.methods.ordered import ordered
from recourse_book.methods.sampling import sampling
from recourse_book.problem import Candidates, Problem
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_count, require_number


def exact(problem: Problem, *, max_violations: int = 0, time_limit: float = 60.0) -> Candidates:
    """Solve a mixed-integer program, for a ReLU network, a linear model or trees.

    `optimal` and `infeasible` hold within a margin of 0.0001: no allowed advice whose probability
    exceeds the confidence level by that much is cheaper by 0.01% of the cost, or exists. A model
    that works in single precision may add its own rounding error, `Classifier.noise`. Where the
    numbers allow no proof, the status is `found` or `not_found`, and the summary gives the `cause`.
    So it is where a derived column's formula is not linear in the features that may change,
    or reads another that the table stores rounded.
    On trees, a real number that moves does so by a millionth of its range or more.
    Advice whose knock-on effect misses a tie in its rounding by under 0.00001 is not considered.

    Args:
        problem: The applicants.
        max_violations: How many pairs of the order the advice may violate.
        time_limit: Seconds an applicant. After that the best advice so far is `found`, with its
            `gap`, or the status is `not_found`.
    """
    require_count("max_violations", max_violations, least=0)
    require_number("time_limit", time_limit)
    guess: Callable[..., Candidates] = (
        ordered if problem.model.logit else partial(sampling, rounds=10)
    )
    doubts = [
        obstacle(problem, i, free) for i, free in enumerate((problem.low < problem.high).numpy())
    ]
    settled = {} if problem.request.leeway else settle_by_bins(problem)
    settled = {i: moves for i, moves in settled.items() if not doubts[i]}
    moves, who = [problem.low[:0], *settled.values()], [i for i in settled if len(settled[i])]
    gaps, causes = dict.fromkeys(settled, 0.0), {}
    if left := [i for i in range(problem.n) if i not in settled]:
        guesses = guess(problem, strict=max_violations == 0)
    for i in progress(left, "Solving"):
        proof = Proof(problem, i, max_violations, time_limit)
        proof.offer(guesses.moves[guesses.who == i])
        # A formula that bends cannot even be written into a program.
        if not ((doubt := doubts[i]) and problem.request.equations):
            proof.search()
        gaps[i] = 1.0 if doubt else proof.gap
        if gaps[i]:
            causes[i] = doubt or proof.cause
        if proof.best is not None:
            moves.append(proof.best)
            who.append(i)
    owners = torch.tensor(who, dtype=torch.long)
    return Candidates(
        torch.cat(moves), owners, max_violations=max_violations, gaps=gaps, causes=causes
    )
