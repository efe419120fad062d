"""The limits that a user's table shows by itself, before its owner has declared any."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from recourse_book.data import relations
from recourse_book.data.constraints import Constraints, Lift
from recourse_book.data.dataset import Dataset
from recourse_book.data.feature import GAP, LIKELY_CODE, Feature
from recourse_book.data.formulas import Formula, Requirement, quoted
from recourse_book.data.schema import Schema
from recourse_book.data.tables.codes import FEWEST_ROWS, find_codes, unknown_levels
from recourse_book.data.tables.frozen import are_protected, is_protected, what_else
from recourse_book.data.tables.notices import Notices, examples
from recourse_book.data.tables.words import says, words_in

# In widths of the ordinary values:
WIDE_GAP = 20  # the gap before a wild value that is common, or has few to compare with
TAIL = 10  # how far a tail with no gap may run past the 99th percentile
PROTECTED = "It looks like a protected attribute, which no lender may ask to change."
NO_LEVEL = "Nobody can choose to be unknown."
# Unrelated flags that should overlap in this many rows fail to do so one time in twenty.
TELLING_OVERLAP = 3
Flags = dict[str, np.ndarray]


def with_own_limits(
    data: Dataset,
    declared: Constraints,
    kinds: Collection[str],
    lift: Lift,
    padded: Collection[str],
    notices: Notices,
) -> Dataset:
    """The data set with the `constraints` and `dummies` that it shows, and ordinary ranges.

    Args:
        data: A user's table.
        declared: Its owner's constraints, which win over what the table shows.
        kinds: The columns whose kind was given, which are no dummies.
        lift: The columns in which no value is to be taken for a code.
        padded: The columns of numbers that were written with leading zeros.
        notices: Gets a sentence for each sort of limit.
    """
    lifted = data.schema.names if lift is True else [lift] if isinstance(lift, str) else lift or ()
    features = [_ordinary(f, data.train[f.name]) for f in data.schema]
    schema = Schema([f if f.name in lifted else _with_codes(f, data, declared) for f in features])
    dummies, likely = _find_dummies(data.features.drop(columns=list(kinds), errors="ignore"))
    groups = [*dummies.one_of, *dummies.at_most_one_of, *likely]
    in_protected_group = [name for group in groups if are_protected(group) for name in group]
    protected = [f.name for f in schema if is_protected(f) or f.name in in_protected_group]
    frozen = {}
    for f in schema:
        why = (
            PROTECTED if f.name in protected else what_else(f, data.train[f.name], f.name in padded)
        )
        if why:
            frozen[f.name] = why
    if frozen:
        notices.note(
            f"Advice leaves {examples(frozen, 20)} alone, unless lifted: protected attributes, "
            "codes and dates are frozen."
        )
    if coded := [f.name for f in schema if f.special_codes]:
        codes = sorted({code for f in schema for code in f.special_codes})
        notices.note(
            f"In {examples(coded, 20)}, {examples(codes, 10)} was read as a code, which advice "
            "neither proposes nor changes. If it is a quantity, name the column in lift."
        )
    if wild_names := [f.name for f in schema if f.extremes]:
        notices.note(
            f"Values far outside the rest were kept in {examples(wild_names, 20)}, but set neither "
            "the scaling, the cost nor the bounds."
        )
    for group in groups:
        notices.note(
            f"{examples(group)} were read as the dummies of one category, so advice never turns "
            "on two. If a column is a flag of its own, name it in kinds."
        )
    settled = {*protected, *declared.frozen}
    guesses = Constraints(
        frozen=[name for name in frozen if name not in settled],
        at_most_one_of=[g for g in likely if {*g} not in map(set, declared.at_most_one_of)],
    )
    guesses &= _bounds(data.train, [f for f in schema if f.name not in frozen], declared)
    guesses &= _ties(data.train, schema, frozen, declared, notices)
    own = Constraints(frozen=list(frozen), protected=protected, reasons=frozen) & guesses & dummies
    guesses = guesses.without(lift, schema)
    return replace(data, schema=schema, constraints=own, dummies=dummies, guesses=guesses)


def _with_codes(feature: Feature, data: Dataset, declared: Constraints) -> Feature:
    """The feature with its codes. As in HELOC they stay in its range, which scales a network."""
    if feature.is_category:
        return feature
    low, high = declared.bounds.get(feature.name, (None, None))
    column = data.features[feature.name]
    codes = find_codes(feature.name, column)
    # A rare wild value may as well be a slip, which its applicant should be free to correct.
    codes = [c for c in codes if not feature.is_wild(c) or (column == c).sum() >= FEWEST_ROWS]
    codes = [code for code in codes if code not in (low, high)]  # the owner wants it reached
    real = _real_values(feature, data.train[feature.name], codes)
    if not codes or real.empty:
        return feature
    meanings = dict.fromkeys(codes, LIKELY_CODE)
    return replace(feature, special_codes=meanings, least_real=float(real.min()))


def _real_values(feature: Feature, column: pd.Series, codes: Collection[int]) -> pd.Series:
    column = column.dropna().astype(float)
    return column[column.between(feature.minimum, feature.maximum) & ~column.isin(codes)]


def _bounds(train: pd.DataFrame, features: list[Feature], declared: Constraints) -> Constraints:
    """What keeps advice from wild values, from beside a code, and from an unknown level."""
    bounds = {}
    rules = []
    reasons = {}
    for f in features:
        why = NO_LEVEL
        if f.kind == "ordered":
            unknown = unknown_levels(f)
            known = [level for level in f.levels if level not in unknown] or f.levels
            wanted = known[0], known[-1]
            widest = f.levels[0], f.levels[-1]
            between = f.levels[f.levels.index(known[0]) + 1 : f.levels.index(known[-1])]
            texts = [level for level in between if level in unknown and isinstance(level, str)]
            rules += [f"{quoted(f.name)} != {level!r}" for level in texts]
        elif f.is_category or f.is_constant:
            continue
        elif _flags_unknown(f):
            wanted = 0, 0
            widest = 0, 1
        else:
            real = _real_values(f, train[f.name], f.special_codes)
            number = int if f.kind == "whole" else float
            wanted = number(real.min()), number(real.max())
            widest = f.extremes or (f.least_real, f.maximum)
            why = "Codes, and values far outside the rest, set no range."
        given = declared.bounds.get(f.name, (None, None))
        low, high = (
            end if own is None and end != far else None
            for end, far, own in zip(wanted, widest, given, strict=True)
        )
        if (low, high) != (None, None):
            bounds[f.name] = low, high
            reasons[f"bounds of {f.name}"] = why
    rules = [rule for rule in rules if rule not in declared.rules]
    return Constraints(bounds=bounds, rules=rules, reasons=reasons | dict.fromkeys(rules, NO_LEVEL))


def _flags_unknown(feature: Feature) -> bool:
    """Whether it is a dummy such as `home_Missing`."""
    is_flag = feature.levels == (False, True) or (
        feature.kind == "whole" and (feature.minimum, feature.maximum) == (0, 1)
    )
    words = words_in(feature.name)
    return is_flag and any(says(" ".join(words[n:]), "unknown") for n in range(1, len(words)))


def _ties(
    train: pd.DataFrame,
    schema: Schema,
    frozen: Collection[str],
    declared: Constraints,
    notices: Notices,
) -> Constraints:
    """The derived columns, orders and steps that the rows show, and their owner has not settled."""
    features = [f for f in schema if not f.is_category and not f.is_constant]
    if not features:
        return Constraints()
    numbers = pd.DataFrame({f.name: f.to_numbers(train[f.name]) for f in features})
    is_ordinary = (numbers >= [f.minimum for f in features]) & (
        numbers <= [f.maximum for f in features]
    )
    is_code = numbers.isin({f.name: list(f.special_codes) for f in features})
    sample = relations.sample_quantities(numbers.where(is_ordinary & ~is_code))
    settled = {*declared.followers(schema), *declared.steps, *declared.says}
    given = {name: Formula(text).names for name, text in declared.derived.items()}
    orders = relations.find_orders(sample)
    copies = {*orders} & {(b, a) for a, b in orders}
    ties = [[relations.Derivation(b, "{}", (a,))] for a, b in orders if (a, b) in copies]
    found = [*relations.find_multiples(sample), *relations.find_formulas(sample)]
    ties += [ways for ways in found if ways[0].column not in settled]
    later_ages = [ways[0].column for ways in ties if _adds_a_term_to_an_age(ways[0])]
    ways = relations.choose_formulas(ties, {*frozen}.difference(later_ages) | settled, given)
    derived = {way.column: way.form.format(*map(quoted, way.inputs)) for way in ways}
    reasons = dict.fromkeys(derived, "Nearly every row fits this, within its rounding.")

    tied = [{way.column, *way.inputs} for way in ways] + [set(frozen)]
    tied += [{name, *inputs} for name, inputs in given.items()]
    pairs = [*declared.never_exceeds, *(Requirement(text).names for text in declared.rules)]
    tied += [{a, b} for a, b, *others in (p for p in pairs if len(p) > 1) if not others]
    orders = [p for p in orders if p not in copies and not any({*p} <= own for own in tied)]
    for a, b in orders:
        reasons[f"{a} <= {b}"] = "It holds in nearly every row, which is no accident."

    steps, skips = dict[str, int](), []
    for name in (f.name for f in features if f.kind == "whole"):
        if name not in {*frozen, *derived, *settled}:
            step, neighbours = relations.find_step(sample[name])
            steps |= {name: step} if step > 1 else {}
            skips += [f"if {quoted(name)} > {a}: {quoted(name)} >= {b}" for a, b in neighbours]
    reasons |= {f"steps of {name}": "Nearly every value is on these steps." for name in steps}
    reasons |= dict.fromkeys(skips, "It takes only a few values, and none between these two.")
    skips = [rule for rule in skips if rule not in declared.rules]
    limits = Constraints(
        derived=derived, never_exceeds=orders, steps=steps, rules=skips, reasons=reasons
    )
    if len(lines := limits.describe(schema)):
        kept = "; ".join(f"{row.Feature}: {row.Rule}" for row in lines.head(10).itertuples())
        more = "; …" if len(lines) > 10 else "."
        notices.note(f"Advice keeps to what nearly every row shows, unless lifted. {kept}{more}")
    return limits


def _adds_a_term_to_an_age(way: relations.Derivation) -> bool:
    """The age at which a loan ends may follow its term, although it is frozen."""
    ages = [name for name in way.inputs if says(name, "age")]
    ends = [name for name in (way.column, *way.inputs) if says(name, "end_of_term")]
    is_later = says(way.column, "age") and words_in(way.column) != ["age"]
    return way.form == relations.SUM and bool(is_later and ages and ends)


def _ordinary(feature: Feature, column: pd.Series) -> Feature:
    """The feature, measured without wild values, and with no level such as "?" to move to."""
    if feature.kind == "unordered":
        unknown = [True] if _flags_unknown(feature) else unknown_levels(feature)
        known = tuple(n for n in feature.trained_levels if feature.levels[n] not in unknown)
        return replace(feature, trained_levels=known or feature.trained_levels)
    if feature.is_category or feature.is_constant:
        return feature
    numbers = column.dropna().to_numpy(dtype=float)
    low, high = -_greatest_ordinary(-numbers), _greatest_ordinary(numbers)
    if (low, high) == (feature.minimum, feature.maximum) or low >= high:
        return feature
    ordinary = numbers[(low <= numbers) & (numbers <= high)]
    return replace(
        feature,
        minimum=low,
        least_real=low,
        maximum=high,
        extremes=(feature.minimum, feature.maximum),
        median=float(np.quantile(ordinary, 0.5, method="lower")),
        spread=float(np.ptp(np.quantile(ordinary, [0.05, 0.95]))),
    )


def _greatest_ordinary(numbers: np.ndarray) -> float:
    """Judged on distinct values, so that a common sentinel counts only once."""
    values, counts = np.unique(numbers, return_counts=True)
    beyond, n = 1 - counts.cumsum() / len(numbers), len(values)
    i = np.arange(max(n - 1 - max(n // 10, 3), 1), n - 1)
    # The lowest values may be wild too, so a width leaves out a tenth of them.
    gaps = (values[i + 1] - values[i]) / (values[i] - values[(i + 6) // 10])
    is_nines = np.isin(np.trunc(np.abs(values[i + 1])), 10.0 ** np.arange(2, 16) - 1)
    is_telling = is_nines | ((beyond[i] <= 0.1) & (i >= 9))
    if (is_last := gaps > np.where(is_telling, GAP, WIDE_GAP)).any():
        values = values[: i[is_last][0] + 1]
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    return float(values[values <= high + TAIL * (high - low)][-1])


def _find_dummies(features: pd.DataFrame) -> tuple[Constraints, list[list[str]]]:
    """The groups that are surely one category's, and those too rarely on to be sure of."""
    flags = {
        name: column.to_numpy(dtype=bool)
        for name, column in features.items()
        if column.dtype.kind in "biuf" and not column.hasnans and set(column.unique()) == {0, 1}
    }
    groups = list(_complete_runs(flags))
    grouped, likely = {name for group in groups for name in group}, []
    by_prefix = defaultdict(list)
    for name in flags:
        for separator in re.finditer(r"[\W_]|(?<=[a-z])(?=[A-Z])", name):
            by_prefix[name[: separator.end()]].append(name)
    # Shortest first, since a level's name may hold the separator too.
    for prefix in sorted(by_prefix, key=len):
        for group in _exclusive_sets({n: flags[n] for n in by_prefix[prefix] if n not in grouped}):
            on = np.array([flags[name].sum() for name in group])
            if (on.sum() ** 2 - on @ on) / 2 >= TELLING_OVERLAP * len(features):
                groups.append(group)
                grouped.update(group)
            elif len(group) > 1 and not says(prefix, "flag"):
                likely.append(group)
    one_of = [group for group in groups if sum(flags[n].sum() for n in group) == len(features)]
    sure = Constraints(one_of=one_of, at_most_one_of=[g for g in groups if g not in one_of])
    likely = [group for group in likely if grouped.isdisjoint(group)]
    return sure, [g for n, g in enumerate(likely) if not any({*g} <= {*h} for h in likely[:n])]


def _complete_runs(flags: Flags) -> Iterator[list[str]]:
    """Neighbours of which one is on in every row. That is no accident, whatever their names."""
    names, start = list(flags), 0
    while start < len(names):
        covered, end = flags[names[start]].copy(), start + 1
        while end < len(names) and not (covered & flags[names[end]]).any():
            covered, end = covered | flags[names[end]], end + 1
        if is_complete := covered.all():
            yield names[start:end]
        start = end if is_complete else start + 1


def _exclusive_sets(flags: Flags) -> list[list[str]]:
    """Put each flag with the latest set that it never overlaps."""
    sets: list[tuple[list[str], np.ndarray]] = []
    for name, on in flags.items():
        for group, covered in reversed(sets):
            if not (covered & on).any():
                group.append(name)
                covered |= on
                break
        else:
            sets.append(([name], on.copy()))
    return [group for group, _ in sets]
