"""The principal reasons for a refusal."""

import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import torch

from recourse_book.advice.choosing import require_classifier
from recourse_book.advice.shapley import Score, shapley
from recourse_book.advice.tree_shapley import tree_shapley
from recourse_book.advice.words.record import Reason
from recourse_book.advice.words.sentences import reason_parts
from recourse_book.advice.words.wording import Wording, Words, read_wording
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.data.feature import Feature
from recourse_book.models.classifier import Classifier
from recourse_book.models.relu_stack import ReluStack
from recourse_book.problem import Problem
from recourse_book.problem.request import Request, make_request
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_choice, require_count, require_seed

COLUMNS = {
    "rank": int,
    "feature": str,
    "label": str,
    "points": float,
    "changeable": bool,
    "value": object,
    "direction": str,
    "sentence": str,
    "code": str,
}
TRIED = 24  # values of a feature, to see which way helps
NEGLIGIBLE = 1e-6  # in logit: less may be single precision's rounding, and is no reason
NO_REASON = "A refused applicant falls short on no feature, so has no row. Try the other reference."


def reasons(
    model: Classifier,
    applicants: pd.DataFrame,
    top: int | None = 4,
    reference: str = "borderline",
    *,
    constraints: Constraints | Mapping[Any, Constraints] | None = None,
    lift: Lift | Mapping[Any, Lift] = (),
    draws: int = 512,
    seed: int = 0,
    wording: Wording | None = None,
) -> pd.DataFrame:
    """The features on which each refused applicant lost most logit against a reference.

    The columns are `applicant`, `rank` (from 1), `feature`, `label`, `points`, `changeable`, the
    applicant's `value`, its `direction` (`low`, `high`, `missing`, `code`, `category`, or `unusual`
    for one far outside the table's range) and a `sentence`.

    Points are Shapley values of the logit beneath any calibration, or of a score in
    its own units. They are exact for a linear model, for boosted trees, or for six features and up
    to 10,000 reference rows. A wider forest's `borderline` points are exact for its share of votes,
    and stretched to add up to the logit. The rest are sampled, as are very large ensembles.
    Dummies count as one feature, under the one that is on.

    Args:
        model: Any `Classifier`.
        applicants: A row an applicant. Those who are approved get no reasons.
        top: The most reasons to give. `None` gives every feature, also those that helped.
        reference: `borderline`, the tenth of the approved training rows nearest the cut-off, with
            any that tie; or `all` the training rows.
        constraints: As for `find_recourse`. A feature is `changeable` if they allow an action
            that moves it and helps.
        lift: As for `find_recourse`.
        draws: The most pairs of orders to sample. Four times as many halve the error.
        seed: Draws them, alike for every applicant.
        wording: As for `Result.letter`. With it, a last column has each reason's `code`. Of
            reasons that read the same, only the first is given, unless `top` is None.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> rb.reasons(model, people.head(1), top=2)["rank"].tolist()
        [1, 2]
    """
    require_classifier(model)
    require_count("top, unless it is None,", 1 if top is None else top)
    require_count("draws", draws)
    require_seed(seed)
    request = make_request(model, applicants, None, constraints, lift=lift)
    explainer = Explainer(model, request.room.groups, reference, draws, seed)
    schema = model.data.schema
    words = read_wording(model.data.name, request.schema, wording)
    found = []
    refused = applicants.index.get_indexer(model.rejected(applicants).index).tolist()
    for i in progress(refused, "Reasons"):
        person = request.schema.features_of(request.before[i])
        own = list(islice(explainer.reasons(person, words, with_helpful=top is None), top))
        if not own:
            warnings.warn(NO_REASON, stacklevel=2)
        helps = explainer.player[_can_help(model, request.take(np.array([i])))]
        values = schema.to_exact_frame(person[None]).to_dict("records")[0]
        for rank, reason in enumerate(own, start=1):
            name = reason.feature.name
            is_changeable = explainer.player[schema.position(name)] in helps
            parts = reason_parts(reason)
            row = i, rank, name, parts["label"], reason.points, is_changeable, values[name]
            found.append((*row, reason.direction, parts["text"], parts["code"]))
    table = pd.DataFrame(found, dtype=object, columns=["applicant", *COLUMNS]).astype(COLUMNS)
    if wording is None:
        del table["code"]
    return table.assign(applicant=applicants.index.to_flat_index()[table["applicant"].astype(int)])


