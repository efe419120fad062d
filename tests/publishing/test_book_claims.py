"""On the default build, every exhibit and solution has a claim, and every claim is true."""

import json
import os
from pathlib import Path

import nbformat
import pytest
from claims import ROOT, faults

from recourse_book.publishing.parameters import declared
from recourse_book.publishing.source import Book

CHAPTERS = Book(ROOT).chapters


@pytest.fixture(scope="module")
def default_build():
    """The folder that holds RECOURSE_BOOK_SITE, if it was built on HELOC with no parameter set."""
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if "RECOURSE_BOOK_SITE" not in os.environ:
        give_up("Claims are checked on a built book. Name its html/ in RECOURSE_BOOK_SITE.")
    out = Path(os.environ["RECOURSE_BOOK_SITE"]).resolve().parent
    record = json.loads((out / "results" / "run.json").read_bytes())
    is_default = all(
        record["parameters"].get(key, parameter.default) == parameter.default
        for name, notebook in CHAPTERS.items()
        for key, parameter in declared(name, notebook).items()
    )
    if not (is_default and record["data"]["name"] == "heloc"):
        give_up("Claims are checked on HELOC, with the default parameters.")
    return out


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_shows_what_it_claims(default_build, name):
    assert faults(nbformat.read(default_build / "notebooks" / f"{name}.ipynb", 4)) == []
