"""The labs: their form, their problems for 30 ids, their checks, and the student's copy."""

import ast
import re
import shutil
import sys
from itertools import permutations

import nbformat
import numpy as np
import pytest
from chapters import imports_of
from labs import LABS, PATHS, ROOT, as_student, cell_of, on_paper, role, with_slip, work

from recourse_book.publishing.cli import main
from recourse_book.publishing.source import read_notebook
from recourse_book.publishing.stubs import leave_stubs

IDS = [f"s{20260001 + n}" for n in range(30)]
HIDDEN = re.compile(r"### BEGIN HIDDEN TESTS\n(.*?)### END HIDDEN TESTS", re.DOTALL)
SOLUTION = re.compile(r"### BEGIN SOLUTION\n(.*?)### END SOLUTION", re.DOTALL)
# A task, a slip in its model answer, and the hint that it draws. None: only a hidden test sees it.
SLIPS = {
    "lab1": [
        ("loss", "np.abs(move)", "move", None),
        ("first_step", "(1 - my_toy.probability(np.zeros(3)))", "0.2", "The pull is 1 − h"),
        ("gradient", "np.sign(move)", "(move != 0)", "gradient and your loss disagree"),
        ("walk", "-toy.x, 1", "-1, 1", None),
        ("resting", " - my_toy.z0", "", "z starts at z0"),
        ("come_back", "approved * move", "refused * move", "Close, but refused"),
        ("hinge_loss", "torch.relu(m - at.margin)", "(m - at.margin)", "past it"),
    ],
    "lab2": [
        ("scores", "offer[my_toy.order]", "np.zeros(4)", None),
        ("violations", "np.abs(move[order])", "move[order]", "Compare sizes"),
        ("ups", "np.abs(np.delete(move, order))", "np.delete(move, order)", None),
        ("stages", "order[:K]", "order[K - 1 : K]", "the first K"),
        ("choose", "violations(move, toy.order)", "0", "Fewer violations come before"),
        ("equal_sizes", "[my_toy.order]", "[my_toy.order[::-1]]", "top K of the order"),
        ("pad", "np.maximum.accumulate(sizes[::-1])", "np.sort(sizes)", "greatest below it"),
    ],
    "lab3": [
        ("best_logit", "np.abs(line.w)", "line.w", "by falling"),
        ("by_hand", "first, second, _", "first, _, second", "further than its room"),
        ("cheapest", "np.sign(line.w[j]) * ", "", "Debt helps by falling"),
        ("floor", "np.abs(line.w)", "line.w", "Did you take |w|"),
        ("certificate", "))[1]", "))[2]", "Try another"),
        ("case_costs", " + my_network.s0", "", "starts at z0 + s0"),
        ("cheapest_with_relu", "np.abs(move).sum()", "move.sum()", None),
    ],
    "lab4": [
        ("in_village", "[[0, 1, 2, 5]]", "[[0, 5]]", None),
        ("edges", "<= radius", "< radius", "equal to the radius"),
        ("routes", "known[start]", "known[0]", "starts at person 2"),
        ("destination", "np.isfinite(lengths).any()", "approved.any()", "return None"),
        ("face", "end is not None", "end", None),
        ("paired", " & ~np.isnan(theirs)", "", None),
        ("report", 'paired(costs["FACE"], costs["ordered"])[0]', "-0.1", "cannot beat"),
    ],
}


@pytest.fixture(scope="module", params=LABS)
def lab(request):
    return request.param


@pytest.fixture(scope="module")
def worked(lab):
    return {student: work(as_student(LABS[lab], student)) for student in IDS}


