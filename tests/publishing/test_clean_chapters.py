"""Nothing that one chapter does reaches the next, whether its kernel is forked or started anew."""

import os

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from recourse_book.publishing import BuildError, execute
from recourse_book.publishing.kernels import CAN_FORK

LOOK = """\
import builtins, decimal, logging, os, sys, warnings
import matplotlib, numpy, pandas, sklearn, torch
print(
    len(warnings.filters), numpy.geterr(), numpy.get_printoptions(), sklearn.get_config(),
    pandas.get_option("display.max_rows"), torch.get_default_dtype(), torch.is_grad_enabled(),
    matplotlib.rcParams["font.size"], logging.root.level, decimal.getcontext().prec,
    os.environ.get("LEFT"), os.getcwd(), sys.path, hasattr(builtins, "left"),
)
"""
MEDDLE = """\
warnings.simplefilter("ignore")
numpy.seterr(all="ignore")
numpy.set_printoptions(suppress=True)
sklearn.set_config(assume_finite=True)
pandas.set_option("display.max_rows", 3)
torch.set_default_dtype(torch.float64)
torch.set_grad_enabled(False)
matplotlib.rcParams["font.size"] = 30
logging.root.setLevel(50)
decimal.getcontext().prec = 3
os.environ["LEFT"] = "behind"
os.chdir("..")
sys.path.append("elsewhere")
builtins.left = pandas.DataFrame.sum = None
"""


def in_turn(*sources):
    """What each of some one-cell chapters printed, on one worker."""
    notebooks = {
        f"chapter_{number}": new_notebook(cells=[new_code_cell(source)])
        for number, source in enumerate(sources)
    }
    done = execute.execute(notebooks, {name: {} for name in notebooks}, os.environ, jobs=1)
    return ["".join(out.text for out in run.notebook.cells[0].outputs) for run in done]


@pytest.mark.parametrize("forks", sorted({CAN_FORK, False}))
def test_a_chapter_finds_every_setting_as_the_first_one_did(monkeypatch, forks):
    monkeypatch.setattr(execute, "CAN_FORK", forks)
    first, second = in_turn(LOOK + MEDDLE, LOOK + "assert pandas.DataFrame.sum")
    assert "torch.float32" in first
    assert second == first


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import numpy; numpy.ones(1) / 0", "wrote to standard error.*divide by zero"),
        ("import os; os._exit(1)", "lost its kernel"),
    ],
)
def test_a_chapter_cannot_switch_off_the_checks_on_the_next(source, message):
    hushes = "import numpy, warnings; warnings.simplefilter('ignore'); _ = numpy.seterr('ignore')"
    with pytest.raises(BuildError, match=f"(?s)chapter_1.*{message}"):
        in_turn(hushes, source)


def test_a_chapter_imports_from_the_current_folder_and_waits_for_its_own_processes(
    tmp_path, monkeypatch
):
    (tmp_path / "own.py").write_text("STATUS = 3")
    monkeypatch.chdir(tmp_path)
    source = "import own, subprocess; print(subprocess.call(f'exit {own.STATUS}', shell=True))"
    status, process = in_turn(source, "import os; print(os.getpid())")
    assert status == "3\n"
    assert not psutil.pid_exists(int(process))
