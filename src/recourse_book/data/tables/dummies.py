"""The groups of 0/1 columns that each stand for one category, as `pd.get_dummies` makes them."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from recourse_book.data.constraints import Constraints
from recourse_book.data.tables.words import says

# Unrelated flags that should overlap in this many rows fail to do so one time in twenty.
TELLING_OVERLAP = 3
Flags = dict[str, np.ndarray]
Groups = list[list[str]]


def find_dummies(features: pd.DataFrame) -> tuple[Constraints, Groups]:
    """The groups that are surely one category's, and those too rarely on to be sure of."""
    flags = {
        name: column.to_numpy(dtype=bool)
        for name, column in features.items()
        if column.dtype.kind in "biuf" and not column.hasnans and set(column.unique()) == {0, 1}
    }
    by_prefix = defaultdict(list)
    for name in flags:
        for separator in re.finditer(r"[\W_]|(?<=[a-z])(?=[A-Z])", name):
            by_prefix[name[: separator.end()]].append(name)

    one_of = _complete_runs(flags)
    grouped = set().union(*one_of)
    at_most_one_of: Groups = []
    rare = []
    # Shortest first, since a level's name may hold the separator too.
    for prefix in sorted(by_prefix, key=len):
        for group in _exclusive_sets({n: flags[n] for n in by_prefix[prefix] if n not in grouped}):
            on = np.array([flags[name].sum() for name in group])
            chance_overlap = (on.sum() ** 2 - on @ on) / 2 / len(features)
            if chance_overlap >= TELLING_OVERLAP:
                sure = one_of if on.sum() == len(features) else at_most_one_of
                sure.append(group)
                grouped.update(group)
            elif len(group) > 1 and not says(prefix, "flag"):
                rare.append(group)
    likely: Groups = []
    for group in rare:
        if grouped.isdisjoint(group) and not any(map(set(group).issubset, likely)):
            likely.append(group)
    return Constraints(one_of=one_of, at_most_one_of=at_most_one_of), likely


def _complete_runs(flags: Flags) -> Groups:
    """Neighbours of which one is on in every row. That is no accident, whatever their names."""
    runs = []
    left = list(flags)
    while left:
        run = [left.pop(0)]
        covered = flags[run[0]].copy()
        for name in left:
            if (covered & flags[name]).any():
                break
            run.append(name)
            covered |= flags[name]
        if covered.all():
            runs.append(run)
            del left[: len(run) - 1]
    return runs


def _exclusive_sets(flags: Flags) -> Groups:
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
