"""What the site's search needs to land on the right place, and to quote its prose."""

import re
from functools import cache
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import desc_signature
from sphinx.search.en import SearchEnglish

_TERM = re.compile(r"^\[(.+)\]\(\.\./(notebooks/\w+)\.ipynb#?(.*)\)\n:", re.MULTILINE)
# The ids that sphinx-exercise and sphinx-proof give to every box of a kind.
_SHARED = {"exercise-content", "solution-content", "proof-content", "proof"}


class English(SearchEnglish):
    @cache  # noqa: B019 (one instance lasts for the whole build)
    def stem(self, word: str) -> str:
        """UPS is not the plural of "up". `search.js` stems a query by the same rule."""
        return word.lower() if re.fullmatch("..s", word.lower()) else super().stem(word)


def explained_in(book: Path) -> dict[str, tuple[str, str]]:
    """The page, and the heading's slug, to which the glossary links each term."""
    glossary = book / "book" / "glossary.md"
    entries = _TERM.findall(glossary.read_text(encoding="utf-8")) if glossary.exists() else []
    return {term: (page, slug) for terms, page, slug in entries for term in terms.split(", ")}


def name_places(page: nodes.document) -> None:
    """Give each defined term an id, and number those that boxes share."""
    for number, node in enumerate(page.findall(nodes.Element)):
        if _SHARED.intersection(node["ids"]) and not node["names"]:  # a heading has a name
            node["ids"][0] += f"-{number}"
    for entry in page.findall(nodes.definition_list_item):
        name = nodes.make_id(f"term {entry[0].astext()}")
        if page.ids.setdefault(name, entry) is entry:
            entry[0]["ids"].append(name)


def places_of(page: nodes.document) -> list[dict[str, str]]:
    """Where a hit can land: each section, exercise, solution, defined term and documented name.

    Each has an `id`, a `title`, and its own `prose` and `code`, without that of places within it.
    """
    places: list[dict[str, str]] = []

    def read(node: nodes.Element, place: dict[str, str]) -> None:
        for child in node.children:
            if isinstance(child, nodes.title | nodes.term | desc_signature):
                if ids := node["ids"] or child["ids"]:
                    place = {"id": ids[0], "title": child.astext(), "prose": "", "code": ""}
                    places.append(place)
            elif isinstance(child, nodes.paragraph | nodes.caption):
                words = (part for part in child.children if not isinstance(part, nodes.raw))
                prose = "".join("…" if isinstance(w, nodes.math) else w.astext() for w in words)
                place["prose"] += f"{prose} "
            elif isinstance(child, nodes.literal_block):
                place["code"] += f"{child.astext()} "
            elif isinstance(child, nodes.Element):
                read(child, place)

    read(page, {"prose": "", "code": ""})
    return places
