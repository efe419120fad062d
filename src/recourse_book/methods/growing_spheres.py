"""Growing Spheres (Laugel et al., 2018): search outwards at random, then undo what is needless."""

import torch
from torch import Tensor

from recourse_book.methods.options import Positive, UpTo10000
from recourse_book.problem import Candidates, Problem

GROWTH = 1.3  # from one shell's radius to the next, so that few shells span any room
PAST_THE_CORNER = 4  # times the farthest allowed move: by then most draws lie on the bounds
NEW_CATEGORY = 0.5  # a draw of this size rounds to a change of category, whose size is 1


def growing_spheres(
    problem: Problem, *, samples: UpTo10000 = 200, radius: Positive = 0.05
) -> Candidates:
    """Sample ever wider shells around the applicant, and simplify the nearest approved point.

    Unlike the original, it moves each sample to a value that the applicant is allowed, and its
    shells widen by a constant factor. An order only says which features may move.

    Args:
        problem: The applicants.
        samples: Points drawn in each shell.
        radius: That of the first sphere, as a Euclidean length of weighted sizes.
    """
    farthest = problem.sizes(problem.high.maximum(-problem.low)) * problem.weights
    best = torch.zeros_like(problem.low)
    inner = 0.0
    found = torch.zeros(problem.n, dtype=torch.bool)
    waiting = farthest.any(dim=1)
    while waiting.any():
        who = waiting.nonzero()
        moves = _shell(problem, who, inner, radius, samples)
        approved = problem.passes(moves.flatten(0, 1), who.repeat_interleave(samples))
        length = (problem.sizes(moves) * problem.weights[who]).norm(dim=-1)
        least, nearest = length.where(approved.view_as(length), torch.inf).min(dim=1)
        best[waiting] = moves[torch.arange(len(who)), nearest]
        found[waiting] = least.isfinite()
        inner, radius = radius, radius * GROWTH
        waiting = ~found & (inner < PAST_THE_CORNER * farthest.norm(dim=1))
    who = found.nonzero()[:, 0]
    return Candidates(_undo_smallest_first(problem, best[who], who), who)


def _shell(problem: Problem, who: Tensor, inner: float, outer: float, samples: int) -> Tensor:
    """Allowed moves between two radii. All applicants share the draws, so none affects another."""
    low, high = problem.low[who], problem.high[who]
    direction = torch.randn(samples, problem.d, generator=problem.generator, dtype=low.dtype)
    direction = direction.where((low < 0) & (high > 0), direction.abs() * (low + high).sign())
    direction = torch.nn.functional.normalize(direction, dim=-1)
    moves = direction * (inner + (outer - inner) * problem.uniform(samples, 1))
    moves = moves / problem.weights[who]
    level = (problem.uniform(samples, problem.d) * high).ceil() * (moves > NEW_CATEGORY)
    return problem.snap(torch.where(problem.unordered, level, moves), who)


def _undo_smallest_first(problem: Problem, moves: Tensor, who: Tensor) -> Tensor:
    for smallest in (problem.sizes(moves) * problem.weights[who]).argsort(stable=True).T:
        undone = moves.scatter(1, smallest[:, None], 0.0)
        if (undone != moves).any():
            moves = undone.where(problem.passes(undone, who)[:, None], moves)
    return moves
