"""Run a grid: reuse what is saved, compute the rest, and write the tables."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from joblib import cpu_count

from recourse_book.data.loading import load_data
from recourse_book.sweep.cell import Outcome, Task, make_task, pack, rehearse
from recourse_book.sweep.grid import Cell, Grid
from recourse_book.sweep.local import run_locally
from recourse_book.sweep.own_code import all_loaded
from recourse_book.sweep.store import Store
from recourse_book.sweep.tables import TAKEN, Sweep, tabulate, write
from recourse_book.util.progress import progress
from recourse_book.util.validation import require_count


class Planned(NamedTuple):
    """A row of the table: its settings, its task, and its data's checksum."""

    settings: Cell
    task: Task
    checksum: str


def run_sweep(
    grid: Grid,
    folder: str | os.PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    notify: Callable[[str], None] = lambda notice: None,
) -> Sweep:
    """Run every cell that `folder` does not hold yet, and write the tables there.

    Args:
        grid: The settings.
        folder: Where the cells and the tables are kept.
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
    if clashes := TAKEN.intersection(grid.options):
        raise ValueError(
            f"The option {min(clashes)} has the name of a column of results. Rename it."
        )
    plan = list(_plan(grid, notify))
    store = Store(Path(folder, "cells"))
    known: dict[str, Any] = {row.task.identity: store.load(row.task.identity) for row in plan}
    waiting = {row.task.identity: row for row in plan if known[row.task.identity] is None}

    threads = torch.get_num_threads()
    try:
        _rehearse(list(waiting.values()))
        store.folder.mkdir(parents=True, exist_ok=True)
        running = _run([row.task for row in waiting.values()], jobs, scheduler)
        for outcome in progress(running, "Sweep", total=len(waiting)):
            if outcome.measures is not None:
                store.save(outcome.identity, outcome.measures)
            known[outcome.identity] = outcome.measures or {"error": outcome.error}
    finally:
        torch.set_num_threads(threads)

    cells = [row.settings | known[row.task.identity] for row in plan]
    computed = sum("rows" in known[identity] for identity in waiting)
    sweep = tabulate(grid, cells, Path(folder, "sweep.csv"), computed, len(known) - len(waiting))
    write(sweep, grid, {row.settings["dataset"]: row.checksum for row in plan})
    return sweep


def _plan(grid: Grid, notify: Callable[[str], None]) -> Iterator[Planned]:
    """The seed draws the split, so each has its data."""
    cells = grid.cells()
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
            task = make_task(settings, tuple(source.settings.hidden), packed, grid.code)
            yield Planned(settings | {"dataset": name}, task, data.checksum)


def _rehearse(waiting: list[Planned]) -> None:
    """Try each method, setting and size with each data set and model, for one seed."""
    by_model: dict[tuple[Any, ...], dict[tuple[Any, ...], Task]] = {}
    first_seed: dict[tuple[Any, ...], int] = {}
    for settings, task, _ in waiting:
        model = settings["dataset"], settings.get("model"), settings["cutoff"]
        if first_seed.setdefault(model, settings["seed"]) == settings["seed"]:
            call = settings["method"], settings["setting"], settings["size"]
            by_model.setdefault(model, {})[call] = task
    for (name, *_), tasks in by_model.items():
        rehearse(list(tasks.values()), name)


def _run(tasks: list[Task], jobs: int | None, scheduler: str | None) -> Iterator[Outcome]:
    if tasks and scheduler is not None:
        from recourse_book.sweep.cluster import run_on_cluster

        return run_on_cluster(tasks, scheduler)
    return run_locally(tasks, min(jobs or cpu_count(), len(tasks)))
