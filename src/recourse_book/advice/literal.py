"""The ranges that words may claim. A reader knows nothing of steps, rules or bounds.

So the model alone ends these ranges, and "or more" is tried far beyond the table: to twice its
range, down to 0, and for an action to three times its `most`.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from recourse_book.advice.ranges import widest_box
from recourse_book.data.actions import MOST_AMOUNTS
from recourse_book.data.feature import Feature
from recourse_book.methods.milp.refusals import refused_among
from recourse_book.models.classifier import Classifier
from recourse_book.problem import Problem
from recourse_book.problem.check import is_allowed
from recourse_book.problem.effects import Table
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Goal, Request

LONGER = 3


def unlimited(request: Request, labels: pd.Index) -> Request:
    """The request with no step or rule, and with room as far as anybody might go."""
    schema, room = request.schema, request.room
    people = schema.features_of(request.before)
    low, high = np.array([_horizon(feature) for feature in schema]).T
    highest = np.fmax(room.highest, high)
    tables = dict(request.effects.tables)
    for a, action in enumerate(schema.actions, start=len(schema.table)):
        longer = replace(action, most=min(LONGER * action.most, MOST_AMOUNTS))
        highest[:, a] = longer.within_reach(schema, request.before)
        with suppress(ValueError):  # its function need not take more than `most`
            changes = longer.tabulate(schema.table, people, labels)
            moved = tables[a].moved
            tables[a] = Table(moved, np.where(room.discrete[moved], np.rint(changes), changes))
    step = room.discrete * np.ones_like(room.step)
    room = replace(room, lowest=np.fmin(room.lowest, low), highest=highest, step=step, rules=())
    effects = replace(request.effects, tables=tables)
    # Where an answer has room, every change gets that before any gets more.
    return replace(request, room=room, effects=effects, goal=request.goal.with_room())


def literal_ends(model: Classifier, request: Request, acted: np.ndarray) -> dict[int, float]:
    """For one applicant's `unlimited` request: each change's `far`, as `Change` describes it."""
    room, features = request.room, request.schema.features
    way = np.sign(np.nan_to_num(acted - request.before[0]))
    horizon = np.where(way > 0, room.highest[0], room.lowest[0])
    end = acted.copy()
    for j in np.flatnonzero(way).tolist():
        feature = features[j]
        if j in request.effects.tables:
            amounts = request.effects.tables[j].changes.shape[1]
            end[j] = acted[j] if feature.maximum == 1 else min(horizon[j], amounts - 1)
        elif way[j] < 0 and 0 in feature.special_codes:  # "or less" would take in the code
            end[j] = min(feature.least_real, acted[j])
        elif feature.kind != "unordered" and j not in room.known_values:
            end[j] = acted[j] if way[j] > 0 and acted[j] == feature.maximum else horizon[j]
    lowest, highest = np.sort([acted, end], axis=0)[:, None]
    request = replace(request, room=replace(room, lowest=lowest, highest=highest))

    ends = {}
    with suppress(ValueError):  # a causal function need not be defined beyond the bounds
        far = widest_box(model, request, acted)[0]
        # Trees are judged by our copy. The model itself may fail so far out, as a logarithm would.
        corner = Plans(request, np.array([0]), far[None])
        state = request.schema.features_of(corner.after)
        place = (state - model.data.schema.minimum) / model.data.schema.scale
        if (
            model.reading
            and ((place < 0) | (place > 1)).any()
            and is_allowed(corner)[0]
            and np.isnan(model.probability_of_numbers(state))[0]
        ):
            return {}
        for j in np.flatnonzero(np.abs(end - acted) > 0).tolist():
            if math.isclose(far[j], horizon[j], rel_tol=1e-6):
                ends[j] = way[j] * math.inf
            elif far[j] != acted[j] or _refuses_next(model, request, acted, j, way[j]):
                ends[j] = far[j].item()
    return ends


def _horizon(feature: Feature) -> tuple[float, float]:
    if feature.is_category:
        return 0, len(feature.levels) - 1
    low = 0 if feature.least_real >= 0 else feature.minimum - feature.scale
    return low, feature.maximum + feature.scale


def _refuses_next(
    model: Classifier, request: Request, acted: np.ndarray, j: int, way: float
) -> bool:
    """Whether the next whole number, or for a real number the next third figure, is refused."""
    feature = request.schema.features[j]
    further = acted.copy()
    figure = 10.0 ** min(math.floor(math.log10(feature.spread)) - 2, 0)
    further[j] += way * (1 if request.room.discrete[j] else figure)
    problem = Problem(model, replace(request, goal=Goal()), torch.Generator())
    return len(refused_among(problem, 0, further[None])) > 0
