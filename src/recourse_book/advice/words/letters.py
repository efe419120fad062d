"""The letter to an applicant: what there is to say, and a template that says it."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from jinja2.sandbox import SandboxedEnvironment

from recourse_book.advice.words.record import Record
from recourse_book.advice.words.sentences import reason_in_words, sentences

SLIGHT = 0.1  # a reason with less than this share of the first one's points is left out
# An underscore inside a word is no markup, and a column's name is more legible without a backslash.
MARKUP = re.compile(r"[\\`*\[\]<>#|$&~]|(?<![^\W_])_|_(?![^\W_])|^[-+](?!\d)")
DECISIONS = {"not_scored": "not scored", "already_favourable": "approved"}


def identifies(labels: pd.Index) -> bool:
    """Whether labels are the applicants' own. Whole numbers with no name only count rows."""
    return labels.name is not None or labels.inferred_type != "integer"


def facts(record: Record, is_identified: bool = True) -> dict[str, Any]:
    """All that a template can use."""
    status = record.summary["status"]
    reasons = record.reasons
    return {
        "applicant": record.label,
        "reference": record.label if is_identified else "",
        "decision": DECISIONS.get(status, "refused"),
        "status": status,
        "in_points": record.in_points,
        "score": record.score,
        "cutoff": record.cutoff,
        "reasons": [reason_in_words(r) for r in reasons if r.points >= SLIGHT * reasons[0].points],
        "advice": sentences(record, record.answers[0]) if record.answers else [],
        "missing": [f"“{feature.label}”" for feature in record.missing],
    }


def write(known: dict[str, Any], template: str | Path | None = None) -> str:
    """Fill a template. Whatever is put into it stays plain text."""
    try:
        return _compiled(template).render(known)
    except jinja2.TemplateError as error:
        raise ValueError(
            f"The letter's template fails: {error}. It may use {', '.join(known)}."
        ) from error


def _compiled(template: str | Path | None) -> jinja2.Template:
    if isinstance(template, str) and re.fullmatch(r"[^\n{]*\.\w+", template):
        template = Path(template)  # a lone file name is no letter
    source = Path(__file__).with_name("letter.md.jinja") if template is None else template
    return _from_text(source.read_text("utf-8-sig") if isinstance(source, Path) else source)


@lru_cache(maxsize=8)
def _from_text(text: str) -> jinja2.Template:
    def as_text(value: Any) -> str:
        return MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))

    options: Any = {"undefined": jinja2.StrictUndefined, "finalize": as_text, "trim_blocks": True}
    return SandboxedEnvironment(**options).from_string(text)
