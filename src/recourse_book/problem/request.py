"""What was asked, in the data's own units: who, what may move, how far, and at what price."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from recourse_book.data.actions import Controls
from recourse_book.data.constraints import Constraints, Lift, in_turn
from recourse_book.data.dataset import Dataset
from recourse_book.data.formulas import Formula
from recourse_book.data.rounding import Rounding, rounding_of
from recourse_book.metrics import TOLERANCE
from recourse_book.models.classifier import Classifier
from recourse_book.problem import room
from recourse_book.problem.applicants import Order, or_default, ranks, sharing
from recourse_book.problem.causal import CausalModel
from recourse_book.problem.cost import Cost
from recourse_book.problem.rules import Rule, holding, read_rules

BY_APPLICANT = (
    *("numbers", "movable", "lowest", "highest", "rank", "dropped"),
    *("stuck", "weights", "scale", "step", "follower", "words", "max_changes"),
)


class Table(NamedTuple):
    """What an action does: the features `moved`, and their `changes` by applicant and amount."""

    moved: list[int]
    changes: np.ndarray


class Equation(NamedTuple):
    """A derived column or a knock-on effect, and the applicants to whom it `applies`.

    `rounding` is how the table stores a derived column, unless it keeps every digit.
    """

    effect: int
    causes: list[int]
    function: Callable[..., Any]
    applies: np.ndarray
    rounding: Rounding | None = None


@dataclass(frozen=True, eq=False)
class Request:
    """The arrays down to `max_changes` have a row an applicant. The rest is the same for all.

    Attributes:
        schema: The features, and then a column for each action, which starts at 0.
        numbers: The applicants.
        movable: What may change.
        lowest: The least value to which a feature may be changed.
        highest: The greatest. It is below `lowest` where no value is allowed.
        rank: A feature's place in the order, from 0, or the number of features if it has none.
        dropped: What left the order because it holds a special code or is missing.
        stuck: What holds a special code or is missing.
        weights: What a change of size 1 costs.
        scale: The change that has size 1.
        step: What a change is a multiple of; 0 where it may be any amount.
        follower: What takes no action of its own, but follows an action or a formula.
        words: The instruction for a change. It is empty for the plain one, and None where nobody
            has said that a person can make that change.
        max_changes: How many features may change.
        rules: What binds the final state.
        tables: What each action does, by its column.
        equations: What follows from other features, causes first.
        groups: The dummy columns that stand for one category, and whether one must be on.
        known_values: For some columns, the only values that the model can read.
        discrete: Which features hold whole numbers or levels.
        has_order: Whether the applicants gave an order.
        continuous: Whether this is the paper's setting.
        confidence: The probability that advice must exceed, besides being approved.
        leeway: The share by which any change may go further, and must still be approved.
        probes: At how many such points a search's margin looks.
    """

    schema: Controls
    numbers: np.ndarray
    movable: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    rank: np.ndarray
    dropped: np.ndarray
    stuck: np.ndarray
    weights: np.ndarray
    scale: np.ndarray
    step: np.ndarray
    follower: np.ndarray
    words: np.ndarray
    max_changes: np.ndarray
    rules: tuple[Rule, ...]
    tables: Mapping[int, Table]
    equations: tuple[Equation, ...]
    groups: Mapping[tuple[int, ...], bool]
    known_values: Mapping[int, np.ndarray]
    discrete: np.ndarray
    has_order: bool
    continuous: bool
    confidence: float
    leeway: float = 0.0
    probes: int = 12

    @property
    def ranked(self) -> np.ndarray:
        return self.rank < len(self.schema)

    @cached_property
    def hair(self) -> np.ndarray:
        """The change that is lost in rounding: a millionth of the range, and under half a step."""
        least = TOLERANCE * np.minimum(self.schema.scale, self.scale)
        return np.where(self.discrete, np.minimum(least, self.step / 2), least)

    @cached_property
    def follows(self) -> np.ndarray:
        """Which features an action or an equation moves."""
        moved = [j for table in self.tables.values() for j in table.moved]
        return np.isin(range(len(self.schema)), [*moved, *(e.effect for e in self.equations)])

    @cached_property
    def needs_settling(self) -> bool:
        """Whether what follows must be rounded, so that effects do not simply add."""
        moved = [j for table in self.tables.values() for j in table.moved]
        shared = [j for j in moved if moved.count(j) > 1 and self.schema.features[j].is_category]
        return bool(self.equations or shared or self.known_values.keys() & moved)

    @cached_property
    def reach(self) -> np.ndarray:
        """The least and the greatest value at which each feature might end."""
        now = np.nan_to_num(self.numbers)
        ends = np.where(self.movable, [self.lowest, self.highest], now)
        ends = np.stack([np.minimum(ends[0], now), np.maximum(ends[1], now)])
        for a, (moved, changes) in self.tables.items():
            possible = np.arange(changes.shape[1]) <= ends[1, :, a, None]
            changes = changes * possible[..., None]
            ends[:, :, moved] += [changes.min(axis=1), changes.max(axis=1)]
        for equation in self.equations:
            ends[:, equation.applies, equation.effect] = [[-np.inf], [np.inf]]
        return ends

    @cached_property
    def may_reach_a_code(self) -> bool:
        """Whether some feature could be brought onto a special code."""
        low, high = np.where(self.stuck | self.continuous, np.nan, self.reach)
        codes = ((j, code) for j, f in enumerate(self.schema) for code in f.special_codes)
        return any(((low[:, j] <= code) & (code <= high[:, j])).any() for j, code in codes)

    def slack(self, rule: Rule) -> np.ndarray:
        """The excess over a rule's limits that is no more than rounding, and that `act` removes."""
        parts = self.hair[:, None] * np.abs(rule.terms)
        return parts.min(axis=2, where=parts > 0, initial=np.inf) / 2

    def values_of(self, j: int) -> np.ndarray:
        """A feature's known values, or else its levels. Empty if it may hold any number."""
        return self.known_values.get(j, np.arange(float(len(self.schema.features[j].levels))))

    def take(self, rows: np.ndarray) -> Self:
        """The request of some of the applicants."""
        rules = (Rule(rule.terms, rule.limits[rows]) for rule in self.rules)
        binding = tuple(rule for rule in rules if (rule.limits < np.inf).all(axis=1).any())
        own = {name: getattr(self, name)[rows] for name in BY_APPLICANT}
        tables = {a: Table(moved, changes[rows]) for a, (moved, changes) in self.tables.items()}
        equations = tuple(e._replace(applies=e.applies[rows]) for e in self.equations)
        return replace(self, rules=binding, tables=tables, equations=equations, **own)


