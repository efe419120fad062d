"""Turn a file into named columns of cells. What the cells mean is decided elsewhere."""

import codecs
import csv
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import pandas as pd
import pyarrow.csv
import pyarrow.parquet

from recourse_book.data.tables.notices import Notices, count, examples, find, key, option, tidy
from recourse_book.util.validation import require_choice, require_count

MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
TOP = 30  # the rows in which the header and the separator are looked for
TEXT = "string[pyarrow]"
SEPARATORS = "\t;,|"
# The options of layout that each sort of file takes. A DataFrame takes none.
LAYOUTS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], ("skiprows", "skipfooter", "sep", "encoding")),
    **dict.fromkeys([".xlsx", ".xlsm"], ("skiprows", "skipfooter", "sheet_name")),
    **dict.fromkeys([".parquet", ".pq"], ()),
}
_LAYOUT_REMEDY = (
    "Name every column, give every row as many fields, and quote a value that holds the "
    f"separator. For another separator, set {option(sep=';')}; for a title, skiprows; for a note "
    "at the end, skipfooter."
)


@dataclass(frozen=True)
class ReadOptions:
    """The names are those of pandas, where it has the option. The Tables page describes them."""

    sep: str | None = None
    encoding: str | None = None
    sheet_name: str | int | None = None
    skiprows: int = 0
    skipfooter: int = 0
    index_col: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    units: Sequence[str] = ()
    na_values: Sequence[str] = ()
    keep_default_na: bool = True
    unfavourable: Sequence[str] = ()

    @classmethod
    def from_keywords(cls, options: Mapping[str, Any], *sources: object) -> Self:
        """The options, if each is known, and each one of layout applies to one of the sources."""
        layouts = {name for s in sources for name in LAYOUTS.get(_suffix(s), ())}
        for name, value in options.items():
            require_choice("read option", name, [field.name for field in fields(cls)])
            is_layout = any(name in layout for layout in LAYOUTS.values())
            if sources and is_layout and name not in layouts and value != getattr(cls, name):
                raise ValueError(f"The option {name} does not apply to this table. Leave it out.")
        return cls(**options)

    def __post_init__(self) -> None:
        require_count("skiprows", self.skiprows, least=0)
        require_count("skipfooter", self.skipfooter, least=0)
        if self.sep == r"\t":  # as a shell delivers it
            object.__setattr__(self, "sep", "\t")
        if self.sep is not None and not re.fullmatch(r"[\x01-\t -!#-~]", str(self.sep)):
            raise ValueError(f"sep must be one character of ASCII, not {self.sep!r}.")
        require_choice("decimal mark", self.decimal, [None, ".", ","])
        require_choice("thousands separator", self.thousands, [None, ",", ".", " ", "'"])
        require_choice("keep_default_na", self.keep_default_na, [True, False])
        if self.thousands is not None and self.thousands == self.decimal:
            raise ValueError("decimal and thousands must be different marks.")
        for name in ("units", "na_values", "unfavourable"):
            given = getattr(self, name)
            if isinstance(given, Mapping):
                raise ValueError(f"{name} must be a list, and cannot differ by column.")
            values = given if isinstance(given, list | tuple | set) else [given]
            object.__setattr__(self, name, tuple(str(value) for value in values))


class Cells(NamedTuple):
    """What a source held."""

    frame: pd.DataFrame  # from text or a workbook, the index is the row's number in the file
    is_typed: bool = False  # whether the source has column types and an index of its own
    separator: str | None = None


def read_cells(source: object, wanted: str, options: ReadOptions, notices: Notices) -> Cells:
    """Read a DataFrame or a file. The column that is `wanted` shows the sheet and the header."""
    if isinstance(source, pd.DataFrame):
        return _typed(source, notices)
    if not isinstance(source, str | os.PathLike):
        raise ValueError(
            f"Expected a path or a pandas DataFrame, not {type(source).__name__}. For another "
            "library's frame, pass frame.to_pandas()."
        )
    path = Path(source).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path}. Check the path.")
    layout = LAYOUTS.get(_suffix(path))
    if layout is None:
        raise ValueError(f"Cannot read {path.name!r}. Save it as .csv, .tsv, .xlsx or .parquet.")
    if not layout:
        return _typed(_read_parquet(path), notices)
    if options.skipfooter:
        notices.note(f"Left out the last {count(options.skipfooter, 'row')}, as skipfooter asks.")
    if "sep" in layout:
        return _read_text(path, wanted, options, notices)
    return _read_workbook(path, wanted, options, notices)


