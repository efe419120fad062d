"""How `ordered` starts: linearise the model, step, project, and repeat."""

from typing import NamedTuple

import torch
from torch import Tensor

from recourse_book.methods.search import sizes
from recourse_book.methods.search.archive import Archive
from recourse_book.methods.search.cone import project
from recourse_book.problem.batch import SAFETY

# Each step is this much shorter than the last, so that the search settles at a bend of the model.
COOLING = 0.6
# The price of logit, as a logarithm. At the low end every feature shrinks. At the high end even
# one with a thousandth of the best gain grows.
LOG_PRICES = (-2.0, 7.0)
BISECTIONS = 6  # a straight line between the last two prices does the rest
AIM = 10 * SAFETY  # how far past the linear boundary a step aims, since the true one bends away
LOG_HEIGHTS = (-1.5, 0)  # the starts move features by 3% to 100% of the first one's range
# Rounding moves a point off the boundary, so multiples of it are tried, most of them close to 1.
STRETCHES = (0.8, 0.9, 0.96, 0.99, 0.999, 1.0, 1.001, 1.004, 1.015, 1.05, 1.15, 1.4, 2.0)


class Attempt(NamedTuple):
    """Where a step at one price μ of logit leads, and how far past its aim that is."""

    log_μ: Tensor
    size: Tensor
    past: Tensor

    def where(self, kept: Tensor, other: "Attempt") -> "Attempt":
        return Attempt(*(a.where(kept, b) for a, b in zip(self, other, strict=True)))


def walk_to_boundary(archive: Archive, steps: int, patterns: int) -> Tensor:
    """Linearise, project, and repeat. Offer the iterates, and return the slope at the applicant."""
    in_cone = archive.in_cone
    ranges = 1 / archive.stretch
    _, first_slope = _linearise(archive, torch.zeros_like(ranges))
    starts = _plateaus if in_cone else _anywhere
    size, sign, allowed = starts(archive, first_slope, patterns)
    for step in range(steps):
        margin, slope = _linearise(archive, sign * size)

        # Turn each feature the helpful way. That changes no size, so it cannot break the order.
        # In the later steps only a feature at rest may turn, so that the walk settles.
        turned = sizes.direction(archive, slope, size)
        turned = torch.where(sizes.room(archive, turned) >= size, turned, sign)
        turned = torch.where((size == 0) | (step < steps / 2), turned, sign)
        margin = margin + (slope * (turned - sign) * size).sum(dim=2)
        sign = turned

        # Step, within each feature's room and the cap on changes.
        caps = sizes.room(archive, sign) * allowed
        if in_cone or step:  # outside the cone, the first step shows which features matter
            worth = torch.ones_like(size) if in_cone else (size * slope * sign).float()
            caps = caps * sizes.within_cap(archive, worth)
        rate = COOLING**step * ranges.where(caps > 0, 0).amax(dim=2, keepdim=True)
        size = step_to_boundary(archive, size, slope * sign, margin, caps, rate)

        # Halfway and at the end, try many roundings. Otherwise one will do.
        if step in (steps // 2, steps - 1):
            _offer_rounded(archive, size, sign, caps.cummin(dim=2).values if in_cone else caps)
        else:
            archive.offer(sizes.rounded(archive, size, sign, 1.0, upwards=True))
    return first_slope


def _linearise(archive: Archive, signed: Tensor) -> tuple[Tensor, Tensor]:
    """A category has no gradient. It counts as a straight line to its best level."""
    level, gain = archive.best_levels
    quantities = archive.unsort(signed * ~archive.unordered)
    margin, slope = archive.problem.margin_and_slope(quantities, archive.who)
    margin = margin + (signed * gain / level).sum(dim=2)
    return margin, torch.where(archive.unordered, gain / level, archive.sort(slope))


def step_to_boundary(
    archive: Archive, m: Tensor, gain: Tensor, z: Tensor, caps: Tensor, η: Tensor
) -> Tensor:
    """From sizes m to project(m + η (μ a − 1)), with the least μ that reaches the boundary."""
    weights = archive.weights
    own = torch.arange(archive.m) < archive.length
    a = gain / weights * own  # the logit that a unit of cost buys
    a = a / a.abs().amax(dim=2, keepdim=True).clamp(min=1e-300)
    if archive.in_cone:  # features move together there, so each must pull with its own weight
        total = (weights * own).sum(dim=2, keepdim=True).clamp(min=1e-300)
        η = η * weights * archive.length / total

    def attempt(log_μ: Tensor) -> Attempt:
        target = m + η * (log_μ.exp() * a - 1)
        new = project(target, caps) if archive.in_cone else target.clamp(min=0).minimum(caps)
        past = z[..., None] + (gain * (new - m)).sum(dim=2, keepdim=True) - AIM
        return Attempt(log_μ, new, past)

    short, far = (attempt(torch.full_like(z[..., None], end)) for end in LOG_PRICES)
    for _ in range(BISECTIONS):
        middle = attempt((short.log_μ + far.log_μ) / 2)
        is_enough = middle.past > 0
        short = short.where(is_enough, middle)
        far = middle.where(is_enough, far)
    # The cone is convex, so a point between two of its members keeps the order too.
    share = (short.past / (short.past - far.past).clamp(max=-1e-12)).clamp(0, 1)
    return short.size.lerp(far.size, share)


def _plateaus(archive: Archive, slope: Tensor, patterns: int) -> tuple[Tensor, Tensor, Tensor]:
    """Starts in the cone. For each height, move the top K features by it, with the best K."""
    heights = torch.logspace(*LOG_HEIGHTS, patterns, dtype=torch.float64)[:, None]
    heights = heights / archive.stretch[..., :1]
    sign = sizes.direction(archive, slope.expand(-1, patterns, -1), heights)
    plateau = sizes.room(archive, sign).minimum(heights).cummin(dim=2).values
    gained = (slope * sign * plateau).cumsum(dim=2)
    size = plateau * (torch.arange(archive.m) <= gained.argmax(dim=2, keepdim=True))
    return size, sign, torch.tensor(True)


def _anywhere(archive: Archive, slope: Tensor, patterns: int) -> tuple[Tensor, Tensor, Tensor]:
    """Starts in the box: the applicant, then random points. Some may move only the top features."""
    signed = sizes.anywhere(archive, patterns) * ~archive.unordered
    share = torch.linspace(2, 1 / patterns, patterns)[:, None] if archive.problem.has_order else 1
    allowed = torch.arange(archive.m) < share * archive.length
    size = signed.abs() * allowed * (torch.arange(patterns) % 2 == 1)[:, None]
    return size, torch.where(size > 0, signed.sign(), sizes.direction(archive, slope)), allowed


def _offer_rounded(archive: Archive, size: Tensor, sign: Tensor, caps: Tensor) -> None:
    """Offer the sizes a little shrunk and stretched, rounded both ways."""
    stretches = torch.tensor(STRETCHES, dtype=torch.float64)[:, None]
    stretched = (size[:, :, None] * stretches).minimum(caps[:, :, None]).flatten(1, 2)
    signs = sign.repeat_interleave(len(STRETCHES), dim=1)
    is_rough = archive.problem.step.any() or archive.problem.gap.any()
    for upwards in (True, False) if is_rough else (True,):
        archive.offer(sizes.rounded(archive, stretched, signs, 0.5, upwards=upwards))
