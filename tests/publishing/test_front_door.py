"""What the notebooks may import, and the package's own code on their pages."""

import ast
import inspect
import re
import subprocess
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest
from chapters import imports_of
from markdown_it import MarkdownIt

from recourse_book import chapter, classroom, methods
from recourse_book.methods import METHODS, roar_loss, wachter_loss
from recourse_book.publishing.source import Book

ROOT = Path(__file__).parents[2]
CHAPTERS = Book(ROOT).chapters
API = (ROOT / "book" / "api.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def imported():
    """The names that the notebooks take from each of the package's modules."""
    found = defaultdict(set)
    for notebook in CHAPTERS.values():
        for line in imports_of(notebook.cells):
            if isinstance(line, ast.ImportFrom):
                found[line.module] |= {name.name for name in line.names}
            else:
                found.update({name.name: found[name.name] for name in line.names})
    return {path: names for path, names in found.items() if path.startswith("recourse_book")}


def test_the_notebooks_import_from_at_most_15_paths_which_the_api_page_names(imported):
    assert "recourse_book.chapter" in imported
    assert len(imported) <= 15
    assert [path for path in imported if f"`{path}`" not in API] == []


def test_every_name_that_a_notebook_imports_exists_and_is_on_the_api_page(imported):
    whole_modules = re.findall(r"automodule:: (\S+)", API)
    named = {
        *re.findall(r"`(\w+)`", API),
        *re.findall(r"\.\. auto\w+:: [\w.]*?(\w+)(?:\(|$)", API, re.M),
    }
    for path, names in imported.items():
        module = import_module(path)
        for name in names:
            thing = getattr(module, name)
            comes_with_module = path in whole_modules and callable(thing)
            assert name in named or comes_with_module or inspect.ismodule(thing), (path, name)


@pytest.mark.parametrize("door", [chapter, classroom])
def test_a_door_has_nothing_that_no_chapter_needs(imported, door):
    assert set(door.__all__) - imported[door.__name__] <= {"Case"}


def test_no_notebook_reads_a_private_field_or_a_problems_request():
    for name, notebook in CHAPTERS.items():
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        assert re.findall(r"\w\._[a-z]\w*|problem\.request", code) == [], name


def test_the_door_loads_only_what_is_asked_for():
    code = (
        "import sys\n"
        "from recourse_book.chapter import say\n"
        "assert not {'torch', 'sklearn', 'highspy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    with pytest.raises(ImportError):
        from recourse_book.chapter import no_such_name  # noqa: F401


def test_source_is_shown_as_one_block_of_python_exactly_as_it_is_written(monkeypatch):
    shown = []
    monkeypatch.setattr("recourse_book.chapter.prose.display", shown.append)
    functions = [wachter_loss, roar_loss, METHODS["staged"].search]
    chapter.show_source(*functions)
    (block,) = [token for token in MarkdownIt().parse(shown[0].data) if token.type == "fence"]
    assert block.info == "python"
    assert block.content == "\n\n".join(map(inspect.getsource, functions))


def test_every_method_has_its_search_or_its_loss_on_a_page():
    names = {name: getattr(door, name) for door in (chapter, methods) for name in door.__all__}
    shown = set()
    for notebook in CHAPTERS.values():
        for cell in notebook.cells:
            if cell.source.startswith("show_source("):
                call = ast.parse(cell.source).body[0].value
                shown |= {eval(ast.unparse(argument), names) for argument in call.args}
    modules = {function.__module__ for function in shown}
    missing = [name for name, method in METHODS.items() if method.search.__module__ not in modules]
    assert missing == ["ordered"]  # whose steps are in a folder of their own
    assert {chapter.project, chapter.step_to_boundary} <= shown
