"""Finding things in the built book: by search, by the glossary, and on the reference pages."""

import inspect
import pkgutil
import re
from collections import Counter
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from recourse_book.publishing import recipes

ROOT = Path(__file__).parents[2]


def read(site, name):
    markup = re.search("<article.*</article>", (site / f"{name}.html").read_text("utf-8"), re.S)
    return BeautifulSoup(markup[0], "html.parser")


@pytest.fixture
def search(site, page, errors):
    """Type words into the search box, and get the links of the hits."""
    page.goto((site / "search.html").as_uri())

    def ask(words):
        box = page.locator("input[name=q]:visible").first
        box.fill(words)
        with page.expect_navigation():
            box.press("Enter")
        page.wait_for_selector(".search-summary:not(:empty)")
        return page.locator("ul.search a")

    yield ask
    assert errors == []


def test_no_page_has_an_id_twice(site):
    for path in [*site.glob("*.html"), *site.glob("book/*.html"), *site.glob("notebooks/*.html")]:
        ids = Counter(re.findall(r'<\w[^<>]*\sid="([^"]+)"', path.read_text("utf-8")))
        assert [name for name, count in ids.items() if count > 1] == [], path.name


def test_a_hit_in_a_solution_opens_that_solution(site, search, page):
    solution = read(site, "notebooks/wachter").select(".solution:has(section > p)")[-1]
    words = re.findall(r"\b[a-z]{4,}\b", " ".join(solution.select_one("section > p").strings))
    hit = search(" ".join(words[:8])).and_(page.locator(f"[href$='#{solution['id']}']"))
    expect(hit).to_contain_text("Solution to Exercise")
    with page.expect_navigation():
        hit.click()
    expect(page.locator(":target")).not_to_contain_class("toggle-hidden")
    expect(page.locator(":target section > p").first).to_be_in_viewport()


@pytest.mark.parametrize("words", ["show_table", "seed", "find_recourse"])
def test_no_hit_has_code_for_its_title(search, words):
    titles = search(words).all_inner_texts()
    assert len(titles) > 10
    assert [title for title in titles if re.search(r"=|\w\(|\n", title)] == []


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("recipes", "book/recipes.html#how-do-i"),
        ("how do I freeze a feature?", "book/recipes.html#freeze-a-feature"),
        ("offer a choice", "book/recipes.html#offer-a-choice"),
        ("cost", "notebooks/counterfactuals.html#the-smallest-change-that-would-do"),
        ("moves", "notebooks/wachter.html#one-loss-two-pulls"),
        ("cutoff", "notebooks/costs.html#the-lender-s-cut-off"),
        ("Wilson interval", "book/glossary.html#term-wilsons-interval"),
        ("bootstrap", "book/glossary.html#term-bootstrap"),
        ("revolving account", "book/glossary.html#term-revolving-account"),
        ("find_recourse", "book/api.html#recourse_book.find_recourse"),
    ],
)
def test_the_first_hit_is_the_place_that_is_about_the_words(search, words, first):
    assert search(words).first.get_attribute("href") == first


@pytest.mark.parametrize("words", ["max_changes", "letter", "own model"])
def test_a_recipe_is_among_the_first_hits_for_its_words_or_its_code(search, words):
    assert any(title.startswith("How do I… › …") for title in search(words).all_inner_texts()[:5])


def test_a_property_reads_on_the_api_page_as_its_docstring_does(site):
    entries = read(site, "book/api").select("dl.py.property:has(> dt[id])")
    assert len(entries) > 15
    for entry in entries:
        docstring = inspect.getdoc(pkgutil.resolve_name(entry.dt["id"])) or ""
        shown, written = (re.findall(r"\w+", text)[:8] for text in (entry.dd.text, docstring))
        assert shown == written, entry.dt["id"]


def test_every_recipe_shows_what_it_printed(site):
    programs = recipes.PROGRAM.findall((ROOT / recipes.PAGE).read_text("utf-8"))
    outputs = read(site, "book/recipes").select(".highlight-python + .rb-printed")
    assert len(outputs) == len(programs) > 15
    # pandas marks the columns that it leaves out with dots.
    assert [out.text for out in outputs if re.search(r"Empty DataFrame| \.\.\. ", out.text)] == []


def test_a_hit_that_is_only_in_folded_code_opens_that_cell(search, page):
    hit = search("subplots").and_(page.locator("[href^=notebooks]")).first
    with page.expect_navigation():
        hit.click()
    expect(page.locator(":target pre:visible", has_text="subplots").first).to_be_visible()


def test_no_field_is_described_by_pythons_own_placeholder(site):
    assert "Alias for field" not in read(site, "book/api").text
