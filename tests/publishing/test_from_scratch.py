"""The chapter that needs no package agrees with it, and would notice if it did not."""

from pathlib import Path

import pytest
import torch

from recourse_book.publishing.source import read_notebook, tagged

CELLS = read_notebook(Path(__file__).parents[2] / "notebooks" / "from_scratch.ipynb").cells
CODE = {
    cell.id.removeprefix("scratch-"): cell.source
    for cell in CELLS
    if cell.cell_type == "code" and not tagged(cell, "install", "solution")
}
SMALL = {"dataset": "german", "n_users": 20, "n_trials": 4}


def run(**parameters):
    names = {}
    with torch.random.fork_rng(devices=[]):
        for cell, source in CODE.items():
            exec(source, names)
            if cell == "parameters":
                names |= parameters
    return names


@pytest.fixture(scope="module")
def chapter():
    return run(**SMALL, seed=1)


def test_it_agrees_with_the_package_far_inside_the_intervals(chapter):
    assert chapter["table"].notna().all(axis=None)
    assert chapter["gap"] < 0.01


def test_it_agrees_for_one_applicant_who_has_no_interval():
    assert run(dataset="german", seed=2, n_users=1, n_trials=1)["gap"] < 0.01


@pytest.mark.parametrize(
    ("cell", "right", "wrong"),
    [
        ("loss-code", "softplus(-z(new))", "softplus(z(new))"),
        ("descend", "(high - low) * torch.rand(x.shape)", "(x - low)"),
        ("methods", "[order[:K] for", "[order[-K:] for"),
        ("ups-code", "torch.where(strayed, 0, score)", "score"),
        ("measures", "torch.inf).argmin()", "torch.inf).argmax()"),
    ],
)
def test_a_slip_in_its_code_fails_the_check(chapter, cell, right, wrong):
    assert right in CODE[cell]
    names = dict(chapter)
    ids = list(CODE)
    with torch.random.fork_rng(devices=[]):
        for each in ids[ids.index("loss-code") : ids.index("package")]:
            exec(CODE[each].replace(right, wrong) if each == cell else CODE[each], names)
    with pytest.raises(AssertionError, match="The two tables differ"):
        exec(CODE["agree"], names)


def test_before_the_check_it_takes_only_rows_from_the_package():
    ids = list(CODE)
    own = ids[ids.index("rows") + 1 : ids.index("package")]
    assert [cell for cell in own if "recourse_book" in CODE[cell]] == []


def test_it_stops_on_a_users_own_table(tmp_path):
    rows = "".join(f"{i % 17},{i % 13},{'yes' if i % 3 else 'no'}\n" for i in range(100))
    (tmp_path / "loans.csv").write_text("income,debt,repaid\n" + rows)
    with pytest.raises(SystemExit):
        run(dataset=str(tmp_path / "loans.csv"), target="repaid", favourable="yes")
