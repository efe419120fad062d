"""The limits that a user's table shows by itself, before its owner has declared any."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from recourse_book.data.constraints import Constraints, Lift
from recourse_book.data.dataset import Dataset
from recourse_book.data.schema import Schema
from recourse_book.data.tables import frozen, ranges, relations
from recourse_book.data.tables.columns import ColumnReader
from recourse_book.data.tables.dummies import find_dummies
from recourse_book.data.tables.notices import as_list, examples


def with_own_limits(
    data: Dataset, declared: Constraints, kinds: Collection[str], lift: Lift, reader: ColumnReader
) -> Dataset:
    """The data set with the `constraints` and `dummies` that it shows, and ordinary ranges.

    Args:
        data: A user's table.
        declared: Its owner's constraints, which win over what the table shows.
        kinds: The columns whose kind was given, which are no dummies.
        lift: The columns whose limits from the table are not wanted.
        reader: What read the table. Its notices get a sentence for each sort of limit.
    """
    features = []
    for feature in data.schema:
        feature = ranges.ordinary(feature, data.train[feature.name])
        if lift is not True and feature.name not in as_list(lift):
            feature = ranges.with_codes(feature, data, declared)
        features.append(feature)
    schema = Schema(features)
    data = replace(data, schema=schema)

    dummies, likely = find_dummies(data.features.drop(columns=list(kinds), errors="ignore"))
    groups = [*dummies.one_of, *dummies.at_most_one_of, *likely]
    protected, reasons = frozen.find_frozen(data, groups, reader.padded)
    ties = relations.find_ties(data, reasons, declared)
    found = Constraints(frozen=list(reasons), reasons=reasons, at_most_one_of=likely)
    found &= ranges.find_bounds(data, reasons, declared) & ties

    note = reader.notices.note
    if reasons:
        note(
            f"Advice leaves {examples(reasons, 20)} alone, unless lifted: protected attributes, "
            "codes and dates are frozen."
        )
    codes = {f.name: list(f.special_codes) for f in schema if f.special_codes}
    if codes:
        note(
            f"In {examples(codes, 20)}, {examples(sorted(set().union(*codes.values())), 10)} was "
            "read as a code, which advice neither proposes nor changes. If it is a quantity, name "
            "the column in lift."
        )
    wild = [f.name for f in schema if f.extremes]
    if wild:
        note(
            f"Values far outside the rest were kept in {examples(wild, 20)}, but set neither "
            "the scaling, the cost nor the bounds."
        )
    for group in groups:
        note(
            f"{examples(group)} were read as the dummies of one category, so advice never turns "
            "on two. If a column is a flag of its own, name it in kinds."
        )
    if ties.reasons:
        shown = listed(lines(ties, schema))
        note(f"Advice keeps to what nearly every row shows, unless lifted. {shown}")

    certain = Constraints(protected=protected)
    guesses = less(found, certain & declared, schema).without(lift, schema)
    data = replace(data, constraints=found & certain, dummies=dummies, guesses=guesses)
    return replace(data, constraints=data.limits(declared, lift))


def less(limits: Constraints, others: Constraints, schema: Schema) -> Constraints:
    """The limits, less those among `others`, of the sorts that can be guessed from a table."""
    kept: dict[str, Any] = {}
    for sort in ("frozen", "never_exceeds", "rules", "at_most_one_of"):
        kept[sort] = [one for one in getattr(limits, sort) if one not in getattr(others, sort)]
    for sort in ("derived", "steps"):
        theirs = getattr(others, sort).items()
        kept[sort] = dict(one for one in getattr(limits, sort).items() if one not in theirs)
    kept["bounds"] = dict(limits.bounds)
    # One end may be a guess, and the other the owner's.
    for name in limits.bounds.keys() & others.bounds:
        ends = zip(limits.bounds_of(schema[name]), others.bounds_of(schema[name]), strict=True)
        kept["bounds"][name] = [None if end == other else end for end, other in ends]
    return replace(limits, **kept)


def lines(limits: Constraints, schema: Schema) -> list[str]:
    """A few words for each limit."""
    return [f"{row.Feature}: {row.Rule}" for row in limits.describe(schema).itertuples()]


def listed(lines: list[str], most: int = 10) -> str:
    """The first few lines, as one sentence."""
    return "; ".join(lines[:most]) + ("; …" if len(lines) > most else ".")
