"""Execute chapters side by side with papermill, each in a new kernel."""

import copy
import logging
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from typing import Any, NamedTuple

from nbformat import NotebookNode
from papermill.engines import NBClientEngine
from papermill.parameterize import parameterize_notebook

from recourse_book.publishing import BuildError
from recourse_book.publishing.kernels import CAN_FORK, Kernels, fork_server
from recourse_book.publishing.source import tagged

# A failure is reported once, as a BuildError.
logging.getLogger("papermill").addHandler(logging.NullHandler())
logging.getLogger("papermill").propagate = False

# A quarter of the time that imports take is otherwise garbage collection.
START = "import gc; gc.set_threshold(200_000); del gc"


class Executed(NamedTuple):
    """`stopped` is the reason, in Markdown, of a chapter that found that it could not apply."""

    name: str
    notebook: NotebookNode
    seconds: float
    stopped: str


def execute(
    notebooks: Mapping[str, NotebookNode],
    values: Mapping[str, dict[str, Any]],
    environment: Mapping[str, str],
    jobs: int,
) -> Iterator[Executed]:
    """Yield each chapter as it finishes. The first failure, or Ctrl-C, stops the others."""
    # Forking saves time only where a worker would import the libraries more than once.
    forks = CAN_FORK and len(notebooks) > jobs
    with (
        fork_server(environment) if forks else nullcontext() as server,
        ThreadPoolExecutor(jobs) as pool,
    ):
        kernels = Kernels(environment, server)
        try:
            runs = [
                pool.submit(_run, name, notebook, values.get(name, {}), kernels)
                for name, notebook in notebooks.items()
            ]
            for run in as_completed(runs):
                yield run.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            kernels.stop()


def _run(name: str, source: NotebookNode, values: dict[str, Any], kernels: Kernels) -> Executed:
    start = time.perf_counter()
    notebook = copy.deepcopy(source)
    notebook.metadata["papermill"] = {}
    for cell in notebook.cells:
        cell.metadata.setdefault("tags", [])
    if values:
        notebook = parameterize_notebook(notebook, values, kernel_name="python3", language="python")
    try:
        NBClientEngine.execute_notebook(
            notebook,
            "python3",
            progress_bar=False,
            start_timeout=180,
            kernel_manager_class=kernels.manager,
            shutdown_kernel="immediate",
            record_timing=False,
            extra_arguments=[f"--IPKernelApp.exec_lines={START}"],
        )
    except RuntimeError as error:
        begun = [cell for cell in notebook.cells if cell.metadata.papermill.get("start_time")]
        place = _place(name, notebook, begun[-1]) if begun else _file(name)
        raise BuildError(f"{place}\nlost its kernel ({error}). Did memory run out?") from error
    stopped = _take_reason(notebook)
    _require_clean(name, notebook)
    return Executed(name, notebook, time.perf_counter() - start, stopped)


def _take_reason(notebook: NotebookNode) -> str:
    """What `chapter.case.stop` said, if it was called. Its exit is removed, as no error."""
    for cell in notebook.cells:
        match cell.get("outputs"):
            case [*_, {"data": {"text/markdown": said}}, {"ename": "SystemExit", "evalue": ""}]:
                del cell.outputs[-1]
                return said
    return ""


def _require_clean(name: str, notebook: NotebookNode) -> None:
    """Refuse an exception, or else a warning that a reader would see."""
    outputs = [(cell, output) for cell in notebook.cells for output in cell.get("outputs", ())]
    for cell, output in outputs:
        if output.output_type == "error" and not tagged(cell, "raises-exception"):
            place = _place(name, notebook, cell)
            raise BuildError(f"{place}\nfailed with {output.ename}: {output.evalue}")
    for cell, output in outputs:
        hidden = tagged(cell, "remove-cell", "remove-output", "remove-stderr")
        if output.get("name") == "stderr" and not hidden:
            place = _place(name, notebook, cell)
            raise BuildError(f"{place}\nwrote to standard error: {output.text.strip()[:2000]}")


def _place(name: str, notebook: NotebookNode, cell: NotebookNode) -> str:
    """Name a cell by its position in the source notebook, and quote how it begins."""
    so_far = notebook.cells[: notebook.cells.index(cell) + 1]
    number = sum(not tagged(earlier, "injected-parameters") for earlier in so_far)
    opening = "".join(f"\n    {line}" for line in cell.source.splitlines()[:3])
    return f"{_file(name)}, cell {number},{opening}"


def _file(name: str) -> str:
    """A chapter goes by its name, and a page of prose by its path."""
    return name if name.endswith(".md") else f"notebooks/{name}.ipynb"
