"""The decks, opened from disk as in a lecture room with no network, and on a phone."""

import re

import pytest

ROOM = {"width": 1280, "height": 720}
PHONE = {"width": 375, "height": 700}

# For each slide, how far its content reaches past the bottom, and what scrolls inside it.
OVERFLOW = """() => Reveal.getSlides().flatMap(slide => {
    const {h, v} = Reveal.getIndices(slide);
    Reveal.slide(h, v);
    const clipped = [...slide.querySelectorAll(".rb-table")].some(box =>
        box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1);
    const spills = slide.scrollHeight > 721 || slide.scrollWidth > 1281;
    return spills || clipped ? [slide.querySelector("h1, h2").textContent] : [];
})"""
# By slide, the smallest type on the screen: of words, of a formula's symbols, and within a figure.
# A figure comes with the size of its smallest type, in its own pixels.
SMALLEST = """() => Object.fromEntries(Reveal.getSlides().map(slide => {
    const {h, v} = Reveal.getIndices(slide);
    Reveal.slide(h, v);
    const hasText = (part) => [...part.childNodes].some(node => node.data?.trim());
    const sizes = [...slide.querySelectorAll("*"), ...document.querySelectorAll(".slide-number *")]
        .filter(part => part.checkVisibility() && !part.closest("mjx-assistive-mml"))
        .filter(part => hasText(part) || part.matches("mjx-c"))
        .map(part => parseFloat(getComputedStyle(part).fontSize) * Reveal.getScale());
    for (const figure of slide.querySelectorAll("img")) {
        const {width, height} = figure.getBoundingClientRect();
        const scale = Math.min(width / figure.naturalWidth, height / figure.naturalHeight);
        sizes.push(scale * figure.dataset.smallestType);
    }
    return [slide.querySelector("h1, h2").textContent, Math.min(...sizes)];
}))"""


def open_deck(page, site, number, screen):
    page.set_viewport_size(screen)
    page.route("http*://**", lambda route: route.abort())
    page.goto((site / "slides" / f"lecture-{number}.html").as_uri())
    page.evaluate("() => window.MathJax?.startup?.promise")
    page.evaluate("() => Promise.all([...document.images].map((image) => image.decode()))")


@pytest.fixture(params=[1, 2, 3])
def deck(request, site, page):
    open_deck(page, site, request.param, ROOM)
    page.wait_for_function("window.Reveal?.isReady()")
    return page


def test_the_guide_links_to_each_deck(site):
    guide = (site / "book" / "teaching.html").read_text(encoding="utf-8")
    assert all(f'href="../slides/lecture-{number}.html"' in guide for number in (1, 2, 3))


def test_a_deck_is_whole_and_every_slide_fits_and_can_be_read_from_the_back(errors, deck):
    assert deck.locator(".slides img").count() >= 4
    assert deck.locator(".slides table").count() >= 1
    assert deck.locator(".math mjx-container").count() >= 1
    assert "no such result" not in deck.locator(".slides").text_content()
    assert deck.evaluate("Reveal.getSlides().every(slide => Reveal.getSlideNotes(slide))")
    assert deck.evaluate(OVERFLOW) == []
    assert {title: size for title, size in deck.evaluate(SMALLEST).items() if not size >= 18} == {}
    assert errors == []


def test_an_answer_waits_for_a_key(page, site):
    open_deck(page, site, 1, ROOM)
    page.wait_for_function("window.Reveal?.isReady()")
    page.keyboard.press("Space")
    slides = page.locator(".slides")
    slides.get_by_text("want to be told?").wait_for()
    answer = slides.get_by_text("Why was I refused?")
    assert answer.is_hidden()
    page.keyboard.press("Space")
    answer.wait_for()


@pytest.mark.parametrize(("number", "mode"), [(1, "dark"), (2, "light"), (3, "dark")])
def test_a_phone_gets_a_page_to_read_in_its_own_colours(page, site, errors, number, mode):
    page.emulate_media(color_scheme=mode)
    open_deck(page, site, number, PHONE)
    assert page.locator("details > :not(summary):visible").count() == 0
    page.locator("details").evaluate_all("all => all.forEach((one) => (one.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    sizes = page.locator("p, td, .notes").evaluate_all(
        "all => all.map((e) => e.checkVisibility() && parseFloat(getComputedStyle(e).fontSize))"
    )
    assert min(sizes) >= 16
    paper, ink = (
        page.evaluate(f"+getComputedStyle(document.body).{colour}.match(/\\d+/)")
        for colour in ("backgroundColor", "color")
    )
    assert (ink - paper if mode == "dark" else paper - ink) > 180
    assert errors == []


@pytest.mark.long
def test_a_deck_prints_a_page_a_slide(deck):
    slides = deck.evaluate("Reveal.getTotalSlides()")
    deck.goto(deck.url.split("#")[0] + "?print-pdf")
    deck.wait_for_selector(".pdf-page")
    assert len(re.findall(rb"/Type /Page\b", deck.pdf(prefer_css_page_size=True))) == slides
