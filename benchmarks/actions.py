"""Advice for 100 refused HELOC applicants with a record: who is helped, and with what room."""

import argparse

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from speed.common import timed

import recourse_book as rb
from recourse_book.problem.check import is_allowed
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import make_request

POINTS = 10_000


def points_refused(model: rb.Classifier, people: pd.DataFrame, ranges: pd.DataFrame) -> str:
    """Draw whole points from the boxes, and put the allowed ones to the model."""
    random, people = np.random.default_rng(0), people.loc[ranges["applicant"].unique()]
    request = make_request(model, people)
    who = np.arange(len(people)).repeat(3 * POINTS // len(people))
    acted = request.before[who]
    for label, name, low, high, _ in ranges.itertuples(index=False):
        own = who == people.index.get_loc(label)
        acted[own, request.schema.position(name)] = random.integers(low, high + 1, own.sum())
    plans = Plans(request, who, acted)
    allowed = request.schema.features_of(plans.after[is_allowed(plans)])
    return f"{(~model.approves_numbers(allowed)).sum()} of {len(allowed):,}"


def report(model: rb.Classifier, seed: int) -> None:
    refused = model.rejected(model.data.test)
    people = refused[(refused != -9).any(axis=1)].head(100)
    exact, solving = timed(lambda: rb.find_recourse(model, people, "exact", seed=seed))
    least = exact.summary["cost"][exact.summary["status"] == "optimal"]
    ranges, boxing = timed(exact.ranges)
    print(
        f"  exact: {exact.summary['status'].value_counts().to_dict()}. Ranges take "
        f"{boxing['cpu_seconds'] / solving['cpu_seconds']:.2f} of its time, "
        f"{ranges['proved'].mean():.0%} are proved, and of their points "
        f"{points_refused(model, people, ranges)} are refused."
    )
    for method in ["sampling", "ordered"][: 1 + bool(model.logit)]:
        cost = rb.find_recourse(model, people, method, seed=seed).summary["cost"]
        near = (cost[least.index] <= 1.05 * least).mean()
        print(f"  {method}: {cost.count()} advised, and {near:.0%} within 5% of the optimum.")
    roomy = rb.find_recourse(model, people, leeway=0.25, seed=seed).summary["cost"]
    served = (roomy / cost).dropna()
    print(
        f"  leeway=0.25 serves {len(served) / cost.count():.0%} of those, at "
        f"{roomy[served.index].sum() / cost[served.index].sum():.2f} times the cost.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=[0, 1, 2])
    for seed in parser.parse_args().seeds:
        data = rb.load_heloc(seed=seed)
        print(f"The network, seed {seed}")
        report(rb.train_mlp(data, seed=seed), seed)
        trees = LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)
        trees.fit(data.train, data.labels.loc[data.train.index])
        print(f"LightGBM, seed {seed}")
        report(rb.Classifier.from_sklearn(trees, data), seed)


if __name__ == "__main__":
    main()
