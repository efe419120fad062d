"""Advice in plain words. An instruction is given only for what someone said a person can do."""

import math
import re

from recourse_book.advice.words.record import Answer, Change, Reason, Record
from recourse_book.advice.words.values import (
    format_number,
    require_format,
    rounded,
    rounded_inwards,
    written,
)
from recourse_book.advice.words.wording import Words
from recourse_book.data.feature import Feature
from recourse_book.data.tables.notices import meaning

PADDING = "only to keep the order"
# A blank, with the currency's sign and the unit that each number of a range must repeat.
BLANK = re.compile(r"(?P<sign>[$£€¥₹]?)\{(?P<name>\w+):?(?P<unit>[^{}]*)\}(?P<percent>%?)")
# What a lender wrote around an amount, which only the model's verdicts can say.
CLAIM = re.compile(r"\bat (least|most) (?=\S?\{(n|after)\b)|(?<=[}%]) or (more|less)\b")
WITHOUT_ADVICE = {
    "already_favourable": "The model already favours this applicant.",
    "not_scored": "The model could not score this applicant, so there is no decision.",
    "not_found": "No advice was found, which does not prove that none exists.",
    "infeasible": "No advice exists within the constraints and any order given: that is proved.",
}
# What follows a blank's colon is a unit, unless it starts like a format, as in {after:,.0f}.
SPECIFICATION = re.compile(r"[,_<>^]|\d*\.\d")
RANGES = {
    "plain": "{after}",
    "exactly": "exactly {after}",
    "at least": "at least {after}",
    "up": "{after} or more",
    "down": "{after} or less",
    "level up": "{after} or higher",
    "level down": "{after} or lower",
    "up to a limit": "between {after} and {limit}",
    "down to a limit": "between {limit} and {after}",
}
REASONS = {
    "dummy": "“{label}” counts {side} the application.",
    "missing": "“{label}” is missing.",
    "code": "“{label}” is {value}, which counts {side} the application.",
    "category": "“{label}” is “{value}”, which counts {side} the application.",
    "unusual": "“{label}” is recorded as {value}, which is far outside the usual range.",
    "low": "“{label}” is {value}, which is {too}low.",
    "high": "“{label}” is {value}, which is {too}high.",
}


def label_of(reason: Reason) -> str:
    """A reason's plain name."""
    if reason.dummies and not reason.value:
        return f"None of {', '.join(dummy.label for dummy in reason.dummies)}"
    return reason.feature.label


def own_text(reason: Reason) -> str | None:
    """What the lender says of this value, or else of a value that is high, low or missing."""
    feature = reason.feature
    value = format_number(feature, reason.value) if feature.is_category else reason.value
    if reason.points <= 0:
        return None
    if meaning(value) in reason.words or reason.direction == "code":
        return reason.words.get(meaning(value))
    return reason.words.get(reason.direction)


def reason_parts(reason: Reason) -> dict[str, str]:
    """A feature that counted against the applicant, or else for them, as a `text` and in parts."""
    feature = reason.feature
    form = reason.words.get("format", "")
    value = rounded(feature, reason.value, form)
    shown = written(feature, value, form)
    text = REASONS["dummy" if reason.dummies else reason.direction].format(
        label=label_of(reason),
        value=shown if reason.direction == "category" else _quoted(feature, shown),
        side="against" if reason.points > 0 else "for",
        too="too " if reason.points > 0 else "",
    )
    own = _without_units(own_text(reason) or "", reason.words)
    return {
        "text": BLANK.sub(lambda blank: _with_unit(shown, blank), own) or text,
        "code": reason.words.get("code", ""),
        "feature": feature.name,
        "label": label_of(reason),
        "value": shown,
        "direction": reason.direction,
    }


