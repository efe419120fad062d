"""Which of a model's outputs is the favourable class."""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.stats import mannwhitneyu

from recourse_book.models.adapters.probes import Probes
from recourse_book.util.validation import require_choice

# An output agrees with the labels if it ranks the training rows this well, and not by luck.
LEAST_AUC = 0.6
GREATEST_P_VALUE = 0.01


def favourable_columns(
    classes: Sequence[Hashable],
    probabilities: np.ndarray,
    probes: Probes,
    stated: Hashable,
    lone: bool = False,
) -> list[int]:
    """The favourable columns of the sample's `probabilities`: by name, or by the labels.

    There are several only where a model was fitted on several spellings of the favourable value.
    A `lone` output stands for class 1, whatever the target's values are.
    """
    if stated is not None:
        require_choice("favourable output" if lone else "class", stated, classes)
        return [classes.index(stated)]
    data = probes.data
    favourable = plain(data.favourable)
    names = list(map(plain, classes))
    codes = list(map(plain, range(len(names))))
    named = [column for column, name in enumerate(names) if name == favourable]
    if named and sorted(names) != sorted(codes):
        return named

    # Classes 0, 1, … may be the target itself, its label encoding, or `data.labels`.
    in_order = sorted(data.outcomes.unique().tolist(), key=lambda v: (isinstance(v, str), v))
    outcomes = list(map(plain, in_order))  # as a `LabelEncoder` has them
    readings = set(named) if set(names) <= set(outcomes) and not lone else set()
    if names == codes and len(names) == len(outcomes) and not lone:
        readings.add(outcomes.index(favourable))
    if names == codes and len(names) == 2:
        readings.add(1)
    agreeing = agreeing_columns(probabilities, probes.labels)
    for column in agreeing:
        if column in readings:
            return [column]
    if not agreeing and len(readings) == 1:
        return list(readings)
    if not agreeing:
        raise ValueError(
            f"Cannot tell which of the model's classes {classes} means {data.favourable!r}: "
            "none agrees clearly with the training labels. Name it with favourable=."
        )
    warnings.warn(
        f"Class {classes[agreeing[0]]!r} is taken to mean {data.favourable!r}, because it agrees "
        f"with the training labels{', so the output is read as a risk' if lone else ''}. "
        "Pass favourable= to confirm or correct that.",
        stacklevel=4,
    )
    return agreeing[:1]


def agreeing_columns(scores: np.ndarray, labels: np.ndarray) -> list[int]:
    """The columns that clearly agree with the labels, best first."""
    auc, p_value = agreement(scores, labels)
    is_clear = (auc >= LEAST_AUC) & (p_value <= GREATEST_P_VALUE)
    return [column for column in np.argsort(-auc).tolist() if is_clear[column]]


def agreement(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's area under the ROC curve, and the chance of as much by luck."""
    test = mannwhitneyu(scores[labels], scores[~labels], alternative="greater")
    return test.statistic / (labels.sum() * (~labels).sum()), test.pvalue


def plain(value: object) -> str:
    """One spelling for 1, 1.0, "1" and True, and one for "Very good" and " very_good"."""
    try:
        return repr(float(value))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return " ".join(str(value).replace("_", " ").split()).casefold()
