"""One cell of a sweep. A worker is sent all that it needs, and touches no file."""

import hashlib
import json
import pickle
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, lru_cache
from importlib.metadata import packages_distributions, version
from itertools import product
from threading import Lock
from typing import Any, NamedTuple

import cloudpickle
import pandas as pd
import torch

from recourse_book.advice.result import Result
from recourse_book.data.dataset import Dataset
from recourse_book.data.settings import PACKAGE
from recourse_book.experiment import results_table, run_experiment
from recourse_book.experiment.paired import outcomes
from recourse_book.models.classifier import Classifier
from recourse_book.models.loading import make_model
from recourse_book.sweep.grid import SETTINGS, Cell
from recourse_book.sweep.own_code import Code, all_loaded

# Changes to these parts of the package cannot change a cell's numbers.
PRESENTATION = ("_book", "chapter", "plots", "publishing", "text")
ROWS_AT_ONCE = 2000
OWN_AXES = ("method", "model")
_one_cell_at_a_time = Lock()  # the threads of a worker share its modules


class Task(NamedTuple):
    """`identity` is JSON of all that decides the numbers; `data` is from `pack`.

    `code` has one's own method and model under their axes, and actions under their import paths.
    """

    identity: str
    data: bytes
    code: dict[str, Code] | None = None


class Outcome(NamedTuple):
    """A cell's measures, with its `seconds` and its applicants' `rows`; or else why it has none."""

    identity: str
    measures: dict[str, Any] | None = None
    error: str | None = None


class Packed(NamedTuple):
    """A data set, ready to travel: the digests that tell it apart, its bytes, its actions' code."""

    digests: list[str]
    data: bytes
    code: dict[str, Code]


def pack(data: Dataset, code: dict[str, Code]) -> Packed:
    """Dask keeps a large object on one worker, and loses it there. Bytes go with each task."""
    return Packed([data.checksum, _reading(data)], zlib.compress(cloudpickle.dumps(data), 1), code)


def make_task(
    settings: Cell, network: tuple[int, ...], packed: Packed, code: dict[str, Code]
) -> Task:
    own = {axis: code[settings[axis]] for axis in OWN_AXES if settings.get(axis) in code}
    identity = {
        "settings": settings,
        "network": network,
        "data": packed.digests,
        "software": software() | libraries(own | packed.code),
        **{axis: source.digest for axis, source in own.items()},
    }
    return Task(json.dumps(identity, sort_keys=True), packed.data, own | packed.code)


def _reading(data: Dataset) -> str:
    """A digest of what the checksum leaves out: kinds, levels, constraints and the split."""
    schema = data.schema
    digest = hashlib.sha256(repr((schema.features, data.constraints, len(data.train))).encode())
    # An action is known by what it does to those who may be advised, whatever code it calls.
    numbers = schema.to_numbers(data.test)
    for action, start in product(data.constraints.actions, range(0, len(numbers), ROWS_AT_ONCE)):
        rows = slice(start, start + ROWS_AT_ONCE)
        digest.update(action.tabulate(schema, numbers[rows], data.test.index[rows]).tobytes())
    return digest.hexdigest()


@cache
def software() -> dict[str, str]:
    """The versions, and a digest of the source, since an edit changes no version."""
    digest = hashlib.sha256()
    for parts in sorted(path.relative_to(PACKAGE).parts for path in PACKAGE.rglob("*.py")):
        if parts[0] not in PRESENTATION:
            digest.update(PACKAGE.joinpath(*parts).read_text(encoding="utf-8").encode())
    names = ("recourse-book", "torch", "numpy", "pandas", "scipy", "scikit-learn", "highspy")
    versions = {name: version(name).partition("+")[0] for name in names}
    return versions | {"source": digest.hexdigest()[:16]}


def libraries(code: dict[str, Code]) -> dict[str, str]:
    """The version of each installed library that one's own code comes from or uses."""
    names = {name for source in code.values() for name in source.libraries}
    return {name: _version(name) for name in sorted(names) if _version(name)}


