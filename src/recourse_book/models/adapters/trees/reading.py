"""From a library's trees, behind any preprocessing, to `Trees` in the data's own units.

A threshold is not converted back by a formula, which would be off by a rounding error. Instead,
values are sent through the user's own pipeline, and bisection finds where each answer changes.
"""

import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from recourse_book.models.adapters.probes import Probes, table_values
from recourse_book.models.adapters.trees.libraries import Tree, read_trees
from recourse_book.models.adapters.trees.scorecards import FAR, HALVINGS, read_scorecard
from recourse_book.models.tolerance import OfFrame
from recourse_book.models.trees import Trees

GRID = 256  # values of a feature that bracket its edges, besides those that an encoder knows
CHECKED_ROWS = 600  # of the training rows, and twice as many again at the edges
TOLERANCE = 1e-5  # in probability: XGBoost adds up its leaves in single precision


class Questions:
    """The distinct splits among the nodes of some trees, in terms of the library's columns."""

    def __init__(self, trees: list[Tree]) -> None:
        *fields, sets = zip(*trees, strict=True)
        left, right, column, threshold, missing_left, self.value = map(np.concatenate, fields)
        counts = [len(tree.left) for tree in trees]
        self.roots = np.cumsum(counts) - counts
        self.children = np.column_stack([left, right]) + self.roots.repeat(counts)[:, None]
        is_leaf = left < 0
        self.children[is_leaf] = np.argwhere(is_leaf)
        # Each distinct set of codes gets a number. A node with a threshold has the empty set's, 0.
        numbered = {(): 0}
        listed = np.zeros(len(left))
        for root, own in zip(self.roots, sets, strict=True):
            for node, codes in own.items():
                listed[root + node] = numbered.setdefault(tuple(codes), len(numbered))
        self.sets = list(numbered)
        splits = np.column_stack([column, np.where(listed, 0, threshold), missing_left, listed])
        splits[is_leaf] = 0, np.inf, True, 0
        self.asks, distinct = _distinct_rows(splits)
        self.threshold = distinct[:, 1]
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

    model: BaseEstimator | None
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
                self._read[continuous] = None
                self.fault = str(error)
        return self._read[continuous]


