"""A model as the methods see it, whatever library trained it."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator
from torch import Tensor

from recourse_book.data.dataset import Dataset
from recourse_book.models.relu_stack import Logit, ReluStack
from recourse_book.models.sample import Known, training_sample
from recourse_book.models.tolerance import OfFrame, finite_logit, tolerantly
from recourse_book.util.validation import require_number

if TYPE_CHECKING:  # the adapters load on use
    from recourse_book.models.adapters.sklearn.calibration import Calibration
    from recourse_book.models.adapters.sklearn.stand_ins import Points
    from recourse_book.models.adapters.trees.reading import TreeReading
    from recourse_book.models.trees import Trees

PUSH = 0.01  # in logit: clear of any margin that a search keeps from the cut-off


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """A model of the favourable outcome. Make one with `train_mlp` or a `from_…` method.

    Attributes:
        data: The data set that it describes, with the model's missing marker as a special code.
        name: What to call it in a message.
        judge: The model's own probabilities for a frame of features, in their stored
            types. None where `logit` is the model itself.
        logit: A differentiable map from `data.schema`'s inputs to the logit, in the inputs'
            precision. None for a model with no gradient.
        history: For `train_mlp`, the loss and accuracy after each epoch.
        cutoff: Approved means a probability above this. Where `verdict` decides, it is the
            probability at which that turns.
        verdict: Which rows of a frame an estimator's own `predict` approves. None where `cutoff`
            decides.
        has_threshold: False where `verdict` is no threshold on the probability. `cutoff` is then
            a level above which it approved every row tried.
        noise: Twice the largest gap found near the cut-off between `logit` and the model's own.
        known_values: By column position, the only numbers that the model has a category for.
        estimator: For `from_sklearn`, the fitted copy.
        recipe: What `retrain` needs: the arguments of `train_mlp`, or how an estimator is fed.
        reading: For a model with no gradient, what looks for its trees or bins when `structure`
            is first asked for.
        points: For a score in its own units, the map to the probabilities that stand for it.
        calibration: The map to its probability from the logit of a model beneath it.
        beneath: The fields of that model. See `underlying`.

    Examples:
        >>> import recourse_book as rb
        >>> from sklearn.linear_model import LogisticRegression
        >>> data = rb.load_german_credit()
        >>> rows = data.train[["amount", "duration_months"]]
        >>> fitted = LogisticRegression().fit(rows, data.labels[rows.index])
        >>> model = rb.Classifier.from_sklearn(fitted, data, cutoff=0.7)
        >>> bool(model.probability(model.rejected(data.test)).max() <= 0.7)
        True
    """

    data: Dataset
    name: str
    judge: OfFrame | None = None
    logit: Logit | None = None
    history: pd.DataFrame | None = None
    cutoff: float = 0.5
    verdict: OfFrame | None = None
    has_threshold: bool = True
    noise: float = 0.0
    known_values: Known = field(default_factory=dict)
    estimator: BaseEstimator = None
    recipe: dict[str, Any] | None = None
    reading: TreeReading | None = None
    points: Points | None = None
    calibration: Calibration | None = None
    beneath: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "cutoff", valid_cutoff(self.cutoff))

    @staticmethod
    def from_sklearn(
        estimator: BaseEstimator,
        data: Dataset,
        *,
        favourable: Hashable = None,
        cutoff: float | None = None,
    ) -> Classifier:
        """Wrap a copy of a fitted estimator that has `predict_proba`, or of a native booster.

        Logistic regression and a ReLU `MLPClassifier`, bare or behind scalers, imputers and
        encoders, work with every method. A model with no gradient works with `sampling`, and
        trees and scorecards with `exact` too, also beneath a calibration.

        Args:
            estimator: Fitted on columns of `data.train`, or on all of them as an array.
            data: The data set that it describes.
            favourable: The favourable one of its `classes_`. By default it is found by name, or
                else by agreement with the training labels.
            cutoff: Approved means a probability above this. By default its `predict` decides.
        """
        from recourse_book.models.adapters.sklearn.adapter import wrap_estimator

        valid_cutoff(cutoff)
        model = Classifier(**wrap_estimator(estimator, data, favourable, cutoff))
        return with_both_verdicts(model, "If it was fitted on scaled rows, use a Pipeline.")

    @staticmethod
    def from_function(
        score: Callable[[pd.DataFrame], ArrayLike], data: Dataset, *, cutoff: float
    ) -> Classifier:
        """Wrap any score. One that is linear, or adds up points by bin, works with `exact`.

        Args:
            score: Gives a number for each row of a frame like `data.train`. Higher is better.
            data: The data set that it describes.
            cutoff: Approved means a score above this. Where it and all the training rows' scores
                lie between 0 and 1, they are probabilities, and otherwise points.
        """
        from recourse_book.models.adapters.sklearn.adapter import wrap_estimator
        from recourse_book.models.adapters.sklearn.stand_ins import ScoreFunction

        function = ScoreFunction(score, data, cutoff)
        fields = wrap_estimator(function, data, True, 0.5 if function.points else cutoff)
        fields |= {"name": "your score", "points": function.points, "estimator": None}
        return with_both_verdicts(Classifier(**fields), "The cutoff may be in other units.")

    @staticmethod
    def from_torch(
        module: torch.nn.Module,
        data: Dataset,
        *,
        scaled: bool = False,
        output: Literal["logit", "probability"] | None = None,
        favourable: int | None = None,
        cutoff: float | None = None,
    ) -> Classifier:
        """Wrap a copy of a torch module, in evaluation mode. A ReLU network works with `exact` too.

        Args:
            module: Maps `torch_inputs` to one value a row, or to a column a class.
            data: The data set that it describes.
            scaled: Whether it reads quantities scaled to [0, 1], rather than in their own units.
            output: What it returns. By default, a probability if it never leaves [0, 1].
                Log-probabilities of the classes count as logits.
            favourable: The favourable column. For a lone output, 1 if higher is better and 0 if it
                is a risk. By default it is found from the training labels.
            cutoff: Approved means a probability above this, by default 0.5.
        """
        from recourse_book.models.adapters.torch import wrap_module

        cutoff = valid_cutoff(cutoff)
        fields, how = wrap_module(module, data, scaled, output, favourable, cutoff)
        return with_both_verdicts(Classifier(data, cutoff=cutoff, **fields), how)

    @staticmethod
    def torch_inputs(frame: pd.DataFrame, data: Dataset, *, scaled: bool = False) -> Tensor:
        """The tensor that `from_torch` gives a module for these rows, in single precision.

        First come the numbers and ordered categories (as steps 0, 1, …) in column order, with the
        training median for a missing value. Then comes a one-hot block for each unordered
        category, and last a flag for each feature that can be missing.
        """
        from recourse_book.models.adapters.torch import module_inputs

        return module_inputs(data.schema, data.schema.to_numbers(frame), scaled).float()

    @property
    def structure(self) -> ReluStack | Trees | None:
        """What the model is made of, where that is known: a ReLU network's matrices, or trees."""
        if self.reading is not None:
            return self.reading.trees()
        logit = self.underlying.logit
        return logit if isinstance(logit, ReluStack) else None

    @cached_property
    def underlying(self) -> Classifier:
        """The model beneath a calibration, with its cut-off at the same boundary; or this one."""
        if self.beneath is None:
            return self
        return Classifier(**self.beneath | {"cutoff": expit(self.threshold())})

    def threshold(self, confidence: float = 0.0) -> float:
        """What `logit_of_numbers` must exceed, to be approved with more than this probability."""
        level = max(confidence, self.cutoff)
        if self.points and level > self.cutoff:
            raise ValueError(
                "A score in points is no probability. Leave confidence out, and raise the cutoff."
            )
        if self.calibration is None:
            return math.log(level / (1 - level))
        is_verdict = self.verdict is not None and confidence < self.cutoff
        return self.calibration.threshold(level, is_verdict=is_verdict)

    def score(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's score in the model's own units: its points, or else its probability."""
        return self.to_score(self.probability(frame))

    def to_score(self, probability: Any) -> Any:
        """In the model's own units: `cutoff`, or any probability that a result reports."""
        return self.points.to_score(probability) if self.points else probability

    def in_words(self, probability: float) -> str:
        """The same for a sentence: "572 points", or "a probability of 0.62"."""
        score = self.to_score(probability)
        bar = self.to_score(self.cutoff)
        # As many digits as it takes to show which side of the cut-off it is on.
        shown = (float(f"{score:.{n}g}") for n in range(5 if self.points else 3, 18))
        number = next((x for x in shown if np.sign(x - bar) == np.sign(score - bar)), score)
        return f"{number:,.15g} points" if self.points else f"a probability of {number:.15g}"

    def probability(self, frame: pd.DataFrame) -> np.ndarray:
        """The probability of the favourable class for each row, or NaN if it cannot be scored."""
        numbers = self.data.schema.to_numbers(frame)
        probability = self.probability_of_numbers(numbers)
        for i in np.flatnonzero(np.isnan(probability)):  # nobody fails for the company they keep
            probability[i] = self.probability_of_numbers(numbers[[i]]).item()
        return probability

    def approves(self, frame: pd.DataFrame) -> np.ndarray:
        """Whether the model approves each row."""
        return self.approves_numbers(self.data.schema.to_numbers(frame), self.probability(frame))

    def rejected(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that the model refuses. One that it cannot score is not among them."""
        return frame[~self.approves(frame) & ~np.isnan(self.probability(frame))]

    def accuracy(self, frame: pd.DataFrame) -> float:
        """The share of these rows of the data set that the model gets right."""
        return float((self.approves(frame) == self.data.labels.loc[frame.index]).mean())

    def probability_of_numbers(self, numbers: np.ndarray) -> np.ndarray:
        """`probability`, for rows in the form of `Schema.to_numbers`."""
        return tolerantly(self._predict, numbers)

    def approves_numbers(
        self, numbers: np.ndarray, probability: np.ndarray | None = None
    ) -> np.ndarray:
        """`approves`, for such rows. Their `probability`, if known, may save a call."""
        if probability is None:
            probability = self.probability_of_numbers(numbers)
        verdict = self.verdict
        if verdict is None:
            return probability > self.cutoff
        to_frame = self.data.schema.to_exact_frame
        approved = ~np.isnan(probability)
        approved[approved] = tolerantly(lambda rows: verdict(to_frame(rows)), numbers[approved]) > 0
        return approved

    def logit_of_numbers(self, numbers: np.ndarray) -> np.ndarray:
        """The finite logit of the `underlying` model, on the verdict's side of `threshold`."""
        logit = finite_logit(self.underlying.probability_of_numbers(numbers))
        if self.has_threshold:
            return logit
        line = self.threshold()
        approved = self.approves_numbers(numbers)
        return np.where(approved, logit.clip(min=line + PUSH), logit.clip(max=line - PUSH))

    def quick_logit(self, numbers: np.ndarray, continuous: bool) -> np.ndarray:
        """The same for a search, from the trees that were read: a pipeline takes 10 ms a call."""
        trees = self.own_trees(continuous)
        if trees and trees.masks:
            return finite_logit(trees.probability(numbers))
        return self.logit_of_numbers(numbers)

    def own_trees(self, continuous: bool = False) -> Trees | None:
        """The trees that were read from the model, if they are all that `logit_of_numbers` is."""
        # A card with no `model` was only probed. It may hide a rule, which a search should meet.
        if self.has_threshold and self.reading and self.reading.model is not None:
            return self.reading.trees(continuous)
        return None

    def logit_and_slope(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of each row of inputs, and its gradient."""
        if isinstance(self.logit, ReluStack):
            return self.logit.logit_and_slope(inputs)
        assert self.logit is not None, "find_recourse refuses a model with no gradient"
        with torch.enable_grad():
            inputs = inputs.detach().requires_grad_()
            logit = self.logit(inputs)
            return logit.detach(), torch.autograd.grad(logit.sum(), inputs)[0].nan_to_num()

    def _predict(self, numbers: np.ndarray) -> np.ndarray:
        schema = self.data.schema
        if self.judge is not None:
            return self.judge(schema.to_exact_frame(numbers))
        assert self.logit is not None
        with torch.no_grad():
            return self.logit(torch.from_numpy(schema.to_inputs(numbers))).sigmoid().numpy()

    def __repr__(self) -> str:
        return f"<Classifier: {self.name}, for {self.data.title}>"


def valid_cutoff(cutoff: float | None) -> float:
    """A cut-off that lies strictly between 0 and 1, by default a half."""
    if cutoff is None:
        return 0.5
    require_number("cutoff", cutoff, high=1)
    return float(cutoff)


def listed(models: Iterable[Classifier]) -> list[Classifier]:
    """A user's models as a list, once they have proved to be some."""
    found = list(models) if isinstance(models, Iterable) else []
    if not (found and all(isinstance(model, Classifier) for model in found)):
        raise ValueError(
            "Expected Classifiers, such as the list from retrain(model). Wrap each model of your "
            "own with Classifier.from_sklearn or Classifier.from_torch."
        )
    return found


def with_both_verdicts(model: Classifier, likely: str) -> Classifier:
    """The model, unless all its training rows get one verdict, at its cut-off and at a half."""
    rows, _ = training_sample(model.data, model.known_values)
    probability = model.probability_of_numbers(rows)
    is_scored = ~np.isnan(probability)
    if not is_scored.any():
        raise ValueError(f"No training row gets a number from {model.name}. Check it for NaN.")
    verdicts = np.stack([model.approves_numbers(rows, probability), probability > 0.5])[
        :, is_scored
    ]
    if verdicts.any() and not verdicts.all():
        return model
    low, high = model.to_score(np.nanquantile(probability, [0, 1]))
    raise ValueError(
        f"Every training row tried gets the same verdict from {model.name}: it is "
        f"{'approved' if verdicts.any() else 'refused'}. {likely} If one outcome is merely rare, "
        f"pass a cutoff between {low:.6g} and {high:.6g}."
    )
