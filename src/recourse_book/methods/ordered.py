"""Advice that keeps the order by construction, or else breaks it as little as it can."""

import torch
from torch import Tensor

from recourse_book.methods.options import Count, CountOrZero, Flag, UpTo1000
from recourse_book.methods.search.archive import Archive
from recourse_book.methods.search.linearised import walk_to_boundary
from recourse_book.methods.search.refining import refine
from recourse_book.methods.search.shortlist import WIDE, shortlisted
from recourse_book.methods.search.variation import vary
from recourse_book.problem import Candidates, Problem

VARIATIONS = 40  # tried for an applicant in each round of local search
# Among real numbers the projection leaves so little to repair that one round in this many does.
ROUNDS_SAVED_ON_REALS = 12
# Outside the cone the search must also choose which pairs to give up, which takes more of both.
FALLBACK_PATTERNS, FALLBACK_ROUNDS = 4, 3


def ordered(
    problem: Problem,
    *,
    strict: Flag = False,
    steps: Count = 6,
    patterns: UpTo1000 = 6,
    rounds: CountOrZero = 24,
) -> Candidates:
    """Search the cone of moves that keep the order for the cheapest valid one.

    Where it finds none, it returns the valid advice with the fewest violations that it can find.
    Without an order, it looks for the cheapest advice.

    Args:
        problem: The applicants.
        strict: Turn the fallback off, so that every answer has UPS = 1.
        steps: How often to linearise the model and project.
        patterns: Starts an applicant, each with its own pattern of signs.
        rounds: The most rounds of local search, which repairs rounding and drives the fallback.
    """
    moves, who = [], []
    is_easy = problem.is_smooth & problem.has_order
    for easy in is_easy.unique().tolist():
        rows = (is_easy == easy).nonzero()[:, 0]
        cone = search_cone(problem.take(rows), steps, patterns, rounds, easy)
        archives = [(cone, rows)]
        unsolved = ~cone.valid.any(dim=1)
        if problem.has_order and unsolved.any() and not strict:
            box = search_box(cone, unsolved.nonzero()[:, 0], steps, patterns, rounds)
            archives.append((box, rows[unsolved]))
        for archive, owners in archives:
            found, whose = archive.answers()
            moves.append(found)
            who.append(owners[whose])
    return Candidates(torch.cat(moves), torch.cat(who), max_violations=0 if strict else torch.inf)


def search_cone(problem: Problem, steps: int, patterns: int, rounds: int, easy: bool) -> Archive:
    """Walk to the boundary inside the cone, and then repair what a gradient cannot see."""
    archive = Archive(problem, strict=True)
    slope = walk_to_boundary(archive, steps, patterns)
    if archive.m > WIDE and not problem.has_order:  # an order is a shortlist already
        archive, slope = shortlisted(archive, slope)
    if easy:
        vary(archive, slope, rounds=rounds // ROUNDS_SAVED_ON_REALS, samples=VARIATIONS)
    else:
        refine(archive, slope, rounds=rounds, samples=VARIATIONS, patience=2)
    return archive


def search_box(cone: Archive, rows: Tensor, steps: int, patterns: int, rounds: int) -> Archive:
    """For whoever has no advice yet, do the same without the cone, from their nearest miss."""
    archive = Archive(cone.problem.take(rows), strict=False)
    archive.offer(cone.signed[rows, :, : archive.m])
    slope = walk_to_boundary(archive, steps, FALLBACK_PATTERNS * patterns)
    refine(archive, slope, rounds=FALLBACK_ROUNDS * rounds, samples=VARIATIONS, patience=2)
    return archive
