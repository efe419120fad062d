"""Values that stand for "no record" or "unknown", and that nobody can be advised to reach."""

import re

import numpy as np
import pandas as pd

from recourse_book.data.feature import Feature
from recourse_book.data.tables.notices import is_mark
from recourse_book.data.tables.words import says, words_in

MOST_CODES = 4  # of those from −1 to −9; a column with more of them is a quantity
FEWEST_ROWS = 3  # in fewer, a value may be an accident
APART = 10  # a code of nines lies this many usual gaps beyond the other values
BREAK = 2  # codes next to the other values are this many times as common, or as rare


def find_codes(name: str, column: pd.Series) -> list[int]:
    """The codes in a column of numbers, such as −9 among counts, or 999 among months."""
    counts = column.dropna().astype(float).value_counts().sort_index()
    high = _nines_at_the_top(counts)
    counts = counts.drop(high)
    mirrored = counts.set_axis(-counts.index).sort_index()
    low = [-code for code in _nines_at_the_top(mirrored)]
    small = _small_negatives(name, counts.drop(low))
    return sorted(map(int, [*low, *small, *high]))


def _nines_at_the_top(counts: pd.Series) -> list[float]:
    """The greatest values, if they are such as 98, 999 or 99,999 and stand apart from the rest."""
    values = counts.index.to_numpy()
    first = len(values)
    while first > 2 and re.fullmatch(r"9+[6-9]\.0", str(values[first - 1])):
        first -= 1
    for cut in range(first, len(values)):
        gap = values[cut] - values[cut - 1]
        width = values[cut - 1] - values[0]
        usual_gap = np.median(np.diff(values[:cut]))
        # A single row could be the end of a long tail.
        if gap > APART * usual_gap and (counts.iloc[cut:].sum() >= FEWEST_ROWS or gap > width):
            return values[cut:].tolist()
    return []


def _small_negatives(name: str, counts: pd.Series) -> list[float]:
    """The negative values, if they are a few of −1 to −9 that do not carry on from the rest."""
    negative = counts[counts.index < 0]
    rest = counts[counts.index >= 0]
    are_few = 0 < len(negative) <= MOST_CODES and len(rest) > 1
    if not (are_few and negative.index.isin(range(-9, 0)).all()):
        return []
    step = np.diff(rest.index).min()
    carries_on = np.diff(counts.index[: len(negative) + 1]).max() <= step
    if carries_on:
        is_lopsided = rest.index[-1] >= -2 * negative.index[0]
        is_smooth = 1 / BREAK < negative.iloc[-1] / rest.iloc[0] < BREAK
        stands_out = negative.index[0] == -1 or not is_smooth
        if says(name, "signed") or not (is_lopsided and stands_out):
            return []
    return negative.index.tolist()


def known_levels(feature: Feature) -> list[object]:
    """A category's levels, less such as "?", "Missing", "XNA" or −9."""
    if flags_unknown(feature):
        return [False]
    numbers = pd.to_numeric(pd.Series(feature.levels, dtype=object), errors="coerce")
    is_code = numbers.isin(find_codes(feature.name, numbers))
    is_code |= numbers.hasnans & numbers.isin([-1, -9, -99, -999])
    return [
        level
        for level, is_coded in zip(feature.levels, is_code, strict=True)
        if not (is_coded or is_mark(level) or says(str(level), "unknown"))
    ]


def flags_unknown(feature: Feature) -> bool:
    """Whether it is a dummy such as `home_Missing`."""
    ends = (feature.minimum, feature.maximum) if feature.kind == "whole" else feature.levels
    words = words_in(feature.name)
    return ends == (0, 1) and any(
        says(" ".join(words[n:]), "unknown") for n in range(1, len(words))
    )
