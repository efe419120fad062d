"""Columns that describe no applicant: empty ones, dates, identifiers and free text."""

import re

import pandas as pd
from pandas.api.types import infer_dtype

from recourse_book.data.tables.read import as_text
from recourse_book.data.tables.words import says, words_in

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = (
    r"(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?"
    r"|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])"
    r"|\d\d?[-/.]\d\d?[-/.](?:\d\d)?\d\d"
    rf"|(?:\d\d?[-. ]*)?{_MONTH}[-. ]+(?:\d\d?,? )?(?:\d\d)?\d\d"
)
_TIME = r"\d\d?:\d\d[0-9:.+ apmzutc-]*"
_DATE = f"(?:(?:{_DAY})(?:[t ]{_TIME})?|{_TIME})"
_TEMPORAL = ("datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period")
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_SERIAL_WORDS = {"no", "nr", "number", "ref", "reference", "key", "index", "row", "rownames"}


def holds_dates(text: pd.Series) -> bool:
    """Whether most of this text is dates or times."""
    return bool(text.head(1000).str.lower().str.fullmatch(_DATE).mean() > 0.5)


def why_unusable(column: pd.Series) -> str | None:
    """The reason to leave a typed column out, if there is one."""
    values = column.dropna()
    if values.empty:
        return "it is empty"
    if infer_dtype(values) in _TEMPORAL or column.dtype.kind in "mM":
        return "it holds dates or times"
    if column.name == "Unnamed: 0":
        return "it has no name, so it looks like row labels"
    if column.dtype == "category" or column.dtype.kind == "b":
        return None
    distinct = values.nunique()
    if column.dtype.kind in "iuf":
        is_named = _is_named_as_identifier(str(column.name), distinct, len(values))
        return "it looks like an identifier" if is_named and values.round().equals(values) else None
    text = as_text(values.head(1000)).str.strip()
    if holds_dates(text):
        return "it holds dates or times"
    is_prose = text.str.count(" ").mean() >= 4
    if distinct == len(column) or distinct > max(10, len(values) / (20 if is_prose else 3)):
        what = "free text" if is_prose else "names or identifiers"
        return f"with {distinct:,} different values in {len(values):,}, it looks like {what}"
    return None


def _is_named_as_identifier(name: str, distinct: int, rows: int) -> bool:
    """Distinct whole numbers are not enough: incomes are distinct too."""
    if says(name, "count"):  # such as the days since an ID was checked
        return False
    words = words_in(name) or [""]
    if _ID_WORDS & {words[0], words[-1]} or "ID" in name.split("_"):
        return distinct > rows / 2
    return distinct == rows and (words[-1] in _SERIAL_WORDS or bool(re.search("[^A]ID$", name)))
