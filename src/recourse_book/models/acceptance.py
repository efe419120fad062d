"""The one test that every adapter passes: a verdict is the user's model's own, in any company."""

import numpy as np

from recourse_book.models.probes import TOLERANCE, OfFrame, Probes

ROWS_ALONE = 8  # of ordinary rows, and as many again with a gap


def require_agreement(
    ours: OfFrame,
    own: OfFrame,
    probes: Probes,
    rows: np.ndarray,
    *,
    tolerance: float = TOLERANCE,
) -> None:
    """Refuse a model unless our wrapper answers as the user's own object, however rows are sent.

    Args:
        ours: What our private copy says of each row of a frame.
        own: The same, from the object that the user gave us.
        probes: How to ask them.
        rows: What to ask about, as numbers. Those that `own` cannot score are left out.
        tolerance: The gap that rounding may explain.
    """
    expected = probes.ask(own, rows)
    is_scored = ~np.isnan(expected)
    rows, expected = rows[is_scored], expected[is_scored]
    everyone = np.arange(len(rows))

    def differs(function: OfFrame, batches: list[np.ndarray]) -> bool:
        gaps = (probes.ask(function, rows[batch]) - expected[batch] for batch in batches)
        return not all((np.abs(gap) <= tolerance).all() for gap in gaps)

    if differs(own, [everyone]):
        raise ValueError(
            "The model's answers are random: it scores the same rows differently a second time. "
            "Turn off any dropout or noise, and impute with fixed values."
        )
    if differs(ours, [everyone]):
        raise ValueError(
            "A copy of the model scores rows differently from the model itself, so it loses "
            "something when it is copied. Call it in a plain function of a frame, and give that "
            "to Classifier.from_function."
        )
    if differs(ours, [np.random.default_rng(0).permutation(everyone)]):
        raise ValueError(
            "A row's score depends on its place among the other rows: it changes when they are "
            "shuffled. Return the scores in the rows' order, or as a Series with the rows' labels, "
            "and draw no random values."
        )
    # The lowest scores apart from the highest: any statistic of a batch then changes.
    halves = np.array_split(expected.argsort(), 2)
    if differs(ours, [*halves, *_singles(rows)]):
        raise ValueError(
            "A row's score depends on the other rows: it changes, or fails, when the row is sent "
            "alone or in other company. Scale, impute and encode with what was learnt in fitting, "
            "never with the batch's own figures."
        )


def trial_rows(probes: Probes) -> np.ndarray:
    """The sample, and some of it again with each gap that can occur, since those may be rare."""
    parts = [probes.sample]
    for j in probes.schema.flagged:
        with_gap = probes.sample[:ROWS_ALONE].copy()
        with_gap[:, j] = np.nan
        parts.append(with_gap)
    return np.vstack(parts)


def _singles(rows: np.ndarray) -> np.ndarray:
    """Batches of one row, drawn from all the rows and from those with a gap."""
    order = np.random.default_rng(0).permutation(len(rows))
    with_gap = order[np.isnan(rows[order]).any(axis=1)]
    return np.union1d(order[:ROWS_ALONE], with_gap[:ROWS_ALONE])[:, None]
