"""The questionnaire's content, its answer files, and their scores."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from chapters import defined_in

import recourse_book as rb
from recourse_book.chapter.case import open_case
from recourse_book.classroom.answer_file import SAMPLE, inert, read_answer_file
from recourse_book.classroom.collecting import collect
from recourse_book.classroom.questionnaire import STUDIED, make_questionnaire
from recourse_book.classroom.scoring import adjusted_probability, score
from recourse_book.data.dataset import make_dataset
from recourse_book.models.relu_stack import ReluStack

every_order = defined_in("explorer").every_order
simulate_answers = defined_in("user_study").simulate_answers
compare = defined_in("user_study").compare
differences = defined_in("user_study").differences
# A simulated participant's file from release 0.1.0, and the scores that that release gave it.
RELEASED = Path(__file__).with_name("released")


@pytest.fixture(scope="module")
def case():
    return open_case({"dataset": "german"})


@pytest.fixture(scope="module")
def questionnaire(case):
    return make_questionnaire(case, n_applicants=1, n_features=4)


@pytest.fixture
def file(questionnaire, tmp_path):
    """The answers of someone who follows every explanation."""
    return simulate_answers(questionnaire, tmp_path, 1, slip=0)[0]


def rewrite(file, change, name="other.csv", **options):
    change(pd.read_csv(file)).to_csv(file.with_name(name), index=False, **options)


def test_the_sample_of_format_1_still_opens():
    rows = read_answer_file(SAMPLE)
    assert len(rows) == 16
    assert set(rows["method"]) == {"wachter_m", "staged", "dice", "ordered"}
    row = rows.set_index(["explanation", "column"]).loc["x-41e43e90ea", 4]
    wanted = ["applicant", "now", "advised", "mark", "intuitive", "understandable"]
    assert row[wanted].tolist() == [347, 191867, 6116, "increase", 7, 5]


def test_a_released_file_scores_as_it_did_whatever_the_searches_now_advise(case):
    answers = collect(RELEASED, case.model)
    assert answers.files.loc["answers.csv", "status"] == "used"
    # Another machine's last digits may tip a few of the guesses behind `chance`.
    wanted = pd.read_csv(RELEASED / "scores.csv")
    pd.testing.assert_frame_equal(score(answers.rows, case.model), wanted, atol=0.01)


def test_the_questionnaire_holds_no_method_no_mark_and_no_network(questionnaire):
    page = questionnaire._repr_html_().lower()
    assert [word for word in ("wachter", "staged", "dice", "ordered") if word in page] == []
    content = json.dumps(questionnaire.content)
    assert [word for word in ("increase", "decrease", "keep", "layers") if word in content] == []


def test_following_an_explanation_flips_the_decision_and_keeping_all_does_not(case, file):
    rewrite(file, lambda rows: rows.assign(participant="simulated-idle", mark="keep"))
    scores = score(collect(file.parent, case.model).rows, case.model).set_index("participant")
    assert sorted(scores.loc["simulated-01", "method"]) == sorted(STUDIED)
    assert scores.loc["simulated-01", "flipped"].all()
    assert (scores.loc["simulated-01", "agreement"] == 1).all()
    idle = scores.loc["simulated-idle"]
    assert not idle["flipped"].any()
    assert idle["agreement"].tolist() == (1 - idle["changed"] / 4).tolist()


def test_marks_become_the_values_worked_out_by_hand(case):
    data, seen = case.data, []
    model = rb.Classifier(data, "a spy", judge=lambda rows: seen.append(rows) or [0] * len(rows))
    names = ["duration_months", "age"]
    row = int(np.flatnonzero((data.features[names] == [24, 23]).all(axis=1))[0])
    months, years = (data.schema[name] for name in names)
    shown = pd.DataFrame({"applicant": row, "column": map(data.schema.position, names), "now": 0})
    shown["advised"] = [round(-12e6 / months.scale), 0]
    adjusted_probability(model, shown, np.array([[-1, 0], [1, 0], [0, 1], [0, -1]]))
    step = round(12 / months.scale * years.scale)
    assert seen[0][names].to_numpy().tolist() == [[12, 23], [36, 23], [24, 23 + step], [24, 19]]


def test_a_mark_on_an_action_moves_all_that_follows_unless_the_format_is_the_first():
    def wait(before, years):
        return {"age": before["age"] + years}

    row, seen = np.arange(40), []
    table = pd.DataFrame({"age": 20 + row, "debt": row * 7 % 40 * 1.0, "pay": row % 5 * 10.0})
    table["share"] = table["debt"] / table["pay"].clip(lower=1)
    limits = rb.Constraints(
        actions=[rb.Action("wait", wait, most=10, up_to="25 - age")],
        derived={"share": "debt / pay"},
    )
    data = make_dataset(table, row % 2 == 0, True, constraints=limits)
    model = rb.Classifier(data, "a spy", judge=lambda rows: seen.append(rows) or [1] * len(rows))
    shown = pd.DataFrame({"applicant": 2, "column": [2, 4], "now": 0, "advised": [500_000, 0]})
    approved = adjusted_probability(model, shown.assign(reached=0), np.array([[1, 1], [-1, 0]]))
    assert seen[0].iloc[0].tolist() == pytest.approx([25, 14, 40, 14 / 40])
    assert approved.tolist() == [1, 0]  # with no pay, the share has no value
    adjusted_probability(model, shown.head(1), np.array([[1]]))
    assert seen[1].iloc[0].tolist() == pytest.approx([22, 14, 40, 14 / 20])


def test_a_file_records_where_each_explanation_leads(case, file):
    rows, schema = read_answer_file(file), case.data.controls
    assert (rows["column"] == schema.position("wait")).any()
    for _, shown in rows.groupby("explanation"):
        person = case.data.features.iloc[shown["applicant"].head(1)]
        amounts = ((shown["advised"] - shown["now"]) * schema.scale[shown["column"]] / 1e6).round()
        plan = {schema.names[j]: amount for j, amount in zip(shown["column"], amounts, strict=True)}
        reached = case.model.probability(rb.follow(case.model, person, plan))
        assert reached == pytest.approx(shown["reached"].iloc[0] / 1e6, abs=1e-6)


@pytest.mark.parametrize(
    "change", [lambda _: rb.Constraints(), lambda old: replace(old, derived={"age": "amount / 50"})]
)
def test_a_file_is_not_scored_where_other_things_follow(case, file, change):
    data = replace(case.data, constraints=change(case.data.constraints))
    with pytest.raises(ValueError, match="constraints"):
        collect(file.parent, replace(case.model, data=data)).require_right_model()


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda rows: rows, {"sep": ";", "encoding": "utf-8-sig", "lineterminator": "\r\n"}),
        (lambda rows: rows, {"sep": "\t", "encoding": "utf-16"}),
        (lambda rows: rows.astype({"now": float}), {"sep": ";", "decimal": ","}),
        (lambda rows: rows.iloc[::-1, ::-1].assign(note="seen", feature="1-Feb"), {}),
        (lambda rows: rows.assign(mark=rows["mark"].str.title()), {}),
        (lambda rows: rows.assign(advised=rows["advised"].map("{:,}".format)), {}),
    ],
)
def test_a_file_saved_again_by_a_spreadsheet_reads_the_same(file, change, options):
    rewrite(file, change, **options)
    assert read_answer_file(file.with_name("other.csv")).equals(read_answer_file(file))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "above", ["sep=;", '"sep=;"', "My questionnaire" + ";" * 15, "sep=;\nRéponses, week 3\n\n;;;"]
)
def test_lines_above_the_header_are_skipped(file, above, encoding):
    other = file.with_name("other.csv")
    text = f"{above}\n{file.read_text().replace(',', ';')}"
    other.write_text(text, encoding=encoding, newline="\r\n")
    assert read_answer_file(other).equals(read_answer_file(file))


def test_a_fault_below_a_title_is_named_by_its_row_in_the_file(case, file):
    file.write_text(f"My answers\n{file.read_text()}cut,short\n")
    status, reason = collect(file.parent, case.model).files.iloc[0]
    assert status == "damaged" and "Row 19 has 2 fields" in reason


@pytest.mark.parametrize("above", [0, 3])
def test_a_file_saved_as_a_workbook_reads_the_same(file, above):
    with pd.ExcelWriter(file.with_suffix(".xlsx")) as workbook:
        pd.read_csv(file).to_excel(workbook, index=False, startrow=above)
        if above:
            workbook.book.active["A2"] = "My\nanswers"
    assert read_answer_file(file.with_suffix(".xlsx")).equals(read_answer_file(file))


def test_a_zip_of_answers_comes_with_a_hint(case, file, tmp_path_factory):
    archive = Path(shutil.make_archive(tmp_path_factory.mktemp("in") / "all", "zip", file.parent))
    assert "Unpack it" in collect(archive.parent, case.model).files.loc["all.zip", "reason"]
    with pytest.raises(ValueError, match="Unpack it"):
        collect(archive, case.model)


@pytest.mark.parametrize(
    ("change", "status", "reason"),
    [
        (lambda rows: rows, "duplicate", "copy of"),
        (lambda rows: rows.iloc[:-1], "incomplete", "Rows are missing"),
        (lambda rows: rows.iloc[4:], "incomplete", "Rows are missing"),
        (lambda rows: rows.assign(advised=5), "incomplete", "edited"),
        (lambda rows: rows.assign(mark=rows["mark"].shift()), "incomplete", "Row 2 has no mark"),
        (lambda rows: rows.drop(columns="intuitive"), "incomplete", "'intuitive'"),
        (lambda rows: rows.assign(intuitive=11), "damaged", "from 1 to 10"),
        (lambda rows: rows.assign(intuitive=7.5), "damaged", "whole number"),
        (lambda rows: rows.assign(mark="up"), "damaged", "'up'"),
        (lambda rows: pd.concat([rows, rows]), "damaged", "repeats"),
        (lambda rows: rows.assign(format="recourse-answers-4"), "foreign", "Upgrade"),
        (lambda rows: rows.assign(format="recourse-answers-1"), "incomplete", "edited"),
        (lambda rows: rows.drop(columns="reached"), "incomplete", "'reached'"),
        (lambda rows: rows[["feature", "mark"]], "foreign", "no answer file"),
    ],
)
def test_a_file_that_cannot_count_is_named_with_its_reason(case, file, change, status, reason):
    rewrite(file, change, name="a file with a rather long name.csv")
    answers = collect(file.parent, case.model)
    verdict = answers.files.loc["a file with a rather long name.csv"]
    assert verdict["status"] == status and reason in verdict["reason"]
    assert answers.rows.equals(read_answer_file(file))


def test_stray_files_and_subfolders_are_accounted_for(case, file):
    folder = file.parent
    (folder / "student").mkdir()
    shutil.move(file, folder / "student" / "a.csv")
    (folder / "photo.png").write_bytes(b"\x89PNG")
    (folder / "empty.csv").touch()
    (folder / "~$open.xlsx").write_bytes(b"a spreadsheet's lock")
    statuses = collect(folder, case.model).files["status"].to_dict()
    assert statuses.pop("student/a.csv") == "used"
    assert statuses == dict.fromkeys(["empty.csv", "photo.png", "~$open.xlsx"], "foreign")


def test_the_last_download_counts_and_copies_that_disagree_do_not(case, file):
    rewrite(file, lambda rows: rows.assign(download=2, mark="keep"))
    assert set(collect(file.parent, case.model).rows["mark"]) == {"keep"}
    rewrite(file, lambda rows: rows.assign(mark="keep"))
    answers = collect(file.parent, case.model)
    assert answers.files["status"].tolist() == ["duplicate", "duplicate"]
    assert compare(score(answers.rows, case.model)).empty


def test_simulated_answers_are_never_mixed_with_real_ones(case, file):
    assert collect(file.parent, case.model).is_simulated
    rewrite(file, lambda rows: rows.assign(participant="p-1"))
    answers = collect(file.parent, case.model)
    assert not answers.is_simulated and "simulated" in answers.files.loc[file.name, "reason"]


def test_another_questionnaire_is_set_aside_unless_its_code_is_given(case, file):
    other = make_questionnaire(case, n_applicants=1, n_features=4, methods=["staged"])
    (file.parent / "b").mkdir()
    simulate_answers(other, file.parent / "b", 2)
    assert collect(file.parent, case.model).files["status"].tolist() == ["foreign", "used", "used"]
    chosen = collect(file.parent, case.model, read_answer_file(file)["questionnaire"][0])
    assert chosen.files["status"].tolist() == ["used", "foreign", "foreign"]


@pytest.mark.parametrize(
    ("shift", "status", "doubted"),
    [(0, "used", False), (1e-5, "used", False), (0.02, "used", True), (1.0, "foreign", False)],
)
def test_a_model_that_differs_is_doubted_and_then_refused(case, file, shift, status, doubted):
    *hidden, (weight, bias) = case.model.logit.layers
    model = rb.Classifier(case.data, "again", logit=ReluStack([*hidden, (weight, bias + shift)]))
    answers = collect(file.parent, model)
    assert answers.files["status"].tolist() == [status]
    assert ("another machine" in answers.doubt) == bool(answers.doubt) == doubted


def test_a_close_model_that_was_trained_on_the_applicants_is_another_seeds(case, file):
    *hidden, (weight, bias) = case.model.logit.layers
    data = replace(case.data, train=case.data.test, test=case.data.train)
    model = rb.Classifier(data, "close", logit=ReluStack([*hidden, (weight, bias + 0.02)]))
    with pytest.raises(ValueError, match="another model, or seed"):
        collect(file.parent, model).require_right_model(accept_drift=True)


def test_a_doubt_is_an_error_unless_the_seed_is_vouched_for(case, file):
    *hidden, (weight, bias) = case.model.logit.layers
    model = rb.Classifier(case.data, "again", logit=ReluStack([*hidden, (weight, bias + 0.02)]))
    answers = collect(file.parent, model)
    answers.require_right_model(accept_drift=True)
    with pytest.raises(ValueError, match="Check the seed"):
        answers.require_right_model()


def test_a_flip_is_judged_at_the_models_own_cutoff(case, file):
    rows = collect(file.parent, case.model).rows
    assert score(rows, case.model)["flipped"].all()
    assert not score(rows, replace(case.model, cutoff=0.99))["flipped"].any()


def test_intervals_resample_participants_and_pair_their_answers():
    rows = [
        {"participant": person, "method": method, "intuitive": rating + (method == "dice")}
        for person, rating in enumerate([3, 9])
        for method in ["staged", "dice"] * 50
    ]
    scores = pd.DataFrame(rows).assign(understandable=5, flipped=True, agreement=1.0)
    assert compare(scores).iloc[0].tolist() == ["intuitive", "staged", 6, 3, 9]
    sure = compare(scores.assign(flipped=True)).query("measure == 'flipped'")
    assert (sure["low"] < 0.5).all() and (sure["high"] == 1).all()
    assert differences(scores, "intuitive").iloc[0].tolist() == ["staged", "dice", -1, -1, -1]


@pytest.mark.parametrize(
    ("name", "cell"), [("age", "age"), ("=1+1", "'=1+1"), (" @a\nb", "'@a b"), ("né", r"n\xe9")]
)
def test_a_name_is_inert_in_a_spreadsheet(name, cell):
    assert inert(name) == cell


def test_requests_past_the_limits_are_refused(case, tmp_path):
    with pytest.raises(ValueError, match="at most 6 features"):
        every_order("abcdefg")
    with pytest.raises(ValueError, match="at most 8 features"):
        make_questionnaire(case, n_features=9)
    with pytest.raises(ValueError, match="not a folder"):
        collect(tmp_path / "absent", case.model)


def test_without_any_advice_the_questionnaire_is_empty_and_nothing_fails(case, tmp_path):
    *hidden, (weight, bias) = case.model.logit.layers
    model = rb.Classifier(case.data, "harsh", logit=ReluStack([*hidden, (weight, bias - 100)]))
    empty = make_questionnaire(replace(case, model=model), n_applicants=1, n_features=2)
    assert empty.content["explanations"] == []
    assert simulate_answers(empty, tmp_path, 3) == []
    assert differences(score(collect(tmp_path, model).rows, model), "flipped").empty
