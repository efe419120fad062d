"""A local search that needs predictions only: vary the best moves, and keep what is better."""

import torch
from torch import Tensor

from recourse_book.methods.search import sizes
from recourse_book.methods.search.archive import Archive

# The chances of a first and of a second change to a move.
CHANCES = (0.9, 0.5)
LEAST_STRETCH = 0.003  # a move is stretched or shrunk by 0.3% to 100%
AGAINST_SLOPE = 0.1  # how often a new change goes the way that looks unhelpful
TURN_ROUND = 0.15  # how often a changed feature also turns round, or takes another level
TAKE_ALONG = 0.6  # where the order may be broken, how often the others follow so as to keep it


def vary(archive: Archive, slope: Tensor, *, rounds: int, samples: int) -> None:
    """Offer the archive `samples` variations a round. `slope` hints at the helpful directions."""
    for turn in range(rounds):
        signed, valid = archive.draw(samples)
        old, sign = sizes.split(archive, signed)
        draw = archive.uniform(archive.m, samples)
        guess = sizes.direction(archive, torch.where(draw < AGAINST_SLOPE, -slope, slope))
        guess = torch.where(archive.unordered, sizes.any_level(archive, draw), guess)
        sign = torch.where(old > 0, sign, guess)
        size = old
        for chance in CHANCES:
            size, sign = _change_one(archive, size, sign, chance)
        # A valid move tries to shrink, and an invalid one to grow.
        amount, apply, offset = archive.uniform(3, samples).split(1, dim=2)
        stretch = torch.where(apply < 0.5, 1 + LEAST_STRETCH**amount, 1)
        size = torch.where(valid, size / stretch, size * stretch)
        # Under a cap on changes a new feature displaces an old one, unless the order says which.
        worth = (size > 0) * (archive.uniform(archive.m, samples) + (old == 0))
        size = size * sizes.within_cap(archive, torch.ones_like(size) if archive.in_cone else worth)
        if archive.in_cone:
            size = size.minimum(sizes.room(archive, sign)).cummin(dim=2).values
        upwards = turn % 2 == 0
        archive.offer(sizes.rounded(archive, size, sign, offset, upwards=upwards), along=upwards)


def _change_one(
    archive: Archive, size: Tensor, sign: Tensor, chance: float
) -> tuple[Tensor, Tensor]:
    """Give one feature a new size, and mostly take the others along so as to keep the order."""
    # Draws for: whether to change, which feature, which other, how, how far, whether to turn
    # round, and whether the others follow.
    apply, place, other, kind, amount, turn, lead = archive.uniform(7, size.shape[1]).split(1, 2)
    places = torch.arange(archive.m)
    # Half the time, choose among the features that moved, or the one just below them.
    reach = ((size > 0) * (places + 2)).amax(dim=2, keepdim=True).clamp(min=1)
    length = torch.where(apply < chance / 2, reach.minimum(archive.length), archive.length)
    j = (place * length).long()  # the feature to change
    k = (other * length).long()  # and one whose size it may copy
    chosen = (places == j) & (apply < chance)

    turned = torch.where(archive.unordered, sizes.any_level(archive, amount), -sign)
    turns = chosen & (turn < TURN_ROUND) & (sizes.room(archive, turned) > 0)
    sign = torch.where(turns, turned, sign)

    # The new size is none, the most, any, another feature's, or a little more or less.
    room = sizes.room(archive, sign)
    old, most = size.gather(2, j), room.gather(2, j)
    step = archive.step.expand_as(size).gather(2, j)
    nudge = (amount - 0.5).sign() * step.maximum(old * (amount - 0.5).abs() * other)
    anywhere = sizes.part_of(archive, room, amount**2).gather(2, j)
    choices = [old * 0, most, anywhere, size.gather(2, k), old + nudge, old + nudge]
    new = torch.cat(choices, dim=2).take_along_dim((kind * len(choices)).long(), dim=2)
    new = new.clamp(min=0).minimum(most)

    # Those above it rise to that size, turning round if they must, and those below fall to it.
    if archive.problem.has_order:
        leads = (apply < chance) & (lead < (1.0 if archive.in_cone else TAKE_ALONG))
        short = leads & (places < j) & (size < new)
        swap = short & (room < new) & (sizes.room(archive, -sign) >= new) & ~archive.unordered
        sign = torch.where(swap, -sign, sign)
        chosen = chosen | (short & (swap | (room >= new))) | (leads & (places > j) & (size > new))
    return torch.where(chosen, new, size), sign
