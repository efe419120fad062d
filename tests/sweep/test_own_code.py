"""A researcher's own method or model, in files outside the package."""

import json
import subprocess
import sys
from importlib.metadata import version

import pandas as pd
import pytest
from distributed import LocalCluster

from recourse_book.experiment import MEASURES
from recourse_book.sweep.grid import Grid
from recourse_book.sweep.own_code import read_code
from recourse_book.sweep.pooling import pool_seeds
from recourse_book.sweep.runner import run_sweep

METHOD = """
import torch
from recourse_book.methods import Method
from recourse_book.problem import Candidates

def search(problem, *, tries=20):
    from parts.amount import SHARE

    who = torch.arange(problem.n).repeat_interleave(tries)
    return Candidates(problem.snap(SHARE * problem.random_moves(who), who), who)

wrapped = Method(search, needs="predictions")
"""
MODEL = """
from functools import cache
from sklearn.tree import DecisionTreeClassifier
from recourse_book.models.kinds import train_model

stump = DecisionTreeClassifier(max_depth=3)

@cache
def recipe():
    return stump

def train(data, seed):
    return train_model(recipe(), data, seed=seed)
"""
AXES = {"dataset": "german", "n_users": 5, "size": "none", "method": "mine:wrapped"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(METHOD)
    (tmp_path / "lender.py").write_text(MODEL)
    (tmp_path / "locked.py").write_text("import threading\ntrain = threading.Lock()")
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "amount.py").write_text("SHARE = 1")
    return tmp_path


def sweep(folder, axes, **where):
    return run_sweep(Grid(AXES | axes, folder), folder / "out", **(where or {"jobs": 1}))


def test_an_own_method_runs_on_two_workers_is_pooled_and_goes_stale_with_an_edit(folder):
    axes = {"seed": [0, 1], "model": "logistic", "method": ["mine:wrapped", "nice"]}
    first = sweep(folder, axes, jobs=2)
    pooled = pd.read_csv(folder / "out" / "pooled.csv").set_index("method")
    assert pooled["seeds"].to_dict() == {"mine:wrapped": 2, "nice": 2}
    assert (pooled["validity"] > 0.5).all() and pooled["best_ups"].isna().all()
    assert sweep(folder, axes).reused == 4

    (folder / "parts" / "amount.py").write_text("SHARE = 0")
    second = sweep(folder, axes, jobs=2)  # the same workers, which have imported the old text
    assert (first.computed, second.computed, second.reused) == (4, 2, 2)
    assert second.pooled.set_index("method").loc["mine:wrapped", "validity"] == 0
    assert not {"mine", "parts"} & set(sys.modules)


def test_a_dask_worker_needs_no_copy_of_the_files(folder):
    axes = AXES | {"model": "lender:train"}
    here, grid = sweep(folder, axes), Grid(axes, folder)
    for file in folder.rglob("*.py"):
        file.unlink()
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as dask:  # fmt: skip
        there = run_sweep(grid, folder / "dask", scheduler=dask.scheduler_address)
    assert there.computed == 1 and there.applicants.equals(here.applicants)
    assert there.table.drop(columns="seconds").equals(here.table.drop(columns="seconds"))


def test_a_model_is_a_kind_a_function_an_estimator_or_a_class(folder):
    own = ["lender:train", "lender.stump", "sklearn.tree:DecisionTreeClassifier"]
    axes = {"model": ["network", "logistic", "forest", "boosted", *own], "method": "mine.search"}
    table = sweep(folder, axes).table.set_index("model")
    assert table["error"].isna().all()
    assert table.loc["lender:train", "cost"] == table.loc["lender.stump", "cost"]
    assert table["cost"].nunique() == len(table) - 1
    (folder / "lender.py").write_text(MODEL.replace("=3", "=4"))
    assert sweep(folder, axes).computed == 2


@pytest.mark.parametrize("model", ["lightgbm:LGBMClassifier", "boosting:light"])
def test_a_cell_records_the_version_of_the_library_that_its_model_comes_from(folder, model):
    (folder / "boosting.py").write_text("import lightgbm\nlight = lightgbm.LGBMClassifier()")
    assert sweep(folder, {"model": model}).computed == 1
    [saved] = folder.glob("out/cells/*.json")
    assert json.loads(saved.read_text())["cell"]["software"]["lightgbm"] == version("lightgbm")