@cache
def _version(module: str) -> str:
    makers = packages_distributions().get(module, [])
    return " ".join(sorted({version(maker).partition("+")[0] for maker in makers}))


def run_cell(identity: str, data: bytes, code: dict[str, Code] | None = None) -> Outcome:
    """Measure one cell. An exception becomes its outcome, so that it stops no other."""
    try:
        cell = json.loads(identity)
        code = code or {}
        here = software() | libraries(code)
        for name, wanted in cell["software"].items():
            if here.get(name) != wanted:
                raise ValueError(
                    f"A worker has {name} {here.get(name)}, not {wanted}. Install the same on "
                    "every machine, and restart the workers."
                )
        with _alone(code) as loaded:
            model = _model_of(cell, data, loaded)
            return Outcome(identity, _measure(model, cell["settings"], loaded))
    except Exception as error:
        return failure(identity, error)


def failure(identity: str, error: BaseException) -> Outcome:
    return Outcome(identity, error=f"{type(error).__name__}: {' '.join(str(error).split())}")


def rehearse(tasks: list[Task], name: str) -> None:
    """Raise a `ValueError` if one of these cells, which share their data and model, cannot run.

    Each is run on applicants whom the model approves, which makes every check and no search.
    """
    model = None
    for identity, data, code in tasks:
        cell = json.loads(identity)
        settings = cell["settings"]
        try:
            with _alone(code or {}) as loaded:
                model = model or _model_of(cell, data, loaded)
                test = model.data.test
                approved = test[model.approves(test)]
                _run(model, approved.head(settings["n_users"]), settings, loaded)
        except Exception as error:
            raise ValueError(
                f"No cell was run, since {settings['method']} cannot run on {name}. {error} "
                "Give any cells that can run a grid of their own."
            ) from error


@contextmanager
def _alone(code: dict[str, Code]) -> Iterator[dict[str, Any]]:
    """One's own code, loaded, and one thread: their number changes the order of a sum."""
    torch.set_num_threads(1)
    with _one_cell_at_a_time if code else nullcontext(), all_loaded(code) as loaded:
        yield loaded


def _measure(model: Classifier, settings: Cell, loaded: dict[str, Any]) -> dict[str, Any]:
    applicants = model.rejected(model.data.test).head(settings["n_users"])
    start = time.perf_counter()
    result = _run(model, applicants, settings, loaded)
    seconds = time.perf_counter() - start
    means = results_table({"": result}, seed=settings["seed"]).iloc[0].to_dict()
    rows = outcomes(result).rename(index=str).reset_index().to_dict("list")
    return {"applicants": len(applicants), **means, "seconds": seconds, "rows": rows}


def _run(
    model: Classifier, applicants: pd.DataFrame, settings: Cell, loaded: dict[str, Any]
) -> Result:
    as_in_paper = settings["setting"] == "paper"
    options = {k: value for k, value in settings.items() if k not in SETTINGS and value is not None}
    method: Any = loaded.get("method", settings["method"])
    [result] = run_experiment(
        model,
        applicants,
        [method],
        size={"random": None, "none": 0}.get(settings["size"], settings["size"]),
        seed=settings["seed"],
        continuous=as_in_paper,
        lift=as_in_paper,
        **options,
    ).values()
    return result


def _model_of(cell: dict[str, Any], data: bytes, loaded: dict[str, Any]) -> Classifier:
    settings = cell["settings"]
    kind = loaded.get("model", settings.get("model", "network"))
    make = _shared_model if isinstance(kind, str) else _model
    return make(kind, data, settings["seed"], settings["cutoff"], tuple(cell["network"]))


def _model(
    kind: Any, packed: bytes, seed: int, cutoff: float | None, hidden: tuple[int, ...]
) -> Classifier:
    data = pickle.loads(zlib.decompress(packed))
    model = make_model(kind, data, seed=seed, cutoff=cutoff, hidden=hidden)
    if model.rejected(data.test).empty:
        raise ValueError("The model refuses no test row, so there is nobody to advise.")
    return model


_shared_model = lru_cache(maxsize=8)(_model)
