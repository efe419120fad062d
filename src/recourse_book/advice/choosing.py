"""Which method runs, and whether it can do what was asked of it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from recourse_book.data.formulas import Formula
from recourse_book.methods import METHODS, Method, as_method
from recourse_book.models.classifier import Classifier
from recourse_book.problem.causal import Linear
from recourse_book.problem.request import Request
from recourse_book.util.validation import suggest

ARGUMENTS = """
    order constraints lift continuous confidence seed cost causal leeway survival retrained n_jobs
    for_letters
"""
# What a method may refuse, and how to tell that a request asks for it.
DEMANDS: dict[str, Callable[[Request], bool | np.bool_]] = {
    "cost": lambda r: (r.prices.weights != 1).any() or (r.prices.scale != r.schema.scale).any(),
    "max_changes": lambda r: (r.room.max_changes < r.room.movable.sum(axis=1)).any(),
    "causal": lambda r: any(not isinstance(e.function, Formula) for e in r.effects.equations),
    "a non-linear causal model": lambda r: any(
        not isinstance(e.function, Formula | Linear) for e in r.effects.equations
    ),
}


def require_classifier(model: Any) -> None:
    if not isinstance(model, Classifier):
        raise ValueError(
            "model must be a Classifier. Wrap yours with Classifier.from_sklearn(estimator, data) "
            "or Classifier.from_torch(module, data)."
        )


def choose_method(
    method: Any,
    model: Classifier,
    options: dict[str, Any],
    continuous: bool = False,
) -> tuple[str, Method]:
    """The method's name and entry, once it has proved to suit the model and the options."""
    if method is None:
        method = "sampling" if model.logit is None else "ordered"
    chosen = as_method(method)
    name = method if isinstance(method, str) else chosen.name
    for option in options:
        if option not in chosen.defaults:
            known = [*chosen.defaults, *ARGUMENTS.split()]
            raise ValueError(f"{name} has no option {option!r}. {suggest(option, known)}")
    chosen.check(options)
    if chosen.needs == "weights" and model.reading and not model.reading.trees(continuous):
        raise ValueError(
            f"{name} cannot encode {model.name}. {model.reading.fault} Use method='sampling'."
        )
    if chosen.needs == "weights" and not (model.reading or model.structure):
        raise ValueError(
            f"{name} can encode only trees, or a ReLU network or linear model with one logit, and "
            f"{model.name} is neither. Use method='{'ordered' if model.logit else 'sampling'}'."
        )
    if chosen.needs == "gradient" and model.logit is None:
        raise ValueError(
            f"{name} follows the model's gradient, and {model.name} has no gradient. "
            "Use method='sampling', which needs only predictions."
        )
    return name, chosen


def require_honoured(name: str, method: Method, request: Request, n_jobs: Any) -> None:
    """Nothing that was asked for is dropped in silence."""

    def others(able: Callable[[Method], bool]) -> str:
        return ", ".join(other for other, entry in METHODS.items() if able(entry))

    if n_jobs not in (None, 1) and not method.personal:
        raise ValueError(
            f"{name} draws for all applicants from one generator, so n_jobs would change its "
            f"advice. Leave n_jobs out, or use one of {others(lambda entry: entry.personal)}."
        )
    if request.goal.leeway and not method.gives_leeway:
        able = others(lambda entry: entry.gives_leeway)
        raise ValueError(f"{name} cannot honour leeway. Leave that out, or use one of {able}.")
    for demand in method.refuses:
        if DEMANDS[demand](request):
            able = others(lambda entry: not any(DEMANDS[d](request) for d in entry.refuses))
            raise ValueError(
                f"{name} cannot honour {demand}. Leave that out, or use a method that can: {able}."
            )
    schema = request.schema
    listed = (request.prices.ranked | request.prices.dropped).any(axis=0) & schema.unordered
    if not method.changes_categories and (listed.any() or schema.unordered.all()):
        raise ValueError(
            f"{schema.names[listed.argmax()]!r} is an unordered category, which {name} cannot "
            f"change. {'Take it out of the order' if listed.any() else 'Give levels'}, or use "
            f"a method that can: {others(lambda entry: entry.changes_categories)}."
        )
