"""From a user's own table to a data set."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recourse_book.data.constraints import Constraints, Lift, as_constraints
from recourse_book.data.dataset import Dataset, make_dataset
from recourse_book.data.feature import KINDS, Kind
from recourse_book.data.own_limits import with_own_limits
from recourse_book.data.tables.columns import (
    MISSING_MARKS,
    PLAIN_WHOLE,
    ColumnReader,
    as_category,
    as_quantity,
    is_mark,
    merge_spellings,
    stacked,
    why_unusable,
)
from recourse_book.data.tables.notices import (
    Notices,
    column_named,
    count,
    examples,
    find,
    key,
    meaning,
    option,
)
from recourse_book.data.tables.read import (
    MAX_COLUMNS,
    MAX_ROWS,
    ReadOptions,
    read_cells,
    require_within_limits,
)
from recourse_book.util.validation import require_choice, suggest

MAX_INPUT_CELLS = MAX_ROWS * MAX_COLUMNS  # a category costs a model one input a level
LEAST_OF_EACH = 5  # the fewest that leave one of each outcome among the test rows
FEW = 30
Columns = dict[str, pd.Series]


class _Rows(NamedTuple):
    """Rows that have an outcome. `cells` and `outcomes` keep the row numbers that messages give."""

    cells: pd.DataFrame
    outcomes: pd.Series
    labels: pd.Index
    reader: ColumnReader
    marks: list[str]  # the outcomes such as NA, whose rows were left out


def load_table(
    source: str | os.PathLike[str] | pd.DataFrame,
    *,
    target: str,
    favourable: Any,
    ignore: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    constraints: Constraints | Mapping[str, Any] | None = None,
    lift: Lift = (),
    seed: int = 0,
    test: str | os.PathLike[str] | pd.DataFrame | None = None,
    plain_names: Mapping[str, str] | None = None,
    **read_options: Any,
) -> Dataset:
    """Load a CSV, TSV, xlsx or Parquet file, or a DataFrame, which is never changed.

    Identifiers, dates, free text and rows with no outcome are left out. The result's `notices`
    say what was done, and a `UserWarning` repeats what was left out or merged. Its `constraints`
    freeze protected attributes, codes and dates, and keep advice from wild values. What cannot be
    read safely raises a `ValueError` that names the option to set.

    Args:
        source: A path or a DataFrame, with a row an applicant.
        target: The column of outcomes.
        favourable: The outcome that applicants want. If there are more than two outcomes, list
            those that count against in `unfavourable`. Rows with any other are left out.
        ignore: Columns to leave out.
        kinds: `{column: kind}`, where a kind is `real`, `whole`, `ordered` or `unordered`.
            It also keeps a column that would be left out.
        levels: `{column: [lowest, …, highest]}`, which makes the column an ordered category.
        constraints: Limits on all advice, beside those that the table itself shows.
        lift: The columns whose limits from the table are not wanted, or `True` for all.
        seed: Draws the split into training and test rows.
        test: Your own test rows, with the same columns. All of `source` is then for training.
        plain_names: `{column: the name that a reader sees}`.
        **read_options: `sep`, `encoding`, `sheet_name`, `skiprows`, `skipfooter`, `index_col`,
            `decimal`, `thousands`, `units`, `na_values`, `keep_default_na` and `unfavourable`.

    Examples:
        >>> import pandas as pd
        >>> import recourse_book as rb
        >>> loans = pd.DataFrame({"debt": [5, 9, 2, 7] * 5, "age": [31, 45, 60, 52] * 5})
        >>> loans["status"] = ["repaid", "default"] * 10
        >>> data = rb.load_table(loans, target="status", favourable="repaid")
        >>> data.constraints.frozen
        ('age',)
    """
    arguments = {name: value for name, value in locals().items() if name != "read_options"}
    options, notices = ReadOptions.from_keywords(read_options, source, test), Notices()
    train = _read_rows(source, target, favourable, options, notices)
    target = str(train.outcomes.name)
    names = [*train.cells, target, *filter(None, [options.index_col])]
    ignored = {column_named(name, names, "ignore") for name in _as_list(ignore)}
    given_kinds, given_levels = _overrides(kinds, levels, names)
    if both := sorted(ignored & {*given_kinds}):
        raise ValueError(f"{both[0]!r} is in ignore, and in kinds or levels. Keep one of them.")
    if target in {*ignored, *given_kinds}:
        raise ValueError(f"{target!r} is the target. Leave it out of ignore, kinds and levels.")
    if ignored:
        notices.note(f"Left out as asked: {examples(sorted(ignored), 20)}.")

    columns = _usable_columns(train, ignored, given_kinds)
    favourable = _match_favourable(train.outcomes, favourable, options, notices)
    rows = train
    if test is not None:
        own = replace(notices, prefix="In the test table: ")
        try:
            rows = _read_rows(test, target, favourable, options, own)
            columns, rows = _joined(train, rows, columns, ignored, given_kinds)
        except ValueError as error:
            raise ValueError(f"{own.prefix}{error}") from error
    against = [*rows.outcomes[rows.outcomes != favourable].unique(), *rows.marks]
    arguments |= read_options | {"unfavourable": against}
    data = make_dataset(
        _features(columns, given_kinds, given_levels, train.reader).set_axis(rows.labels),
        rows.outcomes.set_axis(rows.labels),
        favourable,
        seed=seed,
        kinds=given_kinds,
        levels=given_levels,
        plain_names=_plain_names(plain_names, names),
        n_test=len(rows.labels) - len(train.labels),
        title="your table" if isinstance(source, pd.DataFrame) else Path(source).name,
        reread=partial(load_table, **arguments) if rows.marks else None,
    )
    if len(data.features) * data.schema.width > MAX_INPUT_CELLS:
        raise ValueError(
            f"{len(data.features):,} rows of {data.schema.width:,} model inputs, one a level, are "
            f"past the limit of {MAX_INPUT_CELLS:,} values. Group levels, or use fewer rows."
        )
    declared = as_constraints(constraints)
    data = with_own_limits(data, declared, given_kinds, lift, train.reader.padded, notices)
    data = replace(data, constraints=data.limits(declared, lift))
    data.constraints.validate(data.schema)
    return replace(data, notices=notices.deliver())


def _read_rows(
    source: Any, target: str, favourable: Any, options: ReadOptions, notices: Notices
) -> _Rows:
    def without(rows: Any, why: str) -> pd.DataFrame:
        if len(labels := table.index[rows]):
            notices.warn(f"Left out {count(len(labels), 'row')} {why}: row {examples(labels)}.")
        return table[~rows] if len(labels) else table

    cells = read_cells(source, target, options, notices)
    table = cells.frame
    reader = ColumnReader(cells, options, notices, keep_spelling=isinstance(source, pd.DataFrame))
    _require_unique(table.index, "Call reset_index(drop=True) on the DataFrame first.")
    target = column_named(target, table.columns, "target", notices.urgent)
    table = without(_repeats_header(table, target), "repeating the header")
    outcomes = reader.read(table[target], "unordered")
    named = [favourable, *options.unfavourable]
    meanings = set(map(meaning, named))
    others = [value for value in outcomes.dropna().unique() if meaning(value) not in meanings]
    marks = [value for value in others if options.keep_default_na and is_mark(value, MISSING_MARKS)]
    unknown = (outcomes.isna() | outcomes.isin(marks)).to_numpy()
    if unknown.all():
        raise ValueError(f"The target {target!r} has no values. Name another column.")
    table = without(unknown, "with no outcome")
    if options.unfavourable:
        if not notices.prefix:  # a test table need not hold every outcome
            _require_outcomes(outcomes, named)
        is_other = outcomes.isin(others).to_numpy()
        left_out = examples(outcomes[is_other & ~unknown].drop_duplicates())
        table = without(is_other[~unknown], f"with the outcome {left_out}")
        unknown = unknown | is_other
    labels = reader.labels(table, pd.Index(np.flatnonzero(~unknown)))
    _require_unique(labels, "Give each row its own, in the column that index_col names.")
    if not cells.is_typed and labels.astype(str).str.fullmatch(PLAIN_WHOLE).all():
        labels = labels.astype("int64")
    used = [target, *filter(None, [options.index_col and find(options.index_col, table.columns)])]
    outcomes = merge_spellings(outcomes[~unknown], notices)
    return _Rows(table.drop(columns=used), outcomes, labels, reader, marks)


def _require_outcomes(outcomes: pd.Series, named: list[Any]) -> None:
    """Each of the favourable and the unfavourable values is in the target, and on one side."""
    classes = outcomes.dropna().drop_duplicates().tolist()
    held = set(map(meaning, classes))
    for value in named:
        if meaning(value) not in held:
            raise ValueError(
                f"The outcome {value!r} is not in the target {outcomes.name!r}, which holds "
                f"{examples(classes, 10)}. {suggest(value, classes)}"
            )
    if meaning(named[0]) in map(meaning, named[1:]):
        raise ValueError(f"{named[0]!r} is the favourable outcome. Take it out of unfavourable.")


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


def _usable_columns(rows: _Rows, ignored: set[str], kinds: dict[str, Kind]) -> Columns:
    """The columns that a model can use, as numbers or labels."""
    columns, notices = {}, rows.reader.notices
    for name, column in rows.cells.drop(columns=list(ignored), errors="ignore").items():
        kind, n_notices = kinds.get(name), len(notices.sentences)
        column = rows.reader.read(column, kind)
        if (kind is None or column.isna().all()) and (why := why_unusable(column)):
            del notices.sentences[n_notices:]
            keep = " To keep it, name its kind in kinds." if "looks like" in why else ""
            notices.warn(f"Left out the column {name!r}: {why}.{keep}")
        else:
            columns[name] = column
    if not columns:
        raise ValueError(" ".join(["No column is left to be a feature.", *notices.urgent]))
    rows.reader.refuse_totals_row(columns)
    return columns


def _match_favourable(
    outcomes: pd.Series, favourable: Any, options: ReadOptions, notices: Notices
) -> Any:
    """The favourable value as the column spells it, once the classes have proved usable."""
    name, counts = outcomes.name, outcomes.value_counts()
    classes = counts.index[counts > 0].tolist()
    if len(classes) < 2:
        raise ValueError(
            f"The target {name!r} has only one class, {examples(classes)}. A model needs rows "
            "with a favourable outcome, and rows without. If a mark such as 'None' is an outcome, "
            f"set {option(keep_default_na=False)}."
        )
    if (match := find(favourable, classes)) is None:
        raise ValueError(
            f"The favourable value {favourable!r} is not in the target {name!r}, which holds "
            f"{examples(classes, 10)}. {suggest(favourable, classes)}"
        )
    others = [label for label in classes if label != match]
    if len(others) > 1 and not options.unfavourable:
        raise ValueError(
            f"The target {name!r} has {len(classes):,} outcomes: {examples(classes, 10)}. Besides "
            f"{match!r}, each may count against an applicant, or not be settled yet. List those "
            f"that count against, as in {option(unfavourable=others[:10])}. Rows with any other "
            "are left out."
        )
    n_favourable = int((outcomes == match).sum())
    fewest = min(n_favourable, len(outcomes) - n_favourable)
    balance = f"The target {name!r} is {match!r} in {n_favourable:,} of {len(outcomes):,} rows"
    if fewest < LEAST_OF_EACH:
        raise ValueError(
            f"{balance}. Training and testing need at least {LEAST_OF_EACH} rows that are "
            f"favourable and {LEAST_OF_EACH} that are not. Add rows, or check the target."
        )
    if fewest < FEW:
        notices.note(f"{balance}. With so few of one outcome, scores will be unreliable.")
    return match


def _joined(
    train: _Rows, test: _Rows, columns: Columns, ignored: set[str], kinds: dict[str, Kind]
) -> tuple[Columns, _Rows]:
    """The training `columns`, outcomes and labels, each followed by the test table's."""
    require_within_limits(rows=len(train.cells) + len(test.cells))
    cells = test.cells.rename(columns=lambda name: find(name, train.cells.columns) or name)
    if odd := sorted({*cells.columns.symmetric_difference(train.cells.columns)} - ignored):
        raise ValueError(
            f"Only one of the two tables has the columns {examples(odd)}. Give both the same."
        )
    test.reader.trusts_points |= train.reader.trusts_points
    below = {}
    for name, above in columns.items():
        kind = kinds.get(name) or ("real" if above.dtype.kind in "iuf" else "unordered")
        below[name] = test.reader.read(cells[name], kind)
    test.reader.refuse_totals_row(below)
    labels = train.labels
    if labels.isin(test.labels).any():  # advice is for the test rows, so theirs stay
        if labels.dtype.kind in "iu" and test.labels.dtype.kind in "iu":
            labels = pd.RangeIndex(len(labels)) + int(max(labels.max(), test.labels.max())) + 1
        else:
            labels = pd.Index([f"train {label}" for label in labels])
        train.reader.notices.note(
            f"The two tables share labels, so the training rows are now {examples(labels, 3)}. "
            "The test rows keep theirs."
        )
    outcomes = stacked(train.outcomes, test.outcomes)
    if unseen := outcomes[~outcomes.isin(train.outcomes)].unique().tolist():
        raise ValueError(f"Only it has the outcomes {examples(unseen)}. Spell both tables' alike.")
    marks = train.marks + test.marks
    rows = train._replace(outcomes=outcomes, labels=labels.append(test.labels), marks=marks)
    return {name: stacked(above, below[name]) for name, above in columns.items()}, rows


