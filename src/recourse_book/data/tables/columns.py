"""Give a column its type: numbers or labels."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from recourse_book.data.feature import default_kind
from recourse_book.data.tables import notation
from recourse_book.data.tables.notices import (
    MISSING_MARKS,
    Notices,
    column_named,
    count,
    examples,
    key,
    option,
    parameter,
    tidy,
)
from recourse_book.data.tables.read import TEXT, Cells, ReadOptions, as_text
from recourse_book.data.tables.unusable import holds_dates


class ColumnReader:
    """Reads the columns of one table.

    Attributes:
        keep_spelling: Leave text as it is, since a fitted model may know it so.
        takes_kinds: Whether the user can give `kinds` and `ignore`, so that a message may ask.
        is_told: Whether the user gave the notation of numbers.
        trusts_points: Whether it is known that 1.234 has a decimal point.
        padded: The columns of numbers that have leading zeros.
    """

    def __init__(
        self, cells: Cells, options: ReadOptions, notices: Notices, *, keep_spelling: bool = False
    ) -> None:
        self.is_typed = cells.is_typed
        self.options = options
        self.notices = notices
        self.keep_spelling = keep_spelling
        self.takes_kinds = True
        self.padded: set[str] = set()
        self.is_told = bool(options.decimal or options.thousands)
        marks = set() if self.is_told else _decimal_marks(cells.frame)
        self.trusts_points = self.is_told or "." in marks
        if marks == {","} and cells.separator not in (None, ","):
            self.options = replace(options, decimal=",")

    def read(self, column: pd.Series, kind: str | None = None) -> pd.Series:
        """The column as numbers where it holds numbers, and otherwise as labels."""
        _require_plain_cells(column)
        column = _blank_missing(column, self.options)
        is_declared = column.dtype == "category"
        wants_numbers = kind in ("real", "whole")
        wants_labels = kind in ("ordered", "unordered")
        if column.isna().all():
            return pd.Series(np.nan, column.index, name=column.name) if wants_numbers else column
        if is_declared and wants_numbers:
            column = column.astype(object)
        elif is_declared or column.dtype.kind not in "OU" or (wants_labels and self.keep_spelling):
            return column
        # The commonest sort of column needs none of the slower checks.
        is_file_text = not self.is_typed and column.dtype == TEXT
        if is_file_text and column.str.fullmatch(notation.PLAIN_WHOLE, na=False).all():
            return column.astype("int64[pyarrow]").astype("int64")
        cells = column.dropna()
        if infer_dtype(cells) == "boolean":
            return column if self.keep_spelling else _as_booleans(column)

        text = notation.normalise(as_text(cells))
        text = text[~text.str.lower().isin(MISSING_MARKS)]
        # A number with both marks, such as 1,234.5, settles the notation of its own column.
        shown = notation.shown_notation(text[text.str.fullmatch(notation.NUMERIC)], self.options)
        is_shown = not self.is_told and shown.thousands is not None
        numbers = notation.parse(text, shown if is_shown else self.options)
        written = text
        if cells.dtype == object:  # cells that are stored as numbers have no notation
            cells = cells.loc[text.index]
            is_stored = cells.map(_is_number).astype(bool)
            numbers[is_stored] = cells[is_stored].astype(float)
            written = text[~is_stored]
        is_code = wants_labels and written.str.match("0[0-9]|[0-9]{16}").any()
        are_numbers = len(text) and numbers.notna().all() and not is_code
        if not (kind or are_numbers or text.empty or holds_dates(text)):
            are_numbers = notation.is_meant_as_numbers(text, numbers)
        if wants_numbers or are_numbers:
            self._refuse_unread(column, text[numbers.isna()], written)
            self._check_notation(column, written[numbers.notna()], is_shown=is_shown)
            return self._as_numbers(column, numbers)
        return column if self.keep_spelling else _as_labels(column)

    def labels(self, table: pd.DataFrame, positions: pd.Index) -> pd.Index:
        """The rows' labels: the text of `index_col`, or the table's own, or their `positions`."""
        if self.options.index_col is None:
            return table.index if self.is_typed else positions
        column = table[column_named(self.options.index_col, table.columns, "index_col")]
        if not self.is_typed:
            column = as_text(column).str.strip().replace("", None).astype(object)
        return pd.Index(column)

    def refuse_totals_row(self, columns: dict[str, pd.Series]) -> None:
        """Refuse a last row of sums. One column of a few small counts can add up by chance."""
        last = {name: c.iloc[-1] for name, c in columns.items() if pd.notna(c.iloc[-1])}
        is_sparse = len(last) < len(columns) / 2
        signs = int(is_sparse or any("total" in key(value) for value in last.values()))
        for name, value in last.items():
            if columns[name].dtype.kind in "iuf":
                above = columns[name].iloc[:-1].dropna().to_numpy(dtype=float)
                could_be_added = np.count_nonzero(above) >= 5 and value > abs(above).max()
                if could_be_added and np.isclose(float(value), above.sum(), rtol=1e-4, atol=0):
                    are_amounts = above.min() >= 0 and np.unique(above[above > 100]).size >= 5
                    signs += 2 if are_amounts else 1
        if signs > 1:
            row = columns[name].index.tolist()[-1]
            remedy = "pass table.iloc[:-1]" if self.is_typed else f"set {option(skipfooter=1)}"
            fault = f"Row {row!r}, the last, holds the total of the rows above it."
            self.notices.refuse({row: fault}, f"To leave it out, {remedy}.")

    def _check_notation(self, column: pd.Series, written: pd.Series, *, is_shown: bool) -> None:
        pointed = written[written.str.contains(".", regex=False)]
        if not (is_shown or self.trusts_points) and pointed.str.fullmatch(notation.GROUPED).all():
            self.notices.refuse(
                _faults_in(pointed.rename(column.name), "which can be read in two ways"),
                f"If its points separate thousands, set {option(thousands='.')}. If they are "
                f"decimal points, set {option(decimal='.')}.",
            )
        if self.options.units:
            signs = set(written.str.replace("[-+0-9.,' ]|[eE][-+]?[0-9]", "", regex=True)) - {""}
            if len(signs) > 1:
                raise ValueError(
                    f"{column.name!r} mixes the units {examples(sorted(signs))}. Convert it to one."
                )
        if written.str.match("0[0-9]").any():
            self.padded.add(str(column.name))

    def _as_numbers(self, column: pd.Series, numbers: pd.Series) -> pd.Series:
        if self.is_typed:
            self.notices.note(f"{column.name!r} was not stored as numbers, and now is.")
        marks = column.drop(numbers.index).dropna()
        if len(marks):
            self.notices.note(
                f"In {column.name!r}, {examples(marks.drop_duplicates())} in "
                f"{count(len(marks), 'row')} was read as a missing number."
            )
        codes = notation.parse(pd.Series(self.options.na_values, dtype=TEXT), self.options)
        numbers = numbers.mask(numbers.isin(codes)).reindex(column.index).rename(column.name)
        is_whole = ((numbers == numbers.round()) & (numbers.abs() < 2**63)).all()
        return numbers.astype("int64") if is_whole else numbers

    def _refuse_unread(self, column: pd.Series, unread: pd.Series, written: pd.Series) -> None:
        if unread.empty:
            return
        name = column.name
        value = unread.iloc[0]
        remedy = None
        if re.fullmatch(r"\(.*[0-9].*\)|.*[0-9]-", value):
            remedy = "Write a negative number with a minus sign before it."
        elif len(unread) > column.count() / 2 or unread.str.fullmatch(notation.DECORATED).all():
            remedy = notation.remedy_for(written, self.options)
        if remedy is None and unread.index.tolist() == column.index[-1:].tolist():
            remedy = f"Correct it, or if it is a totals row or a note, set {option(skipfooter=1)}."
        remedy = remedy or (
            "Write plain numbers, all in one notation and unit. If it stands for a missing "
            f"value, set {option(na_values=[*self.options.na_values, value])}."
        )
        if self.takes_kinds:
            remedy += f" For a category, set {parameter('kinds', {name: 'unordered'})} or levels."
            remedy += " Or leave it out with ignore."
        faults = {
            row: f"{name!r} looks like numbers, but row {row!r} holds {examples([cell])}."
            for row, cell in unread.items()
        }
        self.notices.refuse(faults, remedy)


def _faults_in(cells: pd.Series, why: str) -> dict[Hashable, str]:
    """A sentence for each of a column's faulty cells, by row."""
    return {
        row: f"{cells.name!r} holds {examples([cell])} in row {row!r}, {why}."
        for row, cell in cells.items()
    }


