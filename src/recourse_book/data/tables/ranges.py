"""The values that advice may propose: none that is wild, a code, or a level such as "Unknown"."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from recourse_book.data.constraints import Constraints
from recourse_book.data.dataset import Dataset
from recourse_book.data.feature import GAP, LIKELY_CODE, Feature
from recourse_book.data.formulas import quoted
from recourse_book.data.tables.codes import FEWEST_ROWS, find_codes, flags_unknown, known_levels

# In widths of the ordinary values:
WIDE_GAP = 20  # the gap before a wild value that is common, or has few to compare with
TAIL = 10  # how far a tail with no gap may run past the 99th percentile
NO_LEVEL = "Nobody can choose to be unknown."


def ordinary(feature: Feature, column: pd.Series) -> Feature:
    """The feature, measured without wild values, and with no level such as "?" to move to."""
    if feature.kind == "unordered":
        known = known_levels(feature)
        kept = tuple(n for n in feature.trained_levels if feature.levels[n] in known)
        return replace(feature, trained_levels=kept or feature.trained_levels)
    if not feature.is_quantity:
        return feature
    numbers = column.dropna().to_numpy(dtype=float)
    low = -_greatest_ordinary(-numbers)
    high = _greatest_ordinary(numbers)
    ends = feature.minimum, feature.maximum
    if (low, high) == ends or low >= high:
        return feature
    return replace(feature.measured(numbers[(low <= numbers) & (numbers <= high)]), extremes=ends)


def _greatest_ordinary(numbers: np.ndarray) -> float:
    """Judged on distinct values, so that a common sentinel counts only once."""
    values, counts = np.unique(numbers, return_counts=True)
    share_beyond = 1 - counts.cumsum() / len(numbers)
    # A gap is sought after each of the top tenth of the values, or of the top three.
    i = np.arange(1, len(values) - 1)[-max(len(values) // 10, 3) :]
    # The lowest values may be wild too, so a width leaves out a tenth of them.
    gaps = (values[i + 1] - values[i]) / (values[i] - values[(i + 6) // 10])
    is_nines = np.isin(np.trunc(abs(values[i + 1])), 10.0 ** np.arange(2, 16) - 1)
    is_telling = is_nines | ((share_beyond[i] <= 0.1) & (i >= 9))
    before_a_gap = i[gaps > np.where(is_telling, GAP, WIDE_GAP)]
    values = values[: before_a_gap.min(initial=len(values)) + 1]
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    return float(values[values <= high + TAIL * (high - low)][-1])


def with_codes(feature: Feature, data: Dataset, declared: Constraints) -> Feature:
    """The feature with its codes. As in HELOC they stay in its range, which scales a network."""
    if feature.is_category:
        return feature
    column = data.features[feature.name]
    codes = {}
    for code in find_codes(feature.name, column):
        # A rare wild value may as well be a slip, which its applicant should be free to correct.
        is_slip = feature.is_wild(code) and (column == code).sum() < FEWEST_ROWS
        if not is_slip and code not in declared.bounds_of(feature):
            codes[code] = LIKELY_CODE
    coded = replace(feature, special_codes=codes)
    real = real_values(coded, data).dropna()
    return replace(coded, least_real=float(real.min())) if len(real) else feature


def real_values(feature: Feature, data: Dataset) -> pd.Series:
    """A training column of numbers, with NaN for each code and wild value."""
    column = data.train[feature.name].astype(float)
    is_ordinary = column.between(feature.minimum, feature.maximum)
    return column.where(is_ordinary & ~column.isin(feature.special_codes))


def find_bounds(data: Dataset, frozen: Collection[str], declared: Constraints) -> Constraints:
    """What keeps advice from wild values, from beside a code, and from an unknown level."""
    bounds = {}
    rules = []
    reasons = {}
    for f in data.schema:
        why = NO_LEVEL
        if f.name in frozen:
            continue
        if f.kind == "ordered":
            known = known_levels(f) or f.levels
            wanted = known[0], known[-1]
            widest = f.levels[0], f.levels[-1]
            between = f.levels[f.levels.index(known[0]) : f.levels.index(known[-1])]
            texts = [level for level in between if level not in known and isinstance(level, str)]
            rules += [f"{quoted(f.name)} != {level!r}" for level in texts]
        elif f.is_quantity:
            real = real_values(f, data)
            number = int if f.kind == "whole" else float
            wanted = number(real.min()), number(real.max())
            widest = f.extremes or (f.least_real, f.maximum)
            if flags_unknown(f):
                wanted = 0, 0
            else:
                why = "Codes, and values far outside the rest, set no range."
        else:
            continue
        low, high = (
            end if given is None and end != far else None
            for end, far, given in zip(wanted, widest, declared.bounds_of(f), strict=True)
        )
        if (low, high) != (None, None):
            bounds[f.name] = low, high
            reasons[f"bounds of {f.name}"] = why
    return Constraints(bounds=bounds, rules=rules, reasons=reasons | dict.fromkeys(rules, NO_LEVEL))
