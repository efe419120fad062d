"""The models that might have been: the same recipe, a new seed, and rows drawn again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator

from recourse_book.models.classifier import Classifier, listed
from recourse_book.models.mlp import train_side_by_side
from recourse_book.models.sample import training_sample
from recourse_book.util.jobs import shared_out
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_count, require_seed

Fit = Callable[[pd.DataFrame, pd.Series, int], BaseEstimator | Classifier]
MOST_MODELS = 1000
NETWORKS_AT_ONCE = 16
# A refit is like the model within this mean probability, plus so many times what seeds differ by.
ALIKE = 0.005
SEED_GAPS = 1.5
REMEDY = (
    "Call retrain with fit=, a function of (rows, labels, seed) that returns a fitted model. "
    "find_recourse takes the list that you get as retrained=."
)


def retrain(
    model: Classifier,
    n: int = 32,
    seed: int = 0,
    *,
    fit: Fit | None = None,
    n_jobs: int | None = None,
) -> list[Classifier]:
    """Repeat a model's training on other draws from `data.train`. The new models keep the cut-off.

    A network from `train_mlp` gets rows drawn with replacement. Any other model gets half of the
    rows, which vary about as much, and put no copies on both sides of a validation split.
    An estimator is cloned, and refused if a clone fitted on all the rows is unlike it.

    Args:
        model: From `train_mlp` or `Classifier.from_sklearn`, or any model if `fit` is given.
        n: How many models, at most 1,000.
        seed: Draws the rows, and each model's own seed.
        fit: `fit(rows, labels, seed)` returns a fitted estimator or a `Classifier`. The labels are
            True where the outcome was favourable, and both keep the table's index.
        n_jobs: How many processes share the work; -1 is one a core. It changes no model.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> others = rb.retrain(model, n=4)
        >>> len(rb.find_recourse(model, people).survival(others))
        3
    """
    require_count("n", n, most=MOST_MODELS)
    require_seed(seed)
    if n_jobs not in (None, -1):
        require_count("n_jobs, unless it is -1,", n_jobs)
    if listed([model])[0].recipe is None and fit is None:
        raise ValueError(f"How {model.name} was trained is not known. {REMEDY}")
    if fit is not None and not callable(fit):
        raise ValueError(f"fit is a {type(fit).__name__}, not a function. {REMEDY}")
    if fit is None and model.estimator is not None:
        _require_repeatable(model)
    seeds = np.random.default_rng(seed).integers(2**31, size=n).tolist()
    size = NETWORKS_AT_ONCE if fit is None and model.estimator is None else 1
    tasks = [partial(_again, model, seeds[at : at + size], fit) for at in range(0, n, size)]
    done = progress(shared_out(tasks, n_jobs), "Retraining", len(tasks))
    return [other if fit else replace(other, data=model.data) for group in done for other in group]


def _again(model: Classifier, seeds: list[int], fit: Fit | None) -> list[Classifier]:
    """A model for each seed. Only networks are given more than one."""
    data = model.data
    recipe = model.recipe or {}
    if fit is None and model.estimator is None:
        return train_side_by_side(data, seeds, recipe | {"cutoff": model.cutoff}, resample=True)
    from recourse_book.models.adapters.sklearn.adapter import wrap_estimator

    [seed] = seeds
    rows = _half_of_the_rows(model, seed)
    fresh = fit(rows, data.labels.loc[rows.index], seed) if fit else _clone(model, rows, seed)
    if isinstance(fresh, Classifier):
        return [fresh]
    if model.points:
        raise ValueError("For a score in points, fit must return Classifier.from_function(…).")
    named = None
    if fit is None and len(recipe["reader"].favourable) == 1:
        named = recipe["reader"].classes[recipe["reader"].favourable[0]]
    cutoff = model.cutoff if model.has_threshold else None
    return [Classifier(**wrap_estimator(fresh, data, named, cutoff, is_clone=fit is None))]


def _half_of_the_rows(model: Classifier, seed: int) -> pd.DataFrame:
    """An encoder cannot read a level that the draw left out, so each level keeps a row too."""
    data = model.data
    shuffled = data.train.sample(frac=1, random_state=seed)
    is_drawn = np.arange(len(shuffled)) < len(shuffled) / 2
    coded = [f.name for j, f in enumerate(data.schema) if f.is_category or j in model.known_values]
    for column in (data.outcomes.loc[shuffled.index], *(shuffled[name] for name in coded)):
        is_drawn |= ~column.duplicated().to_numpy()
    return data.train[data.train.index.isin(shuffled.index[is_drawn])]


def _clone(model: Classifier, rows: pd.DataFrame, seed: int | None) -> BaseEstimator:
    """A clone of the estimator, fitted on these rows. Without a seed, it keeps any of its own."""
    reader = (model.recipe or {})["reader"]
    fresh = clone(model.estimator)
    parts = fresh.get_params()
    if any(isinstance(p, FrozenEstimator) and is_classifier(p) for p in (fresh, *parts.values())):
        raise ValueError(f"A frozen estimator would stay as it is. {REMEDY}")
    seeded = [name for name in parts if name.endswith("random_state")]
    fresh.set_params(**{name: seed or parts[name] or 0 for name in seeded})
    target = model.data.outcomes.loc[rows.index].to_numpy()
    if len(reader.classes) == 2:
        good = reader.favourable[0]
        target = np.take(
            reader.classes, np.where(model.data.labels.loc[rows.index], good, 1 - good)
        )
    elif set(target) != set(reader.classes):
        raise ValueError(f"Its classes {reader.classes} are not the target's values. {REMEDY}")
    try:
        fresh.fit(reader.layout(rows), target)
    except Exception as error:
        raise ValueError(f"Cannot fit {model.name} again: {error} {REMEDY}") from error
    return fresh


def _require_repeatable(model: Classifier) -> None:
    """Refuse an estimator that differs from its clones on the real rows by more than seeds do."""
    reader = (model.recipe or {})["reader"]
    sample, _ = training_sample(model.data, model.known_values)
    is_scored = ~np.isnan(model.probability_of_numbers(sample))
    rows = model.data.schema.to_frame(sample[is_scored])
    own = reader.judge(rows)
    refits = []
    for seed in (None, 1, 2, 3):
        refits.append(replace(reader, estimator=_clone(model, model.data.train, seed)).judge(rows))
        gap = min(np.abs(refit - own).mean() for refit in refits)
        by_seed = max((np.abs(a - b).mean() for a, b in combinations(refits, 2)), default=0)
        if gap <= ALIKE + SEED_GAPS * by_seed:
            return
    raise ValueError(
        f"Fitted again on data.train, {model.name} gives probabilities that differ by {gap:.2g} on "
        "average. It may have had other rows, sample weights, early stopping, or parameters that "
        f"were lost in saving it. {REMEDY}"
    )
