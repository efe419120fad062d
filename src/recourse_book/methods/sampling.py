"""Recourse from predictions alone, for models with no gradient."""

import torch

from recourse_book.methods.options import Count, Flag, UpTo10000
from recourse_book.methods.search import sizes
from recourse_book.methods.search.archive import Archive, steady
from recourse_book.methods.search.refining import refine
from recourse_book.problem import Candidates, Problem


def sampling(
    problem: Problem, *, rounds: Count = 30, samples: UpTo10000 = 64, strict: Flag = False
) -> Candidates:
    """Draw some moves. Then try each feature alone, mix what pays, vary the best, and trim it.

    The best has the fewest violations, and then the least cost. A feature is tried at every level,
    or at up to 48 of the trees' thresholds, or else at 24 amounts each way.

    Args:
        problem: The applicants.
        rounds: The most rounds of variation.
        samples: Moves tried for an applicant in each round.
        strict: Accept only advice that keeps the whole order.
    """
    archive = Archive(problem, strict=strict)

    # In place of a gradient: how the margin varies with each feature over random moves.
    moves = problem.snap(archive.unsort(sizes.anywhere(archive, 4 * samples)), archive.who)
    drawn = archive.sort(moves)
    chance = problem.margin(moves, archive.who).sigmoid().nan_to_num()
    centred = drawn - drawn.mean(dim=1, keepdim=True)
    slope = steady((centred * chance[..., None]).mean(dim=1, keepdim=True))
    worth = archive.uniform(archive.m, 4 * samples) * (drawn != 0)
    archive.offer(drawn * sizes.within_cap(archive, worth))

    # Also move the top K features in their helpful directions, each by about one amount.
    top, amount, offset = archive.uniform(3, 2 * samples).split(1, dim=2)
    level = drawn[:, : 2 * samples]
    sign = torch.where(archive.unordered & (level > 0), level, sizes.direction(archive, slope))
    is_top = torch.arange(archive.m) < top * archive.length
    size = (amount / archive.stretch[..., :1] * is_top).minimum(sizes.room(archive, sign))
    for shape in (size, size.cummin(dim=2).values):
        archive.offer(sizes.rounded(archive, shape, sign, offset, upwards=False))

    refine(archive, slope, rounds=rounds, samples=samples, patience=4)
    return Candidates(*archive.answers(), max_violations=0 if strict else torch.inf)
