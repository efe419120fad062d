"""A build, from the check of its parameters to the finished site."""

import copy
import html
import json
import os
import time
from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat

from recourse_book.data.settings import HIDDEN, NAMED_DATASETS, NAMED_MODELS, Settings
from recourse_book.publishing import output, printing, recipes, repository, site
from recourse_book.publishing.parameters import assign, declared
from recourse_book.publishing.record import identify, versions
from recourse_book.publishing.source import FOLDERS, Book
from recourse_book.util.validation import require_choice, require_count

# Started first, so that no core waits for them at the end.
SLOWEST = (
    "league",
    "lasting",
    "results",
    "explorer",
    "fairness",
    "exact",
    "metrics",
    "asking",
    "from_scratch",
    "sweeps",
)
# Their pages hold applicants' rows, or the model's weights, where a reader does not see them.
CLASSROOM = ("explorer", "interview", "questionnaire")
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}
# On a first download these would write to standard error, and so fail the build.
QUIET_HUB = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}


def build(
    book: Book,
    out: Path,
    given: Mapping[str, str],
    *,
    only: Sequence[str] = (),
    offline: bool = False,
    text: bool = False,
    pdf: bool = False,
    jobs: int | None = None,
) -> None:
    """Run the chapters with the given parameters, and replace the site in `out` if all is well."""
    start = time.perf_counter()
    names = _chapters_to_run(book, only, text)
    notebooks = dict(book.chapters)
    parameters = {name: declared(name, notebook) for name, notebook in book.chapters.items()}
    values = assign(given, parameters)
    generates = "text" in names and (text or values["text"].get("text_afresh", False))
    if generates:
        _require_text_extra()
    if "text_afresh" in parameters.get("text", ()):
        values["text"]["text_afresh"] = generates
    elif "text" in names and not generates:  # a copy of the book whose chapter reads no record
        notebooks["text"] = site.without_generator(notebooks["text"])
    used = {
        name: {key: parameter.default for key, parameter in parameters[name].items()} | values[name]
        for name in names
    }
    private = [n for n in CLASSROOM if _is_private(Settings.among(used.get(n, {})))]
    if private and not only:
        names = [name for name in names if name not in private]
        used = {name: used[name] for name in names}
        _report(
            "Left out, since their pages would hold rows of your table or the model's weights: "
            f"{', '.join(private)}. To build one, name it with --only."
        )
    for chapter_values in values.values():
        Settings.among(chapter_values)
    if jobs is not None:
        require_count("--jobs", jobs)
    if any(out.resolve().is_relative_to(book.root / folder) for folder in FOLDERS):
        raise ValueError(f"{out} is among the book's sources. Choose another folder with --out.")
    output.require_ours(out)
    if pdf:
        with printing.chromium():
            pass  # it starts, so the work below will not be wasted
    # The study runs late, so a mistyped folder would otherwise waste the whole build.
    for answers in filter(None, (chapter.get("answers_folder") for chapter in used.values())):
        from recourse_book.classroom.collecting import require_folder

        require_folder(answers)
    for notice in _notices(book, [key for key in given if not any(key in used[n] for n in names)]):
        _report(notice)

    if offline:
        os.environ["RECOURSE_BOOK_OFFLINE"] = "1"
    inputs, same_table = _load(used.values())
    with output.replacing(out) as scratch:
        to_run = recipes.to_run(book.root) | {name: notebooks[name] for name in names}
        pages, seconds = _run(to_run, values, same_table, jobs, scratch, generates)
        _report("Compiling the pages")
        site.stage(book, pages, scratch / "source")
        (scratch / "html").rmdir()
        site.compile_site(scratch / "source").rename(scratch / "html")
        if pdf:
            _report("Printing html/book.pdf")
            printing.add_pdf(scratch / "html")
        _record(scratch / "results" / "run.json", used, inputs, seconds)
    _report(f"Built in {time.perf_counter() - start:.0f} s: {out / 'html' / 'index.html'}")


def _is_private(settings: Settings) -> bool:
    return settings.dataset not in NAMED_DATASETS or settings.model not in NAMED_MODELS


def _report(message: str) -> None:
    print(message, flush=True)


def _chapters_to_run(book: Book, only: Sequence[str], text: bool) -> list[str]:
    for name in only:
        require_choice("chapter", name, book.chapters)
    names = [n for n in book.chapters if not only or n in only or (text and n == "text")]
    return sorted(names, key=lambda name: SLOWEST.index(name) if name in SLOWEST else len(SLOWEST))


def _require_text_extra() -> None:
    if not find_spec("transformers"):
        raise ValueError(
            "Running the text models needs the extra `text`. In the checkout, run "
            "`make book TEXT=1` or `pip install '.[text]'`."
        )


