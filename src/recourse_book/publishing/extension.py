"""The Sphinx extension that `_config.yml` loads: our markup, and repairs to the theme."""

import inspect
import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.util.docstrings import prepare_docstring
from sphinx.util.docutils import SphinxDirective

from recourse_book.publishing import source_pages
from recourse_book.publishing.markup import to_myst, to_standalone
from recourse_book.publishing.search import English, explained_in, name_places, places_of


class Methods(SphinxDirective):
    """`recourse-methods` documents every search in the table of methods."""

    def run(self) -> list[Any]:
        from recourse_book.methods import METHODS

        searches = dict.fromkeys(method.search for method in METHODS.values())
        lines = [f".. autofunction:: {search.__module__}.{search.__name__}" for search in searches]
        return self.parse_text_to_nodes("\n".join(lines))


def setup(app: Sphinx) -> dict[str, Any]:
    # Jupyter Book always loads Thebe. No page uses it, and its script logs an error in each.
    for listener in [each for event in app.events.listeners.values() for each in event]:
        if getattr(listener.handler, "__module__", "").startswith("sphinx_thebe"):
            app.disconnect(listener.id)
    app.registry.css_files[:] = [css for css in app.registry.css_files if "thebe" not in css[0]]
    app.add_directive("recourse-methods", Methods)
    app.add_search_language(English)
    app.add_css_file("reading.css", priority=700)
    app.add_js_file("reading.js", loading_method="defer")
    static = str(Path(__file__).with_name("static"))
    app.connect("config-inited", lambda app, config: config.html_static_path.append(static))
    app.connect("html-page-context", partial(_add_data, {}))
    app.connect("source-read", _read_chapter)
    app.connect("doctree-read", lambda app, doctree: name_places(doctree))
    app.connect("autodoc-process-docstring", _repair_docstring, priority=600)  # after Napoleon
    app.connect("html-page-context", _repair_markup)

    linked: set[str] = set()
    app.connect("doctree-read", partial(source_pages.add_links, linked))
    app.connect("html-collect-pages", partial(source_pages.pages, linked))
    return {"parallel_read_safe": False}


def _read_chapter(app: Sphinx, page: str, source: list[str]) -> None:
    if app.env.doc2path(page).endswith(".ipynb"):
        notebook = nbformat.reads(source[0], as_version=4)
        to_myst(page.rpartition("/")[2], notebook)
        source[0] = nbformat.writes(notebook)


def _add_data(
    places: dict[str, Any], app: Sphinx, page: str, template: str, context: Any, doctree: Any
) -> None:
    """Put in a page what its scripts need, since they can fetch nothing from disk."""
    data: dict[str, Any]
    if page == "search":  # which is written last
        terms = {}
        for term, (chapter, slug) in explained_in(Path(app.srcdir)).items():
            slugs = app.env.metadata.get(chapter, {}).get("myst_slugs", {})
            terms[term] = chapter, slugs[slug][1] if slug in slugs else ""
        name, data = "rb-search", {"terms": terms, "places": places}
        app.add_js_file("search.js", loading_method="defer")
    elif doctree:
        places[page] = places_of(doctree)
        path = Path(app.env.doc2path(page))
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".ipynb":
            notebook = nbformat.reads(text, as_version=4)
            to_standalone(notebook)
            text = nbformat.writes(notebook)
        name, data = "rb-source", {"name": path.name, "text": text}
    else:
        return
    body = json.dumps(data).replace("<", r"\u003c")
    app.add_js_file(None, body=body, id=name, type="application/json")


def _repair_docstring(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    if what == "property":
        # Napoleon has taken whatever stands before the first colon for a type.
        lines[:] = prepare_docstring(inspect.getdoc(obj) or "")
    # In our docstrings |Δ| is a size. Outside code, reStructuredText reads a substitution.
    lines[:] = [re.sub(r"(`[^`]*`)|\|", lambda found: found[1] or r"\|", line) for line in lines]


def _repair_markup(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    if page == "book/bibliography":
        # Docutils calls it a list, but not its entries items, as screen readers need.
        context["body"] = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')
    if page == "book/api":
        # Autodoc counts on smart dashes, which are off.
        context["body"] = context["body"].replace(" -- ", " – ")
