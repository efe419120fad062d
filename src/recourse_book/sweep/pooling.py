"""Pool a sweep's cells over their seeds: each method alone, and against the baseline."""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student

from recourse_book.experiment import MEASURES
from recourse_book.experiment.intervals import wilson
from recourse_book.experiment.paired import COLUMNS, paired, with_holm
from recourse_book.sweep.grid import Cell, Grid

SHARES = ("validity", "best_ups", "average_ups", "worst_ups")


def pool_seeds(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each setting but the seed: each measure's mean over seeds, and its 95% interval.

    A seed is one replication, so the interval is Student's over the seeds' means. Seeds may agree
    on a share by chance, so that of validity is never narrower than Wilson's over all applicants.
    """
    settings = table.columns[: table.columns.get_loc("applicants")]
    cells = table.groupby([name for name in settings if name != "seed"], sort=False, dropna=False)
    pooled = {
        "seeds": cells["validity"].count(),
        "failed": cells["error"].count(),
        "applicants": cells["applicants"].sum(),
    }
    for measure in MEASURES:
        values, most = cells[measure], 1 if measure in SHARES else np.inf
        reach = student.ppf(0.975, values.count() - 1) * values.sem()
        pooled[measure] = values.mean()
        pooled[f"{measure}_low"] = (values.mean() - reach).clip(lower=0)
        pooled[f"{measure}_high"] = (values.mean() + reach).clip(upper=most)
    low, high = wilson(pooled["validity"], pooled["applicants"].astype(float).replace(0, np.nan))
    pooled["validity_low"] = np.minimum(pooled["validity_low"], low)
    pooled["validity_high"] = np.maximum(pooled["validity_high"], high)
    return pd.DataFrame(pooled).reset_index()


def pair_methods(grid: Grid, cells: list[Cell]) -> pd.DataFrame:
    """A row for each setting but the seed, and each method but the baseline.

    A seed counts only if both of its cells finished.
    """
    settings = [axis for axis in grid.axes if axis != "seed"]

    def setting_of(cell: Cell) -> tuple[Any, ...]:
        return tuple(cell[axis] for axis in settings)

    by_seed: dict[tuple[Any, ...], dict[int, pd.DataFrame]] = defaultdict(dict)
    for cell in cells:
        if "rows" in cell:
            people = pd.DataFrame(cell["rows"]).set_index("applicant")
            by_seed[setting_of(cell)][cell["seed"]] = people

    rows = []
    datasets = dict.fromkeys(cell["dataset"] for cell in cells)
    for dataset, (cell, baseline) in product(datasets, grid.pairs()):
        if cell["method"] == grid.baseline:
            continue
        ours = by_seed[setting_of(cell | {"dataset": dataset})]
        theirs = by_seed[setting_of(baseline | {"dataset": dataset})]
        row = {"dataset": dataset, "baseline": grid.baseline, "applicants": 0, "both": 0} | cell
        # An option of the grid that only the baseline has still tells two rows apart.
        row |= {k: baseline[k] for k in grid.options if k in grid.given and cell[k] is None}
        if ours.keys() & theirs.keys():
            row |= paired(pd.concat(ours), pd.concat(theirs))
        rows.append(row)
    columns = list(dict.fromkeys([*settings, "baseline", *COLUMNS]))
    return with_holm(pd.DataFrame(rows, columns=columns))
