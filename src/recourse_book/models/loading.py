"""From the shared parameters to a table and its model."""

import inspect
import pickle
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch
from sklearn.exceptions import InconsistentVersionWarning, NotFittedError
from sklearn.utils.validation import check_is_fitted

from recourse_book.data.dataset import Dataset
from recourse_book.data.loading import load_data
from recourse_book.data.settings import HIDDEN, NAMED_MODELS, Settings
from recourse_book.models.classifier import Classifier
from recourse_book.models.kinds import train_model
from recourse_book.util.user_code import load_code, make_importable
from recourse_book.util.validation import suggest


def load_model(settings: Settings, data: Dataset | None = None) -> Classifier:
    """The settings' model, at their cut-off. Its `data` is their table, unless one is given."""
    settings.require_network([settings.model])
    data = load_data(settings) if data is None else data
    source = settings.model
    if isinstance(source, str | Path) and source not in NAMED_MODELS:
        source = _read(Path(source).expanduser())
    return make_model(
        source, data, seed=settings.seed, cutoff=settings.cutoff, hidden=settings.hidden
    )


def make_model(
    source: Any, data: Dataset, *, seed: int, cutoff: float | None, hidden: Sequence[int] = HIDDEN
) -> Classifier:
    """From a kind's name, an estimator or its class, a model, or a function.

    A function that takes `seed` trains a model, as `train_mlp` does. Any other gives scores.
    """
    if isinstance(source, type):
        source = source()
    if isinstance(source, str) or _is_unfitted(source):
        return train_model(source, data, seed=seed, cutoff=cutoff, hidden=hidden)
    if callable(source) and not isinstance(source, torch.nn.Module):
        if not _takes_seed(source):
            if cutoff is None:
                raise ValueError(
                    "A function with no argument seed is taken for a score. Set cutoff, in the "
                    "score's own units. To train a model, write it as train(data, seed)."
                )
            return Classifier.from_function(source, data, cutoff=cutoff)
        source = source(data, seed=seed)
    elif isinstance(source, Classifier):
        # Its schema may differ, by the codes that the model declares.
        theirs, ours = (own.schema.to_numbers(own.train) for own in (source.data, data))
        if source.data.schema.names != data.schema.names or not np.array_equal(theirs, ours, True):
            raise ValueError(
                "That Classifier was made for another table, or another split of it. Give the "
                "fitted estimator itself, or the dataset and seed that it was made with."
            )
        source = replace(source, data=replace(data, schema=source.data.schema))
    if isinstance(source, Classifier):
        return source if cutoff is None else with_cutoff(source, cutoff)
    if cutoff is not None and not 0 < cutoff < 1 and hasattr(source, "scaling_method"):
        return Classifier.from_function(source.score, data, cutoff=cutoff)  # optbinning's points
    wrap = Classifier.from_torch if isinstance(source, torch.nn.Module) else Classifier.from_sklearn
    return wrap(source, data, cutoff=cutoff)


def with_cutoff(model: Classifier, cutoff: float) -> Classifier:
    """The same model, which now approves above this score, whatever its own rule was."""
    cutoff = model.points.to_probability(cutoff) if model.points else cutoff
    return replace(model, cutoff=cutoff, verdict=None, has_threshold=True)


def read_saved(path: Path) -> Any:
    """What a joblib file holds. Reading it runs its code."""
    try:
        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            saved = joblib.load(path)
    except InconsistentVersionWarning as error:
        raise ValueError(
            f"{path.name} was saved by scikit-learn {error.original_sklearn_version}, and another "
            "version may score it differently. Install that one, or fit and save the model again."
        ) from error
    except Exception as error:
        if not (isinstance(error, ImportError | AttributeError | OSError) or _is_pickle(path)):
            raise ValueError(
                f"{path.name} is no whole file from joblib.dump or pickle. If it is in a library's "
                "own format, as from save_model or torch.save, load it with that library. Then "
                "save it with joblib.dump, or load it in a module and give module:name."
            ) from error
        raise ValueError(
            f"{path.name} cannot be read as a model: {error!r}. Save it with joblib.dump, and keep "
            "any class of your own that it uses in a module beside it."
        ) from error
    if _is_unfitted(saved):
        raise ValueError(
            f"The model in {path.name} is not fitted. Call its fit, and save it again."
        )
    return saved


def _read(path: Path) -> Any:
    """A saved model, or what `module:name` names. Modules beside either can be imported."""
    if path.is_file():
        make_importable(path.parent)
        return read_saved(path)
    if ":" not in path.name:
        raise ValueError(
            f"The model {str(path)!r} is neither a file, nor module:name, nor a kind of model. "
            + ("Check the path." if path.suffix else suggest(path.name, NAMED_MODELS))
        )
    return load_code(path)


def _is_pickle(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1) == pickle.PROTO


def _takes_seed(function: Any) -> bool:
    arguments = inspect.signature(function).parameters.values()
    return any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in arguments)


def _is_unfitted(source: Any) -> bool:
    with suppress(TypeError, AttributeError):  # it is no scikit-learn estimator
        try:
            check_is_fitted(source)
        except NotFittedError:
            return not hasattr(source, "classes_")  # that check misses some libraries' own signs
    return False
