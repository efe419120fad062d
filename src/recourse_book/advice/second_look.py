"""A second look at a search's answers, so that a letter need hedge as little as it can."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from recourse_book.advice.answers import Answers, amended
from recourse_book.advice.ranges import has_leeway
from recourse_book.methods import METHODS, Method
from recourse_book.models.classifier import Classifier
from recourse_book.problem import Problem
from recourse_book.problem.check import score
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request

# From a request and some of its rows, and then a method and its options, to their answers.
Search = Callable[[Request, np.ndarray, Method, dict[str, object]], Answers]
DEAREST = 2  # room may multiply the cost by this much
BRIEFLY = {"rounds": 8, "samples": 24}  # each move is now judged at a dozen points
SECONDS = 20.0  # for one applicant's proof, so that a day's file ends


def with_proofs(
    search: Search, request: Request, answers: Answers, waiting: np.ndarray, is_strict: bool
) -> Answers:
    """For those who have no answer, the solver's, or its proof that there is none."""
    left = np.setdiff1d(waiting, answers.who)
    # "None would be enough" must hold however the order is broken.
    options: dict[str, object] = {
        "max_violations": 0 if is_strict else len(request.schema) ** 2,
        "time_limit": SECONDS,
    }
    return amended(answers, search(request, left, METHODS["exact"], options), left)


def with_room(
    model: Classifier,
    search: Search,
    request: Request,
    answers: Answers,
    is_strict: bool,
) -> Answers:
    """Where a best answer has no room to do more, one that has, unless it is much worse."""
    request = replace(request, goal=request.goal.with_room())
    literal = replace(request, room=replace(request.room, rules=()))  # as the letter will be read
    plans = Plans(literal, answers.who, answers.acted).without(answers.padding)
    plans = plans[np.unique(answers.who, return_index=True)[1]]
    cramped = plans.who[~has_leeway(Problem(model, literal, torch.Generator()), plans)]
    if model.logit:
        roomy = search(request, cramped, METHODS["ordered"], {"strict": is_strict})
    else:
        roomy = search(request, cramped, METHODS["sampling"], {"strict": is_strict, **BRIEFLY})
    old = answers.who.searchsorted(roomy.who)
    was = score(Plans(request, roomy.who, answers.acted[old]))
    now = score(Plans(request, roomy.who, roomy.acted))
    is_fair = (now["cost"] <= DEAREST * was["cost"]) & ~(now["violations"] > was["violations"])
    return amended(answers, roomy, roomy.who[is_fair])
