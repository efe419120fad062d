"""An archive's moves as sizes and signs. A new category has size 1, and its level for a sign."""

import torch
from torch import Tensor

from recourse_book.methods.search.archive import Archive
from recourse_book.problem.batch import WILD, to_grid


def split(archive: Archive, signed: Tensor) -> tuple[Tensor, Tensor]:
    """The sizes and the signs of moves. The sign of no move is 0."""
    return archive.sizes(signed), torch.where(archive.unordered, signed, signed.sign())


def room(archive: Archive, sign: Tensor) -> Tensor:
    """The greatest size allowed in each direction."""
    return torch.where(sign > 0, archive.up, archive.down)


def direction(archive: Archive, slope: Tensor, size: Tensor | float = 0.0) -> Tensor:
    """The helpful sign where it has room for the size, and otherwise the roomier one."""
    helpful = torch.where(slope >= 0, 1.0, -1.0).double()
    ahead = room(archive, helpful)
    cramped = ((ahead < size) | (ahead == 0)) & (room(archive, -helpful) > ahead)
    sign = torch.where(cramped, -helpful, helpful)
    return torch.where(archive.unordered, archive.best_levels[0], sign)


def anywhere(archive: Archive, samples: int) -> Tensor:
    """Moves drawn uniformly from all that is allowed."""
    draws = archive.uniform(archive.m, samples).expand(archive.problem.n, -1, -1)
    return archive.sort(archive.problem.random_moves(archive.who, archive.unsort(draws)))


def any_level(archive: Archive, draw: Tensor) -> Tensor:
    """For each unordered category, the level that a uniform draw picks."""
    return (draw * archive.high).floor() + 1


def part_of(archive: Archive, whole: Tensor, share: Tensor) -> Tensor:
    """A size that grows with the share, from 0 to the whole.

    Past a wild value nearly all of the room is empty. The ordinary values lie next to the
    applicant, or at the far end if the wild value is theirs, so those parts get most shares.
    """
    ordinary = 1 / archive.stretch
    is_wild = whole > WILD * ordinary
    if not is_wild.any():
        return whole * share
    near = ordinary * share / 0.6
    far = whole - ordinary * (1 - share) / 0.2
    between = ordinary * (whole / ordinary) ** ((share - 0.6) / 0.2)
    spread = torch.where(share < 0.6, near, torch.where(share < 0.8, between, far))
    return torch.where(is_wild, spread, whole * share)


def within_cap(archive: Archive, worth: Tensor) -> Tensor:
    """The features of most worth, as many as may change. A tie goes to the preferred one."""
    most = archive.problem.max_changes[:, None, None]
    if (most >= archive.m).all():
        return torch.tensor(True)
    return worth.argsort(dim=2, descending=True, stable=True).argsort(dim=2) < most


def rounded(
    archive: Archive, size: Tensor, sign: Tensor, offset: Tensor | float, *, upwards: bool
) -> Tensor:
    """Moves on their grids, such that no feature overtakes one that moved more or as much.

    Each size is rounded by `offset` (0 down, 1 up). Going `upwards` from the smallest, it is
    then lifted to the one below it; going downwards, it is cut to the one above it.
    """
    step, gap = archive.step, archive.gap
    most = room(archive, sign)
    size = size.minimum(most)
    if not (step.any() or gap.any()):
        return sign * size
    wanted = to_grid(size, step, offset).minimum(most)
    wanted = torch.where(wanted < gap, gap * (wanted > 0) * upwards, wanted).minimum(most)
    if not archive.problem.has_order:
        return sign * wanted
    has_gap = bool(gap.any())
    largest_first = size.argsort(dim=2, descending=True, stable=True)
    wanted, step, gap, most = (
        part.expand_as(size).gather(2, largest_first).permute(2, 0, 1).contiguous()
        for part in (wanted, step, gap, most)
    )
    moving = int((size > 0).sum(dim=2).max())
    for i in range(moving - 2, -1, -1) if upwards else range(1, moving):
        if upwards:
            least = to_grid(wanted[i + 1], step[i], 1)
            least = least.maximum(gap[i] * (least > 0)) if has_gap else least
            wanted[i] = wanted[i].maximum(least).minimum(most[i])
        else:
            cap = to_grid(wanted[i - 1], step[i], 0)
            wanted[i] = wanted[i].minimum(cap * (cap >= gap[i]) if has_gap else cap)
    return sign * torch.empty_like(size).scatter_(2, largest_first, wanted.permute(1, 2, 0))


def in_order(archive: Archive, signed: Tensor, slope: Tensor) -> Tensor:
    """The least moves that hold these and keep the order: each takes along those above it."""
    size, sign = split(archive, signed)
    size = size.flip(2).cummax(dim=2).values.flip(2)
    sign = sign.where(sign != 0, direction(archive, slope, size))
    return rounded(archive, size, sign, 1.0, upwards=True)
