"""Simulated applicants, each with weights that no method is told."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from recourse_book.advice.find import find_recourse
from recourse_book.advice.interview import Interview
from recourse_book.advice.result import Result
from recourse_book.models.classifier import Classifier
from recourse_book.problem.cost import Cost, price
from recourse_book.problem.moves import amounts_towards
from recourse_book.problem.request import make_request
from recourse_book.util.validation import require_number, require_seed

NOISY_SHARPNESS = 4  # less than an interview assumes, so that it is tried on people it misjudges


class HiddenCosts:
    """Applicants whose log `weights` are standard normal, under the data set's own constraints.

    `orders` holds each one's ranking of the features that may change, the easiest first. Sizes
    are on this `scale`, as in `Cost`.
    """

    def __init__(
        self, model: Classifier, applicants: pd.DataFrame, *, seed: int = 0, scale: str = "range"
    ) -> None:
        require_seed(seed)
        self.model, self.applicants, self.seed, data = model, applicants, seed, model.data
        drawn = np.random.default_rng(seed).lognormal(size=(len(applicants), len(data.controls)))
        self.weights = pd.DataFrame(drawn, applicants.index, data.controls.names)
        self.scale, self._request = scale, make_request(model, applicants, cost=Cost(scale=scale))
        free = self.weights[[feature.name for feature in data.constraints.free(data.schema)]]
        self.orders = {label: row.sort_values().index.tolist() for label, row in free.iterrows()}

    @cached_property
    def optimum(self) -> Result:
        """The advice of `exact`, given the hidden weights."""
        costs = {label: Cost(row.to_dict(), self.scale) for label, row in self.weights.iterrows()}
        return find_recourse(self.model, self.applicants, "exact", cost=costs, seed=self.seed)

    def paid(self, plans: pd.DataFrame, power: float = 1.0) -> pd.Series:
        """Σ weight × size ** power, for counterfactuals that are indexed by applicant."""
        require_number("power", power)
        request, labels = self._request, plans.index
        who, schema = self.applicants.index.get_indexer(labels), request.schema
        amounts = amounts_towards(request, schema.table.to_numbers(plans), who)
        sizes = schema.changes(0 * amounts, amounts, request.prices.scale[who])
        return pd.Series(price(sizes**power, self.weights.loc[labels].to_numpy()), labels)

    def ratio(self, plans: pd.DataFrame) -> pd.Series:
        """Cost ÷ the applicant's own optimum. It is NaN where no optimum was proved."""
        summary = self.optimum.summary.loc[plans.index]
        return self.paid(plans) / summary["cost"].where(summary["status"] == "optimal")

    def answer(self, interview: Interview, *, noisy: bool = False, power: float = 1.0) -> None:
        """Answer the next question, if there is one, with the plan that is cheapest by `paid`.

        A `noisy` applicant picks each plan with a chance that is proportional to its cost ** -4.
        """
        label, turn = interview.applicant.index, len(interview.belief.asked)
        if len(plans := interview.ask()):
            paid = self.paid(plans.set_axis(label.repeat(len(plans))), power).to_numpy()
            rng = np.random.default_rng([self.seed, self.weights.index.get_loc(label[0]), turn + 1])
            chances = softmax(-NOISY_SHARPNESS * np.log(paid))
            interview.choose(rng.choice(len(paid), p=chances) if noisy else paid.argmin())