def step_parts(change: Change, form: str = "") -> dict[str, str]:
    """A change's `before` and `after` as they are shown, and any `limit` at its range's far end."""
    feature = change.feature
    form = form or change.words.get("format", "")
    far = change.acted if change.far is None else change.far
    is_open = math.isinf(far)
    numbers = change.before, change.acted, change.acted if is_open else far
    if not feature.is_category:
        # With no end to the range, rounding may at most double the change.
        far = 2 * change.acted - change.before if is_open else far
        numbers = rounded_inwards(feature, change.before, change.acted, far, form)
    before, after, limit = (written(feature, number, form) for number in numbers)
    limit = "" if is_open or limit == after else limit
    way = "up" if change.acted > change.before else "down"
    if is_open:
        kind = "at least" if change.is_action else f"level {way}" if feature.levels else way
    else:
        kind = (
            f"{way} to a limit" if limit else "exactly" if change.far == change.acted else "plain"
        )
    return {
        "feature": feature.name,
        "label": feature.label,
        "before": before,
        "after": after,
        "limit": limit,
        "range": kind,
    }


def sentences(record: Record, answer: Answer) -> list[str]:
    """An answer in words."""
    return steps(answer) + consequences(record, answer)


def steps(answer: Answer) -> list[str]:
    """What to do, and what else the model would need."""
    own = [change for change in answer.changes if change.size]
    lines = [_instruction(change) for change in own if change.says is not None]
    supposed = [
        _filled("{label} at {after} instead of {before}", change)
        for change in own
        if change.says is None
    ]
    if supposed:
        listed = " and ".join(filter(None, [", ".join(supposed[:-1]), supposed[-1]]))
        listed = listed.replace("” at between ", "” between ")
        lines.append(f"With {listed}{' as well' if lines else ''}, the model would approve.")
    return lines


def consequences(record: Record, answer: Answer) -> list[str]:
    """What would follow."""
    lines = [_knock_on(change) for change in answer.changes if change.is_knock_on]
    if record.in_points:
        lines.append(
            f"The score would go from {record.score} to {answer.score}, above the cut-off of "
            f"{record.cutoff}."
        )
    return lines


def _instruction(change: Change) -> str:
    text = _filled(CLAIM.sub("", change.says or _plain(change)), change).rstrip(".")
    return f"{text} ({PADDING})." if change.is_padding else f"{text}."


def _plain(change: Change) -> str:
    if change.is_action:
        return "Carry out {label}, by {n}"
    verb = "Raise" if change.acted > change.before else "Lower"
    return (
        f"{'Change' if change.feature.is_category else verb} {{label}} from {{before}} to {{after}}"
    )


def _knock_on(change: Change) -> str:
    feature = change.feature
    form = change.words.get("format", "")
    acted, after = (
        _quoted(feature, written(feature, rounded(feature, number, form), form))
        for number in (change.acted, change.after)
    )
    verb = "changes" if feature.is_category else "rises" if change.effect > 0 else "falls"
    return f"“{feature.label}” then {verb} from {acted} to {after}."


def _filled(says: str, change: Change) -> str:
    def fill(blank: re.Match[str]) -> str:
        form = f"{{:{blank['unit']}}}" if SPECIFICATION.match(blank["unit"]) else ""
        if form:
            require_format(change.feature, form)
        parts = step_parts(change, form)
        before, after, limit = (
            _quoted(change.feature, _with_unit(parts[name], blank))
            for name in ("before", "after", "limit")
        )
        amount = RANGES[parts["range"]].format(after=after, limit=limit)
        blanks = {
            "label": f"“{change.feature.label}”",
            "before": before,
            "after": amount,
            "n": amount,
            "s": "" if (parts["limit"] or parts["after"]) == "1" else "s",
        }
        return blanks[blank["name"]]

    return BLANK.sub(fill, _without_units(says, change.words))


def _with_unit(text: str, blank: re.Match[str]) -> str:
    """A value with its blank's sign and unit, unless its format has them already."""
    sign = blank["sign"]
    unit = ("" if SPECIFICATION.match(blank["unit"]) else blank["unit"]) + blank["percent"]
    return sign + text.removeprefix(sign).removesuffix(unit) + unit


def _without_units(text: str, words: Words) -> str:
    """A text, less what stands beside a blank and would repeat the format's own words."""
    before, _, rest = words.get("format", "").partition("{")
    return text.replace(before + "{", "{").replace("}" + rest.partition("}")[2], "}")


def _quoted(feature: Feature, text: str) -> str:
    return f"“{text}”" if feature.is_category else text
