"""The principal reasons for a refusal."""

import warnings
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from recourse_book.advice.choosing import require_classifier
from recourse_book.advice.display import format_value
from recourse_book.advice.shapley import Score, shapley
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.data.feature import Feature
from recourse_book.data.schema import Schema
from recourse_book.models.classifier import Classifier
from recourse_book.models.relu_stack import ReluStack
from recourse_book.problem import Problem
from recourse_book.problem.request import Request, make_request
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_choice, require_count, require_seed

COLUMNS = {
    **{"rank": int, "feature": str, "label": str, "points": float, "changeable": bool},
    **{"value": object, "direction": str, "sentence": str},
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
) -> pd.DataFrame:
    """The features on which each refused applicant lost most logit against a reference.

    The columns are `applicant`, `rank` (from 1), `feature`, `label`, `points`, `changeable`, the
    applicant's `value`, its `direction` (`low`, `high`, `missing`, `code`, `category`, or `unusual`
    for one far outside the table's range) and a `sentence`.

    Points are Shapley values of the logit beneath any calibration, or of a score in
    its own units. They are exact for a linear model, or for six features and up to 10,000
    reference rows, and otherwise sampled. Dummies count as one feature, under the one that is on.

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
    explainer, found = Explainer(model, request, reference, draws, seed), []
    refused = applicants.index.get_indexer(model.rejected(applicants).index).tolist()
    for i in progress(refused, "Reasons"):
        if not (own := explainer.reasons(i, top)):
            warnings.warn(NO_REASON, stacklevel=2)
        helps = explainer.player[_can_help(model, request.take(np.array([i])))]
        found += [row | {"applicant": i, "changeable": row["player"] in helps} for row in own]
    table = pd.DataFrame(found, dtype=object, columns=["applicant", *COLUMNS]).astype(COLUMNS)
    return table.assign(applicant=applicants.index.to_flat_index()[table["applicant"].astype(int)])


class Explainer:
    """Shares out each applicant's shortfall against the reference. Column j is `player[j]`'s."""

    def __init__(
        self, model: Classifier, request: Request,
        reference: str = "borderline", draws: int = 512, seed: int = 0,
    ) -> None:  # fmt: skip
        self.model, self.request, self.schema = model, request, model.data.schema
        self._others, player = reference_rows(model, reference), np.arange(len(self.schema))
        for group in request.groups:
            player[np.isin(player, player[list(group)])] = player[group[0]]
        self.player = np.unique(player, return_inverse=True)[1]
        self._explain = _closed_form(model.underlying, self._others, self.player) or shapley(
            model.logit_of_numbers, self._others, self.player, draws, seed
        )

    def reasons(self, i: int, top: int | None) -> list[dict[str, Any]]:
        """Applicant `i`'s reasons, the greatest first."""
        person = self.request.schema.features_of(self.request.numbers[i])
        if np.isnan(points := -self._explain(person)).any():
            raise ValueError(
                "The model gives NaN for a mix of two rows. Make it score any such mix."
            )
        players = np.argsort(-points, kind="stable")[:top]
        players = players if top is None else players[points[players] > NEGLIGIBLE]
        points = points * (self.model.points.per_logit if self.model.points else 1)
        values = self.schema.to_exact_frame(person[None]).to_dict("records")[0]
        return [
            {"rank": rank, "player": p, "points": points[p]}
            | self._told(person, p, values, points[p])
            for rank, p in enumerate(players, start=1)
        ]

    def worth_supplying(self, i: int, protected: Collection[str]) -> list[Feature]:
        """Applicant `i`'s missing figures that could turn the decision, but for the protected.

        Those for which an ordinary value is enough; or else some that are enough together, and
        of which none can be spared.
        """
        model, features = self.model, self.schema.features
        person = self.request.schema.features_of(self.request.numbers[i])
        absent = np.flatnonzero(gaps(self.schema, person)).tolist()
        absent = [j for j in absent if features[j].name not in protected]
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
        """The person as they are, and then with each usual value of one feature."""
        values = self._usual_values(j)
        rows = np.tile(person, (len(values) + 1, 1))
        rows[1:, j] = values
        return rows

    def _usual_values(self, j: int) -> np.ndarray:
        """Some of the values that training rows hold for a feature, with no code or gap."""
        values = self._training[:, j]
        values = values[
            ~np.isnan(values) & ~np.isin(values, list(self.schema.features[j].special_codes))
        ]
        if self.schema.features[j].is_category or not len(values):
            return np.unique(values)
        return np.unique(np.quantile(values, np.linspace(0.02, 0.98, TRIED), method="nearest"))

    @cached_property
    def _training(self) -> np.ndarray:
        return reference_rows(self.model, "all")

    def _told(
        self, person: np.ndarray, p: int, values: dict[Any, Any], lost: float
    ) -> dict[str, Any]:
        columns = np.flatnonzero(self.player == p)
        j = columns[person[columns].argmax()]
        feature, direction = self.schema.features[j], "category"
        label, value = feature.label, values[feature.name]
        shown, verdict = (
            format_value(feature, value),
            "counts " + ("against" if lost > 0 else "for"),
        )
        if len(columns) > 1:
            if not person[j]:
                label = f"None of {', '.join(self.schema.features[k].label for k in columns)}"
            sentence = f"“{label}” {verdict} the application."
        elif gaps(self.schema, person)[j]:
            direction, sentence = "missing", f"“{label}” is missing."
        elif person[j] in feature.special_codes and not feature.is_category:
            direction = "code"
            sentence = f"“{label}” is {shown}, which {verdict} the application."
        elif feature.kind == "unordered" or (j in self.model.known_values and not feature.levels):
            sentence = f"“{label}” is “{shown}”, which {verdict} the application."
        elif feature.is_wild(person[j]):
            direction = "unusual"
            sentence = f"“{label}” is recorded as {shown}, which is far outside the usual range."
        else:
            direction = "low" if self._is_low(person, j, lost) else "high"
            shown = f"“{shown}”" if feature.is_category else shown
            sentence = f"“{label}” is {shown}, which is {'too ' * bool(lost > 0)}{direction}."
        told = {"feature": feature.name, "label": label, "value": value}
        return told | {"direction": direction, "sentence": sentence}

    def _is_low(self, person: np.ndarray, j: int, lost: float) -> bool:
        """Whether it is the reference's higher values that make the difference, or its lower."""
        others = np.sort(self._others[:, j][~np.isnan(self._others[:, j])])
        others = others[~np.isin(others, list(self.schema.features[j].special_codes))]
        others = others[:: max(len(others) // TRIED, 1)]
        tried = np.tile(person, (len(others) + 1, 1))
        tried[1:, j] = others
        logit = self.model.logit_of_numbers(tried)
        gains = np.nan_to_num(logit[1:] - logit[0]) * np.sign(lost)
        lean = gains.clip(min=0) @ np.sign(others - person[j])
        return bool(lean > 0 if lean else (others - person[j]).sum() > 0)


def gaps(schema: Schema, person: np.ndarray) -> np.ndarray:
    """Which of one person's values are missing, or hold the model's own mark for that."""
    marked = [f.special_codes.get(x) == "missing" for f, x in zip(schema, person, strict=True)]
    return np.asarray(np.isnan(person) | marked)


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
