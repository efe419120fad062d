"""A ReLU network as plain matrices. A linear model is a stack of one layer."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Logit = Callable[[Tensor], Tensor]


def favourable_logit(scores: Tensor, favourable: Sequence[int]) -> Tensor:
    """The favourable columns against the rest. A lone score is that of class 1 against class 0."""
    if scores.shape[1] == 1:
        return scores[:, 0] if 1 in favourable else -scores[:, 0]
    rest = [column for column in range(scores.shape[1]) if column not in favourable]
    return scores[:, favourable].logsumexp(1) - scores[:, rest].logsumexp(1)


class ReluStack:
    """Affine layers with a ReLU between each two, ending in the favourable class's logit.

    Each layer is `(weight, bias)`, with `weight` shaped (outputs, inputs) as in `torch.nn.Linear`.
    """

    def __init__(self, layers: Sequence[tuple[Tensor, Tensor]]) -> None:
        self.layers = [
            (w.detach().double().clone(), b.detach().double().clone()) for w, b in layers
        ]
        self._single = [(w.float().contiguous(), b.float()) for w, b in self.layers]

    def __call__(self, inputs: Tensor) -> Tensor:
        """The logit of each row, in the inputs' precision."""
        *hidden, (weight, bias) = self.layers if inputs.dtype == torch.float64 else self._single
        for w, b in hidden:
            inputs = torch.nn.functional.linear(inputs, w, b).relu_()
        return inputs @ weight[0] + bias

    def logit_and_slope(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The logit and its gradient, by back-propagation written out: autograd without a graph."""
        *hidden, (weight, bias) = self.layers if inputs.dtype == torch.float64 else self._single
        # These narrow matrix products run faster with a row a unit than with a row an applicant.
        activations = [inputs.T]
        for w, b in hidden:
            activations.append(torch.addmm(b[:, None], w, activations[-1]).relu_())
        logit = torch.addmm(bias, weight, activations[-1])[0]
        slope = weight.T.expand(-1, inputs.shape[0])
        for w, _ in reversed(hidden):
            slope = w.T @ activations.pop().gt_(0).mul_(slope)
        return logit, slope.T
