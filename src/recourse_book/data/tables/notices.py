"""What a user is told about a table, and how the names that they type are matched to its own."""

import json
import shlex
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from recourse_book.util.validation import suggest

# Among numbers these mean "missing". Among labels a model may know them, so there they are kept.
UNKNOWN_MARKS = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?", "-", "–", ".")
MISSING_MARKS = (*UNKNOWN_MARKS, "none")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class TableWarning(UserWarning):
    """The reader left something out, or merged labels."""


@dataclass
class Notices:
    """Every sentence goes into `Dataset.notices`. The urgent ones also become a warning.

    Given a dictionary of `problems`, it records a faulty row there, and the reading goes on.
    """

    sentences: list[str] = field(default_factory=list)
    urgent: list[str] = field(default_factory=list)
    prefix: str = ""
    problems: dict[Any, str] | None = None

    def note(self, sentence: str) -> None:
        self.sentences.append(self.prefix + sentence)

    def warn(self, sentence: str) -> None:
        self.note(sentence)
        self.urgent.append(self.prefix + sentence)

    def refuse(self, faults: Mapping[Any, str], remedy: str) -> None:
        """Raise the first of `{row: its fault}`, or record them all."""
        if not faults:
            return
        first = f"{next(iter(faults.values()))} {remedy}"
        if self.problems is None:
            raise ValueError(first)
        self.warn(first)
        self.problems = {**faults, **self.problems}

    def deliver(self) -> tuple[str, ...]:
        """Give the warning, at the line that called the reader, and return every sentence."""
        if self.urgent:
            warnings.warn("\n".join(self.urgent), TableWarning, stacklevel=3)
        return tuple(self.sentences)


def examples(values: Iterable[object], most: int = 5) -> str:
    """The first few values, for a message."""
    shown = [repr(v[:60] if isinstance(v, str) else v) for v in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def option(**values: object) -> str:
    """Read options as they are typed in Python, and on the command line."""
    keywords = ", ".join(f"{name}={value!r}" for name, value in values.items())
    return f"{keywords} (for a build, -p read_options {_argument(values)})"


def parameter(name: str, value: object) -> str:
    """The same for `ignore`, `kinds` or `levels`."""
    return f"{name}={value!r} (for a build, -p {name} {_argument(value)})"


def _argument(value: object) -> str:
    return shlex.quote(json.dumps(value, ensure_ascii=False, default=str))


def tidy(text: str) -> str:
    """Text without padding, doubled spaces or invisible marks."""
    visible = text.translate(dict.fromkeys(map(ord, "\0\ufeff\u200b")))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def key(label: object) -> str:
    """What two spellings of one label share."""
    text = unicodedata.normalize("NFKC", tidy(str(label))).casefold().replace("’", "'")
    return text.removesuffix(".") or text


def is_mark(label: object, marks: Sequence[str] = UNKNOWN_MARKS) -> bool:
    return isinstance(label, str) and label.strip().lower() in marks


def meaning(label: object) -> float | str:
    """What 1, "1.0" and "true" share. A command line cannot tell them apart."""
    try:
        return float(key(label))
    except ValueError:
        return _TRUTH.get(key(label), key(label))


def find(wanted: object, labels: Collection[Any]) -> Any:
    """The one label that is closest to being `wanted`, or None."""
    for form in (str, key, meaning):
        sought = form(wanted)
        matches = [label for label in labels if form(label) == sought]
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def as_list(given: object) -> list[Any]:
    """What was given for a list: None is nothing, and one value is a list of one."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def column_named(
    name: object, columns: Collection[str], role: str, hints: Sequence[str] = ()
) -> str:
    """The table's own spelling of a column's name."""
    match = find(name, columns)
    if match is None:
        advice = " ".join([suggest(name, columns), *hints])
        raise ValueError(f"Unknown column {name!r} in {role}. {advice}")
    return str(match)
