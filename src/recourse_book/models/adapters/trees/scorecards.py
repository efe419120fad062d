"""The bins of any model that adds up points a feature, found by probing it."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit as log_odds

from recourse_book.models.adapters.probes import Probes, table_values
from recourse_book.models.adapters.trees.libraries import Fitted, table_as_tree

GRID = 2000
MOST_BINS = 1000
HALVINGS = 90
FAR = np.array([-1e6, 1e6])  # ranges beyond the table's values, where the search for edges ends
STEP = 1e-6  # in logit: less may be the model's own rounding
CERTAIN = 100.0  # in logit: stands for infinity, and its opposite for a value with no score


def read_scorecard(probes: Probes, storable: Callable[[int, np.ndarray], np.ndarray]) -> Fitted:
    """A tree a feature, for rows of numbers. Each feature is varied alone in a borderline row."""
    scores = _logit(probes.ask(probes.sample))
    nearest = np.abs(scores).argsort(kind="stable")
    base = scores[nearest[0]]

    def points(values: list[np.ndarray]) -> list[np.ndarray]:
        """For each feature, what each of its values adds to that row's logit."""
        found = probes.each_alone(probes.sample[nearest[:1]], dict(enumerate(values)))
        return [_logit(own[:, 0]) - base for own in found.values()]

    some = nearest[:32]
    if np.abs(base + sum(points(list(probes.sample[some].T))) - scores[some]).max() > 1e-3:
        raise ValueError("It is no network, linear model, set of trees or sum of points by bin.")
    grids = [np.unique(storable(j, _grid(probes, j))) for j in range(len(probes.schema))]
    found = points(grids)
    for _ in range(HALVINGS):
        middles = []
        for j, grid in enumerate(grids):
            at = np.flatnonzero(np.abs(np.diff(found[j])) > STEP)
            if len(at) > MOST_BINS:
                raise ValueError(
                    f"It has no bins for {probes.schema.names[j]!r}, nor is it linear."
                )
            halves = storable(j, grid[at] / 2 + grid[at + 1] / 2)
            middles.append(halves[(grid[at] < halves) & (halves < grid[at + 1]) & probes.slides[j]])
        if not any(map(len, middles)):
            break
        for j, own in enumerate(points(middles)):
            places = np.searchsorted(grids[j], middles[j])
            grids[j] = np.insert(grids[j], places, middles[j])
            found[j] = np.insert(found[j], places, own)

    gaps = points([np.full(int(feature.has_missing), np.nan) for feature in probes.schema])
    trees = []
    edges = []
    for j, own in enumerate(found):
        firsts = np.flatnonzero(np.abs(np.diff(own, prepend=np.inf)) > STEP)
        edges.append(np.append(grids[j][firsts[1:]], np.inf))  # a gap sorts last, in its own bin
        trees.append(table_as_tree([j], np.append(own[firsts], gaps[j])))

    def bins(rows: np.ndarray) -> np.ndarray:
        return np.stack([own.searchsorted(rows[:, j], "right") for j, own in enumerate(edges)]).T

    return Fitted(trees, bins, base=base)


def _logit(probability: np.ndarray) -> np.ndarray:
    return np.nan_to_num(log_odds(probability), nan=-CERTAIN).clip(-CERTAIN, CERTAIN)


def _grid(probes: Probes, j: int) -> np.ndarray:
    """The table's values, with others between and beyond them."""
    feature = probes.schema.features[j]
    values = probes.known.get(j, table_values(probes.data, j, GRID))
    if feature.is_category:
        return values
    if j in probes.known:
        # An applicant may hold a code that the model does not know: its neighbours stand for those.
        steps = 1, np.spacing(values), np.spacing(values.astype(np.float32))
        return np.hstack([values + way * step for way in (-1, 0, 1) for step in steps])
    ends = values[[0, -1]] + FAR * feature.scale
    evenly = np.linspace(feature.minimum, feature.maximum, GRID)
    # 0 often has a bin of its own.
    return np.hstack([values, evenly, ends, 0, *feature.special_codes])
