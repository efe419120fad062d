"""From the API page to the source, with no network."""

import re
from functools import cache

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect


def test_every_name_links_to_the_line_that_defines_it(site):
    @cache
    def read(path):
        return BeautifulSoup((site / "book" / path).read_bytes(), "html.parser")

    signatures = read("api.html").select("dt.sig")
    assert len(signatures) > 150
    for signature in signatures:
        name = signature.select_one(".sig-name").text
        path, anchor = signature.select_one("a:has(.viewcode-link)")["href"].split("#")
        line = read(path).find(id=anchor)
        while line.text.lstrip().startswith("@"):
            line = line.find_next_sibling(id=True)
        starts = {"attribute": "class ", "data": f"{name} = "}
        start = starts.get(signature.parent["class"][1], rf"(def|class) {name}\b")
        assert re.match(start, line.text.lstrip()), name


@pytest.mark.parametrize("width", [375, 1280])
def test_a_link_lands_on_its_line_in_a_page_that_fits(site, page, errors, width):
    page.route("http*://**", lambda route: route.abort())
    page.emulate_media(reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 700})
    page.goto((site / "book" / "api.html").as_uri())
    page.locator("[id='recourse_book.Result.letter'] .viewcode-link").click()
    page.wait_for_url("**/_modules/*")
    expect(page.locator(":target")).to_contain_text("def letter(")
    expect(page.locator(":target")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert errors == []


def test_the_search_finds_no_source_page(site):
    assert "_modules" not in (site / "searchindex.js").read_text(encoding="utf-8")
