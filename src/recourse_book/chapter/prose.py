"""Sentences, tables and code shown in a notebook, in which a user's text stays text."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from string import Formatter

import pandas as pd
from IPython.display import HTML, Markdown, display
from markdown_it import MarkdownIt

from recourse_book.util.html_table import html_table


def escape(text: str) -> str:
    """Make text safe inside Markdown. Entities, unlike backslashes, work in every renderer."""
    one_line = re.sub(r"\s+", " ", text)
    markup = r"[\\`*_{}\[\]<>#|$&~@]|:(?=[/:])|(?<=www)\.|^[-+%](?!\d)"
    return re.sub(markup, lambda match: f"&#{ord(match[0])};", one_line)


class _EscapingFormatter(Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, float) and pd.isna(value):
            return "n/a"  # a mean over nobody, say
        return escape(format(value, format_spec))


def say(template: str, /, **values: object) -> None:
    """Show a Markdown paragraph. The values fill it as in `str.format`, and stay plain text."""
    display(Markdown(_EscapingFormatter().format(template, **values)))


def claim(holds: object, shows: str, found: str, /, **values: object) -> None:
    """Say what an exhibit `shows`, if that `holds`, and in either case what was `found`.

    The values fill both, as in `say`. The output is marked, so that a test can find a false claim.
    """
    if not holds:
        shows = f"**This run does not bear out the claim** “{shows}”"
    text = _EscapingFormatter().format(f"{shows} {found}", **values)
    display(Markdown(text), metadata={"claim": bool(holds)})


def show_letter(letter: str) -> None:
    """Show a letter as a quotation, whose headings are none of the page's."""
    page = MarkdownIt("commonmark", {"html": False}).render(letter)
    page = re.sub(r"<h\d>(.*)</h\d>", r"<p><strong>\1</strong></p>", page)
    display(HTML(f'<div class="rb-result tex2jax_ignore mathjax_ignore">{page}</div>'))


def show_source(*functions: Callable) -> None:
    """Show functions as they stand in the package's source, so that no page holds a stale copy."""
    code = "\n\n".join(map(inspect.getsource, functions))
    # As Markdown, it is highlighted by whatever shows the page, in that page's own colours.
    display(Markdown(f"From `{functions[0].__module__}`:\n\n````python\n{code}````"))


def listing(items: Iterable[object]) -> str:
    """Join items as a sentence does: a, b and c."""
    words = [str(item) for item in items] or ["none"]
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def show_table(
    frame: pd.DataFrame,
    caption: str = "",
    *,
    formats: str | Mapping[str, str] | None = None,
    index: bool = True,
) -> None:
    """Show every row of a table. `formats` is one `str.format` pattern, or one a column."""

    def formatted(column: pd.Series) -> pd.Series:
        pattern = formats.get(column.name) if isinstance(formats, Mapping) else formats
        return column.astype(object).map(lambda value: _cell(value, pattern))

    cells = frame.apply(formatted) if len(frame) else frame
    display(HTML(html_table(cells, caption, index=index)))


def _cell(value: object, pattern: str | None) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not pd.api.types.is_number(value):
        return str(value)
    return (pattern or ("{:,.2f}" if pd.api.types.is_float(value) else "{:,}")).format(value)
