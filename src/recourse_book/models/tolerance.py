"""Score the rows that a model can score, when one row is enough to make it raise."""

from collections.abc import Callable

import numpy as np

OfNumbers = Callable[[np.ndarray], np.ndarray]
ROWS_AT_ONCE = 20_000
SINGLES = 16  # if so many rows from all over a part fail alone, the rest are taken to fail too


def tolerantly(function: OfNumbers, numbers: np.ndarray) -> np.ndarray:
    """A value a row, with NaN where the function raises or gives nothing finite.

    Rows that fail tend to lie together in some column. So a mixed part is halved along a column
    that settles one half, and a search that sends thousands of them costs a few hundred calls.
    """
    values, columns = np.full(len(numbers), np.nan), list(range(numbers.shape[1]))

    def scores(part: np.ndarray) -> bool:
        try:
            values[part] = np.reshape(function(numbers[part]), len(part))  # never broadcast
        except Exception:  # a user's model may raise anything
            return False
        return True

    def is_mixed(part: np.ndarray) -> bool:
        spread = np.unique(np.linspace(0, len(part) - 1, SINGLES).astype(int))
        return not scores(part) and len(part) > 1 and any(map(scores, part[spread, None]))

    everyone = np.arange(len(numbers))
    parts = [everyone[start : start + ROWS_AT_ONCE] for start in everyone[::ROWS_AT_ONCE]]
    parts = list(filter(is_mixed, parts))
    while parts:
        part = parts.pop()
        for j in columns[: 1 + len(part) // SINGLES]:  # a small part does not repay the search
            halves = np.array_split(part[numbers[part, j].argsort()], 2)
            if len(mixed := list(filter(is_mixed, halves))) < 2:
                columns.insert(0, columns.pop(columns.index(j)))
                break
        parts += mixed
    return np.where(np.isfinite(values), values, np.nan)
