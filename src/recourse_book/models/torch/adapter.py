"""A torch module as a `Classifier`."""

import io
from copy import copy, deepcopy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from recourse_book.data.dataset import Dataset
from recourse_book.data.schema import Schema
from recourse_book.models.acceptance import require_agreement, trial_rows
from recourse_book.models.favourable import favourable_columns
from recourse_book.models.probes import Probes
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


class _Reader:
    """A private copy of a module, in evaluation mode, that takes and gives double precision."""

    def __init__(self, module: nn.Module, schema: Schema, scaled: bool) -> None:
        # A tensor kept from the last forward pass is part of a graph, which deepcopy refuses.
        kept = (value for part in module.modules() for value in vars(part).values())
        memo = {id(v): v.detach().clone() for v in kept if torch.is_tensor(v) and not v.is_leaf}
        with torch.no_grad():  # or a TorchScript copy would stay tied to the original's graph
            self.module = deepcopy(module, memo).cpu().eval()
        for parameter in self.module.parameters():
            parameter.requires_grad_(False)
        tensors = [*self.module.parameters(), *self.module.buffers()]
        self.dtype = next((t.dtype for t in tensors if t.is_floating_point()), torch.float32)
        self.schema, self.scaled, self.squashed, self.favourable = schema, scaled, False, [1]
        self.width = -1  # of the outputs, once it is known: then a dropped row cannot pass unseen
        own = schema.quantities[: 0 if scaled else None]
        padding = 0, schema.width - len(own)
        self.scale = torch.tensor(np.pad(schema.scale[own], padding, constant_values=1))
        self.shift = torch.tensor(np.pad(schema.minimum[own], padding))

    def __getstate__(self) -> dict[str, Any]:
        if not isinstance(self.module, torch.jit.ScriptModule):
            return vars(self)
        return vars(self) | {"module": self.module.save_to_buffer()}  # TorchScript refuses pickle

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["module"], bytes):
            self.module = torch.jit.load(io.BytesIO(state["module"]))  # type: ignore[no-untyped-call]

    def run(self, rows: Tensor) -> Tensor:
        outputs = self.module(rows.to(self.dtype))
        if not torch.is_tensor(outputs):
            raise TypeError(f"it returns a {type(outputs).__name__}, not one tensor")
        return outputs.reshape(len(rows), self.width).double()

    @torch.no_grad()
    def outputs(self, numbers: np.ndarray) -> Tensor:
        return self.run(module_inputs(self.schema, numbers, self.scaled))

    def by_class(self, outputs: Tensor) -> Tensor:
        """The probability of each class. A lone output speaks for class 1."""
        if outputs.shape[1] > 1:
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
            return self.probability(outputs).logit(eps=1e-15).to(inputs.dtype)
        return favourable_logit(outputs, self.favourable).to(inputs.dtype)

    def scores(self, inputs: Tensor) -> Tensor:
        """What entered the last sigmoid or softmax. Its gradient lives when those saturate."""
        with _LastSquash() as squash:
            outputs = self.run(inputs * self.scale + self.shift)
        return (outputs if squash.entering is None else squash.entering).reshape(len(inputs), -1)

    def logit_of_scores(self, favourable: list[int], inputs: Tensor) -> Tensor:
        return favourable_logit(self.scores(inputs).double(), favourable).to(inputs.dtype)


class _LastSquash(TorchFunctionMode):
    entering: Tensor | None = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if args and getattr(func, "__name__", "").removesuffix("_") in SQUASHES:
            self.entering = args[0].clone()
        return func(*args, **(kwargs or {}))


def wrap_module(
    module: Any, data: Dataset, scaled: bool, output: str | None, favourable: Any, cutoff: float
) -> tuple[dict[str, Any], str]:
    """The fields of `Classifier.from_torch`, and a sentence on how the module is read."""
    if not isinstance(module, nn.Module):
        raise ValueError(
            f"Expected a torch.nn.Module, not a {type(module).__name__}. Use "
            "Classifier.from_sklearn for an estimator with predict_proba."
        )
    require_flag("scaled", scaled)
    require_choice("output", output, [None, "logit", "probability"])
    reader = _Reader(module, data.schema, scaled)
    probes = Probes(data, reader.judge, {})
    outputs = _try_out(reader, probes.sample)
    reader.width = outputs.shape[1]
    if output == "probability" and not _within_0_and_1(outputs):
        raise ValueError("The module's outputs are not all within 0 and 1. Pass output='logit'.")
    if output is None:  # a timid logit can stay within 0 and 1 on the data, but not far beyond it
        output = "probability" if _within_0_and_1(_strays(reader, probes, 1000)[1]) else "logit"
    reader.squashed, lone = output == "probability", outputs.shape[1] == 1
    _require_agreement(reader, module, probes)
    by_class = reader.by_class(outputs).numpy()
    classes = list(range(by_class.shape[1]))
    reader.favourable = favourable_columns(classes, by_class, probes, favourable, lone)
    fields = {"name": f"the torch {type(module).__name__}", "judge": reader.judge, "cutoff": cutoff}
    if logit := _logit(reader, probes):
        fields |= {"logit": logit, "noise": probes.noise(logit, cutoff)}
    given = "scaled inputs" if scaled else "the data in its own units"
    return fields, f"It was given {given}, and read as a {output}: check scaled= and output=."


def _try_out(reader: _Reader, sample: np.ndarray) -> Tensor:
    """The outputs for the sample, provided that the module takes it."""
    try:
        with torch.random.fork_rng(devices=[]):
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


def _require_agreement(reader: _Reader, module: nn.Module, probes: Probes) -> None:
    """Compare our copy with the user's module, which is in evaluation mode for that long."""
    device = next(
        (tensor.device for tensor in module.state_dict().values() if torch.is_tensor(tensor)), "cpu"
    )

    def own(frame: pd.DataFrame) -> np.ndarray:
        rows = module_inputs(reader.schema, reader.schema.to_numbers(frame), reader.scaled)
        outputs = module(rows.to(device, reader.dtype)).reshape(len(rows), reader.width)
        return reader.probability(outputs.cpu().double()).numpy()

    training = [part for part in module.modules() if getattr(part, "training", False)]
    tolerance = max(1e-3, 16 * torch.finfo(reader.dtype).eps)
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            module.eval()
            require_agreement(reader.judge, own, probes, trial_rows(probes), tolerance=tolerance)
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
    if reader.dtype.itemsize < 4:  # half precision is too coarse to descend or to check
        reader = copy(reader)
        reader.module, reader.dtype = deepcopy(reader.module).float(), torch.float32
    rows, outputs = _strays(reader, probes, reach=1.5)
    expected, columns = reader.probability(outputs).numpy(), reader.favourable
    two = torch.from_numpy(reader.schema.to_inputs(rows[:2]))
    # A lone score may face either way: the module may end in 1 - sigmoid.
    scores = reader.scores(two).shape[1]
    readings = [[1], [0]] if scores == 1 else [columns] if scores > max(columns) else []
    forms = [partial(reader.logit_of_scores, r) for r in readings if reader.squashed or scores > 1]
    logit = next((f for f in forms if probes.reproduces(f, rows, expected)), reader.logit)
    with torch.enable_grad():
        if not logit(two.requires_grad_()).requires_grad:
            return None
    # A stack cannot be checked beyond the data if the module refuses to go there.
    return logit if rows is probes.sample else probes.as_relu_stack(logit, rows, expected)
