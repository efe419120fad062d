"""The text chapter's recorded run fits the chapter, and needs no model and no sentence pairs."""

import json
import linecache
import sys
from pathlib import Path

import pytest

from recourse_book import text
from recourse_book.publishing.parameters import declared
from recourse_book.publishing.source import read_notebook, tagged
from recourse_book.text.checkpoint import RECIPE
from recourse_book.text.fluency import MOST_DROP, MOST_SEAM
from recourse_book.text.sentiment import SENTIMENT_MODEL
from recourse_book.text.tuning import TUNING

CHAPTER = read_notebook(Path(__file__).parents[2] / "notebooks" / "text.ipynb")
RECORD = json.loads(Path(text.__file__).with_name("recorded_run.json").read_bytes())


@pytest.fixture
def replay(monkeypatch):
    """Run the chapter's cells, with one change to their code. Return what it said."""
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.delenv("RECOURSE_BOOK_CAD", raising=False)
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    said = []

    def display(shown, metadata=None):
        said.append(shown.data)

    monkeypatch.setattr("recourse_book.chapter.prose.display", display)

    def run(old="", new=""):
        assert any(old in cell.source for cell in CHAPTER.cells)
        names = {}
        for cell in CHAPTER.cells:
            if cell.cell_type == "code" and not tagged(cell, "install"):
                source = cell.source.replace(old, new)
                # As in a kernel, so that the chapter can read its functions' source.
                entry = len(source), None, source.splitlines(keepends=True), cell.id
                monkeypatch.setitem(linecache.cache, cell.id, entry)
                exec(compile(source, cell.id, "exec"), names)
        return "\n".join(said)

    return run


def test_the_record_was_made_with_todays_parameters_and_models():
    defaults = {name: each.default for name, each in declared("text", CHAPTER).items()}
    assert RECORD["parameters"] | {"text_afresh": False} == defaults
    assert RECORD["classifier"] == SENTIMENT_MODEL
    assert RECORD["training"]["recipe"] == RECIPE
    assert RECORD["tuning"] == {code: repr(tuning) for code, tuning in TUNING.items()}


def test_the_record_was_filtered_at_todays_limits():
    scores = RECORD["answers"]["fluency"].values()
    passed = [(drop, seam) for drop, seam, fluent in scores if fluent]
    assert MOST_DROP - 0.2 < max(drop for drop, _ in passed) <= MOST_DROP
    assert MOST_SEAM - 0.2 < max(seam for _, seam in passed) <= MOST_SEAM


def test_under_any_seed_the_whole_chapter_replays_bears_out_its_claims_and_says_so(replay):
    said = replay("seed = 0\n", "seed = 3\n")
    assert "This page replays the recorded run" in said
    assert "asked for another seed" in said
    assert "does not bear out" not in said


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('code="negation", n=5', 'code="negation", n=6'),
        ('pairs = load_pairs("train")', 'pairs = load_pairs("dev")'),
    ],
)
def test_a_chapter_that_asks_something_else_stops(replay, old, new):
    with pytest.raises(SystemExit):
        replay(old, new)
