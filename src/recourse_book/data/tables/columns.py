"""Give a column its type: numbers, labels, or something that a model cannot use."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from recourse_book.data.feature import default_kind, default_levels
from recourse_book.data.tables.notices import (
    Notices,
    column_named,
    count,
    examples,
    find,
    key,
    option,
    parameter,
    tidy,
)
from recourse_book.data.tables.read import TEXT, Cells, ReadOptions
from recourse_book.data.tables.words import says, words_in
from recourse_book.util.validation import suggest

MAX_LEVELS = 1_000
# Among numbers these mean "missing". Among labels a model may know them, so there they are kept.
UNKNOWN_MARKS = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?", "-", "–", ".")
MISSING_MARKS = (*UNKNOWN_MARKS, "none")
PLAIN_WHOLE = "(?:0|-?[1-9][0-9]{0,14})"
_CURRENCY = "[$¢£¤¥₠-₿]"
_DIGITS = r"[.,]?[0-9](?:[0-9.,' ]*[0-9])?"
# A number as people write it: with separators, brackets, a currency or a percent sign.
_DECORATED = (
    rf"[-+(<>~ ]*(?:[A-Z]{{0,2}}{_CURRENCY}|[A-Z]{{3}} |EUR|USD|GBP|CHF|(?:Rs|kr|Fr)\.?)?[-( ]*"
    rf"{_DIGITS}(?:[eE][-+]?[0-9]+)?"
    rf" ?(?:{_CURRENCY}|%)?[-+)]?"
)
_WITH_UNIT = rf"-?{_DIGITS} ?[^0-9]{{1,10}}"
_GROUPED = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # its mark could as well separate thousands
_CAUSES = {"thousands": "thousands separators", "units": "a currency sign or unit"}
_NOTATIONS = [(".", None), (",", None), (".", ","), (",", "."), (",", " "), (".", " "), (".", "'")]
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
        self.is_typed, self.notices, self.keep_spelling = cells.is_typed, notices, keep_spelling
        self.is_told = self.trusts_points = bool(options.decimal or options.thousands)
        self.takes_kinds = True
        self.padded: set[str] = set()
        if not self.trusts_points:
            self.trusts_points = _shows_decimal(cells.frame, ".")
            may_have_commas = not self.trusts_points and cells.separator not in (None, ",")
            if may_have_commas and _shows_decimal(cells.frame, ","):
                options = replace(options, decimal=",")
        self.options = options

    def read(self, column: pd.Series, kind: str | None = None) -> pd.Series:
        """The column as numbers where it holds numbers, and otherwise as labels."""
        _require_plain_cells(column)
        column = _blank_missing(column, self.options)
        is_declared = isinstance(column.dtype, pd.CategoricalDtype)
        wants_numbers, wants_labels = kind in ("real", "whole"), kind in ("ordered", "unordered")
        if column.isna().all():
            return pd.Series(np.nan, column.index, name=column.name) if wants_numbers else column
        if is_declared and wants_numbers:
            column = column.astype(object)
        elif is_declared or column.dtype.kind not in "OU":
            return column
        if wants_labels and self.keep_spelling:
            return column
        # The commonest sort of column needs none of the slower checks.
        is_file_text = not self.is_typed and column.dtype == TEXT
        if is_file_text and column.str.fullmatch(PLAIN_WHOLE, na=False).all():
            return column.astype("int64[pyarrow]").astype("int64")
        cells = column.dropna()
        if infer_dtype(cells) == "boolean":
            return column if self.keep_spelling else _as_booleans(column)
        text = _normalise(_as_text(cells))
        text = text[~text.str.lower().isin(MISSING_MARKS)]
        shown = None if self.is_told else _shown_notation(text, self.options)
        numbers, written = _parse(text, shown or self.options), text
        if cells.dtype == object:  # cells that are stored as numbers have no notation
            stored = cells.loc[text.index].map(_is_number).astype(bool)
            numbers[stored] = cells.loc[text.index][stored].astype(float)
            written = text[~stored]
        is_code = wants_labels and written.str.match("0[0-9]|[0-9]{16}").any()
        are_numbers = len(text) and numbers.notna().all() and not is_code
        if wants_numbers or are_numbers or (not kind and _is_meant_as_numbers(text, numbers)):
            self._refuse_unread(column, text[numbers.isna()], written)
            self._check_notation(column, written[numbers.notna()], is_shown=bool(shown))
            return self._as_numbers(column, numbers)
        return column if self.keep_spelling else _as_labels(column)

    def labels(self, table: pd.DataFrame, positions: pd.Index) -> pd.Index:
        """The rows' labels: the text of `index_col`, or the table's own, or their `positions`."""
        if self.options.index_col is None:
            return table.index if self.is_typed else positions
        column = table[column_named(self.options.index_col, table.columns, "index_col")]
        if not self.is_typed:
            column = _as_text(column).str.strip().replace("", None).astype(object)
        return pd.Index(column)

    def refuse_totals_row(self, columns: dict[str, pd.Series]) -> None:
        """Refuse a last row of sums. One column of a few small counts can add up by chance."""
        last = {name: c.iloc[-1] for name, c in columns.items() if pd.notna(c.iloc[-1])}
        signs = int(len(last) < len(columns) / 2 or any("total" in key(v) for v in last.values()))
        for name in (name for name in last if columns[name].dtype.kind in "iuf"):
            above = columns[name].iloc[:-1].dropna().to_numpy(dtype=float)
            could_be_added = np.count_nonzero(above) >= 5 and last[name] > np.abs(above).max()
            if could_be_added and np.isclose(float(last[name]), above.sum(), rtol=1e-4, atol=0):
                signs += 2 if above.min() >= 0 and np.unique(above[above > 100]).size >= 5 else 1
        if signs > 1:
            [row] = columns[name].index[-1:].tolist()
            remedy = "pass table.iloc[:-1]" if self.is_typed else f"set {option(skipfooter=1)}"
            fault = f"Row {row!r}, the last, holds the total of the rows above it."
            self.notices.refuse({row: fault}, f"To leave it out, {remedy}.")

    def _check_notation(self, column: pd.Series, written: pd.Series, *, is_shown: bool) -> None:
        pointed = written[written.str.contains(".", regex=False)]
        if not (is_shown or self.trusts_points) and pointed.str.fullmatch(_GROUPED).all():
            self.notices.refuse(
                faults_in(pointed.rename(column.name), "which can be read in two ways"),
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
        codes = _parse(pd.Series(self.options.na_values, dtype=TEXT), self.options)
        numbers = numbers.mask(numbers.isin(codes)).reindex(column.index).rename(column.name)
        is_whole = ((numbers == numbers.round()) & (numbers.abs() < 2**63)).all()
        return numbers.astype("int64") if is_whole else numbers

    def _refuse_unread(self, column: pd.Series, unread: pd.Series, written: pd.Series) -> None:
        if unread.empty:
            return
        name, value, remedy = str(column.name), unread.iloc[0], None
        if re.fullmatch(r"\(.*[0-9].*\)|.*[0-9]-", value):
            remedy = "Write a negative number with a minus sign before it."
        elif len(unread) > column.count() / 2 or unread.str.fullmatch(_DECORATED).all():
            remedy = _notation_remedy(written, self.options)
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


def faults_in(cells: pd.Series, why: str) -> dict[Any, str]:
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
        missing |= _as_text(column).str.strip().isin(["", *marks]).to_numpy()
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


def _shows_decimal(table: pd.DataFrame, mark: str) -> bool:
    """Whether some column of text holds a number in which this can only be the decimal mark."""
    for _, column in table.head(10_000).items():
        if column.dtype.kind in "OU":
            text = _as_text(column[[isinstance(cell, str) for cell in column]]).str.strip()
            marked = text[text.str.contains(mark, regex=False)]
            are_numbers = marked.str.fullmatch(f"[-+−]?[0-9]*[{mark}][0-9]+(?:[eE][-+]?[0-9]+)?")
            if are_numbers.all() and not marked.str.fullmatch(_GROUPED).all():
                return True
    return False


def _shown_notation(text: pd.Series, options: ReadOptions) -> ReadOptions | None:
    """The notation that a number with both marks settles, if it is the only one in the column."""
    shown = [
        replace(options, decimal=decimal, thousands=mark)
        for decimal, mark in _NOTATIONS
        if mark and text.str.contains(f"[0-9][{mark}][0-9]{{3}}[{decimal}][0-9]").any()
    ]
    return shown[0] if len(shown) == 1 else None


def _normalise(text: pd.Series) -> pd.Series:
    """Plain digits, signs and spaces in place of typographic ones."""
    if text.str.contains("[^ -~]").any():
        text = text.str.normalize("NFKC").str.replace("−", "-").str.replace("’", "'")
    return text.str.strip()


def _parse(text: pd.Series, options: ReadOptions) -> pd.Series:
    """The numbers in the options' notation, and NaN for everything else."""
    decimal = options.decimal or ("," if options.thousands == "." else ".")
    for unit in sorted(options.units, key=len, reverse=True):
        sign = re.escape(unit.strip()).replace("\\ ", " ")
        stop = r"\.?" if unit[-1:].isalpha() else ""  # Rs.100 is not a tenth
        text = text.str.replace(rf"^([-+]?){sign}{stop} ?| ?{sign}$", r"\1", regex=True)
    whole = "[0-9]+"
    if mark := options.thousands:
        whole += f"|[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{2,3}})*[{mark}][0-9]{{3}}"
    pattern = f"[-+]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    valid = text.str.fullmatch(f"(?:{pattern}|[-+]?(?i:inf|infinity))").to_numpy(dtype=bool)
    plain = text[valid].str.replace(mark, "") if mark else text[valid]
    numbers = np.full(len(text), np.nan)
    numbers[valid] = plain.str.replace(decimal, ".").astype("float64[pyarrow]")
    return pd.Series(numbers, index=text.index)


