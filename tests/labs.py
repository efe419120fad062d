"""Work the labs as a student would, without a kernel."""

from copy import deepcopy
from pathlib import Path

import numpy as np

from recourse_book.publishing.source import read_notebook, tagged

ROOT = Path(__file__).parents[1]
PATHS = {path.parent.name: path for path in sorted(ROOT.glob("notebooks/labs/*/*.ipynb"))}
LABS = {lab: read_notebook(path) for lab, path in PATHS.items()}


def role(cell, name):
    return cell.metadata.get("nbgrader", {}).get(name)


def cell_of(notebook, name):
    return next(cell for cell in notebook.cells if cell.id == name)


def as_student(notebook, student):
    notebook = deepcopy(notebook)
    cell_of(notebook, "id").source = f"student_id = {student!r}"
    return notebook


def typed(value):
    """An answer as it is typed from a calculator: to three places, or four if it is small."""
    return np.round(value, 3 if np.abs(value).max() > 0.1 else 4).tolist()


def work(notebook):
    """Run a lab, typing in its answers on paper. Return its names, and each failed cell's error."""
    names = {}
    errors = {}
    for cell in notebook.cells:
        if cell.cell_type == "code" and not tagged(cell, "figure"):
            try:
                exec(cell.source, names)
                if tagged(cell, "typed"):
                    names[cell.id] = typed(names[cell.id])
            except Exception as error:
                errors[cell.id] = error
    return names, errors


def on_paper(notebook):
    """The tasks whose answers are typed numbers. A cell's id is its variable's name."""
    return [cell.id for cell in notebook.cells if tagged(cell, "typed")]


def with_slip(notebook, task, right, wrong):
    notebook = deepcopy(notebook)
    cell = cell_of(notebook, task)
    assert right in cell.source
    cell.source = cell.source.replace(right, wrong)
    return notebook