class Explainer:
    """Shares out each applicant's shortfall against the reference. Column j is `player[j]`'s."""

    def __init__(
        self,
        model: Classifier,
        dummies: Iterable[tuple[int, ...]],
        reference: str = "borderline",
        draws: int = 512,
        seed: int = 0,
    ) -> None:
        self.model = model
        self.schema = model.data.schema
        self._others = reference_rows(model, reference)
        player = np.arange(len(self.schema))
        for group in dummies:
            player[np.isin(player, player[list(group)])] = player[group[0]]
        self.player = np.unique(player, return_inverse=True)[1]
        self._explain = (
            _closed_form(model.underlying, self._others, self.player)
            or tree_shapley(model.own_trees(), self._others, self.player, reference != "all")
            or shapley(model.logit_of_numbers, self._others, self.player, draws, seed)
        )

    def reasons(
        self, person: np.ndarray, words: Mapping[str, Words], with_helpful: bool = False
    ) -> Iterator[Reason]:
        """Where the person lost points, the greatest loss first, and no sentence twice."""
        points = -self._explain(person)
        if np.isnan(points).any():
            raise ValueError(
                "The model gives NaN for a mix of two rows. Make it score any such mix."
            )
        per_logit = self.model.points.per_logit if self.model.points else 1
        said = set()
        for p in np.argsort(-points, kind="stable"):
            if points[p] <= NEGLIGIBLE and not with_helpful:
                return
            columns = np.flatnonzero(self.player == p)
            j = columns[person[columns].argmax()]
            feature = self.schema.features[j]
            dummies = [self.schema.features[k] for k in columns if len(columns) > 1]
            direction = "category" if dummies else self._direction(person, j, points[p])
            lost = points[p] * per_logit
            reason = Reason(
                feature, person[j].item(), direction, lost, dummies, words[feature.name]
            )
            text = reason_parts(reason)["text"]
            if with_helpful or text not in said:
                yield reason
            said.add(text)

    def worth_supplying(self, person: np.ndarray, protected: Collection[str]) -> list[Feature]:
        """The missing figures that could turn the decision, but for the protected.

        Those for which an ordinary value is enough; or else some that are enough together, and
        of which none can be spared.
        """
        model, features = self.model, self.schema.features
        absent = [
            j for j, f in enumerate(features) if _is_gap(f, person[j]) and f.name not in protected
        ]
        enough = [j for j in absent if model.approves_numbers(self._tried(person, j)).any()]
        if enough or not absent:
            return [features[j] for j in enough]

        filled = person
        for j in absent:
            tried = self._tried(filled, j)
            filled = tried[np.nan_to_num(model.logit_of_numbers(tried), nan=-np.inf).argmax()]
        if not model.approves_numbers(filled[None])[0]:
            return []
        needed = []
        for j in absent:
            without = filled.copy()
            without[j] = person[j]
            if model.approves_numbers(without[None])[0]:
                filled = without
            else:
                needed.append(features[j])
        return needed

    def _tried(self, person: np.ndarray, j: int) -> np.ndarray:
        """The person as they are, and then with some of the training rows' values for a feature."""
        feature = self.schema.features[j]
        values = _quantities(feature, self._training[:, j])
        if len(values) and not feature.is_category:
            values = np.quantile(values, np.linspace(0.02, 0.98, TRIED), method="nearest")
        return _varied(person, j, np.unique(values))

    @cached_property
    def _training(self) -> np.ndarray:
        return reference_rows(self.model, "all")

    def _direction(self, person: np.ndarray, j: int, lost: float) -> str:
        feature = self.schema.features[j]
        if _is_gap(feature, person[j]):
            return "missing"
        if person[j] in feature.special_codes and not feature.is_category:
            return "code"
        if feature.kind == "unordered" or (j in self.model.known_values and not feature.levels):
            return "category"
        if feature.is_wild(person[j]):
            return "unusual"
        # Is it the reference's higher values that make the difference, or its lower?
        others = np.sort(_quantities(feature, self._others[:, j]))
        others = others[:: max(len(others) // TRIED, 1)]
        logit = self.model.quick_logit(_varied(person, j, others), continuous=False)
        gains = np.nan_to_num(logit[1:] - logit[0]) * np.sign(lost)
        lean = gains.clip(min=0) @ np.sign(others - person[j])
        return "low" if (lean or (others - person[j]).sum()) > 0 else "high"


def _is_gap(feature: Feature, value: float) -> bool:
    """Whether a value is missing, or is the model's own mark for that."""
    return math.isnan(value) or (value, "missing") in feature.special_codes.items()


def _quantities(feature: Feature, values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values) & ~np.isin(values, list(feature.special_codes))]


def _varied(person: np.ndarray, j: int, values: np.ndarray) -> np.ndarray:
    rows = np.tile(person, (len(values) + 1, 1))
    rows[1:, j] = values
    return rows


def reference_rows(model: Classifier, reference: str) -> np.ndarray:
    """The training rows with which an applicant is compared, as numbers."""
    require_choice("reference", reference, ("borderline", "all"))
    rows = model.data.schema.to_numbers(model.data.train)
    for j, values in model.known_values.items():  # its encoder may refuse any other
        rows = rows[np.isin(rows[:, j], values) | np.isnan(rows[:, j])]
    if reference == "all":
        return rows
    if not len(rows := rows[model.approves_numbers(rows)]):
        raise ValueError("The model approves no training row. Use reference='all'.")
    probability = model.probability_of_numbers(rows)
    return np.asarray(rows[probability <= np.quantile(probability, 0.1, method="lower")])


def _closed_form(model: Classifier, others: np.ndarray, player: np.ndarray) -> Score | None:
    """For a linear model: weight × (value − the reference's mean), summed for each player."""
    stack, schema = model.logit, model.data.schema
    if not (isinstance(stack, ReluStack) and len(stack.layers) == 1 and model.has_threshold):
        return None
    levels = [j for j in schema.one_hots for _ in schema.features[j].levels]
    owner = player[[*schema.quantities, *levels, *schema.flagged]]
    weights, mean = stack.layers[0][0][0].numpy(), schema.to_inputs(others).mean(axis=0)
    return lambda person: np.bincount(owner, weights * (schema.to_inputs(person[None])[0] - mean))


def _can_help(model: Classifier, request: Request) -> np.ndarray:
    """For one applicant: the features that an allowed action moves, where it raises the score."""
    problem, who = Problem(model, request, torch.Generator()), torch.tensor([0])
    shares = torch.linspace(-1, 1, 2 * TRIED + 1, dtype=torch.float64)[:, None]
    amounts = torch.where(shares < 0, problem.low, problem.high) * shares**2
    levels = torch.arange(float(max(problem.high[0] * problem.unordered)) + 1)[:, None]
    amounts = torch.cat([amounts, levels * problem.unordered, problem.step, -problem.step])
    helped, now = torch.zeros(problem.d, dtype=torch.bool), problem.margin(0 * amounts[:1], who)
    # Some features at a time, so that a wide table takes little memory.
    for some in torch.eye(problem.d, dtype=torch.bool).split(16):
        own = some.repeat(len(amounts), 1)
        moves = problem.snap(amounts.repeat_interleave(len(some), dim=0) * own, who)
        kept = ((moves != 0) & own).any(dim=1) & problem.allows(moves, who)
        if kept.any():
            moved = own[kept] | (problem.effects(moves[kept], who) != 0)
            helped |= moved[problem.margin(moves[kept], who) > now + NEGLIGIBLE].any(dim=0)
    return request.schema.features_of(helped.numpy())
