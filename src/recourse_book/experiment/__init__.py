"""The paper's experiment: simulated preferences, and the table of results."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any, Literal

import numpy as np
import pandas as pd

from recourse_book.advice.find import find_recourse
from recourse_book.advice.result import Result
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.data.dataset import Dataset
from recourse_book.experiment.hidden_costs import HiddenCosts as HiddenCosts
from recourse_book.experiment.intervals import mean_interval as mean_interval
from recourse_book.experiment.intervals import share_interval as share_interval
from recourse_book.methods import Method, as_method
from recourse_book.models.classifier import Classifier
from recourse_book.problem.applicants import Order
from recourse_book.util.validation import require_choice, require_count, require_seed, suggest

PAPER_METHODS = ("wachter", "wachter_m", "staged")
# Arguments of `find_recourse` that an experiment hands to every method.
PASSED_ON = ("confidence", "cost", "survival", "retrained", "causal", "n_jobs")
MEASURES = {
    "validity": "Validity",
    "best_ups": "Best UPS",
    "average_ups": "Average UPS",
    "worst_ups": "Worst UPS",
    "cost": "Cost",
    "features_changed": "Features changed",
}


def rankable_features(data: Dataset, constraints: Constraints | None = None) -> list[str]:
    """The features and actions that every method can change: all that are free, and have sizes."""
    limits = data.constraints if constraints is None else constraints
    return [feature.name for feature in limits.free(data.schema) if feature.kind != "unordered"]


def simulate_preferences(
    applicants: pd.DataFrame, features: Sequence[str], *, size: int | None = None, seed: int = 0
) -> dict[Any, list[str]]:
    """A random order for each applicant, ready for `find_recourse`.

    Args:
        applicants: Their labels become the keys.
        features: What to choose from.
        size: How many features each ranks. By default it is uniform from 2 to all of them.
        seed: Draws the sizes and the orders.

    Examples:
        >>> import recourse_book as rb
        >>> people = rb.load_german_credit().test.head(2)
        >>> orders = rb.simulate_preferences(people, ["wait", "savings", "amount"], size=2)
        >>> [len(order) for order in orders.values()]
        [2, 2]
    """
    require_seed(seed)
    names = list(features)
    if size is not None:
        require_count("size", size)
        if size > len(names):
            raise ValueError(
                f"size is {size}, but there are only {len(names)} features to rank. Lower it."
            )
    rng = np.random.default_rng(seed)

    def draw() -> list[str]:
        length = size or rng.integers(min(2, len(names)), len(names), endpoint=True)
        return [names[j] for j in rng.permutation(len(names))[:length]]

    return {label: draw() for label in applicants.index}


def run_experiment(
    model: Classifier,
    applicants: pd.DataFrame,
    methods: Sequence[str | Method] | Mapping[str, str | Method] = PAPER_METHODS,
    *,
    size: int | None = None,
    seed: int = 0,
    continuous: bool = True,
    constraints: Constraints | None = None,
    lift: Lift = True,
    order: Order | Literal["random"] = "random",
    **options: Any,
) -> dict[str, Result]:
    """Run each method on the same applicants, with the same simulated preferences.

    The defaults are the paper's setting: real numbers, and no constraints.

    Args:
        model: The classifier.
        applicants: Those to advise.
        methods: Names, or `Method` objects of your own; or `{row's name: either}`.
        size: How many features each applicant ranks, as in `simulate_preferences`. 0 is no order.
        seed: Draws the orders, and seeds each method.
        continuous: As in `find_recourse`.
        constraints: As in `find_recourse`.
        lift: The default lifts all of the data set's own limits. To keep them, pass `[]`.
        order: None for no order, or orders of your own, as in `find_recourse`.
        **options: `confidence`, `cost`, `survival`, `retrained`, `causal` and `n_jobs` go to every
            method. Any other goes to those methods that have it, and at least one must.
    """
    limits = model.data.limits(constraints, lift)
    named = _by_name(methods)
    own = {name: as_method(method).defaults for name, method in named.items()}
    known = sorted(set(PASSED_ON).union(*own.values()))
    for option in (option for option in options if option not in known):
        raise ValueError(f"No chosen method has the option {option!r}. {suggest(option, known)}")
    if not (isinstance(order, str) and order == "random"):
        if size is not None:
            raise ValueError("size is the length of a random order. Give size or order, not both.")
    elif size == 0:
        order = None
    else:
        # Where only categories are left, a method changes them or refuses them by name.
        free = [feature.name for feature in limits.free(model.data.schema)]
        features = rankable_features(model.data, limits) or free
        order = simulate_preferences(applicants, features, size=size, seed=seed)
    return {
        name: find_recourse(
            model,
            applicants,
            method,
            order=order,
            constraints=constraints,
            lift=lift,
            continuous=continuous,
            seed=seed,
            **{o: value for o, value in options.items() if o in own[name] or o in PASSED_ON},
        )
        for name, method in named.items()
    }


def _by_name(methods: Any) -> dict[str, str | Method]:
    methods = [methods] if isinstance(methods, str | Method) else methods
    pairs = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    named: dict[str, str | Method] = {}
    for name, method in pairs:
        method = method if isinstance(method, str) else as_method(method)
        name = name or (method if isinstance(method, str) else method.name)
        if named.setdefault(name, method) != method:
            raise ValueError(f"Two methods are called {name!r}. Pass them as {{name: method}}.")
    return named


def refusals(result: Result) -> pd.Series:
    """Whether the model refuses each applicant whom it can score, whatever `confidence` was."""
    scored = result.summary.index[result.summary["probability_before"].notna()]
    return pd.Series(~result.model.approves(result.applicants.loc[scored]), scored)


def user_scores(result: Result, pooling: str = "candidates") -> pd.DataFrame:
    """The six measures for each refused applicant. All but validity are empty without advice.

    Best, average and worst UPS range over all valid `candidates`, or over the `winners` of each
    trial. Cost and features changed are those of the best candidate.
    """
    require_choice("pooling", pooling, ("candidates", "winners"))
    is_refused = refusals(result)
    summary = result.summary.loc[is_refused.index[is_refused]]
    pool = result.candidates
    if pooling == "winners":
        pool = pool.groupby(["applicant", "trial"], as_index=False)["ups"].max()
    ups = pool.groupby("applicant")["ups"].agg(["max", "mean", "min"]).reindex(summary.index)
    columns = [summary["answers"] > 0, ups["max"], ups["mean"], ups["min"]]
    columns += [summary["cost"], summary["changed"]]
    return pd.DataFrame(dict(zip(MEASURES, columns, strict=True))).astype(float)


def results_table(
    results: Mapping[str, Result], *, pooling: str = "candidates", seed: int = 0
) -> pd.DataFrame:
    """A row a method: the mean of each measure, then its 95% interval as `…_low` and `…_high`."""
    rows = {}
    for method, result in results.items():
        scores = user_scores(result, pooling).astype({"validity": bool})
        rows[method] = scores.mean().to_dict()
        for measure in MEASURES:
            low, high = mean_interval(scores[measure], seed=seed)
            rows[method] |= {f"{measure}_low": low, f"{measure}_high": high}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")


def published_table() -> pd.DataFrame:
    """The figures of Singh et al. (2023) for HELOC, in the shape of `results_table`."""
    with (files("recourse_book") / "data" / "singh2023.csv").open() as stream:
        return pd.read_csv(stream, comment="#", index_col="method")
