"""Recombining takes time as the square of the features, so a wide table gets a shortlist."""

from torch import Tensor

from recourse_book.methods.search import sizes
from recourse_book.methods.search.archive import Archive

WIDE = 32  # an applicant with more movable features than this gets a shortlist
STEEPEST = 12


def shortlisted(archive: Archive, slope: Tensor) -> tuple[Archive, Tensor]:
    """The same search and slope, over the steepest features and those of the best move so far.

    Actions and what a rule names stay too, since a slope misses their worth.
    """
    problem = archive.problem
    has_room = sizes.room(archive, sizes.direction(archive, slope)) > 0
    worth = slope.abs() * has_room / archive.weights
    place = worth.argsort(dim=2, descending=True, stable=True).argsort(dim=2)
    chosen = (place < STEEPEST) | (archive.best != 0) | (archive.length <= WIDE)
    kept = archive.unsort(chosen)[:, 0] | problem.is_tied
    narrow = Archive(problem.only(kept), strict=archive.strict)
    narrow.signed = narrow.sort(archive.unsort(archive.signed))
    narrow.merit = archive.merit
    narrow.draws = archive.draws
    return narrow, narrow.sort(archive.unsort(slope))
