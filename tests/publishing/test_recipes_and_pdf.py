"""What a build does beside its chapters: the recipes, and the PDF."""

import shutil
import sys

import pytest

from recourse_book.publishing import recipes
from recourse_book.publishing.cli import main

RECIPES = """\
# Recipes

```python
print("```", 6 * 7, "<b>")
```

```python
silent = True
```
"""


def add_recipes(book, text):
    (book.root / recipes.PAGE).write_text(text)
    with (book.root / "_toc.yml").open("a") as toc:
        toc.write("      - file: book/recipes\n")


def test_with_only_the_recipes_still_run_and_the_pdf_has_what_the_site_has(tiny):
    pypdf = pytest.importorskip("pypdf")
    if not shutil.which("chromium"):
        pytest.skip("This test needs `chromium` on PATH.")
    add_recipes(tiny, f"{recipes.RUNS}---\n\n{RECIPES}")
    tiny.build("--only", "other", "--pdf")
    page = tiny.read("html/book/recipes.html")
    assert page.count('class="rb-printed') == 1 and "``` 42 &lt;b&gt;" in page
    assert [path.name for path in (tiny.root / "_build/notebooks").glob("*.*b")] == ["other.ipynb"]
    assert "book.pdf" in tiny.read("html/.recourse-book")  # so a later build without it removes it
    pages = [
        page.extract_text() for page in pypdf.PdfReader(tiny.root / "_build/html/book.pdf").pages
    ]
    assert "42 <b>" in "".join(pages) and "the answer is 4" in pages[-1]


def test_a_recipe_that_fails_is_named(tiny, capsys):
    add_recipes(tiny, f"{recipes.RUNS}---\n\n{RECIPES.replace('True', '1 / 0')}")
    assert main(["build", "--only", "other"]) == 1
    assert "book/recipes.md, cell 2,\n    silent = 1 / 0" in capsys.readouterr().err


def test_a_page_that_does_not_ask_for_it_is_not_run(tmp_path):
    assert recipes.to_run(tmp_path) == {}
    (tmp_path / "book").mkdir()
    (tmp_path / recipes.PAGE).write_text(RECIPES)  # as in a copy that an earlier `init` wrote
    assert recipes.to_run(tmp_path) == {}


@pytest.mark.parametrize(
    ("lacking", "remedy"),
    [
        ("playwright", "make book PDF=1"),
        ("pypdf", "pip install '.[pdf]'"),
        ("PATH", "apt install chromium"),
        ("RECOURSE_BOOK_CHROMIUM", "set RECOURSE_BOOK_CHROMIUM"),
    ],
)
def test_what_the_pdf_lacks_is_said_before_any_work(tmp_path, capsys, monkeypatch, lacking, remedy):
    monkeypatch.delenv("RECOURSE_BOOK_CHROMIUM", raising=False)
    if lacking.isupper():
        pytest.importorskip("pypdf")
        monkeypatch.setenv(lacking, str(tmp_path / "nothing"))
    else:
        monkeypatch.setitem(sys.modules, lacking, None)
    assert main(["build", "--pdf", "--out", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert remedy in printed.err and printed.out == ""
    assert not any(tmp_path.iterdir())


def test_a_browser_that_does_not_start_is_found_before_any_work(tmp_path, capsys, monkeypatch):
    pytest.importorskip("pypdf")
    monkeypatch.setenv("RECOURSE_BOOK_CHROMIUM", "false")
    assert main(["build", "--pdf", "--out", str(tmp_path)]) == 1
    assert "false could not print the book" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
