"""The cone of sizes that keep an order, m₁ ≥ m₂ ≥ … ≥ 0, and the projection onto it."""

import torch
from torch import Tensor


def project(target: Tensor, caps: Tensor) -> Tensor:
    """The nearest non-increasing sizes between 0 and their caps, along the last axis.

    This is bounded isotonic regression. A block of neighbours that share one size would choose
    their mean, cut to the least of their caps. Size i is then the minimum over a ≤ i of the
    maximum over b ≥ i of the choice of the block from a to b.
    """
    # The features go first, where a slice of them is quickest.
    caps = caps.expand_as(target).cummin(dim=-1).values.movedim(-1, 0).contiguous()
    sums = torch.nn.functional.pad(target.cumsum(dim=-1), (1, 0)).movedim(-1, 0).contiguous()
    m = len(caps)
    lengths = torch.arange(m, 0, -1, dtype=target.dtype).reshape(-1, *[1] * (target.dim() - 1))
    best = torch.zeros_like(caps)  # for each start a, the greatest choice of any end so far
    sizes = torch.empty_like(caps)
    for b in reversed(range(m)):
        choice = (sums[b + 1] - sums[: b + 1]).div_(lengths[m - 1 - b :]).clamp_max_(caps[b])
        sizes[b] = best[: b + 1].clamp_min_(choice).amin(dim=0)
    return sizes.movedim(0, -1)
