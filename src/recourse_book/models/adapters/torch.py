"""A torch module as a `Classifier`."""

import io
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from recourse_book.data.dataset import Dataset
from recourse_book.data.schema import Schema
from recourse_book.models.adapters.acceptance import require_agreement
from recourse_book.models.adapters.favourable import favourable_columns
from recourse_book.models.adapters.probes import Probes
from recourse_book.models.relu_stack import Logit, favourable_logit
from recourse_book.util.validation import require_choice, require_flag

SQUASHES = ("sigmoid", "special_expit", "softmax", "log_softmax")


def module_inputs(schema: Schema, numbers: np.ndarray, scaled: bool) -> Tensor:
    """The schema's inputs, with quantities in their own units unless `scaled`."""
    inputs = schema.to_inputs(numbers)
    if not scaled:
        filled = np.where(np.isnan(numbers), [feature.median for feature in schema], numbers)
        inputs[:, : len(schema.quantities)] = filled[:, schema.quantities]
    return torch.from_numpy(inputs).contiguous()


def wrap_module(
    module: nn.Module,
    data: Dataset,
    scaled: bool,
    output: str | None,
    favourable: int | None,
    cutoff: float,
) -> tuple[dict[str, Any], str]:
    """The fields of `Classifier.from_torch`, and a sentence on how the module is read."""
    if not isinstance(module, nn.Module):
        raise ValueError(
            f"Expected a torch.nn.Module, not a {type(module).__name__}. Use "
            "Classifier.from_sklearn for an estimator with predict_proba."
        )
    require_flag("scaled", scaled)
    require_choice("output", output, [None, "logit", "probability"])
    reader = _Reader(_private_copy(module), data.schema, scaled)
    with torch.random.fork_rng(devices=[]):  # the module may turn out to be random
        probes = Probes(data, reader.judge, {}, every_row=True)
        outputs = _try_out(reader, probes.sample)
        reader.width = outputs.shape[1]
        if output == "probability" and not _within_0_and_1(outputs):
            raise ValueError(
                "The module's outputs are not all within 0 and 1. Pass output='logit'."
            )
        if output is None:  # a timid logit can stay within 0 and 1 on the data, but not far beyond
            _, far_out = _strays(reader, probes, reach=1000)
            output = "probability" if _within_0_and_1(far_out) else "logit"
        reader.squashed = output == "probability"
        _compare_with(module, reader, probes)
    by_class = reader.by_class(outputs).numpy()
    classes = list(range(by_class.shape[1]))
    reader.favourable = favourable_columns(classes, by_class, probes, favourable, reader.width == 1)
    logit = _logit(reader, probes)
    fields = {
        "name": f"the torch {type(module).__name__}",
        "judge": reader.judge,
        "logit": logit,
        "noise": probes.noise(logit, cutoff) if logit else 0.0,
    }
    given = "scaled inputs" if scaled else "the data in its own units"
    return fields, f"It was given {given}, and read as a {output}: check scaled= and output=."


@dataclass
class _Reader:
    """A module that takes and gives double precision.

    Attributes:
        squashed: Whether its outputs are probabilities.
        width: How many outputs a row has, once that is known: then no row is dropped unseen.
    """

    module: nn.Module
    schema: Schema
    scaled: bool
    squashed: bool = False
    favourable: Sequence[int] = (1,)
    width: int = -1

    def __post_init__(self) -> None:
        tensors = [*self.module.parameters(), *self.module.buffers(), torch.empty(0).float()]
        self.like = next(tensor for tensor in tensors if tensor.is_floating_point())
        unscaled = self.schema.quantities[: 0 if self.scaled else None]
        padding = 0, self.schema.width - len(unscaled)
        self.scale = torch.tensor(np.pad(self.schema.scale[unscaled], padding, constant_values=1))
        self.shift = torch.tensor(np.pad(self.schema.minimum[unscaled], padding))

    def __getstate__(self) -> dict[str, Any]:
        if not isinstance(self.module, torch.jit.ScriptModule):
            return vars(self)
        return vars(self) | {"module": self.module.save_to_buffer()}  # TorchScript refuses pickle

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["module"], bytes):
            self.module = torch.jit.load(io.BytesIO(state["module"]))  # type: ignore[no-untyped-call]

    def run(self, rows: Tensor) -> Tensor:
        outputs = self.module(rows.to(self.like))  # in its precision, and on its device
        if not torch.is_tensor(outputs):
            raise TypeError(f"it returns a {type(outputs).__name__}, not one tensor")
        return outputs.reshape(len(rows), self.width).cpu().double()

    @torch.no_grad()
    def outputs(self, numbers: np.ndarray) -> Tensor:
        return self.run(module_inputs(self.schema, numbers, self.scaled))

    def by_class(self, outputs: Tensor) -> Tensor:
        """The probability of each class. A lone output speaks for class 1."""
        if self.width > 1:
            return outputs if self.squashed else outputs.softmax(1)
        if self.squashed:
            return torch.hstack([1 - outputs, outputs])
        return torch.hstack([-outputs, outputs]).sigmoid()

    def probability(self, outputs: Tensor) -> Tensor:
        return self.by_class(outputs)[:, self.favourable].sum(1)

    def judge(self, frame: pd.DataFrame) -> np.ndarray:
        return self.probability(self.outputs(self.schema.to_numbers(frame))).numpy()

    def logit(self, inputs: Tensor) -> Tensor:
        outputs = self.run(inputs * self.scale + self.shift)
        if self.squashed:
            return self.probability(outputs).logit(eps=1e-15).to(inputs)
        return favourable_logit(outputs, self.favourable).to(inputs)

    def scores(self, inputs: Tensor) -> Tensor:
        """What entered the last sigmoid or softmax. Its gradient lives when those saturate."""
        with _LastSquash() as squash:
            outputs = self.run(inputs * self.scale + self.shift)
        return (outputs if squash.entering is None else squash.entering).reshape(len(inputs), -1)

    def logit_of_scores(self, favourable: Sequence[int], inputs: Tensor) -> Tensor:
        return favourable_logit(self.scores(inputs).double(), favourable).to(inputs)


