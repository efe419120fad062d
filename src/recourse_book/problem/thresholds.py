"""The moves that just reach an edge of a tree's question."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from recourse_book.problem.batch import Problem

if TYPE_CHECKING:  # the adapters are loaded only for a model that needs one
    from recourse_book.models.trees import Trees


def move_to(
    problem: Problem,
    who: int | np.ndarray,
    j: int,
    target: np.ndarray,
    way: int,
    *,
    in_steps: bool = True,
) -> np.ndarray:
    """The move of feature j that ends nearest to the target: at or above it if `way` is 1, or else
    at or below it. That holds after `Plans` has scaled and rounded it."""
    request = problem.request
    feature = problem.schema.features[j]
    now = request.before[who, j]
    step = request.room.step[who, j] * in_steps
    rounding = 2 * np.spacing(np.maximum(np.abs(now), np.abs(target)))
    count = np.floor(way * (target - now) / np.where(step > 0, step, 1))
    codes = [] if problem.continuous else list(feature.special_codes)
    for _ in range(1 + len(codes)):
        end = now + way * count * step
        end = end if problem.continuous else feature.rounded(end)
        count += (way * end < way * target) | (np.isin(end, codes) & (count != 0))
    amount = np.where(step > 0, way * count * step, target - now + way * rounding)
    return amount / request.prices.scale[who, j]


def to_thresholds(
    problem: Problem, trees: "Trees", budget: Tensor, most: int, offset: float
) -> Tensor:
    """The least moves across the edges within a budget, shaped (applicant, `most`, feature).

    Where a feature has more edges than that, they are thinned evenly, from an `offset` of 0 to 1.
    Otherwise 0 fills it up.
    """
    request = problem.request
    who = problem.everyone().numpy()
    reach = budget / problem.weights
    limits = torch.stack([problem.low.maximum(-reach), problem.high.minimum(reach)]).numpy()
    ends = request.before + limits * request.prices.scale
    least = problem.least.numpy()[who]
    turn = np.arange(most)
    moves = np.zeros((problem.n, most, problem.d))
    for j in np.intersect1d(trees.feature, np.flatnonzero(limits.any(axis=(0, 1)))).tolist():
        below, above = trees.below[trees.feature == j], trees.above[trees.feature == j]
        first = np.searchsorted(below, ends[0, who, j] - request.room.hair[who, j])
        count = np.searchsorted(above, ends[1, who, j] + request.room.hair[who, j]) - first
        edge = first + (turn + offset) * np.maximum(count, most) // most
        edge = edge.astype(int).clip(max=len(below) - 1)
        down = move_to(problem, who, j, below[edge], -1).clip(max=-least) - least / 512
        up = move_to(problem, who, j, above[edge], 1).clip(min=least) + least / 512
        across = np.where(request.before[who, j] < above[edge], up, down)
        moves[..., j] = np.where(turn < count, across, 0)
    return torch.from_numpy(moves)
