"""Padding: changes that are in the advice only to keep the order."""

import numpy as np

from recourse_book.models.classifier import Classifier
from recourse_book.problem.check import check, score
from recourse_book.problem.plans import Plans


def find_padding(model: Classifier, plans: Plans) -> np.ndarray:
    """Mark each change that the model does not need, but the order does.

    Undoing such a change leaves the advice valid, and adds a violation. The marked changes can
    also be undone all together: they are tried in turn, the least helpful first.
    """
    before = plans.before
    row, feature = np.nonzero(plans.sizes > 0)
    undone = plans[row].setting(feature, before[row, feature])
    suspect, probability = check(model, undone)
    suspect &= score(undone)["violations"] > score(plans)["violations"][row]
    helps = np.full(before.shape, np.inf)
    helps[row[suspect], feature[suspect]] = -probability[suspect].round(12)

    padding = np.zeros(before.shape, dtype=bool)
    for turn in np.argsort(helps, axis=1, kind="stable").T:
        rows = np.flatnonzero(np.isfinite(helps[np.arange(len(before)), turn]))
        if not len(rows):
            break
        columns = turn[rows]
        trial = plans.without(padding)[rows].setting(columns, before[rows, columns])
        padding[rows, columns] = check(model, trial)[0]
    return padding