class _LastSquash(TorchFunctionMode):
    entering: Tensor | None = None

    def __torch_function__(
        self, func: Callable, types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        if args and getattr(func, "__name__", "").removesuffix("_") in SQUASHES:
            self.entering = args[0].clone()
        return func(*args, **(kwargs or {}))


@torch.no_grad()  # or a TorchScript copy would stay tied to the original's graph
def _private_copy(module: nn.Module) -> nn.Module:
    """A copy on the CPU, in evaluation mode, whose weights are fixed."""
    # A tensor kept from the last forward pass is part of a graph, which deepcopy refuses.
    kept = (value for part in module.modules() for value in vars(part).values())
    detached = {id(v): v.clone() for v in kept if torch.is_tensor(v) and not v.is_leaf}
    module = deepcopy(module, detached).cpu().eval()
    for parameter in module.parameters():
        parameter.requires_grad_(False)
    return module


def _try_out(reader: _Reader, sample: np.ndarray) -> Tensor:
    """The outputs for the sample, provided that the module takes it."""
    try:
        outputs = reader.outputs(sample)
    except (RuntimeError, TypeError, IndexError) as error:
        raise ValueError(
            f"The module must take one tensor of {reader.schema.width} columns, as "
            f"Classifier.torch_inputs makes it, and return a tensor with a row for each: {error}"
        ) from error
    if not outputs.isfinite().all():
        raise ValueError(
            "The module's output is not finite for some training rows. Check its weights, and "
            "whether it needs scaled=True."
        )
    return outputs


def _compare_with(module: nn.Module, reader: _Reader, probes: Probes) -> None:
    """The acceptance test. The user's module is in evaluation mode for that long."""
    training = [part for part in module.modules() if getattr(part, "training", False)]
    tolerance = max(1e-3, 16 * torch.finfo(reader.like.dtype).eps)
    try:
        own = replace(reader, module=module.eval())
        require_agreement(reader.judge, own.judge, probes, tolerance)
    finally:
        for part in training:
            part.training = True


def _within_0_and_1(outputs: Tensor) -> bool:
    return not ((outputs < -1e-6) | (outputs > 1 + 1e-6)).any()


def _strays(reader: _Reader, probes: Probes, reach: float) -> tuple[np.ndarray, Tensor]:
    """The sample with stray rows added, if the module takes those, and its outputs for them."""
    rows = probes.with_strays(reach)
    try:
        return rows, reader.outputs(rows)
    except Exception:  # an embedding, or a check of its own
        return probes.sample, reader.outputs(probes.sample)


def _logit(reader: _Reader, probes: Probes) -> Logit | None:
    """The most useful form of the module's logit that gives the module's probabilities."""
    if reader.like.itemsize < 4:  # half precision is too coarse to descend or to check
        reader = replace(reader, module=deepcopy(reader.module).float())
    rows, outputs = _strays(reader, probes, reach=1.5)
    expected = reader.probability(outputs).numpy()
    two = probes.inputs(rows[:2])
    n_scores = reader.scores(two).shape[1]
    readings = [reader.favourable] if n_scores > max(reader.favourable) else []
    if n_scores == 1:  # it may face either way: the module may end in 1 - sigmoid
        readings = [[1], [0]] if reader.squashed else []
    forms = (partial(reader.logit_of_scores, columns) for columns in readings)
    logit = next((form for form in forms if probes.reproduces(form, rows, expected)), reader.logit)
    with torch.enable_grad():
        if not logit(two.requires_grad_()).requires_grad:
            return None
    # A stack cannot be checked beyond the data if the module refuses to go there.
    return logit if rows is probes.sample else probes.as_relu_stack(logit, rows, expected)
