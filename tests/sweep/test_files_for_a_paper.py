"""What a referee asks for: each applicant's row, paired tests, LaTeX, a figure and a record."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import recourse_book as rb
from recourse_book.chapter import plot_results
from recourse_book.experiment import results_table, run_experiment
from recourse_book.publishing.cli import main
from recourse_book.sweep import for_papers
from recourse_book.sweep.grid import Grid, read_grid
from recourse_book.sweep.runner import run_sweep

ROOT = Path(__file__).parents[2]
AXES = {"dataset": "german", "n_users": 8, "trials": 2, "method": ["wachter_m", "staged", "nice"]}
ODD = '[R&D] 50%_#1 $x^$ {a} ~\\ <b>|" λ ą þ é 日本 🙂 *\n'
DOCUMENT = r"""\documentclass{article}\usepackage{booktabs}
\begin{document}\input{table.tex}\par\input{paired.tex}\end{document}"""
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="This needs `pdflatex`.")


def compiled(path):
    """The text of a LaTeX document, once it has been set."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    run = subprocess.run(command, cwd=path.parent, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout
    return subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"], text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    axes = AXES | {"seed": [0, 1], "distance_weight": [0.05, 0.5], "baseline": "staged"}
    run_sweep(Grid(axes), folder, jobs=1)
    return folder


def test_each_cells_means_are_those_of_its_applicants_rows(folder):
    table, people = (pd.read_csv(folder / name) for name in ("sweep.csv", "applicants.csv"))
    cells = people.groupby(["seed", "distance_weight", "method"], sort=False, dropna=False)
    np.testing.assert_allclose(cells["cost"].mean(), table["cost"])
    np.testing.assert_allclose(cells["ups"].mean(), table["best_ups"])
    assert cells.size().tolist() == table["applicants"].tolist()
    assert (people["status"] == "found").equals(people["cost"].notna())
    assert (table["seconds"] > 0).all()


def test_each_method_is_paired_with_the_baseline_at_each_value_of_its_option(folder):
    paired, people = (pd.read_csv(folder / name) for name in ("paired.csv", "applicants.csv"))
    rows = paired[["distance_weight", "method"]].to_numpy().tolist()
    assert rows == [[0.05, "wachter_m"], [0.05, "nice"], [0.5, "wachter_m"], [0.5, "nice"]]
    for row in paired.itertuples():
        same = people[people["distance_weight"].fillna(row.distance_weight) == row.distance_weight]
        costs = same.pivot(index=["seed", "applicant"], columns="method", values="cost")
        gaps = costs[row.method] - costs["staged"]
        assert (row.baseline, row.applicants, row.both) == ("staged", 16, gaps.count())
        assert row.cost_difference == pytest.approx(gaps.mean())


def test_a_sweep_of_one_seed_is_the_public_call_against_its_first_method(tmp_path):
    paired = run_sweep(Grid(AXES | {"method": ["wachter_m", "staged"]}), tmp_path, jobs=1).paired
    model = rb.train_mlp(rb.load_german_credit())
    results = run_experiment(model, model.rejected(model.data.test).head(8), trials=2)
    compared = rb.compare(results["staged"], results["wachter_m"])
    np.testing.assert_allclose(paired[compared.index].iloc[0].astype(float), compared, atol=1e-3)


def test_the_latex_table_has_the_pooled_means(folder):
    lines = [line for line in (folder / "table.tex").read_text().split("\n") if "& $" in line]
    costs = [float(re.match(r" \$([\d.]+)", line.split("&")[-2])[1]) for line in lines]
    np.testing.assert_allclose(costs, pd.read_csv(folder / "pooled.csv")["cost"], atol=0.0051)


def test_the_figure_is_drawn_in_lines_and_in_fonts_that_a_journal_takes(folder):
    figure = (folder / "figure.pdf").read_bytes()
    assert b"/FontFile2" in figure and b"/Type3" not in figure and b"/Subtype /Image" not in figure


