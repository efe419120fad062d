import json
import os
import signal
import sys
import time

import nbformat
import psutil
import pytest
from bs4 import BeautifulSoup

from recourse_book.data.heloc import HelocUnavailableError
from recourse_book.publishing.cli import main


def article(book, page):
    return BeautifulSoup(book.read(f"html/{page}.html"), "html.parser").select_one(".bd-article")


def test_a_build_writes_the_site_the_results_and_the_executed_notebooks(built_once):
    book, run, _ = built_once
    out = book.root / "_build"
    assert sorted(path.name for path in out.iterdir()) == ["html", "notebooks", "results"]
    assert {path.stem for path in out.glob("notebooks/*.ipynb")} == {"results", "other", "text"}
    record = json.loads(book.read("results/run.json"))
    assert (record["parameters"]["seed"], record["parameters"]["n_trials"]) == (7, 5)
    assert set(record["seconds"]) == {"results", "other", "text"}
    assert "torch" in record["versions"]
    assert "[1/3]" in run.stdout and "[3/3]" in run.stdout
    assert run.stderr == ""


def test_a_users_text_reaches_the_notebook_as_text(built_once):
    book, _, label = built_once
    assert book.read("results/results.csv") == f"7,{label}"


def test_kernels_use_this_interpreter_in_the_users_folder_with_only_their_own_parameters(
    built_once,
):
    book = built_once[0]
    facts = json.loads(book.read("results/kernel.json"))
    assert facts == [sys.executable, str(book.root), "1", False]


def test_a_page_shows_the_values_used_and_no_folder(built_once):
    book = built_once[0]
    shown = article(book, "notebooks/results").text
    assert "seed = 7" in shown and "seed = 0" not in shown
    assert "table = 'index.md'" in shown
    folder = book.root.parent.name.encode()
    files = [path for path in (book.root / "_build/html").rglob("*") if path.is_file()]
    assert not [path for path in files if folder in path.read_bytes()]


def test_the_front_page_shows_the_headline_that_was_just_computed(built_once):
    front = article(built_once[0], "index")
    assert front.strong.text == "7"
    assert "``` the table" in [paragraph.text for paragraph in front.select("p")]


def test_the_parameters_page_is_made_from_the_cells(built_once):
    rows = article(built_once[0], "book/parameters").select("tbody tr")
    assert [[cell.text for cell in row.select("td")] for row in rows] == [
        ["label", '""', "a <word>"],
        ["table", '""', ""],
        ["n_trials", "5", ""],
        ["text_afresh", "false", ""],
    ]


def test_a_plain_build_runs_the_text_chapter_without_its_models(built_once):
    assert "afresh is False" in article(built_once[0], "notebooks/text").text


@pytest.mark.parametrize("afresh", [["--text"], ["-p", "text_afresh", "true"]])
def test_the_text_models_without_their_extra_are_refused_with_the_remedy(
    tiny, capsys, monkeypatch, afresh
):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert main(["build", *afresh]) == 1
    assert "make book TEXT=1" in capsys.readouterr().err


def test_without_an_address_no_button_leads_to_a_repository(built_once):
    page = built_once[0].read("html/notebooks/results.html")
    assert not [host for host in ("github.com", "mybinder.org", "colab.") if host in page]


def test_with_an_address_a_chapter_has_source_colab_and_binder_buttons(tiny):
    assert main(["repository", "https://github.com/owner/name.git"]) == 0
    source = nbformat.read(tiny.root / "notebooks/results.ipynb", 4)
    assert source.cells[1].source == 'REPOSITORY = "https://github.com/owner/name"'
    assert "lack the repository" not in tiny.build("--only", "results").stdout
    page = tiny.read("html/notebooks/results.html")
    for link in (
        "https://github.com/owner/name/blob/main/notebooks/results.ipynb",
        "https://colab.research.google.com/github/owner/name/blob/main/notebooks/results.ipynb",
        "https://mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/notebooks/results.ipynb",
    ):
        assert link in page


def test_only_leaves_out_other_chapters_and_keeps_the_users_files(built):
    notes = built.root / "_build/results/notes.txt"
    notes.write_text("mine")
    sources = {path: data for path, data in built.snapshot().items() if "_build" not in path.parts}
    run = built.build("--only", "other", "-p", "label", "x")
    assert "No chapter in this build has the parameter label" in run.stdout
    assert [path.name for path in built.root.glob("_build/html/notebooks/*")] == ["other.html"]
    assert not (built.root / "_build/results/results.csv").exists()
    assert "Back to the\nresults." in article(built, "notebooks/other").text
    assert "left out the results chapter" in article(built, "index").text
    assert "First part" not in built.read("html/index.html")
    assert notes.read_text() == "mine"
    assert sources == {p: data for p, data in built.snapshot().items() if "_build" not in p.parts}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("import warnings; warnings.warn('careful')", "careful"),
        ("import os; os._exit(1)", "lost its kernel"),
    ],
)
def test_a_failing_cell_is_named_and_the_last_site_stays(built, source, message):
    built.chapter("other", "# Other", built.code("seed = 0", "parameters"), built.code(source))
    before = built.snapshot()
    run = built.run("build", "--only", "other", "-p", "seed", 1)
    assert run.returncode == 1
    assert "notebooks/other.ipynb, cell 3" in run.stderr and message in run.stderr
    assert "Traceback" not in run.stderr
    assert built.snapshot() == before


