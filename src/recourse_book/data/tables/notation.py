"""Numbers as people write them: with decimal commas, thousands separators, signs and units."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from recourse_book.data.tables.notices import option
from recourse_book.data.tables.read import ReadOptions

PLAIN_WHOLE = "(?:0|-?[1-9][0-9]{0,14})"
_CURRENCY = "[$¢£¤¥₠-₿]"
_DIGITS = r"[.,]?[0-9](?:[0-9.,' ]*[0-9])?"
# A number as people write it: with separators, brackets, a currency or a percent sign.
DECORATED = (
    rf"[-+(<>~ ]*(?:[A-Z]{{0,2}}{_CURRENCY}|[A-Z]{{3}} |EUR|USD|GBP|CHF|(?:Rs|kr|Fr)\.?)?[-( ]*"
    rf"{_DIGITS}(?:[eE][-+]?[0-9]+)?"
    rf" ?(?:{_CURRENCY}|%)?[-+)]?"
)
NUMERIC = rf"(?:{DECORATED}|-?{_DIGITS} ?[^0-9]{{1,10}})"  # the same, or with a unit after it
GROUPED = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # its mark could as well separate thousands
# Each is a decimal mark and a thousands separator, the plainest first.
_NOTATIONS = [(".", None), (",", None), (".", ","), (",", "."), (",", " "), (".", " "), (".", "'")]


def shown_notation(text: pd.Series, options: ReadOptions) -> ReadOptions:
    """The options, with the plainest notation that these numbers show, if they show one.

    A notation must read every number that holds its decimal mark, and not all may be like 1.234.
    """
    marked = {mark: text[text.str.contains(f"[{mark}][0-9]")] for mark in ".,"}
    for decimal, thousands in _NOTATIONS:
        notation = replace(options, decimal=decimal, thousands=thousands)
        numbers = marked[decimal]
        is_unclear = numbers.empty or numbers.str.fullmatch(GROUPED).all()
        if not is_unclear and parse(numbers, notation).notna().all():
            return notation
    return options


def normalise(text: pd.Series) -> pd.Series:
    """Plain digits, signs and spaces in place of typographic ones."""
    if text.str.contains("[^ -~]").any():
        text = text.str.normalize("NFKC").str.replace("−", "-").str.replace("’", "'")
    return text.str.strip()


def parse(text: pd.Series, options: ReadOptions) -> pd.Series:
    """The numbers in the options' notation, and NaN for everything else."""
    decimal = options.decimal or ("," if options.thousands == "." else ".")
    for unit in sorted(options.units, key=len, reverse=True):
        sign = re.escape(unit.strip()).replace("\\ ", " ")
        stop = r"\.?" if unit[-1:].isalpha() else ""  # Rs.100 is not a tenth
        text = text.str.replace(rf"^([-+]?){sign}{stop} ?| ?{sign}$", r"\1", regex=True)
    whole = "[0-9]+"
    mark = options.thousands
    if mark:
        whole += f"|[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{2,3}})*[{mark}][0-9]{{3}}"
    pattern = f"[-+]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    valid = text.str.fullmatch(f"(?:{pattern}|[-+]?(?i:inf|infinity))").to_numpy(dtype=bool)
    plain = text[valid].str.replace(mark, "") if mark else text[valid]
    numbers = np.full(len(text), np.nan)
    numbers[valid] = plain.str.replace(decimal, ".").astype("float64[pyarrow]")
    return pd.Series(numbers, index=text.index)


def remedy_for(text: pd.Series, options: ReadOptions) -> str | None:
    """A sentence with the options that would read all of this text, if there are any."""
    text = text.drop_duplicates()
    affixes = text.str.replace(_DIGITS, "", n=1, regex=True).str.strip("-+ ")
    units = sorted(set(affixes) - {""})
    if len(units) > 1 or (units and (affixes == "").mean() > 0.5) or "(" in "".join(units):
        return None
    advice = []
    for decimal, thousands in _NOTATIONS:
        notation = replace(options, decimal=decimal, thousands=thousands, units=units)
        needs: dict[str, object] = {}
        if decimal != (options.decimal or ".") and text.str.contains(f"[{decimal}]").any():
            needs["decimal"] = decimal
        if thousands and text.str.contains(f"[0-9][{thousands}][0-9]").any():
            needs["thousands"] = thousands
        if units:
            needs["units"] = sorted({*options.units, *units})
        if needs and parse(text, notation).notna().all():
            causes = {
                "decimal": "decimal commas" if decimal == "," else "points",
                "thousands": "thousands separators",
                "units": "a currency sign or unit",
            }
            has = " and ".join(causes[name] for name in needs)
            advice.append(f"If it has {has}, set {option(**needs)}.")
    return " ".join(dict.fromkeys(advice)) or None


def is_meant_as_numbers(text: pd.Series, numbers: pd.Series) -> bool:
    """Whether most of this text is numbers, read or not, so that the rest are faults."""
    distinct = text.drop_duplicates()
    # Numbers share a few patterns. Codes, such as ticket numbers, have many.
    if distinct.str.replace("[-0-9.,' ]", "", regex=True).nunique() > 20:
        return False
    # A few values with a unit, such as "36 months", are labels.
    numeric = numbers.notna() | text.str.fullmatch(NUMERIC if len(distinct) > 10 else DECORATED)
    return bool(numeric.mean() >= 0.5 or numeric.loc[distinct.index].mean() > 0.5)