def test_a_lab_has_seven_tasks_with_visible_and_hidden_checks_and_says_their_marks(lab):
    cells = LABS[lab].cells
    checks = [cell for cell in cells if role(cell, "grade")]
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    marks = [int(n) for n in re.findall(r"^### Task \d\. .* \((\d) marks\)$", prose, re.M)]
    assert marks == [role(cell, "points") for cell in checks]
    assert (len(LABS), len(marks), sum(marks)) == (4, 7, 20)
    assert [cell.id for cell in checks] == [f"check-{task}" for task, *_ in SLIPS[lab]]
    for cell in checks:
        visible, hidden, _ = HIDDEN.split(cell.source)
        assert "expect(" in hidden and re.search(r"expect\(|assert ", visible), cell.id
    assert not [cell.id for cell in cells if cell.get("outputs")]
    assert cell_of(LABS[lab], "set-up") == cell_of(LABS["lab1"], "set-up")
    for link in re.findall(r"\]\((.*?)\)", prose):
        assert (PATHS[lab].parent / link).is_file()


def test_a_lab_imports_only_what_the_api_page_names(lab):
    api = (ROOT / "book" / "api.md").read_text(encoding="utf-8")
    for line in imports_of(LABS[lab].cells):
        if isinstance(line, ast.ImportFrom) and line.module.startswith("recourse_book"):
            assert f"`{line.module}`" in api
            for name in line.names:
                assert re.search(rf"^\.\. auto\w+:: [\w.]*\b{name.name}\b", api, re.M), name.name


def test_the_model_answers_pass_every_check_for_30_ids(worked):
    assert {student: errors for student, (_, errors) in worked.items() if errors} == {}


def test_no_typed_answer_of_one_of_30_ids_passes_for_another(lab, worked):
    assert len(on_paper(LABS[lab])) >= 2
    for task in on_paper(LABS[lab]):
        check = compile(cell_of(LABS[lab], f"check-{task}").source, task, "exec")
        for (own, _), (friends, _) in permutations(worked.values(), 2):
            # No check allows 0.05, so only answers that are nearer than that need be tried.
            if np.allclose(own[task], friends[task], rtol=0, atol=0.05):
                with pytest.raises(AssertionError):
                    exec(check, own | {task: friends[task]})


def test_what_the_prose_says_of_a_students_problem_holds_for_30_ids(lab, worked):
    for names, _ in worked.values():
        {"lab1": descent, "lab2": staged, "lab3": proof, "lab4": face}[lab](**names)


def descent(my_toy, my_path, resting, summaries, **_):
    assert my_toy.logit(my_path[10]) > 0
    assert np.sort(np.abs(my_path[-1]))[1] < 0.02
    assert summaries["Wachter's loss"]["cost"] == pytest.approx(resting[0], abs=0.01)
    assert 0.5 < summaries["Your loss"]["probability_after"] < 0.6


def staged(my_toy, my_candidates, my_choice, result, equal_moves, padded, ups, **_):
    first = my_toy.order[0]
    assert my_toy.z0 + max(my_toy.w[first] * (end - my_toy.x[first]) for end in (0, 1)) < 0
    assert [my_toy.logit(move) > 0 for move in my_candidates] == [False, True, True, True]
    assert all(ups(move, my_toy.order) < 1 for move in my_candidates[1:])
    assert result.actions.iloc[0].tolist() == pytest.approx(my_choice, abs=1e-3)
    assert (np.abs(my_toy.x + 1.01 * np.array(equal_moves) - 0.5) <= 0.5).all()
    assert (my_toy.logit(1.01 * np.array(equal_moves)) > 0).all()
    assert 1.01 * np.abs(equal_moves).sum(axis=1).min() < np.abs(my_choice).sum()
    assert ups(padded, my_toy.order) == 1
    assert (np.abs(my_toy.x + padded * np.sign(my_toy.w) - 0.5) < 0.5001).all()


def proof(proved, case_costs, **_):
    off, on = case_costs
    assert on < off
    assert proved["status"].item() == "optimal"
    assert proved["cost"].item() == pytest.approx(on, abs=1e-3)


def face(costs, applicants, village, village_radius, edges, routes, in_village, **_):
    assert np.isnan(costs["FACE"]).tolist() == (applicants["income"] < 0.1).tolist()
    assert not np.isnan(costs["ordered"]).any()
    to_approved = routes(edges(village, village_radius), 0)[4:]
    assert to_approved == pytest.approx([np.inf, in_village[1]], abs=1e-3)


