"""A column of labels: its levels, and one spelling for each."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.feature import default_kind, default_levels
from recourse_book.data.tables.columns import ColumnReader
from recourse_book.data.tables.notices import (
    MISSING_MARKS,
    Notices,
    examples,
    find,
    is_mark,
    key,
    option,
    parameter,
)
from recourse_book.util.validation import suggest

MAX_LEVELS = 1_000


def as_category(
    column: pd.Series, kind: str | None, levels: Sequence[Any] | None, reader: ColumnReader
) -> tuple[pd.Series, list[Any] | None]:
    """A column of labels, and the user's levels as the column spells them."""
    name = column.name
    given = levels or ()
    n_own = len(column.cat.categories) if column.dtype == "category" else column.nunique()
    n_levels = max(n_own, len(given))
    if n_levels > MAX_LEVELS:
        raise ValueError(
            f"{name!r} has {n_levels:,} levels, and the limit is "
            f"{MAX_LEVELS:,}. Group them, or set {parameter('ignore', [name])}."
        )
    are_distinct = len(set(map(key, given))) == len(given)
    if are_distinct and not reader.keep_spelling:
        column = merge_spellings(column, reader.notices)
    if column.dtype == object:
        column = _with_one_gap(column, reader.notices)
    if levels is not None:
        return _with_levels(column, levels)
    if kind == "ordered" and column.dtype.kind not in "biuf" and default_kind(column) != "ordered":
        example = parameter("levels", {name: default_levels(column)[:10]})
        raise ValueError(
            f"The order of {name!r} is unknown. List it, lowest first, as in {example}."
        )
    marks = [label for label in column.unique() if is_mark(label, MISSING_MARKS)]
    if marks:
        never = ", which advice never proposes" if all(map(is_mark, marks)) else ""
        reader.notices.note(
            f"In {name!r}, {examples(marks)} was kept as a level{never}. If it means that the "
            f"value is missing, set {option(na_values=marks)}."
        )
    return column, None


def merge_spellings(column: pd.Series, notices: Notices) -> pd.Series:
    """Give each label its commonest spelling."""
    counts = column.value_counts(sort=False).to_dict()
    labels = [label for label, n in counts.items() if n and isinstance(label, str)]
    chosen: dict[str, str] = {}
    for label in sorted(labels, key=lambda s: (-counts[s], len(s), s.swapcase())):
        chosen.setdefault(key(label), label)
    merged = {label: chosen[key(label)] for label in labels if label != chosen[key(label)]}
    if not merged:
        return column
    notices.warn(
        f"In {column.name!r}, labels that differ only in case, spacing or a final full stop were "
        f"merged: {examples(merged)} became {examples(merged.values())}."
    )
    if column.dtype == "category":
        kept = column.cat.remove_categories(list(merged)).dtype
        return column.astype(object).replace(merged).astype(kept)
    return column.replace(merged)


def _with_one_gap(column: pd.Series, notices: Notices) -> pd.Series:
    """An encoder tells None from NaN, but a feature is missing in one way only."""
    gaps = column[column.isna()].tolist()
    if len(set(map(type, gaps))) < 2:
        return column
    usual = mode(map(type, gaps))
    mark = next(gap for gap in gaps if type(gap) is usual)
    notices.warn(f"{column.name!r} marks missing values in several ways, and all are now {mark!r}.")
    values = np.where(column.isna(), np.array(mark, dtype=object), column)
    return pd.Series(values, column.index, dtype=object, name=column.name)


def _with_levels(column: pd.Series, levels: Sequence[Any]) -> tuple[pd.Series, list[Any]]:
    name = column.name
    present = column.dropna().drop_duplicates().tolist()
    matches = {value: find(value, levels) for value in present}
    unseen = [value for value in present if matches[value] is None]
    if unseen and len(set(levels)) == len(levels):
        raise ValueError(
            f"{name!r} has the unseen category {unseen[0]!r}, which its levels lack. "
            f"Add it, or correct it. {suggest(unseen[0], levels)}"
        )
    spellings = {level: value for value, level in matches.items()}
    spelt = [spellings.get(level, level) for level in levels]
    if len(set(spelt)) < len(spelt) or len(spellings) < len(present):
        raise ValueError(f"The levels of {name!r} must name each label once, not {levels!r}.")
    if column.dtype == "category":
        absent = [level for level in spelt if level not in column.dtype.categories]
        return column.cat.add_categories(absent), spelt
    with suppress(TypeError, ValueError, OverflowError):
        if pd.Series(spelt, dtype=column.dtype).tolist() == spelt:
            return column, spelt
    return column.astype(object), spelt


def respelt(column: pd.Series, labels: Sequence[Any]) -> pd.Series:
    """The column with each label spelt as it is in `labels`. A new one is text if they all are."""
    is_text = all(isinstance(label, str) for label in labels)
    spellings = {}
    for value in column.dropna().unique().tolist():
        match = find(value, labels)
        if match is None:
            match = str(value) if is_text else value
        spellings[value] = match
    values = [spellings.get(value, value) for value in column]
    return pd.Series(values, column.index, dtype=object, name=column.name)


def stacked(above: pd.Series, below: pd.Series) -> pd.Series:
    """One column of two, spelt as the upper is, and of its type where that holds the lower."""
    if above.dtype.kind not in "iuf":
        below = respelt(below, above.dropna().unique().tolist())
        if above.dtype == "category":
            new = [v for v in below.dropna().unique() if v not in above.cat.categories]
            if new and above.cat.ordered:
                raise ValueError(
                    f"The test table has {examples(new)} in {above.name!r}, whose order lacks it. "
                    "Add it to the training column's categories."
                )
            above = above.cat.add_categories(new)
    with suppress(ValueError, TypeError, OverflowError), np.errstate(all="ignore"):
        cast = below.astype(above.dtype)
        if cast.dropna().to_dict() == below.dropna().to_dict():
            below = cast
    return pd.concat([above, below]).rename(above.name)
