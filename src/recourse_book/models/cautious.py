"""A stricter judge: the user's own model, and a panel of retrained ones with something to spare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from recourse_book.data.schema import Schema
from recourse_book.models.classifier import Classifier

# A forest may be all but certain, and its huge logit would then count as disagreement.
MOST_MARGIN = 5.0


def margins(
    models: Sequence[Classifier],
    schema: Schema,
    numbers: np.ndarray,
    logit: Callable[[Classifier, np.ndarray], np.ndarray] = Classifier.logit_of_numbers,
) -> Tensor:
    """A row a model: its logit above its own cut-off. Last year's may have another schema."""
    rows = []
    for model in models:
        theirs = model.data.schema
        same = theirs.features == schema.features
        read = numbers if same else theirs.to_numbers(schema.to_exact_frame(numbers))
        rows.append(logit(model, read) - model.threshold())
    return torch.from_numpy(np.minimum(rows, MOST_MARGIN))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cautious(Classifier):
    """Approves where `own` does, and the panel's mean margin exceeds `caution` deviations.

    Its logit is the lesser of the two conditions, and its probabilities are those of `own`.
    """

    own: Classifier
    panel: Sequence[Classifier]
    caution: float

    def __post_init__(self) -> None:
        features = self.data.schema.features
        if all(m.logit and m.data.schema.features == features for m in (self.own, *self.panel)):
            object.__setattr__(self, "logit", self._logit)
        for name in ("judge", "noise", "known_values"):
            object.__setattr__(self, name, getattr(self.own, name))

    def threshold(self, confidence: float = 0.0) -> float:
        level = max(confidence, self.cutoff)
        return self.own.threshold(level if level > self.own.cutoff else confidence)

    def probability_of_numbers(self, numbers: np.ndarray) -> np.ndarray:
        return self.own.probability_of_numbers(numbers)

    def approves_numbers(
        self, numbers: np.ndarray, probability: np.ndarray | None = None
    ) -> np.ndarray:
        has_spare = self.logit_of_numbers(numbers) > self.threshold()
        return has_spare & self.own.approves_numbers(numbers, probability)

    def logit_of_numbers(self, numbers: np.ndarray) -> np.ndarray:
        if self.logit is not None:
            return self.logit(torch.from_numpy(self.data.schema.to_inputs(numbers))).numpy()
        own = torch.from_numpy(self.own.logit_of_numbers(numbers))
        return self._lesser(own, margins(self.panel, self.data.schema, numbers)).numpy()

    def quick_logit(self, numbers: np.ndarray, continuous: bool) -> np.ndarray:
        quick = partial(Classifier.quick_logit, continuous=continuous)
        # About half the moves of a search are repeats.
        hashes = pd.util.hash_pandas_object(pd.DataFrame(numbers), index=False)
        _, first, back = np.unique(hashes, return_index=True, return_inverse=True)
        panel = margins(self.panel, self.data.schema, numbers[first], quick)
        return self._lesser(torch.from_numpy(quick(self.own, numbers[first])), panel).numpy()[back]

    def _logit(self, inputs: Tensor) -> Tensor:
        """Used only where every model has a `logit`."""
        panel = [model.logit(inputs) - model.threshold() for model in self.panel]  # type: ignore[misc]
        return self._lesser(self.own.logit(inputs), torch.stack(panel))  # type: ignore[misc]

    def _lesser(self, own: Tensor, panel: Tensor) -> Tensor:
        if not len(own):
            return own
        spare = panel.mean(dim=0) - self.caution * panel.std(dim=0)
        return own.minimum(spare + self.threshold())
