"""Advice in plain words. An instruction is given only for what someone said a person can do."""

from recourse_book.advice.words.record import Answer, Change, Reason, Record
from recourse_book.advice.words.values import format_number
from recourse_book.data.actions import BLANK
from recourse_book.data.feature import Feature

PADDING = "only to keep the order"
UNIT = "\0"  # marks where a blank's unit goes
WITHOUT_ADVICE = {
    "already_favourable": "The model already favours this applicant.",
    "not_scored": "The model could not score this applicant, so there is no decision.",
    "not_found": "No advice was found, which does not prove that none exists.",
    "infeasible": "No advice exists within the constraints and any order given: that is proved.",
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


def reason_in_words(reason: Reason) -> str:
    """A sentence on a feature that counted against the applicant, or else for them."""
    value = format_number(reason.feature, reason.value)
    return REASONS["dummy" if reason.dummies else reason.direction].format(
        label=label_of(reason),
        value=value if reason.direction == "category" else _quoted(reason.feature, value),
        side="against" if reason.points > 0 else "for",
        too="too " if reason.points > 0 else "",
    )


def sentences(record: Record, answer: Answer) -> list[str]:
    """What to do, what else the model would need, and what follows."""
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
    lines += [_knock_on(change) for change in answer.changes if change.is_knock_on]
    if record.in_points:
        lines.append(
            f"The score would go from {record.score} to {answer.score}, above the cut-off of "
            f"{record.cutoff}."
        )
    return lines


def _instruction(change: Change) -> str:
    asides = [PADDING] if change.is_padding else []
    if change.is_action and change.far is not None:
        has_room = change.far > change.acted
        asides.append(f"up to {change.far:.0f} would also do" if has_room else "and no more")
    text = _filled(change.says or _plain(change), change).rstrip(".")
    return f"{text} ({'; '.join(asides)})." if asides else f"{text}."


def _plain(change: Change) -> str:
    if change.is_action:
        return "Carry out {label}, by {n}"
    verb = "Raise" if change.acted > change.before else "Lower"
    return (
        f"{'Change' if change.feature.is_category else verb} {{label}} from {{before}} to {{after}}"
    )


def _knock_on(change: Change) -> str:
    feature = change.feature
    _, acted, after = (_quoted(feature, text) for text in change.in_words())
    verb = "changes" if feature.is_category else "rises" if change.effect > 0 else "falls"
    return f"“{feature.label}” then {verb} from {acted} to {after}."


def _filled(says: str, change: Change) -> str:
    before, acted, _ = (_quoted(change.feature, text) for text in change.in_words())
    blanks = {
        "label": f"“{change.feature.label}”",
        "before": before + UNIT,
        "after": _range(change, acted + UNIT),
        "n": acted + UNIT,
        "s": "" if acted == "1" else "s",
    }
    return BLANK.sub(lambda blank: blanks[blank[1]].replace(UNIT, blank[2]), says)


def _range(change: Change, near: str) -> str:
    """The values that will do. "Or less" is said only if that holds to the end of the range."""
    feature, far = change.feature, change.far
    if far is None:
        return near
    rises = change.acted > change.before
    starts_at_end, reaches_end = (
        value >= feature.maximum if rises else value <= feature.least_real
        for value in (change.acted, far)
    )
    if reaches_end and not starts_at_end:
        more = ("lower", "higher") if feature.is_category else ("less", "more")
        return f"{near} or {more[rises]}"
    if far == change.acted:
        return near if starts_at_end else f"exactly {near}"
    # A long number is rounded into the range, which is away from a point beyond it.
    end = _quoted(feature, format_number(feature, far, 2 * far - change.acted)) + UNIT
    return f"between {near} and {end}" if rises else f"between {end} and {near}"


def _quoted(feature: Feature, text: str) -> str:
    return f"“{text}”" if feature.is_category else text
