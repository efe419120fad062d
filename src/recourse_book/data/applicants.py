"""A file of applicants, who have a data set's features but no outcome yet."""

import os
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from recourse_book.data.dataset import Dataset
from recourse_book.data.tables.categories import respelt
from recourse_book.data.tables.columns import ColumnReader, as_quantity
from recourse_book.data.tables.notices import Notices, column_named, is_mark
from recourse_book.data.tables.read import ReadOptions, read_cells

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


class Batch(NamedTuple):
    """A file of applicants, of which some rows may be unreadable.

    Attributes:
        applicants: The rows that could be read, as `read_applicants` gives them.
        problems: For every row of the file, in order and by its label, why it could not be read,
            or "". A label may be missing or repeated here, which is itself a problem.
    """

    applicants: pd.DataFrame
    problems: pd.Series


def read_applicants(source: Source, data: Dataset, **read_options: Any) -> pd.DataFrame:
    """Read applicants who have a data set's features, but need no outcome.

    Names and labels are spelt as `data` spells them, and other columns are left out. A fraction,
    a gap or a new category is kept, for the model to judge. The read options are those of
    `load_table`, and a file's `index_col` stays text. `attrs["notices"]` says what was done.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> today = data.test.head(2).rename(columns=str.upper).assign(ref=["A1", "A2"])
        >>> people = rb.read_applicants(today, data, index_col="ref")
        >>> people.index.tolist(), people.columns[0]
        (['A1', 'A2'], 'checking_account')
    """
    notices = Notices()
    applicants = _read(source, data, read_options, notices)[0].applicants
    applicants.attrs["notices"] = notices.deliver()
    return applicants


def read_batch(source: Source, data: Dataset, **read_options: Any) -> Batch:
    """`read_applicants`, but a faulty row is set aside. Only a fault of the whole file raises."""
    notices = Notices(problems={})
    batch, _ = _read(source, data, read_options, notices)
    batch.applicants.attrs["notices"] = notices.deliver()
    return batch


def read_day(file: Source, data: Dataset, **read_options: Any) -> tuple[Batch, pd.DataFrame]:
    """`read_batch` with no warning, and every row with all its columns, for a letter to quote."""
    notices = Notices(problems={})
    batch, rows = _read(file, data, read_options, notices)
    batch.applicants.attrs["notices"] = notices.sentences
    return batch, rows


def _read(
    source: Source, data: Dataset, read_options: dict[str, Any], notices: Notices
) -> tuple[Batch, pd.DataFrame]:
    options = ReadOptions.from_keywords(read_options, source)
    cells = read_cells(source, data.schema.names[0], options, notices)
    table = cells.frame
    reader = ColumnReader(cells, options, notices)
    labels = reader.labels(table, pd.RangeIndex(len(table)))
    if isinstance(labels, pd.MultiIndex):
        raise ValueError("Every applicant needs one plain label. Call reset_index() first.")
    if not table.index.is_unique:
        table = table.reset_index(drop=True)
    _refuse_labels(pd.Series(labels, table.index), notices)
    reader.takes_kinds = False
    shows_points = reader.trusts_points
    columns = {}
    for feature in data.schema:
        name = column_named(feature.name, table.columns, "the applicants' file", notices.urgent)
        reader.trusts_points = shows_points or (feature.kind == "real" and feature.maximum < 1000)
        if feature.is_category:
            column = respelt(reader.read(table[name], "unordered"), feature.levels)
            gaps = [is_mark(label) and label not in feature.levels for label in column]
            columns[feature.name] = column.mask(np.array(gaps))
        else:
            columns[feature.name] = as_quantity(reader.read(table[name], "real"), None, notices)
    reader.refuse_totals_row(columns)
    rows = pd.DataFrame(columns)
    blank = {row: f"Row {row!r} holds no feature." for row in rows.index[rows.isna().all(axis=1)]}
    notices.refuse(blank, "Fill it in, or delete it.")
    problems = pd.Series([(notices.problems or {}).get(row, "") for row in table.index], labels)
    return Batch(rows.set_axis(labels)[problems.to_numpy() == ""], problems), table.assign(
        **columns
    )


def _refuse_labels(labels: pd.Series, notices: Notices) -> None:
    """Every row with a shared label is refused, since a letter could go to the wrong person."""
    faults = {
        row: f"Row {row!r} "
        + ("has no label." if pd.isna(label) else f"shares the label {label!r}.")
        for row, label in labels[labels.isna() | labels.duplicated(keep=False)].items()
    }
    notices.refuse(faults, "Give each row its own, in the index or the column of index_col.")
