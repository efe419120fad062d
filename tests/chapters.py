"""Reach what a chapter defines for itself, so that it can be tested without running the chapter."""

import ast
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from recourse_book.publishing.source import read_notebook, tagged

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def imports_of(cells):
    """Every import statement of a chapter. The cell that installs the package has none of ours."""
    code = [c.source for c in cells if c.cell_type == "code" and not tagged(c, "install")]
    nodes = (node for source in code for node in ast.walk(ast.parse(source)))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


@cache
def defined_in(chapter):
    """The names that a chapter imports, and those of its cells that are tagged `definitions`."""
    cells = read_notebook(NOTEBOOKS / f"{chapter}.ipynb").cells
    names = {}
    for source in map(ast.unparse, imports_of(cells)):
        exec(source, names)
    for cell in cells:
        if tagged(cell, "definitions"):
            exec(cell.source, names)
    return SimpleNamespace(**names)
