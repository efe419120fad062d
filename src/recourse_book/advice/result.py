"""What `find_recourse` returns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recourse_book import metrics
from recourse_book.advice.answers import VALID, Answers
from recourse_book.data.constraints import Constraints
from recourse_book.models.classifier import Classifier, listed
from recourse_book.problem.check import check
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_count

if TYPE_CHECKING:  # words, reasons and the solver load on use
    from recourse_book.advice.reasons import Explainer
    from recourse_book.advice.words.record import Answer, Record
    from recourse_book.advice.words.wording import Wording

APPLICANTS_SHOWN = 5
MOST_REASONS = 4
SLIGHT = 0.1  # a letter leaves out a reason with less than this share of the first one's points
SET_MEASURES = ["validity", "proximity", "sparsity", "diversity", "plausibility"]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Advice for a group of applicants. In a notebook it shows itself.

    Attributes:
        summary: A row an applicant, about their best answer. `status` is `found`, `optimal`
            (proved cheapest), `not_found`, `infeasible` (proved impossible), `already_favourable`
            or `not_scored`; only the first two have an answer. The other columns are `cost`,
            `ups`, `changed`, `probability_before`, `probability_after`, `violations`, `padding`
            (a count), `answers` (how many), `gap` (of `exact`: the share of the cost that it has
            not proved necessary), `dropped` (features that left the order because they hold
            a special code or are missing), and `cause` (why a score, proof or margin is lacking).
        method: The method's name.
        model: The model that judged the answers.
        request: What was asked, as numbers.
        caution: Under `survival=`, how many standard deviations the retrained models must have to
            spare; infinite if no number was enough. The summary then has each one's `survival`.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> result = rb.find_recourse(model, people, "exact")
        >>> result.summary["status"].tolist()
        ['optimal', 'optimal', 'optimal']
        >>> "This is no promise" in result.letter(people.index[0])
        True
    """

    summary: pd.DataFrame
    method: str
    model: Classifier
    request: Request
    _answers: Answers
    caution: float | None = None
    _constraints: Constraints | Mapping[Any, Constraints] | None = None
    _given: pd.DataFrame | None = None

    @property
    def confidence(self) -> float:
        """The probability that the answers exceed: the model's cut-off, or more."""
        return max(self.request.goal.confidence, self.model.cutoff)

    @property
    def asked(self) -> int:
        """How many answers each applicant was meant to get."""
        return self._answers.asked

    @cached_property
    def plans(self) -> Plans:
        """The answers as numbers, with what was asked."""
        return Plans(self.request, self._answers.who, self._answers.acted)

    @cached_property
    def applicants(self) -> pd.DataFrame:
        """The applicants as they were."""
        return self._values(self.request.before, self.summary.index)

    @cached_property
    def orders(self) -> dict[Any, list[str]] | None:
        """Each applicant's order without its dropped features, or None."""
        prices = self.request.prices
        names = np.array(self.request.schema.names, dtype=object)
        by_rank = zip(prices.rank.argsort(axis=1), prices.ranked.sum(axis=1), strict=True)
        orders = [names[columns[:length]].tolist() for columns, length in by_rank]
        return dict(zip(self.summary.index, orders, strict=True)) if prices.has_order else None

    @cached_property
    def counterfactuals(self) -> pd.DataFrame:
        """The valid answers' final states, in the data's units and types, indexed by applicant.

        A label repeats where there are several, with the best first.
        """
        return self._values(self.plans.after, self.summary.index[self.plans.who])

    @cached_property
    def actions(self) -> pd.DataFrame:
        """What the person does: a row an answer, a column a feature, and one for each `Action`.

        It is a signed amount in the data's units or in levels, 1 for a new unordered category, or
        0. `follow` leads from it to `counterfactuals`.
        """
        schema, acted = self.request.schema, self.plans.acted
        table = self._difference(self.plans.before, acted)
        levels: dict[str, dict[str, list[float]]] = {schema.names[j]: {} for j in schema.one_hots}
        for name, noted in levels.items() if table[list(levels)].any(axis=None) else ():
            for label, level in zip(table.index, acted[:, schema.position(name)], strict=True):
                noted.setdefault(str(label), []).append(float(level))
        if self.request.effects.equations or any(
            levels.values()
        ):  # what `follow` cannot otherwise know
            follows = [schema.names[equation.effect] for equation in self.request.effects.equations]
            table.attrs = {"levels": levels, "follows": follows}
        return table

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Like `actions`: the rest of each change, which only follows."""
        return self._difference(self.plans.acted, self.plans.after)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """Like `actions`: each one as |Δ| ÷ its scale, by default the range."""
        return self._by_answer(self.plans.sizes)

    @cached_property
    def padding(self) -> pd.DataFrame:
        """Like `actions`: True where a change is there only to keep the order.

        All of a row's marked changes can be left out, and it stays valid.
        """
        return self._by_answer(self._answers.padding)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """Every valid candidate's `applicant`, `stage`, `trial`, `cost`, `ups` and `changed`."""
        valid = self._answers.valid
        labels = self.summary.index.to_flat_index()[valid["row"].to_numpy(dtype=int)]
        return valid.assign(row=labels).rename(columns={"row": "applicant"})

    def changes(self, applicant: Any, answer: int = 0) -> pd.DataFrame:
        """One answer's changed features, most preferred first; empty if there is no advice.

        The index is the name of a feature or action; the columns are `label`, `before`, `after`,
        `size` and `padding`. Where changes have effects, `action` and `effect` are added, and last
        comes what only follows.
        """
        rows = self._tidy.loc[self._rows(applicant, answer)[:1]]
        table = rows.set_index("feature").rename_axis(None)
        return table.drop(columns=["applicant", "answer", "cost"])

    def to_frame(self) -> pd.DataFrame:
        """A tidy table with a row a change, each answer's most preferred first.

        The columns are `applicant`, `answer` (from 0), `feature`, `label`, `before`, `after`,
        `size`, `cost` and `padding`. An applicant with no advice has no row: see `summary`. Where
        changes have effects, so are `action` and `effect`, with rows for what only follows.
        """
        return self._tidy.reset_index(drop=True).infer_objects()

    def sentences(
        self,
        applicant: Any,
        answer: int = 0,
        *,
        ranges: bool = True,
        wording: "Wording | None" = None,
    ) -> list[str]:
        """One answer in plain words; or why there is none.

        An instruction is given for an `Action`, and for a feature that is in the order or has a
        direction, a `max_change` or a `says`. Of the rest it says what the model would approve. The
        best answer also says how much more would do, unless `ranges` is False: "or more" only
        where the model approves every such value. `wording` is as for `letter`.
        """
        from recourse_book.advice.words.sentences import WITHOUT_ADVICE, sentences

        rows = self._rows(applicant, answer)
        record = self._outline(applicant)
        if not rows:
            return [WITHOUT_ADVICE[record.summary["status"]]]
        return sentences(record, self._answer(rows[0], wording, ranges and not answer))

    def ranges(self) -> pd.DataFrame:
        """How much more would also do: a row for each change of each applicant's best answer.

        The columns are `applicant`, `feature`, `low`, `high` and `proved`. The ends are final
        values, or an `Action`'s amounts, and the answer lies at one of them. Every allowed
        combination between them is approved, and no range can be made longer. `proved` is False
        where the model could only be sampled. For a real number, the end is within a thousandth
        of its room.
        """
        from recourse_book.advice.ranges import widest_box

        rows, schema = [], self.request.schema
        for i in progress(np.unique(self._answers.who).tolist(), "Ranges"):
            request = self.request.take(np.array([i]))
            acted = self._answers.acted[self._answers.who.searchsorted(i)]
            far, proved = widest_box(self.model, request, acted)
            ends = np.sort([acted, far], axis=0)
            low, high = schema.to_exact_frame(ends).astype(object).to_numpy()
            changed = np.flatnonzero(np.abs(acted - request.before[0]) > 0)
            for j in changed[request.prices.rank[0, changed].argsort(kind="stable")]:
                rows.append((self.summary.index[i], schema.names[j], low[j], high[j], proved))
        return pd.DataFrame(rows, columns=["applicant", "feature", "low", "high", "proved"])

    def letter(
        self,
        applicant: Any,
        template: str | Path | None = None,
        *,
        wording: "Wording | None" = None,
        lender: Mapping[str, str] | None = None,
        recipient: Sequence[str] = (),
        date: str = "",
        lawful: Collection[str] = (),
    ) -> str:
        """The decision, its reasons and what the applicant can do, as Markdown.

        A letter that must not be sent opens with the causes that `held` gives.

        Args:
            applicant: Their label.
            template: Your own Jinja template, as its text or its `Path`. The book's chapter on
                advising lists what it can say.
            wording: By column: a `format` such as `"£{:,.0f}"`, a reason's `code`, and its text
                for `high`, `low`, `missing`, or a label or number. A text may hold `{value}`.
            lender: Your `name`, `address`, `contact`, legal `notice`, and when to `reapply`.
            recipient: The columns of the applicants' frame that make up a name and address.
            date: The letter's date, by default today's.
            lawful: The protected attributes that you may give as a reason.
        """
        from recourse_book.advice.words.letters import facts, identifies, write

        record = self.letter_record(applicant, wording)
        given = self.applicants if self._given is None else self._given
        [row] = given.loc[[applicant]].to_dict("records")
        is_identified = identifies(self.summary.index)
        return write(facts(record, row, is_identified, lender, recipient, date, lawful), template)

    def held(
        self, applicant: Any, *, wording: "Wording | None" = None, lawful: Collection[str] = ()
    ) -> list[str]:
        """Why this applicant's letter must not be sent: a sentence a cause, or none.

        It is held if it names a column that has no plain name; gives a protected attribute that
        is not `lawful` as a reason; has a reason or a step that runs against `better`, or a step
        that contradicts a reason; advises a change that nobody has declared possible; or has to
        say that one step more would be refused.
        """
        from recourse_book.advice.words.holding import holds

        return list(map(str, holds(self.letter_record(applicant, wording), lawful)))

    def record(self, applicant: Any) -> "Record":
        """One applicant and all their answers, as the plain record from which words are made."""
        answers = [self._answer(row, None, ranges=False) for row in self._rows(applicant)]
        return self._outline(applicant)._replace(answers=answers)

    def letter_record(self, applicant: Any, wording: "Wording | None" = None) -> "Record":
        """The record for a letter: the reasons, and the best answer with ranges and no padding."""
        from recourse_book.advice.words.wording import read_wording

        rows = self._rows(applicant)
        record = self._outline(applicant)
        words = read_wording(self.model.data.name, self.request.schema, wording)
        i = self.summary.index.get_loc(applicant)
        person = self.request.schema.features_of(self.request.before[i])
        status = record.summary["status"]
        # The model's verdict decides, whatever margin the advice was asked for.
        is_careful = self.request.goal.confidence > 0
        if status == "already_favourable" or (
            is_careful and self.model.approves_numbers(person[None])[0]
        ):
            return record._replace(summary={**record.summary, "status": "already_favourable"})
        call = self._constraints
        call = (call.get(applicant) if isinstance(call, Mapping) else call) or Constraints()
        own = self.model.data.constraints
        protected = {*own.protected, *call.protected}
        if status == "not_scored":
            absent = compress(self.model.data.schema, np.isnan(person))
            return record._replace(missing=[f for f in absent if f.name not in protected])
        reasons = list(islice(self._explainer.reasons(person, words), MOST_REASONS))
        has_margin = self.request.goal.leeway or self.confidence > self.model.cutoff
        return record._replace(
            answers=[self._answer(row, wording, ranges=True, is_bare=True) for row in rows[:1]],
            reasons=[reason for reason in reasons if reason.points >= SLIGHT * reasons[0].points],
            missing=self._explainer.worth_supplying(person, protected),
            is_proved=status == "infeasible" and not has_margin and self.caution is None,
            protected=protected,
            better={**own.better, **call.better},
        )

    def repriced(self, rows: np.ndarray, weights: np.ndarray, label: pd.Index) -> "Result":
        """One of the answers, or none, as the result for an applicant with these weights."""
        old = self._answers
        copy = old.who[rows] if len(rows) else np.array([0])
        request = self.request.take(copy)
        request = replace(request, prices=replace(request.prices, weights=weights[None]))
        summary = self.summary.iloc[copy].set_axis(label)
        if len(rows):  # a proof was about the old weights
            cost = self.sizes.to_numpy()[rows] @ weights
            summary = summary.assign(cost=cost, status="found", gap=np.nan, answers=1)
        own = {name: getattr(old, name)[rows] for name in ("acted", "padding", "probability")}
        valid = summary[: len(rows)].assign(row=0, stage=1, trial=0)[VALID]
        answers = replace(old, **own, who=0 * rows, valid=valid, asked=1)
        return replace(self, summary=summary, request=request, _answers=answers, _given=None)

    def _outline(self, applicant: Any) -> "Record":
        """An applicant's record, with no answer or reason yet."""
        from recourse_book.advice.words.record import Record

        model = self.model
        i = self.summary.index.get_loc(applicant)
        summary = self.summary.iloc[i].to_dict()
        record = Record(
            applicant,
            summary,
            order=self.orders[applicant] if self.orders else None,
            dropped=list(compress(self.request.schema, self.request.prices.dropped[i])),
            has_actions=bool(self.request.schema.actions),
        )
        if summary["status"] == "not_scored":
            return record
        return record._replace(
            score=model.in_words(summary["probability_before"]),
            cutoff=model.in_words(model.cutoff),
            in_points=model.points is not None,
        )

    def _answer(
        self, row: int, wording: "Wording | None", ranges: bool, is_bare: bool = False
    ) -> "Answer":
        """One of all the answers. A bare one lacks the changes that only keep the order."""
        from recourse_book.advice.recording import record_answer
        from recourse_book.advice.words.wording import read_wording

        words = read_wording(self.model.data.name, self.request.schema, wording)
        ranges = ranges and not self.request.room.continuous
        request = (self._unlimited if ranges else self.request).take(self._answers.who[[row]])
        padding = self._answers.padding[row]
        acted = np.where(padding & is_bare, request.before[0], self._answers.acted[row])
        probability = self._answers.probability[row]
        if is_bare and padding.any():
            probability = check(self.model, Plans(request, np.array([0]), acted[None]))[1][0]
        return record_answer(self.model, request, acted, padding, probability, words, ranges)

    @cached_property
    def _unlimited(self) -> Request:
        from recourse_book.advice.literal import unlimited

        return unlimited(self.request, self.summary.index)

    @cached_property
    def _explainer(self) -> "Explainer":
        from recourse_book.advice.reasons import Explainer

        return Explainer(self.model, self.request.room.groups)

    def metrics(self) -> pd.DataFrame:
        """A row for each applicant who needed advice: the measures of their set of answers.

        The columns are `validity`, `proximity`, `sparsity`, `diversity` and `plausibility`, the
        last being the distance to the nearest training row with a favourable outcome.
        """
        data, rows = self.model.data, []
        real = data.schema.to_numbers(data.train[data.labels.loc[data.train.index]])
        needy = np.flatnonzero(~self.summary["status"].isin(["already_favourable", "not_scored"]))
        for i in needy:
            own = slice(*self._answers.who.searchsorted([i, i + 1]))
            ends = self.plans.after[own, : len(data.schema)]
            sizes = self.plans.sizes[own]
            scale = self.request.prices.scale[i, : len(data.schema)]
            apart, from_real = (
                data.schema.changes(ends[:, None], others, scale).sum(axis=2)
                for others in (ends, real)
            )
            shape = metrics.proximity(sizes), metrics.sparsity(sizes), metrics.diversity(apart)
            rows.append((len(ends) / self.asked, *shape, metrics.plausibility(from_real)))
        return pd.DataFrame(rows, self.summary.index[needy], SET_MEASURES, dtype=float)

    def survival(self, retrained: Iterable[Classifier]) -> pd.Series:
        """By applicant, the share of these models that approve the best answer; NaN without one."""
        best = self.counterfactuals[~self.counterfactuals.index.duplicated()]
        share = np.full(len(self.summary), np.nan)
        votes = [other.approves(best) for other in listed(retrained)]
        share[self.summary["answers"] > 0] = np.mean(votes, axis=0)
        return pd.Series(share, self.summary.index, name="survival")

    def _rows(self, applicant: Any, answer: int = 0) -> range:
        """Where an applicant's answers lie among them all, from this one on."""
        if applicant not in self.summary.index:
            raise ValueError(f"There is no applicant {applicant!r} in this result.")
        i = self.summary.index.get_loc(applicant)
        first, end = self._answers.who.searchsorted([i, i + 1])
        require_count(f"For applicant {applicant!r}, answer", answer, 0, max(end - first - 1, 0))
        return range(first + answer, end)

    @cached_property
    def _tidy(self) -> pd.DataFrame:
        """`to_frame`, indexed by the answer's position."""
        request, who, sizes = self.request, self.plans.who, self.plans.sizes
        row, j = np.nonzero((sizes != 0) | (self.effects.to_numpy() != 0))
        in_turn = np.lexsort([request.prices.rank[who[row], j], sizes[row, j] == 0, row])
        row, j = row[in_turn], j[in_turn]
        frames = (
            request.schema.to_frame(end, continuous=request.room.continuous)
            for end in (self.plans.before, self.plans.after)
        )
        before, after = (frame.astype(object).to_numpy()[row, j] for frame in frames)
        columns = {
            "applicant": self.summary.index.to_flat_index()[who[row]],
            "answer": row - who.searchsorted(who[row]),
            "feature": np.array(request.schema.names, dtype=object)[j],
            "label": np.array([feature.label for feature in request.schema], dtype=object)[j],
            "before": pd.Series(before, row, dtype=object),
            "after": pd.Series(after, row, dtype=object),
            "size": sizes[row, j],
            "cost": sizes[row, j] * request.prices.weights[who[row], j],
            "padding": self._answers.padding[row, j],
        }
        if request.effects.follows.any():
            columns["action"] = self.actions.to_numpy()[row, j]
            columns["effect"] = self.effects.to_numpy()[row, j]
        return pd.DataFrame(columns, row)

    def _values(self, numbers: np.ndarray, index: pd.Index) -> pd.DataFrame:
        schema, continuous = self.request.schema, self.request.room.continuous
        return schema.table.to_frame(schema.features_of(numbers), index, continuous=continuous)

    def _by_answer(self, values: np.ndarray) -> pd.DataFrame:
        labels = self.summary.index[self._answers.who]
        return pd.DataFrame(values, labels, self.request.schema.names)

    def _difference(self, start: np.ndarray, end: np.ndarray) -> pd.DataFrame:
        amounts = np.nan_to_num(end - start)
        return self._by_answer(np.where(self.request.schema.unordered, amounts != 0, amounts))

    def _repr_html_(self) -> str:
        from recourse_book.advice.words.as_html import to_html

        records = map(self.record, self.summary.index[:APPLICANTS_SHOWN])
        return to_html(records, self.method, self.asked, len(self.summary) - APPLICANTS_SHOWN)

    def __repr__(self) -> str:
        counts = self.summary["status"].value_counts().items()
        return f"<Result of {self.method}: {', '.join(f'{n} {s}' for s, n in counts) or 'empty'}>"
