"""What a site that is built on someone's own table gives away, and how it follows the cut-off."""

import json

import numpy as np
import pandas as pd
import pytest
from chapters import defined_in
from matplotlib.figure import Figure

from recourse_book.chapter.case import open_case
from recourse_book.classroom.choosing import choose_applicants
from recourse_book.plots.boundary import plot_boundary

advise_every_order = defined_in("explorer").advise_every_order
explorer = defined_in("explorer").explorer
OWN = {"target": "status", "favourable": "approved"}


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"income": rng.uniform(0, 99, 300), "debt": rng.uniform(0, 99, 300)})
    is_good = table["income"] - table["debt"] + 20 * rng.logistic(size=300) > 0
    customers = [f"C{7000 + row}" for row in range(300)]
    return table.assign(status=np.where(is_good, "approved", "refused"), customer=customers)


@pytest.fixture
def parameters(loans, tmp_path):
    loans.to_csv(tmp_path / "loans.csv", index=False)
    return OWN | {"dataset": tmp_path / "loans.csv", "read_options": {"index_col": "customer"}}


def test_applicants_have_row_numbers_in_place_of_identifiers(loans, parameters, tmp_path):
    loans.set_index("customer").rename_axis(None).to_parquet(tmp_path / "loans.parquet")
    for given in (parameters, OWN | {"dataset": tmp_path / "loans.parquet"}):
        case = open_case(given)
        assert case.data.labels.index.tolist() == list(range(300))
        assert np.allclose(case.applicants["debt"], loans["debt"][case.applicants.index])


def test_only_the_applicant_who_was_asked_for_keeps_an_identifier(parameters):
    labels = open_case(parameters | {"applicant_label": "C7001"}).data.features.index
    assert [label for label in labels if "C" in label] == ["C7001"]


def test_the_picture_and_the_explorer_draw_the_boundary_at_the_cutoff(parameters):
    case = open_case(parameters | {"cutoff": 0.7})
    plot_boundary(ax := Figure().subplots(), case.model, case.applicant, case.pair)
    line = pd.DataFrame(ax.collections[1].get_paths()[0].vertices, columns=case.pair)
    np.testing.assert_allclose(case.model.probability(line), 0.7, atol=0.01)
    people = choose_applicants(case, case.pair, 1)
    page = explorer(people, case.pair, advise_every_order(case.model, people, case.pair))
    assert page.content["cutoff"] == 0.7


@pytest.mark.parametrize("only", [[], ["--only", "explorer"]])
def test_a_classroom_page_is_built_on_an_own_table_only_by_name(tiny, loans, only):
    loans.drop(columns="customer").to_csv(tiny.root / "loans.csv", index=False)
    declared = tiny.code('dataset = "auto"\ntarget = ""\nfavourable = ""', "parameters")
    tiny.chapter("explorer", "# Explorer", declared, tiny.code("print('hidden' + ' weights')"))
    toc = tiny.root / "_toc.yml"
    toc.write_text(toc.read_text().replace("notebooks/other", "notebooks/explorer"))
    tiny.chapter("results", "# Results\n\nSee [the explorer](explorer.ipynb).", declared)
    given = [word for pair in (OWN | {"dataset": "loans.csv"}).items() for word in ("-p", *pair)]
    printed = tiny.build(*given, *only).stdout
    assert any(b"hidden weights" in text for text in tiny.snapshot().values()) == bool(only)
    assert ("name it with --only" in printed) != bool(only)
    assert ("explorer" in json.loads(tiny.read("results/run.json"))["seconds"]) == bool(only)