def make_request(
    model: Classifier,
    applicants: pd.DataFrame,
    order: Order = None,
    constraints: Constraints | Mapping[Any, Constraints] | None = None,
    cost: Cost | Mapping[Any, Cost] | None = None,
    *,
    lift: Lift | Mapping[Any, Lift] = (),
    continuous: bool = False,
    confidence: float = 0.0,
    leeway: float = 0.0,
    causal: CausalModel | None = None,
    within_order: bool = True,
    changes_categories: bool = True,
) -> Request:
    """Check the arguments of `find_recourse`, and work out each applicant's room to move."""
    data, labels = model.data, _labels(model, applicants)
    shared = [
        (rows, data.limits(or_default("constraints", own, Constraints()), lifted))
        for rows, own, lifted in sharing(labels, constraints=constraints, lift=lift)
    ]
    schema = Controls(data.schema, list({a: 0 for _, limits in shared for a in limits.actions}))
    numbers, d = _numbers(schema, applicants, continuous), len(schema)
    stuck = np.isnan(numbers) if continuous else np.isnan(numbers) | schema.holds_code(numbers)
    tables = _tables(schema, numbers, labels, continuous)
    for a, (moved, _) in tables.items():
        stuck[:, a] = stuck[:, moved].all(axis=1)

    movable, follower = np.zeros((2, *numbers.shape), dtype=bool)
    lowest, highest, step, weights, scale = np.zeros((5, *numbers.shape))
    rank, words = np.full(numbers.shape, d), np.full(numbers.shape, None)
    most, groups = np.full(len(numbers), d), {}
    for rows, limits in shared:
        limits.validate(data.schema)
        acts_for = {name: by[0] for name, by in limits.movers(data.schema).items() if len(by) == 1}
        for some, names in sharing(labels[rows], order=order) if order is not None else ():
            row = ranks(names if some else names or (), schema, acts_for)
            _require_free(limits, schema, row < d)
            rank[np.array(rows, dtype=int)[some]] = row
        for some, given in sharing(labels[rows], cost=cost):
            prices, own = or_default("cost", given, Cost()), np.array(rows, dtype=int)[some]
            weights[own] = prices.weights_for(schema, acts_for)
            scale[own] = prices.scale_for(schema, acts_for)
        movable[rows] = np.isin(schema.names, [f.name for f in limits.free(data.schema)])
        follower[rows] = np.isin(schema.names, limits.followers(data.schema))
        lowest[rows], highest[rows] = room.ends(limits, schema, numbers[rows], continuous)
        steps = {acts_for[n]: step for n, step in limits.steps.items() if n in acts_for}
        step[rows] = [(steps | dict(limits.steps)).get(name, 0) for name in schema.names]
        words[rows], most[rows] = _words(limits, schema), min(limits.max_changes or d, d)
        for names in (*limits.one_of, *limits.at_most_one_of):
            groups[tuple(map(schema.position, names))] = names in limits.one_of

    movable &= ~stuck & (changes_categories | ~schema.unordered)
    for a, (_, changes) in tables.items():
        movable[:, a] &= changes.any(axis=(1, 2))
    if order is not None and within_order:
        movable &= rank < d
    words[(rank < d) & pd.isna(words)] = ""  # an order says what its applicant is willing to do
    if continuous:  # a fraction of an account is nothing to instruct anybody in
        words[:, : len(data.schema)] = None
    dummy = np.isin(range(d), [j for group in groups for j in group])
    lowest[:, dummy] = lowest[:, dummy].clip(min=0)
    highest[:, dummy] = highest[:, dummy].clip(max=1)
    discrete = dummy | [f.is_category or (f.kind == "whole" and not continuous) for f in schema]
    discrete[list(tables)] = True
    causal = or_default("causal", causal, CausalModel({}))
    causal.validate(data.schema, np.flatnonzero(dummy).tolist())
    rules = read_rules(shared, schema, numbers, stuck, discrete)
    kept = np.where(stuck, d, rank)
    places = np.argsort(np.argsort(kept, axis=1, kind="stable"), axis=1)
    request = Request(
        schema=schema,
        numbers=numbers,
        movable=movable & (lowest <= highest),
        lowest=lowest,
        highest=highest,
        rank=np.where(kept < d, places, d),
        dropped=(rank < d) & stuck,
        stuck=stuck,
        weights=weights,
        scale=scale,
        step=np.where((step > 0) & ~follower, step, discrete),
        follower=follower,
        words=words,
        max_changes=most,
        rules=(*rules, *holding(numbers, follower & ~stuck, lowest, highest)),
        tables=tables,
        equations=_equations(shared, causal, schema, stuck, None if continuous else data),
        groups=groups,
        known_values=model.known_values,
        discrete=discrete,
        has_order=order is not None,
        continuous=continuous,
        confidence=confidence,
        leeway=leeway,
    )
    return room.on_steps(room.within_rules(request))


