"""Numbers that a model looks up as codes, in an encoder that declares nothing.

Such a model gives every number that it does not know one and the same score, or none.
"""

import numpy as np

from recourse_book.models.adapters.probes import Probes

MOST_CODES = 1000
CODES_TRIED = 32
ROWS_TRIED = 4


def looked_up(probes: Probes) -> dict[int, np.ndarray]:
    """By column position, the training values of each number that the model reads as a code."""
    training = probes.schema.to_numbers(probes.data.train)
    held = {j: np.unique(column[~np.isnan(column)]) for j, column in enumerate(training.T)}
    held = {j: own for j, own in held.items() if probes.slides[j] and 1 < len(own) <= MOST_CODES}
    tried = {j: own[:: len(own) // CODES_TRIED + 1] for j, own in held.items()}
    hair = {j: np.diff(own).min() / 8 for j, own in held.items()}
    nearby = {j: np.append(tried[j] - hair[j], tried[j] + hair[j]) for j in held}

    # Two calls clear nearly every column.
    at_codes = _scores(probes, tried)
    at_nearby = _scores(probes, nearby)
    found = {}
    for j in held:
        stands_out = (at_codes[j] != at_nearby[j][:1]).any(axis=1)
        if stands_out.sum() < 2 or not _all_alike(at_nearby[j]):
            continue
        # A model that takes no fraction fails at all those, so whole numbers are tried too.
        unseen = np.setdiff1d([tried[j] - 1, tried[j] + 1], held[j])
        if all(_all_alike(_scores(probes, {j: own})[j]) for own in (nearby[j], unseen)):
            found[j] = held[j]
    return found


def _scores(probes: Probes, values: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """For each feature, some rows' probabilities at each of its values. −1 stands for none."""
    if not values:
        return {}
    people = np.random.default_rng(0).choice(probes.sample, ROWS_TRIED)
    blocks = []
    for j, own in values.items():
        rows = np.tile(people, (len(own), 1))
        rows[:, j] = own.repeat(ROWS_TRIED)
        blocks.append(rows)
    scores = np.nan_to_num(probes.ask(np.vstack(blocks)), nan=-1)
    ends = np.cumsum([len(own) for own in values.values()])
    # The last digits of a matrix product may depend on a row's place.
    by_feature = np.split(scores.round(10).reshape(-1, ROWS_TRIED), ends[:-1])
    return dict(zip(values, by_feature, strict=True))


def _all_alike(scores: np.ndarray) -> bool:
    return bool((scores == scores[:1]).all())
