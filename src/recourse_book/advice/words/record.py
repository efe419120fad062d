"""All that there is to say of one applicant. A category's value is its level's position."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from recourse_book.advice.words.values import format_number
from recourse_book.advice.words.wording import Words
from recourse_book.data.feature import Feature


class Change(NamedTuple):
    """One feature or action that an answer moves.

    Attributes:
        feature: Which one.
        before: Its value now.
        acted: Its value as the person sets it.
        after: Its value with all that follows.
        size: The size of the person's own part, which is 0 where it only follows.
        says: The instruction. It is empty for the plain one, and None where nobody has said that
            a person can make this change.
        far: How far past `acted` the model goes on approving. It is infinite for all the way,
            `acted` itself where the very next value is refused, and None where nothing is claimed.
        moves: By feature, what the person's own part adds to it.
        words: The lender's words for this feature.
        is_padding: Whether it is there only to keep the order.
        is_action: Whether it is the amount of an `Action`.
        is_knock_on: Whether a causal model moves it, which is news to the applicant.
    """

    feature: Feature
    before: float
    acted: float
    after: float
    size: float
    says: str | None
    far: float | None
    moves: Mapping[str, float]
    words: Words
    is_padding: bool
    is_action: bool
    is_knock_on: bool

    @property
    def effect(self) -> float:
        """The part that only follows."""
        return self.after - self.acted

    def in_words(self) -> tuple[str, str, str]:
        """The value now, with the person's own action, and in the end."""
        return (
            format_number(self.feature, self.before),
            format_number(self.feature, self.acted, self.before if self.size else None),
            format_number(self.feature, self.after, self.acted if self.effect else self.before),
        )


class Answer(NamedTuple):
    """One answer. `scores` has its `cost`, `ups` and `violations`, and `score` is in words."""

    changes: Sequence[Change]
    probability: float
    score: str
    scores: Mapping[str, float]


class Reason(NamedTuple):
    """A feature on which the applicant lost `points`. `dummies` are all of its category's."""

    feature: Feature
    value: float
    direction: str
    points: float
    dummies: Sequence[Feature]
    words: Words


class Record(NamedTuple):
    """One applicant.

    Attributes:
        label: Their label.
        summary: Their row of the result's summary.
        score: Their score, for a sentence.
        cutoff: The same for the cut-off.
        in_points: Whether those are points, and not probabilities.
        answers: The best first.
        order: The features that they ranked, if they did.
        dropped: Those that left the order, for a special code or a missing value.
        has_actions: Whether any `Action` has been declared.
        reasons: For a letter: why they were refused, the greatest reason first.
        missing: For a letter: the figures to ask for.
        is_proved: Whether it is proved that no allowed change would be approved.
        protected: The names of the protected attributes.
        better: Which way a feature should help, `higher` or `lower`.
    """

    label: Hashable
    summary: Mapping[str, Any]
    score: str = ""
    cutoff: str = ""
    in_points: bool = False
    answers: Sequence[Answer] = ()
    order: Sequence[str] | None = None
    dropped: Sequence[Feature] = ()
    has_actions: bool = False
    reasons: Sequence[Reason] = ()
    missing: Sequence[Feature] = ()
    is_proved: bool = False
    protected: Collection[str] = ()
    better: Mapping[str, str] = {}
