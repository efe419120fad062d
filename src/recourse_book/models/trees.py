"""A forest or boosted trees as a few arrays, in the data's own units."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iand

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

ANSWERS_AT_ONCE = 5_000_000  # rows × questions, which bounds the memory
MOST_MASKS = 5_000_000  # edges × trees
MASKS_AT_ONCE = 50_000  # rows × trees, to fit a cache


@dataclass(frozen=True, eq=False)
class Trees:
    """Nodes ask questions, and a question's answer changes only at the edges of one feature.

    A threshold is a question with one edge. A set of categories has an edge wherever one level is
    in the set and the next is not. No library's rule or rounding is left: an edge is a pair of
    neighbouring values that the model tells apart.

    Attributes:
        roots: Each tree's first node.
        children: A row a node: its left and its right child. A leaf has itself for both.
        asks: Each node's question.
        value: What each leaf adds to the score.
        base: The score before any tree.
        is_vote: Whether the score is the probability, as in a forest, rather than the logit.
        may_win_ties: Whether the model might approve a score that is exactly at its cut-off.
        about: Each question's feature.
        lowest_goes_right: Its answer below all the edges.
        missing_goes_right: Its answer for a missing value.
        turns: A row a question, a column an edge: 1 where the answer turns right, −1 left.
        feature: Each edge's feature. They are sorted by this, and then by value.
        below: The greatest value on an edge's low side.
        above: The least on its high side.
    """

    roots: np.ndarray
    children: np.ndarray
    asks: np.ndarray
    value: np.ndarray
    base: float
    is_vote: bool
    may_win_ties: bool
    about: np.ndarray
    lowest_goes_right: np.ndarray
    missing_goes_right: np.ndarray
    turns: csr_array
    feature: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def answers(self, is_above: np.ndarray, is_missing: np.ndarray) -> np.ndarray:
        """1 where a question sends a row right, from the row's side of each edge and its gaps."""
        known = (self.turns @ is_above.T.astype(np.int8)).T + self.lowest_goes_right
        return np.where(is_missing[..., self.about], self.missing_goes_right, known)

    def probability(self, numbers: np.ndarray) -> np.ndarray:
        """The probability of the favourable class, for rows in the form of `Schema.to_numbers`."""
        scores = np.hstack([self.base + leaves.sum(axis=1) for leaves in self._leaves(numbers)])
        return scores if self.is_vote else expit(scores)

    def paths(self, leaves: np.ndarray) -> np.ndarray:
        """The answers that some leaves need. Three rows: a leaf's place, a question, 1 if right."""
        inner = np.flatnonzero(self.children[:, 0] != np.arange(len(self.asks)))
        parent = np.full(len(self.asks), -1)
        parent[self.children[inner]] = inner[:, None]
        leaf = np.arange(len(leaves))
        node = leaves
        needs = []
        while len(leaf):  # climb from each to its root
            leaf, node = leaf[parent[node] >= 0], node[parent[node] >= 0]
            needs.append([leaf, self.asks[parent[node]], self.children[parent[node], 1] == node])
            node = parent[node]
        return np.hstack(needs)

    @cached_property
    def is_scorecard(self) -> bool:
        """Whether each tree asks about one feature alone."""
        is_inner = self.children[:, 0] != np.arange(len(self.asks))
        roots = np.repeat(self.roots, np.diff(self.roots, append=len(self.asks)))
        return bool((self.about[self.asks] == self.about[self.asks[roots]])[is_inner].all())

    def points(self, numbers: np.ndarray) -> np.ndarray:
        """What each value adds to the score of a scorecard. The last axis is the features."""
        counts = np.bincount(self.feature, minlength=numbers.shape[-1])
        # A row for each bin, and a last one for a gap.
        rows = np.full((counts.max() + 2, len(counts)), np.nan)
        bins = np.zeros(numbers.shape, int)
        for j, count in enumerate(counts):
            rows[: count + 1, j] = np.append(-np.inf, self.above[self.feature == j])
            bins[..., j] = rows[: count + 1, j].searchsorted(numbers[..., j], "right") - 1
        owners = self.about[self.asks[self.roots], None] == np.arange(len(counts))
        table = np.vstack([leaves @ owners for leaves in self._leaves(rows)])
        return np.asarray(table[np.where(np.isnan(numbers), -1, bins), np.arange(len(counts))])

    def _leaves(self, numbers: np.ndarray) -> Iterator[np.ndarray]:
        """For some rows at a time, the value of the leaf that each reaches in each tree."""
        if self.masks is not None:
            yield from self._leaves_by_masks(numbers, *self.masks)
            return
        for rows in np.array_split(numbers, len(numbers) * len(self.about) // ANSWERS_AT_ONCE + 1):
            right = self.answers(rows[:, self.feature] >= self.above, np.isnan(rows))
            node = np.tile(self.roots, (len(rows), 1))
            while (self.children[node, 0] != node).any():
                node = self.children[node, np.take_along_axis(right, self.asks[node], axis=1)]
            yield self.value[node]

    @cached_property
    def masks(self) -> tuple[dict[int, np.ndarray], np.ndarray] | None:
        """A bit a leaf, as in QuickScorer (Lucchese et al., 2015). None if the trees are too large.

        A feature has a row for each bin and one for a gap, with each tree's leaves that such a
        value can reach. With them come the leaves' values, a row a tree.
        """
        nodes = np.arange(len(self.asks))
        left, right = self.children.T
        tree = self.roots.searchsorted(nodes, "right") - 1
        is_leaf = left == nodes
        before = np.cumsum(is_leaf) - is_leaf
        place = before - before[self.roots[tree]]
        width = place[is_leaf].max() + 1
        if width > 64 or len(self.feature) * len(self.roots) > MOST_MASKS:
            return None
        values = np.zeros((len(self.roots), width))
        values[tree[is_leaf], place[is_leaf]] = self.value[is_leaf]
        bits = np.uint32 if width <= 32 else np.uint64
        under = np.where(is_leaf, bits(1) << place.astype(bits), bits(0))
        for _ in range(width):  # no tree is deeper than that
            under = under[left] | under[right]

        tables = {}
        for j in np.unique(self.about[self.asks]).tolist():
            own = np.flatnonzero(~is_leaf & (self.about[self.asks] == j))
            asks = self.asks[own]
            turns = self.turns[asks][:, np.flatnonzero(self.feature == j)].toarray().T
            by_bin = np.vstack([self.lowest_goes_right[asks], turns]).cumsum(axis=0, dtype=np.int8)
            goes_right = np.vstack([by_bin, self.missing_goes_right[asks]])
            lost = np.where(goes_right, under[left[own]], under[right[own]])
            tables[j] = np.tile(under[self.roots], (len(lost), 1))
            np.bitwise_and.at(tables[j].T, tree[own], ~lost.T)
        return tables, values

    def _leaves_by_masks(
        self, numbers: np.ndarray, tables: dict[int, np.ndarray], values: np.ndarray
    ) -> Iterator[np.ndarray]:
        bins = {}
        for j in tables:
            known = self.above[self.feature == j].searchsorted(numbers[:, j], "right")
            bins[j] = np.where(np.isnan(numbers[:, j]), -1, known)
        size = MASKS_AT_ONCE // len(values) + 1
        starts = np.arange(len(values)) * values.shape[1]
        for first in range(0, max(len(numbers), 1), size):
            open_to = (table[bins[j][first : first + size]] for j, table in tables.items())
            # One bit is left, and the bits below it count its place.
            yield values.take(np.bitwise_count(reduce(iand, open_to) - 1) + starts)
