"""`find_recourse`: build the problem, run a method, decode, check, and return a result."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import effective_n_jobs

from recourse_book.advice.answers import Answers, join, select, summarise
from recourse_book.advice.choosing import (
    DEMANDS,
    choose_method,
    require_classifier,
    require_honoured,
)
from recourse_book.advice.result import Result
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.methods import METHODS, Method
from recourse_book.methods.search.shortlist import WIDE
from recourse_book.models.classifier import Classifier
from recourse_book.problem import Candidates, Problem
from recourse_book.problem.applicants import ByLabel, Order
from recourse_book.problem.causal import CausalModel
from recourse_book.problem.cost import Cost
from recourse_book.problem.request import Request, make_request
from recourse_book.util.jobs import shared_out
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_count, require_flag, require_number, require_seed

# Bounds applicants × trials × features × inputs in one batch, and with that the memory.
BATCH_VALUES = 3_500_000
# A solver's time differs widely between applicants, so each job takes several turns. Not many:
# every turn pays for a first guess, whose time falls little with the number of applicants.
SOLVER_TURNS = 4
LEAST_TURN = 20
NOT_SCORED = "The model gives no number for this row, or fails on it. Check the row's values."


def find_recourse(
    model: Classifier,
    applicants: pd.DataFrame,
    method: str | Method | Callable[..., Candidates] | None = None,
    *,
    order: Order = None,
    constraints: ByLabel[Constraints] | None = None,
    lift: ByLabel[Lift] = (),
    continuous: bool = False,
    confidence: float | None = None,
    seed: int = 0,
    cost: ByLabel[Cost] | None = None,
    causal: CausalModel | None = None,
    leeway: float = 0.0,
    survival: float | None = None,
    retrained: Iterable[Classifier] | None = None,
    for_letters: bool = False,
    n_jobs: int | None = None,
    **options: Any,
) -> Result:
    """Find changes that would make the model approve each applicant.

    Args:
        model: From `train_mlp`, or from one of the `from_…` methods of `Classifier`.
        applicants: A row an applicant, in the data's units, each with a label of its own.
        method: A method's name, or a `Method` or a bare search of your own. The default is
            `ordered`, or `sampling` for a model with no gradient.
        order: The features that an applicant will change, most preferred first: one list for
            all, or `{applicant's label: list}`. Without it, all that is not frozen may change.
        constraints: Limits beyond the data set's own, which always apply. Like `order`, they
            may be given by applicant's label.
        lift: Features on which the data set's own limits do not apply. `True` is all of them.
        continuous: The paper's setting: every numeric feature is a real number in its range,
            with no whole numbers and no special codes.
        confidence: A probability that advice must exceed. The higher of it and the model's
            cut-off holds.
        seed: The same call with the same seed gives the same result.
        cost: How hard each change is, for all or by applicant's label. The default is `Cost()`.
        causal: What follows from each action. Costs, orders and limits then apply to the actions.
        leeway: Advice must still be approved if any of its changes go up to this share further,
            as far as is allowed. That is proved where `exact` applies, and sampled elsewhere.
        survival: The share of retrained models that should approve advice, as a mean over
            applicants. A third of the models guide the search, a third set its margin on refused
            training rows, and the last third give the summary's `survival`. Those rows get your
            order, constraints and cost, where all applicants have the same. Whoever cannot reach
            that margin gets a plain one, if that share of the first two thirds approve the advice.
        retrained: Those models. Left out, `retrain` makes them. Without `survival`, they all
            only report.
        for_letters: Search as `recourse-book advise` does. Where the method finds nothing and
            `exact` can read the model, that has 20 seconds to find advice or rule it out. Advice
            with no room for a quarter more, and one step, in each change gives way to some that
            has, at up to twice the cost. Only a method that can honour `leeway` gets that room.
        n_jobs: How many processes share the applicants; -1 is one a core. It changes no advice.
            They take seconds to start, so they are used only once the job proves long.
        **options: The method's own options.

    Raises:
        ValueError: The request contradicts itself. Finding no advice is a status, not an error.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> result = rb.find_recourse(model, people)
        >>> model.approves(result.counterfactuals).tolist()
        [True, True, True]
    """
    require_classifier(model)
    require_seed(seed)
    require_flag("continuous", continuous)
    require_flag("for_letters", for_letters)
    require_number("leeway", leeway, high=100, allow_low=True)
    if confidence is not None:
        require_number("confidence", confidence, 0, 1)
    if n_jobs not in (None, -1):
        require_count("n_jobs, unless it is -1,", n_jobs)
    name, chosen = choose_method(method, model, options, continuous)
    personal: dict[str, Any] = dict(order=order, constraints=constraints, cost=cost, lift=lift)
    setting: dict[str, Any] = dict(continuous=continuous, causal=causal, leeway=leeway)
    make = partial(
        make_request, model, applicants, **personal, **setting, confidence=confidence or 0
    )
    request = make(within_order=chosen.within_order, changes_categories=chosen.changes_categories)
    require_honoured(name, chosen, request, n_jobs)
    ask_again = partial(
        find_recourse, method=method, seed=seed, n_jobs=n_jobs, **setting, **options
    )

    judge: Classifier | None = model
    doubt = ""
    if survival is not None:
        from recourse_book.advice import survival as lasting  # loads on use

        if chosen.needs == "weights" or not chosen.personal:
            raise ValueError(f"{name} cannot honour survival. Use ordered or sampling.")
        models = lasting.models_for(model, survival, retrained, int(seed), n_jobs)
        # The margin rests on nothing that differs by applicant, so that advice stays personal.
        advise = partial(ask_again, **lasting.common(**personal))
        judge, doubt = lasting.calibrate(model, survival, models, request.goal.confidence, advise)
        retrained = models[2::3]
        name, chosen = choose_method(method, judge or model, options)

    numbers = request.schema.features_of(request.before)
    before = model.probability_of_numbers(numbers)
    favoured = model.approves_numbers(numbers, before) & (before > request.goal.confidence)
    waiting = np.flatnonzero(~favoured & ~np.isnan(before))
    search = partial(_search, judge or model, int(seed), n_jobs)
    answers = search(request, waiting if judge else waiting[:0], chosen, options)
    if survival is not None and not model.points:
        plainly = partial(_search, model, int(seed), n_jobs, method=chosen, options=options)
        answers = lasting.with_plain_margins(
            model, survival, models, plainly, request, answers, waiting
        )
    if for_letters and judge:
        from recourse_book.advice.second_look import with_proofs, with_room  # loads the solver

        is_strict = options.get("strict", options.get("max_violations") == 0)
        is_read = judge.reading.trees(continuous) if judge.reading else judge.structure
        is_refused = any(DEMANDS[demand](request) for demand in METHODS["exact"].refuses)
        if is_read and not is_refused and chosen.needs != "weights":
            # A proof must cover all that is open, whatever the first method could change.
            whole = request if chosen.changes_categories else make()
            answers = with_proofs(search, whole, answers, waiting, is_strict)
        if chosen.gives_leeway:
            answers = with_room(judge, search, request, answers, is_strict)
    causes = dict.fromkeys(waiting.tolist(), doubt) | answers.causes
    causes |= dict.fromkeys(np.flatnonzero(np.isnan(before)).tolist(), NOT_SCORED)
    summary = summarise(request, replace(answers, causes=causes), before, favoured)
    summary = summary.set_axis(applicants.index)

    is_ruled_out = summary["status"] == "infeasible"
    if is_ruled_out.any():
        from recourse_book.advice.guesses import doubts  # only a proof needs it

        ask = partial(ask_again, confidence=confidence, for_letters=for_letters, **personal)
        unproved = doubts(model, applicants[is_ruled_out], ask)
        summary.loc[unproved.index, ["status", "gap"]] = "not_found", 1.0
        summary.loc[unproved.index, "cause"] = unproved
    caution = getattr(judge, "caution", None) if judge else math.inf
    result = Result(summary, name, model, request, answers, caution, constraints, applicants.copy())
    if retrained is not None:
        result.summary["survival"] = result.survival(retrained)
    return result


def _search(
    model: Classifier,
    seed: int,
    n_jobs: int | None,
    request: Request,
    rows: np.ndarray,
    method: Method,
    options: dict[str, Any],
) -> Answers:
    batches = _batches(rows, request, method, options, effective_n_jobs(n_jobs or 1))
    # A generator cannot be shared between processes, and a personal method needs only its seed.
    chance = seed if method.personal else torch.Generator().manual_seed(seed)
    advise = partial(_advise, model, method, options, chance)
    done = shared_out([partial(advise, some, request.take(some)) for some in batches], n_jobs)
    return join(list(progress(done, method.name, len(batches))), len(request.schema))


def _advise(
    model: Classifier,
    method: Method,
    options: dict[str, Any],
    chance: torch.Generator | int,
    rows: np.ndarray,
    request: Request,
) -> Answers:
    generator = torch.Generator().manual_seed(chance) if isinstance(chance, int) else chance
    problem = Problem(model, request, generator)
    search = partial(method.search, **options)
    if request.goal.leeway and method.needs != "weights":  # a solver checks its own
        from recourse_book.advice.ranges import with_leeway  # which loads the solver

        return select(problem, with_leeway(problem, search), rows, method)
    return select(problem, search(problem), rows, method)


def _batches(
    rows: np.ndarray, request: Request, method: Method, options: dict[str, Any], jobs: int
) -> list[np.ndarray]:
    schema = request.schema
    width = options.get(method.width or "")
    widest = max(width, 50) if isinstance(width, int) else 50
    is_shortlisted = method is METHODS["ordered"] and not request.prices.has_order
    tried = min(len(schema), WIDE) if is_shortlisted else len(schema)
    size = BATCH_VALUES // (widest * max(tried, 20) * max(schema.width, 20))
    if jobs > 1 and method.needs == "weights":
        size = min(size, max(math.ceil(len(rows) / (jobs * SOLVER_TURNS)), LEAST_TURN))
    return [rows[first : first + max(size, 1)] for first in range(0, len(rows), max(size, 1))]
