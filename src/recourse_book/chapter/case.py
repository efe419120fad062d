"""What a tabular chapter starts from: the data, the model, and the applicants."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd

from recourse_book.chapter.prose import say
from recourse_book.data import loading
from recourse_book.data.dataset import Dataset
from recourse_book.data.settings import Settings
from recourse_book.experiment import rankable_features
from recourse_book.models.classifier import Classifier
from recourse_book.models.loading import load_model
from recourse_book.models.relu_stack import ReluStack
from recourse_book.models.retraining import retrain
from recourse_book.plots.theme import use_theme
from recourse_book.problem.check import check
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request, make_request

STORIES = {
    "heloc": ["wait", "NetFractionRevolvingBurden", "clear_accounts", "pay_off_loans"],
    "german": ["amount", "duration_months", "savings", "wait"],
}


@dataclass(frozen=True, eq=False)
class Case:
    """The same for every chapter that is run with the same parameters.

    Attributes:
        data: The data set.
        model: The one that the parameters `model` and `cutoff` describe.
        applicants: The first `n_users` refused test rows.
        applicant: The one who runs through the book, as a frame of one row.
        order: Their order: four familiar actions, or on a user's table the four that help most.
        pair: The first two of them, for pictures.
        settings: The shared parameters.
    """

    data: Dataset
    model: Classifier
    applicants: pd.DataFrame
    applicant: pd.DataFrame
    order: list[str]
    pair: list[str]
    settings: Settings

    @property
    def label(self) -> Hashable:
        """The running applicant's label."""
        return self.applicant.index.tolist()[0]

    @cached_property
    def network(self) -> Classifier:
        """The book's own network, whatever the run's model is."""
        if self.settings.model == "network":
            return self.model
        return load_model(replace(self.settings, model="network"), self.data)

    @property
    def surest(self) -> str:
        """The method that can prove its answer, or else the best for a model that it can't read."""
        if self.model.structure:
            return "exact"
        return "ordered" if self.model.logit else "sampling"

    def retrained(self, n: int, like: Classifier | None = None) -> list[Classifier]:
        """Other models like this one, or `like`. The chapter stops if there can be none."""
        try:
            return retrain(like or self.model, n=n, seed=self.settings.seed)
        except ValueError as error:
            stop(f"This chapter retrains the model, which it cannot do here. {error}")

    def plain(self, names: list[str]) -> list[str]:
        """The plain names of features or actions."""
        return [self.data.controls[name].label for name in names]

    def say_who(self) -> None:
        """Say how many applicants this run uses, and whether that is fewer than were asked for."""
        n = len(self.applicants)
        title = self.data.title
        if n < self.settings.n_users:
            say(
                "This run asked for {asked:,} applicants, but the model refuses only {n:,} of the "
                "test rows of {title}, so it uses them all.",
                asked=self.settings.n_users,
                n=n,
                title=title,
            )
        else:
            say("This run uses the first {n:,} refused test rows of {title}.", n=n, title=title)


def load_data(settings: Settings, asked_for: str = "") -> Dataset:
    """The data set, with row numbers in place of all identifiers but the one that was asked for."""
    data = loading.load_data(settings)
    labels = data.features.index
    # Row numbers have gaps where rows were left out, but a name or a great size marks identifiers.
    is_named = labels.name is not None or settings.read_options.get("index_col")
    if not is_named and labels.dtype.kind == "i" and labels.max() < 10 * len(labels):
        return data
    numbers: dict[Any, Any] = {label: row for row, label in enumerate(labels)}
    if asked_for:
        numbers = {k: k if str(k) == asked_for else f"#{row}" for k, row in numbers.items()}
    tables = {k: v for k, v in vars(data).items() if isinstance(v, pd.Series | pd.DataFrame)}
    renamed: Any = {k: table.rename(index=numbers).rename_axis(None) for k, table in tables.items()}
    return replace(data, **renamed)


