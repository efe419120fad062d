"""How far one feature may go: its `bounds` and its `max_change`, turned into numbers.

Both are kept as they were given, since only the feature knows the order of its levels. Where two
sets of constraints each gave an end, or a greatest change, that is a tuple, and all of it binds.
"""

import re
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.feature import Feature
from recourse_book.util.validation import require_number

# A number, a level or a share such as "10%"; a tuple of those; or None, for no limit.
Limit = Any
Bounds = tuple[Limit, Limit]
SHARE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


def each(limit: Limit) -> tuple[Limit, ...]:
    """All that a limit holds."""
    if limit is None:
        return ()
    return tuple(limit) if isinstance(limit, tuple | list) else (limit,)


def both(first: Limit, second: Limit) -> Limit:
    """One limit that holds these two."""
    limits = (*each(first), *(limit for limit in each(second) if limit not in each(first)))
    return limits if len(limits) > 1 else next(iter(limits), None)


def tightest(feature: Feature, bounds: Bounds) -> Bounds:
    """The highest of the low ends, and the lowest of the high ends."""
    number = partial(_as_number, feature)
    low = max(each(bounds[0]), key=number, default=None)
    high = min(each(bounds[1]), key=number, default=None)
    if low is not None and high is not None and number(low) > number(high):
        raise ValueError(
            f"The bounds of {feature.name!r} have low {low!r} above high {high!r}. Give them as "
            "(low, high), and if two sets of them have nothing in common, widen one."
        )
    return low, high


def as_numbers(feature: Feature, bounds: Bounds, *, continuous: bool) -> tuple[float, float]:
    """The least and greatest number that the bounds allow. An open end is the training range's."""
    given_low, given_high = bounds
    least = feature.minimum if continuous else feature.least_real
    low, high = feature.extremes or (least, feature.maximum)
    if given_low is not None:
        low = _as_number(feature, given_low)
    if given_high is not None:
        high = _as_number(feature, given_high)
    if continuous:
        return low, high
    has_negative_code = min(feature.special_codes, default=0) < 0 <= feature.least_real
    if has_negative_code and given_low is not None and low < 0:
        low = feature.least_real
    if feature.precision:
        return _inwards(feature, low, np.inf), _inwards(feature, high, -np.inf)
    return (np.ceil(low), np.floor(high)) if feature.kind == "whole" else (low, high)


def greatest_change(name: str, limit: Limit, values: np.ndarray) -> np.ndarray:
    """What a `max_change` allows from each of these values."""
    most = np.full(len(values), np.inf)
    for given in each(limit) or [limit]:  # so that an empty one is refused
        share = SHARE.fullmatch(str(given))
        if share:
            most = np.fmin(most, np.abs(values) * float(share[1]) / 100)
        else:
            what = f"The max_change of {name!r}, unless it is a share such as '10%',"
            require_number(what, given, allow_low=True)
            most = np.fmin(most, given)
    return most


def _as_number(feature: Feature, bound: Limit) -> float:
    if feature.is_category:
        return float(feature.to_numbers(pd.Series([bound], dtype=object))[0])
    if not isinstance(bound, Real) or not np.isfinite(float(bound)):
        raise ValueError(
            f"The bound {bound!r} of {feature.name!r} is not a finite number. "
            "Use None to keep that end of the training range."
        )
    return float(bound)


def _inwards(feature: Feature, end: float, towards: float) -> float:
    """The first number from this end of an interval that a float32 column can hold."""
    near = float(feature.rounded(np.array(end)))
    is_inside = near == end or (near > end) == (towards > 0)
    return near if is_inside else float(np.nextafter(np.float32(near), np.float32(towards)))
