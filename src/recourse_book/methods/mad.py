"""The median absolute deviation, by which Wachter's original and DiCE measure a change."""

import numpy as np
import torch
from torch import Tensor

from recourse_book.data.dataset import Dataset
from recourse_book.problem import Problem


def mad(data: Dataset, *, continuous: bool = False, fallback: bool = True) -> np.ndarray:
    """Each feature's median absolute deviation over the training rows, in its own units.

    Special codes and missing values are left out. Where more than half the rows share one value
    the MAD is 0, and the fallback takes the median over the other rows. A constant column, and
    an unordered category, get 1.
    """
    numbers = data.schema.to_numbers(data.train)
    usable = ~data.schema.is_stuck(numbers, continuous=continuous)
    spreads = np.ones(len(data.schema))
    for j in data.schema.quantities:
        values = numbers[usable[:, j], j]
        deviations = np.abs(values - np.median(values)) if len(values) else values
        if deviations.any():
            spreads[j] = np.median(deviations)
            if fallback and spreads[j] == 0:
                spreads[j] = np.median(deviations[deviations > 0])
    return spreads


def mad_weights(problem: Problem) -> Tensor:
    """For each applicant, what turns the size of a move into |Δ| ÷ MAD."""
    spreads = mad(problem.model.data, continuous=problem.continuous)
    # No row holds an action, so its amounts count as evenly spread.
    spreads = np.append(spreads, [action.most / 4 for action in problem.schema.actions])
    return problem.scale / torch.from_numpy(spreads)
