"""`exact` and `sampling` against treecf's exact and genetic back ends, on LightGBM's 100 trees.

Both sides start from the fitted model, with the same applicants, cost and constraints, and at most
a minute an applicant. treecf also stops at its default number of nodes. It has no actions, so
HELOC's own limits give way to directions and pairs, which both sides can express.
"""

import warnings
from dataclasses import replace

import numpy as np
import treecf
from lightgbm import LGBMClassifier
from treecf.ir.parsers import parse_model

import recourse_book as rb
from recourse_book.problem.request import make_request
from speed.common import timed

SECONDS = 60.0
SAME = 1e-4  # two costs are one optimum within this share
LIMITS = rb.Constraints(
    frozen=[
        *("ExternalRiskEstimate", "MSinceOldestTradeOpen", "AverageMInFile", "MaxDelqEver"),
        *("NumTrades60Ever2DerogPubRec", "NumTrades90Ever2DerogPubRec", "MaxDelq2PublicRecLast12M"),
    ],
    increase_only=[
        *("MSinceMostRecentTradeOpen", "MSinceMostRecentDelq", "MSinceMostRecentInqexcl7days"),
        *("NumSatisfactoryTrades", "PercentTradesNeverDelq", "NumTotalTrades"),
    ],
    decrease_only=[
        *("NumTradesOpeninLast12M", "NumInqLast6M", "NumInqLast6Mexcl7days"),
        *("NetFractionRevolvingBurden", "NetFractionInstallBurden", "PercentTradesWBalance"),
        *("NumRevolvingTradesWBalance", "NumInstallTradesWBalance"),
        "NumBank2NatlTradesWHighUtilization",
    ],
    never_exceeds=[
        ("NumInqLast6Mexcl7days", "NumInqLast6M"),
        ("NumSatisfactoryTrades", "NumTotalTrades"),
    ],
)


def measure(_, quick):
    warnings.simplefilter("ignore")
    return [_contest(seed, 3 if quick else 50) for seed in range(1 if quick else 3)]


def _contest(seed, n):
    data = replace(rb.load_heloc(seed=seed), constraints=LIMITS)
    estimator = LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)
    estimator.fit(data.train, data.labels.loc[data.train.index])
    wrapped = rb.Classifier.from_sklearn(estimator, data)
    people = wrapped.rejected(data.test).head(n)
    request = make_request(wrapped, people)

    def ours(method):
        model = rb.Classifier.from_sklearn(estimator, data)
        summary = rb.find_recourse(model, people, method, seed=seed).summary
        return summary["cost"].to_numpy(), summary["gap"].to_numpy() == 0

    runs = {
        "ours": timed(lambda: ours("exact")),
        "treecf": timed(lambda: _treecf(estimator, request, "exact", seed)),
        "sampling": timed(lambda: ours("sampling")),
        "genetic": timed(lambda: _treecf(estimator, request, "genetic", seed)),
    }
    (least, we_proved), (theirs, they_proved) = runs["ours"][0], runs["treecf"][0]
    # treecf cannot say "may not get worse" of a relation that an applicant already breaks.
    kept = [np.isin(rule.limits[:, 0], [0, np.inf]) for rule in request.room.rules]
    comparable = we_proved & they_proved & np.all(kept, axis=0)
    agree = np.isclose(least, theirs, rtol=SAME, atol=0, equal_nan=True)
    figures = {"seed": seed, "applicants": n, "comparable": int(comparable.sum())}
    figures["same_optimum"] = int((comparable & agree).sum())
    for name, ((cost, proved), seconds) in runs.items():
        excess = (cost / least)[we_proved]
        figures[name] = seconds | {
            "advised": int(np.isfinite(cost).sum()),
            "proved": int(proved.sum()),
            "median_excess": float(np.nanmedian(excess)),
            "worst_excess": float(np.nanmax(excess)),
        }
    return figures


def _treecf(estimator, request, backend, seed):
    trees, names, answers = parse_model(estimator, None), request.schema.names, []
    for i, row in enumerate(request.before):
        low, high = (
            np.minimum(request.room.lowest[i], row),
            np.maximum(request.room.highest[i], row),
        )
        rules = [
            treecf.Range(name, low[j], high[j])
            if request.room.movable[i, j]
            else treecf.Freeze(name)
            for j, name in enumerate(names)
        ]
        for terms, limits, _ in request.room.rules:
            sides = {name: term for name, term in zip(names, terms[0], strict=True) if term}
            rules += [treecf.Linear(sides, "<=", 0)] * int(limits[i, 0] == 0)
        explainer = treecf.Explainer(
            trees,
            constraints=rules,
            normalizers=request.prices.scale,
            value_policy=dict.fromkeys(names, "integer"),
        )
        target = treecf.Target.probability(op=">=", value=0.5)
        answers.append(explainer.explain(row, target, backend, time_budget_s=SECONDS, seed=seed))
    cost = np.array([getattr(answer, "distance", np.nan) for answer in answers])
    return cost, np.array([answer.proof in ("optimal", "certified") for answer in answers])
