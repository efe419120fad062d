"""From a library's trees, behind any preprocessing, to `Trees` in the data's own units.

A threshold is not converted back by a formula, which would be off by a rounding error. Instead,
values are sent through the user's own pipeline, and bisection finds where each answer changes.
"""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recourse_book.models.probes import OfFrame, Probes
from recourse_book.models.trees import Trees
from recourse_book.models.trees.libraries import VOTERS, Tree, reader_for
from recourse_book.models.trees.scorecards import FAR, HALVINGS, read_scorecard

GRID = 256  # values of a feature that bracket its edges, besides those that an encoder knows
CHECKED_ROWS = 600  # of the training rows, and twice as many again at the edges
TOLERANCE = 1e-5  # in probability: XGBoost adds up its leaves in single precision


class Questions:
    """The distinct splits among the nodes of some trees, in terms of the library's columns."""

    def __init__(self, trees: list[Tree]) -> None:
        left, right, column, threshold, missing_left, self.value = (
            np.concatenate(part) for part in list(zip(*trees, strict=True))[:-1]
        )
        counts = [len(tree.left) for tree in trees]
        self.roots = np.cumsum(counts) - counts
        self.children = np.column_stack([left, right]) + np.repeat(self.roots, counts)[:, None]
        self.children[left < 0] = np.flatnonzero(left < 0)[:, None]
        sets: dict[tuple[int, ...], int] = {}
        listed = np.zeros(len(left))
        for root, tree in zip(self.roots, trees, strict=True):
            for node, codes in tree.sets.items():
                listed[root + node] = sets.setdefault(tuple(codes), len(sets) + 1)
        splits = np.column_stack([column, np.where(listed, 0, threshold), missing_left, listed])
        splits[left < 0] = 0, np.inf, True, 0
        self.asks, distinct = _distinct_rows(splits)
        self.threshold, self.sets = distinct[:, 1], [(), *sets]
        self.column, self.missing_left, self.listed = distinct[:, [0, 2, 3]].astype(int).T
        self.can_go_right = (self.threshold < np.inf) | (self.missing_left == 0)

    def go_right(self, which: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The answers to these questions. The last axis of `values` has an entry for each."""
        right = values > self.threshold[which]
        for k in np.flatnonzero(self.listed[which]):
            right[..., k] = ~np.isin(np.trunc(values[..., k]), self.sets[self.listed[which[k]]])
        return np.where(np.isnan(values), self.missing_left[which] == 0, right)


@dataclass(eq=False)
class TreeReading:
    """Reads a model's trees when they are first needed, and remembers them, or why it could not.

    Attributes:
        model: The last step of the estimator, or None for a scorecard, which is read by probing.
        transform: What reaches it, for a frame of features.
        fault: Why it cannot be read. It is not tried if that is known beforehand.
    """

    model: Any
    transform: OfFrame
    favourable: list[int]
    may_win_ties: bool
    probes: Probes
    fault: str = ""
    _read: dict[bool, Trees | None] = field(default_factory=dict)

    def trees(self, continuous: bool = False) -> Trees | None:
        """The trees. If `continuous`, a whole number's edges lie between fractions."""
        if self.fault and not self._read:
            return None
        if continuous not in self._read:
            try:
                with warnings.catch_warnings(action="ignore"):  # about rows that are ours
                    self._read[continuous] = _Search(self, continuous).trees()
            except Exception as error:
                self._read[continuous], self.fault = None, str(error)
        return self._read[continuous]


class _Search:
    """The search for the edges of one model's questions."""

    def __init__(self, reading: TreeReading, continuous: bool) -> None:
        self.reading, self.schema, self.continuous = reading, reading.probes.schema, continuous
        self.probes = reading.probes
        read, self.is_vote = reader_for(reading.model), isinstance(reading.model, VOTERS)
        if read is None:
            self.fitted = read_scorecard(self.probes, self._storable_in)
        elif len(reading.model.classes_) > 2 and not self.is_vote:
            raise ValueError("It has a score for each of three classes or more.")
        else:
            self.fitted = read(reading.model, reading.favourable)
        self.questions = Questions(self.fitted.trees)

    def trees(self) -> Trees:
        fitted, questions = self.fitted, self.questions
        usual = self._columns(0, np.empty(0), np.empty(0, dtype=int))[-1, questions.column]
        lowest = questions.go_right(np.arange(len(usual)), usual)
        missing, about, brackets = lowest.copy(), np.full(len(lowest), -1), []
        for j, name in enumerate(self.schema.names):
            grid, which, right, slides = self._vary(j)
            if (other := about[which].max(initial=-1)) >= 0:
                raise ValueError(
                    f"Its preprocessing mixes {self.schema.names[other]!r} and {name!r}."
                )
            about[which], lowest[which], missing[which] = j, right[0], right[-1]
            at, k = np.nonzero((right[1:] != right[:-1]) & ~np.isnan(grid[1:, None]))
            alike = np.full(len(k), j), np.full(len(k), slides)
            brackets.append((*alike, which[k], right[at + 1, k], grid[at], grid[at + 1]))
        owner, can_slide, which, turns_right, below, above = map(
            np.hstack, zip(*brackets, strict=True)
        )
        for _ in range(HALVINGS):
            middle = self._storable(owner, below / 2 + above / 2)
            if not len(wide := np.flatnonzero(can_slide & (below < middle) & (middle < above))):
                break
            # No column depends on two features, so one row serves a bracket of every feature.
            row = np.arange(len(wide)) - np.searchsorted(owner[wide], owner[wide])
            seen = self._columns(owner[wide], middle[wide], row)[row, questions.column[which[wide]]]
            is_past = questions.go_right(which[wide], seen) == turns_right[wide]
            for end, moved in ((above, wide[is_past]), (below, wide[~is_past])):
                end[moved] = middle[moved]
        edge, edges = _distinct_rows(np.column_stack([owner, below, above]))
        signs = np.where(turns_right, 1, -1).astype(np.int8)
        way = 1 if self.is_vote or self.reading.favourable == [1] else -1
        return self._checked(Trees(
            questions.roots, questions.children, questions.asks,
            way * fitted.rate * questions.value.astype(float), way * fitted.base,
            self.is_vote, self.reading.may_win_ties, about.clip(min=0), lowest, missing,
            csr_array((signs, (which, edge)), shape=(len(lowest), len(edges))),
            edges[:, 0].astype(int), edges[:, 1], edges[:, 2],
        ))  # fmt: skip

    def _columns(self, features: Any, values: np.ndarray, row: np.ndarray) -> np.ndarray:
        """What the trees see of copies of one row, with values put in. The last copy has none."""
        rows = np.repeat(self.probes.sample[:1], row.max(initial=-1) + 2, axis=0)
        rows[row, features] = values
        return self.fitted.columns(self.reading.transform(self.schema.to_exact_frame(rows)))

    def _storable_in(self, j: int, values: np.ndarray) -> np.ndarray:
        """The nearest values that a feature's column can hold."""
        feature = self.schema.features[j]
        nearest = feature.rounded if feature.kind == "real" else np.rint
        return values if self.continuous else nearest(values)

    def _storable(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        for j in np.unique(features):
            values = np.where(features == j, self._storable_in(j, values), values)
        return values

    def _vary(self, j: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
        """Values of a feature, its questions, their answers, and whether it may lie in between."""
        feature, questions = self.schema.features[j], self.questions
        values = between = ends = np.arange(float(len(feature.levels)))
        if not feature.is_category:
            column = self.probes.data.features[feature.name].dropna()
            values = np.unique(feature.to_numbers(column))
            values = values[np.linspace(0, len(values) - 1, min(GRID, len(values))).astype(int)]
            values = np.union1d(values, [*self.probes.known.get(j, []), *feature.special_codes])
            between = np.append(values[1:] / 2 + values[:-1] / 2, 0)
            ends = np.array([values[0] - FAR * feature.scale, values[-1] + FAR * feature.scale])
        between, ends = self._storable_in(j, between), self._storable_in(j, ends)
        known, gap = self.probes.known.get(j, values), np.full(int(feature.has_missing), np.nan)
        grid, seen, responds = np.empty(0), list[np.ndarray](), False
        # Each part is tried alone, since an encoder may refuse it, or it may need a wider type.
        for part in (known, gap, values, between, ends):
            if len(part := np.setdiff1d(part, grid)):
                with suppress(*[Exception] * bool(seen)):
                    seen.append(self._columns(j, part, np.arange(len(part))))
                    same = np.isclose(seen[-1], seen[-1][-1], rtol=0, atol=0, equal_nan=True)
                    grid, responds = np.append(grid, part), responds | ~same.all(axis=0)
        which = np.flatnonzero(np.take(responds, questions.column) & questions.can_go_right)
        columns = np.vstack([part[:-1, questions.column[which]] for part in seen])[grid.argsort()]
        slides = not feature.is_category and np.isin(between[:-1], grid).all()
        return np.sort(grid), which, questions.go_right(which, columns), bool(slides)

    def _checked(self, trees: Trees) -> Trees:
        """The trees, if they give the model's probability on real rows and beside the edges."""
        random = np.random.default_rng(0)
        rows = random.choice(self.probes.sample, 3 * CHECKED_ROWS)
        for j, feature in enumerate(self.schema):
            sides = np.append(*(side[trees.feature == j] for side in (trees.below, trees.above)))
            sides = sides[(feature.minimum <= sides) & (sides <= feature.maximum)]
            sides = sides[np.isin(sides, self.probes.known.get(j, sides))]  # it may refuse others
            moved = np.flatnonzero(random.random(2 * CHECKED_ROWS) < 0.5 * bool(len(sides)))
            rows[moved, j] = np.resize(random.permutation(sides), len(moved))
        own = self.probes.ask(self.probes.judge, rows)
        if not (error := np.nanmax(np.abs(trees.probability(rows) - own))) <= TOLERANCE:
            raise ValueError(
                f"Its own probability differs from that of its trees by up to {error:.2g}."
            )
        return trees


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the distinct rows, and those, sorted. `np.unique` is slow at this."""
    places = pd.DataFrame(rows).groupby(list(range(rows.shape[1]))).ngroup().to_numpy(dtype=int)
    return places, rows[np.unique(places, return_index=True)[1]]
