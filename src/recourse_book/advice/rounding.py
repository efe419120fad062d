"""Round amounts, so that a sentence, a table and an export can all give the same short number."""

import numpy as np

from recourse_book.models.classifier import Classifier
from recourse_book.problem.check import check, score
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request

# Multiples of a change's own power of ten, the roundest first.
UNITS = np.outer(10.0 ** -np.arange(-1, 7), [1, 0.5]).ravel()
MOST_RANGES = 5  # beside the cost of undoing a wild value, any amount would look negligible


def round_amounts(
    model: Classifier, plans: Plans, allowance: float, window: tuple[float, float]
) -> Plans:
    """Give each changed number its roundest value that passes the check and keeps the order.

    All of an answer's changes together may alter its cost by the share `allowance`.
    """
    request, who, schema = plans.request, plans.who, plans.request.schema
    first = score(plans)
    is_number = [not f.is_category and j < len(schema.table) for j, f in enumerate(schema)]
    waiting = (plans.sizes > 0) & is_number & (not request.room.continuous)
    count = waiting.sum(axis=1)
    # The more preferred goes first, since it makes room for the next.
    turns = np.lexsort([request.prices.rank[who], ~waiting], axis=1)
    acted = plans.acted.copy()
    for turn in range(count.max(initial=0)):
        rows = np.flatnonzero(count > turn)
        values = _rounder(request, acted[rows, turns[rows, turn]], who[rows], turns[rows, turn])
        place, k = np.nonzero(~np.isnan(values))
        row = rows[place]
        tried = Plans(request, who[row], acted[row]).setting(turns[row, turn], values[place, k])
        scores = score(tried)
        # Less is no better than more: it would undo the room that a method left on purpose.
        ok = abs(scores["cost"] / first["cost"][row] - 1) <= allowance * (turn + 1) / count[row]
        ok &= schema.changes(acted[row], tried.acted).sum(axis=1) <= MOST_RANGES * allowance
        ok &= ~(scores["violations"] > first["violations"][row])
        passed, probability = check(model, tried[ok])
        ok[ok] = passed & (window[0] <= probability) & (probability <= window[1])
        chosen, roundest = np.unique(row[ok], return_index=True)
        acted[chosen] = tried.acted[ok][roundest]
    return Plans(request, who, acted)


def _rounder(request: Request, values: np.ndarray, who: np.ndarray, j: np.ndarray) -> np.ndarray:
    """A row of round neighbours for each value, with NaN for those that are off its steps."""
    now = request.before[who, j, None]
    step = request.room.step[who, j, None]
    change = values[:, None] - now
    # Each unit comes twice: to round back towards the applicant, and on past the answer.
    units = np.repeat(10 ** np.floor(np.log10(np.abs(change))) * UNITS, 2, axis=1)
    way = np.sign(change) * np.resize([1, -1], units.shape[1])
    near = way * np.floor(way * values[:, None] / units + 1e-9) * units
    near = np.char.mod("%.14g", near).astype(float) + 0.0  # 3 × 0.1 is not yet 0.3
    for column in np.unique(j).tolist():
        near[j == column] = request.schema.features[column].rounded(near[j == column])
    steps = (near - now) / np.where(step > 0, step, np.inf)
    is_change = (near - now) * np.sign(change) > request.room.hair[who, j, None]
    return np.where(is_change & np.isclose(steps, np.rint(steps), rtol=0), near, np.nan)
