"""What a reader does with the site on disk: searching, unfolding, enlarging and saving."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import nbformat
import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def visit(site, page, errors):
    """Open a page. Nothing that the test then does may cause an error."""
    yield lambda name, query="": page.goto((site / f"{name}.html").as_uri() + query)
    assert errors == []


def search(visit, page, words):
    visit("search", f"?q={quote(words)}")
    expect(page.locator(".search-summary")).to_contain_text("Search finished")
    return page.locator("ul.search a").evaluate_all(
        "links => links.map(a => a.getAttribute('href'))"
    )


@pytest.mark.parametrize(
    ("words", "chapter", "section"),
    [
        ("UPS", "preferences", "scoring-advice-against-an-order"),
        ("padding", "exact", "padding-a-weakness-of-ups"),
        ("special codes", "data", "values-that-are-not-quantities"),
        ("Ordered", "ordered", "the-search"),
        ("cut-off", "costs", "the-lender-s-cut-off"),
    ],
)
def test_a_search_for_a_term_leads_with_the_section_that_explains_it(
    visit, page, words, chapter, section
):
    assert search(visit, page, words)[0] == f"notebooks/{chapter}.html#{section}"


def test_any_search_lands_on_a_section_and_quotes_its_prose(visit, page):
    assert "notebooks/league.html#grace" in search(visit, page, "symmetrical uncertainty")
    assert all("#" in link for link in search(visit, page, "seed"))
    quotes = page.locator("ul.search p.context").all_inner_texts()
    assert len(quotes) > 10
    assert not [q for q in quotes if "Show the code" in q or "n_users = " in q or "\\" in q]


def test_a_link_of_the_glossary_lands_on_its_section(visit, page):
    visit("book/glossary")
    page.locator("dt").get_by_role("link", name="Padding").click()
    expect(page.locator("h2", has_text="Padding: a weakness")).to_be_in_viewport()


def test_a_search_for_ups_does_not_find_up(visit, page, site):
    for link in search(visit, page, "UPS"):
        assert "ups" in (site / link.split("#")[0]).read_text(encoding="utf-8").lower(), link
    assert search(visit, page, "violations") == search(visit, page, "violation")


def test_a_click_on_any_part_of_a_solutions_title_opens_or_closes_it(visit, page):
    visit("notebooks/wachter")
    solution = page.locator(".solution").nth(1)
    title = solution.locator(".admonition-title").first
    title.scroll_into_view_if_needed()
    expect(solution).to_contain_class("toggle-hidden")
    for part in (title.get_by_text("Exercise").last, title.locator("svg"), title):
        for shown in (True, False):
            part.click(force=True)
            expect(title.locator("button")).to_have_attribute("aria-expanded", str(shown).lower())
    # The solution spans its prose, its code and its claim, and stops before the next exercise.
    assert solution.locator(".cell").count() == 2
    assert solution.locator(".exercise").count() == 0


def test_a_figure_can_be_enlarged_on_a_phone(visit, page):
    page.set_viewport_size(PHONE)
    visit("notebooks/wachter")
    figure, enlarged = page.locator("figure img").first, page.locator("dialog img")
    for close in (page.get_by_role("button", name="Close").click, enlarged.click):
        figure.click()
        assert enlarged.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
        close()
        expect(enlarged).to_be_hidden()


def test_a_wide_table_says_on_a_phone_that_it_scrolls(visit, page):
    page.set_viewport_size(PHONE)
    visit("notebooks/results")
    expect(page.get_by_text("Scroll sideways").first).to_be_visible()


def test_a_wide_table_keeps_its_row_names_as_it_scrolls(visit, page):
    page.set_viewport_size(PHONE)
    visit("notebooks/league")
    table = page.locator(".rb-table", has_text="The open round").first
    expect(table).to_contain_class("rb-more-right")
    name, figure = table.locator("tbody th").first, table.locator("tbody td").first
    before = name.bounding_box()["x"], figure.bounding_box()["x"]
    table.evaluate("box => box.scrollTo(box.scrollWidth, 0)")
    assert name.bounding_box()["x"] == pytest.approx(before[0], abs=1)
    assert figure.bounding_box()["x"] < before[1] - 20


@pytest.mark.parametrize(
    ("toggle", "link"), [(".secondary-toggle", "Summary"), (".primary-toggle", "Wachter and")]
)
def test_a_drawer_closes_when_a_link_in_it_is_followed(visit, page, toggle, link):
    page.set_viewport_size(PHONE)
    visit("notebooks/wachter")
    page.locator(f"{toggle}:visible").click()
    page.locator("dialog[open] a", has_text=link).click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator(".bd-article :is(h1, h2)", has_text=link)).to_be_in_viewport()


def save_source(page, folder):
    page.get_by_label("Download this page").hover()
    with page.expect_download() as download:
        page.locator(".btn-download-source-button").click()
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def test_the_download_button_saves_a_page_of_prose(visit, page, tmp_path):
    visit("book/glossary")
    path = save_source(page, tmp_path)
    assert path.name == "glossary.md"
    assert path.read_text(encoding="utf-8").startswith("# Glossary")


def test_the_download_button_saves_a_notebook_that_runs(visit, page, tmp_path):
    visit("notebooks/counterfactuals")
    path = save_source(page, tmp_path)
    assert path.name == "counterfactuals.ipynb"
    saved, source = (nbformat.read(p, 4) for p in (path, ROOT / "notebooks" / path.name))
    assert [cell.id for cell in saved.cells] == [cell.id for cell in source.cells]
    prose = "\n".join(cell.source for cell in saved.cells if cell.cell_type == "markdown")
    assert prose.startswith(source.cells[0].source.splitlines()[0])
    assert r"\tag{2}" in prose
    assert not [mark for mark in ("counterfactuals-cost", ".bib", "../book") if mark in prose]
    command = [sys.executable, "-m", "papermill", path.name, "run.ipynb"]
    environment = os.environ | {"RECOURSE_BOOK_OFFLINE": "1"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "image/png" in (tmp_path / "run.ipynb").read_text(encoding="utf-8")
