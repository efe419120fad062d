"""Run cells on this machine."""

from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool

from joblib import Parallel, delayed

from recourse_book.sweep.cell import Outcome, Task, run_cell

DIED = "The cell's process died, perhaps for lack of memory. Try fewer jobs, users or trials."


def run_locally(tasks: list[Task], jobs: int) -> Iterator[Outcome]:
    """Each cell's outcome, as it finishes. One job means this process."""
    waiting = {task.identity: task for task in tasks}
    suspects = 0
    while waiting:
        # A process that dies takes the pool with it. What was running is then tried alone.
        batch = list(waiting.values())[: 1 if suspects else None]
        alone = suspects > 0
        suspects = max(suspects - 1, 0)
        pool = Parallel(jobs, return_as="generator_unordered", batch_size=1)
        try:
            for outcome in pool(delayed(run_cell)(*task) for task in batch):
                del waiting[outcome.identity]
                yield outcome
        except BrokenProcessPool:
            if alone:
                yield Outcome(waiting.pop(batch[0].identity).identity, error=DIED)
            else:
                suspects = jobs
