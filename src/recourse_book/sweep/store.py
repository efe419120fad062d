"""Finished cells on disk: a file each, named by a digest of all that decides its numbers."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd

from recourse_book.experiment import MEASURES
from recourse_book.experiment.paired import COMPARED

FORMAT = 2
FIGURES = [*MEASURES, *(f"{measure}_{end}" for measure in MEASURES for end in ("low", "high"))]
ROW = ["applicant", "status", *COMPARED]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, identity: str) -> dict[str, Any] | None:
        """The saved measures. A cell that is absent, damaged or of another format has none."""
        try:
            saved = json.loads(self._path(identity).read_bytes())
            matches = saved["format"] == FORMAT and saved["cell"] == json.loads(identity)
            return _checked(saved["measures"]) if matches else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def save(self, identity: str, measures: dict[str, Any]) -> None:
        saved = {"format": FORMAT, "cell": json.loads(identity), "measures": measures}
        with replacing(self._path(identity)) as partial:
            partial.write_text(json.dumps(saved), encoding="utf-8")

    def _path(self, identity: str) -> Path:
        return self.folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"


def _checked(saved: Any) -> dict[str, Any] | None:
    """The measures, if a cell could have given them. Any but validity may be NaN."""
    figures = {name: saved[name] for name in (*FIGURES, "seconds")}
    rows = pd.DataFrame(saved["rows"])[ROW].astype(dict.fromkeys(COMPARED, float))
    are_numbers = all(type(f) in (int, float) and abs(f) != inf for f in figures.values())
    is_sound = are_numbers and 0 <= figures["validity"] <= 1 and saved["applicants"] == len(rows)
    return {"applicants": len(rows), **figures, "rows": rows} if is_sound else None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes `path`'s place in one step, so that none is seen half."""
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
