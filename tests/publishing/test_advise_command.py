"""`recourse-book advise`, as an analyst runs it."""

import json
import re

import joblib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from recourse_book.publishing.cli import main
from recourse_book.publishing.record import checksum

LENDER = """\
dataset: loans.csv
target: status
favourable: repaid
model: model.joblib
cutoff: 0.6
constraints: {increase_only: [income], decrease_only: [debt, cards], frozen: [home]}
plain_names: {income: income, debt: debt, cards: cards, home: home}
wording: {income: {code: R1}}
"""
ODD = {  # identifier: what is odd about the row, and whether the model can score it
    "007": ({"cards": 6.5, "income": 21_000}, True),
    "=1+1": ({"debt": np.nan}, True),
    "<b>new</b>": ({"home": "boat"}, False),
    "word": ({"income": "lots"}, False),
}


def applicants(n, seed):
    rng = np.random.default_rng(seed)
    columns = {"income": rng.integers(20_000, 90_000, n), "debt": rng.uniform(0, 60, n).round(1)}
    columns |= {"cards": rng.integers(0, 9, n), "home": rng.choice(["own", "rent"], n)}
    return pd.DataFrame(columns)


def run(*more):
    arguments = ["today.csv", "-f", "lender.yml", "-p", "applicant_id", "ref", "--out", "today"]
    return main(["advise", *arguments, *more])


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder, loans = tmp_path_factory.mktemp("desk"), applicants(800, 0)
    merit = loans.income / 15_000 - abs(loans.debt - 20) / 10 - loans.cards / 3
    repaid = merit + np.random.default_rng(1).normal(0, 0.5, 800) > 0.5
    loans.assign(status=np.where(repaid, "repaid", "lost")).to_csv(
        folder / "loans.csv", index=False
    )
    encode = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    model = make_pipeline(encode, HistGradientBoostingClassifier(max_iter=30)).fit(loans, repaid)
    joblib.dump(model, folder / "model.joblib")
    (folder / "lender.yml").write_text(LENDER)
    today = applicants(24, 2).astype(object).set_axis([*ODD, *(f"A{i}" for i in range(20))])
    for label, (values, _) in ODD.items():
        today.loc[label, list(values)] = list(values.values())
    today.to_csv(folder / "today.csv", index_label="ref")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert run() == 0
        yield folder / "today", model, today


def decisions(out):
    return pd.read_csv(out / "decisions.csv", dtype=str, keep_default_na=False)


def pages(out, name="letters.html"):
    return BeautifulSoup((out / name).read_bytes(), "html.parser").select("article")


def test_every_row_gets_the_models_own_decision_or_its_problem(desk):
    out, model, today = desk
    table = decisions(out)
    assert table["applicant"].tolist() == ["007", "'=1+1", *today.index[2:]]
    table = table.set_axis(today.index)
    bad = [label for label, (_, is_scored) in ODD.items() if not is_scored]
    assert set(table.loc[bad, "decision"]) == {"not scored"}
    assert "boat" in table.loc[bad[0], "problem"] and "lots" in table.loc[bad[1], "problem"]
    own, rest = model.predict_proba(today.drop(bad))[:, 1], table.drop(bad)
    assert rest["score"].astype(float).tolist() == pytest.approx(own)
    assert rest["decision"].tolist() == np.where(own > 0.6, "approved", "refused").tolist()
    assert (rest["reason_1"] != "").equals(rest["decision"] == "refused")


def test_each_letters_printed_numbers_are_approved_at_both_ends(desk):
    (out, model, today), tried = desk, 0
    is_held = (decisions(out)["held"] != "").to_numpy()
    labels = [*today.index[~is_held], *today.index[is_held]]
    for label, page in zip(labels, pages(out) + pages(out, "held.html"), strict=True):
        assert page.h2.text.endswith(label) and not page.select("b")
        ends = today.loc[[label] * 2].reset_index(drop=True)
        for step in page.select("ul li"):
            name, rest = re.fullmatch(r"\w+ “(\w+)” from \S+ to (.*)\.", step.text).groups()
            numbers = [float(x.replace(",", "")) for x in re.findall(r"\d[\d,.]*", rest)]
            ends[name] = [numbers[0], numbers[-1]]
        if page.select("ul li"):
            assert (model.predict_proba(ends)[:, 1] > 0.6).all(), page.text
            tried += 1
    assert tried >= 8


