"""The explorer: advice for every order of a few actions, computed before the page is opened."""

import ast
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from recourse_book import metrics
from recourse_book.advice.find import find_recourse
from recourse_book.advice.result import Result
from recourse_book.advice.words.values import format_value
from recourse_book.chapter.case import room_to_move
from recourse_book.classroom.widget import Widget
from recourse_book.data.formulas import Formula
from recourse_book.data.schema import Schema
from recourse_book.models.classifier import Classifier
from recourse_book.models.relu_stack import ReluStack
from recourse_book.plots.theme import METHOD_COLOURS, METHOD_LABELS
from recourse_book.problem.request import Request
from recourse_book.util.validation import require_choice

EXPLORED = ("wachter_m", "staged", "ordered")
MAX_FEATURES = 6


def every_order(features: Sequence[str]) -> list[tuple[str, ...]]:
    """Every ordered subset but the empty one, shortest first."""
    if len(features) > MAX_FEATURES:
        raise ValueError(
            f"The explorer ranks at most {MAX_FEATURES} features, not {len(features)}: each one "
            "more multiplies the orders to compute. Choose fewer."
        )
    return [order for size in range(len(features)) for order in permutations(features, size + 1)]


def advise_every_order(
    model: Classifier,
    applicants: pd.DataFrame,
    features: Sequence[str],
    *,
    seed: int = 0,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> dict[str, Result]:
    """One result a method. Row `i * len(orders) + k` is applicant `i` under `every_order`'s `k`.

    `options` holds a method's own options under its name.
    """
    options = options or {}
    for method in options:
        require_choice("method of the explorer", method, EXPLORED)
    orders = every_order(features)
    rows = applicants.iloc[np.repeat(range(len(applicants)), len(orders))].reset_index(drop=True)
    order = dict(enumerate(orders * len(applicants)))
    return {
        method: find_recourse(
            model, rows, method, order=order, seed=seed, **options.get(method, {})
        )
        for method in EXPLORED
    }


def explorer(
    applicants: pd.DataFrame, features: Sequence[str], results: Mapping[str, Result]
) -> Widget:
    """The page for what `advise_every_order` found for these applicants and features."""
    names, model = list(features), next(iter(results.values())).model
    if not isinstance(model.logit, ReluStack):
        raise ValueError(f"The explorer can export only a ReLU network, not {model.name}.")
    request = room_to_move(model, applicants, names)
    schema, orders = request.schema, every_order(names)
    for i, j in np.argwhere(request.prices.dropped):
        raise ValueError(
            f"Applicant {applicants.index.tolist()[i]!r} has a special code or no value for "
            f"{schema.names[j]!r}, which a slider cannot show. Leave out one or the other."
        )
    advice = [_advice(result, request, names, orders) for result in results.values()]
    inputs = dict(zip(schema.quantities.tolist(), schema.slots.tolist(), strict=True))
    inputs |= {j: block.start for j, block in schema.one_hots.items()}
    content: dict[str, Any] = {
        "cutoff": model.cutoff,
        "layers": [[weight.tolist(), bias.tolist()] for weight, bias in model.logit.layers],
        "methods": [{"label": METHOD_LABELS[m], "colour": METHOD_COLOURS[m]} for m in results],
        "features": [schema.position(name) for name in names],
        "columns": [
            {
                "label": f.label,
                "input": None if j in request.effects.tables else inputs[j],
                "scale": f.scale,
                "range": [f.minimum, f.maximum],
                "discrete": bool(request.room.discrete[j]),
                "unordered": f.kind == "unordered",
                "known": request.values_of(j).tolist(),
                "levels": list(map(str, f.levels))
                or ["no", "yes"] * (j in request.effects.tables and f.maximum == 1),
            }
            for j, f in enumerate(schema)
        ],
        "applicants": [
            _applicant(request.take(np.array([i])), names)
            | {"label": str(label), "advice": [by_order[i] for by_order in advice]}
            for i, label in enumerate(applicants.index)
        ],
    }
    return Widget("explorer", content)


def _applicant(request: Request, names: list[str]) -> dict[str, Any]:
    """One applicant: where they stand, what follows from each slider, and what binds them."""
    schema, now = request.schema, np.nan_to_num(request.before[0])

    def slider(j: int) -> dict[str, Any]:
        feature = schema.features[j]
        low, high = np.where(
            request.room.movable[0, j],
            [request.room.lowest[0, j], request.room.highest[0, j]],
            now[j],
        )
        ends = [min(feature.least_real, low, now[j]), max(feature.maximum, high, now[j])]
        return {
            "text": format_value(feature, feature.to_values(now[[j]])[0]),
            "allowed": [low, high],
            "step": request.room.step[0, j] * (request.room.step[0, j] > feature.precision),
            "ends": [0, high] if j in request.effects.tables else ends,
        }

    return {
        "now": now.tolist(),
        "inputs": schema.to_inputs(request.before)[0].tolist(),
        "sliders": [slider(schema.position(name)) for name in names],
        "most": int(request.room.max_changes[0]),
        "tables": [
            [a, moved, changes[0].tolist()]
            for a, (moved, changes) in request.effects.tables.items()
        ],
        "formulas": [
            [e.effect, _tree(e.function.node, schema)]
            for e in request.effects.equations
            if e.applies[0] and isinstance(e.function, Formula)
        ],
        "rules": [
            list(zip(rule.terms.tolist(), rule.limits[0].tolist(), strict=True))
            for rule in request.room.rules
        ],
    }


def _tree(node: Any, schema: Schema) -> Any:
    """A formula as `evaluate` in model.js reads it."""
    if isinstance(node, ast.Name | ast.Constant):
        return ["Name", schema.position(node.id)] if isinstance(node, ast.Name) else node.value
    parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    return [type(node.op).__name__, *(_tree(part, schema) for part in parts)]


def _advice(
    result: Result, request: Request, names: list[str], orders: list[tuple[str, ...]]
) -> list[dict[str, Any]]:
    """By applicant and order. A change is [feature, new number, its text, size, is it padding]."""
    found: list[dict[str, Any]] = [{} for _ in request.before]
    changes: dict[int, list[Any]] = {}
    for c in result.to_frame().query("size > 0").itertuples():
        feature = request.schema[c.feature]
        number = feature.levels.index(c.after) if feature.is_category else float(c.after)
        text = format_value(feature, c.after, c.before)
        change = [names.index(c.feature), number, text, c.size, c.padding]
        changes.setdefault(c.applicant, []).append(change)
    for row, own in changes.items():
        order = [names.index(name) for name in orders[row % len(orders)]]
        sizes = {change[0]: change[3] for change in own}
        found[row // len(orders)]["".join(map(str, order))] = {
            "changes": own,
            **{score: result.summary[score][row] for score in ("ups", "cost")},
            "pairs": metrics.violated_pairs([sizes.get(feature, 0) for feature in order]),
        }
    return found
