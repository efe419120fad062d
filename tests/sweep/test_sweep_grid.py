"""GRID.yml means what it says, and a mistake in it is refused before anything runs."""

import pytest

from recourse_book.publishing.cli import main
from recourse_book.sweep.grid import Grid, read_grid
from recourse_book.sweep.runner import run_sweep


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("seeds: [0]", "Did you mean 'seed'?"),
        ("method: [stagde]", "Did you mean 'staged'?"),
        ("dataset: germna", "Did you mean 'german'?"),
        ("dataset: loans.csv", "with its target"),
        ("dataset: {path: a.csv, traget: y}", "Did you mean 'target'?"),
        ("dataset: {path: a.csv, target: y, favourable: 1}", "Check the path"),
        ("dataset: {path: a.csv, target: y, favourable: 1, cutoff: 70}", "below 1"),
        ("cutoff: 70", "below 1"),
        ("cutoff: 0.7\ndataset: {path: a.csv, cutoff: 0.6}", "Keep one"),
        ("dataset: german\nconstraints: {max_changes: 1}", "setting: realistic"),
        ("dataset: [german, german]", "Two data sets"),
        ("steps: [100, 1OO]", "whole number"),
        ("seed: 010", "whole number"),
        ("seed: [1, 1]", "twice"),
        ("seed: 1\nseed: 2", "appears twice"),
        ("seed:", "empty value"),
        ("distance_weight: -1", "at least 0"),
        ("method: exact\ntrials: 5", "No method of the grid"),
        ("seed: [0", "not valid YAML"),
        ("", "needs lines"),
        ("baseline: ordered", "Unknown baseline 'ordered'"),
        ("hidden: 64", "such as [64, 32]"),
        ("hidden: [64]\nmodel: forest", "Leave out hidden"),
        ("method: dice\nsteps: 5\nlearning_rate: 0", "learning_rate"),
        ("dataset: german\nhidden: [0]", "Each width"),
        ("dataset: [german, adult]\nsetting: realistic\nsize: [2, 4]", "on adult. size is 4"),
        ("dataset: german\nmodel: [logistic, boosted]", "has no gradient"),
        ("dataset: german\nmodel: logistic\ncutoff: 0.0001", "No cell was run"),
        ("dataset: german\nsetting: realistic\nconstraints: {max_changes: 1}", "cannot honour"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy_and_nothing_is_written(
    text, remedy, tmp_path, capsys
):
    (tmp_path / "grid.yml").write_text(text)
    assert main(["sweep", str(tmp_path / "grid.yml"), "--out", str(tmp_path / "out")]) == 1
    assert remedy in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_exponent_is_a_number_and_no_is_text(tmp_path):
    text = "distance_weight: [1e-3, 1]\ndataset: {path: a.csv, target: y, favourable: no}"
    (tmp_path / "grid.yml").write_text(text)
    grid = read_grid(tmp_path / "grid.yml")
    assert grid.axes["distance_weight"] == [0.001, 1.0]
    assert grid.sources[0].settings.favourable == "no"
    assert grid.sources[0].settings.dataset == tmp_path / "a.csv"


def test_a_method_runs_once_for_all_values_of_an_option_that_it_lacks():
    cells = Grid({"method": ["staged", "exact"], "trials": [1, 2]}).cells()
    expected = [("staged", 1), ("exact", None), ("staged", 2)]
    assert [(cell["method"], cell["trials"]) for cell in cells] == expected


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="1,000,000 cells"):
        Grid({"seed": range(1000), "steps": range(1, 1001), "method": "staged"})


def test_an_option_of_ones_own_method_is_crossed_even_if_a_key_of_the_grid_has_its_name(tmp_path):
    (tmp_path / "own.py").write_text("def search(problem, *, hidden=1, baseline=0, seconds=1): ...")
    axes = {"dataset": "german", "method": "own:search", "hidden": [8, 16], "baseline": [1, 2]}
    grid = Grid(axes, tmp_path)
    assert len(grid.cells()) == 4 and grid.sources[0].settings.hidden == [32, 16]
    with pytest.raises(ValueError, match="name of a column of results"):
        run_sweep(Grid(axes | {"seconds": 5}, tmp_path), tmp_path)