def test_a_likely_slip_in_any_task_is_explained_or_else_caught_by_a_hidden_test(lab):
    right = as_student(LABS[lab], IDS[0])
    names, _ = work(right)
    for task, *slip, hint in SLIPS[lab]:
        check = cell_of(right, f"check-{task}").source
        tried = dict(names)
        exec(cell_of(with_slip(right, task, *slip), task).source, tried)
        if hint is None:
            exec(HIDDEN.sub("", check), tried)
        with pytest.raises(AssertionError, match=hint and re.escape(hint)):
            exec(HIDDEN.sub("", check) if hint else check, tried)


def test_an_id_is_the_same_in_capitals_or_as_a_number_and_may_not_be_empty():
    def seed(student):
        names = {"student_id": student}
        for name in ("imports", "set-up"):
            exec(cell_of(LABS["lab1"], name).source, names)
        return names["my_seed"]

    assert seed(" AB123 ") == seed("ab123") != seed("ab124")
    assert seed(123) == seed("123")
    for nothing in ("", "..."):
        with pytest.raises(AssertionError, match="Type your id"):
            seed(nothing)


def test_a_students_copy_needs_no_extra_and_holds_no_solution_or_hidden_test(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    monkeypatch.chdir(ROOT)
    assert main(["init", str(tmp_path / "course")]) == 0
    for path in PATHS.values():
        assert (tmp_path / "course" / path.relative_to(ROOT)).read_bytes() == path.read_bytes()

    # The lecturer has run a lab, so that it has outputs and a checkpoint, and kept a spare.
    monkeypatch.chdir(tmp_path / "course")
    path = PATHS["lab1"].relative_to(ROOT)
    used = read_notebook(path)
    cell_of(used, "saving").outputs = [nbformat.v4.new_output("stream", text="A SECRET")]
    nbformat.write(used, path)
    (path.parent / ".ipynb_checkpoints").mkdir()
    shutil.copy(path, path.parent / ".ipynb_checkpoints")
    shutil.copy(path, "notebooks/spare.ipynb")
    assert main(["init", "../student", "--student"]) == 0

    for copy in (tmp_path / "student").rglob("*.ipynb"):
        assert not re.search("A SECRET|BEGIN SOLUTION|HIDDEN TESTS", copy.read_text("utf-8")), copy
    for lab, path in PATHS.items():
        stubs = read_notebook(tmp_path / "student" / path.relative_to(ROOT))
        for source, stub in zip(LABS[lab].cells, stubs.cells, strict=True):
            for secret in SOLUTION.findall(source.source) + HIDDEN.findall(source.source):
                assert max(secret.splitlines(), key=len).strip() not in stub.source, stub.id
            assert ("raise NotImplementedError()" in stub.source) == bool(role(stub, "solution"))


@pytest.mark.parametrize(
    ("kind", "source", "left"),
    [
        ("code", "secret", "# YOUR CODE HERE\nraise NotImplementedError()"),
        (
            "code",
            "a\n ## BEGIN SOLUTION\nsecret",
            "a\n # YOUR CODE HERE\n raise NotImplementedError()",
        ),
        ("code", "a\n# YOUR CODE HERE\n# BEGIN HIDDEN TESTS\nsecret", "a\n# YOUR CODE HERE\n"),
        ("markdown", "secret", "YOUR ANSWER HERE"),
    ],
)
def test_an_answer_that_a_lecturer_left_unmarked_or_unclosed_is_not_handed_out(kind, source, left):
    new_cell = getattr(nbformat.v4, f"new_{kind}_cell")
    cell = new_cell(source, metadata={"nbgrader": {"solution": True}})
    notebook = nbformat.v4.new_notebook(cells=[cell])
    leave_stubs(notebook)
    assert notebook.cells[0].source == left
