"""The lender's words for each column: a `format`, a `code`, and the texts of its reasons."""

from collections.abc import Mapping

from recourse_book.advice.words.values import require_format
from recourse_book.data.actions import require_blanks
from recourse_book.data.named import description
from recourse_book.data.schema import Schema
from recourse_book.data.settings import TITLES
from recourse_book.data.tables.notices import meaning
from recourse_book.util.validation import require_choice

Wording = Mapping[str, Mapping[object, object]]
# One column's. A label or a number is keyed by its `meaning`, so that -9 and "-9" are one.
Words = Mapping[str | float, str]


def read_wording(data_name: str, schema: Schema, given: Wording | None) -> dict[str, Words]:
    """Each column's words: the data set's own, and over them the lender's."""
    given = given or {}
    if not isinstance(given, Mapping) or not all(isinstance(v, Mapping) for v in given.values()):
        raise ValueError("wording must look like {amount: {format: '£{:,.0f}', high: Too much.}}.")
    brought = description(data_name).wording if data_name in TITLES else {}
    wording = {name: _keyed(brought.get(name, {})) for name in schema.names}
    for name, words in given.items():
        feature = schema[name]
        known = ["code", "missing", "category", *map(meaning, feature.levels)]
        if feature.kind != "unordered":
            known += ["high", "low"]
        own = _keyed(words)
        for key, text in own.items():
            if key == "format":
                require_format(feature, text)
                continue
            if feature.is_category or isinstance(key, str):
                require_choice(f"key in the wording of {name!r},", key, known)
            require_blanks(text, ["value"])
        if own.keys() & {"high", "low", "category"}:  # our text for one value must not hide theirs
            kept = {"format", "high", "low", *feature.special_codes}
            wording[name] = {key: text for key, text in wording[name].items() if key in kept}
        wording[name] = {**wording[name], **own}
    return wording


def _keyed(words: Mapping[object, object]) -> Words:
    return {meaning(key): str(text) for key, text in words.items() if text is not None}