def test_the_record_identifies_the_run(desk):
    record = json.loads((desk[0] / "run.json").read_text())
    assert record["cutoff"] == 0.6 and record["constraints"] and record["versions"]
    for part, name in (("model", "model.joblib"), ("file", "today.csv")):
        assert record[part]["checksum"] == checksum(desk[0].parent / name)


def test_a_failed_run_leaves_the_last_output_and_a_template_replaces_the_words(desk, capsys):
    out = desk[0]
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    (out.parent / "ours.md").write_text("Dear {{ surname }}")
    assert run("-p", "letter_template", "ours.md") == 1
    assert "surname" in capsys.readouterr().err
    assert before == {path.name: path.read_bytes() for path in out.iterdir()}
    (out.parent / "ours.md").write_text("Dear {{ applicant }}: {{ decision }}")
    assert run("-p", "letter_template", "ours.md", "--out", "other") == 0
    texts = [page.text.strip() for page in pages(out.parent / "other")]
    assert "Dear <b>new</b>: not scored" in texts


def test_a_folder_of_somebody_elses_files_is_refused(desk, capsys):
    (folder := desk[0].parent / "theirs").mkdir()
    (folder / "decisions.csv").write_text("mine")
    assert run("--out", "theirs") == 1 and "would be replaced" in capsys.readouterr().err
    assert (folder / "decisions.csv").read_text() == "mine"


def test_a_letter_that_could_not_be_scored_names_what_stood_in_the_way(desk):
    texts = {page.h2.text.split()[-1]: page.text for page in pages(desk[0])}
    assert "Please send us: “income”." in texts["word"]
    assert "Please send us: “home”." in texts["<b>new</b>"]


def test_each_reasons_code_stands_beside_it(desk):
    table = decisions(desk[0])
    for k in range(1, 5):
        assert table[f"reason_{k}"].str.contains("income").equals(table[f"code_{k}"] == "R1")
    assert (table["code_1"] == "R1").any()


def test_two_runs_take_a_newcomer_to_letters_that_can_be_sent(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loans = applicants(300, 0).rename(columns={"debt": 'debt: "all" #1'}).drop(columns="home")
    loans.assign(ok=loans["income"] > 55_000).to_csv("loans.csv", index=False)
    today = loans.head(4).assign(
        income=[30_000, 40_000, 45_000, 85_000], name=["Al", "Bo", "", "Di"]
    )
    today.to_csv("today.csv", index=False)
    table = ["-p", "dataset", "loans.csv", "-p", "target", "ok", "-p", "favourable", "True"]
    assert main(["advise", "today.csv", *table, "-p", "model", "logistic"]) == 0
    told = capsys.readouterr().out
    assert "1 letter is ready" in told and "3 are held" in told and "name it in plain_names" in told
    out = tmp_path / "advice"
    assert (len(pages(out)), len(pages(out, "held.html"))) == (1, 3)

    # Accept every plain name and every guess at a direction.
    draft = out / "lender-draft.yml"
    edited = re.sub(r'# (?=".*,  # )', "", draft.read_text()) + "recipient: [name]\n"
    draft.write_text(edited)
    assert main(["advise", "today.csv", "-f", str(draft), "-p", "max_changes", "1"]) == 0
    assert [bool(cause) for cause in decisions(out)["held"]] == [False, False, True, False]
    assert "nobody to go to" in pages(out, "held.html")[0].text
    first = pages(out)[0]
    assert first.p.text == "Al" and "Raise “Income” from 30,000" in first.text
    assert draft.read_text() == edited


@pytest.mark.parametrize(("hidden", "name"), [("[]", "4-1"), ("[6, 3]", "4-6-3-1")])
def test_the_draft_keeps_the_shape_of_the_network(tmp_path, monkeypatch, capsys, hidden, name):
    monkeypatch.chdir(tmp_path)
    loans = applicants(200, 0).assign(years=np.arange(200) % 7).drop(columns="home")
    loans.assign(ok=loans["income"] > 50_000).to_csv("loans.csv", index=False)
    loans.nlargest(1, "income").to_csv("today.csv", index=False)
    table = ["-p", "dataset", "loans.csv", "-p", "target", "ok", "-p", "favourable", "True"]
    for arguments in ([*table, "-p", "hidden", hidden], ["-f", "advice/lender-draft.yml"]):
        assert main(["advise", "today.csv", *arguments]) == 0
        assert f"a {name} ReLU network" in capsys.readouterr().out
