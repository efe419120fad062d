"""The output folder: replaced all at once, and only where the files are a build's own."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from filelock import FileLock, Timeout

PRODUCTS = ("html", "results", "notebooks")
# In each product, the list of the files that the build wrote there.
MANIFEST = ".recourse-book"
BUILDING = ".building-"
# Given a scratch folder, it mends a replacement that was stopped halfway.
Mend = Callable[[Path], None]


def require_ours(out: Path) -> None:
    """Refuse a folder in which a product's name is taken by something that no build wrote."""
    if out.exists() and not out.is_dir():
        raise FileExistsError(f"{out} is a file. Give --out a folder.")
    for path in (out / name for name in PRODUCTS):
        ours = path.is_dir() and ((path / MANIFEST).exists() or not any(path.iterdir()))
        if path.is_symlink() or (path.exists() and not ours):
            raise FileExistsError(
                f"{path} was not written by a build, and would be replaced. "
                "Move it, or choose another folder with --out."
            )


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a scratch folder. If the block succeeds, the products in it replace those in `out`."""
    with scratch_in(out, BUILDING, _undo_unfinished_swap) as scratch:
        for product in PRODUCTS:
            (scratch / product).mkdir()
        yield scratch
        _clear_dead_runs(out, BUILDING, _undo_unfinished_swap)
        require_ours(out)
        for product in PRODUCTS:
            written = _files(scratch / product)
            (scratch / product / MANIFEST).write_text("\n".join(written), encoding="utf-8")
            _keep_other_files(out / product, scratch / product)
        _swap(out, scratch)


@contextmanager
def scratch_in(out: Path, prefix: str, mend: Mend) -> Iterator[Path]:
    """Yield a hidden folder in `out`, having cleared away those of runs that were killed."""
    scratch = out.resolve() / f"{prefix}{uuid4().hex[:8]}"
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise OSError(
            f"Nothing can be written in {out}: {error.strerror}. Choose another folder with --out."
        ) from error
    _clear_dead_runs(out, prefix, mend)
    with _owning(scratch, mend):
        scratch.mkdir()
        yield scratch


@contextmanager
def _owning(scratch: Path, mend: Mend) -> Iterator[None]:
    """Hold a scratch folder's lock, which the system frees if we are killed. Then remove both."""
    lock = scratch.with_name(f"{scratch.name}.lock")
    held = FileLock(lock).acquire(timeout=0)
    try:
        yield
    finally:
        with held:
            mend(scratch)
            shutil.rmtree(scratch, ignore_errors=True)
        lock.unlink(missing_ok=True)


def _clear_dead_runs(out: Path, prefix: str, mend: Mend) -> None:
    for scratch in out.glob(f"{prefix}*"):
        if scratch.is_dir() and not scratch.is_symlink():
            # The lock of a run that still runs, or is another user's, cannot be had.
            with suppress(Timeout, PermissionError), _owning(scratch, mend):
                pass


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _keep_other_files(old: Path, new: Path) -> None:
    """Carry over whatever the user has put among the last build's files."""
    if not (old / MANIFEST).exists():
        return
    ours = {MANIFEST, *(old / MANIFEST).read_text(encoding="utf-8").split("\n")}
    for name in set(_files(old)) - ours:
        if os.path.lexists(new / name):
            raise FileExistsError(
                f"{old / name} was not written by a build, and would be replaced. Move it."
            )
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, new / name, follow_symlinks=False)


def _swap(out: Path, scratch: Path) -> None:
    moves = [(out / name, scratch / f"last-{name}") for name in PRODUCTS if (out / name).exists()]
    moves += [(scratch / name, out / name) for name in PRODUCTS]
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.rename(source)
        raise


def _undo_unfinished_swap(scratch: Path) -> None:
    """Put back the last good build. A swap is unfinished until the last product has moved."""
    out = scratch.parent
    is_unfinished = (scratch / PRODUCTS[-1]).exists()
    for name in PRODUCTS:
        if (last := scratch / f"last-{name}").exists():
            if is_unfinished and not (scratch / name).exists() and (out / name).exists():
                (out / name).rename(scratch / name)
            if not (out / name).exists():
                last.rename(out / name)
