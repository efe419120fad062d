"""The letter to an applicant: what there is to say, and a template that says it."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from jinja2.sandbox import SandboxedEnvironment

from recourse_book.advice.words.holding import Hold, holds
from recourse_book.advice.words.record import Record
from recourse_book.advice.words.sentences import consequences, reason_parts, step_parts, steps
from recourse_book.data.tables.notices import column_named
from recourse_book.util.validation import require_choice

# An underscore inside a word is no markup, and a column's name is more legible without a backslash.
MARKUP = re.compile(r"[\\`*\[\]<>#|$&~]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)")
LIST_NUMBER = re.compile(r"^(\d+)([.)] )")  # as at the start of some addresses
HELD = "> **Held: do not send.** {{ held | join(' ') }}"
DECISIONS = {"not_scored": "not scored", "already_favourable": "approved"}
LENDER = dict.fromkeys(["name", "address", "contact", "reapply", "notice"], "")


def identifies(labels: pd.Index) -> bool:
    """Whether labels are the applicants' own. Whole numbers with no name only count rows."""
    return labels.name is not None or labels.inferred_type != "integer"


def facts(
    record: Record,
    row: Mapping[str, Any],
    is_identified: bool,
    lender: Mapping[str, str] | None,
    recipient: Sequence[str],
    day: str,
    lawful: Collection[str],
) -> dict[str, Any]:
    """All that a template can use. `recipient` names columns of the applicant's `row`."""
    sender = dict(LENDER)
    for key, text in (lender or {}).items():
        require_choice("key in lender,", key, LENDER)
        sender[key] = "\n".join(map(str, text)) if isinstance(text, list) else str(text or "")
    row = {name: "" if pd.isna(value) is True else value for name, value in row.items()}
    address = "\n".join(str(row[column_named(name, row, "recipient")]) for name in recipient)
    held = holds(record, lawful)
    if recipient and not address.strip():
        held.append(Hold("no_recipient", recipient[0]))
    status = record.summary["status"]
    reasons = list(map(reason_parts, record.reasons))
    to_do = [line for answer in record.answers for line in steps(answer)]
    follows = [line for answer in record.answers for line in consequences(record, answer)]
    changes = [change for answer in record.answers for change in answer.changes]
    today = date.today()
    return {
        "applicant": record.label,
        "reference": record.label if is_identified else "",
        "row": row,
        "recipient": list(filter(str.strip, address.splitlines())),
        "lender": sender,
        "date": day or f"{today.day} {today:%B %Y}",
        "decision": DECISIONS.get(status, "refused"),
        "status": status,
        "is_proved": record.is_proved,
        "in_points": record.in_points,
        "score": record.score,
        "cutoff": record.cutoff,
        "reasons": [parts["text"] for parts in reasons],
        "reason_parts": reasons,
        "advice": to_do + follows,
        "steps": to_do,
        "consequences": follows,
        "step_parts": [step_parts(change) for change in changes if change.size],
        "missing": [f"“{feature.label}”" for feature in record.missing],
        "held": held,
    }


def write(known: dict[str, Any], template: str | Path | None = None) -> str:
    """Fill a template, beneath any causes to hold the letter. What is put in stays plain text."""
    try:
        letter = _compiled(template).render(known)
    except (jinja2.TemplateError, TypeError, ValueError) as error:
        raise ValueError(
            f"The letter's template fails: {error}. It may use {', '.join(known)}."
        ) from error
    if known["held"]:
        return _from_text(HELD).render(known) + "\n\n" + letter
    return letter if template else letter.lstrip()


def _compiled(template: str | Path | None) -> jinja2.Template:
    if isinstance(template, str) and re.fullmatch(r"[^\n{]*\.\w+", template):
        template = Path(template)  # a lone file name is no letter
    source = Path(__file__).with_name("letter.md.jinja") if template is None else template
    return _from_text(source.read_text("utf-8-sig") if isinstance(source, Path) else source)


@lru_cache(maxsize=8)
def _from_text(text: str) -> jinja2.Template:
    def as_text(value: Any) -> str:
        text = MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
        return LIST_NUMBER.sub(r"\1\\\2", text)

    options: Any = {"undefined": jinja2.StrictUndefined, "finalize": as_text, "trim_blocks": True}
    return SandboxedEnvironment(**options).from_string(text)
