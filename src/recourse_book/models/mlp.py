"""The book's own classifier: a small multilayer perceptron."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd
import torch
from torch import Generator, Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, linear

from recourse_book.data.dataset import Dataset
from recourse_book.data.schema import Schema
from recourse_book.data.settings import HIDDEN
from recourse_book.models.classifier import Classifier, valid_cutoff, with_both_verdicts
from recourse_book.models.relu_stack import ReluStack
from recourse_book.util.adam import Adam
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_count, require_number, require_seed

VALIDATION_SHARE = 0.15
FARTHEST = 1  # ranges past either end: a wild value that lay further out would swamp the loss
MOST_EPOCHS = 10_000
MOST_LAYERS = 32
MOST_UNITS = 4096
TRIAL_EPOCHS = 3  # so few only try the code out, and may have learnt nothing yet
DEVIATIONS = 3.3  # from the 5th percentile of a normal distribution to the 95th
Layers = list[tuple[Tensor, Tensor]]
History = list[dict[str, float]]


def train_mlp(
    data: Dataset,
    *,
    seed: int = 0,
    hidden: Sequence[int] = HIDDEN,
    epochs: int = 30,
    learning_rate: float = 0.003,
    cutoff: float | None = None,
) -> Classifier:
    """Train a ReLU network on `data.train` with Adam, and keep its best epoch.

    The best epoch has the least loss on 15% of the training rows, held out for that purpose.
    The test rows play no part.

    Args:
        data: The data set.
        seed: Draws the first weights, the held-out rows and the batches.
        hidden: The width of each hidden layer. `()` gives logistic regression, which is solved on
            all the training rows, and needs no `epochs` or `learning_rate`.
        epochs: Passes over the training rows, each in about 32 batches of at most 2,048 rows.
        learning_rate: Adam's step size.
        cutoff: Approved means a probability above this, by default 0.5. Training ignores it.

    Examples:
        >>> import recourse_book as rb
        >>> model = rb.train_mlp(rb.load_german_credit(), hidden=[8], cutoff=0.7)
        >>> model.cutoff
        0.7
    """
    require_seed(seed)
    require_count("epochs", epochs, most=MOST_EPOCHS)
    require_number("learning_rate", learning_rate)
    cutoff = valid_cutoff(cutoff)
    require_count("The number of layers in hidden", len(hidden), least=0, most=MOST_LAYERS)
    for width in hidden:
        require_count("Each width in hidden", width)
    require_count("The sum of the widths in hidden", sum(hidden), least=0, most=MOST_UNITS)
    recipe = {
        "hidden": tuple(hidden),
        "epochs": epochs,
        "learning_rate": learning_rate,
        "cutoff": cutoff,
    }
    [model] = train_side_by_side(data, [seed], recipe)
    if epochs <= TRIAL_EPOCHS:
        return model
    return with_both_verdicts(model, "It may need more epochs, or features that say more.")


def train_side_by_side(
    data: Dataset, seeds: Sequence[int], recipe: dict[str, Any], *, resample: bool = False
) -> list[Classifier]:
    """A network for each seed. So small, they spend their time on calls, which they can share."""
    generators = [Generator().manual_seed(int(seed)) for seed in seeds]
    inputs = torch.from_numpy(data.schema.to_inputs(data.schema.to_numbers(data.train))).float()
    inputs = inputs.clamp(-FARTHEST, 1 + FARTHEST)
    labels = torch.tensor(data.labels.loc[data.train.index].to_numpy(dtype="float32"))
    rows = _shuffled(torch.arange(len(inputs)).expand(len(seeds), -1), generators)
    held_out, fitted = rows.tensor_split([math.ceil(VALIDATION_SHARE * len(inputs))], dim=1)
    if resample:  # after the split, since a copy on both sides would reward overfitting
        held_out = _shuffled(held_out, generators, replace=True)
        fitted = _shuffled(fitted, generators, replace=True)

    widths = [inputs.shape[1], *recipe["hidden"], 1]
    if recipe["hidden"]:
        trained = _descend(widths, recipe, generators, inputs, labels, fitted, held_out)
    else:
        splits = zip(fitted, held_out, strict=True)
        trained = [_regress(data.schema, inputs, labels, *split) for split in splits]

    name = f"a {'-'.join(map(str, widths))} ReLU network"
    models = []
    for seed, (network, history) in zip(seeds, trained, strict=True):
        curve = pd.DataFrame(history, pd.RangeIndex(1, len(history) + 1, name="epoch"))
        own = recipe | {"seed": seed}
        models.append(Classifier(data, name, None, network, curve, recipe["cutoff"], recipe=own))
    return models


def _descend(
    widths: list[int],
    recipe: dict[str, Any],
    generators: list[Generator],
    inputs: Tensor,
    labels: Tensor,
    fitted: Tensor,
    held_out: Tensor,
) -> list[tuple[ReluStack, History]]:
    """For each generator, the network of the best epoch, and the scores of all."""
    layers = [_random_layer(n_in, n_out, generators) for n_in, n_out in pairwise(widths)]
    parameters = [parameter for layer in layers for parameter in layer]
    optimisers = [Adam(parameter) for parameter in parameters]
    batch_size = min(max(fitted.shape[1] // 32, 4), 2048)
    histories: list[History] = [[] for _ in generators]
    best = {}
    for _ in progress(range(recipe["epochs"]), "Training"):
        for batch in _shuffled(fitted, generators).split(batch_size, dim=1):
            with torch.enable_grad():
                logits = _logit(layers, inputs[batch])
                loss = binary_cross_entropy_with_logits(logits, labels[batch]) * len(generators)
            gradients = torch.autograd.grad(loss, parameters)
            for parameter, adam, gradient in zip(parameters, optimisers, gradients, strict=True):
                parameter.detach().sub_(adam.direction(gradient), alpha=recipe["learning_rate"])
        for i, history in enumerate(histories):
            network = ReluStack([(weight[i], bias[i]) for weight, bias in layers])
            scores = _scores(network(inputs), labels, fitted[i], held_out[i])
            if all(scores["validation_loss"] < past["validation_loss"] for past in history):
                best[i] = network
            history.append(scores)
    return [(best[i], history) for i, history in enumerate(histories)]


def _regress(
    schema: Schema, inputs: Tensor, labels: Tensor, fitted: Tensor, held_out: Tensor
) -> tuple[ReluStack, History]:
    """Logistic regression on all the rows, and the scores of one that has not seen `held_out`.

    A long tail leaves most inputs near 0. Their weights must then be huge, and Adam never arrives.
    """
    from sklearn.linear_model import LogisticRegression

    # The penalty on weights should not depend on the tail either.
    spread = torch.ones(schema.width, dtype=torch.float64)
    for column, j in enumerate(schema.quantities):
        spread[column] = schema.features[j].spread / schema.scale[j] / DEVIATIONS

    def fit(rows: Tensor) -> ReluStack:
        times_drawn = rows.bincount(minlength=len(inputs))
        estimator = LogisticRegression(solver="newton-cholesky")
        estimator.fit((inputs / spread).numpy(), labels.numpy(), times_drawn.numpy())
        weight = torch.from_numpy(estimator.coef_) / spread
        return ReluStack([(weight, torch.from_numpy(estimator.intercept_))])

    scores = _scores(fit(fitted)(inputs), labels, fitted, held_out)
    return fit(torch.cat([fitted, held_out])), [scores]


def _shuffled(rows: Tensor, generators: list[Generator], *, replace: bool = False) -> Tensor:
    """Each generator's own row of `rows`, in a new order or drawn with replacement."""
    n = rows.shape[1]
    draw = partial(torch.randint, n, (n,)) if replace else partial(torch.randperm, n)
    return rows.gather(1, torch.stack([draw(generator=own) for own in generators]))


