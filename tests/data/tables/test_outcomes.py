"""A target with more than two values."""

import pytest

import recourse_book as rb
from recourse_book.data.loading import load_data
from recourse_book.sweep.grid import Grid

OUTCOMES = ["Default", "approved", "Current", "Late"] * 20


def test_a_third_outcome_is_refused_with_the_values_and_the_option(load, loans):
    with pytest.raises(ValueError, match=r"(?s)4 outcomes.*'Current'.*unfavourable="):
        load(loans.assign(status=OUTCOMES))


@pytest.mark.parametrize("as_file", [False, True])
def test_rows_with_an_outcome_on_neither_side_are_left_out(load, loans, as_file):
    table = loans.assign(status=[None, *OUTCOMES[1:]])
    data = load(table.to_csv(index=False) if as_file else table, unfavourable=["default", "late"])
    assert data.labels.to_dict() == {n: n % 4 == 1 for n in range(1, 80) if n % 4 != 2}
    assert any("20 rows with the outcome 'Current'" in notice for notice in data.notices)


def test_outcomes_may_be_numbers_or_marks_and_the_test_table_may_lack_one(load, loans):
    table = loans.assign(status=[0, 1, 2, 3] * 20)
    data = load(table, test=table.query("status != 3"), favourable=0, unfavourable=["1", 3.0])
    assert (len(data.train), len(data.test)) == (60, 40)
    marked = loans.assign(status=["approved", "None", "late", "open"] * 20)
    assert set(load(marked, unfavourable="None").outcomes) == {"approved", "None"}


@pytest.mark.parametrize(
    ("unfavourable", "message"),
    [(["Defualt"], "Did you mean 'Default'"), (["Late", "Approved"], "is the favourable outcome")],
)
def test_unfavourable_must_name_other_outcomes(load, loans, unfavourable, message):
    with pytest.raises(ValueError, match=message):
        load(loans.assign(status=OUTCOMES), unfavourable=unfavourable)


def test_a_grid_and_a_file_of_applicants_take_the_option(loans, tmp_path):
    loans.assign(status=OUTCOMES).to_csv(tmp_path / "loans.csv", index=False)
    options = {"unfavourable": ["Default"]}
    table = {"path": "loans.csv", "target": "status", "favourable": "approved"}
    grid = Grid({"dataset": table | {"read_options": options}}, tmp_path)
    data = load_data(grid.sources[0].settings)
    assert len(data.features) == 40
    assert len(rb.read_applicants(tmp_path / "loans.csv", data, **options)) == 80
