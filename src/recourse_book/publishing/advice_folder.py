"""The folder that `advise` writes. A file in it is replaced only if it is as a run left it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from recourse_book.publishing.output import scratch_in
from recourse_book.publishing.record import checksum

RECORD = "run.json"
FILES = ("decisions.csv", "letters.html", "held.html", RECORD)  # replaced in this order


@contextmanager
def replacing(out: Path, source: Path) -> Iterator[Path]:
    """Yield a scratch folder. If the block succeeds, its files replace those in `out`."""
    if out.is_file():
        raise FileExistsError(f"{out} is a file. Give --out a folder.")
    is_new = not out.exists()
    try:
        with scratch_in(out, ".advising-", _finish_moving) as scratch:
            _require_unedited(out, source)
            yield scratch
            _require_unedited(out, source)  # somebody may have saved a file meanwhile
            if (out / RECORD).exists() and "written" not in _read_record(out):
                _set_aside(out)
            # Once the first file has moved, `_finish_moving` sees to the others, come what may.
            (scratch / FILES[0]).replace(out / FILES[0])
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()  # which succeeds only if the run wrote nothing


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    """Write `run.json` last, with the checksums by which the next run knows an edit."""
    written = {path.name: checksum(path) for path in sorted(folder.iterdir())}
    written[RECORD] = _digest(json.loads(json.dumps(record, default=str)))
    text = json.dumps({**record, "written": written}, indent=2, default=str)
    (folder / RECORD).write_text(text + "\n", encoding="utf-8")


def _read_record(out: Path) -> dict[str, Any]:
    """The last run's record. It is empty if there is none, or it is another program's."""
    with suppress(OSError, ValueError):
        record = json.loads((out / RECORD).read_bytes())
        if isinstance(record, dict) and {"cutoff", "file", "versions"} <= record.keys():
            return record
    return {}


def _digest(record: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record).encode()).hexdigest()


def _require_unedited(out: Path, source: Path) -> None:
    record = _read_record(out)
    written = record.pop("written", None)
    for path in (out / name for name in FILES):
        if not path.exists():
            continue
        if not record or path.is_dir() or path.resolve() == source.resolve():
            raise FileExistsError(f"{path} would be replaced. Move it, or choose another --out.")
        now = _digest(record) if path.name == RECORD else checksum(path)
        if written is not None and written.get(path.name) != now:
            raise FileExistsError(
                f"{path} has been edited since the last run, and would be replaced. Move it, or "
                "choose another --out."
            )


def _set_aside(out: Path) -> None:
    """Keep files whose record has no checksums, since nobody can tell if they were edited."""
    earlier = Path(mkdtemp(prefix="earlier-", dir=out))
    for name in FILES:
        if (out / name).exists():
            (out / name).rename(earlier / name)
    print(f"The last run's files may have been edited, so they are kept in {earlier}.")


def _finish_moving(scratch: Path) -> None:
    if (scratch / RECORD).exists() and not (scratch / FILES[0]).exists():
        for name in FILES:
            if (scratch / name).exists():
                (scratch / name).replace(scratch.parent / name)
