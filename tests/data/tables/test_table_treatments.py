"""What `load_table` does with each sort of column, target and DataFrame."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from recourse_book import load_table


def kinds_of(data):
    return {feature.name: feature.kind for feature in data.schema}


def said(data):
    return " ".join(data.notices)


@pytest.fixture(params=["frame", "file"])
def load_either(request, load):
    return lambda frame, **options: load(
        frame if request.param == "frame" else frame.to_csv(index=False), **options
    )


def test_a_clean_table_has_no_notices_and_distinct_incomes_are_a_feature(load_either, loans):
    data = load_either(loans)
    assert data.notices == ()
    assert list(kinds_of(data).values()) == ["whole", "real", "unordered", "unordered"]


DAYS = pd.date_range("2020-01-01", periods=4).repeat(20)
LEFT_OUT = {
    "loan_id": (range(1000, 1080), "identifier"),
    "CustomerID": (np.arange(80) * 7, "identifier"),
    "code": ([f"L{i}" for i in range(80)], "identifiers"),
    "note": ([f"They rang us on day {i} of the year" for i in range(80)], "free text"),
    "stamp": (DAYS, "dates"),
    "day": ([datetime.date(2020, 1, 1 + i % 3) for i in range(80)], "dates"),
    "dotted": (DAYS.strftime("%d.%m.%Y"), "dates"),
    "named": (DAYS.strftime("%b-%Y"), "dates"),
    "blank": ([np.nan] * 80, "empty"),
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_a_column_that_describes_no_applicant_is_left_out_with_a_notice(load_either, loans, name):
    values, reason = LEFT_OUT[name]
    data = load_either(loans.assign(**{name: values}))
    assert name not in data.features
    [notice] = data.notices
    assert name in notice and reason in notice


def test_python_callers_are_warned_of_what_was_left_out_or_merged(loans):
    loans = loans.assign(loan_id=range(80))
    loans.loc[[0, 1], "status"] = None, "REFUSED "
    with pytest.warns(UserWarning, match="(?s)1 row with no outcome.*merged.*loan_id") as caught:
        data = load_table(loans, target="status", favourable="approved")
    assert caught[0].filename == __file__
    assert data.features.index.tolist() == list(range(1, 80))
    assert data.outcomes[1] == "refused"


def test_a_frames_labels_stay_as_a_model_may_know_them_and_a_files_are_merged(load, loans):
    loans = loans.assign(grade=["A", "a", "A", "B "] * 20)
    assert load(loans).features["grade"].equals(loans["grade"])
    assert load(loans.to_csv(index=False)).schema["grade"].levels == ("A", "B")


@pytest.mark.parametrize("mark", ["NA", "n/a", "?", "null"])
def test_an_unknown_outcome_is_not_a_refusal(load_either, loans, mark):
    loans.loc[:19, "status"] = mark
    assert load_either(loans).features.index.tolist() == list(range(20, 80))
    assert len(load_either(loans, unfavourable=["refused", mark]).features) == 80
    two = loans.replace({"refused": mark})
    assert len(load_either(two, keep_default_na=False).features) == 80


def test_a_mark_that_is_the_favourable_outcome_is_an_outcome(load_either, loans):
    data = load_either(loans.assign(status=["None", "default"] * 40), favourable="none")
    assert data.labels.tolist() == [True, False] * 40


@pytest.mark.parametrize("ones", [5, 30])
def test_a_last_row_is_no_total_because_one_count_adds_up(load_either, loans, ones):
    loans = loans.assign(claims=[1] * ones + [0] * (79 - ones) + [ones])
    assert len(load_either(loans).features) == 80


def test_missing_values_keep_their_rows(load_either, loans):
    loans = loans.astype({"income": float, "card": object})
    loans.loc[[3, 4], ["income", "home", "card"]] = np.nan
    data = load_either(loans)
    assert data.features.isna().sum().tolist() == [2, 0, 2, 2]
    assert kinds_of(data)["income"] == "whole"
    assert data.schema["card"].levels == (False, True)
    assert "'income' (2 rows)" in said(data)


@pytest.mark.parametrize("mark", ["NA", "None", "?"])
def test_a_missing_mark_is_missing_among_numbers_but_a_level_among_labels(load_either, loans, mark):
    loans = loans.astype({"rate": object})
    loans.loc[2, ["rate", "home"]] = mark
    data = load_either(loans)
    assert np.isnan(data.features.loc[2, "rate"]) and kinds_of(data)["rate"] == "real"
    assert mark in data.schema["home"].levels
    assert "read as a missing number" in said(data) and "kept as a level" in said(data)
    assert pd.isna(load_either(loans, na_values=[mark]).features.loc[2, "home"])


def test_a_numeric_code_can_be_declared_missing(load_either, loans):
    loans.loc[2, "rate"] = -999
    assert load_either(loans, na_values=[-999]).features["rate"].isna().sum() == 1


@pytest.mark.parametrize(
    "values",
    [["1", "2", "3", "many"], ["$5", "$10"], ["1,5", "2,5"], ["unknown"] * 5 + ["1", "2", "3"]],
)
def test_numbers_become_categories_only_when_asked(load_either, loans, values):
    loans = loans.assign(x=np.resize(values, 80))
    with pytest.raises(ValueError, match="'x' looks like numbers"):
        load_either(loans)
    assert set(load_either(loans, kinds={"x": "unordered"}).schema["x"].levels) == set(values)


def test_codes_keep_their_leading_zeros_when_asked(load, loans):
    content = loans.assign(area=["01", "1", "02", "10"] * 20).to_csv(index=False)
    assert load(content).constraints.frozen == ("area",)
    assert len(load(content, kinds={"area": "unordered"}).schema["area"].levels) == 4


def test_kinds_levels_ignore_and_constraints_override_the_defaults(load_either, loans):
    data = load_either(
        loans.assign(branch=[3, 7] * 40, loan_id=range(80), grade=[1, 2] * 40),
        ignore="Rate",
        kinds={"income": "real", "branch": "unordered", "loan_id": "whole"},
        levels={"HOME": ["Rent", "hostel", "café", "own"], "grade": ["3", "2", "1"]},
        constraints={"increase_only": ["home"]},
    )
    assert kinds_of(data) == {
        "income": "real",
        "home": "ordered",
        "card": "unordered",
        "branch": "unordered",
        "loan_id": "whole",
        "grade": "ordered",
    }
    assert data.schema["home"].levels == ("rent", "hostel", "café", "own")
    assert data.schema["grade"].to_numbers(pd.Series([1, 2])).tolist() == [2, 1]
    assert data.schema["income"].to_values(np.array([0.5]))[0] == 0.5
    assert data.constraints.increase_only == ("home",)


def test_levels_that_differ_only_in_case_stay_apart_when_both_are_listed(load_either, loans):
    data = load_either(loans.assign(grade=["a", "A"] * 40), levels={"grade": ["a", "A"]})
    assert data.features["grade"].tolist() == ["a", "A"] * 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "statsu"}, "Did you mean 'status'"),
        ({"favourable": "aproved"}, "Did you mean 'approved'"),
        ({"ignore": ["incme"]}, "Did you mean 'income'"),
        ({"ignore": ["status"]}, "is the target"),
        ({"ignore": ["income", "rate", "home", "card"]}, "No column is left"),
        ({"kinds": {"rate": "integer"}}, "Unknown kind"),
        ({"kinds": ["rate"]}, "kinds must look like"),
        ({"kinds": {"rate": "whole"}}, "holds fractions"),
        ({"kinds": {"home": "real"}}, "'home'"),
        ({"kinds": {"home": "ordered"}}, "order of 'home' is unknown"),
        ({"levels": {"home": ["own", "rent"]}}, "unseen category 'café'"),
        ({"levels": {"home": ["own", "own", "rent", "café"]}}, "each label once"),
        ({"constraints": {"frozen": ["incme"]}}, "Did you mean 'income'"),
        ({"constraints": {"freeze": ["income"]}}, "Unknown kind of constraint"),
    ],
)
def test_a_request_that_does_not_fit_the_table_is_refused(load_either, loans, options, message):
    with pytest.raises(ValueError, match=message):
        load_either(loans, **options)


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        (["approved"] * 80, "only one class"),
        (["approved"] * 76 + ["refused"] * 4, "at least 5 rows"),
        ([None] * 80, "has no values"),
    ],
)
def test_a_target_that_cannot_be_learnt_is_refused(load_either, loans, outcomes, message):
    with pytest.raises(ValueError, match=message):
        load_either(loans.assign(status=outcomes))


@pytest.mark.parametrize("outcomes", [[1, 0], [1.0, 0.0], [True, False], ["1", "0"]])
@pytest.mark.parametrize(
    ("favourable", "first"), [("1", True), ("true", True), (1, True), ("0", False), (False, False)]
)
def test_a_favourable_value_matches_across_types(load_either, loans, outcomes, favourable, first):
    data = load_either(loans.assign(status=outcomes * 40), favourable=favourable)
    assert data.labels.tolist() == [first, not first] * 40


def test_an_unknown_numeric_outcome_is_not_counted_as_a_refusal(load, loans):
    data = load(loans.assign(status=["1", "0", "NA", "0"] * 20).to_csv(index=False), favourable=1)
    assert data.labels.tolist() == [True, False, False] * 20
    assert "20 rows with no outcome" in said(data)


def test_a_frame_keeps_its_index_types_and_spellings_and_is_not_changed(load, loans):
    loans = loans.assign(
        home=(" " + loans["home"]).astype(object),
        band=pd.cut(loans["rate"], 3),
        count=pd.array([1, None] + [2] * 78, dtype="Int8"),
        rate=loans["rate"].astype("float32"),
    ).set_axis([f"case {i}" for i in range(80)])
    before = loans.copy(deep=True)
    data = load(loans)
    pd.testing.assert_frame_equal(data.features, before.drop(columns="status"), check_exact=True)
    assert kinds_of(data)["band"] == "ordered"
    data.features.iloc[0, 0] = -1
    pd.testing.assert_frame_equal(loans, before)


@pytest.mark.parametrize("convert", [str, lambda rate: Decimal(str(rate))])
def test_numbers_stored_as_objects_become_numbers(load, loans, convert):
    data = load(loans.assign(rate=loans["rate"].map(convert)))
    assert data.features["rate"].equals(loans["rate"])
    assert "'rate' was not stored as numbers" in said(data)


def test_column_names_that_are_not_text_become_text(load, loans):
    data = load(loans.set_axis(range(5), axis="columns"), target=4, ignore=[1])
    assert data.schema.names == ["0", "2", "3"]
    assert "are now text" in said(data)
    rows = data.schema.to_numbers(loans.set_axis(range(5), axis="columns"))
    assert rows[:, 0].tolist() == loans["income"].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: pd.concat([f, f]), "Duplicate applicant labels: 0, 1.*reset_index"),
        (lambda f: f.set_index(["income", "rate"]), "one plain label"),
        (lambda f: f.rename(columns={"rate": "income"}), "Duplicate column names"),
        (lambda f: f.assign(tags=[[1]] * 80), "neither numbers nor labels"),
        (lambda f: f.assign(big=2**60 + np.arange(80)), "too large"),
        (lambda f: f[:0], "no rows"),
        (lambda f: f.to_numpy(), "Expected a path or a pandas DataFrame.*to_pandas"),
    ],
)
def test_a_frame_that_cannot_be_used_is_refused(load, loans, change, message):
    with pytest.raises(ValueError, match=message):
        load(change(loans))


def test_too_many_levels_are_refused(load):
    frame = pd.DataFrame({"town": [f"t{i % 1001}" for i in range(5000)], "status": [0, 1] * 2500})
    with pytest.raises(ValueError, match="1,001 levels, and the limit is 1,000"):
        load(frame, favourable=1)
