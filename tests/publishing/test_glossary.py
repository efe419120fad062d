"""Each link of the glossary leads to the section that explains its term."""

import re
from pathlib import Path

import pytest
from myst_parser.mdit_to_docutils.base import default_slugify

from recourse_book.publishing.search import English, explained_in
from recourse_book.publishing.source import Book

ROOT = Path(__file__).parents[2]
CHAPTERS = Book(ROOT).chapters
# The word that a section uses, where the glossary has a fuller name.
CALLED = {
    "Confidence level": "confidence",
    "Wachter": "loss",
    "Wachter's original": "loss",
    "Order": "orders",
}


def words_of(cell):
    caption = cell.metadata.get("mystnb", {}).get("figure", {}).get("caption", "")
    return cell.source if cell.cell_type == "markdown" else caption


def sections(page):
    cells = CHAPTERS[Path(page).name].cells
    prose = "\n".join(map(words_of, cells))
    parts = re.split(r"^(?=#{1,3} )", prose, flags=re.MULTILINE)[1:]
    return {default_slugify(part.split("\n")[0].lstrip("# ")): part for part in parts}


def stems(text):
    return {English({}).stem(word) for word in re.findall(r"[A-Za-z]{2,}", text.lower())}


@pytest.mark.parametrize(("term", "place"), explained_in(ROOT).items())
def test_a_term_is_in_the_section_that_it_links_to(term, place):
    chapter = sections(place[0])
    assert stems(CALLED.get(term, term)) <= stems(chapter[place[1]])
    # A chapter sets a term in italics where it defines it.
    in_italics = rf"(?<!\*)\*{re.escape(term)}s?\*(?!\*)"
    defining = [slug for slug, text in chapter.items() if re.search(in_italics, text, re.I)]
    assert not defining or place[1] in defining


def test_cost_links_to_its_formula():
    page, slug = explained_in(ROOT)["Cost"]
    assert "$$ (counterfactuals-cost)" in sections(page)[slug]
