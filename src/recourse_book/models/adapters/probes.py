"""Rows on which to try a user's model, to check that we have understood it."""

from contextlib import suppress

import numpy as np
import torch
from scipy.special import expit
from scipy.special import logit as log_odds

from recourse_book.data.dataset import Dataset
from recourse_book.models.adapters.tracing import trace_relus
from recourse_book.models.relu_stack import Logit
from recourse_book.models.sample import SAMPLE_ROWS, Known, training_sample
from recourse_book.models.tolerance import OfFrame, tolerantly

PAIRS = 64
HALVINGS = 24
TOLERANCE = 1e-4  # in probability: above single precision's noise, below the margin of `exact`
LAST_DIGITS = 4e-15  # of an input: all that ordinary values have, in a range set by a wild one
NEAR = 2.0  # in logit: further out, a rounded probability says little about its logit


def table_values(data: Dataset, j: int, most: int = 10**9) -> np.ndarray:
    """A feature's levels, or its distinct numbers in order, thinned evenly to at `most` so many."""
    feature = data.schema.features[j]
    if feature.is_category:
        return np.arange(len(feature.levels), dtype=float)
    held = np.unique(feature.to_numbers(data.features[feature.name].dropna()))
    return held[np.linspace(0, len(held) - 1, min(most, len(held)), dtype=int)]


class Probes:
    """Rows for one model, whose probability is `judge` and which reads only `known` values.

    Attributes:
        sample: Training rows that hold no other values, as numbers. `labels` are theirs. Those
            that the model cannot score are left out, unless that is all, or `every_row` is asked.
        usual: A row of medians, where rounding loses least.
        slides: Which columns the model reads at any number, rather than at listed values alone.
    """

    def __init__(
        self, data: Dataset, judge: OfFrame, known: Known, every_row: bool = False
    ) -> None:
        self.data = data
        self.schema = data.schema
        self.judge = judge
        self.known = known
        self.sample, self.labels = training_sample(data, known)
        is_scored = every_row | np.isfinite(self.ask(self.sample))
        if is_scored.any():
            self.sample = self.sample[is_scored]
            self.labels = self.labels[is_scored]
        self.usual = np.array([[feature.median for feature in self.schema]])
        self.slides = np.array([not feature.is_category for feature in self.schema])
        for j, values in known.items():
            self.usual[0, j] = values[np.abs(values - self.usual[0, j]).argmin()]
            self.slides[j] = False

    def ask(self, rows: np.ndarray, function: OfFrame | None = None) -> np.ndarray:
        """What the judge, or another function, says of each row. NaN where it has no answer."""
        function = function or self.judge
        return tolerantly(lambda part: function(self.schema.to_exact_frame(part)), rows)

    def varied(self, j: int, values: np.ndarray) -> np.ndarray:
        """The usual row at each of these values of a feature that the model can score."""
        rows = self.usual.repeat(len(values), axis=0)
        rows[:, j] = values
        return rows[np.isfinite(self.ask(rows))]

    def each_alone(
        self, people: np.ndarray, values: dict[int, np.ndarray]
    ) -> dict[int, np.ndarray]:
        """For each feature, the people's probabilities with each value put in: a row a value."""
        blocks = [people[:0]]
        for j, own in values.items():
            blocks.append(np.tile(people, (len(own), 1)))
            blocks[-1][:, j] = own.repeat(len(people))
        scores = self.ask(np.vstack(blocks)).reshape(-1, len(people))
        ends = np.cumsum(list(map(len, values.values())), dtype=int)
        return dict(zip(values, np.split(scores, ends), strict=False))

    def with_strays(self, reach: float = 1.5) -> np.ndarray:
        """The sample, then rows like nobody's: shuffled, with quantities up to `reach` ranges away.

        Only a few move in a row, because two saturated probabilities would agree about anything.
        """
        random = np.random.default_rng(0)
        rows = random.permuted(random.choice(self.sample, SAMPLE_ROWS), axis=0)
        moved = self.slides & (random.random(rows.shape) < 2 / len(self.schema))
        steps = moved * random.uniform(-reach, reach, rows.shape) * self.schema.scale
        return np.vstack([self.sample, rows + steps])

    def with_boundary(self, approves: OfFrame) -> np.ndarray:
        """The sample, and rows on both sides of the boundary, found by bisection between rows."""
        random = np.random.default_rng(0)
        to_frame = self.schema.to_exact_frame
        with suppress(Exception):  # it may refuse a row of our making, or have no boundary
            has_both = len(np.unique(approves(to_frame(self.sample)))) > 1
            rows = self.sample if has_both else self.with_strays()
            approved = approves(to_frame(rows))
            no = random.choice(rows[~approved], PAIRS)
            yes = random.choice(rows[approved], PAIRS)
            for _ in range(HALVINGS):
                middle = np.where(random.random(no.shape) < 0.5, no, yes)
                middle = np.where(self.slides & ~np.isnan(no + yes), (no + yes) / 2, middle)
                is_yes = approves(to_frame(middle))
                yes[is_yes] = middle[is_yes]
                no[~is_yes] = middle[~is_yes]
            return np.vstack([self.sample, no, yes])
        return self.sample

    def reproduces(self, logit: Logit, rows: np.ndarray, expected: np.ndarray) -> bool:
        """Whether a logit gives these rows' probabilities, wherever the model gave any."""
        gaps = np.abs(expit(self.apply(logit, rows)) - expected)
        lost = LAST_DIGITS * max(feature.scale / feature.spread for feature in self.schema)
        return all(gaps[np.isfinite(expected)] <= TOLERANCE + lost)

    def as_relu_stack(self, logit: Logit, rows: np.ndarray, expected: np.ndarray) -> Logit:
        """The logit as a stack of ReLUs if that gives these probabilities, or else as it was."""
        stack = trace_relus(logit, self.inputs(self.usual))
        return stack if stack and self.reproduces(stack, rows, expected) else logit

    def noise(self, logit: Logit, cutoff: float) -> float:
        """Twice the largest gap between `logit` and the model's own, on rows as they are stored."""
        rows = self.with_boundary(lambda frame: self.judge(frame) > cutoff)
        stored = [feature.rounded(rows[:, j]) for j, feature in enumerate(self.schema)]
        frame = self.schema.to_frame(np.column_stack(stored))
        own = log_odds(self.judge(frame))
        gaps = np.abs(self.apply(logit, self.schema.to_numbers(frame)) - own)
        return float(2 * gaps[np.abs(own - log_odds(cutoff)) < NEAR].max(initial=0))

    def inputs(self, rows: np.ndarray) -> torch.Tensor:
        """These rows as a logit reads them."""
        return torch.from_numpy(self.schema.to_inputs(rows))

    @torch.no_grad()
    def apply(self, logit: Logit, rows: np.ndarray) -> np.ndarray:
        """The logit of each row."""
        return logit(self.inputs(rows)).numpy()
