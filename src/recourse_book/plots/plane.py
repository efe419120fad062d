"""The plane of a two-feature picture, for searches that a chapter builds by hand."""

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import logit as log_odds
from torch import Tensor

from recourse_book.methods import descend
from recourse_book.models.classifier import Classifier
from recourse_book.plots.boundary import plot_boundary
from recourse_book.problem import Problem, Relaxed
from recourse_book.problem.relaxed import Loss
from recourse_book.problem.request import make_request


class Plane:
    """One applicant's scaled moves δ in two features or actions, shaped (…, 2), and no others.

    Attributes:
        columns: Their two positions in `data.controls`.
        origin: The applicant's two values, as the model reads them.
        low: The most negative moves that stay within the training range.
        high: The most positive.
    """

    def __init__(self, model: Classifier, applicant: pd.DataFrame, pair: list[str]) -> None:
        request = make_request(model, applicant)
        schema = request.schema
        self._problem = Problem(model, request, torch.Generator())
        self.model, self.applicant, self.pair = model, applicant, pair
        self.columns = [schema.position(name) for name in pair]
        self._scale = schema.scale[self.columns]
        now = request.before[0, self.columns]
        self.origin = np.where(np.isnan(now), [schema[name].median for name in pair], now)
        ends = np.array([(schema[name].least_real, schema[name].maximum) for name in pair])
        low, high = self.moves(ends.T)
        self.low, self.high = low.clamp(max=0), high.clamp(min=0)

    def logit(self, moves: Tensor) -> Tensor:
        """The model's logit after each move. Autograd can differentiate it."""
        return self.margin(moves) + log_odds(self.model.cutoff)

    def margin(self, moves: Tensor) -> Tensor:
        """That logit, less the cut-off's. It is positive where the model approves."""
        value, slope = self._problem.margin_and_slope(self._whole(moves), torch.tensor([0]))
        # The second term is 0. It hands autograd the slope through all that follows from a move.
        still = (moves - moves.detach()) * slope[:, self.columns].view_as(moves)
        return value.view(moves.shape[:-1]) + still.sum(dim=-1)

    def descend(
        self, start: Tensor, loss: Loss, steps: int, learning_rate: float, weights: ArrayLike = 1.0
    ) -> Tensor:
        """Where the package's descent, with Adam, leads from these moves. They form one set."""
        low, high = self._whole(self.low)[None], self._whole(self.high)[None]
        box = Relaxed(self._problem, self._problem.everyone(), low, high, torch.as_tensor(weights))
        first = box.lift(self._whole(start)[None])
        last = descend(box, first, loss, steps=steps, learning_rate=learning_rate, adaptive=True)
        return box.lower(last)[..., self.columns].view_as(start)

    def _whole(self, moves: Tensor) -> Tensor:
        """A row a move, with a 0 for each other feature."""
        whole = torch.zeros(moves.numel() // 2, self._problem.d, dtype=torch.float64)
        whole[:, self.columns] = moves.detach().reshape(-1, 2).double()
        return whole

    def random_moves(self, count: int, seed: int) -> Tensor:
        """Moves to points drawn uniformly from the picture."""
        draws = torch.from_numpy(np.random.default_rng(seed).random((count, 2)))
        return self.low + draws * (self.high - self.low)

    def moves(self, values: np.ndarray) -> Tensor:
        """The moves that lead to these values."""
        return torch.from_numpy((values - self.origin) / self._scale)

    def values(self, moves: Tensor) -> np.ndarray:
        """Where moves lead, in the data's units."""
        return self.origin + moves.detach().numpy() * self._scale

    def draw(self, ax: Axes) -> None:
        """Draw the decision boundary and the applicant."""
        plot_boundary(ax, self.model, self.applicant, self.pair)
