"""One participant's answer file. The chapter on the user study documents its format.

All that scoring reads is a whole number or a code that starts with a letter, in ASCII, so that a
spreadsheet finds nothing to convert. The codes are part of the format: never change how they are
made without a new version.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.dataset import Dataset
from recourse_book.data.schema import Schema
from recourse_book.data.tables.notices import Notices, examples
from recourse_book.data.tables.read import ReadOptions, read_cells
from recourse_book.methods import METHODS

FORMAT = "recourse-answers-3"
# It has the same columns, but less followed from a move. `migration.py` says what.
SECOND_FORMAT = "recourse-answers-2"
# Its participants moved features, from which nothing followed. It has no column `reached`.
FIRST_FORMAT = "recourse-answers-1"
SAMPLE = Path(__file__).with_name("sample_answers_1.csv")
ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".gz")
MILLION = 1_000_000
MARKS = {"decrease": -1, "keep": 0, "increase": 1}
RATINGS = ["intuitive", "understandable"]
OF_FILE = ["format", "questionnaire", "table", "participant", "download"]
SHOWN = ["table", "explanation", "applicant", "probability", "column", "now", "advised", "reached"]
COLUMNS = [*OF_FILE, "position", *SHOWN[1:5], "feature", *SHOWN[5:], "mark", *RATINGS]
WHOLE = ["download", "position", *SHOWN[2:], *RATINGS]


class UnusableFileError(ValueError):
    """Why a file cannot be scored. `status` is `incomplete`, `damaged` or `foreign`."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def read_answer_file(path: Path) -> pd.DataFrame:
    """A complete file's rows, checked, with each explanation's `method` added."""
    if path.suffix.lower() in ARCHIVES:
        raise UnusableFileError("foreign", "It is an archive. Unpack it into the folder.")
    try:
        cells = read_cells(path, "questionnaire", ReadOptions(), Notices()).frame
    except (ValueError, OSError) as error:
        # The advice that follows the first sentence is about options that answers do not have.
        raise UnusableFileError(
            "damaged" if _has_our_header(path, error) else "foreign",
            f"It cannot be read as a table. {str(error).split('. ')[0].rstrip('.')}. If it holds "
            "answers, use the file as it was downloaded, or save it as “CSV UTF-8”.",
        ) from error
    cells = cells.rename(columns=lambda name: str(name).casefold())
    rows = cells.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell).strip().lower())
    rows = rows[_columns_to_read(rows)].copy()
    for name in rows:
        if (blank := rows[name] == "").any():
            raise UnusableFileError("incomplete", f"Row {blank.idxmax()} has no {name}.")
    for name in rows.columns.intersection(SHOWN[2:]):
        # Thousands separators are safe to drop here: the checksum would reveal a wrong reading.
        grouped = rows[name].str.fullmatch(r"-?[0-9]{1,3}([,.'\s\xa0][0-9]{3})+")
        rows[name] = rows[name].mask(grouped, rows[name].str.replace(r"[^-0-9]", "", regex=True))
    for name in rows.columns.intersection(WHOLE):
        _require(rows, name, rows[name].str.fullmatch(r"-?[0-9]{1,15}([.,]0+)?"), "a whole number")
        rows[name] = rows[name].str.replace(r"[.,].*", "", regex=True).astype("int64")
    for name in RATINGS:
        _require(rows, name, rows[name].between(1, 10), "from 1 to 10")
    _require(rows, "mark", rows["mark"].isin(MARKS), "increase, decrease or keep")
    for name in OF_FILE:
        _require(rows, name, rows[name] == rows[name].iloc[0], "the same in every row")
    for name in ["position", *RATINGS]:
        first = rows.groupby("explanation")[name].transform("first")
        _require(rows, name, rows[name] == first, "the same throughout an explanation")
    if (repeated := rows.duplicated(["explanation", "column"])).any():
        raise UnusableFileError("damaged", f"Row {repeated.idxmax()} repeats an earlier row.")
    if questionnaire_code(rows) != rows["questionnaire"].iloc[0]:
        raise UnusableFileError(
            "incomplete", "Rows are missing, or the record of what was shown has been edited."
        )
    rows["method"] = _methods(rows)
    return rows.sort_values(["explanation", "column"], ignore_index=True)


def format_of(rows: pd.DataFrame) -> str:
    """The format of a file's rows, or of those that a questionnaire is about to show."""
    if "reached" not in rows:
        return FIRST_FORMAT
    return str(rows["format"].iloc[0]) if "format" in rows else FORMAT


def table_code(data: Dataset) -> str:
    """Tells tables apart, by what no library's version can change."""
    return _code("t", data.schema.names, len(data.features), int(data.labels.sum()))


def explanation_code(table: str, applicant: int, method: str) -> str:
    """Hides the method from a participant. A scorer finds it by trying each method's name."""
    return _code("x", table, applicant, method)


def questionnaire_code(rows: pd.DataFrame) -> str:
    """A checksum of all that was shown, with which a file proves by itself that it is whole."""
    return _code("q", sorted(rows.filter(SHOWN).astype(str).to_numpy().tolist()))


def to_millionths(schema: Schema, numbers: np.ndarray) -> np.ndarray:
    """Each value's place in its training range, from 0 to a million; NaN where it is missing."""
    return np.rint(MILLION * (numbers - schema.minimum) / schema.scale)


def inert(text: str) -> str:
    """A name as one line of ASCII that no spreadsheet takes for a formula, number or date."""
    line = " ".join(text.split()).encode("unicode_escape").decode("ascii")
    return line if re.match("[A-Za-z]", line) else f"'{line}"


def _code(letter: str, *parts: Any) -> str:
    return f"{letter}-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]}"


def _has_our_header(path: Path, error: Exception) -> bool:
    """Whether a file that cannot be read was meant to hold answers."""
    if isinstance(error, OSError):
        return False
    with path.open("rb") as file:
        top = file.read(4096).replace(b"\0", b"").lower()  # UTF-16 pads ASCII with zeros
    return any(all(name.encode() in line for name in OF_FILE) for line in top.splitlines())


def _columns_to_read(rows: pd.DataFrame) -> list[str]:
    formats = {name for name in rows.get("format", ()) if name.startswith("recourse-answers-")}
    if formats.isdisjoint([FORMAT, SECOND_FORMAT, FIRST_FORMAT]):
        raise UnusableFileError(
            "foreign",
            f"Its format is {min(formats)!r}, and this release reads up to {FORMAT!r}. Upgrade."
            if formats
            else f"It is no answer file: it has no column 'format' that holds {FORMAT!r}.",
        )
    unread = ["feature", "reached"] if formats == {FIRST_FORMAT} else ["feature"]
    wanted = [name for name in COLUMNS if name not in unread]
    if absent := [name for name in wanted if name not in rows]:
        raise UnusableFileError("incomplete", f"It lacks the columns {examples(absent)}.")
    return wanted


def _require(rows: pd.DataFrame, name: str, sound: pd.Series, wanted: str) -> None:
    if not sound.all():
        faulty = rows[name][~sound.astype(bool)]
        found = examples(faulty.head(1).tolist())
        raise UnusableFileError(
            "damaged", f"Row {faulty.index[0]} has {name} {found}, which must be {wanted}."
        )


def _methods(rows: pd.DataFrame) -> pd.Series:
    known = {
        explanation_code(rows["table"].iloc[0], applicant, method): method
        for applicant in set(rows["applicant"].tolist())
        for method in METHODS
    }
    if not rows["explanation"].isin(known).all():
        raise UnusableFileError("foreign", "It shows a method that this package does not have.")
    return rows["explanation"].map(known)
