"""What ties a table's numbers together: derived columns, a ≤ b, and the steps of whole numbers.

A tie must hold in nearly every row, since real tables have typing errors, and must fail once the
columns are shuffled apart.
"""

import math
from collections.abc import Collection
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import binom

from recourse_book.data.constraints import Constraints
from recourse_book.data.dataset import Dataset
from recourse_book.data.formulas import Formula, Requirement, quoted
from recourse_book.data.tables import arithmetic
from recourse_book.data.tables.arithmetic import ERRORS, TELLING, Derivation
from recourse_book.data.tables.ranges import real_values
from recourse_book.data.tables.words import says, words_in

SAMPLE = 2_000
FEW_VALUES = 12
NEAR = 0.1  # a is near b within this share of b
EDGE = 10  # at a true ceiling, this many times as many rows are just under it as just over


def find_ties(data: Dataset, frozen: Collection[str], declared: Constraints) -> Constraints:
    """The derived columns, orders and steps that the rows show, and their owner has not settled."""
    numbers = {f.name: real_values(f, data) for f in data.schema if f.is_quantity}
    if not numbers:
        return Constraints()
    sample = sample_quantities(pd.DataFrame(numbers))
    settled = {*declared.followers(data.schema), *declared.steps, *declared.says}
    given = {name: Formula(text).names for name, text in declared.derived.items()}
    orders = find_orders(sample)

    copies = [(a, b) for a, b in orders if (b, a) in orders]
    ties = [[Derivation(b, "{}", (a,))] for a, b in copies]
    ties += [ways for ways in arithmetic.find_formulas(sample) if ways[0].column not in settled]
    later_ages = {ways[0].column for ways in ties if _adds_a_term_to_an_age(ways[0])}
    chosen = arithmetic.choose_formulas(ties, (set(frozen) - later_ages) | settled, given)
    derived = {way.column: way.form.format(*map(quoted, way.inputs)) for way in chosen}
    reasons = dict.fromkeys(derived, "Nearly every row fits this, within its rounding.")

    # Columns that are tied already, or cannot move, need no order between them.
    pairs = [
        names for names in (Requirement(text).names for text in declared.rules) if len(names) == 2
    ]
    tied = [frozen, *copies, *declared.never_exceeds, *pairs]
    tied += [
        (name, *Formula(text).names) for name, text in (derived | dict(declared.derived)).items()
    ]
    orders = [pair for pair in orders if not any(map(set(pair).issubset, tied))]
    for a, b in orders:
        reasons[f"{a} <= {b}"] = "It holds in nearly every row, which is no accident."

    steps = {}
    skips = []
    for name in sample.columns.difference([*frozen, *derived, *settled], sort=False):
        if data.schema[name].kind == "whole":
            step, neighbours = find_step(sample[name])
            skips += [f"if {quoted(name)} > {a}: {quoted(name)} >= {b}" for a, b in neighbours]
            if step > 1:
                steps[name] = step
                reasons[f"steps of {name}"] = "Nearly every value is on these steps."
    reasons |= dict.fromkeys(skips, "It takes only a few values, and none between these two.")
    return Constraints(
        derived=derived, never_exceeds=orders, steps=steps, rules=skips, reasons=reasons
    )


def _adds_a_term_to_an_age(way: Derivation) -> bool:
    """The age at which a loan ends may follow its term, although it is frozen."""
    is_later_age = says(way.column, "age") and words_in(way.column) != ["age"]
    has_age = any(says(name, "age") for name in way.inputs)
    has_term = any(says(name, "end_of_term") for name in (way.column, *way.inputs))
    return all([way.form == arithmetic.SUM, is_later_age, has_age, has_term])


def sample_quantities(numbers: pd.DataFrame) -> pd.DataFrame:
    """Some rows in a random order, with NaN for what may be a code, such as −1 or 999."""

    def without_codes(column: pd.Series) -> pd.Series:
        values = np.unique(column.dropna())
        is_code = (values < 0) & ((values < 0).sum() <= min(3, len(values) / 4))
        is_code[2:] |= np.isin(values[2:], 10.0 ** np.arange(2, 10) - 1)
        return column.mask(column.isin(values[is_code]))

    return numbers.sample(min(len(numbers), SAMPLE), random_state=0).apply(without_codes)


def find_orders(sample: pd.DataFrame) -> list[tuple[str, str]]:
    """Each (a, b) with a ≤ b, where independent columns would break that far more often.

    A column and its copy come both ways round.
    """
    x = sample.to_numpy(dtype=float)
    is_known = ~np.isnan(x)
    rows = is_known.T.astype(float) @ is_known
    broken = np.zeros_like(rows)  # the rows in which a > b
    chance = np.zeros_like(rows)  # their share, were the two columns independent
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
    near = np.maximum(NEAR * b[excess.index].abs(), arithmetic.last_place(b))
    just_under = ((-near < excess) & (excess <= 0)).sum()
    just_over = ((excess > 0) & (excess <= near)).sum()
    return bool(just_under >= EDGE * (just_over + 0.5))


def find_step(column: pd.Series) -> tuple[int, list[tuple[int, int]]]:
    """The step between whole numbers, and where few are taken, the neighbours that skip a step."""
    counts = column.dropna().astype("int64").value_counts()
    # Measured from the commonest value, which itself shows nothing.
    rows = counts.iloc[1:]
    if rows.sum() < TELLING:
        return 1, []
    distances = rows.index.to_numpy() - counts.index[0]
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
