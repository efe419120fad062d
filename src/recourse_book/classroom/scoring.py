"""Score the adjustment task against the model."""

from itertools import product

import numpy as np
import pandas as pd

from recourse_book.classroom.answer_file import MARKS, MILLION, RATINGS, format_of
from recourse_book.classroom.migration import model_behind, request_behind
from recourse_book.models.classifier import Classifier
from recourse_book.problem.plans import Plans

MEASURES = {
    "intuitive": "Intuitive, 1–10",
    "understandable": "Understandable, 1–10",
    "flipped": "Decision flipped",
    "agreement": "Marks as explained",
}
_KEYS = ["participant", "explanation", "method", "applicant", "position"]


def adjusted_probability(model: Classifier, shown: pd.DataFrame, signs: np.ndarray) -> np.ndarray:
    """The model's answer to each row of marks (−1, 0 or 1) on one explanation's rows.

    A mark gives only a direction. The distance is the explanation's for that row, or else the
    mean of the explanation's moves. A move takes whole steps, and stops at the end of the range,
    or where an action can go no further. Nothing follows from a move in the first format.
    """
    model = model_behind(shown, model)
    request = request_behind(model, int(shown["applicant"].iloc[0]), format_of(shown))
    schema, person, columns = request.schema, request.before, shown["column"].to_numpy(dtype=int)
    features = [schema.features[j] for j in columns]
    now, scale = person[0, columns], schema.scale[columns]
    moves = (shown["advised"] - shown["now"]).to_numpy(dtype=float) / MILLION
    sizes = np.abs(moves)
    distance = scale * np.where(sizes > 0, sizes, sizes.sum() / max((sizes > 0).sum(), 1))
    in_steps = [feature.kind != "real" for feature in features]
    distance = np.where(in_steps, np.maximum(np.rint(distance), 1), distance)
    # Constraints may let advice leave the training range, and following it must stay possible.
    advised = now + np.sign(moves) * distance
    low = np.min([[feature.least_real for feature in features], now, advised], axis=0)
    is_action = columns >= len(schema.table)
    tops = np.where(is_action, request.room.highest[0, columns], [f.maximum for f in features])
    acted = np.repeat(person, len(signs), axis=0)
    acted[:, columns] = np.clip(now + signs * distance, low, np.max([tops, now, advised], axis=0))
    after = Plans(request, np.zeros(len(signs), dtype=int), acted).after
    # Where a derived column has no value, as after a division by zero, there is no approval.
    is_whole = (np.isnan(after) == np.isnan(person)).all(axis=1, keepdims=True)
    states = schema.features_of(np.where(is_whole, after, person))
    return model.probability_of_numbers(states) * is_whole[:, 0]


def explained(shown: pd.DataFrame) -> np.ndarray:
    """The marks that follow an explanation, as one row."""
    return np.sign(shown["advised"] - shown["now"]).to_numpy()[None]


def score(rows: pd.DataFrame, model: Classifier) -> pd.DataFrame:
    """A row for each participant and explanation, from `collect`'s rows.

    Beside the two ratings, `flipped` is whether the marks win the model's approval, `agreement`
    is the share of them that follow the explanation, `chance` is the share of all possible sets
    of marks that would win approval, and `changed` counts the explanation's changes.
    """
    parts = []
    for _, answers in rows.groupby(["explanation", "format"]):
        shown = answers.drop_duplicates("column").sort_values("column")
        marks = answers.assign(sign=answers["mark"].map(MARKS))
        signs = marks.pivot(index="participant", columns="column", values="sign").to_numpy()
        least = np.where(shown["column"] < len(model.data.schema), -1, 0)  # no action is undone
        guesses = np.array(list(product(*(range(sign, 2) for sign in least))))
        part = answers.drop_duplicates("participant").sort_values("participant")
        parts.append(
            part[[*_KEYS, *RATINGS]].assign(
                flipped=adjusted_probability(model, shown, signs) > model.cutoff,
                agreement=(signs == explained(shown)).mean(axis=1),
                chance=(adjusted_probability(model, shown, guesses) > model.cutoff).mean(),
                changed=np.count_nonzero(explained(shown)),
            )
        )
    nothing = pd.DataFrame(columns=[*_KEYS, *MEASURES, "chance", "changed"])
    return pd.concat(parts, ignore_index=True) if parts else nothing
