"""A value, as a reader sees it."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.feature import Feature

# Text, one field for a number in plain digits, and more text.
FORMAT = re.compile(
    r"(?P<before>[^{}]*)\{0?(?::(?P<flags>[-+ ]?[,_]?)(?:\.(?P<places>\d)(?=[f%]))?"
    r"(?:[fd]|(?P<percent>%))?)?\}(?P<after>[^{}]*)"
)
MOST_PLACES = 20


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


def require_format(feature: Feature, form: str) -> None:
    """Refuse a format that could not show this feature's values truly."""
    if feature.is_category or not FORMAT.fullmatch(form):
        raise ValueError(
            f"The format {form!r} cannot show {feature.name!r}. A format is for a number, and "
            "holds one field such as {:,.0f}, {:.2f} or {:.1%}, with any text around it."
        )
    if feature.kind == "real" and 10 ** -_places(feature, form) > feature.spread / 2:
        raise ValueError(
            f"The format {form!r} would show most values of {feature.name!r} as the same. Give "
            "it more decimal places."
        )


def written(feature: Feature, number: float, form: str) -> str:
    """A number in the lender's format, if there is one, and with every digit that it has."""
    plain = format_number(feature, number)
    parts = FORMAT.fullmatch(form)
    if not parts or math.isnan(number) or number in feature.special_codes:
        return plain
    before, flags, places, percent, after = parts.groups("")
    needed = len(plain.partition(".")[2]) - (2 if percent else 0)
    return f"{before}{number + 0:{flags}.{max(int(places or 0), needed)}{percent or 'f'}}{after}"


def rounded(feature: Feature, number: float, form: str) -> float:
    """A present value, as a person would write it. Pennies are kept."""
    if not form and math.isclose(number, round(number, 2), rel_tol=1e-7):
        return round(number, 2)
    return round(number, _places(feature, form))


def rounded_inwards(
    feature: Feature, now: float, near: float, far: float, form: str
) -> tuple[float, float, float]:
    """A present value and a range, with as few places as keep both ends inside the range."""
    way = 1 if near > now else -1
    # These digits lack the noise of binary fractions. A long number is already rounded inwards.
    first, last = (
        way * Fraction(format_number(feature, end, away_from).replace(",", "").split()[0])
        for end, away_from in ((near, now), (far, 2 * far - near))
    )
    last = first if far == near else max(first, last)
    shown = rounded(feature, now, form)
    for places in range(_places(feature, form), MOST_PLACES):
        start = Fraction(math.ceil(first * 10**places), 10**places)
        end = Fraction(math.floor(last * 10**places), 10**places)
        if start <= end and float(start) > way * shown:
            break
        shown = shown if start > end else round(now, places + 1)
    return shown, float(way * start), float(way * end)


def _places(feature: Feature, form: str) -> int:
    """The format's decimal places, or else those that show the usual values to three figures."""
    parts = FORMAT.fullmatch(form)
    if parts and parts["places"]:
        return int(parts["places"]) + (2 if parts["percent"] else 0)
    if feature.kind != "real" or "d}" in form:
        return 0
    return max(2 - math.floor(math.log10(feature.spread)), 0)
