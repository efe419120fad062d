"""Applicants and finished advice as a method sees them, for chapters that search by hand."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from recourse_book.advice.result import Result
from recourse_book.chapter.case import room_to_move
from recourse_book.models.classifier import Classifier
from recourse_book.problem import Problem
from recourse_book.problem.moves import to_moves


def problem_for(
    model: Classifier, applicants: pd.DataFrame, features: list[str], *, seed: int = 0
) -> Problem:
    """The applicants as tensors, with room to move in these features only."""
    request = room_to_move(model, applicants, features)
    return Problem(model, request, torch.Generator().manual_seed(seed))


def replay(result: Result) -> tuple[Problem, Tensor, Tensor]:
    """The problem that a result answers, a move for each of its answers, and their `who`."""
    plans = result.plans
    moves = to_moves(plans.request, np.nan_to_num(plans.acted - plans.before), plans.who)
    problem = Problem(result.model, plans.request, torch.Generator())
    return problem, torch.from_numpy(moves), torch.from_numpy(plans.who)