@needs_latex
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("methods", [["nice"], ["nice", "ordered"]])
def test_the_tables_compile_with_odd_characters_in_a_name(tmp_path, methods):
    data = rb.load_german_credit()
    table = data.features[["amount", "duration_months"]].assign(y=data.outcomes)
    table.to_csv(tmp_path / "loans.csv", index=False)
    entry = {"path": "loans.csv", "target": "y", "favourable": "good"}
    # Nothing may move in the last, so it has no costs.
    stuck = entry | {"name": "*", "constraints": {"frozen": ["amount", "duration_months"]}}
    axes = {"dataset": [entry | {"name": ODD}, stuck], "setting": "realistic", "size": "none"}
    axes |= {"model": "logistic", "cutoff": 0.6, "n_users": 3, "method": methods}
    run_sweep(Grid(axes, tmp_path), tmp_path, jobs=1)
    (tmp_path / "paper.tex").write_text(DOCUMENT)
    text = compiled(tmp_path / "paper.tex")
    assert "[R&D] 50%" in text and "<b>" in text and "U+65E5" in text and "nan" not in text


@needs_latex
def test_every_character_that_is_kept_can_be_set(tmp_path):
    kept = "".join(c for c in map(chr, range(0x2200)) if not for_papers.UNSET.match(c))
    table = for_papers.named_rows(pd.DataFrame({"method": [kept], "x": ["1"]}), [])
    (tmp_path / "table.tex").write_text(for_papers._latex({"x": table["x"]}), encoding="utf-8")
    (tmp_path / "paired.tex").write_text("")
    (tmp_path / "paper.tex").write_text(DOCUMENT)
    assert "0123456789" in compiled(tmp_path / "paper.tex")


@needs_latex
def test_the_recipe_followed_literally_ends_in_a_document(tmp_path, monkeypatch):
    recipe = (ROOT / "book/recipes.md").read_text("utf-8").split("a figure for a paper?")[1]
    for name, text in re.findall(r":caption: (\S+)\n\n(.*?)```", recipe, re.DOTALL):
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    [command] = re.findall("```bash\nrecourse-book (.*)\n```", recipe)
    assert main([*shlex.split(command), "--jobs", "1"]) == 0
    text = compiled(tmp_path / "paper.tex")
    assert all(word in text for word in ("Taiwan Credit", "mine:one", "helped", "95% interval"))

    record = json.loads((tmp_path / "bench/run.json").read_text())
    own = hashlib.sha256((tmp_path / "mine.py").read_bytes()).hexdigest()
    assert record["code"] == {"mine:one_feature": own}
    assert record["data"]["german"] == rb.load_german_credit().checksum
    assert record["grid"]["seed"] == [0, 1, 2] and record["versions"]["pandas"] == pd.__version__


def test_the_manuals_full_size_grid_is_the_papers_size_on_four_data_sets():
    grid = read_grid(ROOT / "benchmarks/four_data_sets.yml")
    assert (len(grid.sources), len(grid.cells()), grid.baseline) == (4, 6, "staged")
    assert {(c["n_users"], c["trials"]) for c in grid.cells()} == {(100, 50), (100, None)}


def test_in_a_plain_script_no_label_of_the_figure_is_clipped(loans):
    people = loans.rejected(loans.data.test).head(3)
    methods = {"wachter_original": "nice", "a long name, with $1 and $2_ in it " * 2: "nice"}
    table = results_table(run_experiment(loans, people, methods))
    with plt.style.context("default"):
        figure = plot_results(table)
        figure.canvas.draw()
    drawn = figure.get_tightbbox()
    legend = figure.legends[0].get_window_extent()
    plt.close(figure)
    assert min(drawn.min) >= 0 and (drawn.max <= figure.get_size_inches()).all()
    assert not any(legend.overlaps(ax.get_tightbbox()) for ax in figure.axes)
