"""What `advise` may replace, what it leaves behind, and what its record gives away."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from recourse_book.publishing import advice_folder
from recourse_book.publishing.advice_folder import FILES
from recourse_book.publishing.cli import main
from recourse_book.publishing.record import checksum

RECORD = {"cutoff": 0.5, "file": {}, "versions": {}}


def fill(folder, text):
    for name in FILES[:-1]:
        (folder / name).write_text(text)
    advice_folder.write_record(folder, RECORD)


def write(out, text):
    with advice_folder.replacing(out, out.parent / "today.csv") as scratch:
        fill(scratch, text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("name", FILES)
def test_an_edited_file_stops_the_next_run(tmp_path, name):
    write(tmp_path, "0.5 on Monday")
    write(tmp_path, "0.5 on Tuesday")
    (tmp_path / name).write_text((tmp_path / name).read_text().replace("0.5", "0.6"))
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=f"{name} has been edited"):
        write(tmp_path, "Wednesday")
    assert contents(tmp_path) == before


def test_a_file_that_is_saved_during_the_run_is_kept(tmp_path):
    write(tmp_path, "Monday")
    running = advice_folder.replacing(tmp_path, tmp_path / "today.csv")
    with pytest.raises(FileExistsError, match="edited"), running as scratch:
        fill(scratch, "Tuesday")
        (tmp_path / FILES[0]).write_text("a clerk's note")
    assert (tmp_path / FILES[0]).read_text() == "a clerk's note"


def test_files_with_no_checksums_are_set_aside(tmp_path):
    before = {"decisions.csv": "perhaps edited", "letters.html": "", "run.json": json.dumps(RECORD)}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    write(tmp_path, "Tuesday")
    [earlier] = tmp_path.glob("earlier-*")
    assert contents(earlier) == before
    assert (tmp_path / FILES[0]).read_text() == "Tuesday"


@pytest.mark.parametrize("moved", [0, 1, 2])
def test_a_run_that_was_killed_at_any_point_leaves_nothing_for_good(tmp_path, moved):
    write(tmp_path, "Monday")
    dead = tmp_path / ".advising-dead"
    dead.mkdir()
    fill(dead, "Tuesday")
    for name in FILES[:moved]:
        (dead / name).replace(tmp_path / name)
    write(tmp_path, "Wednesday")
    assert contents(tmp_path).keys() == set(FILES)


def test_a_folder_that_cannot_be_written_is_found_before_the_table_is_read(tmp_path, capsys):
    (tmp_path / "file").touch()
    out = str(tmp_path / "file" / "out")
    assert main(["advise", "today.csv", "-p", "dataset", "absent.csv", "--out", out]) == 1
    assert "Nothing can be written" in capsys.readouterr().err


@pytest.fixture(scope="module")
def unnumbered(tmp_path_factory):
    """A run with no `applicant_id`, on a table with a wild income."""
    folder = tmp_path_factory.mktemp("unnumbered")
    income = np.random.default_rng(0).integers(20_000, 60_000, 300)
    loans = pd.DataFrame({"income": income, "cards": income % 5, "ok": income > 40_000})
    loans.loc[:3, "income"] = 7_654_321
    loans.to_csv(folder / "loans.csv", index=False)
    loans.tail(3).assign(number=[1, 2, 3]).to_csv(folder / "today.csv", index=False)
    (folder / "desk_points.py").write_text("def points(rows):\n    return rows.income / 100\n")
    (folder / "ours.md").write_text("Case [{{ applicant }}{{ reference }}]")
    (folder / "lender.yml").write_text(
        "{dataset: loans.csv, target: ok, favourable: true, model: 'desk_points:points', "
        "cutoff: 400, letter_template: ours.md, constraints: {bounds: {cards: [0, 3]}}}"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", [*sys.path])
        assert main(["advise", "today.csv", "-f", "lender.yml"]) == 0
    return folder, loans


def test_a_row_number_is_never_printed_as_the_applications(unnumbered):
    pages = "".join(path.read_text() for path in unnumbered[0].glob("advice/*.html"))
    assert pages.count("Case []") == 3


def test_the_record_has_the_lenders_code_and_limits_but_no_customers_figure(unnumbered):
    folder, loans = unnumbered
    record = json.loads((folder / "advice" / "run.json").read_text())
    assert record["template"]["checksum"] == checksum(folder / "ours.md")
    assert record["modules"]["desk_points"] == checksum(folder / "desk_points.py")
    assert not {"numpy", "json", "recourse_book"} & record["modules"].keys()
    limits = json.dumps(record["constraints"]).replace(",", "")
    assert "at most 3" in limits and "income" in limits
    assert not any(str(income) in limits for income in loans["income"])
