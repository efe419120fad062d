"""The columns that advice leaves alone: protected attributes, and numbers that are no quantity."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from recourse_book.data.dataset import Dataset
from recourse_book.data.feature import Feature
from recourse_book.data.tables.ranges import real_values
from recourse_book.data.tables.words import says

PROTECTED = "It looks like a protected attribute, which no lender may ask to change."
# A date as 20240131, as 202401, or as a year.
_DATE_DIGITS = r"(19|20)\d\d((0[1-9]|1[0-2])([0-2]\d|3[01])?)?"
# The years 2000 to 2040, in a spreadsheet's days, in seconds and in milliseconds.
_DATE_SPANS = [(36_526, 51_135), (946e6, 2209e6), (946e9, 2209e9)]


def find_frozen(
    data: Dataset, dummies: Iterable[Sequence[str]], padded: Collection[str]
) -> tuple[list[str], dict[str, str]]:
    """The protected attributes, and the reason for each frozen column, those among them.

    The `padded` columns are numbers that were written with leading zeros.
    """
    protected_dummies = set().union(*filter(_are_protected, dummies))
    reasons = {}
    for feature in data.schema:
        if _is_protected(feature) or feature.name in protected_dummies:
            reasons[feature.name] = PROTECTED
        elif says(feature.name, "postcode"):
            reasons[feature.name] = (
                "It looks like a postcode, which nobody should be asked to change."
            )
        elif feature.is_quantity:
            numbers = real_values(feature, data).dropna().to_numpy()
            reasons[feature.name] = _why_no_quantity(feature, numbers, feature.name in padded)
    protected = [name for name in reasons if reasons[name] == PROTECTED]
    return protected, {name: why for name, why in reasons.items() if why}


def _is_protected(feature: Feature) -> bool:
    """Whether its name or its labels are those of an attribute such as sex, age or race."""
    name = feature.name
    is_of_thing = says(name, "thing") and not says(name, "persons_age")
    if says(name, "protected") or (says(name, "of_a_person") and not is_of_thing):
        return True
    return _are_protected(map(str, feature.levels)) and not says(name, "colour")


def _are_protected(labels: Iterable[str]) -> bool:
    """Whether most labels are such as Married and Single. One such word alone may be chance."""
    telling = [label for label in labels if not (says(label, "unknown") or says(label, "other"))]
    words = list(filter(None, (says(label, "protected_labels") for label in telling)))
    # The grades A to M, or weekly, fortnightly and monthly, are no sexes.
    share = 1 if all(len(word) == 1 for word in words) else 0.6
    return len(set(words)) > 1 and len(words) >= share * len(telling)


def _why_no_quantity(feature: Feature, numbers: np.ndarray, is_padded: bool) -> str:
    name = feature.name
    is_whole = feature.kind == "whole"
    is_named_date = says(name, "date") and not says(name, "no_date")
    is_named_code = says(name, "code") and not says(name, "count")
    if is_named_date or (is_whole and _are_dates(name, np.unique(numbers))):
        return "It looks like a date, and the past cannot be changed."
    if is_whole and _are_serial(name, numbers):
        return "It looks like a running number, which says nothing of the applicant."
    if is_whole and (is_padded or is_named_code):
        return "It looks like a code, and not a quantity."
    return ""


def _are_dates(name: str, values: np.ndarray) -> bool:
    if says(name, "amount"):
        return False
    if all(re.fullmatch(_DATE_DIGITS, f"{value:.0f}") for value in values):
        return True
    for first, last in _DATE_SPANS:
        if first <= values[0] and values[-1] <= last:
            # Incomes lie here too, but are seldom so alike.
            is_within_a_decade = np.ptp(values) <= (last - first) / 4
            return bool(says(name, "event") or (is_within_a_decade and (values % 10).any()))
    return False


def _are_serial(name: str, numbers: np.ndarray) -> bool:
    if says(name, "count") or numbers.min() < 0:
        return False
    distinct = len(np.unique(numbers))
    if says(name, "serial"):  # a customer may have several loans
        return distinct > len(numbers) / 2 and len(numbers) > 20
    # The training rows are a sample, so a running number has gaps among them.
    is_running = distinct > max(np.ptp(numbers), 20) / 1.6
    has_one_long_length = numbers.min() >= 1e7 and np.ptp(np.log10(numbers) // 1) == 0
    return distinct == len(numbers) and (is_running or has_one_long_length)
