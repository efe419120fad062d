"""The bins of any model that adds up points a feature, found by probing it."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit as log_odds

from recourse_book.models.probes import Probes
from recourse_book.models.trees.libraries import Fitted, table_as_tree

GRID, MOST_BINS, HALVINGS = 2000, 1000, 90
FAR = 1e6  # ranges beyond the table's values, where the search for edges ends
STEP = 1e-6  # in logit: less may be the model's own rounding
CERTAIN = 100.0  # in logit: stands for infinity, and its opposite for a value with no score


def read_scorecard(probes: Probes, storable: Callable[[int, np.ndarray], np.ndarray]) -> Fitted:
    """A tree a feature, for rows of numbers. Each feature is varied alone in a borderline row."""

    def logit(rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(log_odds(probes.ask(probes.judge, rows)), nan=-CERTAIN).clip(
            -CERTAIN, CERTAIN
        )

    scores, features = logit(probes.sample), probes.schema.features
    row, base = probes.sample[np.abs(scores).argmin()], scores[np.abs(scores).argmin()]

    def points(values: list[np.ndarray]) -> list[np.ndarray]:
        counts = list(map(len, values))
        rows = np.tile(row, (sum(counts), 1))
        rows[np.arange(len(rows)), np.repeat(range(len(row)), counts)] = np.hstack(values)
        return np.split(logit(rows) - base, np.cumsum(counts)[:-1])

    some = probes.sample[np.abs(scores).argsort()[1:32]]
    if np.abs(base + sum(points(list(some.T))) - logit(some)).max(initial=0) > 1e-3:
        raise ValueError("It is no network, linear model, set of trees or sum of points by bin.")
    grids = [np.unique(storable(j, _grid(probes, j))) for j in range(len(row))]
    found = points(grids)
    for _ in range(HALVINGS):
        middles = []
        for j, (grid, own) in enumerate(zip(grids, found, strict=True)):
            if len(at := np.flatnonzero(np.abs(np.diff(own)) > STEP)) > MOST_BINS:
                raise ValueError(f"It has no bins for {features[j].name!r}, nor is it linear.")
            halves = storable(j, grid[at] / 2 + grid[at + 1] / 2)
            middles.append(halves[(grid[at] < halves) & (halves < grid[at + 1]) & probes.slides[j]])
        if not any(map(len, middles)):
            break
        for j, own in enumerate(points(middles)):
            places = np.searchsorted(grids[j], middles[j])
            grids[j] = np.insert(grids[j], places, middles[j])
            found[j] = np.insert(found[j], places, own)

    gaps, trees, edges = points([np.full(int(f.has_missing), np.nan) for f in features]), [], []
    for j, (grid, own) in enumerate(zip(grids, found, strict=True)):
        firsts = np.flatnonzero(np.abs(np.diff(own, prepend=np.inf)) > STEP)
        edges.append(np.append(grid[firsts[1:]], np.inf))  # a gap sorts after that, in the last bin
        trees.append(table_as_tree([j], np.append(own[firsts], gaps[j])))

    def bins(rows: np.ndarray) -> np.ndarray:
        return np.stack([own.searchsorted(rows[:, j], "right") for j, own in enumerate(edges)]).T

    return Fitted(trees, bins, base=float(base))


def _grid(probes: Probes, j: int) -> np.ndarray:
    """The table's values, with others between and beyond them."""
    feature = probes.schema.features[j]
    if feature.is_category:
        return probes.known.get(j, np.arange(float(len(feature.levels))))
    if j in probes.known:
        # An applicant may hold a code that the model does not know: its neighbours stand for those.
        codes = probes.known[j]
        steps = 1, np.spacing(codes), np.spacing(codes.astype(np.float32))
        return np.hstack([codes + way * step for way in (-1, 0, 1) for step in steps])
    held = np.unique(feature.to_numbers(probes.data.features[feature.name].dropna()))
    held = held[np.linspace(0, len(held) - 1, min(GRID, len(held))).astype(int)]
    ends = held[0] - FAR * feature.scale, held[-1] + FAR * feature.scale
    evenly = np.linspace(feature.minimum, feature.maximum, GRID)
    return np.hstack(
        [held, evenly, ends, 0, list(feature.special_codes)]
    )  # 0 often has its own bin
