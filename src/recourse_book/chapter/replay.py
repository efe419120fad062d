"""Finished advice as a method sees it, for chapters that tamper with it."""

import numpy as np
import torch
from torch import Tensor

from recourse_book.advice.result import Result
from recourse_book.problem import Problem
from recourse_book.problem.moves import to_moves


def replay(result: Result) -> tuple[Problem, Tensor, Tensor]:
    """The problem that a result answers, a move for each of its answers, and their `who`."""
    request, who = result.request, result.plans.who
    moves = to_moves(request, np.nan_to_num(result.plans.acted - request.before[who]), who)
    problem = Problem(result.model, request, torch.Generator())
    return problem, torch.from_numpy(moves), torch.from_numpy(who)