def _features(
    columns: Columns, kinds: dict[str, Kind], levels: dict[str, list[Any]], reader: ColumnReader
) -> pd.DataFrame:
    """The columns, each fitted to its kind. `levels` takes the columns' own spellings."""
    features = {}
    for name, column in columns.items():
        kind = kinds.get(name)
        if kind in ("real", "whole") or (kind is None and column.dtype.kind in "iuf"):
            features[name] = as_quantity(column, kind, reader.notices)
        else:
            features[name], spelt = as_category(column, kind, levels.get(name), reader)
            levels |= {name: spelt} if spelt else {}
    if gaps := {name: n for name, column in features.items() if (n := column.isna().sum())}:
        where = ", ".join(f"{name!r} ({count(n, 'row')})" for name, n in gaps.items())
        reader.notices.note(f"Values are missing in {where}. Advice never changes a missing value.")
    if constant := [name for name, column in features.items() if column.nunique() == 1]:
        reader.notices.note(f"Advice cannot change a column with one value: {examples(constant)}.")
    return pd.DataFrame(features)


def _overrides(
    kinds: Any, levels: Any, names: list[str]
) -> tuple[dict[str, Kind], dict[str, list[Any]]]:
    """The user's kinds and levels, under the table's own column names."""
    kinds = _by_column("kinds", kinds, names, "{'age': 'whole'}")
    levels = _by_column("levels", levels, names, "{'grade': ['low', 'high']}")
    for kind in kinds.values():
        require_choice("kind", kind, KINDS)
    for name in levels:
        if kinds.setdefault(name, "ordered") in ("real", "whole"):
            raise ValueError(f"{name!r} has levels, so its kind cannot be {kinds[name]!r}.")
    return kinds, {name: _as_list(own) for name, own in levels.items()}


def _plain_names(given: Any, names: list[str]) -> dict[str, str]:
    given = _by_column("plain_names", given, names, "{'amt': 'Loan amount'}")
    if bad := [label for label in given.values() if not (isinstance(label, str) and label.strip())]:
        raise ValueError(f"plain_names must give each column some text, not {bad[0]!r}.")
    return given


def _by_column(role: str, given: Any, names: list[str], example: str) -> dict[str, Any]:
    pairs = _as_mapping(role, given, example).items()
    return {column_named(name, names, role): value for name, value in pairs}


def _as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _as_mapping(name: str, given: Any, example: str) -> Mapping[Any, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise ValueError(f"{name} must look like {example}, not {given!r}.")
    return given or {}
