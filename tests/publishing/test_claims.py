"""A claim says what was found, and a false or a missing one is caught."""

import numpy as np
import pytest
from claims import faults
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from recourse_book.chapter import claim

FIGURE = new_output("display_data", {"image/png": ""})
TABLE = new_output("display_data", {"text/html": "<div><table></table></div>"})
TRUE = new_output("display_data", {"text/markdown": "So."}, metadata={"claim": True})
FALSE = new_output("display_data", {"text/markdown": "Not so."}, metadata={"claim": False})


def faults_of(*cells):
    """A text is a Markdown cell, and a list the outputs of a code cell."""
    made = [
        new_markdown_cell(cell) if isinstance(cell, str) else new_code_cell(outputs=cell)
        for cell in cells
    ]
    return [fault.split(": ", 1)[1] for fault in faults(new_notebook(cells=made))]


@pytest.mark.parametrize(
    ("cost", "holds", "text"),
    [
        (0.25, True, "&#42;A&#42; is cheap. It costs 0.25."),
        (2, False, "**This run does not bear out the claim** “&#42;A&#42; is cheap.” It costs 2."),
        (np.nan, False, "“&#42;A&#42; is cheap.” It costs n/a."),
    ],
)
def test_a_claim_gives_the_finding_either_way_and_leaves_a_mark(monkeypatch, cost, holds, text):
    shown = []
    monkeypatch.setattr(
        "recourse_book.chapter.prose.display",
        lambda markdown, metadata: shown.append((markdown.data, metadata)),
    )
    claim(np.float64(cost) < 1, "{name} is cheap.", "It costs {cost:g}.", name="*A*", cost=cost)
    ((said, mark),) = shown
    assert said.endswith(text)
    assert mark["claim"] is holds


@pytest.mark.parametrize(
    "cells",
    [
        ([FIGURE], "Some prose.", [TRUE]),
        ([FIGURE], [TABLE, TRUE, TRUE]),
        ("#### Solution", [TRUE], "### Exercise 2"),
        ("#### Solution", [TABLE], [TRUE]),
    ],
)
def test_exhibits_and_solutions_with_true_claims_have_no_fault(cells):
    assert faults_of(*cells) == []


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        (([TABLE, FALSE],), "Not so."),
        (([FIGURE],), "an exhibit has no claim"),
        (([TABLE, TABLE, TRUE],), "an exhibit has no claim"),
        (([TRUE], [FIGURE]), "an exhibit has no claim"),
        (([FIGURE], "## Next", [TRUE]), "an exhibit has no claim"),
        (("#### Solution\n\nOn paper.", "### Exercise 2", [TRUE]), "a solution has no claim"),
    ],
)
def test_a_false_or_missing_claim_is_a_fault(cells, fault):
    assert faults_of(*cells) == [fault]


def test_a_claim_that_cannot_fail_is_a_fault():
    cells = [new_code_cell(f"claim({holds}, 'So.', '')") for holds in ("1 < 2", "cost < 2")]
    (fault,) = faults(new_notebook(cells=cells))
    assert fault.endswith("the claim of 1 < 2 cannot fail")
