"""The page of recipes: its programs as a notebook to run, and what they print put under them."""

import re
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from recourse_book.publishing.markup import directive

PAGE = "book/recipes.md"
# A page without this front matter may hold fragments that were never meant to run.
RUNS = "---\nrun: true\n"
PROGRAM = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def to_run(root: Path) -> dict[str, NotebookNode]:
    """The notebook by its page's path, or nothing if this book's recipes are not to be run."""
    text = (root / PAGE).read_text("utf-8") if (root / PAGE).exists() else ""
    cells = [new_code_cell(program) for program in PROGRAM.findall(text)]
    return {PAGE: new_notebook(cells=cells)} if text.startswith(RUNS) else {}


def show_outputs(page: Path, executed: NotebookNode) -> None:
    cells = iter(executed.cells)

    def with_output(program: re.Match[str]) -> str:
        printed = "".join(output.get("text", "") for output in next(cells).outputs)
        shown = directive("code-block", "text", f":class: rb-printed\n\n{printed.rstrip()}")
        return f"{program[0]}\n\n{shown}" if printed else program[0]

    page.write_text(PROGRAM.sub(with_output, page.read_text("utf-8")), "utf-8")
