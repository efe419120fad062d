"""95% intervals: of a mean, of a share, of a difference, and of a ratio."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import bootstrap, norm


def mean_interval(values: pd.Series, *, seed: int = 0) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of a mean. It is empty for fewer than two values.

    The mean of True and False is a share, and gets `share_interval`.
    """
    if pd.api.types.is_bool_dtype(values):
        return share_interval(values)
    sample = values.dropna().to_numpy(dtype=float)
    if len(sample) < 2:
        return np.nan, np.nan
    return bootstrap_interval([sample], np.mean, seed)


def bootstrap_interval(
    columns: list[np.ndarray], statistic: Callable[..., np.ndarray], seed: int
) -> tuple[float, float]:
    """The 95% percentile interval of a statistic. The columns' rows are drawn together."""
    drawn = bootstrap(
        columns, statistic, paired=True, n_resamples=2000, batch=250, method="percentile", rng=seed
    )
    return float(drawn.confidence_interval.low), float(drawn.confidence_interval.high)


def share_interval(values: pd.Series) -> tuple[float, float]:
    """Wilson's 95% interval, corrected for continuity, of the mean of values from 0 to 1."""
    low, high = wilson(values.astype(float).mean(), values.count() or np.nan)
    return float(low), float(high)


def wilson(share: ArrayLike, n: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The ends of that interval. SciPy's takes only whole counts, and so no mean of shares."""
    share, n = np.asarray(share, dtype=float), np.asarray(n, dtype=float)
    pull = norm.ppf(0.975) ** 2 / n

    def end(side: int) -> np.ndarray:
        p = np.clip(share + side / (2 * n), 0, 1)
        return (p + pull / 2 + side * np.sqrt(pull * p * (1 - p) + pull**2 / 4)) / (1 + pull)

    return np.clip(end(-1), 0, share), np.clip(end(1), share, 1)


def difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Newcombe's, for independent estimates that hold (value, low, high) along the last axis."""
    (a, a_low, a_high), (b, b_low, b_high) = np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)
    below, above = np.hypot(a - a_low, b_high - b), np.hypot(a_high - a, b - b_low)
    return np.stack([a - b, a - b - below, a - b + above], axis=-1)


def ratio(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same recovery of variances from the ends, for `first` ÷ `second`, which are shares."""

    def lowest(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        (a, low, _), (b, _, high) = np.moveaxis(top, -1, 0), np.moveaxis(bottom, -1, 0)
        # The lesser r with (a − rb)² = (a − low)² + r²(high − b)².
        near, far = low * (2 * a - low), high * (2 * b - high)
        return np.where(a == 0, 0, near / (a * b + np.sqrt((a * b) ** 2 - near * far)))

    with np.errstate(divide="ignore", invalid="ignore"):
        ends = lowest(first, second), 1 / lowest(second, first)
        return np.stack([first[..., 0] / second[..., 0], *ends], axis=-1)