def _notation_remedy(text: pd.Series, options: ReadOptions) -> str | None:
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
        if needs and _parse(text, notation).notna().all():
            causes = _CAUSES | {"decimal": "decimal commas" if decimal == "," else "points"}
            has = " and ".join(causes[name] for name in needs)
            advice.append(f"If it has {has}, set {option(**needs)}.")
    return " ".join(dict.fromkeys(advice)) or None


def _is_meant_as_numbers(text: pd.Series, numbers: pd.Series) -> bool:
    if text.empty or _holds_dates(text):
        return False
    distinct = text.drop_duplicates()
    # Numbers share a few patterns. Codes, such as ticket numbers, have many.
    if distinct.str.replace("[-0-9.,' ]", "", regex=True).nunique() > 20:
        return False
    numeric = numbers.notna() | text.str.fullmatch(_DECORATED)
    if len(distinct) > 10:
        numeric |= text.str.fullmatch(_WITH_UNIT)
    return bool(numeric.mean() >= 0.5 or numeric.loc[distinct.index].mean() > 0.5)


def _is_number(cell: object) -> bool:
    return pd.api.types.is_number(cell) and not isinstance(cell, bool | np.bool_ | complex)


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.astype(TEXT)
    return column.astype(object).map(str, na_action="ignore").astype(TEXT)


