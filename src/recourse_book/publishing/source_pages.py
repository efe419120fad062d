"""Link each name on the API page to its line, in a page of the site that holds its module.

Sphinx's own `viewcode` gives no link to a property or to an inherited method. These pages are no
documents, so no search finds them.
"""

import inspect
import pkgutil
from collections.abc import Iterator

from docutils import nodes
from sphinx.addnodes import desc_signature
from sphinx.application import Sphinx
from sphinx.highlighting import PygmentsBridge
from sphinx.util.osutil import relative_uri

# Without the book's contents, which take longer to draw than the rest of the page.
SIDEBAR = ["navbar-logo.html", "search-button-field.html"]


def add_links(linked: set[str], app: Sphinx, doctree: nodes.document) -> None:
    """Give each of the package's names on a page a link, and note its module in `linked`."""
    for signature in doctree.findall(desc_signature):
        if str(signature.get("module")).startswith("recourse_book"):
            module, line = _definition(f"{signature['module']}.{signature['fullname']}")
            linked.add(module)
            address = relative_uri(app.env.docname, f"_modules/{module}.html")
            label = nodes.inline(text="[source]", classes=["viewcode-link"])
            signature += nodes.reference("", "", label, refuri=f"{address}#line-{line}")


def pages(linked: set[str], app: Sphinx) -> Iterator[tuple[str, dict[str, object], str]]:
    for module in sorted(linked):
        source = inspect.getsource(pkgutil.resolve_name(f"{module}:"))
        code = PygmentsBridge().highlight_block(source, "python", linespans="line")
        body = f'<section class="rb-module"><h1>{module}</h1>{code}</section>'
        yield (
            f"_modules/{module}",
            {"title": module, "body": body, "sidebars": SIDEBAR},
            "page.html",
        )


def _definition(name: str) -> tuple[str, int]:
    """The module and line at which a dotted name is written."""
    try:
        code = pkgutil.resolve_name(name)
        # A property keeps its function as `fget`, and a cached one as `func`.
        code = getattr(code, "fget", getattr(code, "func", code))
        return code.__module__, inspect.getsourcelines(code)[1]
    except (AttributeError, TypeError):
        owner, _, last = name.rpartition(".")
        module = pkgutil.resolve_name(owner)
        if not inspect.ismodule(module):  # a field, which is written in its class
            return _definition(owner)
        above, _, _ = inspect.getsource(module).partition(f"\n{last} = ")  # a constant
        return owner, above.count("\n") + 2