def _random_layer(n_in: int, n_out: int, generators: list[Generator]) -> tuple[Tensor, Tensor]:
    """As `torch.nn.Linear` starts, but without touching the global random state."""
    limit = n_in**-0.5
    weight, bias = torch.empty(len(generators), n_out, n_in), torch.empty(len(generators), n_out)
    for part in (weight, bias):
        for own, generator in zip(part, generators, strict=True):
            own.uniform_(-limit, limit, generator=generator)
    return weight.requires_grad_(), bias.requires_grad_()


def _logit(layers: Layers, inputs: Tensor) -> Tensor:
    for depth, (weight, bias) in enumerate(layers):
        inputs = inputs.relu() if depth else inputs
        if len(inputs) == 1:  # a batched product may round otherwise, and a seed's weights stay
            inputs = linear(inputs.squeeze(0), weight.squeeze(0), bias.squeeze(0))[None]
        else:
            inputs = torch.baddbmm(bias[:, None], inputs, weight.mT)
    return inputs[..., 0]


def _scores(logits: Tensor, labels: Tensor, fitted: Tensor, held_out: Tensor) -> dict[str, float]:
    scores = {}
    for part, rows in (("train", fitted), ("validation", held_out)):
        scores[f"{part}_loss"] = binary_cross_entropy_with_logits(logits[rows], labels[rows]).item()
        scores[f"{part}_accuracy"] = ((logits[rows] > 0) == labels[rows]).double().mean().item()
    return scores