def open_case(
    parameters: Mapping[str, Any],
    needs: Literal["scores", "probabilities", "gradient", "layers"] = "probabilities",
) -> Case:
    """Load the data and the model that a notebook's parameters describe.

    The chapter stops here if the model lacks what it `needs`. Any model has scores, and `layers`
    are those of a ReLU network or a linear model.
    """
    use_theme()
    settings = Settings.among(parameters)
    data = load_data(settings, str(parameters.get("applicant_label", "")))
    if len(rankable_features(data)) < 2:
        raise ValueError(
            "The chapters need at least two numbers or ordered categories that may change. "
            "Freeze fewer features, or give the order of some categories with the parameter levels."
        )
    model = load_model(settings, data)
    if needs in ("gradient", "layers") and model.logit is None:
        stop(f"This chapter needs a gradient, which this run's model, {model.name}, lacks.")
    if needs == "layers" and not isinstance(model.logit, ReluStack):
        stop(f"This chapter needs a ReLU network or a linear model, and {model.name} is neither.")
    if needs != "scores" and model.points:
        stop("This chapter needs probabilities, and this run's model gives points.")
    refused = model.rejected(data.test)
    if refused.empty:
        raise ValueError(
            f"The model refuses none of the {len(data.test):,} test rows, so there is nobody to "
            "advise. Check the parameters favourable and cutoff, or use more unfavourable rows."
        )
    example = _running_example(model, refused.head(200))
    return Case(data, model, refused.head(settings.n_users), *example, settings)


def stop(reason: str) -> NoReturn:
    """End a chapter that cannot apply. Papermill and a build both take this for no failure."""
    say("**{reason}** So it stops here.", reason=reason)
    warnings.filterwarnings("ignore", "To exit: use")  # IPython's advice on how to leave it
    raise SystemExit


def room_to_move(
    model: Classifier, applicants: pd.DataFrame, features: list[str] | None = None
) -> Request:
    """How far the data set's constraints let each applicant change these features, or any.

    Its `before` holds their values, in the columns of its `schema`. Its `room` has arrays of the
    same shape: `movable`, `lowest`, `highest` and `step`.
    """
    return make_request(model, applicants, features, changes_categories=False)


def best_alone(model: Classifier, request: Request) -> tuple[np.ndarray, np.ndarray]:
    """By applicant and feature: the probability at the better end of its room, and that end."""
    room, prices = request.room, request.prices
    best = np.full(request.before.shape, -1.0)
    values = request.before.copy()
    for j in np.flatnonzero((prices.ranked | prices.dropped).any(axis=0)):
        for end in (room.lowest, room.highest):
            moved = request.before.copy()
            moved[:, j] = np.where(room.movable[:, j], end[:, j], moved[:, j])
            reached = np.where(prices.ranked[:, j], _probability(model, request, moved), -0.5)
            values[:, j] = np.where(reached > best[:, j], moved[:, j], values[:, j])
            best[:, j] = np.maximum(best[:, j], reached)
    return best, values


def _probability(model: Classifier, request: Request, acted: np.ndarray) -> np.ndarray:
    """After each applicant's own actions, or 0 where those would break a rule."""
    _, probability = check(model, Plans(request, np.arange(len(acted)), acted))
    return np.nan_to_num(probability)


def _running_example(
    model: Classifier, refused: pd.DataFrame
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Someone clearly refused, whom either of two features could help, if there is such a one."""
    schema = model.data.controls
    names = rankable_features(model.data)
    request = room_to_move(model, refused, names)
    before = _probability(model, request, request.before)
    alone, best_values = best_alone(model, request)
    best = alone.copy()
    story = [name for name in STORIES.get(model.data.name, []) if name in names]
    for place, name in enumerate(story):
        best[:, schema.position(name)] += 2 * (len(story) - place)
    strongest = np.argsort(-best, axis=1, kind="stable")[:, : min(len(names), 4)]
    in_pair = (np.arange(len(schema)) == strongest[:, :2, None]).any(axis=1)
    together = _probability(model, request, np.where(in_pair, best_values, request.before))
    weaker = np.take_along_axis(alone, strongest[:, :2], axis=1).min(axis=1)
    has_room = request.room.movable & (request.room.lowest < request.room.highest)
    complete = np.take_along_axis(has_room, strongest, axis=1).all(axis=1)
    cutoff = model.cutoff
    is_narrow = together <= cutoff + (1 - cutoff) / 5
    from_typical = np.abs(before - 0.6 * cutoff)
    i = np.lexsort([from_typical, weaker <= cutoff, is_narrow, ~complete, together <= cutoff])[0]
    order = [schema.names[j] for j in strongest[i] if request.prices.ranked[i, j]]
    return refused.iloc[[i]], order, [schema.names[j] for j in strongest[i, :2]]
