"""The book's source files: where they are, what they hold, and copies of them."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import nbformat
from nbformat import NotebookNode
from yaml import SafeLoader

from recourse_book.data.settings import BOOK_FOLDER
from recourse_book.publishing.stubs import leave_stubs
from recourse_book.util.plain_yaml import read_yaml

FILES = ("_config.yml", "_toc.yml", "index.md", "CHANGELOG.md", "nbgrader_config.py")
FOLDERS = ("book", "notebooks")


def holds_book(folder: Path) -> bool:
    """Whether this is our book, and not just any Jupyter Book: ours loads our extension."""
    config = folder / "_config.yml"
    return config.is_file() and b"recourse_book" in config.read_bytes()


def tagged(cell: NotebookNode, *tags: str) -> bool:
    """Whether a cell has any of these tags."""
    return not set(tags).isdisjoint(cell.metadata.get("tags", ()))


def read_notebook(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a notebook: {error}") from error


def toc_pages(entry: Any) -> Iterator[str]:
    """The pages under an entry of the table of contents, in order, without their suffixes."""
    if isinstance(entry, dict):
        if "file" in entry:
            yield entry["file"].removesuffix(".md").removesuffix(".ipynb")
        entry = list(entry.values())
    if isinstance(entry, list):
        for child in entry:
            yield from toc_pages(child)


@dataclass(frozen=True)
class Book:
    """A folder that holds the book's sources."""

    root: Path

    @classmethod
    def find(cls, *, here: bool = True) -> Self:
        """The current folder's book, or else the package's: in its wheel, or in its checkout."""
        for folder in [Path.cwd()] * here + [BOOK_FOLDER]:
            if holds_book(folder):
                return cls(folder.resolve())
        raise FileNotFoundError("The book's pages are missing. Install the package again.")

    @cached_property
    def toc(self) -> dict[str, Any]:
        return read_yaml(self.root / "_toc.yml", SafeLoader)

    @property
    def config(self) -> dict[str, Any]:
        """Jupyter Book's settings, read afresh and as it reads them."""
        return read_yaml(self.root / "_config.yml", SafeLoader)

    @cached_property
    def chapters(self) -> dict[str, NotebookNode]:
        """The notebooks in the table of contents, by name and in the book's order."""
        paths = [self.root / f"{page}.ipynb" for page in toc_pages(self.toc)]
        return {
            path.stem: read_notebook(path)
            for path in paths
            if path.parent == self.root / "notebooks" and path.exists()
        }

    @cached_property
    def missing_pages(self) -> list[str]:
        """What the table of contents lists and the folder lacks, such as a deleted chapter."""
        return [
            page
            for page in toc_pages(self.toc)
            if not any((self.root / f"{page}{suffix}").exists() for suffix in (".md", ".ipynb"))
        ]

    def files(self) -> list[Path]:
        """Every source file, relative to the root."""
        found = [path for folder in FOLDERS for path in sorted((self.root / folder).rglob("*"))]
        names = [path.relative_to(self.root) for path in found if path.is_file()]
        return [Path(name) for name in FILES if (self.root / name).exists()] + [
            name for name in names if not any(part.startswith((".", "__")) for part in name.parts)
        ]

    def copy_to(self, folder: Path, *, student: bool = False) -> None:
        """Copy the sources, unless that would replace a file. Students get no solutions."""
        names = self.files()
        for name in names:
            target = folder / name
            taken = [path for path in target.parents if path.is_file()]
            if taken or target.exists() or target.is_symlink():
                raise FileExistsError(
                    f"{taken[0] if taken else target} is in the way, so nothing was written. "
                    "Choose a new or empty folder."
                )
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if student and name.suffix == ".ipynb":
                notebook = read_notebook(self.root / name)
                notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "solution")]
                if any("nbgrader" in cell.metadata for cell in notebook.cells):
                    leave_stubs(notebook)
                nbformat.write(notebook, folder / name)
            else:
                shutil.copyfile(self.root / name, folder / name)