def _as_booleans(column: pd.Series) -> pd.Series:
    return column.astype("boolean" if column.isna().any() else bool)


def _as_labels(column: pd.Series) -> pd.Series:
    text = _as_text(column)
    spellings = {label: tidy(label) for label in text.dropna().unique()}
    if {key(label) for label in spellings} <= {"true", "false"}:
        return _as_booleans(text.map({label: key(label) == "true" for label in spellings}))
    return text.astype(object).map(spellings)


def _holds_dates(text: pd.Series) -> bool:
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
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return None
    distinct = values.nunique()
    if column.dtype.kind in "iuf":
        is_named = _is_named_as_identifier(str(column.name), distinct, len(values))
        return "it looks like an identifier" if is_named and values.round().equals(values) else None
    text = values.head(1000).astype(object).map(str).astype("string[pyarrow]").str.strip()
    if _holds_dates(text):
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
    faults = faults_in(column[is_huge], "which is infinite or too large")
    notices.refuse(faults, "Correct it, or empty the cell.")
    if kind == "whole" and default_kind(column) != "whole":
        raise ValueError(f"{name!r} holds fractions, so its kind cannot be 'whole'. Use 'real'.")
    return column.astype(float) if kind == "real" and column.dtype.kind != "f" else column


def as_category(
    column: pd.Series, kind: str | None, levels: Sequence[Any] | None, reader: ColumnReader
) -> tuple[pd.Series, list[Any] | None]:
    """A column of labels, and the user's levels as the column spells them."""
    name, is_declared = column.name, isinstance(column.dtype, pd.CategoricalDtype)
    n_own = len(column.dtype.categories) if is_declared else column.nunique()
    if (n_levels := max(n_own, len(levels or ()))) > MAX_LEVELS:
        raise ValueError(
            f"{name!r} has {n_levels:,} levels, and the limit is "
            f"{MAX_LEVELS:,}. Group them, or set {parameter('ignore', [name])}."
        )
    are_distinct = len({key(level) for level in levels or ()}) == len(levels or ())
    if are_distinct and not reader.keep_spelling:
        column = merge_spellings(column, reader.notices)
    column = _with_one_gap(column, reader.notices) if column.dtype == object else column
    if levels is not None:
        return _with_levels(column, levels)
    if kind == "ordered" and column.dtype.kind not in "biuf" and default_kind(column) != "ordered":
        example = parameter("levels", {name: default_levels(column)[:10]})
        raise ValueError(
            f"The order of {name!r} is unknown. List it, lowest first, as in {example}."
        )
    if marks := [label for label in column.dropna().unique() if is_mark(label, MISSING_MARKS)]:
        never = ", which advice never proposes" if all(map(is_mark, marks)) else ""
        reader.notices.note(
            f"In {name!r}, {examples(marks)} was kept as a level{never}. If it means that the "
            f"value is missing, set {option(na_values=marks)}."
        )
    return column, None


