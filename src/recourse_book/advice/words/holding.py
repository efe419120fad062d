"""Why a letter must not be sent. It is never reworded to pass: it is true, or it is held."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from recourse_book.advice.words.record import Record
from recourse_book.advice.words.sentences import own_text
from recourse_book.util.plain_yaml import read_yaml

TEXTS = read_yaml(Path(__file__).with_name("holds.yml"))
# The way in which a feature should move: by `better`, or to mend a reason.
WAYS = {"higher": 1, "lower": -1, "low": 1, "high": -1}


class Hold(NamedTuple):
    """One of the kinds in `holds.yml`, and the column that it is about."""

    kind: str
    column: str

    def __str__(self) -> str:
        return str(TEXTS[self.kind]["cause"].format(column=self.column))


def holds(record: Record, lawful: Collection[str]) -> list[Hold]:
    """Every cause to hold one letter, each once."""
    return list(dict.fromkeys(_holds(record, lawful)))


def _holds(record: Record, lawful: Collection[str]) -> Iterator[Hold]:
    better = {name: WAYS[way] for name, way in record.better.items()}
    named = [*record.missing]
    mends = {}
    for reason in record.reasons:
        name = reason.feature.name
        mends[name] = WAYS.get(reason.direction, 0)
        if not own_text(reason):
            named += [reason.feature] if reason.value else reason.dummies or [reason.feature]
        names = {feature.name for feature in (reason.feature, *reason.dummies)}
        if names.intersection(record.protected).difference(lawful):
            yield Hold("protected", name)
        if mends[name] * better.get(name, 0) < 0:
            yield Hold("odd_reason", name)

    for change in record.answers[0].changes if record.answers else ():
        name = change.feature.name
        if mends.get(name, 0) * (change.after - change.before) < 0:
            yield Hold("contradiction", name)
        if change.is_knock_on or (change.size and not change.says):
            named.append(change.feature)
        if not change.size:
            continue
        # An action may do harm on the way to a gain, as one loan that pays off three does.
        gains = [amount * better.get(moved, 0) for moved, amount in change.moves.items()]
        if max(gains) <= 0 and any(gains):
            yield Hold("odd_step", name)
        if name in record.protected:
            yield Hold("asks_protected", name)
        if change.says is None:
            yield Hold("undeclared", name)
        if change.far == change.acted:
            yield Hold("brittle", name)

    for feature in named:
        if feature.label == feature.name and not feature.has_plain_name:
            yield Hold("unnamed", feature.name)
