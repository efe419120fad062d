"""Lay the executed chapters out beside the prose, and compile them with Jupyter Book."""

import copy
import os
import re
import subprocess
import sys
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

from recourse_book.data.settings import DATA_FOLDER
from recourse_book.publishing import BuildError, generated, recipes, repository
from recourse_book.publishing.parameters import declared, parameters_cell
from recourse_book.publishing.slides import stage_slides
from recourse_book.publishing.source import Book, tagged, toc_pages

NEEDS_GENERATOR = "*This needs the generator, which `make book TEXT=1` downloads and runs.*"
STOPPED = """\
> **Warning: Some or all of this chapter does not apply to this run**
>
> {} The page shows the rest of its prose and code without their results."""
STRICT = ("-W", "-n", "--keep-going", "-q")
# Collecting garbage takes a fifth of Sphinx's time. Where JupyterLab has brought rfc3987_syntax,
# jsonschema would spend over a second on a grammar that no page needs.
JUPYTER_BOOK = """\
import atexit, gc, sys
gc.disable()
atexit.register(gc.freeze)
sys.modules["rfc3987_syntax"] = None
from jupyter_book.cli.main import main
main()"""
_LINK = re.compile(r"\[([^\[\]]*)\]\((?:[\w./-]*/)?([\w-]+)\.(?:ipynb|md)(?:#[^)]*)?\)")


def executed_page(name: str, executed: NotebookNode) -> NotebookNode:
    """A chapter as readers get it: one parameters cell, with the values used and no paths."""
    page = copy.deepcopy(executed)
    values = page.metadata.pop("papermill").get("parameters", {})
    page.cells = [cell for cell in page.cells if not tagged(cell, "injected-parameters")]
    for cell in page.cells:
        cell.metadata.pop("papermill", None)
    if cell := parameters_cell(page):
        lines = cell.source.split("\n")
        for parameter, declaration in reversed(declared(name, page).items()):
            if parameter in values:
                value, span = _without_folders(values[parameter]), declaration.lines
                lines[span.start : span.stop] = [f"{parameter} = {value!r}  # set for this build"]
        cell.source = "\n".join(lines)
    return page


def with_notice(source: NotebookNode, notice: str) -> NotebookNode:
    """A chapter with a notice under its title."""
    page = copy.deepcopy(source)
    first = next(cell for cell in page.cells if cell.cell_type == "markdown")
    title, _, rest = first.source.partition("\n")
    first.source = f"{title}\n\n{notice}\n{rest}"
    return page


def without_generator(source: NotebookNode) -> NotebookNode:
    """The text chapter, with each run of cells that is tagged `generator` folded and skipped."""
    page, cells = copy.deepcopy(source), []
    for cell, following in zip(page.cells, [*page.cells[1:], None], strict=False):
        cells.append(cell)
        if tagged(cell, "generator"):
            hidden = "remove-cell" if tagged(cell, "remove-input", "hide-input") else "hide-cell"
            kept = [tag for tag in cell.metadata.tags if tag == "solution"]
            cell.metadata = nbformat.from_dict({"tags": [*kept, "skip-execution", hidden]})
            if not (following and tagged(following, "generator")):
                cells.append(
                    nbformat.v4.new_markdown_cell(NEEDS_GENERATOR, metadata={"tags": kept})
                )
    page.cells = cells
    return page


def stage(book: Book, pages: Mapping[str, NotebookNode], folder: Path) -> None:
    """Write a Jupyter Book with these chapters only, at the paths that the repository has."""
    book.copy_to(folder)
    omitted = {*book.missing_pages, *(f"notebooks/{n}" for n in book.chapters if n not in pages)}
    for page in omitted:
        (folder / f"{page}.ipynb").unlink(missing_ok=True)
    config = book.config
    repository.add_buttons(config)
    (folder / "_generated").mkdir()
    for name, text in {
        "_config.yml": yaml.safe_dump(config),
        "_toc.yml": yaml.safe_dump(_pruned(book.toc, omitted)),
        "_generated/adult.yml": (DATA_FOLDER / "adult.yml").read_text(encoding="utf-8"),
        "_generated/headline.md": generated.headline(pages),
        "_generated/parameters.md": generated.parameter_tables(book.chapters),
    }.items():
        (folder / name).write_text(text, encoding="utf-8")

    absent = {PurePosixPath(page).name for page in omitted}
    for path in folder.rglob("*.md"):
        path.write_text(_unlinked(path.read_text(encoding="utf-8"), absent), encoding="utf-8")
    for name, notebook in pages.items():
        if name == recipes.PAGE:
            recipes.show_outputs(folder / name, notebook)
            continue
        repository.write_address(notebook, repository.address(config))
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = _unlinked(cell.source, absent)
            for data in (output.get("data", {}) for output in cell.get("outputs", ())):
                if "text/markdown" in data:
                    data["text/markdown"] = _unlinked(data["text/markdown"], absent)
        nbformat.write(notebook, folder / "notebooks" / f"{name}.ipynb")
    if (decks := book.root / "book" / "slides").is_dir():
        stage_slides(decks, pages, folder.with_name("slides"))


def compile_site(folder: Path) -> Path:
    """Compile a staged book and its slides, with warnings as errors. Return the site's folder."""
    site, slides = folder / "_build" / "html", folder.with_name("slides")
    jupyter_book = ["-c", JUPYTER_BOOK, "build"]
    jobs = {folder: [*jupyter_book, *STRICT, "."]}
    if slides.is_dir():
        jobs[slides] = ["-m", "sphinx", "-M", "revealjs", ".", "_build", *STRICT]
    with ThreadPoolExecutor() as pool:
        list(pool.map(_compile, jobs, jobs.values()))
    if slides.is_dir():
        (slides / "_build" / "revealjs").rename(site / "slides")
    return site


def _compile(folder: Path, arguments: list[str]) -> None:
    run = subprocess.run(
        [sys.executable, "-P", *arguments],
        cwd=folder,
        env=os.environ | {"NO_COLOR": "1", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if run.returncode:
        # Sphinx's own account comes first. Jupyter Book's traceback adds nothing to it.
        account = run.stderr.split("Traceback (most recent call last)")[0].strip() or run.stderr
        raise BuildError(f"The pages did not compile.\n{account.replace(f'{folder}{os.sep}', '')}")


def _without_folders(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_folders(item) for item in value]
    if isinstance(value, str) and (
        os.path.isabs(value) or os.path.exists(os.path.expanduser(value))
    ):
        return Path(value).name or value
    return value


def _unlinked(markdown: str, absent: Collection[str]) -> str:
    return _LINK.sub(lambda link: link[1] if link[2] in absent else link[0], markdown)


def _pruned(entry: Any, omitted: Collection[str]) -> Any:
    """A table of contents without these pages, and without the parts that this empties."""
    if isinstance(entry, dict):
        kept = {key: _pruned(value, omitted) for key, value in entry.items()}
        return {key: value for key, value in kept.items() if value != []}
    if isinstance(entry, list):
        return [
            _pruned(child, omitted)
            for child in entry
            if not (pages := list(toc_pages(child))) or any(page not in omitted for page in pages)
        ]
    return entry