def _labels(model: Classifier, applicants: pd.DataFrame) -> pd.Index:
    if not isinstance(applicants, pd.DataFrame):
        model.data.schema.to_numbers(applicants)  # which says what to pass in its place
    if applicants.index.has_duplicates:
        label = applicants.index[applicants.index.duplicated()].tolist()[0]
        raise ValueError(
            f"Duplicate applicant label {label!r}. Give each row its own, for instance with "
            "applicants.reset_index(drop=True)."
        )
    return applicants.index


def _numbers(schema: Controls, applicants: pd.DataFrame, continuous: bool) -> np.ndarray:
    numbers = np.ascontiguousarray(schema.to_numbers(applicants))
    whole = np.array([f.kind == "whole" and not continuous for f in schema])
    for j in np.flatnonzero(whole & (numbers % 1 > 0).any(axis=0)):
        raise ValueError(
            f"{schema.names[j]!r} holds whole numbers, but an applicant has a fraction. Round it, "
            "or load the table with that column's kind set to 'real'."
        )
    return numbers


def _tables(
    schema: Controls, numbers: np.ndarray, labels: pd.Index, continuous: bool
) -> dict[int, Table]:
    tables = {}
    for a, action in enumerate(schema.actions, start=len(schema.table)):
        moved = list(map(schema.position, action.moves(schema.table)))
        changes = action.tabulate(schema.table, schema.features_of(numbers), labels)
        whole = [schema.features[j].kind == "whole" and not continuous for j in moved]
        tables[a] = Table(moved, np.where(whole, np.rint(changes), changes))
    return tables


def _equations(
    shared: list[tuple[list[int], Constraints]],
    causal: CausalModel,
    schema: Controls,
    stuck: np.ndarray,
    stored: Dataset | None,
) -> tuple[Equation, ...]:
    found: dict[tuple[str, str], Equation] = {}
    for effect, (causes, function) in causal.equations.items():
        j, *columns = map(schema.position, (effect, *causes))
        found[effect, ""] = Equation(j, columns, function, ~stuck[:, j])
    for rows, limits in shared:
        for effect, text in limits.derived.items():
            if effect not in causal.equations:
                formula, nobody = Formula(text), np.zeros(len(stuck), dtype=bool)
                j, *columns = map(schema.position, (effect, *formula.names))
                rounding = rounding_of(stored, effect, text) if stored else None
                equation = Equation(j, columns, formula, nobody, rounding)
                equation = found.setdefault((effect, text), equation)
                equation.applies[rows] = ~stuck[rows][:, [j, *columns]].any(axis=1)
    graph: dict[str, list[str]] = {}
    for (effect, _), equation in found.items():
        graph.setdefault(effect, []).extend(schema.names[j] for j in equation.causes)
    turns = [name for name in in_turn(graph) if not schema[name].is_constant]
    return tuple(found[key] for name in turns for key in found if key[0] == name)


def _words(limits: Constraints, schema: Controls) -> list[str | None]:
    declared = dict.fromkeys([*limits.increase_only, *limits.decrease_only, *limits.max_change], "")
    declared |= {action.name: action.says for action in limits.actions} | dict(limits.says)
    return [declared.get(name) for name in schema.names]


def _require_free(limits: Constraints, schema: Controls, listed: np.ndarray) -> None:
    movers = limits.movers(schema.table)
    for name in (name for name, is_listed in zip(schema.names, listed, strict=True) if is_listed):
        if name in limits.frozen:
            why = f"is frozen. {limits.reasons.get(name, '')}"
        elif name in limits.derived or name in movers:
            why = f"only follows from {limits.derived.get(name) or movers[name]!r}."
        else:
            continue
        raise ValueError(
            f"{name!r} is in the order, but it {why.strip()} Take it out of the order, or if that "
            f"limit is the data set's, pass lift={[name]}."
        )
