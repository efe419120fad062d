"""The one test that every adapter passes: a verdict is the user's model's own, in any company."""

import numpy as np

from recourse_book.models.adapters.probes import TOLERANCE, Probes
from recourse_book.models.tolerance import OfFrame

ROWS_ALONE = 8  # of ordinary rows, and as many again with a gap


def require_agreement(
    ours: OfFrame, own: OfFrame, probes: Probes, tolerance: float = TOLERANCE
) -> None:
    """Refuse a model unless our wrapper answers as the user's own object, however rows are sent.

    Args:
        ours: What our private copy says of each row of a frame.
        own: The same, from the object that the user gave us. Rows with no answer are left out.
        probes: The rows to ask about.
        tolerance: The gap that rounding may explain.
    """
    rows = probes.sample
    for j in probes.schema.flagged:  # gaps may be rare, so some of each are added
        rows = np.vstack([rows, probes.sample[:ROWS_ALONE]])
        rows[-ROWS_ALONE:, j] = np.nan
    expected = probes.ask(rows, own)
    everyone = np.flatnonzero(np.isfinite(expected))

    def differs(function: OfFrame, *batches: np.ndarray) -> bool:
        gaps = (probes.ask(rows[batch], function) - expected[batch] for batch in batches)
        return not all(all(np.abs(gap) <= tolerance) for gap in gaps)

    if differs(own, everyone):
        raise ValueError(
            "The model's answers are random: it scores the same rows differently a second time. "
            "Turn off any dropout or noise, and impute with fixed values."
        )
    if differs(ours, everyone):
        raise ValueError(
            "A copy of the model scores rows differently from the model itself, so it loses "
            "something when it is copied. Call it in a plain function of a frame, and give that "
            "to Classifier.from_function."
        )
    shuffled = np.random.default_rng(0).permutation(everyone)
    if differs(ours, shuffled):
        raise ValueError(
            "A row's score depends on its place among the other rows: it changes when they are "
            "shuffled. Return the scores in the rows' order, or as a Series with the rows' labels, "
            "and draw no random values."
        )
    # The lowest scores apart from the highest: any statistic of a batch then changes.
    halves = np.array_split(everyone[expected[everyone].argsort()], 2)
    with_gap = shuffled[np.isnan(rows[shuffled]).any(axis=1)]
    alone = np.union1d(shuffled[:ROWS_ALONE], with_gap[:ROWS_ALONE])[:, None]
    if differs(ours, *halves, *alone):
        raise ValueError(
            "A row's score depends on the other rows: it changes, or fails, when the row is sent "
            "alone or in other company. Scale, impute and encode with what was learnt in fitting, "
            "never with the batch's own figures."
        )
