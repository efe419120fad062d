"""A table of text as HTML, in which nothing is markup."""

import re
from functools import partial
from html import escape
from typing import Any

import pandas as pd

# A number, or a span of two that a word joiner keeps on one line, and perhaps more in brackets.
_FIGURE = re.compile(r"[-−+–]?([\d.,]*(–\u2060[\d.,]+)?[%×]?( \W[\d.,\s]+\W)?)")


def html_table(cells: pd.DataFrame, caption: str, *, index: bool) -> str:
    """Figures are aligned right, and words left. The table scrolls by itself on a narrow page."""
    left, right = partial(_aligned, "left"), partial(_aligned, "right")
    sides = [
        right if all(_FIGURE.fullmatch(str(cell)) for cell in column) else left
        for _, column in cells.items()
    ]
    heads = dict(zip(cells.columns.get_level_values(-1), sides, strict=True))
    names = [[None if name is None else left(name) for name in axis.names] for axis in cells.axes]
    labelled = cells.rename(index=left, columns=lambda name: heads.get(name, left)(name))
    table = labelled.rename_axis(index=names[0], columns=names[1]).to_html(
        formatters=sides, index=index, escape=False, border=0
    )
    if caption:
        table = table.replace(">", f"><caption>{escape(caption)}</caption>", 1)
    return f'<div class="rb-table tex2jax_ignore mathjax_ignore" tabindex="0">{table}</div>'


def _aligned(side: str, value: Any) -> str:
    one_line = " ".join(str(value).split())  # pandas would spell a line break out
    return f'<div style="text-align: {side}">{escape(one_line, quote=False)}</div>'
