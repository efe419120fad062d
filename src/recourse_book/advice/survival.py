"""How cautious a search must be for its advice to survive retraining at a given rate."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri, stdtr, stdtrit

from recourse_book.advice.answers import Answers, amended
from recourse_book.advice.result import Result
from recourse_book.models.cautious import Cautious, margins
from recourse_book.models.classifier import Classifier, listed
from recourse_book.models.retraining import retrain
from recourse_book.models.sample import training_sample
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request
from recourse_book.util.validation import require_number

LEAST_MODELS, USUAL_MODELS, MOST_MODELS = 9, 48, 1000  # a third each search, calibrate and report
OWN_DRAWS = 2**32  # added to the seed, so that a user's own `retrain` gives other models
ROWS, ROUNDS = 48, 8
# A search overfits its panel, so a deviation of caution gains less than one. Each round therefore
# adds a multiple of the shortfall, and a little more.
BOOST, LEAST_RISE = 1.5, 0.1
PLAIN_MARGINS = np.arange(1, 9) * 0.4  # in logit
PLAIN = "The panel's margin was out of reach. This has a plain one, and enough models approve it."
UNTESTED = "No training row got advice with this margin, so its rate of survival is untested."
UNREACHED = "No margin made advice for the training rows survive at the rate asked for. Lower it."


def common(**arguments: Any) -> dict[str, Any]:
    """Those arguments that are the same for all applicants, even if they were given by label."""
    each = {n: list(a.values()) if isinstance(a, Mapping) else [a] for n, a in arguments.items()}
    return {
        n: own[0] for n, own in each.items() if own and all(np.array_equal(a, own[0]) for a in own)
    }


def models_for(
    model: Classifier,
    rate: float,
    retrained: Iterable[Classifier] | None,
    seed: int,
    n_jobs: int | None,
) -> list[Classifier]:
    """Enough models for one refusal among them to be no more than the rate allows."""
    require_number("survival", rate, high=1)
    needed = max(LEAST_MODELS, math.ceil(round(1 / (1 - rate), 6)))
    if retrained is None and needed <= MOST_MODELS:
        return retrain(model, max(needed, USUAL_MODELS), seed + OWN_DRAWS, n_jobs=n_jobs)
    models = [] if retrained is None else listed(retrained)
    if len(models) < needed or len(set(models)) < len(models):
        raise ValueError(
            f"survival={rate} needs at least {needed} retrained models, each listed once. Pass "
            f"retrained=retrain(model, n={needed}), or ask for a lower rate."
        )
    return models


def calibrate(
    model: Classifier,
    rate: float,
    models: list[Classifier],
    confidence: float,
    advise: Callable[[Classifier, pd.DataFrame], Result],
) -> tuple[Cautious | None, str]:
    """Raise the caution until advice for refused training rows survives models not in the panel.

    It starts from what a new normal draw would need. None means that no caution was enough. The
    sentence says why the rate may not hold, and is empty if the test was passed.
    """
    panel, unseen, schema = models[0::3], models[1::3], model.data.schema
    rows = training_sample(model.data)[0]
    for j, values in model.known_values.items():
        rows = rows[np.isin(rows[:, j], values) | np.isnan(rows[:, j])]
    refused = np.random.default_rng(0).permutation(rows[~model.approves_numbers(rows)])[:ROWS]
    caution = max(stdtrit(len(panel) - 1, rate) * math.sqrt(1 + 1 / len(panel)), 0)
    name, level = f"{model.name} with its retrained models", max(confidence, model.cutoff)
    judge = Cautious(model.data, name, cutoff=level, own=model, panel=panel, caution=caution)
    for _ in range(ROUNDS):
        advice = advise(judge, schema.to_frame(refused)).counterfactuals
        if advice.empty:
            return judge, UNTESTED
        refused = refused[advice.index.unique()]  # more caution will help none of the others
        seen = margins(unseen, schema, schema.to_numbers(advice)).numpy()
        # So few votes can be lucky. Student's t allows for that, and the lesser estimate counts.
        spread = seen.std(axis=0, ddof=1) * math.sqrt(1 + 1 / len(seen)) + 1e-12
        reached = min((seen > 0).mean(), stdtr(len(seen) - 1, seen.mean(axis=0) / spread).mean())
        if reached >= rate:
            return judge, ""
        shortfall = ndtri(rate) - ndtri(max(reached, rate / 2))
        judge = replace(judge, caution=judge.caution + BOOST * shortfall + LEAST_RISE)
    return None, UNREACHED


def with_plain_margins(
    model: Classifier,
    rate: float,
    models: list[Classifier],
    search: Callable[[Request, np.ndarray], Answers],
    request: Request,
    answers: Answers,
    waiting: np.ndarray,
) -> Answers:
    """For those with no answer: the least plain margin whose advice itself survives at the rate.

    One caution serves everybody, so it asks too much of some. This search sees no retrained model,
    so all but those that report can judge it.
    """
    left = np.setdiff1d(waiting, answers.who)
    for level in expit(logit(max(request.goal.confidence, model.cutoff)) + PLAIN_MARGINS):
        found = search(replace(request, goal=replace(request.goal, confidence=level)), left)
        if not len(found.who):
            break
        states = request.schema.features_of(Plans(request, found.who, found.acted).after)
        votes = margins(models[0::3] + models[1::3], model.data.schema, states).numpy() > 0
        left = np.unique(found.who[votes.mean(axis=0) < rate])
        found = replace(found, causes=dict.fromkeys(found.who.tolist(), PLAIN))
        answers = amended(answers, found, np.setdiff1d(found.who, left))
    return answers
