"""The examples in the docstrings, on the API page and among the recipes."""

import doctest
import inspect
import os
from pathlib import Path

import pytest

import recourse_book as rb
from recourse_book.models.kinds import train_model
from recourse_book.publishing.recipes import PROGRAM

ROOT = Path(__file__).parents[1]
PUBLIC = {name: getattr(rb, name) for name in rb.__all__} | vars(rb.metrics)
PUBLIC = {
    name: thing
    for name, thing in (PUBLIC | {"train_model": train_model}).items()
    if (inspect.isclass(thing) or inspect.isfunction(thing))
    and thing.__module__.startswith("recourse_book")
    and not name.startswith("_")
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_runs(name):
    if name == "load_heloc" and not os.environ.get("RECOURSE_BOOK_HELOC"):
        pytest.skip("RECOURSE_BOOK_HELOC names no file.")
    example = doctest.DocTestParser().get_doctest(
        PUBLIC[name].__doc__, {name: PUBLIC[name]}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_api_pages_own_examples_run():
    failed, attempted = doctest.testfile(str(ROOT / "book" / "api.md"), module_relative=False)
    assert attempted and not failed


def programs_on(page):
    return PROGRAM.findall((ROOT / page).read_text(encoding="utf-8"))


def test_each_recipe_stands_alone_and_prints_something(capsys):
    for program in programs_on("book/recipes.md"):
        exec(program, {})
        assert capsys.readouterr().out.strip(), program


def test_the_readmes_programs_run_in_turn(capsys):
    names = {}
    for program in programs_on("README.md"):
        exec(program, names)
    assert names["result"].summary["answers"].any()
    assert "Empty DataFrame" not in capsys.readouterr().out
