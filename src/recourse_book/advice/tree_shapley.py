"""Exact Shapley values for trees: interventional TreeSHAP (Lundberg et al., 2020).

A mix of a person and a reference row reaches a leaf only if no player on its path blocks both.
If a players block the row and b the person, the leaf's value is worth 1 / (a C(a + b, a)) to each
of the a, and costs each of the b 1 / (b C(a + b, a)). Rows fall into few patterns of blocking, so
those are counted once, and serve every applicant.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import comb

from recourse_book.advice.shapley import FEW_PLAYERS, Score
from recourse_book.models.tolerance import finite_logit
from recourse_book.models.trees import Trees

SLOTS = 32  # the most players on a path. A pattern has a bit for each, and its leaf above those
MOST_PATTERNS = 2_000_000  # with more, sampling is quicker
TESTS_AT_ONCE = 2_000_000  # bounds the memory


def tree_shapley(
    trees: Trees | None, reference: np.ndarray, player: np.ndarray, all_approved: bool
) -> Score | None:
    """As `shapley` for the trees' logit, or None where that must serve.

    A forest adds up votes, and not logits. Its values are stretched from the one to the other,
    which keeps their signs only if the reference rows all score higher than the person.
    """
    d = player.max() + 1
    if trees is None or (trees.is_vote and (d <= FEW_PLAYERS or not all_approved)):
        return None
    leaves = np.flatnonzero(trees.children[:, 0] == np.arange(len(trees.asks)))
    leaf, question, right = trees.paths(leaves)
    # A test is all that one leaf asks of one player.
    tests, test = np.unique(leaf * d + player[trees.about[question]], return_inverse=True)
    tested = tests // d
    slot = np.arange(len(tests)) - tested.searchsorted(tested)
    if slot.max() >= SLOTS:
        return None
    slots = np.arange(slot.max() + 1)
    owner = np.zeros((len(leaves), len(slots)), dtype=int)
    owner[tested, slot] = tests % d
    asked = len(trees.about)
    fails = csr_array(
        (np.ones(len(test)), (test, question + asked * right)), (len(tests), 2 * asked)
    )
    bits = csr_array((1 << slot, (tested, np.arange(len(tests)))), (len(leaves), len(tests)))

    def blocked(rows: np.ndarray) -> np.ndarray:
        """A row a leaf and a column a row: a bit for each player that keeps it from the leaf."""
        goes_right = trees.answers(rows[:, trees.feature] >= trees.above, np.isnan(rows))
        return np.asarray(bits @ (fails @ np.hstack([goes_right, 1 - goes_right]).T > 0))

    counts = pd.Series(dtype=int)
    for rows in np.array_split(reference, len(reference) * len(tests) // TESTS_AT_ONCE + 1):
        patterns = np.arange(len(leaves))[:, None] << SLOTS | blocked(rows)
        counts = counts.add(pd.Series(patterns.ravel()).value_counts(sort=False), fill_value=0)
        if len(counts) > MOST_PATTERNS:
            return None
    at, theirs = np.divmod(counts.index.to_numpy(), 1 << SLOTS)
    value = trees.value[leaves[at]] * counts.to_numpy() / len(reference)
    usual = finite_logit(trees.probability(reference)).mean()

    def explain(person: np.ndarray) -> np.ndarray:
        own = blocked(person[None])[at, 0]
        met = np.flatnonzero(own & theirs == 0)
        both = np.stack([theirs[met], own[met]])
        a, b = np.bitwise_count(both)
        worth = value[met] / comb(a + b, a) / np.maximum([a, b], 1)
        gains, losses = worth[..., None] * (both[..., None] >> slots & 1)
        shares = np.bincount(owner[at[met]].ravel(), (gains - losses).ravel(), d)
        if trees.is_vote:
            shares *= (finite_logit(trees.probability(person[None])) - usual) / shares.sum()
        return shares

    return explain
