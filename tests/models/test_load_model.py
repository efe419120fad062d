"""The parameters `model` and `cutoff`."""

import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.base
import torch
from lightgbm import LGBMClassifier
from sklearn.tree import DecisionTreeClassifier

from recourse_book.data.settings import NAMED_MODELS, Settings
from recourse_book.models.kinds import KINDS
from recourse_book.models.loading import load_model, with_cutoff

MODULE = """
from sklearn.linear_model import LogisticRegression
unfitted = LogisticRegression()
def train(data, seed):
    return LogisticRegression().fit(data.train, data.labels[data.train.index])
def points(rows):
    return 500 + rows["income"] - rows["debt"]
"""


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"income": rng.uniform(0, 99, 300), "debt": rng.uniform(0, 99, 300)})
    return rows, rows["income"] - rows["debt"] + 20 * rng.logistic(size=300) > 0


@pytest.fixture
def load(table, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    table[0].assign(ok=table[1].map({True: "yes", False: "no"})).to_csv(
        tmp_path / "loans.csv", index=False
    )
    own = {"dataset": tmp_path / "loans.csv", "target": "ok", "favourable": "yes"}
    return lambda model, **more: load_model(Settings(model=str(model), **own, **more))


def test_each_kind_approves_above_the_cutoff(load):
    assert tuple(KINDS) == NAMED_MODELS
    for kind in NAMED_MODELS:
        model = load(kind, cutoff=0.7, constraints={"better": {"debt": "lower"}})
        rows = model.data.features
        assert (model.approves(rows) == (model.probability(rows) > 0.7)).all()
        assert (model.logit is None) == (kind in ("forest", "boosted", "monotone"))


def test_a_saved_model_is_used_as_it_was_fitted(load, table, tmp_path):
    tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(table[0][:60], table[1][:60])
    joblib.dump(tree, tmp_path / "tree.joblib")
    model = load(tmp_path / "tree.joblib")
    assert (model.approves(table[0]) == tree.predict(table[0])).all()
    np.testing.assert_allclose(model.probability(table[0]), tree.predict_proba(table[0])[:, 1])


@pytest.mark.parametrize("name", ["lenders_own:train", "lenders_own.py:unfitted"])
def test_a_module_in_another_folder_gives_the_model(load, tmp_path, name):
    (tmp_path / "lenders_own.py").write_text(MODULE)
    model = load(tmp_path / name, cutoff=0.6)
    assert "LogisticRegression" in model.name and model.cutoff == 0.6


def test_a_function_without_a_seed_is_a_score_with_a_cutoff_in_points(load, table, tmp_path):
    (tmp_path / "lenders_own.py").write_text(MODULE)
    model, gap = load(tmp_path / "lenders_own:points", cutoff=510), table[0].eval("income - debt")
    assert (model.approves(table[0]) == (gap > 10)).all()
    assert (with_cutoff(model, 520).approves(table[0]) == (gap > 20)).all()
    with pytest.raises(ValueError, match="Set cutoff"):
        load(tmp_path / "lenders_own:points")


@pytest.mark.parametrize("name", ["model.json", "model.ubj", "model.txt", "model.pt"])
def test_a_librarys_own_format_is_told_so(load, table, tmp_path, name):
    path = tmp_path / name
    if name == "model.pt":
        torch.save(torch.nn.Linear(2, 1), path)
    elif name == "model.txt":
        LGBMClassifier(n_estimators=2, verbose=-1).fit(*table).booster_.save_model(path)
    else:
        pytest.importorskip("xgboost").XGBClassifier(n_estimators=2).fit(*table).save_model(path)
    with pytest.raises(ValueError, match=r"own format.*joblib.dump") as refusal:
        load(path)
    assert "Error" not in str(refusal.value)


def test_what_is_no_model_is_refused_with_a_remedy(load, table, tmp_path, monkeypatch):
    (tmp_path / "text.joblib").write_text("no model")
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "0.1")
        joblib.dump(DecisionTreeClassifier().fit(*table), tmp_path / "old.joblib")
    joblib.dump(DecisionTreeClassifier(), tmp_path / "unfitted.joblib")
    for model, message in {
        "forrest": "Did you mean 'forest'",
        "absent.joblib": "Check the path",
        "no_such_module:train": "cannot be imported",
        tmp_path / "text.joblib": "joblib.dump",
        tmp_path / "old.joblib": "scikit-learn 0.1",
        tmp_path / "unfitted.joblib": "not fitted",
    }.items():
        with pytest.raises(ValueError, match=message):
            load(model)
