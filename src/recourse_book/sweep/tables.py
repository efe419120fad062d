"""From finished cells to a sweep's tables, and the files that hold them."""

import json
import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from recourse_book.data.writing import write_csv
from recourse_book.sweep import for_papers
from recourse_book.sweep.cell import libraries, software
from recourse_book.sweep.grid import Cell, Grid
from recourse_book.sweep.pooling import pair_methods, pool_seeds
from recourse_book.sweep.store import FIGURES, ROW, replacing

MEASURED = ["applicants", *FIGURES, "seconds", "error"]
TAKEN = {*MEASURED, *ROW, "rows", "both"}  # so no option may be called that
COUNTS = dict.fromkeys(["steps", "trials"], "Int64")  # which a method may lack


@dataclass(frozen=True, eq=False)
class Sweep:
    """A finished sweep. Its four tables are saved under their names, the first as `sweep.csv`.

    Attributes:
        table: A row a cell, in the grid's order. A failed cell has an `error`, and no measures.
        applicants: A row for each cell and applicant.
        pooled: The table pooled over the seeds, with 95% intervals over seeds.
        paired: Each method against the baseline, with 95% intervals and tests over applicants.
        path: The table as a CSV file.
        computed: How many cells this run finished.
        reused: How many it found saved.
    """

    table: pd.DataFrame
    applicants: pd.DataFrame
    pooled: pd.DataFrame
    paired: pd.DataFrame
    path: Path
    computed: int
    reused: int


def tabulate(grid: Grid, cells: list[Cell], path: Path, computed: int, reused: int) -> Sweep:
    """Each of the `cells` has its settings and its outcome."""
    table = pd.DataFrame(cells, columns=[*grid.axes, *MEASURED])
    table = table.astype(COUNTS | {"applicants": "Int64"})
    by_cell = [pd.DataFrame(cell.get("rows", {}), columns=ROW) for cell in cells]
    rows = pd.concat(by_cell, keys=table.index).droplevel(1).infer_objects()
    applicants = table[list(grid.axes)].join(rows, how="inner").reset_index(drop=True)
    paired = pair_methods(grid, cells).astype(COUNTS)
    return Sweep(table, applicants, pool_seeds(table), paired, path, computed, reused)


def write(sweep: Sweep, grid: Grid, checksums: dict[str, str]) -> None:
    """Nothing but `seconds` depends on when or where the cells ran."""
    varied = [axis for axis, values in grid.axes.items() if len(values) > 1]
    pooled = for_papers.named_rows(sweep.pooled, varied)
    paired = for_papers.named_rows(sweep.paired, varied)
    writers: dict[str, Callable[[Path], None]] = {
        "sweep.csv": partial(write_csv, sweep.table),
        "applicants.csv": partial(write_csv, sweep.applicants),
        "pooled.csv": partial(write_csv, sweep.pooled),
        "paired.csv": partial(write_csv, sweep.paired),
        "table.tex": partial(for_papers.write_pooled, pooled),
        "paired.tex": partial(for_papers.write_paired, paired, grid.baseline),
        "figure.pdf": partial(for_papers.write_figure, pooled),
        "run.json": partial(_write_record, grid, checksums),
    }
    for name, write_to in writers.items():
        with replacing(sweep.path.with_name(name)) as path:
            write_to(path)


def _write_record(grid: Grid, checksums: dict[str, str], path: Path) -> None:
    actions = {name: own for source in grid.sources for name, own in source.code.items()}
    code = grid.code | actions
    record = {
        "grid": dict(grid.given),
        "baseline": grid.baseline,
        "data": checksums,
        "code": {name: own.digest for name, own in code.items()},
        "versions": {"python": platform.python_version()} | software() | libraries(code),
    }
    path.write_text(json.dumps(record, indent=2, default=str) + "\n", encoding="utf-8")