def is_mark(label: Any, marks: Sequence[str] = UNKNOWN_MARKS) -> bool:
    return isinstance(label, str) and label.strip().lower() in marks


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
    if isinstance(column.dtype, pd.CategoricalDtype):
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
    name, present = column.name, column.dropna().drop_duplicates().tolist()
    matches = {value: find(value, levels) for value in present}
    if len(set(levels)) == len(levels) and (unseen := [v for v in present if matches[v] is None]):
        raise ValueError(
            f"{name!r} has the unseen category {unseen[0]!r}, which its levels lack. "
            f"Add it, or correct it. {suggest(unseen[0], levels)}"
        )
    spellings = {level: value for value, level in matches.items()}
    spelt = [spellings.get(level, level) for level in levels]
    if len(set(spelt)) < len(spelt) or len(spellings) < len(present):
        raise ValueError(f"The levels of {name!r} must name each label once, not {levels!r}.")
    if isinstance(column.dtype, pd.CategoricalDtype):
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
        spellings[value] = match if match is not None else str(value) if is_text else value
    values = [spellings.get(value, value) for value in column]
    return pd.Series(values, column.index, dtype=object, name=column.name)


def stacked(above: pd.Series, below: pd.Series) -> pd.Series:
    """One column of two, spelt as the upper is, and of its type where that holds the lower."""
    if above.dtype.kind not in "iuf":
        below = respelt(below, above.dropna().unique().tolist())
        if isinstance(above.dtype, pd.CategoricalDtype):
            new = [v for v in below.dropna().unique() if v not in above.cat.categories]
            if new and above.cat.ordered:
                raise ValueError(
                    f"The test table has {examples(new)} in {above.name!r}, whose order lacks it. "
                    "Add it to the training column's categories."
                )
            above = above.cat.add_categories(new)
    with suppress(ValueError, TypeError, OverflowError), np.errstate(all="ignore"):
        cast, gaps = below.astype(above.dtype), below.isna()
        if cast.isna().equals(gaps) and cast[~gaps].tolist() == below[~gaps].tolist():
            below = cast
    return pd.concat([above, below]).rename(above.name)
