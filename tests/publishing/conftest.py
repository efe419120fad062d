"""A tiny book with the real configuration, so that a build takes seconds."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

ROOT = Path(__file__).parents[2]
TOC = """\
format: jb-book
root: index
parts:
  - caption: First part
    chapters:
      - file: notebooks/results
  - caption: Second part
    chapters:
      - file: notebooks/other
      - file: notebooks/text
  - caption: Reference
    chapters:
      - file: book/parameters
"""
RESULTS = """\
import os, pathlib
from IPython.display import HTML, Markdown, display
pathlib.Path(os.environ["RECOURSE_BOOK_RESULTS"], "results.csv").write_text(f"{seed},{label}")
display(Markdown(f"The seed was **{seed}**."), HTML("<p>``` the table</p>"))"""
OTHER = """\
import json, os, sys
facts = [sys.executable, os.getcwd(), os.environ["OMP_NUM_THREADS"], "label" in dir()]
with open(os.environ["RECOURSE_BOOK_RESULTS"] + "/kernel.json", "w") as file:
    json.dump(facts, file)"""


@dataclass
class TinyBook:
    root: Path

    @staticmethod
    def code(source, *tags):
        return new_code_cell(source, metadata={"tags": list(tags)})

    def chapter(self, name, *cells):
        cells = [new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
        notebook = new_notebook(cells=cells, metadata=metadata)
        nbformat.write(notebook, self.root / "notebooks" / f"{name}.ipynb")

    def start(self, *arguments):
        command = [sys.executable, "-m", "recourse_book.publishing", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.root, text=True, **pipes)

    def run(self, *arguments):
        process = self.start(*arguments)
        printed = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, *printed)

    def build(self, *arguments):
        run = self.run("build", *arguments)
        assert run.returncode == 0, run.stderr
        return run

    def read(self, name):
        return (self.root / "_build" / name).read_text(encoding="utf-8")

    def snapshot(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


def write_tiny_book(root):
    book, code = TinyBook(root), TinyBook.code
    (root / "notebooks").mkdir(parents=True)
    shutil.copytree(ROOT / "book" / "_static", root / "book" / "_static")
    for name in ("_config.yml", "book/references.bib"):
        shutil.copyfile(ROOT / name, root / name)
    (root / "_toc.yml").write_text(TOC)
    (root / "index.md").write_text(
        "# Tiny\n\n```{include} _generated/headline.md\n```\n\n"
        "Read [the results](notebooks/results.ipynb).\n"
    )
    (root / "book" / "parameters.md").write_text(
        "# Parameters\n\n```{include} ../_generated/parameters.md\n```\n"
    )
    book.chapter(
        "results",
        "# Results\n\nSee [another chapter](other.ipynb).",
        code('REPOSITORY = ""', "install", "remove-cell"),
        code('seed = 0\nlabel = ""  # a <word>\ntable = ""', "parameters", "hide-cell"),
        code(RESULTS, "headline", "remove-cell"),
    )
    book.chapter(
        "other",
        "# Other\n\nBack to [the\nresults](results.ipynb#results).",
        code("seed = 0\nn_trials = 5", "parameters"),
        code(OTHER),
        "```{exercise} Add\n:label: add\n\nAdd two and two.\n```",
        new_markdown_cell("```{solution-start} add\n```", metadata={"tags": ["solution"]}),
        code("print('the answer is', 2 + 2)", "solution"),
        new_markdown_cell("```{solution-end}\n```", metadata={"tags": ["solution"]}),
    )
    book.chapter(
        "text",
        "# Text",
        code("text_afresh = False", "parameters"),
        code("print('afresh is', text_afresh)"),
    )
    # The real book may have an address by now.
    assert book.run("repository", "").returncode == 0
    return book


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    book = write_tiny_book(tmp_path / "tiny book")
    monkeypatch.chdir(book.root)
    return book


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """The tiny book after one build, and that build's run. Tests only read it."""
    book = write_tiny_book(tmp_path_factory.mktemp("built") / "{tiny} $book")
    label = '"; import sys; sys.exit(3) # \\ é\n<b>'
    run = book.build("-p", "seed", 7, "-p", "label", label, "-p", "table", book.root / "index.md")
    return book, run, label


@pytest.fixture
def built(built_once, tmp_path):
    """A copy of the built tiny book, to build again."""
    return TinyBook(shutil.copytree(built_once[0].root, tmp_path / "copy"))