def test_a_broken_link_fails_the_build_and_the_last_site_stays(built):
    built.chapter("results", "# Results\n\nSee [this](nowhere.ipynb).")
    before = built.snapshot()
    run = built.run("build", "--only", "results")
    assert run.returncode == 1
    assert "notebooks/results.ipynb" in run.stderr and "nowhere" in run.stderr
    assert "Traceback" not in run.stderr
    assert built.snapshot() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_stops_its_kernels_and_the_last_site_stays(built, tmp_path, stop):
    started = tmp_path / "pid"
    wait = f"import os, time; os.symlink(str(os.getpid()), {str(started)!r}); time.sleep(600)"
    built.chapter("results", "# Results", built.code(wait))
    before = built.snapshot()
    # A shell's background jobs ignore SIGINT, and would pass that on.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = built.start("build", "--jobs", 1)
    signal.signal(signal.SIGINT, previous)
    while not started.is_symlink() and process.poll() is None:
        time.sleep(0.1)
    process.send_signal(stop)
    assert process.communicate(timeout=60)[1] == "recourse-book: interrupted.\n"
    assert process.returncode == 130
    assert not psutil.pid_exists(int(os.readlink(started)))
    assert built.snapshot() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "sed", "1"], "Did you mean 'seed'?"),
        (["-p", "seed", "one"], "seed must be a whole number"),
        (["-p", "seed", "-1"], "at least 0"),
        (["-p", "n_trials", "0"], "at least 1"),
        (["--only", "result"], "Did you mean 'results'?"),
        (["--jobs", "0"], "--jobs must be"),
        (["--out", "."], "was not written by a build"),
        (["--out", "book/site"], "among the book's sources"),
        (["--out", "index.md"], "is a file"),
    ],
)
def test_a_bad_request_is_refused_before_anything_runs(tiny, capsys, arguments, message):
    before = tiny.snapshot()
    assert main(["build", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert tiny.snapshot() == before and not (tiny.root / "_build").exists()


def test_a_mistyped_folder_of_answers_is_refused_before_anything_runs(tiny, capsys):
    tiny.chapter("other", "# Other", tiny.code('answers_folder = ""', "parameters"))
    assert main(["build", "-p", "answers_folder", "anwsers"]) == 1
    assert "anwsers' is not a folder" in capsys.readouterr().err
    assert not (tiny.root / "_build").exists()


def test_a_file_that_is_not_heloc_is_refused_before_anything_runs(tiny, capsys, monkeypatch):
    tiny.chapter("other", "# Other", tiny.code('dataset = "auto"', "parameters"))
    (tiny.root / "wrong.csv").write_text("a,b\n1,2\n")
    monkeypatch.setenv("RECOURSE_BOOK_HELOC", "wrong.csv")
    assert main(["build"]) == 1
    assert "HELOC" in capsys.readouterr().err
    assert not (tiny.root / "_build").exists()


def test_after_a_fall_back_every_chapter_stays_on_german_credit_but_text_may_download(
    tiny, capsys, monkeypatch
):
    pytest.importorskip("transformers")

    def unreachable(**options):
        raise HelocUnavailableError("OpenML could not be reached.")

    monkeypatch.setattr("recourse_book.data.loading.load_heloc", unreachable)
    monkeypatch.delenv("RECOURSE_BOOK_OFFLINE", raising=False)
    show = tiny.code("import os; print('offline is', os.environ.get('RECOURSE_BOOK_OFFLINE'))")
    tiny.chapter("other", "# Other", tiny.code('dataset = "auto"', "parameters"), show)
    afresh = tiny.code("text_afresh = False", "parameters")
    tiny.chapter("text", "# Text", afresh, show, tiny.code("print('afresh is', text_afresh)"))
    assert main(["build", "--only", "other", "--text"]) == 0
    assert "German Credit, because OpenML could not be reached." in capsys.readouterr().out
    assert "offline is 1" in article(tiny, "notebooks/other").text
    assert "offline is None" in article(tiny, "notebooks/text").text
    assert "afresh is True" in article(tiny, "notebooks/text").text
