"""What the words of a name or a label suggest. The words themselves are in `words.toml`."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
# Unicode does not count these marks as accents.
_PLAIN_LETTERS = str.maketrans("øłıđ", "olid")


def words_in(name: str) -> list[str]:
    """The words of a name in any style, in lower case and without accents."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", _unaccented(name))
    return re.findall(r"[^\W\d_]+", _unaccented(spaced.casefold()))


def says(name: str, subject: str) -> str:
    """The words with which a name speaks of one of the subjects in `words.toml`, or ""."""
    words = " ".join(words_in(name)).split(" per ")[0]  # income per child is an income
    found = re.search(rf"\b{_pattern(subject)}\b", words)
    return found[0] if found else ""


@cache
def _pattern(subject: str) -> str:
    entries = _unaccented("|".join(_LISTS[subject]))
    expanded = re.sub(r"<(\w+)>", lambda other: _pattern(other[1]), entries)
    return f"(?:{expanded})"


def _unaccented(text: str) -> str:
    letters = [c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c)[0] != "M"]
    return "".join(letters).translate(_PLAIN_LETTERS)
