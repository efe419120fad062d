"""A linear model or a network, with its preprocessing, rebuilt in torch a feature at a time.

Scalers, imputers and encoders are affine in the schema's inputs, with one exception. An ordered
category, or an encoded column of numbers, is one input, yet a pipeline may give each value any
code. That is piecewise linear in the input, so each inner value gets a hinge.
"""

from functools import partial

import numpy as np
import torch
from scipy.special import logit as log_odds
from sklearn.base import BaseEstimator
from torch import Tensor

from recourse_book.models.adapters.probes import Probes, table_values
from recourse_book.models.relu_stack import Logit, favourable_logit
from recourse_book.models.tolerance import OfFrame, OfNumbers

Layers = list[tuple[np.ndarray, np.ndarray]]
ACTIVATIONS = {"relu": torch.relu, "tanh": torch.tanh, "logistic": torch.sigmoid}


def layers_of(final: BaseEstimator) -> Layers:
    """The weights, shaped (inputs, outputs), of a network or a linear model; otherwise none."""
    if hasattr(final, "coefs_"):
        return list(zip(final.coefs_, final.intercepts_, strict=True))
    if isinstance(getattr(final, "coef_", None), np.ndarray) and hasattr(final, "intercept_"):
        return [(np.atleast_2d(final.coef_).T, final.intercept_)]
    return []


def rebuild(
    final: BaseEstimator, transform: OfFrame, favourable: list[int], probes: Probes
) -> Logit:
    """The estimator in torch. It is an error if that does not give the estimator's probabilities.

    One that shows no layers is tried as a linear model, through its own logit.
    """
    layers = layers_of(final)
    in_double = partial(probes.schema.to_frame, continuous=probes.slides)

    def first_layer(rows: np.ndarray) -> np.ndarray:
        if not layers:
            return log_odds(probes.judge(in_double(rows)))[:, None]
        weight, bias = layers[0]
        return np.asarray(transform(in_double(rows)) @ weight) + bias

    first = _Hinged(first_layer, probes)
    activation = ACTIVATIONS.get(getattr(final, "activation", ""), torch.clone)
    logit = partial(_forward, first, layers[1:], activation, favourable if layers else [1])
    rows = probes.with_strays()
    expected = probes.judge(in_double(rows))
    if not probes.reproduces(logit, rows, expected):
        raise ValueError("It is no linear model or network of the inputs.")
    return probes.as_relu_stack(logit, rows, expected)


def _forward(
    first: Logit, later: Layers, activation: Logit, favourable: list[int], inputs: Tensor
) -> Tensor:
    scores = first(inputs)
    for weight, bias in later:
        scores = activation(scores) @ inputs.new_tensor(weight) + inputs.new_tensor(bias)
    return favourable_logit(scores, favourable)


class _Hinged:
    """An affine map of the inputs, plus a bend at each knot, that matches a function of numbers."""

    def __init__(self, function: OfNumbers, probes: Probes) -> None:
        schema = probes.schema
        centre = function(probes.usual)[0].astype(float)
        self.bias = np.zeros_like(centre)
        self.straight = np.zeros((schema.width, len(centre)))
        self.hinges = []  # an input's column, a knot in it, and how much each output bends there
        for j, feature in enumerate(schema):
            values = feature.minimum + np.array([0, feature.scale])
            if not probes.slides[j]:
                values = np.union1d(table_values(probes.data, j), probes.known.get(j, []))
            rows = probes.varied(j, values)
            if feature.kind == "unordered":
                self.straight[schema.one_hots[j]][rows[:, j].astype(int)] = function(rows) - centre
            elif len(rows) > 1:
                column = schema.quantities.tolist().index(j)
                knots = schema.to_inputs(rows)[:, column]
                widths = np.diff(knots)[:, None]
                slopes = np.diff(function(rows), axis=0) / widths
                self.straight[column] = slopes[0]
                bends = np.diff(slopes, axis=0)
                effects = np.abs(bends) * np.minimum(widths[1:], widths[:-1])
                matter = np.flatnonzero(effects.max(axis=1) > 1e-9 * max(np.abs(centre).max(), 1))
                self.hinges += [(column, knots[k + 1], bends[k]) for k in matter]

        def shortfall(row: np.ndarray) -> np.ndarray:
            return function(row)[0] - probes.apply(self, row)[0]

        self.bias = shortfall(probes.usual)
        for flag, j in enumerate(schema.flagged.tolist(), start=schema.width - len(schema.flagged)):
            row = probes.varied(j, np.array([np.nan]))
            if len(row):
                self.straight[flag] = shortfall(row)

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs = inputs @ inputs.new_tensor(self.straight) + inputs.new_tensor(self.bias)
        if not self.hinges:
            return outputs
        columns, knots, bends = map(np.array, zip(*self.hinges, strict=True))
        hinged = torch.relu(inputs[:, columns] - inputs.new_tensor(knots))
        return outputs + hinged @ inputs.new_tensor(bends)
