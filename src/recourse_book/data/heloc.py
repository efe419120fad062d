"""FICO's home equity line of credit data, which the book may use but not redistribute."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pooch

from recourse_book.data.dataset import Dataset
from recourse_book.data.named import description
from recourse_book.util.environment import cache_folder, is_offline

OPENML_ID = 46932
URL = f"https://data.openml.org/datasets/0004/{OPENML_ID}/dataset_{OPENML_ID}.pq"
DOWNLOAD_SECONDS = 60
HELOC = description("heloc")
TARGET = HELOC.target
COLUMNS = [*HELOC.plain_names, TARGET]
N_ROWS = 10_459
# Of the values in sorted order, so that every faithful copy has it.
CONTENT_SHA256 = "3f676c65e0a2eb866c062261070749f2d112577ccd21f86c502ca909f7bae5b4"
REMEDY = (
    "Get heloc_dataset_v1.csv from FICO's Explainable Machine Learning Challenge, "
    "and set RECOURSE_BOOK_HELOC to its path."
)


class HelocUnavailableError(FileNotFoundError):
    """No copy of HELOC was named, cached or downloadable."""


def load_heloc(path: str | os.PathLike[str] | None = None, *, seed: int = 0) -> Dataset:
    """Load HELOC from `path`, `RECOURSE_BOOK_HELOC`, the cache or OpenML, in that order.

    The content is checked, and the rows are sorted before `seed` draws the split, so every copy
    gives the same results. A download that stalls for a minute is given up, and
    `RECOURSE_BOOK_OFFLINE=1` rules it out.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_heloc(seed=1)
        >>> [action.name for action in data.constraints.actions][:2]
        ['wait', 'clear_accounts']
    """
    cached = cache_folder() / "heloc.csv"
    named = path or os.environ.get("RECOURSE_BOOK_HELOC")
    if named or cached.exists():
        source = Path(named or cached).expanduser()
        if not source.is_file():
            raise FileNotFoundError(f"There is no HELOC file at {source}. {REMEDY}")
        table = _read(source, str(source))
    else:
        table = _download()
        cached.parent.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}.partial")
        table.to_csv(partial, index=False)
        partial.replace(cached)
    return HELOC.load(seed, table)


def _download() -> pd.DataFrame:
    if is_offline():
        raise HelocUnavailableError(
            f"HELOC is not on this computer, and an offline run may not download it. {REMEDY}"
        )
    if os.environ.get("RECOURSE_BOOK_QUIET") != "1":
        print("Downloading HELOC from OpenML", file=sys.stderr)
    downloader = pooch.HTTPDownloader(timeout=DOWNLOAD_SECONDS)
    try:
        with TemporaryDirectory() as folder:
            path = Path(folder, "heloc.parquet")
            downloader(URL, str(path), None)
            return _read(path, f"OpenML's data set {OPENML_ID}")
    except (OSError, ValueError) as error:
        why = str(error).removesuffix(f". {REMEDY}")
        raise HelocUnavailableError(
            f"HELOC is not on this computer, and OpenML did not supply it ({why}). {REMEDY}"
        ) from error


def _read(path: Path, source: str) -> pd.DataFrame:
    """The table in one order of rows and columns, once it has proved to be HELOC."""
    # FICO's own file needs no more than this, and the checksum rules out a misreading.
    with suppress(Exception):
        return _checked(pd.read_csv(path, nrows=N_ROWS + 1, low_memory=False))
    try:
        return _checked(_as_anyone_saved_it(path))
    except ValueError as error:
        raise ValueError(f"{source} is not HELOC: {error}. {REMEDY}") from error


def _as_anyone_saved_it(path: Path) -> pd.DataFrame:
    """A copy in any format that a user's table may have, and with its words in any case."""
    from recourse_book.data.tables.notices import Notices, key
    from recourse_book.data.tables.read import ReadOptions, read_cells

    try:
        table = read_cells(path, TARGET, ReadOptions(), Notices()).frame.rename(columns=key)
    except ValueError as error:
        raise ValueError("it cannot be read as a table") from error
    table = table.rename(columns={key(name): name for name in COLUMNS})
    if TARGET in table:
        table[TARGET] = table[TARGET].map(key).map({"bad": "Bad", "good": "Good"})
    return table


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    for name in COLUMNS:
        if name not in table:
            raise ValueError(f"it has no column {name!r}")
    if len(table) != N_ROWS:
        raise ValueError(f"it has {len(table):,} rows, not {N_ROWS:,}")
    values = table[COLUMNS].apply(pd.to_numeric, errors="coerce")
    values[TARGET] = table[TARGET].map({"Bad": 0, "Good": 1})
    if (values.astype(float) % 1 != 0).any(axis=None):
        raise ValueError("some values are neither whole numbers nor Good or Bad")
    values = values.astype("int64").sort_values(COLUMNS, ignore_index=True)
    if hashlib.sha256(values.to_numpy().astype("<i8").tobytes()).hexdigest() != CONTENT_SHA256:
        raise ValueError("its values differ from FICO's")
    values[TARGET] = values[TARGET].map({0: "Bad", 1: "Good"})
    return values
