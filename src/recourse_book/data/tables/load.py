"""From a user's own table to a data set."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from recourse_book.data.constraints import Constraints, Lift, as_constraints
from recourse_book.data.dataset import Dataset, make_dataset
from recourse_book.data.feature import KINDS, Kind
from recourse_book.data.tables.categories import as_category, stacked
from recourse_book.data.tables.columns import ColumnReader, as_quantity
from recourse_book.data.tables.notices import Notices, as_list, column_named, count, examples, find
from recourse_book.data.tables.own_limits import with_own_limits
from recourse_book.data.tables.read import MAX_COLUMNS, MAX_ROWS, ReadOptions, require_within_limits
from recourse_book.data.tables.rows import Rows, match_favourable, read_rows
from recourse_book.data.tables.unusable import why_unusable
from recourse_book.util.validation import require_choice

MAX_INPUT_CELLS = MAX_ROWS * MAX_COLUMNS  # a category costs a model one input a level
Columns = dict[str, pd.Series]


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
    options = ReadOptions.from_keywords(read_options, source, test)
    notices = Notices()
    train = read_rows(source, target, favourable, options, notices)
    target = str(train.outcomes.name)
    names = [*train.cells, target, *as_list(options.index_col)]
    ignored = {column_named(name, names, "ignore") for name in as_list(ignore)}
    given_kinds, given_levels = _overrides(kinds, levels, names)
    both = ignored.intersection(given_kinds)
    if both:
        raise ValueError(f"{min(both)!r} is in ignore, and in kinds or levels. Keep one of them.")
    if target in {*ignored, *given_kinds}:
        raise ValueError(f"{target!r} is the target. Leave it out of ignore, kinds and levels.")
    if ignored:
        notices.note(f"Left out as asked: {examples(sorted(ignored), 20)}.")

    columns = _usable_columns(train, ignored, given_kinds)
    favourable = match_favourable(train, favourable)
    rows = train
    if test is not None:
        own = replace(notices, prefix="In the test table: ")
        try:
            rows = read_rows(test, target, favourable, options, own)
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
    data = with_own_limits(data, as_constraints(constraints), given_kinds, lift, train.reader)
    data.constraints.validate(data.schema)
    return replace(data, notices=notices.deliver())


def _usable_columns(rows: Rows, ignored: set[str], kinds: dict[str, Kind]) -> Columns:
    """The columns that a model can use, as numbers or labels."""
    columns = {}
    notices = rows.reader.notices
    for name, column in rows.cells.drop(columns=list(ignored), errors="ignore").items():
        kind = kinds.get(name)
        n_notices = len(notices.sentences)
        column = rows.reader.read(column, kind)
        why = why_unusable(column) if kind is None or column.isna().all() else None
        if why:
            del notices.sentences[n_notices:]
            keep = " To keep it, name its kind in kinds." if "looks like" in why else ""
            notices.warn(f"Left out the column {name!r}: {why}.{keep}")
        else:
            columns[name] = column
    if not columns:
        raise ValueError(" ".join(["No column is left to be a feature.", *notices.urgent]))
    rows.reader.refuse_totals_row(columns)
    return columns


def _joined(
    train: Rows, test: Rows, columns: Columns, ignored: set[str], kinds: dict[str, Kind]
) -> tuple[Columns, Rows]:
    """The training `columns`, outcomes and labels, each followed by the test table's."""
    require_within_limits(rows=len(train.cells) + len(test.cells))
    cells = test.cells.rename(columns=lambda name: find(name, train.cells.columns) or name)
    odd = sorted((set(cells) ^ set(train.cells)) - ignored)
    if odd:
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
    unseen = outcomes[~outcomes.isin(train.outcomes)].unique().tolist()
    if unseen:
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
            if spelt:
                levels[name] = spelt
    table = pd.DataFrame(features)
    gaps = table.isna().sum()
    where = ", ".join(f"{name!r} ({count(n, 'row')})" for name, n in gaps.items() if n)
    if where:
        reader.notices.note(f"Values are missing in {where}. Advice never changes a missing value.")
    constant = table.columns[table.nunique() == 1]
    if len(constant):
        reader.notices.note(f"Advice cannot change a column with one value: {examples(constant)}.")
    return table


def _overrides(
    given_kinds: object, given_levels: object, names: list[str]
) -> tuple[dict[str, Kind], dict[str, list[Any]]]:
    """The user's kinds and levels, under the table's own column names."""
    kinds = _by_column("kinds", given_kinds, names, "{'age': 'whole'}")
    levels = _by_column("levels", given_levels, names, "{'grade': ['low', 'high']}")
    for kind in kinds.values():
        require_choice("kind", kind, KINDS)
    for name in levels:
        if kinds.setdefault(name, "ordered") in ("real", "whole"):
            raise ValueError(f"{name!r} has levels, so its kind cannot be {kinds[name]!r}.")
    return kinds, {name: as_list(own) for name, own in levels.items()}


def _plain_names(given: object, names: list[str]) -> dict[str, str]:
    labels = _by_column("plain_names", given, names, "{'amt': 'Loan amount'}")
    for label in labels.values():
        if not (isinstance(label, str) and label.strip()):
            raise ValueError(f"plain_names must give each column some text, not {label!r}.")
    return labels


def _by_column(role: str, given: object, names: list[str], example: str) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise ValueError(f"{role} must look like {example}, not {given!r}.")
    return {column_named(name, names, role): value for name, value in given.items()}
