"""Numbers that a model looks up as codes, in an encoder that declares nothing.

Such a model gives every number that it does not know one and the same score, or none.
"""

import numpy as np

from recourse_book.models.adapters.probes import Probes
from recourse_book.models.sample import Known

MOST_CODES = 1000
CODES_TRIED = 32
ROWS_TRIED = 4
SIDES = np.array([[-1], [1]])


def looked_up(probes: Probes) -> Known:
    """By column position, the training values of each number that the model reads as a code."""
    people = np.random.default_rng(0).choice(probes.sample, ROWS_TRIED)

    def scores(values: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
        # The last digits of a matrix product may depend on a row's place. −1 stands for no score.
        found = probes.each_alone(people, values)
        return {j: np.nan_to_num(found[j], nan=-1).round(10) for j in found}

    held, tried, nearby = {}, {}, {}
    for j, column in enumerate(probes.schema.to_numbers(probes.data.train).T):
        values = np.unique(column[~np.isnan(column)])
        if probes.slides[j] and 1 < len(values) <= MOST_CODES:
            held[j] = values
            tried[j] = values[:: len(values) // CODES_TRIED + 1]
            nearby[j] = np.ravel(tried[j] + SIDES * np.diff(values).min() / 8)

    # Two calls clear nearly every column.
    at_codes = scores(tried)
    found = {}
    for j, beside in scores(nearby).items():
        stands_out = (at_codes[j] != beside[0]).any(axis=1)
        if stands_out.sum() > 1 and _all_alike(beside):
            # A model that takes no fraction fails at all those, so whole numbers are tried too.
            unseen = np.setdiff1d(tried[j] + SIDES, held[j])
            if all(_all_alike(scores({j: values})[j]) for values in (nearby[j], unseen)):
                found[j] = held[j]
    return found


def _all_alike(scores: np.ndarray) -> bool:
    return (scores == scores[:1]).all()