def as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.astype(TEXT)
    return column.astype(object).map(str, na_action="ignore").astype(TEXT)


def require_within_limits(*, rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"The table is past the limit of {MAX_ROWS:,} rows. Use a sample of them.")
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS}. "
            "Save a copy with fewer."
        )


def _suffix(source: object) -> str:
    return Path(source).suffix.lower() if isinstance(source, str | os.PathLike) else ""


def _typed(table: pd.DataFrame, notices: Notices) -> Cells:
    require_within_limits(rows=len(table), columns=table.shape[1])
    if table.empty:
        raise ValueError("The table has no rows, or no columns.")
    if isinstance(table.columns, pd.MultiIndex):
        raise ValueError("The columns have several levels of names. Give each column one name.")
    renamed = [name for name in table.columns if not isinstance(name, str)]
    if renamed:
        notices.note(f"The column names {examples(renamed)} are now text, as {str(renamed[0])!r}.")
    table = table.rename(columns=str)
    _require_distinct(table.columns)
    return Cells(table, is_typed=True)


def _require_distinct(names: pd.Index) -> None:
    if names.has_duplicates:
        repeated = examples(names[names.duplicated()])
        raise ValueError(f"Duplicate column names: {repeated}. Give each column its own.")


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        require_within_limits(rows=pyarrow.parquet.read_metadata(path).num_rows)
        return pd.read_parquet(path)
    except pyarrow.ArrowException as error:
        raise ValueError(f"{path.name!r} is not readable Parquet ({error}).") from None


def _read_workbook(path: Path, wanted: str, options: ReadOptions, notices: Notices) -> Cells:
    def read(sheet: str, rows: int) -> pd.DataFrame:
        grid = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=rows)
        return grid.set_axis(grid.index + 1).iloc[options.skiprows :]

    try:
        with pd.ExcelFile(path, engine="openpyxl") as book:
            sheets = book.sheet_names
            asked = options.sheet_name
            if asked is None:
                shown = [s for s in sheets if book.book[s].sheet_state == "visible"]
                tops = {s: read(s, options.skiprows + TOP).to_numpy().flat for s in shown}
                chosen = [s for s in shown if key(wanted) in map(key, tops[s])] or shown
            else:
                chosen = [s for n, s in enumerate(sheets) if s == str(asked) or n == asked]
            if not chosen:
                raise ValueError(f"Unknown sheet_name {asked!r}. There are {examples(sheets)}.")
            others = [s for s in sheets if s != chosen[0]]
            if asked is None and others:
                notices.warn(
                    f"Only the sheet {chosen[0]!r} was read, and not {examples(others)}. "
                    f"To read another, set {option(sheet_name=others[0])}."
                )
            return Cells(_tabulate(read(chosen[0], 2 * MAX_ROWS), wanted, options, notices))
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(
            f"{path.name!r} is not a readable workbook ({error}). "
            "Save it again as .xlsx, with no password."
        ) from None


def _decode(path: Path, options: ReadOptions) -> str:
    """The text below `skiprows`. Its lines are counted first, which is far quicker than parsing."""
    with path.open("rb") as binary:
        is_utf16 = binary.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = str(options.encoding or ("utf-16" if is_utf16 else "utf-8"))
    try:
        with path.open(encoding=encoding) as file:
            filled = (line for line in file if line.strip(SEPARATORS + ' "\n'))
            require_within_limits(rows=sum(1 for _ in islice(filled, MAX_ROWS + 2 * TOP)) - TOP)
            file.seek(0)
            text = "".join(islice(file, options.skiprows, None)).removeprefix("\ufeff")
        if "\0" in text[:TOP]:
            raise UnicodeError
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}. Try 'utf-8' or 'cp1252'.") from None
    except UnicodeError:
        raise ValueError(
            f"{path.name!r} is not text in the {encoding} encoding. Save it as “CSV UTF-8”, or "
            f"name its encoding, such as {option(encoding='cp1252')}."
        ) from None
    return text


