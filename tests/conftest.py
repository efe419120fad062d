import gc
import os
from importlib import import_module
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

import recourse_book as rb
from recourse_book.data.dataset import make_dataset
from recourse_book.models.relu_stack import ReluStack
from recourse_book.problem import Candidates

os.environ["RECOURSE_BOOK_OFFLINE"] = "1"
gc.set_threshold(200_000)  # with torch and pandas loaded, each full collection is slow


@pytest.fixture(scope="session")
def loans():
    """A network on a table with every kind of feature, and every awkward column."""
    rng = np.random.default_rng(0)
    n = 500
    late_60 = rng.poisson(1.5, n)
    table = pd.DataFrame(
        {
            "income": rng.uniform(10, 90, n),
            "rate": rng.uniform(0, 1, n).astype("float32"),
            "cards": rng.integers(0, 9, n).astype("int8"),
            "late_60": late_60,
            "late_90": rng.binomial(late_60, 0.3),  # its MAD is 0
            "months": np.where(rng.random(n) < 0.2, -7, rng.integers(1, 40, n)),
            "savings": np.where(rng.random(n) < 0.2, np.nan, rng.uniform(0, 5, n)),
            "grade": pd.Categorical(rng.choice(list("CBA"), n), list("CBA"), ordered=True),
            "home": rng.choice(["own", "rent", "free"], n),
            "branch": 3,
        },
        index=[f"id{i}" for i in range(n)],
    )
    score = (table.income - 50) / 15 - 3 * table.rate - 0.7 * table.late_60 + table.grade.cat.codes
    score += 1.5 * (table.home == "own") - 0.2 * table.cards + 1.5 + rng.normal(0, 0.7, n)
    data = make_dataset(table, score > 0, True, special_codes={-7: "never"})
    return rb.train_mlp(data, hidden=(8, 4), learning_rate=0.01)


@pytest.fixture(scope="session")
def by_hand():
    """Make a model with given layers, on features that range from 0 to `tops`."""

    def make(layers, tops):
        columns = {name: np.tile([0, top, top / 2], 10) for name, top in tops.items()}
        table = pd.DataFrame(columns).astype({name: type(top) for name, top in tops.items()})
        kinds = {name: "real" for name, top in tops.items() if isinstance(top, float)}
        data = make_dataset(table, pd.Series([True, False] * 15), True, kinds=kinds)
        stack = ReluStack(
            [[torch.tensor(np.array(p, dtype=float)) for p in pair] for pair in layers]
        )
        return rb.Classifier(data, "a model made by hand", logit=stack)

    return make


@pytest.fixture(scope="session")
def heloc_model():
    if not os.environ.get("RECOURSE_BOOK_HELOC"):
        pytest.skip("Set RECOURSE_BOOK_HELOC to test on HELOC.")
    return rb.train_mlp(rb.load_heloc())


@pytest.fixture(scope="session")
def countable():
    """Loans with so few values that every state can be tried. Each column has a say."""
    rng, n = np.random.default_rng(0), 600
    table = pd.DataFrame(
        {
            "years": rng.integers(0, 31, n),
            "cards": rng.integers(0, 7, n),
            "savings": np.where(rng.random(n) < 0.2, np.nan, rng.integers(0, 6, n)),
            "home": rng.choice(["own", "rent", "free"], n),
        }
    )
    merit = table.years / 8 - abs(table.cards - 3) + table.savings.fillna(1) / 3
    merit += 0.8 * (table.home == "own") + rng.normal(0, 0.8, n)
    return make_dataset(table, (merit > merit.median()).astype(int), 1)


@pytest.fixture
def equals_brute_force(monkeypatch):
    """Assert that `exact`, with no first guess, proves the least cost that `approves` allows."""
    exact = import_module("recourse_book.methods.exact")

    def nothing(problem, **_):
        return Candidates(problem.low[:0], torch.arange(0))

    for search in ("sampling", "ordered"):
        monkeypatch.setattr(exact, search, nothing)

    def check(model, approves, **options):
        schema, people = model.data.schema, model.rejected(model.data.test).head(4)
        values = [[*np.arange(f.minimum, f.maximum + 1), *[np.nan] * f.has_missing] for f in schema]
        grid, least = np.array(list(product(*values))), []
        grid = grid[np.asarray(approves(schema.to_frame(grid)), dtype=bool)]
        for person in schema.to_numbers(people):
            stays = (np.isnan(grid) == np.isnan(person)).all(axis=1)
            least.append(schema.changes(person, grid[stays]).sum(axis=1).min())
        results = [rb.find_recourse(model, people, "exact", **options)]
        if getattr(model.structure, "is_scorecard", False):  # the solver must agree too
            with monkeypatch.context() as patch:
                patch.setattr("recourse_book.methods.milp.knapsack.settle_by_bins", lambda *_: {})
                results.append(rb.find_recourse(model, people, "exact", **options))
        for result in results:
            assert result.summary["status"].tolist() == ["optimal"] * 4
            assert result.summary["cost"].tolist() == pytest.approx(least, rel=1e-4)
            assert np.all(approves(result.counterfactuals))

    return check
