"""The letter to an applicant: what there is to say, and a template that says it."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd
from jinja2.sandbox import SandboxedEnvironment

if TYPE_CHECKING:
    from recourse_book.advice.result import Result

MOST_REASONS = 4
SLIGHT = 0.1  # a reason with less than this share of the first one's points is left out
# An underscore inside a word is no markup, and a column's name is more legible without a backslash.
MARKUP = re.compile(r"[\\`*\[\]<>#|$&~]|(?<![^\W_])_|_(?![^\W_])|^[-+](?!\d)")
NOTHING_KNOWN: dict[str, Any] = {
    "reference": "",
    "decision": "not scored",
    "status": "not_scored",
    "in_points": False,
    "score": "",
    "cutoff": "",
    "reasons": [],
    "advice": [],
    "missing": [],
}


def identifies(labels: pd.Index) -> bool:
    """Whether labels are the applicants' own. Whole numbers with no name only count rows."""
    return labels.name is not None or labels.inferred_type != "integer"


def facts(result: "Result", applicant: Any) -> dict[str, Any]:
    """All that a template can use."""
    model, i = result.model, result.summary.index.get_loc(applicant)
    status, probability = (
        result.summary[name].iloc[i] for name in ("status", "probability_before")
    )
    known = NOTHING_KNOWN | {"applicant": applicant}
    if identifies(result.summary.index):
        known["reference"] = applicant
    if status == "not_scored":
        return known
    person = result._request.schema.features_of(result._request.numbers[[i]])
    known |= {"score": model.in_words(probability), "cutoff": model.in_words(model.cutoff)}
    known |= {"in_points": model.points is not None}
    # The model's verdict decides, whatever margin the advice was asked for.
    if status == "already_favourable" or model.approves_numbers(person)[0]:
        return known | {"decision": "approved", "status": "already_favourable"}
    found = result._explainer.reasons(i, MOST_REASONS)
    return known | {
        "decision": "refused",
        "status": status,
        "reasons": [r["sentence"] for r in found if r["points"] >= SLIGHT * found[0]["points"]],
        "advice": result._bare.sentences(applicant) if result.summary["answers"].iloc[i] else [],
        "missing": [f"“{label}”" for label in result._worth_supplying(i)],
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