def _blank_missing(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Mark empty cells and the user's `na_values` as missing."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    marks = [mark.strip() for mark in options.na_values]
    missing = np.zeros(len(column), dtype=bool)
    if column.dtype.kind in "OU":
        missing |= as_text(column).str.strip().isin(["", *marks]).to_numpy()
    elif marks and column.dtype.kind in "iuf":
        codes = pd.to_numeric(pd.Series(marks), errors="coerce").dropna()
        missing |= column.isin(codes).to_numpy(dtype=bool)
    return column.mask(missing) if missing.any() else column


def _require_plain_cells(column: pd.Series) -> None:
    is_mixed = column.dtype == object and infer_dtype(column).startswith("mixed")
    if column.dtype.kind == "c" or (is_mixed and not column.map(is_hashable).all()):
        raise ValueError(
            f"{column.name!r} holds neither numbers nor labels. "
            f"Set {parameter('ignore', [column.name])}."
        )


def _decimal_marks(table: pd.DataFrame) -> set[str]:
    """The decimal marks that the table's columns of text show, with no thousands separator."""
    marks = set()
    for _, column in table.head(10_000).items():
        if column.dtype.kind in "OU":
            text = as_text(column[[isinstance(cell, str) for cell in column]])
            shown = notation.shown_notation(notation.normalise(text), ReadOptions())
            if shown.decimal and not shown.thousands:
                marks.add(shown.decimal)
        if "." in marks:  # which settles it
            break
    return marks


def _is_number(cell: object) -> bool:
    return pd.api.types.is_number(cell) and not isinstance(cell, bool | np.bool_ | complex)


def _as_booleans(column: pd.Series) -> pd.Series:
    return column.astype("boolean" if column.isna().any() else bool)


def _as_labels(column: pd.Series) -> pd.Series:
    text = as_text(column)
    spellings = {label: tidy(label) for label in text.dropna().unique()}
    if {key(label) for label in spellings} <= {"true", "false"}:
        return _as_booleans(text.map({label: key(label) == "true" for label in spellings}))
    return text.astype(object).map(spellings)


def as_quantity(column: pd.Series, kind: str | None, notices: Notices) -> pd.Series:
    """A column of real or whole numbers."""
    name = column.name
    if column.dtype.kind == "b":
        column = column.astype(float if column.isna().any() else "int64")
    if column.dtype.kind not in "iuf":
        raise ValueError(f"{name!r} does not hold numbers, so its kind cannot be {kind!r}.")
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    # Past 2^53 a float cannot hold every whole number, so an unchanged value could drift.
    is_huge = np.abs(numbers) >= (np.inf if column.dtype.kind == "f" else 2**53)
    faults = _faults_in(column[is_huge], "which is infinite or too large")
    notices.refuse(faults, "Correct it, or empty the cell.")
    if kind == "whole" and default_kind(column) != "whole":
        raise ValueError(f"{name!r} holds fractions, so its kind cannot be 'whole'. Use 'real'.")
    return column.astype(float) if kind == "real" and column.dtype.kind != "f" else column