def test_an_own_option_is_an_axis_of_the_methods_that_have_it(folder):
    table = sweep(folder, {"method": ["mine:search", "nice"], "tries": [1, 200]}).table
    assert table["tries"].fillna(0).tolist() == [1, 200, 0]
    assert table["validity"][0] < table["validity"][1]


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"method": "absent:search"}, "no file absent.py.*beside the grid"),
        ({"method": "mine:serch"}, "cannot be imported.*serch"),
        ({"model": "locked:train"}, "cannot pickle"),
        ({"method": "my own:search"}, "import path"),
        ({"method": "lender:stump"}, "Unknown method"),
        ({"model": "forrest"}, "Did you mean 'forest'"),
        ({"tris": 3}, "Did you mean 'tries'"),
        ({"tries": [[1]]}, "numbers or words"),
    ],
)
def test_a_fault_is_named_before_any_cell_runs(folder, axes, message):
    with pytest.raises(ValueError, match=message):
        Grid(AXES | axes, folder)


def test_seeds_that_agree_on_validity_do_not_make_it_certain():
    cells = pd.DataFrame({"seed": [0, 1], "method": "a", "applicants": 25})
    [row] = pool_seeds(cells.assign(**dict.fromkeys(MEASURES, 1.0), error=None)).itertuples()
    assert (row.validity_low, row.validity_high) == pytest.approx((0.9111, 1), abs=1e-4)


def test_seeds_are_pooled_with_students_interval_and_failures_are_counted():
    cells = pd.DataFrame({"seed": [0, 1, 2, 3, 0], "steps": None, "method": list("aaaab")})
    values = pd.Series([0.4, 0.5, 0.6, None, 1])
    cells = cells.assign(applicants=10 * values.notna(), **dict.fromkeys(MEASURES, values))
    a, b = pool_seeds(cells.assign(error=[None, None, None, "died", None])).itertuples()
    assert (a.seeds, a.failed, a.applicants) == (3, 1, 30)
    assert (a.cost_low, a.cost, a.cost_high) == pytest.approx((0.2516, 0.5, 0.7484), abs=1e-4)
    assert a.validity_low == a.cost_low and b.cost == 1 and pd.isna(b.cost_low)


def test_a_saved_model_travels_with_the_class_beside_it_and_names_its_library(tmp_path):
    (tmp_path / "beside.py").write_text(
        "import joblib, lightgbm\n"
        "class Step:\n    size = 3\n"
        "def save(path):\n    joblib.dump([Step(), lightgbm.LGBMClassifier()], path)\n"
    )
    saving = "import beside; beside.save('lender.joblib')"
    subprocess.run([sys.executable, "-c", saving], cwd=tmp_path, check=True)
    code = read_code("lender.joblib", tmp_path)
    (tmp_path / "beside.py").unlink()
    with code.loaded() as (step, _):
        assert step.size == 3 and "lightgbm" in code.libraries


ACTION = """
from recourse_book import Action

def shorten(before, n):
    return {{"duration_months": (before["duration_months"] - {pace} * n).clip(lower=4)}}

whole = Action("shorten", shorten, most=12)
"""


@pytest.mark.parametrize(
    "action", ["deeds:whole", {"name": "shorten", "effect": "deeds:shorten", "most": 12}]
)
def test_an_own_action_travels_with_its_cells_which_go_stale_with_an_edit(folder, action):
    axes = {"setting": "realistic", "method": "ordered", "constraints": {"actions": [action]}}
    runs = []
    for pace in (3, 3, 1):
        (folder / "deeds.py").write_text(ACTION.format(pace=pace))
        runs.append(sweep(folder, axes))
    assert [run.reused for run in runs] == [0, 1, 0]
    assert runs[0].table["cost"].item() != runs[2].table["cost"].item()
    assert runs[2].table["error"].isna().all() and "deeds" not in sys.modules


def test_an_action_may_import_a_module_beside_it_when_it_is_called(folder):
    lazy = ACTION.format(pace="SHARE").replace(":\n", ":\n    from parts.amount import SHARE\n")
    (folder / "deeds.py").write_text(lazy)
    axes = {"setting": "realistic", "method": "ordered", "constraints": {"actions": "deeds:whole"}}
    grid = Grid(AXES | axes | {"seed": [0, 1]}, folder)
    (folder / "parts" / "amount.py").unlink()
    table = run_sweep(grid, folder / "out", jobs=2).table
    assert table["error"].isna().all() and "parts" not in sys.modules
