"""The Markdown that pages include from `_generated/`."""

import html
import json
from collections.abc import Mapping
from dataclasses import fields

from nbformat import NotebookNode

from recourse_book.data.settings import Settings
from recourse_book.publishing.markup import directive
from recourse_book.publishing.parameters import declared
from recourse_book.publishing.source import tagged

NO_HEADLINE = """\
```{note}
This build left out the results chapter, which computes the table that belongs here.
A plain `recourse-book build` runs it.
```
"""


def headline(pages: Mapping[str, NotebookNode]) -> str:
    """What the chapters showed in their cells tagged `headline`, the results chapter first."""
    results = _headline(pages["results"]) if "results" in pages else ""
    others = [_headline(page) for name, page in pages.items() if name != "results"]
    return "\n\n".join(filter(None, [results or NO_HEADLINE, *others]))


def _headline(page: NotebookNode) -> str:
    cells = [cell for cell in page.cells if tagged(cell, "headline")]
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    return "\n\n".join(
        _raw_html(data["text/html"]) if "text/html" in data else data.get("text/markdown", "")
        for data in shown
    )


def parameter_tables(chapters: Mapping[str, NotebookNode]) -> str:
    """For each chapter, a table of its parameters beyond the shared ones."""
    shared = {field.name for field in fields(Settings)}
    sections = []
    for chapter, notebook in chapters.items():
        rows = "".join(
            f"<tr><td><code>{name}</code></td>"
            f"<td><code>{html.escape(json.dumps(parameter.default, ensure_ascii=False))}</code>"
            f"</td><td>{html.escape(parameter.description)}</td></tr>"
            for name, parameter in declared(chapter, notebook).items()
            if name not in shared
        )
        if rows:
            head = "<thead><tr><th>Name</th><th>Default</th><th>Meaning</th></tr></thead>"
            table = f'<table class="table rb-parameters">{head}<tbody>{rows}</tbody></table>'
            box = f'<div class="pst-scrollable-table-container">{table}</div>'
            sections.append(f"**[`{chapter}`](/notebooks/{chapter}.ipynb)**\n\n{_raw_html(box)}")
    return "\n\n".join(sections)


def _raw_html(markup: str) -> str:
    return directive("raw", "html", markup)
