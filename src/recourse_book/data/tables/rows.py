"""The rows of a table that have an outcome, and which outcome is the favourable one."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from recourse_book.data.tables.categories import merge_spellings
from recourse_book.data.tables.columns import ColumnReader
from recourse_book.data.tables.notation import PLAIN_WHOLE
from recourse_book.data.tables.notices import (
    MISSING_MARKS,
    Notices,
    column_named,
    count,
    examples,
    find,
    is_mark,
    key,
    meaning,
    option,
)
from recourse_book.data.tables.read import ReadOptions, read_cells
from recourse_book.util.validation import suggest

LEAST_OF_EACH = 5  # the fewest that leave one of each outcome among the test rows
FEW = 30


class Rows(NamedTuple):
    """Rows that have an outcome. `cells` and `outcomes` keep the row numbers that messages give."""

    cells: pd.DataFrame
    outcomes: pd.Series
    labels: pd.Index
    reader: ColumnReader
    marks: list[str]  # the outcomes such as NA, whose rows were left out


def read_rows(
    source: object, target: str, favourable: object, options: ReadOptions, notices: Notices
) -> Rows:
    """Read a table, and leave out each row whose outcome is unknown, or is on neither side."""

    def without(rows: np.ndarray, why: str) -> pd.DataFrame:
        labels = table.index[rows]
        if labels.empty:
            return table
        notices.warn(f"Left out {count(len(labels), 'row')} {why}: row {examples(labels)}.")
        return table[~rows]

    cells = read_cells(source, target, options, notices)
    table = cells.frame
    reader = ColumnReader(cells, options, notices, keep_spelling=isinstance(source, pd.DataFrame))
    _require_unique(table.index, "Call reset_index(drop=True) on the DataFrame first.")
    target = column_named(target, table.columns, "target", notices.urgent)
    table = without(_repeats_header(table, target), "repeating the header")
    outcomes = reader.read(table[target], "unordered")
    classes = outcomes.dropna().drop_duplicates().tolist()
    named = set(map(meaning, [favourable, *options.unfavourable]))
    others = [value for value in classes if meaning(value) not in named]
    marks = [value for value in others if options.keep_default_na and is_mark(value, MISSING_MARKS)]
    unknown = (outcomes.isna() | outcomes.isin(marks)).to_numpy()
    if unknown.all():
        raise ValueError(f"The target {target!r} has no values. Name another column.")
    table = without(unknown, "with no outcome")
    if options.unfavourable:
        if meaning(favourable) in map(meaning, options.unfavourable):
            raise ValueError(
                f"{favourable!r} is the favourable outcome. Take it out of unfavourable."
            )
        for value in [favourable, *options.unfavourable]:
            # A test table, whose notices have a prefix, need not hold every outcome.
            if not notices.prefix and meaning(value) not in map(meaning, classes):
                raise _absent("outcome", value, target, classes)
        is_other = outcomes.isin(others).to_numpy()
        left_out = examples(outcomes[is_other & ~unknown].drop_duplicates())
        table = without(is_other[~unknown], f"with the outcome {left_out}")
        unknown = unknown | is_other
    labels = reader.labels(table, pd.Index(np.flatnonzero(~unknown)))
    _require_unique(labels, "Give each row its own, in the column that index_col names.")
    if not cells.is_typed and labels.astype(str).str.fullmatch(PLAIN_WHOLE).all():
        labels = labels.astype("int64")
    used = [target, find(options.index_col, table.columns)] if options.index_col else [target]
    outcomes = merge_spellings(outcomes[~unknown], notices)
    return Rows(table.drop(columns=used), outcomes, labels, reader, marks)


def _absent(what: str, value: object, target: object, classes: list[object]) -> ValueError:
    return ValueError(
        f"The {what} {value!r} is not in the target {target!r}, which holds "
        f"{examples(classes, 10)}. {suggest(value, classes)}"
    )


def _repeats_header(table: pd.DataFrame, target: str) -> np.ndarray:
    """Joining two exports leaves a copy of the header among the rows."""
    spellings = [value for value in table[target].dropna().unique() if key(value) == key(target)]
    names = [key(name) for name in table.columns[1:]]  # the first may be nameless
    is_header = np.zeros(len(table), dtype=bool)
    for position in np.flatnonzero(table[target].isin(spellings)):
        is_header[position] = [key(cell) for cell in table.iloc[position, 1:]] == names
    return is_header


def _require_unique(index: pd.Index, remedy: str) -> None:
    if isinstance(index, pd.MultiIndex) or index.hasnans:
        raise ValueError(f"Every applicant needs one plain label. {remedy}")
    if index.has_duplicates:
        repeated = examples(index[index.duplicated()].unique())
        raise ValueError(f"Duplicate applicant labels: {repeated}. {remedy}")


def match_favourable(rows: Rows, favourable: object) -> object:
    """The favourable value as the column spells it, once the classes have proved usable."""
    outcomes = rows.outcomes
    name = outcomes.name
    counts = outcomes.value_counts()
    classes = counts.index[counts > 0].tolist()
    if len(classes) < 2:
        raise ValueError(
            f"The target {name!r} has only one class, {examples(classes)}. A model needs rows "
            "with a favourable outcome, and rows without. If a mark such as 'None' is an outcome, "
            f"set {option(keep_default_na=False)}."
        )
    match = find(favourable, classes)
    if match is None:
        raise _absent("favourable value", favourable, name, classes)
    others = [label for label in classes if label != match]
    if len(others) > 1 and not rows.reader.options.unfavourable:
        raise ValueError(
            f"The target {name!r} has {len(classes):,} outcomes: {examples(classes, 10)}. Besides "
            f"{match!r}, each may count against an applicant, or not be settled yet. List those "
            f"that count against, as in {option(unfavourable=others[:10])}. Rows with any other "
            "are left out."
        )
    n_favourable = (outcomes == match).sum()
    fewest = min(n_favourable, len(outcomes) - n_favourable)
    balance = f"The target {name!r} is {match!r} in {n_favourable:,} of {len(outcomes):,} rows"
    if fewest < LEAST_OF_EACH:
        raise ValueError(
            f"{balance}. Training and testing need at least {LEAST_OF_EACH} rows that are "
            f"favourable and {LEAST_OF_EACH} that are not. Add rows, or check the target."
        )
    if fewest < FEW:
        rows.reader.notices.note(
            f"{balance}. With so few of one outcome, scores will be unreliable."
        )
    return match
