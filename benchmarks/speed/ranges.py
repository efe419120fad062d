"""`Result.ranges` against treecf's certified regions, around the same answers of `exact`.

A width is how far past the answer a range reaches, as a share of its feature's scale, up to the
bound. treecf also widens features that did not change, so those are frozen for it.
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
from speed.trees import LIMITS


def measure(_, quick):
    warnings.simplefilter("ignore")
    return [_contest(seed, 3 if quick else 30) for seed in range(1 if quick else 3)]


def _contest(seed, n):
    data = replace(rb.load_heloc(seed=seed), constraints=replace(LIMITS, never_exceeds=()))
    estimator = LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)
    estimator.fit(data.train, data.labels.loc[data.train.index])
    model = rb.Classifier.from_sklearn(estimator, data)
    people = model.rejected(data.test).head(n)
    result, solving = timed(lambda: rb.find_recourse(model, people, "exact"))
    ranges, ours = timed(result.ranges)
    scale = dict(zip(data.schema.names, data.schema.scale, strict=True))
    width = ((ranges["high"] - ranges["low"]) / ranges["feature"].map(scale)).mean()
    figures = {"seed": seed, "answers": len(result.counterfactuals), "exact": solving}
    figures["ours"] = ours | {"width": float(width), "proved": float(ranges["proved"].mean())}
    request = make_request(model, people.loc[result.counterfactuals.index])
    answers = data.schema.to_numbers(result.counterfactuals)
    for mode in ("fast", "maximal"):
        widths, seconds = timed(lambda mode=mode: _treecf(estimator, request, answers, mode))
        figures[mode] = seconds | {"width": float(np.mean(widths))}
    return figures


def _treecf(estimator, request, answers, mode):
    trees, widths = parse_model(estimator, None), []
    target = treecf.Target.probability(op=">=", value=0.5)
    for i, (row, answer) in enumerate(zip(request.before, answers, strict=True)):
        way = np.sign(answer - row)
        low, high = (
            np.where(way < 0, request.room.lowest[i], row),
            np.where(way > 0, request.room.highest[i], row),
        )
        rules = [
            treecf.Range(name, low[j], high[j]) if way[j] else treecf.Freeze(name)
            for j, name in enumerate(request.schema.names)
        ]
        explainer = treecf.Explainer(trees, constraints=rules, normalizers=request.prices.scale[i])
        region = explainer.recourse_region(row, answer, target, mode=mode)
        beyond = np.floor(np.where(way > 0, region.hi - answer, answer - region.lo))
        widths += (beyond / request.prices.scale[i])[way != 0].tolist()
    return widths
