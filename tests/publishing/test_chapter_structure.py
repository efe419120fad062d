"""What every chapter promises its readers, checked without running it."""

import re
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml
from IPython.core.inputtransformer2 import TransformerManager
from pybtex.database import parse_file

from recourse_book.data.settings import Settings
from recourse_book.publishing.markup import BOX, CITATION, EQUATION, EXERCISE, SOLUTION
from recourse_book.publishing.parameters import declared
from recourse_book.publishing.search import English, explained_in
from recourse_book.publishing.slides import EXHIBIT, names_of
from recourse_book.publishing.source import Book, tagged, toc_pages

ROOT = Path(__file__).parents[2]
BOOK = Book(ROOT)
REFERENCES = parse_file(ROOT / "book" / "references.bib").entries
SHARED = asdict(Settings())
# The questionnaire is a page for participants, and teaches nothing.
lessons = pytest.mark.parametrize("name", [n for n in BOOK.chapters if n != "questionnaire"])


@pytest.fixture(params=BOOK.chapters)
def name(request):
    return request.param


@pytest.fixture
def cells(name):
    return BOOK.chapters[name].cells


def prose(cells):
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_the_table_of_contents_lists_exactly_the_pages_that_exist():
    paths = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("book/*.md")]
    assert sorted(toc_pages(BOOK.toc)) == sorted(
        ["CHANGELOG", *(f"{p.parent.name}/{p.stem}" for p in paths)]
    )
    assert len(BOOK.chapters) <= 30


def test_every_exhibit_of_the_slides_is_a_cell_of_its_chapter():
    decks = [deck.read_text(encoding="utf-8") for deck in ROOT.glob("book/slides/*.md")]
    assert len(decks) == 3
    for chapter, name in EXHIBIT.findall("\n".join(decks)):
        assert any(name in names_of(cell) for cell in BOOK.chapters[chapter].cells), name


def test_a_chapter_is_committed_without_outputs(cells):
    assert not [cell.id for cell in cells if cell.get("outputs") or cell.get("execution_count")]


@lessons
def test_a_chapter_has_objectives_and_a_summary(cells):
    assert "> **Objectives**\n>\n" in prose(cells)
    assert re.search("^## Summary$", prose(cells), re.MULTILINE)


@lessons
def test_a_chapter_has_three_kinds_of_exercise_numbered_in_order(cells):
    exercises = re.findall(r"^### Exercise (\d+)\. ([^:]*)", prose(cells), re.MULTILINE)
    assert {kind for _, kind in exercises} >= {"On paper", "Change a parameter", "Write code"}
    assert [int(number) for number, _ in exercises] == list(range(1, len(exercises) + 1))


def test_each_exercise_is_followed_by_a_solution_that_is_tagged_to_be_kept_from_students(cells):
    def letter(cell):
        if tagged(cell, "solution"):
            return "S" if cell.source.startswith(SOLUTION) else "s"
        assert SOLUTION not in cell.source, cell.id
        return "E" if EXERCISE.search(cell.source) else "-"

    assert re.fullmatch("(-*E-*Ss*)*-*", "".join(map(letter, cells)))


def test_a_chapter_is_plain_markdown_which_colab_can_show(cells):
    myst = r"^(?:```+|:::+)\{.*|\{[a-z:]+\}`.*?`|^: .*|^\(.*\)=$"
    assert re.findall(myst, prose(cells), re.MULTILINE) == []
    # Jupyter takes a formula out before it reads the Markdown, and the quote's marks with it.
    lines = [line for _, body in BOX.findall(prose(cells)) for line in body.split("\n")]
    assert [line for line in lines if line.replace("$$", "$").count("$") % 2] == []


def test_a_link_to_an_equation_names_one_of_the_same_chapter(cells):
    labels = re.findall(r"\$\$ \(([\w-]+)\)", prose(cells))
    assert set(EQUATION.findall(prose(cells))) <= set(labels)


def cited_as(key):
    """A reference's authors and year, as the site prints them."""
    people = REFERENCES[key].persons["author"]
    names = [" ".join(p.prelast_names + p.last_names).strip("{}") for p in people]
    authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
    return authors, REFERENCES[key].fields["year"]


def test_a_citation_reads_in_the_notebook_as_it_does_on_the_site(cells):
    for text, keys in CITATION.findall(prose(cells)):
        works = [cited_as(key) for key in keys.split(",")]
        in_a_sentence = "; ".join(f"{authors} ({year})" for authors, year in works)
        in_brackets = "; ".join(f"{authors}, {year}" for authors, year in works)
        assert " ".join(text.split()) in (in_a_sentence, f"({in_brackets})")


def test_the_glossary_links_each_term_to_a_chapter_that_uses_it():
    def stems(text):
        return {English({}).stem(word) for word in re.findall(r"\w\w+", text)}

    terms = explained_in(ROOT)
    assert len(terms) > 30
    for term, (page, section) in terms.items():
        assert section, term
        assert stems(term) <= stems(prose(BOOK.chapters[Path(page).name].cells)), term


def test_no_two_references_are_cited_alike():
    assert len({cited_as(key) for key in REFERENCES}) == len(REFERENCES)


def test_every_parameter_is_described_and_shared_ones_have_one_default(name, cells):
    assert sum(tagged(cell, "parameters") for cell in cells) == 1
    for key, parameter in declared(name, BOOK.chapters[name]).items():
        if key in SHARED:
            assert parameter.default == SHARED[key], key
        else:
            assert parameter.description, key


def test_hidden_reaches_every_chapter_that_has_a_model_and_none_uses_that_name_again(name, cells):
    parameters = declared(name, BOOK.chapters[name])
    assert ("hidden" in parameters) == ("model" in parameters)
    code = [c.source for c in cells if c.cell_type == "code" and not tagged(c, "parameters")]
    assert not re.search(r"^\*?hidden\b.* = ", "\n".join(code), re.MULTILINE)


def test_a_parameter_has_one_type_in_every_chapter():
    kinds = {}
    for name, notebook in BOOK.chapters.items():
        for key, parameter in declared(name, notebook).items():
            assert kinds.setdefault(key, type(parameter.default)) is type(parameter.default), key


def test_the_parameters_page_gives_every_shared_parameter_with_its_default():
    page = (ROOT / "book" / "parameters.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", page, re.MULTILINE)
    assert {key: yaml.safe_load(default) for key, default in rows} == SHARED


@pytest.mark.parametrize("installed", [True, False])
def test_the_first_code_cell_installs_the_package_only_where_it_is_missing(
    name, cells, installed, monkeypatch
):
    first = next(cell for cell in cells if cell.cell_type == "code")
    assert tagged(first, "install") and tagged(first, "remove-cell")
    magics = []

    class Shell:
        def run_line_magic(self, *line):
            magics.append(" ".join(line))

    monkeypatch.setattr("importlib.util.find_spec", lambda module: installed or None)
    namespace = {"get_ipython": Shell, "input": lambda prompt: "https://github.com/owner/name"}
    exec(TransformerManager().transform_cell(first.source), namespace)
    extra = "[text]" if name == "text" else ""
    command = f'pip install --quiet "recourse-book{extra} @ git+{{REPOSITORY}}"'
    assert magics == ([] if installed else [command])
