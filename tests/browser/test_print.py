"""The built book, printed: what a reader finds in book.pdf."""

import html
import re
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from recourse_book.publishing.printing import add_pdf
from recourse_book.publishing.source import Book, toc_pages

PAGES = ["index", *toc_pages(Book(Path(__file__).parents[2]).toc)]
POINTS_A_MM = 72 / 25.4
MARGIN, RIGHT_EDGE = 22 * POINTS_A_MM, (210 - 22) * POINTS_A_MM
WORD = re.compile(r'xMin="(\S+)" \S+ xMax="(\S+)" yMax="(\S+)">(.*)<')
Word = namedtuple("Word", "left right bottom text")


def letters(text):
    """Text without what the breaking of lines, or a ligature, may change."""
    return re.sub(r"[\W_]", "", text.replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff"))


@pytest.fixture(scope="module")
def printed(site, tmp_path_factory):
    """A copy of the site with its PDF, since other tests are reading the site itself."""
    if not shutil.which("pdftotext"):
        pytest.skip("Reading the PDF needs `pdftotext`, which comes with Poppler.")
    if (site / "book.pdf").exists():
        return site
    copy = shutil.copytree(site, tmp_path_factory.mktemp("print") / "a #1 site")
    add_pdf(copy)
    return copy


@pytest.fixture(scope="module")
def articles(printed):
    paths = (printed / f"{name}.html" for name in PAGES)
    markup = (re.search("<article.*</article>", path.read_text("utf-8"), re.S) for path in paths)
    return [BeautifulSoup(found[0], "html.parser") for found in markup]


@pytest.fixture(scope="module")
def pdf(printed):
    return PdfReader(printed / "book.pdf")


def poppler(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.fixture(scope="module")
def words(printed):
    """Each page's words, by its number."""
    pages = poppler("pdftotext", "-bbox", printed / "book.pdf", "-").split("<page ")[1:]
    return {number: list(words_on(page)) for number, page in enumerate(pages, start=1)}


def words_on(page):
    for left, right, bottom, text in WORD.findall(page):
        # MathJax draws a brace from a very large private glyph, which it clips.
        if not re.search("[\ue000-\uf8ff\u23aa]", text):
            yield Word(float(left), float(right), float(bottom), html.unescape(text))


@pytest.fixture(scope="module")
def texts(words):
    """Each page's text, line by line. Poppler's own layout loses its way beside a tall brace."""

    def text_of(page):
        lines = []
        for word in sorted(page, key=lambda word: word.bottom):
            if not lines or word.bottom > lines[-1][0].bottom + 4:
                lines.append([])
            lines[-1].append(word)
        return "\n".join(" ".join(word.text for word in sorted(line)) for line in lines)

    return {number: text_of(page) for number, page in words.items()}


@pytest.fixture(scope="module")
def bookmarks(pdf):
    def flat(items):
        for item in items:
            if isinstance(item, list):
                yield from flat(item)
            else:
                yield letters(item.title), pdf.get_destination_page_number(item) + 1

    return list(flat(pdf.outline))


@pytest.fixture(scope="module")
def links(pdf):
    """For each page, the numbers of the pages and the addresses to which its links lead."""
    places = pdf.named_destinations.items()
    pages = {name: pdf.get_destination_page_number(place) + 1 for name, place in places}
    found = {}
    for number, page in enumerate(pdf.pages, start=1):
        notes = [note.get_object() for note in page.get("/Annots", [])]
        found[number] = {pages[n["/Dest"]] if "/Dest" in n else n["/A"]["/URI"] for n in notes}
    return found


def test_every_page_of_the_site_is_bookmarked_in_order_and_is_in_the_contents(
    articles, bookmarks, texts, links
):
    front = dict(bookmarks)["AlgorithmicRecourse"]
    contents = letters("".join(texts[number] for number in range(2, front)))
    linked = set().union(*(links[number] for number in range(2, front)))
    remaining = iter(bookmarks)
    for heading in (h for article in articles for h in article.select("section > :is(h1, h2)")):
        if not heading.select(".math"):
            title = letters(heading.text)
            number = next((number for name, number in remaining if name == title), None)
            assert number, f"{title} has no bookmark"
            assert title in letters(texts[number])
            assert f"{title}{number}" in contents and number in linked


def test_every_page_but_the_cover_bears_its_number_and_none_is_blank(texts):
    for number, text in list(texts.items())[1:]:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        assert lines[-1] == str(number) and len(lines) > 2, number


def test_solutions_are_at_the_back_and_linked_both_ways(articles, bookmarks, texts, links):
    back = dict(bookmarks)["Solutions"]
    assert back > dict(bookmarks)["Bibliography"]

    def pointers(pattern):
        pages = ((number, re.findall(pattern, text, re.M)) for number, text in texts.items())
        return {name: (number, int(to)) for number, found in pages for name, to in found}

    exercises = pointers(r"^ *Exercise ([\d.]+) .*Solution: page +(\d+)")
    solutions = pointers(r"^ *Solution to Exercise ([\d.]+) .*Exercise: page +(\d+)")
    assert len(exercises) == sum(len(article.select(".solution")) for article in articles) > 50
    for name, (exercise, solution) in exercises.items():
        assert solutions[name] == (solution, exercise), name
        assert exercise < back <= solution
        assert solution in links[exercise] and exercise in links[solution]


def test_every_figure_and_formula_is_drawn(printed, articles, texts):
    rows = poppler("pdfimages", "-list", printed / "book.pdf").splitlines()
    drawn = [row for row in rows if row.split()[2:3] == ["image"]]
    assert len(drawn) == sum(len(article.select("img[src$='.png']")) for article in articles) > 20
    whole = "".join(texts.values())
    assert whole.count("∑") > 20
    raw = re.compile(r"\\(?:frac|sum|lambda|begin)\b")
    listings = "".join(code.text for page in articles for code in page.select(".highlight-latex"))
    assert raw.findall(whole) == raw.findall(listings)


def test_no_toggle_or_widget_is_left_and_no_link_leads_to_a_file(articles, texts, links):
    whole = "".join(texts.values())
    dead = r"(?:Show|Hide) the (?:code|param)|Scroll sideways|Undo all|\[source\]|page +NaN"
    assert re.findall(dead, whole) == []
    widgets = sum(len(article.select(".rb-widget")) for article in articles)
    assert whole.count("This part is interactive") == widgets > 0
    addresses = {to for page in links.values() for to in page if isinstance(to, str)}
    assert addresses and all(address.startswith("http") for address in addresses)


def test_nothing_runs_into_a_margin_and_the_pages_were_not_shrunk_to_fit(words):
    for number, page in words.items():
        assert [w for w in page if w.left < MARGIN - 2 or w.right > RIGHT_EDGE + 2] == [], number
    # The contents' page numbers stand at the right edge of the text.
    assert max(word.right for word in words[2]) == pytest.approx(RIGHT_EDGE, abs=2)


def test_the_site_links_to_the_pdf_only_where_there_is_one(site, printed):
    for name in [*PAGES, "search"]:
        for folder in (site, printed):
            page = folder / f"{name}.html"
            found = re.findall(r'href="([./]*book\.pdf)"', page.read_text("utf-8"))
            expected = [path.resolve() for path in folder.glob("book.pdf")]
            assert [(page.parent / link).resolve() for link in found] == expected