class _Search:
    """The search for the edges of one model's questions."""

    def __init__(self, reading: TreeReading, continuous: bool) -> None:
        self.reading = reading
        self.continuous = continuous
        self.probes = reading.probes
        self.schema = self.probes.schema
        if reading.model is None:
            self.fitted = read_scorecard(self.probes, self._storable)
        else:
            self.fitted = read_trees(reading.model, reading.favourable)
        self.questions = Questions(self.fitted.trees)

    def trees(self) -> Trees:
        questions = self.questions
        usual = self._seen(self.probes.sample[:1])[0, questions.column]
        lowest = questions.go_right(np.arange(len(usual)), usual)
        missing = lowest.copy()
        about = np.full(len(lowest), -1)
        brackets = []  # two values of a feature, between which a question's answer turns
        for j, name in enumerate(self.schema.names):
            grid, which, right, slides = self._vary(j)
            other = about[which].max(initial=-1)
            if other >= 0:
                raise ValueError(
                    f"Its preprocessing mixes {self.schema.names[other]!r} and {name!r}."
                )
            about[which] = j
            lowest[which] = right[0]
            missing[which] = right[-1]  # a gap is sorted last
            at, k = np.nonzero((right[1:] != right[:-1]) & ~np.isnan(grid[1:, None]))
            brackets.append(
                np.broadcast_arrays(j, slides, which[k], right[at + 1, k], grid[at], grid[at + 1])
            )
        owner, can_slide, which, turns_right, below, above = map(
            np.hstack, zip(*brackets, strict=True)
        )
        for _ in range(HALVINGS):
            middle = self._storable(owner, below / 2 + above / 2)
            wide = np.flatnonzero(can_slide & (below < middle) & (middle < above))
            if not len(wide):
                break
            # No column depends on two features, so one row serves a bracket of every feature.
            row = np.arange(len(wide)) - np.searchsorted(owner[wide], owner[wide])
            rows = self.probes.sample[:1].repeat(row.max() + 1, axis=0)
            rows[row, owner[wide]] = middle[wide]
            seen = self._seen(rows)[row, questions.column[which[wide]]]
            is_past = questions.go_right(which[wide], seen) == turns_right[wide]
            above[wide[is_past]] = middle[wide[is_past]]
            below[wide[~is_past]] = middle[wide[~is_past]]
        edge, edges = _distinct_rows(np.column_stack([owner, below, above]))
        signs = np.where(turns_right, 1, -1).astype(np.int8)
        trees = Trees(
            questions.roots,
            questions.children,
            questions.asks,
            self.fitted.rate * questions.value.astype(float),
            self.fitted.base,
            self.fitted.is_vote,
            self.reading.may_win_ties,
            about.clip(min=0),
            lowest,
            missing,
            turns=csr_array((signs, (which, edge)), shape=(len(lowest), len(edges))),
            feature=edges[:, 0].astype(int),
            below=edges[:, 1],
            above=edges[:, 2],
        )
        self._check(trees)
        return trees

    def _seen(self, rows: np.ndarray) -> np.ndarray:
        """What the trees compare, for these rows of numbers."""
        if self.reading.model is not None:
            rows = self.reading.transform(self.schema.to_exact_frame(rows))
        return self.fitted.columns(rows)

    def _storable(self, features: int | np.ndarray, values: np.ndarray) -> np.ndarray:
        """The nearest values that a feature's column can hold. Each may have its own feature."""
        for j in () if self.continuous else np.unique(features):
            feature = self.schema.features[j]
            nearest = feature.rounded(values) if feature.kind == "real" else np.rint(values)
            values = np.where(features == j, nearest, values)
        return values

    def _vary(self, j: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
        """Values of a feature, its questions, their answers, and whether it may lie in between."""
        feature = self.schema.features[j]
        values = between = ends = table_values(self.probes.data, j, GRID)
        if not feature.is_category:
            values = np.union1d(values, [*self.probes.known.get(j, []), *feature.special_codes])
            between = self._storable(j, np.append(values[1:] / 2 + values[:-1] / 2, 0))
            ends = self._storable(j, values[[0, -1]] + FAR * feature.scale)
        known = self.probes.known.get(j, values)
        gap = [np.nan] if feature.has_missing else []
        grid = np.empty(0)
        seen: list[np.ndarray] = []
        responds = False
        # Each part is tried alone, since an encoder may refuse it, or it may need a wider type.
        for part in (known, gap, values, between, ends):
            new = np.setdiff1d(part, grid)
            if not len(new):
                continue
            rows = self.probes.sample[:1].repeat(len(new) + 1, axis=0)  # the last stays as it is
            rows[:-1, j] = new
            try:
                columns = self._seen(rows)
            except Exception:
                if not seen:
                    raise
                continue
            seen.append(columns[:-1])
            grid = np.append(grid, new)
            same = np.isclose(columns, columns[-1], rtol=0, atol=0, equal_nan=True)
            responds |= ~same.all(axis=0)
        questions = self.questions
        which = np.flatnonzero(np.take(responds, questions.column) & questions.can_go_right)
        columns = np.vstack([part[:, questions.column[which]] for part in seen])[grid.argsort()]
        slides = not feature.is_category and all(np.isin(between[:-1], grid))
        return np.sort(grid), which, questions.go_right(which, columns), slides

    def _check(self, trees: Trees) -> None:
        """Refuse trees that miss the model's probability, on real rows or beside the edges."""
        random = np.random.default_rng(0)
        rows = random.choice(self.probes.sample, 3 * CHECKED_ROWS)
        for j, feature in enumerate(self.schema):
            sides = np.stack([trees.below, trees.above])[:, trees.feature == j]
            sides = sides[(feature.minimum <= sides) & (sides <= feature.maximum)]
            sides = sides[np.isin(sides, self.probes.known.get(j, sides))]  # it may refuse others
            if len(sides):
                moved = np.flatnonzero(random.random(2 * CHECKED_ROWS) < 0.5)
                rows[moved, j] = np.resize(random.permutation(sides), len(moved))
        error = np.nanmax(np.abs(trees.probability(rows) - self.probes.ask(rows)))
        if not error <= TOLERANCE:
            raise ValueError(
                f"Its own probability differs from that of its trees by up to {error:.2g}."
            )


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the distinct rows, and those, sorted. `np.unique` is slow at this."""
    places = pd.DataFrame(rows).groupby(list(range(rows.shape[1]))).ngroup().to_numpy(dtype=int)
    return places, rows[np.unique(places, return_index=True)[1]]
