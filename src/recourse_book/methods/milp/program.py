"""A mixed-integer program for HiGHS, written a row of coefficients at a time."""

import math
import time
from typing import NamedTuple

import highspy
import numpy as np
from scipy.sparse import sparray

# HiGHS would ignore a smaller coefficient, and so might cut off a solution.
NEGLIGIBLE = 2e-9
# The solver cannot tell more steps apart. They count as a real number, and are rounded afterwards.
MOST_STEPS = 1e6
NO_ROW = np.empty(0)
HEURISTICS = ("rins", "rens", "root_reduced_cost", "feasibility_jump")
OPTIONS: dict[str, float | str] = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 1e-7,
    "mip_feasibility_tolerance": 1e-7,
    # A good answer is known and the program is pruned, so these would cost more than they save.
    "presolve": "off",
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_effort": 0.0,
    "mip_pscost_minreliable": 0,
    "mip_pool_soft_limit": 1,
    **{f"mip_heuristic_run_{name}": False for name in HEURISTICS},
}
Status = highspy.HighsModelStatus
# Every variable is bounded, so "unbounded or infeasible" can only mean infeasible.
INFEASIBLE = (Status.kInfeasible, Status.kUnboundedOrInfeasible)


class Solved(NamedTuple):
    """The best values found, if any; what no solution goes below; and whether the solver ended."""

    values: np.ndarray | None
    bound: float
    finished: bool


class Program:
    """Variables that each run from 0 to their `top`, and linear limits on them."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.highs = highspy.Highs()
        self.highs.silent()
        # Python hears Ctrl-C only while it runs, and this lets it run every so often.
        self.highs.cbMipInterrupt.subscribe(lambda event: None)
        self.is_complete = True  # until HiGHS refuses a row, as it does one with a huge number
        self.top = np.empty(0)
        self.whole = np.empty(0, dtype=bool)

    def variables(self, count: int, top: float = 1.0, *, whole: bool = False) -> np.ndarray:
        """Add some variables, and return their positions."""
        new = len(self.top) + np.arange(count, dtype=np.int32)
        tops = np.full(count, float(top))
        self._note(self.highs.addVars(count, np.zeros(count), tops))
        if whole:
            self.highs.changeColsIntegrality(count, new, np.ones(count, dtype=np.uint8))
        self.top = np.append(self.top, tops)
        self.whole = np.append(self.whole, np.full(count, whole))
        return new

    def variable(self, top: float = 1.0, *, whole: bool = False) -> int:
        """Add a variable, and return its position."""
        return int(self.variables(1, top, whole=whole)[0])

    def padded(self, rows: np.ndarray) -> np.ndarray:
        """Rows of coefficients, with zeros for the variables that were added since."""
        zeros = np.zeros((*rows.shape[:-1], len(self.top) - rows.shape[-1]))
        return np.concatenate([rows, zeros], axis=-1)

    def span(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value of each row, by the variables' bounds alone."""
        top = self.top[: rows.shape[-1]]
        return rows.clip(max=0) @ top, rows.clip(min=0) @ top

    def require(
        self,
        row: np.ndarray,
        more: dict[int, float] | None = None,
        *,
        least: float = -math.inf,
        most: float = math.inf,
    ) -> None:
        """Require least ≤ row · variables ≤ most. `more` adds coefficients by position."""
        row = self.padded(row)
        for position, coefficient in (more or {}).items():
            row[position] += coefficient
        kept = np.abs(row) > NEGLIGIBLE
        low, high = self.span(row * ~kept)  # what is left out only widens the limits
        used = np.flatnonzero(kept).astype(np.int32)
        self._note(self.highs.addRow(least - high, most - low, len(used), used, row[used]))

    def require_any(self, rows: np.ndarray, most: np.ndarray) -> None:
        """Require row · variables ≤ most of at least one row. A binary for each says it holds."""
        holds = {}
        for row, room in zip(rows, most, strict=True):
            spans = np.abs(row * self.top[: len(row)])
            least = spans.min(where=spans > 0, initial=np.inf) if spans.any() else abs(room) or 1
            norm = max(least, spans.max(initial=0) / MOST_STEPS)
            if len(rows) == 1:
                return self.require(row / norm, most=room / norm)
            excuse = max(self.span(row)[1] - room, 0) / norm
            binary = self.variable(whole=True)
            holds[binary] = 1.0
            self.require(row / norm, {binary: excuse}, most=room / norm + excuse)
        self.require(NO_ROW, holds, least=1)

    def require_all(
        self,
        rows: sparray,
        positions: np.ndarray,
        *,
        least: float = -math.inf,
        most: float | np.ndarray = math.inf,
    ) -> None:
        """`require` for many sparse rows, with a column for each of these variables."""
        rows = rows.tocsr()
        count = rows.shape[0]
        limits = np.full(count, least, dtype=float), np.full(count, most, dtype=float)
        columns = positions[rows.indices]
        self._note(self.highs.addRows(count, *limits, rows.nnz, rows.indptr, columns, rows.data))

    def _note(self, status: highspy.HighsStatus) -> None:
        self.is_complete &= status != highspy.HighsStatus.kError

    def minimise(self, row: np.ndarray, *, relaxed: bool = False) -> Solved:
        """Solve in the time that is left. `relaxed` lets whole numbers be fractions."""
        seconds = self.deadline - time.monotonic()
        if seconds <= 0 or not self.is_complete:
            return Solved(None, -math.inf, False)
        # For a linear program, HiGHS counts its limit from the first run and not from this one.
        limit = math.inf if relaxed else seconds
        for name, value in {**OPTIONS, "time_limit": limit, "solve_relaxation": relaxed}.items():
            self.highs.setOptionValue(name, value)
        positions = np.arange(len(self.top), dtype=np.int32)
        self.highs.changeColsCost(len(positions), positions, self.padded(row))
        self.highs.run()
        status, info = self.highs.getModelStatus(), self.highs.getInfo()
        if status in INFEASIBLE:
            return Solved(None, math.inf, True)
        found = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
        values = np.array(self.highs.getSolution().col_value) if found else None
        if status == Status.kOptimal:
            return Solved(values, info.objective_function_value, True)
        is_mixed = self.whole.any() and not relaxed and status == Status.kTimeLimit
        return Solved(values, info.mip_dual_bound if is_mixed else -math.inf, False)
