"""The usual kinds of credit model, each at its library's defaults, for comparing methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from recourse_book.data.dataset import Dataset
from recourse_book.data.settings import HIDDEN
from recourse_book.models.classifier import Classifier
from recourse_book.models.mlp import train_mlp
from recourse_book.util.validation import require_choice

KINDS = {
    "network": None,
    "logistic": LogisticRegression(max_iter=1000),
    "forest": RandomForestClassifier(max_depth=6),  # any deeper, and proofs take too long
    "boosted": HistGradientBoostingClassifier(),
    "monotone": HistGradientBoostingClassifier(),
}
SIGNS = {"higher": 1, "lower": -1, None: 0}


def train_model(
    kind: Any,
    data: Dataset,
    *,
    seed: int = 0,
    cutoff: float | None = None,
    hidden: Sequence[int] = HIDDEN,
) -> Classifier:
    """Train `network`, `logistic`, `forest`, `boosted`, `monotone`, or a scikit-learn estimator.

    An estimator reads imputed and scaled numbers, ordered categories as their steps, and other
    categories one-hot. `monotone` is `boosted`, held to the data set's `Constraints.better`. It
    reads each special code as an input of its own, since a code is neither high nor low.
    `hidden` shapes only `network`.

    Examples:
        >>> import recourse_book as rb
        >>> from recourse_book.models.kinds import train_model
        >>> train_model("logistic", rb.load_german_credit(), cutoff=0.6).cutoff
        0.6
    """
    is_monotone = kind == "monotone"
    better = data.constraints.better
    if is_monotone and not better:
        raise ValueError(
            "The model 'monotone' must know which way features should help. Load the table with "
            "constraints such as {'better': {'income': 'higher', 'debt': 'lower'}}."
        )
    if isinstance(kind, str):
        require_choice("model", kind, KINDS)
        if (kind := KINDS[kind]) is None:
            return train_mlp(data, seed=seed, hidden=hidden, cutoff=cutoff)
    estimator = clone(kind)
    seeded = [name for name in estimator.get_params() if name.endswith("random_state")]
    ordered = [feature for feature in data.schema if feature.kind == "ordered"]
    steps = OrdinalEncoder(
        categories=[np.array(feature.levels, dtype=object) for feature in ordered],
        handle_unknown="use_encoded_value",
        unknown_value=np.nan,
    )
    scaled = [SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()]
    numbers = make_pipeline(*scaled)
    quantities = [feature for feature in data.schema if not feature.is_category]
    if is_monotone:
        codes = [(f.name, code) for f in quantities for code in f.special_codes]
        codes = [(name, code) for name, code in codes if (data.train[name] == code).any()]
        numbers = FunctionTransformer(_codes_apart, kw_args={"codes": codes})
    prepare = make_column_transformer(
        (make_pipeline(steps, *scaled), [feature.name for feature in ordered]),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            [feature.name for feature in data.schema if feature.kind == "unordered"],
        ),
        remainder=numbers,
    )
    if is_monotone:
        width = prepare.fit_transform(data.train).shape[1]
        signs = np.zeros(width, dtype=int)
        signs[: len(ordered)] = [SIGNS[better.get(feature.name)] for feature in ordered]
        signs[width - len(quantities) :] = [SIGNS[better.get(f.name)] for f in quantities]
        estimator.set_params(monotonic_cst=signs)
    pipeline = make_pipeline(prepare, estimator.set_params(**dict.fromkeys(seeded, seed)))
    pipeline.fit(data.train, data.labels.loc[data.train.index])
    return Classifier.from_sklearn(pipeline, data, favourable=True, cutoff=cutoff)


def _codes_apart(rows: pd.DataFrame, codes: list[tuple[str, int]]) -> np.ndarray:
    """A flag for each column's code, and then the numbers, with a gap where a code was."""
    numbers = rows.to_numpy(dtype=float, na_value=np.nan, copy=True)
    flags = []
    for name, code in codes:
        column = numbers[:, rows.columns.get_loc(name)]
        flags.append(column == code)
        column[flags[-1]] = np.nan
    return np.column_stack([*flags, numbers])
