"""Fill the decks in `book/slides/` with a build's own exhibits, for sphinx-revealjs."""

import html
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from nbformat import NotebookNode

from recourse_book.publishing.markup import directive

EXHIBIT = re.compile(r"^!\[\]\((\w+)#([\w-]+)\)$", re.MULTILINE)
MISSING = "*This build has no such result from the chapter `{}`.*"


def stage_slides(decks: Path, pages: Mapping[str, NotebookNode], folder: Path) -> None:
    """Copy the decks, and put what a cell showed in place of each `![](chapter#cell)`."""
    shutil.copytree(decks, folder)
    for deck in folder.glob("*.md"):
        text = EXHIBIT.sub(
            lambda found: _exhibit(pages.get(found[1]), found[2]) or MISSING.format(found[1]),
            deck.read_text(encoding="utf-8"),
        )
        deck.write_text(text, encoding="utf-8")


def names_of(cell: NotebookNode) -> tuple[str, str]:
    """A deck names a cell by its id, or by its figure's name."""
    return cell.id, cell.metadata.get("mystnb", {}).get("figure", {}).get("name", "")


def _exhibit(page: NotebookNode | None, name: str) -> str:
    shown = []
    for cell in (cell for cell in (page.cells if page else ()) if name in names_of(cell)):
        alt = html.escape(cell.metadata.get("mystnb", {}).get("image", {}).get("alt", ""))
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if "image/png" in data:
                size = output.metadata.get("smallest_type")
                source = f"data:image/png;base64,{data['image/png']}"
                shown.append(f'<img alt="{alt}" data-smallest-type="{size}" src="{source}">')
            elif "text/html" in data:
                shown.append(data["text/html"])
    return directive("raw", "html", shown[0]) if shown else ""
