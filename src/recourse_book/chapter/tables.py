"""Tables that outlast a chapter: those that it saves, and the record of the benchmarks."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from recourse_book.data.settings import BOOK_FOLDER
from recourse_book.data.writing import write_csv


def save_table(frame: pd.DataFrame, name: str) -> None:
    """Save a table among the build's results. Outside a build, nothing is written."""
    if folder := os.environ.get("RECOURSE_BOOK_RESULTS"):
        write_csv(frame, Path(folder) / name, index=False)


def benchmark_record() -> dict[str, Any]:
    """What `make bench` wrote."""
    return json.loads((BOOK_FOLDER / "benchmarks" / "speed.json").read_bytes())
