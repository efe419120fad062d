"""A piece of a page that carries its own markup, style, script and data."""

import json
import os
import zlib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

SCRIPTS = {
    "explorer": ("dom", "model", "ranking", "slider", "explorer"),
    "interview": ("dom", "belief", "interview"),
    "questionnaire": ("dom", "questionnaire"),
}


@dataclass(frozen=True, repr=False)
class Widget:
    """In a notebook it shows itself. It needs no server, and loads nothing.

    Attributes:
        name: A key of `SCRIPTS`, which names its files in `web/`.
        content: All that the browser is told.
    """

    name: str
    content: dict[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as one HTML file that stands alone."""
        Path(path).write_text(self.page(), encoding="utf-8")

    def page(self) -> str:
        """What `save` writes."""
        return _source("page.html").format(title=self.name.capitalize(), body=self._repr_html_())

    def _repr_html_(self) -> str:
        # With no "<" left in it, no name in the data can end the script element.
        content = json.dumps(self.content, separators=(",", ":"), allow_nan=False)
        content = content.replace("<", "\\u003c")
        style = _source("widget.css") + _source(f"{self.name}.css")
        script = "\n".join(_source(f"{name}.js") for name in SCRIPTS[self.name])
        code = zlib.crc32(content.encode())  # a tab's memory of one build is not another's
        return (
            f'<div class="rb-widget rb-{self.name} tex2jax_ignore mathjax_ignore" data-key={code}>'
            f"<style>{style}</style>{_source(f'{self.name}.html')}"
            f'<script type="application/json">{content}</script></div>'
            f'<script>(() => {{\n"use strict";\n{script}}})();</script>'
        )

    def __repr__(self) -> str:
        return f"<The {self.name}, which needs a browser>"


def _source(name: str) -> str:
    return (files(__package__) / "web" / name).read_text(encoding="utf-8")
