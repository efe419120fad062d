"""Learn what is hard for one applicant from their choices among plans."""

from dataclasses import replace
from html import escape
from itertools import compress
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from recourse_book.advice.belief import GUESSES, Belief, draw_guesses
from recourse_book.advice.choosing import choose_method, require_classifier
from recourse_book.advice.find import find_recourse
from recourse_book.advice.result import Result
from recourse_book.models.classifier import Classifier
from recourse_book.problem.applicants import for_each, or_default
from recourse_book.problem.cost import Cost
from recourse_book.problem.request import make_request
from recourse_book.util.validation import require_count, require_seed

# The pool is sought for more extreme people than the guesses, so that it has a plan for those too.
EXAGGERATION = 1.5
ROUNDS = 4  # of `ordered`, without an order: many quick searches make a better pool than a few slow


class Question(pd.DataFrame):
    """Valid counterfactuals, a row a plan. It shows itself in plain names, below its `note`."""

    _metadata: ClassVar = ["note", "_pool", "_copies"]

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(self.note)}</p>"]
        for position, copy in enumerate(self._copies):
            items = "".join(
                f"<li>{escape(line)}</li>" for line in self._pool.sentences(copy, ranges=False)
            )
            name = f"<strong>Plan {position + 1}</strong> <code>choose({position})</code>"
            parts.append(f"<p>{name}</p><ul>{items}</ul>")
        return f'<div class="rb-result tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def __repr__(self) -> str:
        plans = (" ".join(self._pool.sentences(copy, ranges=False)) for copy in self._copies)
        lines = (f"Plan {i + 1}: {plan} [choose({i})]" for i, plan in enumerate(plans))
        return "\n".join([self.note, *lines])


class Interview:
    """A few choices among whole plans, in place of weights that nobody can state.

    Args:
        model: Any model that `find_recourse` takes.
        applicant: A frame of one row.
        options: The most plans in a question.
        seed: The same seed and the same choices give the same interview.
        cost: The belief before any question, such as `Cost.from_order(...)`, and the scale.
        searches: For how many guesses at the weights a plan is sought. That is all done at the
            start, and takes at most about as long as advice for as many applicants.
        **request: More for `find_recourse`, such as `constraints` or `method`.

    Attributes:
        controls: The features and actions, each of which has a hardness.
        plans: Every distinct plan that is not ruled out, indexed by its search in `pool`.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> interview = rb.Interview(model, people.head(1), searches=32)
        >>> question = interview.ask()  # in a notebook, it shows the plans
        >>> interview.choose(0)
        >>> interview.advice().summary["status"].tolist()
        ['found']
    """

    def __init__(
        self, model: Classifier, applicant: pd.DataFrame, *, options: int = 4, seed: int = 0,
        cost: Cost | None = None, searches: int = 256, **request: Any,
    ) -> None:  # fmt: skip
        require_classifier(model)
        require_count("options", options, least=2)
        require_seed(seed)
        require_count("searches", searches, most=GUESSES)
        if not isinstance(applicant, pd.DataFrame) or len(applicant) != 1:
            raise ValueError("An interview is with one applicant. Pass applicants.loc[[label]].")
        for name in request.keys() & {"order", "constraints", "lift"}:
            request[name] = for_each(name, request[name], applicant.index)[0]
        if choose_method(request.get("method"), model, {})[0] == "ordered":
            request = ({"rounds": ROUNDS} if request.get("order") is None else {}) | request
        self._known = or_default("cost", for_each("cost", cost, applicant.index)[0], Cost())
        self.applicant, self.options = applicant.copy(), options
        limits = {name: request[name] for name in request.keys() & {"constraints", "lift"}}
        alone = make_request(
            model, applicant, cost=self._known, continuous=bool(request.get("continuous")), **limits
        )
        self.controls, self._weights = alone.schema, alone.prices.weights[0]

        self._guesses = draw_guesses(len(self.controls), seed)
        sought = [np.ones(len(self.controls)), *self._guesses[: searches - 1] ** EXAGGERATION]
        copies = applicant.iloc[[0] * searches].reset_index(drop=True)
        costs = dict(enumerate(map(self._cost_of, sought)))
        self.pool = find_recourse(model, copies, seed=seed, cost=costs, **request)
        self.rule_out()

    def rule_out(self, *names: str) -> None:
        """Start again, with only the plans that need none of these features or actions.

        Each call replaces the last. If no plan would be left, a `ValueError` says so.
        """
        sizes = self.pool.sizes
        needs_one = sizes.iloc[:, list(map(self.controls.position, names))].any(axis=1)
        kept = ~sizes.index.duplicated() & ~sizes.duplicated() & ~needs_one
        if len(sizes) and not kept.any():
            labels = " or ".join(f"“{self.controls[name].label}”" for name in names)
            raise ValueError(f"Every plan that was found needs {labels}. Rule out less.")
        self._rows = np.flatnonzero(kept)
        self.plans = self.pool.counterfactuals.iloc[self._rows]
        efforts = sizes.to_numpy()[self._rows] * self._weights
        self._prior = Belief(self._guesses, efforts, np.full(GUESSES, 1 / GUESSES))
        self.restart()

    def restart(self) -> None:
        """Forget every choice. The plans are not sought again."""
        self.belief = self._prior
        self._waiting: list[int] = []

    def ask(self) -> Question:
        """The next question, which stays the same until it is answered. It is empty when done."""
        self._waiting = self.belief.question(self.options)
        plans = self.plans.iloc[self._waiting]
        question = Question(plans.reset_index(drop=True))
        question.note, question._pool, question._copies = self._note(), self.pool, plans.index
        return question

    def choose(self, position: int) -> None:
        """Take the applicant's answer: the position of the easiest plan, which is 0 for plan 1."""
        if not self._waiting:
            raise ValueError("No question is waiting. Call ask(), and choose if it gives plans.")
        require_count("position", position, least=0)
        if position >= (n := len(self._waiting)):
            raise ValueError(
                f"There is no position {position}. Plans 1 to {n} are at 0 to {n - 1}."
            )
        self.belief, self._waiting = self.belief.after(self._waiting, position), []

    @property
    def cost(self) -> Cost:
        """The expected weights, given the choices so far."""
        return self._cost_of(self.belief.hardness)

    def advice(self) -> Result:
        """The cheapest plan by `cost`, on offer or not, but never one like a plan turned down."""
        weights = self.cost.weights_for(self.controls)
        return self.pool.repriced(self._rows[self.belief.best()], weights, self.applicant.index)

    def _cost_of(self, hardness: np.ndarray) -> Cost:
        weights = self._weights * hardness
        return replace(self._known, weights=dict(zip(self.controls.names, weights, strict=True)))

    def _note(self) -> str:
        if self.plans.empty:
            return f"There is nothing to ask. {self.pool.sentences(0)[0]}"
        shared = compress(self.controls, self.belief.efforts.min(axis=0))  # never 0
        needs = "".join(f"Every plan needs “{control.label}”. " for control in shared)
        count = len(self._waiting)
        if not count:
            return f"{needs}There is nothing left to ask: no new plan rivals the best one."
        few = f"Only {count} plans really differ and could be your easiest. "
        return (
            f"{needs}{few if count < self.options else ''}Which plan would be the easiest for you?"
        )