def _notices(book: Book, unused: Sequence[str]) -> list[str]:
    notices = [f"No chapter in this build has the parameter {name}." for name in unused]
    if book.missing_pages:
        notices.append(f"In _toc.yml but not found, so left out: {', '.join(book.missing_pages)}.")
    notices += [
        f"notebooks/{path.name} is not in _toc.yml, so it is left out."
        for path in sorted(book.root.glob("notebooks/*.ipynb"))
        if path.stem not in book.chapters
    ]
    url = repository.address(book.config)
    if url and any(repository.write_address(copy.deepcopy(n), url) for n in book.chapters.values()):
        notices.append(
            "The notebooks lack the repository's address, which they need on Colab. "
            f"Run `recourse-book repository {url}`, and commit them."
        )
    return notices


def _load(chapters: Collection[Mapping[str, Any]]) -> tuple[dict[str, Any], dict[str, str]]:
    """Load the table and the model once, so that a bad one stops the build before any chapter.

    Return what identifies them, and the variables that make every kernel choose the same table.
    """
    settings = next((Settings.among(used) for used in chapters if "dataset" in used), None)
    if settings is None:
        return {"data": None}, {}
    from recourse_book.data.loading import load_data

    data = load_data(settings)
    _report("\n".join([f"Data: {data.title}", *data.notices]))
    inputs: dict[str, Any] = {"data": {"name": data.name, "checksum": data.checksum}}
    if (settings.model, settings.cutoff, tuple(settings.hidden)) != ("network", None, HIDDEN):
        from recourse_book.models.loading import load_model

        inputs = identify(settings, model := load_model(settings, data))
        _report(f"Model: {model.name}, with a cut-off of {inputs['model']['cutoff']:g}")
    fell_back = settings.dataset == "auto" and data.name == "german"
    return inputs, {"RECOURSE_BOOK_OFFLINE": "1"} if fell_back else {}


def _run(
    chapters: Mapping[str, nbformat.NotebookNode],
    values: Mapping[str, dict[str, Any]],
    same_table: Mapping[str, str],
    jobs: int | None,
    scratch: Path,
    generates: bool,
) -> tuple[dict[str, nbformat.NotebookNode], dict[str, float]]:
    """Execute chapters, and save them as executed. Return their pages and their times."""
    from joblib import cpu_count

    from recourse_book.publishing.execute import execute

    # A kernel that had to build Matplotlib's font cache would say so on its page.
    import_module("matplotlib.font_manager")
    environment = {
        **os.environ,
        "RECOURSE_BOOK_RESULTS": str(scratch / "results"),
        "RECOURSE_BOOK_QUIET": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    jobs = jobs or min(cpu_count(), 8)
    # Fine-tuning needs every core, so the text chapter runs last and alone.
    alone = ["text"] * generates
    rounds = [
        (
            [name for name in chapters if name not in alone],
            {**environment, **same_table, **ONE_THREAD},
        ),
        (alone, environment | QUIET_HUB),
    ]
    pages, seconds = {}, {}
    for names, kernel_environment in rounds:
        if names:
            _report(f"Running {', '.join(names)}")
        if names is alone and generates:
            _report("  Its first run fine-tunes a model, which takes some minutes.")
        notebooks = {name: chapters[name] for name in names}
        for done in execute(notebooks, values, kernel_environment, jobs):
            if done.name != recipes.PAGE:
                nbformat.write(done.notebook, scratch / "notebooks" / f"{done.name}.ipynb")
                seconds[done.name] = round(done.seconds, 1)
            pages[done.name] = site.executed_page(done.name, done.notebook)
            _report(f"  [{len(pages)}/{len(chapters)}] {done.name} ({done.seconds:.0f} s)")
            if done.stopped:
                pages[done.name] = site.with_notice(
                    pages[done.name], site.STOPPED.format(done.stopped)
                )
                _report(f"    {html.unescape(done.stopped.replace('**', ''))}")
    return pages, seconds


def _record(
    path: Path,
    used: Mapping[str, Mapping[str, Any]],
    inputs: Mapping[str, Any],
    seconds: Mapping[str, float],
) -> None:
    """Write what a rerun needs. A parameter on which chapters differ is listed by chapter."""
    merged = {key: value for chapter in used.values() for key, value in chapter.items()}
    common = {k: v for k, v in merged.items() if all(c.get(k, v) == v for c in used.values())}
    own = {name: {k: v for k, v in c.items() if k not in common} for name, c in used.items()}
    record = {
        "parameters": common,
        "chapter_parameters": {name: rest for name, rest in own.items() if rest},
        **inputs,
        "versions": versions(),
        "seconds": seconds,
    }
    path.write_text(json.dumps(record, indent=2, default=str) + "\n", encoding="utf-8")
