"""Some training rows that a model can read."""

import numpy as np

from recourse_book.data.dataset import Dataset

SAMPLE_ROWS = 2000
# By column position, the only numbers that a model has a category for.
Known = dict[int, np.ndarray]


def training_sample(data: Dataset, known: Known | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Some training rows that hold only `known` values, and their labels. A rare class is whole."""
    labels = data.labels.loc[data.train.index]
    labels = labels.groupby(labels).head(SAMPLE_ROWS // 2)
    rows = data.schema.to_numbers(data.train.loc[labels.index])
    kept = np.full(len(rows), True)
    for j, values in (known or {}).items():
        kept &= np.isin(rows[:, j], values) | np.isnan(rows[:, j])
    return rows[kept], labels.to_numpy(dtype=bool)[kept]
