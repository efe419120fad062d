"""From a method's candidates to answers: check them all, and keep each applicant's best."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recourse_book.advice.padding import find_padding
from recourse_book.advice.rounding import round_amounts
from recourse_book.methods import Method
from recourse_book.problem import Candidates, Problem
from recourse_book.problem.check import check, score
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request

VALID = ["row", "stage", "trial", "cost", "ups", "changed"]


@dataclass(frozen=True)
class Answers:
    """A method's outcome. Applicants are known by their rows among all of them.

    Attributes:
        who: Each answer's applicant, in rising order. Each one's best comes first.
        acted: For each answer, each value plus its own action.
        padding: Which of those changes only keep the order.
        probability: What the model gives each answer.
        valid: The scores of every candidate that passed the check.
        asked: How many answers each applicant was meant to get.
        gaps: By applicant, as in `Candidates`.
        causes: The same.
    """

    who: np.ndarray
    acted: np.ndarray
    padding: np.ndarray
    probability: np.ndarray
    valid: pd.DataFrame
    asked: int
    gaps: dict[int, float]
    causes: dict[int, str]


def select(problem: Problem, candidates: Candidates, rows: np.ndarray, method: Method) -> Answers:
    """Check and score the candidates of one batch, and keep the best distinct ones."""
    plans = problem.plans(candidates.moves, candidates.who)
    who = plans.who
    passed, probability = check(problem.model, plans)
    least, most = candidates.window
    ok = np.flatnonzero(passed & (least <= probability) & (probability <= most))
    valid = pd.DataFrame(score(plans[ok]), index=ok)
    valid["row"] = rows[who[ok]]
    valid["stage"] = 1 if candidates.stage is None else candidates.stage.numpy()[ok]
    valid["trial"] = 0 if candidates.trial is None else candidates.trial.numpy()[ok]
    valid = valid[~(valid["violations"] > candidates.max_violations)]

    ok = valid.index.to_numpy()
    merit = [valid["cost"], -valid["ups"].fillna(0)]
    if candidates.priority is not None:
        merit.append(candidates.priority.numpy()[ok])
    best_first = ok[np.lexsort([*merit, who[ok]])]
    if candidates.keep > 1:
        rows_and_values = np.column_stack([who[best_first], plans.acted[best_first]])
        best_first = best_first[~pd.DataFrame(rows_and_values).duplicated()]
    place = pd.Series(best_first).groupby(who[best_first]).cumcount().to_numpy()
    kept = best_first[place < candidates.keep]

    answers = _rounded(problem, plans[kept], method.rounding, candidates.window)
    if (np.abs(answers.acted - plans.acted[kept]) > 0).any():
        probability[kept] = check(problem.model, answers)[1]
        valid.update(pd.DataFrame(score(answers), index=kept))
    padding = np.zeros(answers.acted.shape, dtype=bool)
    if method.pads and problem.has_order:
        padding = find_padding(problem.model, answers)
        if problem.request.goal.leeway:  # a change that gives the others their room is needed
            from recourse_book.advice.ranges import has_leeway

            padding &= has_leeway(problem, answers.without(padding))[:, None]
    # A proof is about the solver's own answer, so it lapses if that failed the check.
    failed = set(who.tolist()) - set(who[kept].tolist()) if candidates.gaps else set()
    return Answers(
        who=rows[who[kept]],
        acted=answers.acted,
        padding=padding,
        probability=probability[kept],
        valid=valid[VALID].astype(dict.fromkeys(["row", "stage", "trial", "changed"], "int32")),
        asked=candidates.keep,
        gaps={int(rows[i]): gap for i, gap in candidates.gaps.items() if i not in failed},
        causes={int(rows[i]): cause for i, cause in candidates.causes.items()},
    )


def _rounded(
    problem: Problem, plans: Plans, allowance: float, window: tuple[float, float]
) -> Plans:
    """The plans with round amounts, unless that costs one its leeway."""
    plain = round_amounts(problem.model, plans, allowance, window)
    if not problem.request.goal.leeway:
        return plain
    from recourse_book.advice.ranges import has_leeway  # it loads the solver

    spoilt = (np.abs(plain.acted - plans.acted) > 0).any(axis=1)
    spoilt[spoilt] = ~has_leeway(problem, plain[spoilt])
    return Plans(plans.request, plans.who, np.where(spoilt[:, None], plans.acted, plain.acted))


def join(batches: list[Answers], d: int) -> Answers:
    """The answers of several batches, or of none, as one."""
    valid = [batch.valid for batch in batches] or [pd.DataFrame(columns=VALID, dtype=float)]
    return Answers(
        who=np.concatenate([np.empty(0, int), *(batch.who for batch in batches)]),
        acted=np.vstack([np.empty((0, d)), *(batch.acted for batch in batches)]),
        padding=np.vstack([np.empty((0, d), bool), *(batch.padding for batch in batches)]),
        probability=np.concatenate([[], *(batch.probability for batch in batches)]),
        valid=pd.concat(valid, ignore_index=True),
        asked=batches[0].asked if batches else 1,
        gaps={row: gap for batch in batches for row, gap in batch.gaps.items()},
        causes={row: cause for batch in batches for row, cause in batch.causes.items()},
    )


def amended(old: Answers, new: Answers, rows: np.ndarray) -> Answers:
    """The old outcome, but for these applicants, who get the new."""
    both = join([old, new], old.acted.shape[1])
    kept = np.flatnonzero(np.append(~np.isin(old.who, rows), np.isin(new.who, rows)))
    kept = kept[both.who[kept].argsort(kind="stable")]
    changes = {
        name: getattr(both, name)[kept] for name in ("who", "acted", "padding", "probability")
    }
    for name in ("gaps", "causes"):
        changes[name] = {row: x for row, x in getattr(old, name).items() if row not in rows}
        changes[name] |= {row: x for row, x in getattr(new, name).items() if row in rows}
    return replace(both, **changes) if len(rows) else old


def summarise(
    request: Request, answers: Answers, before: np.ndarray, favoured: np.ndarray
) -> pd.DataFrame:
    """`Result.summary`, from each applicant's probability and whether they need no advice."""
    best = pd.DataFrame(score(Plans(request, answers.who, answers.acted)), answers.who)
    best = best.assign(probability_after=answers.probability, padding=answers.padding.sum(axis=1))
    best = best[~best.index.duplicated()].reindex(range(len(before))).astype(float)
    gap = pd.Series(answers.gaps, dtype=float).reindex(best.index)
    found, proved = best["cost"].notna(), gap == 0
    status = np.select(
        [np.isnan(before), favoured, found & proved, found, proved],
        ["not_scored", "already_favourable", "optimal", "found", "infeasible"],
        "not_found",
    )
    names = np.array(request.schema.names, dtype=object)
    return pd.DataFrame(
        {
            "status": status,
            **{name: best[name] for name in ("cost", "ups", "changed")},
            "probability_before": before,
            **{name: best[name] for name in ("probability_after", "violations", "padding")},
            "answers": np.bincount(answers.who, minlength=len(before)),
            "gap": gap,
            "dropped": [", ".join(names[row]) for row in request.prices.dropped],
            "cause": [answers.causes.get(row, "") for row in best.index],
        }
    )
