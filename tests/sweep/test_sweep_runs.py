"""However a sweep is run or disturbed, it ends with the same table."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.linear_model import LogisticRegression

import recourse_book as rb
from recourse_book.experiment import MEASURES, results_table, run_experiment
from recourse_book.sweep import cell, cluster, local, store
from recourse_book.sweep.grid import Grid
from recourse_book.sweep.runner import run_sweep

AXES = {"dataset": "german", "seed": [0, 1], "n_users": 6, "trials": 3, "steps": [300, 400]}
ONE = {"dataset": "german", "n_users": 3, "trials": 2, "method": "staged"}
N_CELLS = 12


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return run_sweep(Grid(AXES), tmp_path_factory.mktemp("sweep"), jobs=1)


def saved(folder):
    return list(folder.glob("cells/*.json"))


def files(sweep):
    """All that a sweep writes, but for the time that each cell took."""
    names = ["applicants.csv", "pooled.csv", "paired.csv", "table.tex", "paired.tex"]
    others = [sweep.path.with_name(n).read_bytes() for n in (*names, "figure.pdf", "run.json")]
    return pd.read_csv(sweep.path, dtype=str).drop(columns="seconds").to_csv(), others


def wait_for_a_cell(folder, is_running):
    while not saved(folder):
        assert is_running()
        time.sleep(0.005)


def test_a_row_is_the_experiment_run_by_hand(undisturbed):
    model = rb.train_mlp(rb.load_german_credit(seed=1), seed=1)
    applicants = model.rejected(model.data.test).head(6)
    expected = results_table(run_experiment(model, applicants, seed=1, trials=3, steps=400))
    rows = undisturbed.table.query("seed == 1 and steps == 400").set_index("method")
    pd.testing.assert_frame_equal(rows[list(MEASURES)], expected[list(MEASURES)], atol=1e-3)
    assert (undisturbed.computed, undisturbed.reused) == (N_CELLS, 0)


def test_two_workers_give_the_table_of_one(undisturbed, tmp_path):
    sweep = run_sweep(Grid(AXES), tmp_path, jobs=2)
    assert files(sweep) == files(undisturbed)


def test_a_sweep_that_is_killed_midway_resumes_to_the_same_table(undisturbed, tmp_path):
    (tmp_path / "grid.yml").write_text(json.dumps(AXES))
    command = [sys.executable, "-m", "recourse_book.publishing", "sweep", tmp_path / "grid.yml"]
    with subprocess.Popen([*command, "--out", tmp_path, "--jobs", "1"]) as process:
        wait_for_a_cell(tmp_path, lambda: process.poll() is None)
        process.kill()
    kept = len(saved(tmp_path))
    assert 0 < kept < N_CELLS
    sweep = run_sweep(Grid(AXES), tmp_path, jobs=1)
    assert (sweep.reused, sweep.computed) == (kept, N_CELLS - kept)
    assert files(sweep) == files(undisturbed)


def test_a_sweep_that_loses_its_dask_worker_gives_the_same_table(undisturbed, tmp_path):
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as dask,
        ThreadPoolExecutor() as background,
    ):  # fmt: skip
        worker = dask.workers[0].pid
        running = background.submit(
            run_sweep, Grid(AXES), tmp_path, scheduler=dask.scheduler_address
        )
        wait_for_a_cell(tmp_path, lambda: not running.done())
        os.kill(worker, 9)
        assert len(saved(tmp_path)) < N_CELLS
        assert files(running.result(timeout=300)) == files(undisturbed)
        assert dask.workers[0].pid != worker


def test_a_scheduler_that_does_not_answer_is_an_error_with_a_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="leave out --scheduler"):
            run_sweep(Grid(ONE), tmp_path, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_a_failed_cell_is_reported_loses_no_other_and_is_not_saved(tmp_path):
    (tmp_path / "broken.py").write_text("def search(problem):\n    return 1 / 0\n")
    sweep = run_sweep(
        Grid(ONE | {"method": ["broken:search", "staged"]}, tmp_path), tmp_path, jobs=1
    )
    assert "ZeroDivisionError" in sweep.table["error"][0]
    assert sweep.table["validity"].notna().tolist() == [False, True]
    assert len(saved(tmp_path)) == 1
    assert set(sweep.applicants["method"]) == {"staged"} and sweep.paired["both"].tolist() == [0]


def test_hidden_shapes_the_network_of_every_cell_and_tells_cells_apart(tmp_path):
    usual, own = (run_sweep(Grid(ONE | more), tmp_path) for more in ({}, {"hidden": [5]}))
    model = rb.train_mlp(rb.load_german_credit(), hidden=[5])
    refused = model.rejected(model.data.test).head(3)
    expected = results_table(run_experiment(model, refused, ["staged"], trials=2))["cost"].item()
    assert own.table["cost"][0] == pytest.approx(expected, abs=1e-3) != usual.table["cost"][0]


def test_a_cell_that_kills_its_process_loses_no_other(monkeypatch):
    outcome = cell.Outcome

    def run_cell(identity, data, code):
        return os._exit(1) if identity == "fatal" else outcome(identity, {})

    monkeypatch.setattr(local, "run_cell", run_cell)
    outcomes = local.run_locally([cell.Task(name, b"") for name in ("fatal", "a", "b")], 2)
    assert {o.identity: o.error for o in outcomes} == {"fatal": local.DIED, "a": None, "b": None}


@pytest.mark.parametrize("change", ["nothing", "setting", "version", "format", "damage"])
def test_a_cell_is_reused_only_if_nothing_has_changed(change, tmp_path, monkeypatch):
    run_sweep(Grid(ONE), tmp_path)
    if change == "version":
        monkeypatch.setitem(cell.software(), "recourse-book", "99")
    if change == "format":
        monkeypatch.setattr(store, "FORMAT", store.FORMAT + 1)
    if change == "damage":
        [path] = saved(tmp_path)
        path.write_bytes(path.read_bytes()[:-20])
    sweep = run_sweep(
        Grid(ONE | {"distance_weight": 0.1} if change == "setting" else ONE), tmp_path
    )
    assert (sweep.reused, sweep.computed) == ((1, 0) if change == "nothing" else (0, 1))


def test_a_cell_is_not_reused_for_other_values_or_kinds_in_the_same_file(tmp_path):
    data = rb.load_german_credit()
    table = data.features[["amount", "duration_months"]].assign(y=data.outcomes)
    entry = {"path": "loans.csv", "target": "y", "favourable": "good"}

    def computed(table, **more):
        table.to_csv(tmp_path / "loans.csv", index=False)
        run_sweep(Grid(ONE | {"dataset": entry | more}, tmp_path), tmp_path)
        return len(saved(tmp_path))

    assert [computed(table), computed(table)] == [1, 1]
    assert computed(table.assign(amount=table["amount"] + 1)) == 2
    assert computed(table, kinds={"amount": "real"}) == 3


def test_a_tables_cutoff_constraints_and_lift_reach_its_cells(tmp_path):
    data = rb.load_german_credit()
    table = data.features[["amount", "duration_months", "age"]].assign(y=data.outcomes)
    table.to_csv(tmp_path / "loans.csv", index=False)
    entry = {"path": "loans.csv", "target": "y", "favourable": "good"}
    axes = {"model": "logistic", "method": "ordered", "setting": "realistic", "size": "none"}

    def row(**more):
        grid = Grid(axes | {"dataset": entry | more}, tmp_path)
        return run_sweep(grid, tmp_path, jobs=1).table.iloc[0]

    assert row(cutoff=0.6)["applicants"] < row(cutoff=0.65)["applicants"]
    only_age = {"cutoff": 0.6, "constraints": {"frozen": ["amount", "duration_months"]}}
    assert row(**only_age)["validity"] == 0 < row(**only_age, lift=["age"])["validity"]


def test_a_grid_crosses_cutoffs_and_limits_a_named_data_set_for_a_saved_model(tmp_path):
    data = rb.load_german_credit()
    fitted = LogisticRegression().fit(
        data.train[["duration_months", "age"]], data.labels[data.train.index]
    )
    joblib.dump(fitted, tmp_path / "lender.joblib")
    axes = {"dataset": "german", "model": "lender.joblib", "method": "ordered", "size": "none"}
    axes |= {"cutoff": [0.6, 0.65], "setting": "realistic"}
    axes |= {"constraints": {"frozen": ["duration_months"]}}
    held, lifted = (
        run_sweep(Grid(axes | more, tmp_path), tmp_path, jobs=1).table
        for more in ({}, {"lift": ["age"]})
    )
    assert held["cutoff"].tolist() == [0.6, 0.65] and held["applicants"].diff()[1] > 0
    assert (held["validity"] == 0).all() and (lifted["validity"] > 0).all()


def test_a_worker_with_other_software_refuses_the_cell():
    identity = json.dumps({"software": cell.software() | {"torch": "0.1"}})
    assert "Install the same on every machine" in cell.run_cell(identity, b"").error
