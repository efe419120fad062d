"""Where given actions leave people."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.advice.choosing import require_classifier
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.data.feature import Feature
from recourse_book.models.classifier import Classifier
from recourse_book.problem.applicants import ByLabel
from recourse_book.problem.causal import CausalModel
from recourse_book.problem.moves import to_moves
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request, make_request

SAME_WORLD = "Pass the constraints, lift and causal model that these actions were found with."


def follow(
    model: Classifier,
    people: pd.DataFrame,
    actions: pd.DataFrame | Mapping[str, Any],
    *,
    constraints: ByLabel[Constraints] | None = None,
    lift: ByLabel[Lift] = (),
    causal: CausalModel | None = None,
) -> pd.DataFrame:
    """Where these actions, and all that follows from them, leave people: a frame like `people`.

    It does not ask whether the actions are allowed, or the outcome approved. A special code or a
    missing value stays put.

    Args:
        model: Any `Classifier`.
        people: A row a person.
        actions: Like `Result.actions`: a signed amount for each feature or `Action`, or the new
            level of an unordered category. A column or a person that is left out does nothing, and
            a repeated label gives a row for each plan. A mapping is one plan for everybody.
        constraints: As for `find_recourse`. Actions and derived columns come from them.
        lift: As for `find_recourse`.
        causal: As for `find_recourse`.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> newcomer = data.test[data.test["employment"] == "under 1 year"].head(1)
        >>> rb.follow(model, newcomer, {"wait": 1})["employment"].tolist()
        ['1 to 3 years']
    """
    require_classifier(model)
    request = make_request(model, people, None, constraints, lift=lift, causal=causal)
    if not isinstance(actions, pd.DataFrame):
        actions = pd.DataFrame(dict(actions), index=people.index)
    strangers = actions.index.difference(people.index, sort=False)
    if len(strangers):
        raise ValueError(f"There are actions for {strangers[0]!r}, who is not among the people.")
    names = request.schema.names
    for name in actions.attrs.get("follows", ()):
        if name in names and not request.effects.follows[names.index(name)]:
            raise ValueError(f"{name!r} followed from other changes, but not here. {SAME_WORLD}")

    who = people.index.get_indexer(actions.index)
    who = np.append(who, np.setdiff1d(range(len(people)), who)).astype(int)
    amounts = np.zeros((len(who), len(names)))
    for name in actions.columns:
        if name not in names:
            raise ValueError(f"{name!r} is neither a feature nor an action. {SAME_WORLD}")
        amounts[: len(actions), names.index(name)] = _amounts(request, actions, name, who)
    amounts[request.room.stuck[who]] = 0
    # Steps are limits on advice, so only the table's own kinds round an amount here.
    whole = request.room.discrete * np.ones_like(request.before)
    hair = np.where(whole, request.room.hair.clip(max=0.5), request.room.hair)
    request = replace(request, room=replace(request.room, step=whole, hair=hair))
    after = Plans.of_moves(request, to_moves(request, amounts, who), who).after
    in_turn = np.argsort(who, kind="stable")
    states = request.schema.features_of(after[in_turn])
    return model.data.schema.to_frame(states, people.index[who[in_turn]])


def _amounts(request: Request, actions: pd.DataFrame, name: str, who: np.ndarray) -> np.ndarray:
    who = who[: len(actions)]
    j = request.schema.position(name)
    feature = request.schema[name]
    now = request.before[who, j]
    if feature.kind == "unordered":
        amounts = _levels(actions, feature, now) - now
    else:
        amounts = pd.to_numeric(actions[name]).to_numpy(dtype=float, na_value=0)
    if j in request.effects.tables or feature.kind == "ordered":
        end = np.nan_to_num(now + amounts)
        top = len(feature.levels) - 1 if feature.levels else int(feature.maximum)
        if not np.isin(end, range(top + 1)).all():
            raise ValueError(f"{name!r} must end at a whole number from 0 to {top}.")
    if (np.nan_to_num(amounts) != 0)[request.room.follower[who, j]].any():
        raise ValueError(f"{name!r} only follows, and takes no action of its own. {SAME_WORLD}")
    return amounts


def _levels(actions: pd.DataFrame, feature: Feature, now: np.ndarray) -> np.ndarray:
    """Each plan's level. A result marks a new one with 1, and notes which it is in `attrs`."""
    column = actions[feature.name]
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return np.where(column.isna(), now, replace(feature, has_missing=True).to_numbers(column))
    noted = actions.attrs.get("levels", {}).get(feature.name, {})
    levels = now.copy()
    turn = column.groupby(level=list(range(column.index.nlevels))).cumcount().to_numpy()
    for row in np.flatnonzero(column.fillna(0)):
        own = noted.get(str(column.index[row]), [])
        if len(own) == (column.index == column.index[row]).sum():
            levels[row] = own[turn[row]]
        elif len(feature.levels) == 2:
            levels[row] = 1 - now[row]
        else:
            raise ValueError(f"Say to which level {feature.name!r} changes: put it in place of 1.")
    return levels
