"""A value, as a reader sees it."""

import math
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.feature import Feature


def format_value(feature: Feature, value: Any, away_from: Any = None) -> str:
    """A value for reading. Advice is given in full, or else rounded away from the present value."""
    if pd.isna(value):
        return "missing"
    if feature.is_category:
        return str(value)
    if value in feature.special_codes:
        return f"{value:.0f} ({feature.special_codes[value]})"
    text = f"{value + 0:.{7 if feature.precision else 10}g}"
    if not math.isclose(value, feature.rounded(np.array(float(text))), rel_tol=1e-14):
        span = feature.scale if away_from is None else 100 * abs(value - away_from)
        places = max(3 - math.floor(math.log10(min(span or math.inf, feature.scale))), 0)
        if away_from is not None:
            outwards = math.ceil if value > away_from else math.floor
            value = outwards(round(value * 10**places, 6)) / 10**places
        text = f"{value + 0:.{places}f}"
    # Four digits take no separator, since they may be a year.
    comma = "," if max(feature.maximum, abs(value)) >= 10_000 else ""
    return f"{Decimal(text).normalize() + 0:{comma}f}"


def format_number(feature: Feature, number: float, away_from: float | None = None) -> str:
    """The same for a value in the form of `Schema.to_numbers`."""
    is_level = feature.is_category and not math.isnan(number)
    return format_value(feature, feature.levels[round(number)] if is_level else number, away_from)
