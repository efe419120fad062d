"""What ties a table's numbers together: derived columns, a ≤ b, and the steps of whole numbers.

A tie must hold in nearly every row, since real tables have typing errors, and must fail once the
columns are shuffled apart. Each function takes the result of `sample_quantities`.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain, pairwise, product, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

from recourse_book.data.tables.words import says

SAMPLE = 2_000
ERRORS = 0.025  # the share of rows that may break a rule or a step; twice as many, a formula
TELLING = 20  # the fewest rows that show anything
FEW_VALUES = 12
NEAR = 0.1  # a is near b within this share of b
EDGE = 10  # at a true ceiling, this many times as many rows are just under it as just over
# A sum read backwards is a difference, and a ratio read backwards is a product.
SUM, RATIO, PER_CENT = "{} + {}", "{} / {}", "100 * {} / {}"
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


def sample_quantities(numbers: pd.DataFrame) -> pd.DataFrame:
    """Some rows in a random order, with NaN for what may be a code, such as −1 or 999."""

    def without_codes(column: pd.Series) -> pd.Series:
        values = np.unique(column.dropna())
        is_code = (values < 0) & ((values < 0).sum() <= min(3, len(values) / 4))
        is_code[2:] |= np.isin(values[2:], 10.0 ** np.arange(2, 10) - 1)
        return column.mask(column.isin(values[is_code]))

    return numbers.sample(min(len(numbers), SAMPLE), random_state=0).apply(without_codes)


def find_formulas(sample: pd.DataFrame) -> list[list[Derivation]]:
    """For each three columns that are tied together, the ways to say so, the likeliest first."""
    names = [name for name, column in sample.items() if _is_varied(column.dropna())]
    x = np.ascontiguousarray(sample[names].to_numpy(dtype=float).T)
    units = np.array([_last_place(column[~np.isnan(column)]) for column in x])
    # However coarse the inputs, they may explain only this much. So small counts add up exactly.
    slack = np.array([np.ptp(np.nanquantile(column, [0.05, 0.95])) / 50 for column in x])
    # A ratio that was cut short may be out by a whole last place, if it spans enough of them.
    ratio_slack = np.maximum(slack, np.where(slack > units / 10, units / 2, 0))
    slacks = {SUM: slack, RATIO: ratio_slack, PER_CENT: ratio_slack}
    found: dict[frozenset[int], list[tuple[tuple[float, ...], Derivation]]] = {}
    with np.errstate(all="ignore"):
        for form, tied in _candidates(x, units / 2 + ratio_slack):
            if _holds(form, x[tied], units[tied], slacks[form][tied[2]]):
                ways = _ways(form, [names[j] for j in tied], x[tied], units[tied])
                found.setdefault(frozenset(tied), []).extend(ways)
    return [list(dict.fromkeys(way for _, way in sorted(ways))) for ways in found.values()]


def find_multiples(sample: pd.DataFrame) -> list[list[Derivation]]:
    """For each two columns that are one quantity in two units, the two ways to say so."""
    varied = [name for name, column in sample.items() if _is_varied(column.dropna())]
    # One is a multiple of the other only if the two rank the rows alike, or in reverse.
    alike = sample[varied].head(300).corr("spearman", min_periods=TELLING).abs() > 0.9
    found = []
    for first, second in np.argwhere(np.triu(alike, 1)):
        pair = sample[[varied[first], varied[second]]].dropna()
        small, large = pair.abs().quantile(0.95).sort_values(kind="stable").index
        a = pair[small].to_numpy()
        b = pair[large].to_numpy()
        slack = np.ptp(np.quantile(b, [0.05, 0.95])) / 20
        # Either the larger was worked out from the smaller, or the smaller was rounded afterwards.
        exact = _factor(a, b, _last_place(b) / 2)
        loose = _factor(a, b, slack, _last_place(a))
        factor = exact or loose
        if factor not in (None, 1):
            times = Derivation(large, f"{factor:.10g} * {{}}", (small,))
            divided = Derivation(small, f"{{}} / {factor:.10g}", (large,))
            found.append([times, divided] if exact else [divided, times])
    return found


def _factor(a: np.ndarray, b: np.ndarray, room: float, room_in_a: float = np.inf) -> float | None:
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


def _last_place(values: np.ndarray) -> float:
    """To what the values were rounded, such as 100 or 0.01, or 0 if they were not."""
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
        moved = abs(compute(a + units[0] / 2, b) - exact) + abs(
            compute(a, b + units[1] / 2) - exact
        )
        room = units[2] / 2 + np.fmin(moved + units[2] / 2, slack) + 1e-6 * abs(c)
        return int(((abs(exact - c) > room) & np.isfinite(exact)).sum())

    tied = tied[:, np.isfinite(compute(tied[0], tied[1]) - tied[2])]
    if (missed := misses(*tied)) > 2 * ERRORS * tied.shape[1]:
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
    divisor, times = (100, "{} * {} / 100") if form == PER_CENT else (1, "{} * {}")
    yield (is_loose(0, tied[1] * tied[2] / divisor), 1, -np.inf), Derivation(a, times, (b, c))


def choose_formulas(
    ties: list[list[Derivation]], taken: Collection[str], given: Mapping[str, Sequence[str]]
) -> list[Derivation]:
    """A way to say each tie that derives nothing `taken`, and makes no circle.

    `given` holds the inputs of the columns that are derived already.
    """
    chosen, inputs = [], dict(given)

    def rests_on(name: str, column: str) -> bool:
        return name == column or any(rests_on(other, column) for other in inputs.get(name, ()))

    # Once a tie has been said, any other way to say it is a circle.
    for way in filter(None, chain.from_iterable(zip_longest(*ties))):
        is_free = way.column not in taken and way.column not in inputs
        if is_free and not any(rests_on(name, way.column) for name in way.inputs):
            chosen.append(way)
            inputs[way.column] = way.inputs
    return chosen


def find_orders(sample: pd.DataFrame) -> list[tuple[str, str]]:
    """Each (a, b) with a ≤ b, where independent columns would break that far more often.

    A column and its copy come both ways round.
    """
    x = sample.to_numpy(dtype=float)
    is_known = ~np.isnan(x)
    rows = is_known.T.astype(float) @ is_known
    broken, chance = np.zeros_like(rows), np.zeros_like(rows)
    for b, column in enumerate(x.T):
        broken[:, b] = (x > column[:, None]).sum(axis=0)
        near = (broken[:, b] <= ERRORS * rows[:, b]) & (rows[:, b] >= TELLING)
        below = np.searchsorted(np.sort(column[is_known[:, b]]), x[:, near]) * is_known[:, near]
        chance[near, b] = below.sum(axis=0) / is_known[:, near].sum(axis=0) / is_known[:, b].sum()
    is_no_luck = binom.cdf(broken, rows, chance) * rows.size < 1e-3
    holds = is_no_luck & (chance >= np.maximum(ERRORS, 4 * broken / rows.clip(min=1)))
    np.fill_diagonal(holds, False)
    for a, b in np.argwhere(holds & ~holds.T):
        holds[a, b] = _is_a_ceiling(sample.iloc[:, a], sample.iloc[:, b])
    # a ≤ b and b ≤ c leave no need for a ≤ c, unless b has gaps.
    strict = (holds & ~holds.T).astype(float)
    holds &= (strict * is_known.all(axis=0)) @ strict == 0
    return [(sample.columns[a], sample.columns[b]) for a, b in np.argwhere(holds)]


def _is_a_ceiling(a: pd.Series, b: pd.Series) -> bool:
    """Whether rows press up against a ≤ b and stop there, as they do between like quantities."""
    if says(str(b.name), "age"):  # nobody has worked for all their life
        return bool(says(str(a.name), "time") or says(str(a.name), "age"))
    excess = (a - b)[a != 0].dropna()
    near = np.maximum(NEAR * b[excess.index].abs(), _last_place(b.dropna().to_numpy()))
    just_under = ((-near < excess) & (excess <= 0)).sum()
    just_over = ((excess > 0) & (excess <= near)).sum()
    return bool(just_under >= EDGE * (just_over + 0.5))


def find_step(column: pd.Series) -> tuple[int, list[tuple[int, int]]]:
    """The step between whole numbers, and where few are taken, the neighbours that skip a step."""
    counts = column.dropna().astype("int64").value_counts()
    # Measured from the commonest value, which itself shows nothing.
    distances, rows = counts.index[1:].to_numpy() - counts.index[:1].to_numpy(), counts.iloc[1:]
    if rows.sum() < TELLING:
        return 1, []
    errors = max(ERRORS * rows.sum(), 1)
    divisors = {1, *np.gcd.outer(distances[:TELLING], distances[:TELLING]).ravel().tolist()}
    divisors |= {math.gcd(a, b) for a in divisors for b in divisors}
    step = max(s for s in divisors if rows[distances % s != 0].sum() <= errors)
    common = counts[counts >= max(TELLING / 2, counts.sum() / 200)].sort_index()
    if len(common) > FEW_VALUES or counts.sum() - common.sum() > errors:
        return step, []
    # A few stray values between two neighbours are typing errors, unless those are rare too.
    return step, [
        (low, high)
        for low, high in pairwise(common.index)
        if high - low > step
        and counts[(low < counts.index) & (counts.index < high)].sum()
        <= min(common[low], common[high]) / 10
    ]
