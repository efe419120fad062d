"""Which few actions, features and applicants a page shows."""

import numpy as np
import pandas as pd

from recourse_book.advice.find import find_recourse
from recourse_book.chapter.case import Case, best_alone, room_to_move
from recourse_book.experiment import rankable_features
from recourse_book.util.validation import require_count


def choose_features(case: Case, count: int) -> list[str]:
    """The running applicant's order, then what would help them most on its own."""
    require_count("The number of features", count)
    schema = case.data.controls
    request = room_to_move(case.model, case.applicant, rankable_features(case.data))
    reached = best_alone(case.model, request)[0][0]
    ranked = request.prices.ranked[0]
    helpful = [schema.names[j] for j in np.argsort(-reached, kind="stable") if ranked[j]]
    return list(dict.fromkeys([*case.order, *helpful]))[:count]


def choose_applicants(
    case: Case, features: list[str], count: int, *, confidence: float | None = None
) -> pd.DataFrame:
    """The running applicant and then others, with a real value for each of these features.

    Those whom a quick search can advise come first, and then those who can move the most of them.
    """
    require_count("The number of applicants", count)
    pool = pd.concat([case.applicant, case.applicants.drop(case.label, errors="ignore")])
    request = room_to_move(case.model, pool, features)
    room = request.room
    moving = (room.movable & (room.lowest < room.highest)).sum(axis=1)
    rows = np.lexsort([-moving, pool.index != case.label])
    pool = pool.iloc[rows[~request.prices.dropped[rows].any(axis=1)][: 10 * count]]
    method = "wachter_m" if case.model.logit else "sampling"
    quick = find_recourse(case.model, pool, method, order=features, confidence=confidence)
    return pool.iloc[np.argsort(quick.summary["answers"].to_numpy() == 0, kind="stable")[:count]]
