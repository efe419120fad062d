"""Print a built site as one book. `book.js` gathers its pages, and `book.css` lays them out."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from recourse_book.publishing import BuildError

if TYPE_CHECKING:
    from playwright.sync_api import Page

BROWSERS = "chromium chromium-browser google-chrome chrome"
# The first version that prints in a page's margins, where its number goes.
OLDEST = 131
NO_EXTRA = (
    "--pdf needs the extra `pdf`, and Chromium. In the checkout, run `make book PDF=1` or "
    "`pip install '.[pdf]'`."
)
NO_BROWSER = (
    f"--pdf needs Chromium or Chrome, version {OLDEST} or newer. Install it, as with `apt install "
    "chromium`. If it is not on PATH, set RECOURSE_BOOK_CHROMIUM to its path."
)
CONTENTS = '<nav class="bd-links'
LINK = '<a class="rb-pdf" href="{}book.pdf">The whole book as a PDF</a>'


@contextmanager
def chromium() -> Iterator["Page"]:
    """A tab that can print, and has no network. If there can be none, say what to install."""
    if not all(map(find_spec, ("playwright", "pypdf"))):
        raise BuildError(NO_EXTRA)
    from playwright.sync_api import Error, sync_playwright

    chosen = os.environ.get("RECOURSE_BOOK_CHROMIUM")
    path = next(filter(None, map(shutil.which, [chosen] if chosen else BROWSERS.split())), None)
    if not path:
        raise BuildError(NO_BROWSER)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=path, args=["--allow-file-access-from-files"]
            )
            if int(browser.version.split(".")[0]) < OLDEST:
                raise BuildError(NO_BROWSER)
            yield browser.new_page(offline=True)
        except Error as error:
            raise BuildError(f"{path} could not print the book: {error}") from error


def add_pdf(site: Path) -> None:
    """Write `book.pdf` in the site, and only then link to it from every page."""
    with chromium() as tab:
        from pypdf import PdfReader

        tab.goto(Path(__file__).with_name("book.html").as_uri())
        tab.evaluate("gather", (site / "index.html").resolve().as_uri())
        # CSS cannot ask on which page a link leads, so a first print finds that out.
        draft = PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True)))
        places = draft.named_destinations.items()
        tab.evaluate("number", {name: draft.get_destination_page_number(to) for name, to in places})
        tab.pdf(path=site / "book.pdf", prefer_css_page_size=True, outline=True, tagged=True)
    for page in site.rglob("*.html"):
        link = LINK.format("../" * len(page.relative_to(site).parent.parts))
        page.write_text(page.read_text("utf-8").replace(CONTENTS, link + CONTENTS), "utf-8")
