"""nbgrader marks hand-ins of every lab, by the commands that the guide for lecturers gives."""

import csv
import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from labs import LABS, PATHS, ROOT, as_student, cell_of, on_paper, role, with_slip, work

from recourse_book.publishing.source import Book, read_notebook

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not find_spec("nbgrader"), reason="These tests need the extra `marking`."),
]

GUIDE = (ROOT / "book" / "teaching.md").read_text(encoding="utf-8")
# Each passes the visible checks of its task, which is worth 3 marks.
SLIPS = {
    "lab1": ("walk", "-toy.x, 1", "-1, 1"),
    "lab2": ("ups", "np.abs(np.delete(move, order))", "np.delete(move, order)"),
    "lab3": ("cheapest_with_relu", "np.abs(move).sum()", "move.sum()"),
    "lab4": ("paired", " & ~np.isnan(theirs)", ""),
}


def solved(stubs, lab, student):
    """A student's copy with the model's functions in it, and their own numbers typed in."""
    names, _ = work(as_student(LABS[lab], student))
    notebook = as_student(stubs, student)
    for cell in notebook.cells:
        if cell.id in on_paper(notebook):
            cell.source = f"{cell.id} = {names[cell.id]}"
        elif role(cell, "solution") and cell.id != "id":
            cell.source = cell_of(LABS[lab], cell.id).source
    return notebook


@pytest.fixture(scope="module")
def stubs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("student")
    Book(ROOT).copy_to(folder, student=True)
    return {lab: read_notebook(folder / path.relative_to(ROOT)) for lab, path in PATHS.items()}


@pytest.fixture(scope="module")
def course(stubs, tmp_path_factory):
    """A lecturer's copy, once its hand-ins have been marked."""
    folder = tmp_path_factory.mktemp("course")
    Book(ROOT).copy_to(folder)
    hand_ins = {}
    for lab in LABS:
        hand_ins["Right", lab] = solved(stubs[lab], lab, "right")
        hand_ins["blank", lab] = as_student(stubs[lab], "blank")
        hand_ins["007", lab] = with_slip(as_student(hand_ins["Right", lab], "007"), *SLIPS[lab])
    hand_ins["copied", "lab2"] = hand_ins["Right", "lab2"]
    # A right answer may well warn, as NumPy does of a division by zero.
    noisy = "np.log(np.zeros(1))\n    return np.logaddexp"
    hand_ins["Right", "lab1"] = with_slip(
        hand_ins["Right", "lab1"], "loss", "return np.logaddexp", noisy
    )
    for (student, lab), notebook in hand_ins.items():
        (folder / "submitted" / student / lab).mkdir(parents=True)
        nbformat.write(notebook, folder / "submitted" / student / lab / PATHS[lab].name)

    # Thirteen kernels start, and would spend seconds on collecting garbage and on tracebacks.
    startup = folder / ".ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    (startup / "quick.ipy").write_text("import gc\ngc.set_threshold(200_000)\n%xmode Minimal\n")
    commands = re.findall(r"^nbgrader .*", GUIDE, re.MULTILINE)
    assert len(commands) == 3
    for command in commands:
        run(command, folder)
    return folder


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        shlex.split(command),
        cwd=folder,
        env=os.environ | {"PATH": path, "IPYTHONDIR": str(folder / ".ipython")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def marks(course):
    with open(course / "marks.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["max_score"] for row in rows} == {"20.0"}
    return {(row["student_id"], row["assignment"]): float(row["score"]) for row in rows}


def failed(course, student, lab):
    cells = read_notebook(course / "autograded" / student / lab / PATHS[lab].name).cells
    return [c.id for c in cells if any(o.output_type == "error" for o in c.get("outputs", ()))]


@pytest.mark.parametrize("lab", LABS)
def test_a_right_hand_in_gets_every_mark_and_a_blank_one_none(course, marks, lab):
    assert failed(course, "Right", lab) == []
    assert (marks["Right", lab], marks["blank", lab]) == (20, 0)


@pytest.mark.parametrize(("lab", "left"), [("lab1", 11), ("lab2", 11), ("lab3", 9), ("lab4", 11)])
def test_a_hidden_slip_and_a_friends_numbers_lose_just_those_tasks(course, marks, lab, left):
    lost = {name for name in failed(course, "007", lab) if name.startswith("check-")}
    assert lost == {f"check-{task}" for task in [SLIPS[lab][0], *on_paper(LABS[lab])]}
    assert marks["007", lab] == left


def test_a_friends_notebook_gets_nothing_and_the_guides_search_finds_it(course, marks):
    assert marks["copied", "lab2"] == 0
    (search,) = re.findall(r"`(grep .*?)`", GUIDE)
    assert run(search, course).split() == ["autograded/copied/lab2/staged.ipynb"]


def test_a_lab_that_was_not_handed_in_scores_nothing(marks):
    assert marks["copied", "lab1"] == 0


@pytest.mark.parametrize("lab", LABS)
def test_init_hands_out_what_nbgrader_would(course, stubs, lab):
    released = read_notebook(course / "release" / lab / PATHS[lab].name)
    for cell in released.cells:
        for added in ("checksum", "cell_type"):
            cell.metadata.get("nbgrader", {}).pop(added, None)
    assert stubs[lab].cells == released.cells


def test_a_copy_for_students_made_after_marking_has_nothing_of_it(course, tmp_path):
    Book(course).copy_to(tmp_path, student=True)
    copied = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(copied) == sorted(Book(ROOT).files())
