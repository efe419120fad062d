"""List the false and the missing claims of chapters, without compiling the site.

python tests/claims.py dice metrics -p dataset german    # run these chapters
python tests/claims.py _build/notebooks/*.ipynb          # read chapters that have been run
"""

import argparse
import ast
import os
import re
import sys
from pathlib import Path

import nbformat

from recourse_book.publishing.build import ONE_THREAD
from recourse_book.publishing.execute import execute
from recourse_book.publishing.markup import SOLUTION
from recourse_book.publishing.parameters import assign, declared
from recourse_book.publishing.source import Book, tagged

ROOT = Path(__file__).parents[1]
HEADING = re.compile(r"^#+ ", re.MULTILINE)
TABLE_OR_LETTER = re.compile(r"<table|rb-result")


def is_exhibit(output):
    """A figure, a table, a result or a letter. A page to play in a frame is none of these."""
    data = output.get("data", {})
    if any(kind.startswith("image/") for kind in data):
        return True
    html = data.get("text/html", "")
    return bool(TABLE_OR_LETTER.search(html)) and "<iframe" not in html


def claims_in(cell):
    return [output for output in cell.get("outputs", ()) if "claim" in output.get("metadata", {})]


def false_claims(notebook):
    return [
        f"{cell.id}: {output.data['text/markdown']}"
        for cell in notebook.cells
        for output in claims_in(cell)
        if not output.metadata.claim
    ]


def missing_claims(notebook):
    """Each exhibit needs a claim of its own, in its cell or after it, before the next heading.

    A solution needs at least one, whether or not it has an exhibit.
    """
    missing = []
    waiting = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and HEADING.search(cell.source):
            missing += waiting
            waiting = []
        if cell.source.startswith(SOLUTION):
            waiting.append(f"{cell.id}: a solution has no claim")
        for _ in filter(is_exhibit, cell.get("outputs", ())):
            # The claim on a solution's exhibit is also the solution's own.
            waiting = [what for what in waiting if "a solution" not in what]
            waiting.append(f"{cell.id}: an exhibit has no claim")
        waiting = waiting[len(claims_in(cell)) :]
    return missing + waiting


def idle_claims(notebook):
    """Claims that cannot fail, since their condition names nothing that was computed."""
    idle = []
    for cell in notebook.cells:
        if cell.cell_type != "code" or tagged(cell, "install"):
            continue
        for call in ast.walk(ast.parse(cell.source)):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "claim":
                condition = call.args[0]
                if not any(isinstance(node, ast.Name) for node in ast.walk(condition)):
                    idle.append(f"{cell.id}: the claim of {ast.unparse(condition)} cannot fail")
    return idle


def faults(notebook):
    return false_claims(notebook) + missing_claims(notebook) + idle_claims(notebook)


def run(names, given):
    """Execute chapters one after another, and keep them in _build/claims."""
    chapters = Book(ROOT).chapters
    values = assign(given, {name: declared(name, chapters[name]) for name in chapters})
    environment = {
        **os.environ,
        **ONE_THREAD,
        "RECOURSE_BOOK_QUIET": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    folder = ROOT / "_build" / "claims"
    folder.mkdir(parents=True, exist_ok=True)
    for done in execute({name: chapters[name] for name in names}, values, environment, jobs=1):
        nbformat.write(done.notebook, folder / f"{done.name}.ipynb")
        yield done.name, done.notebook


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("chapters", nargs="+", help="names to run, or executed notebooks to read")
    parser.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
    arguments = parser.parse_args()
    if arguments.chapters[0].endswith(".ipynb"):
        notebooks = ((Path(path).stem, nbformat.read(path, 4)) for path in arguments.chapters)
    else:
        notebooks = run(arguments.chapters, dict(arguments.p))
    n_faults = 0
    for name, notebook in notebooks:
        found = faults(notebook)
        n_claims = sum(len(claims_in(cell)) for cell in notebook.cells)
        print(f"{name}: {n_claims} claims, {len(found)} faults", *found, sep="\n  ", flush=True)
        n_faults += len(found)
    return n_faults > 0


if __name__ == "__main__":
    sys.exit(main())
