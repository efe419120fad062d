"""Read the matrices of a ReLU network off any torch code that computes one.

Cut the computation at every ReLU, and let a free variable stand for its output. What is left is
affine, so autograd's Jacobians are its weights, whatever mix of layers, batch norm, scaling and
skip connections produced them. If it was not affine the stack is wrong: the caller must check.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from recourse_book.models.relu_stack import Logit, ReluStack

MOST_UNITS = 4096  # far more than `exact` can solve


class _CutAtRelus(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.entering: list[Tensor] = []
        self.leaving: list[Tensor] = []

    def __torch_function__(
        self, func: Callable, types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        name = getattr(func, "__name__", "")
        kwargs = kwargs or {}
        leak = _leak(name.removesuffix("_"), args, kwargs)
        if leak is None or not args[0].requires_grad:
            return func(*args, **kwargs)
        entering = args[0].clone()
        free = torch.zeros_like(entering, requires_grad=True)
        self.entering.append(entering)
        self.leaving.append(free)
        output = leak * entering + (1 - leak) * free
        return args[0].copy_(output) if name.endswith("_") or kwargs.get("inplace") else output


def _leak(name: str, args: tuple, kwargs: dict) -> float | None:
    """The slope below zero, if this call is a ReLU or a leaky one."""
    if not args:
        return None
    if name == "leaky_relu":
        return kwargs.get("negative_slope", args[1] if len(args) > 1 else 0.01)
    if name in ("clamp", "clip", "clamp_min"):
        limits = dict(zip(("min", "max"), args[1:], strict=False)) | kwargs
        floor = limits.get("min")
        is_relu = isinstance(floor, int | float) and floor == 0 and limits.get("max") is None
        return 0.0 if is_relu else None
    return 0.0 if name == "relu" else None


def trace_relus(logit: Logit, usual: Tensor) -> ReluStack | None:
    """The stack that `logit` would be if it were affine between its ReLUs. None if too large.

    It is read at a `usual` row of inputs: at a wild end of a range, rounding would lose the bias.
    """
    inputs = usual.repeat(2, 1).requires_grad_()
    with torch.enable_grad():
        with _CutAtRelus() as cuts:
            output = logit(inputs)
        if sum(free.numel() for free in cuts.leaving) > len(inputs) * MOST_UNITS:
            return None
        variables = [inputs, *cuts.leaving]
        maps = [_affine_map(value, variables) for value in (*cuts.entering, output)]
    return _stack(maps, inputs.shape[1])


def _first_row(tensor: Tensor) -> Tensor:
    return tensor.flatten()[: tensor.numel() // 2].double()


def _affine_map(value: Tensor, variables: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Weights on all the variables side by side, and the bias."""
    bias = _first_row(value)
    slopes = (
        torch.autograd.grad(unit, variables, retain_graph=True, materialize_grads=True)
        for unit in bias
    )
    weight = torch.stack([torch.cat([_first_row(part) for part in slope]) for slope in slopes])
    row = variables[0][0]
    return weight, (bias - weight[:, : len(row)] @ row).detach()


def _stack(maps: list[tuple[Tensor, Tensor]], width: int) -> ReluStack:
    """Put the maps in single file. A layer hands on whatever a later layer still reads."""
    identity = torch.eye(maps[0][0].shape[1], dtype=torch.float64)
    is_input = torch.arange(len(identity)) < width
    # Every variable as an affine function of the newest layer's units.
    readout = identity[:, :width]
    offset = identity.new_zeros(len(identity))
    layers = []
    known = width
    for depth, (weight, bias) in enumerate(maps[:-1]):
        read_later = torch.cat([later for later, _ in maps[depth + 1 :]]).any(0)
        read_later[known:] = False
        # A ReLU's output passes a ReLU unchanged. An input passes as relu(x+1) - relu(-x-1) - 1,
        # whose kink lies outside the data's range and so costs `exact` nothing.
        carried = torch.cat([identity[read_later], -identity[read_later & is_input]])
        new = identity[known : known + len(bias)]
        weight = torch.cat([weight, carried])
        bias = torch.cat([bias, carried[:, :width].sum(1)])
        layers.append((weight @ readout, weight @ offset + bias))
        readout = torch.cat([new, carried]).T
        offset = -(read_later & is_input).double()
        known += len(new)
    weight, bias = maps[-1]
    return ReluStack([*layers, (weight @ readout, weight @ offset + bias)])
