"""Columns that were worked out from others: multiples, sums, differences, products and ratios."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain, product, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

ERRORS = 0.025  # the share of rows that may break a rule or a step; twice as many, a formula
TELLING = 20  # the fewest rows that show anything
# A sum read backwards is a difference, and a ratio read backwards is a product.
SUM = "{} + {}"
RATIO = "{} / {}"
PER_CENT = "100 * {} / {}"
_COMPUTE: dict[str, Callable[..., np.ndarray]] = {
    SUM: np.add,
    RATIO: np.divide,
    PER_CENT: lambda a, b: 100 * a / b,
}


class Derivation(NamedTuple):
    """The `column` is the `form`, with the names of the `inputs` filled in."""

    column: str
    form: str
    inputs: tuple[str, ...]


def find_formulas(sample: pd.DataFrame) -> list[list[Derivation]]:
    """For each two or three columns that are tied, the ways to say so, the likeliest first."""
    names = [name for name, column in sample.items() if _is_varied(column.dropna())]
    sample = sample[names]
    x = np.ascontiguousarray(sample.to_numpy(dtype=float).T)
    units = np.array([last_place(sample[name]) for name in names])
    # However coarse the inputs, they may explain only this much. So small counts add up exactly.
    slack = np.array([_spread(column) / 50 for column in x])
    # A ratio that was cut short may be out by a whole last place, if it spans enough of them.
    ratio_slack = np.maximum(slack, np.where(slack > units / 10, units / 2, 0))
    found: dict[frozenset[int], list[tuple[tuple[float, ...], Derivation]]] = {}
    with np.errstate(all="ignore"):
        for form, tied in _candidates(x, units / 2 + ratio_slack):
            allowed = slack if form == SUM else ratio_slack
            if _holds(form, x[tied], units[tied], allowed[tied[2]]):
                ways = _ways(form, [names[j] for j in tied], x[tied], units[tied])
                found.setdefault(frozenset(tied), []).extend(ways)
    triples = [list(dict.fromkeys(way for _, way in sorted(ways))) for ways in found.values()]
    return [*_multiples(sample), *triples]


def _multiples(sample: pd.DataFrame) -> Iterator[list[Derivation]]:
    """For each two columns that are one quantity in two units, the two ways to say so."""
    # One is a multiple of the other only if the two rank the rows alike, or in reverse.
    alike = sample.head(300).corr("spearman", min_periods=TELLING).abs() > 0.9
    for columns in np.argwhere(np.triu(alike, 1)):
        pair = sample.iloc[:, columns].dropna()
        small, large = pair.abs().quantile(0.95).sort_values(kind="stable").index
        a = pair[small]
        b = pair[large]
        # Either the larger was worked out from the smaller, or the smaller was rounded afterwards.
        exact = _factor(a, b, last_place(b) / 2)
        factor = exact or _factor(a, b, _spread(b) / 20, last_place(a))
        if factor not in (None, 1):
            times = Derivation(large, f"{factor:.10g} * {{}}", (small,))
            divided = Derivation(small, f"{{}} / {factor:.10g}", (large,))
            yield [times, divided] if exact else [divided, times]


def _spread(values: np.ndarray | pd.Series) -> float:
    return np.ptp(np.nanquantile(values, [0.05, 0.95]))


def _factor(a: pd.Series, b: pd.Series, room: float, room_in_a: float = np.inf) -> float | None:
    """The plainest k for which k × a is near b in nearly every row: within both these rooms."""
    is_large = abs(a) >= np.median(abs(a[a != 0]))  # rounding matters least here
    ratio = np.median(b[is_large] / a[is_large])
    for digits in range(1, 7):
        factor = float(f"{ratio:.{digits}g}")
        is_near = abs(factor * a - b) <= min(room, abs(factor) * room_in_a) + 1e-6 * abs(b)
        if is_near.mean() >= 1 - 2 * ERRORS and is_near[is_large].mean() >= 1 - 4 * ERRORS:
            return factor
    return None


def _is_varied(column: pd.Series) -> bool:
    return column.value_counts(normalize=True).max() < 0.9 and not column.isin([0, 1]).all()


def last_place(column: pd.Series) -> float:
    """To what the values were rounded, such as 100 or 0.01, or 0 if they were not."""
    values = column.dropna().to_numpy()
    for places in range(-3, 7):
        near = values.round(places)
        is_round = np.isclose(values, near, rtol=1e-12, atol=0) | (values == near.astype("float32"))
        if is_round.mean() >= 1 - ERRORS:
            return 10.0**-places
    return 0.0


def _candidates(x: np.ndarray, room: np.ndarray) -> Iterator[tuple[str, list[int]]]:
    """Each form and columns a, b and c that fit roughly. Most fail within the first few rows."""
    known = np.isfinite(x).astype("float32")
    for (form, compute), a in product(_COMPUTE.items(), range(len(x))):
        results = compute(x[a], x)
        results[np.isinf(results)] = np.nan
        misses = sum(np.abs(results[:, [i]] - x[:, i]) > room for i in range(min(5, x.shape[1])))
        shared = (known * known[a]) @ known.T if known.min() == 0 else TELLING
        # The columns b and c that are still in the running, two by two.
        b, c = np.nonzero((np.asarray(misses) < 4) & (shared >= TELLING))
        for rows in (16, 64, 200, 600):
            gaps = np.abs(results[b, :rows] - x[c, :rows])
            is_left = (gaps > room[c, None]).sum(axis=1) <= 3 + (gaps >= 0).sum(axis=1) / 10
            b, c = b[is_left], c[is_left]
        for tied in ([a, *pair] for pair in zip(b.tolist(), c.tolist(), strict=True)):
            if len(set(tied)) == 3 and (form != SUM or a < tied[1]):
                yield form, tied


def _holds(form: str, tied: np.ndarray, units: np.ndarray, slack: float) -> bool:
    """Whether rounding explains the gap in nearly every row, and each of the columns matters."""
    compute = _COMPUTE[form]

    def misses(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> int:
        exact = compute(a, b)
        moved = abs(compute(a + units[0] / 2, b) - exact)
        moved += abs(compute(a, b + units[1] / 2) - exact)
        room = units[2] / 2 + np.fmin(moved + units[2] / 2, slack) + 1e-6 * abs(c)
        return int(((abs(exact - c) > room) & np.isfinite(exact)).sum())

    tied = tied[:, np.isfinite(compute(tied[0], tied[1]) - tied[2])]
    missed = misses(*tied)
    if missed > 2 * ERRORS * tied.shape[1]:
        return False
    apart = (np.where(is_moved[:, None], np.roll(tied, 1, axis=1), tied) for is_moved in np.eye(3))
    return all(misses(*shuffled) >= max(4 * missed, TELLING) for shuffled in apart)


def _ways(
    form: str, names: list[str], tied: np.ndarray, units: np.ndarray
) -> Iterator[tuple[tuple[float, ...], Derivation]]:
    """Each way to read a tie, after its rank: what fits to the last place, a ratio, a total."""

    def is_loose(j: int, exact: np.ndarray) -> bool:
        gaps = (abs(exact - tied[j]) - 1e-6 * abs(exact))[np.isfinite(exact - tied[j])]
        return bool(np.mean(gaps > units[j]) > 0.1)

    a, b, c = names
    if form == SUM:
        yield (0,), Derivation(c, form, (a, b))
        yield (1,), Derivation(b, "{} - {}", (c, a))
        yield (2,), Derivation(a, "{} - {}", (c, b))
        return
    # A quotient is the ratio if it is a share, or has decimals that its numerator lacks.
    is_ratio = np.nanmedian(abs(tied[0] / tied[1])) < 1 or units[2] < min(units[0], 1)
    rank = is_loose(2, _COMPUTE[form](*tied[:2])), not is_ratio, -len(np.unique(tied[2]))
    yield rank, Derivation(c, form, (a, b))
    times = "{} * {} / 100" if form == PER_CENT else "{} * {}"
    divisor = 100 if form == PER_CENT else 1
    yield (is_loose(0, tied[1] * tied[2] / divisor), 1, -np.inf), Derivation(a, times, (b, c))


def choose_formulas(
    ties: list[list[Derivation]], taken: Collection[str], given: Mapping[str, Sequence[str]]
) -> list[Derivation]:
    """A way to say each tie that derives nothing `taken`, and makes no circle.

    `given` holds the inputs of the columns that are derived already.
    """
    chosen = []
    inputs = dict(given)

    def rests_on(name: str, column: str) -> bool:
        return name == column or any(rests_on(other, column) for other in inputs.get(name, ()))

    # Once a tie has been said, any other way to say it is a circle.
    for way in filter(None, chain.from_iterable(zip_longest(*ties))):
        is_free = way.column not in taken and way.column not in inputs
        if is_free and not any(rests_on(name, way.column) for name in way.inputs):
            chosen.append(way)
            inputs[way.column] = way.inputs
    return chosen
