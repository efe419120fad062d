"""How much more would also do: a box past an answer, in which nothing allowed is refused."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
import torch

from recourse_book.methods.milp.refusals import Sides, further, refused_in, refused_near, sampled
from recourse_book.models.classifier import Classifier
from recourse_book.problem import Candidates, Problem
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request

# Every side first gets this much more, or one step, so that the first does not take all the room.
FAIR_SHARE = 0.5
PROBES = (12, 60, 300)  # how many points of a box a search looks at, in its first try and later


def widest_box(model: Classifier, request: Request, acted: np.ndarray) -> tuple[np.ndarray, bool]:
    """For one applicant's answer: how far each value can go, and whether that is proved."""
    problem = Problem(model, request, torch.Generator())
    now = request.before[0]
    whole = further(problem, 0, acted)
    refused, proved = refused_in(problem, 0, whole)
    box = whole
    if len(refused):
        box = further(problem, 0, acted, request.goal.leeway)
        refused, proved = refused_in(problem, 0, box) if request.goal.leeway else (refused, proved)
        if len(refused):
            box = further(problem, 0, acted, 0)
            proved = model.structure is not None
        for share, j in product((FAIR_SHARE, math.inf), whole):
            reach = abs(box[j][-1] - now[j])
            distance = np.abs(whole[j] - now[j])
            most = max((1 + share) * distance[0], distance[:2].max())
            wanted = whole[j][(distance > reach) & (distance <= most)]
            gained, is_sure = _approved_part(problem, box, j, wanted)
            box[j] = np.append(box[j], gained)
            proved &= is_sure
            if len(gained) < len(wanted):  # the box only grows, so that refusal will stay
                whole[j] = box[j]

    # What no other change of the box can make up for is not allowed, so is no part of it.
    far = acted.copy()
    far[list(box)] = [values[-1] for values in box.values()]
    lowest, highest = np.sort([acted, far], axis=0)[:, None]
    changed = np.abs(acted - now)[None] > 0
    inside = request.within(lowest=lowest, highest=highest, movable=changed).room
    far = np.where(far > acted, inside.highest[0].clip(min=acted), inside.lowest[0].clip(max=acted))
    return far, proved


def _approved_part(
    problem: Problem, box: Sides, j: int, wanted: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The first so many of these further values for one side, and whether that is proved."""
    now = problem.request.before[0, j]
    while len(wanted):
        refused, is_sure = refused_in(problem, 0, box | {j: wanted})
        if not len(refused):
            return wanted, is_sure
        while len(refused):  # go back along that side, for as long as this point stays refused
            nearest = refused[np.abs(refused[:, j] - now).argmin()]
            wanted = wanted[np.abs(wanted - now) < abs(nearest[j] - now)]
            line = {k: nearest[[k]] for k in box} | {j: wanted}
            refused = sampled(problem, 0, line) if len(wanted) else refused[:0]
    return wanted, True


def with_leeway(problem: Problem, search: Callable[[Problem], Candidates]) -> Candidates:
    """A search's margin looks at a few points of a box. Where it missed one, it looks at more."""
    rows = torch.arange(problem.n)
    moves, who = [], []
    for probes in PROBES:
        request = problem.request.take(rows.numpy())
        request = replace(request, goal=replace(request.goal, probes=probes))
        part = Problem(problem.model, request, problem.generator)
        found = search(part)
        holds = torch.from_numpy(has_leeway(part, part.plans(found.moves, found.who)))
        moves.append(found.moves[holds])
        who.append(rows[found.who[holds]])
        rows = rows[found.who[~holds].unique()]
        if not len(rows):
            break
    return replace(found, moves=torch.cat(moves), who=torch.cat(who))


def has_leeway(problem: Problem, plans: Plans) -> np.ndarray:
    """For each plan, whether no refusal lies within the request's leeway of it."""
    each = zip(plans.who, plans.acted, strict=True)
    return np.array([not len(refused_near(problem, i, acted)) for i, acted in each], dtype=bool)
