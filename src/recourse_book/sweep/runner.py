"""Run a grid: reuse what is saved, compute the rest, and write the tables."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count

from recourse_book.data.loading import load_data
from recourse_book.data.writing import write_csv
from recourse_book.sweep.cell import Outcome, Task, make_task, pack
from recourse_book.sweep.grid import Grid
from recourse_book.sweep.local import run_locally
from recourse_book.sweep.own_code import all_loaded
from recourse_book.sweep.pooling import pool_seeds
from recourse_book.sweep.store import FIGURES, Store, replacing
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_count


@dataclass(frozen=True, eq=False)
class Sweep:
    """A finished sweep.

    Attributes:
        table: A row a cell, in the grid's order. A failed cell has an `error`, and no measures.
        path: The table as a CSV file.
        computed: How many cells this run finished.
        reused: How many it found saved.
    """

    table: pd.DataFrame
    path: Path
    computed: int
    reused: int

    @property
    def pooled(self) -> pd.DataFrame:
        """The table pooled over the seeds, with 95% intervals. It is saved as `pooled.csv`."""
        return pool_seeds(self.table)


def run_sweep(
    grid: Grid,
    folder: str | os.PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    notify: Callable[[str], None] = lambda notice: None,
) -> Sweep:
    """Run every cell that `folder` does not hold yet, and write both tables there.

    Args:
        grid: The settings.
        folder: Where the cells and the table are kept.
        jobs: How many cells run at once on this machine. The default is one a core.
        scheduler: The address of a Dask scheduler, to run there instead.
        notify: Is told what was done to each table, and of a fall-back from HELOC.
    """
    if jobs is not None:
        require_count("jobs", jobs)
    if scheduler is not None and (jobs is not None or not scheduler.strip()):
        raise ValueError("Give either jobs, or a scheduler's address such as tcp://HOST:8786.")
    if Path(folder).is_file() or Path(folder).suffix == ".csv":
        raise ValueError(f"A sweep writes into a folder, and {folder} names a file. Name a folder.")
    plan = list(_plan(grid, notify))
    store = Store(Path(folder, "cells"))
    tasks = {task.identity: task for _, task in plan}
    known: dict[str, Any] = {identity: store.load(identity) for identity in tasks}
    waiting = [task for identity, task in tasks.items() if known[identity] is None]

    computed = 0
    for outcome in progress(_run(waiting, jobs, scheduler), "Sweep", total=len(waiting)):
        if outcome.measures is not None:
            store.save(outcome.identity, outcome.measures)
            computed += 1
        known[outcome.identity] = outcome.measures or {"error": outcome.error}

    columns = [*grid.axes, "applicants", *FIGURES, "error"]
    table = pd.DataFrame([row | known[task.identity] for row, task in plan], columns=columns)
    table = table.astype(dict.fromkeys(["steps", "trials", "applicants"], "Int64"))
    sweep = Sweep(table, Path(folder, "sweep.csv"), computed, reused=len(tasks) - len(waiting))
    for frame, path in ((table, sweep.path), (sweep.pooled, Path(folder, "pooled.csv"))):
        with replacing(path) as partial:
            write_csv(frame, partial)
    return sweep


def _plan(grid: Grid, notify: Callable[[str], None]) -> Iterator[tuple[dict[str, Any], Task]]:
    """The settings of each row, and its task. The seed draws the split, so each has its data."""
    cells = list(grid.cells())
    names = set()
    for source, seed in product(grid.sources, grid.axes["seed"]):
        with all_loaded(source.code):
            data = load_data(replace(source.settings, seed=seed))
            packed = pack(data, source.code)
        name = source.name or data.name
        if (name, seed) in names:
            raise ValueError(
                f"Two data sets of the grid are called {name!r}. Drop one, or give a table "
                "a name of its own with the key name."
            )
        names.add((name, seed))
        if seed == grid.axes["seed"][0]:
            for notice in data.notices:
                notify(f"{name}: {notice}")
        for cell in cells:
            settings = {"seed": seed, "cutoff": source.settings.cutoff} | cell
            yield settings | {"dataset": name}, make_task(settings, packed, grid.code)


def _run(tasks: list[Task], jobs: int | None, scheduler: str | None) -> Iterator[Outcome]:
    if tasks and scheduler is not None:
        from recourse_book.sweep.cluster import run_on_cluster

        return run_on_cluster(tasks, scheduler)
    return run_locally(tasks, min(jobs or cpu_count(), len(tasks)))
