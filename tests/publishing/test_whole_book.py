"""The real book, on a small budget, as someone without HELOC or a network would build it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import recourse_book as rb
from recourse_book.methods import METHODS
from recourse_book.publishing.build import ONE_THREAD
from recourse_book.publishing.execute import execute
from recourse_book.publishing.source import Book, tagged

ROOT = Path(__file__).parents[2]
BUDGET = {
    **{"n_users": 6, "n_trials": 2, "n_models": 12, "n_insured": 3, "n_searches": 12},
    **{"n_interviewed": 2, "n_playable": 2, "n_followed": 10, "n_exact": 3, "n_trees": 10},
    **{"league_users": 3, "league_models": 2, "n_retrained": 3, "n_compared": 3},
    **{"n_explorer_applicants": 2, "n_explorer_features": 3, "n_explorer_trials": 2},
    "league_survival": 0.5,
}
SMALL = [word for name, value in BUDGET.items() for word in ("-p", name, str(value))]


def build(folder, *arguments):
    """Build in an empty folder, with an empty cache."""
    folder.mkdir(exist_ok=True)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("RECOURSE_BOOK")}
    environment["RECOURSE_BOOK_CACHE"] = str(folder / "cache")
    command = [sys.executable, "-m", "recourse_book.publishing", "build", "--offline"]
    run = subprocess.run(
        [*command, *SMALL, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return folder / "_build", run.stdout


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    return build(tmp_path_factory.mktemp("german"))


def test_without_heloc_the_whole_book_builds_on_german_credit_and_says_why(german):
    out, printed = german
    chapters = set(Book(ROOT).chapters)
    assert {path.stem for path in out.glob("html/notebooks/*.html")} == chapters
    record = json.loads((out / "results" / "run.json").read_text())
    assert set(record["seconds"]) == chapters
    assert record["data"]["name"] == "german"
    for text in (printed, (out / "html/notebooks/results.html").read_text(encoding="utf-8")):
        assert "German Credit, because" in text


def shown(cell):
    """What a cell put out, however the kernel cut its printing into messages."""
    outputs = cell.get("outputs", ())
    return "".join(o.get("text", "") for o in outputs), [o.data for o in outputs if "data" in o]


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """Run notebooks in `tmp_path` as a build would, but all at once, and so without forking."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("RECOURSE_BOOK")}
    environment |= ONE_THREAD | {
        "RECOURSE_BOOK_CACHE": str(tmp_path / "cache"),
        "RECOURSE_BOOK_RESULTS": str(tmp_path),
        **dict.fromkeys(["RECOURSE_BOOK_OFFLINE", "RECOURSE_BOOK_QUIET"], "1"),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    monkeypatch.chdir(tmp_path)

    def run(notebooks, **parameters):
        given = dict.fromkeys(notebooks, parameters)
        return list(execute(notebooks, given, environment, jobs=len(notebooks)))

    return run


@pytest.mark.long
@pytest.mark.parametrize("names", [("results", "exact"), ("dice", "trees")])
def test_one_seed_shows_the_same_again_in_a_kernel_that_was_not_forked(german, afresh, names):
    built = {name: nbformat.read(german[0] / f"notebooks/{name}.ipynb", 4) for name in names}
    for again in afresh(built):
        for before, after in zip(built[again.name].cells, again.notebook.cells, strict=True):
            if not tagged(before, "timed"):
                assert shown(after) == shown(before), (again.name, after.source)


def test_another_seed_gives_another_results_table(german, tmp_path, afresh):
    small = {name: BUDGET[name] for name in ("n_users", "n_trials")}
    afresh({"results": Book(ROOT).chapters["results"]}, seed=1, **small)
    assert (tmp_path / "results.csv").read_text() != (german[0] / "results/results.csv").read_text()


def test_a_build_writes_nothing_outside_its_output_folder(german):
    assert {path.name for path in german[0].parent.iterdir()} <= {"_build", "cache"}


def test_the_results_table_has_its_promised_columns_and_is_on_the_front_page(german):
    table = pd.read_csv(german[0] / "results" / "results.csv")
    promised = "method validity best_ups average_ups worst_ups cost features_changed"
    assert list(table.columns[:7]) == promised.split()
    assert list(table["method"])[:3] == ["wachter", "wachter_m", "staged"]
    assert table["method"].is_unique
    assert "rb-table" in (german[0] / "html" / "index.html").read_text(encoding="utf-8")


def test_the_league_has_every_method_that_applies_and_none_beats_the_optimum(german):
    league = pd.read_csv(german[0] / "results" / "league.csv")
    entrants = league.groupby("model")["method"].agg(set).to_dict()
    without_gradient = {"exact", "sampling", "growing_spheres", "nice"}
    assert entrants == {
        "network": {*METHODS, "ordered+survival", "ordered+leeway"},
        "boosted": {*without_gradient, "sampling+survival", "sampling+leeway"},
    }
    assert league["cost_ratio"].min() == pytest.approx(1, abs=1e-3)


def test_the_api_page_has_every_public_name_and_every_method_with_its_options(german):
    page = BeautifulSoup((german[0] / "html/book/api.html").read_bytes(), "html.parser")
    signatures = {term["id"]: term.text for term in page.select("dt.sig[id]")}
    names = {*rb.__all__, "metrics.ups", "experiment.results_table", "text.Polyjuice.perturb"}
    names -= {"metrics", "experiment"}  # modules
    assert {f"recourse_book.{name}" for name in names} <= signatures.keys()
    for method in METHODS.values():
        signature = signatures[f"{method.search.__module__}.{method.search.__name__}"]
        assert all(f"{option}=" in signature for option in method.defaults)


@pytest.mark.parametrize("dataset", ["adult", "taiwan"])
def test_the_chapters_that_open_up_a_table_or_its_network_run_on_the_other_data_sets(
    afresh, dataset
):
    chapters = Book(ROOT).chapters
    some = {name: chapters[name] for name in ("data", "classifier", "wachter")}
    for done in afresh(some, dataset=dataset, n_users=4, hidden=[12, 6]):
        assert not done.stopped, done.name
        if done.name == "classifier":
            assert "12 and 6" in str([shown(cell) for cell in done.notebook.cells])


def test_with_a_forest_the_front_page_has_the_table_of_the_methods_that_can_run(tmp_path):
    out, _ = build(
        tmp_path, "--only", "results", "-p", "dataset", "german", "-p", "model", "forest"
    )
    table = pd.read_csv(out / "results" / "results.csv", index_col="method")
    assert table.index.tolist() == ["sampling", "growing_spheres", "nice"]
    assert table["validity"].max() > 0
    front = (out / "html" / "index.html").read_text(encoding="utf-8")
    assert "rb-table" in front and "cannot run on this model" in front
