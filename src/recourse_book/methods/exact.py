"""The cheapest advice, or a proof that there is none."""

import torch

from recourse_book.methods.options import CountOrZero, Positive
from recourse_book.methods.ordered import ordered
from recourse_book.methods.sampling import sampling
from recourse_book.problem import Candidates, Problem
from recourse_book.util.progress import progress


def exact(
    problem: Problem, *, max_violations: CountOrZero = 0, time_limit: Positive = 60.0
) -> Candidates:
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
    # The solver is loaded only by those who use it.
    from recourse_book.methods.milp.knapsack import settle_by_bins
    from recourse_book.methods.milp.proof import Proof

    # A scorecard may need no solver.
    trees = problem.trees
    best = settle_by_bins(problem, trees) if trees and trees.is_scorecard else {}
    gaps = dict.fromkeys(best, 0.0)
    causes = {}

    # For the rest, a search makes a guess, and the solver beats it or proves it the best.
    left = [i for i in range(problem.n) if i not in best]
    strict = max_violations == 0
    if left and problem.model.logit:
        guesses = ordered(problem, strict=strict)
    elif left:
        guesses = sampling(problem, strict=strict, rounds=10)
    for i in progress(left, "Solving"):
        proof = Proof(problem, i, max_violations, time_limit)
        proof.offer(guesses.moves[guesses.who == i])
        proof.search()
        best[i], gaps[i] = proof.best, proof.gap
        if proof.gap:
            causes[i] = proof.cause

    who = torch.tensor([i for i in best if len(best[i])], dtype=torch.long)
    moves = torch.cat(list(best.values()))
    return Candidates(moves, who, max_violations=max_violations, gaps=gaps, causes=causes)
