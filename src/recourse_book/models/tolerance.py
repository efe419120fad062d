"""Score the rows that a model can score, when one row is enough to make it raise."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import logit

OfFrame = Callable[[pd.DataFrame], np.ndarray]
OfNumbers = Callable[[np.ndarray], np.ndarray]
LEAST_PROBABILITY = 1e-12
ROWS_AT_ONCE = 20_000
SINGLES = 16  # if so many rows from all over a part fail alone, the rest are taken to fail too


def finite_logit(probability: np.ndarray) -> np.ndarray:
    """The logit, even where a model is certain."""
    return logit(probability.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


def tolerantly(function: OfNumbers, numbers: np.ndarray) -> np.ndarray:
    """A value a row, with NaN where the function raises or gives nothing finite.

    Rows that fail tend to lie together in some column. So a mixed part is halved along a column
    that settles one half, and a search that sends thousands of them costs a few hundred calls.
    """
    values = np.full(len(numbers), np.nan)

    def scores(part: np.ndarray) -> bool:
        try:
            values[part] = np.reshape(function(numbers[part]), len(part))  # never broadcast
        except Exception:  # a user's model may raise anything
            return False
        return True

    def is_mixed(part: np.ndarray) -> bool:
        if scores(part) or len(part) == 1:
            return False
        spread = np.unique(np.linspace(0, len(part) - 1, SINGLES, dtype=int))
        return any(map(scores, part[spread, None]))

    everyone = np.arange(len(numbers))
    parts = [everyone[start : start + ROWS_AT_ONCE] for start in everyone[::ROWS_AT_ONCE]]
    parts = list(filter(is_mixed, parts))
    columns = list(range(numbers.shape[1]))
    while parts:
        part = parts.pop()
        for j in columns[: 1 + len(part) // SINGLES]:  # a small part does not repay the search
            halves = np.array_split(part[numbers[part, j].argsort()], 2)
            mixed = list(filter(is_mixed, halves))
            if len(mixed) < 2:
                columns.remove(j)  # it is tried first from now on
                columns.insert(0, j)
                break
        parts += mixed
    return np.where(np.isfinite(values), values, np.nan)
