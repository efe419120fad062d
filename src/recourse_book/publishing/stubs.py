"""A lab as students get it. nbgrader makes the same of these marks, but is only an extra."""

import re

from nbformat import NotebookNode

# A region that is never closed runs to the end of its cell, so that a slip leaks nothing.
_HIDDEN = re.compile(r"(?m)^.*BEGIN (HIDDEN TESTS|MARK SCHEME)(?s:.*?)(END \1.*\n?|\Z)")
_SOLUTION = re.compile(r"(?m)^([ \t]*).*BEGIN SOLUTION(?s:.*?)(END SOLUTION.*|\Z)")


def leave_stubs(lab: NotebookNode) -> None:
    """Put stubs in place of the solutions, and remove the hidden tests and all outputs."""
    for cell in lab.cells:
        stub = "YOUR ANSWER HERE"
        if cell.cell_type == "code":
            stub = r"\1# YOUR CODE HERE\n\1raise NotImplementedError()"
            cell.update(outputs=[], execution_count=None)
        is_answer = cell.metadata.get("nbgrader", {}).get("solution")
        if is_answer and not re.search("BEGIN SOLUTION|YOUR CODE HERE", cell.source):
            cell.source = "BEGIN SOLUTION"  # with no region marked, all of it is the solution
        cell.source = _SOLUTION.sub(stub, _HIDDEN.sub("", cell.source))