def _read_text(path: Path, wanted: str, options: ReadOptions, notices: Notices) -> Cells:
    text = _decode(path, options).rstrip("\n\x1a") + "\n"
    first = options.skiprows + 1
    top = [line[0] for line in islice(re.finditer(r".*\S.*", text), TOP)]

    def agreement(mark: str) -> tuple[int, int]:
        """How many of the top lines this separator splits alike, and into how many fields."""
        widths = Counter(re.sub('"[^"]*"', "", line).count(mark) + 1 for line in top)
        return max(((n, width) for width, n in widths.items() if width > 1), default=(0, 1))

    declared = re.match('"?sep=([\t -~])', text, re.IGNORECASE)
    separator = options.sep or (declared[1] if declared else None)
    separator = separator or max(SEPARATORS, key=lambda mark: agreement(mark)[0])
    width = agreement(separator)[1]
    require_within_limits(columns=width // 2)
    odd: dict[int, dict[int, str]] = {}

    def keep_aside(row: pyarrow.csv.InvalidRow) -> str:
        cells = next(csv.reader([row.text[:100_000]], delimiter=separator))
        odd[row.number + first - 1] = dict(enumerate(cells[: width + TOP]))
        return "skip"

    # All as text, since Arrow's own types would drop leading zeros and guess at gaps.
    names = [str(j) for j in range(width)]
    content = re.sub(f'{re.escape(separator)} +"', f'{separator}"', text).encode()
    grid = pyarrow.csv.read_csv(
        pyarrow.BufferReader(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=2**26, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.large_string())),
    ).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    numbers = pd.RangeIndex(first, first + len(grid) + len(odd))
    grid = grid.set_axis(numbers.difference(list(odd))).rename(columns=int)
    if odd:
        grid = pd.concat([grid, pd.DataFrame(odd.values(), list(odd), dtype=TEXT)]).sort_index()
    if len(grid) < text.count("\n"):  # an open quotation mark swallows the rows below it
        row = f"\n(?:[^\n]*?{re.escape(separator)}){{{max(width - 1, 1)}}}"
        swallows = grid.apply(lambda cells: cells.str.contains(row, na=False)).any(axis=1)
        if swallows.any():
            raise ValueError(
                f"Row {swallows.idxmax()} is not valid CSV. Look there for a stray quotation mark."
            )
    return Cells(_tabulate(grid, wanted, options, notices, is_text=True), separator=separator)


def _tabulate(
    grid: pd.DataFrame, wanted: str, options: ReadOptions, notices: Notices, is_text: bool = False
) -> pd.DataFrame:
    """The rows below the header that are not empty. In text, NA is a field that a row lacks."""
    filled = grid.astype(TEXT).apply(lambda cells: cells.fillna("").str.strip() != "").astype(bool)
    sizes = filled.sum(axis=1)
    sizes = sizes[sizes > 0].iloc[: -options.skipfooter or None]
    if len(sizes) < 2:
        raise ValueError("The file has no rows of data below a header. Check what was exported.")
    # A title is emptier than the header below it.
    top = sizes.iloc[:-1].head(TOP).cummax().drop_duplicates()
    named = [n for n in top.index if find(wanted, grid.loc[n].dropna().tolist()) is not None]
    header = next((n for n in named if top[n] >= top.max() - 1), (named or top.index)[0])
    titles = sizes.index[sizes.index < header].tolist()
    if titles:
        notices.note(f"The header is in row {header}. Left out above it: row {examples(titles)}.")
    body = sizes.index[sizes.index > header]
    names = {j: tidy(str(name)) for j, name in grid.loc[header].items() if filled.loc[header, j]}
    require_within_limits(rows=len(body), columns=len(names))
    grid = grid.loc[body]
    filled = filled.loc[body]
    last = max(names)
    faulty = filled.loc[:, last + 1 :].any(axis=1) | (grid[last].isna() & is_text)
    expected = f"the header in row {header} names {count(len(names), 'column')}"
    widths = grid[faulty].count(axis=1).items()
    notices.refuse(
        {row: f"Row {row} has {count(n, 'field')}, but {expected}." for row, n in widths},
        _LAYOUT_REMEDY,
    )
    used = [j for j in grid if j in names or filled[j][~faulty].any()]
    # One nameless first column is the row labels that pandas and R write.
    nameless = [j for j in used[1:] if j not in names]
    if nameless:
        raise ValueError(f"Column {nameless[0] + 1} has no name in row {header}. {_LAYOUT_REMEDY}")
    table = grid[used].set_axis([names.get(j, "Unnamed: 0") for j in used], axis="columns")
    _require_distinct(table.columns.map(key))
    return table
