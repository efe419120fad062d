"""What is guessed about a table: protected attributes, codes, dates, numbers of loans, and ties."""

import numpy as np
import pandas as pd
import pytest

import recourse_book as rb

ROWS = 800


def draw(values, seed=1, p=None):
    return np.random.default_rng(seed).choice(values, ROWS, p=p)


def load(options=None, **columns):
    table = pd.DataFrame({"ok": draw([0, 1], 99), "rate": draw(np.arange(900) / 7, 98), **columns})
    return rb.load_table(table, target="ok", favourable=1, **options or {})


def sometimes(code, values, share=0.1, seed=2):
    return np.where(np.random.default_rng(seed).random(ROWS) < share, code, values)


def test_protected_attributes_are_known_by_name_in_many_languages():
    protected = """personal_status sexual_orientation ismale IsFemale genero Género âge ÂGE edad
        idade Geschlecht kjønn płeć estado_civil étatCivil mar_status numchildren пол возраст
        性别 客户年龄 성별 الجنس लिंग Staatsangehörigkeit nacionalidad coapplicant_age"""
    free = """average account_age mortgage usage coverage percentage manager_rating sussex
        terrace alternative_income edad_cuenta âge_du_compte general_ledger genre delivery_eta
        average_age_of_accounts child_seats malen полис 账户年龄 tracer"""
    names = protected.split() + free.split()
    data = load(**{name: draw(range(40), i) for i, name in enumerate(names)})
    assert list(data.limits().protected) == list(data.limits().frozen) == protected.split()


@pytest.mark.parametrize(
    ("labels", "is_protected"),
    [
        (["M", "F", "Unknown"], True),
        (["Hombre", "Mujer"], True),
        (["männlich", "weiblich", "divers"], True),
        (["Mr", "Mrs", "Ms", "Dr"], True),
        (["male single", "female div/dep/mar"], True),
        (["Single", "Married", "Other"], True),
        (["Célibataire", "Marié"], True),
        (["Husband", "Wife", "Own-child", "Other-relative"], True),
        (["White", "Black", "Asian"], True),
        (["straight", "gay"], True),
        (["Catholic", "Muslim", "None"], True),
        (["single", "joint"], False),
        (["Single family", "Single unit", "Condo"], False),
        (["W", "F", "M"], False),
        (list("ABCDEFM"), False),
        (["white", "black", "red", "blue"], False),
    ],
)
def test_protected_attributes_are_known_by_their_labels(labels, is_protected):
    assert load(x=draw(labels)).limits().protected == (("x",) if is_protected else ())


def test_all_the_dummies_of_a_protected_attribute_are_protected():
    dummies = pd.get_dummies(draw(["Married", "Single", "Divorced"]), prefix="x")
    assert set(load(**dummies).limits().protected) == set(dummies)


@pytest.mark.parametrize(
    ("name", "values", "codes"),
    [
        ("x", sometimes(-9, draw(range(8))), [-9]),
        ("x", sometimes(-1, draw(range(8))), [-1]),
        ("x", sometimes(-1, draw(range(900)) / 900), [-1]),
        ("x", sometimes(-7, sometimes(-8, draw(range(90)), seed=3)), [-8, -7]),
        ("x", sometimes(-2, sometimes(-1, draw(range(90)), seed=3)), [-2, -1]),
        ("x", sometimes(-999, draw(range(-500, 500))), [-999]),
        ("x", sometimes(999, draw(range(400))), [999]),
        ("x", sometimes(98, sometimes(96, draw(range(9)), seed=3)), [96, 98]),
        ("x", sometimes(99_999_999, draw(range(20_000, 90_000)), 0.02), [99_999_999]),
        ("x", draw(range(-3, 4)), []),
        ("x", draw(range(-3, 30)), []),
        ("x", draw([-1, 0, 1]), []),
        ("x", draw(range(-5, 10, 5)), []),
        ("x", draw(range(-2000, 9000)), []),
        ("x", draw(range(100)), []),
        ("x", draw([199, 499, 999]), []),
        ("rating_change", draw(range(-1, 5)), []),
    ],
)
def test_codes_are_told_from_quantities(name, values, codes):
    data = load(**{name: values})
    assert list(data.schema[name].special_codes) == codes
    real = data.train[name][~data.train[name].isin(codes)]
    assert data.limits().limits(data.schema[name]) == (real.min(), real.max())


def test_a_code_is_a_quantity_once_lifted_and_the_network_reads_it_alike():
    column = sometimes(-9, draw(range(8)))
    coded, lifted = load(x=column), load({"lift": ["x"]}, x=column)
    assert lifted.limits().limits(lifted.schema["x"]) == (-9, 7)
    numbers = coded.schema.to_numbers(coded.test)
    assert np.array_equal(coded.schema.to_inputs(numbers), lifted.schema.to_inputs(numbers))


def test_the_owners_bounds_hold_beside_a_code():
    column = sometimes(9999, draw(range(-500, 500)))
    data = load({"constraints": {"bounds": {"x": (-5, 5)}}}, x=column)
    assert data.limits().limits(data.schema["x"]) == (-5, 5)


def test_a_value_far_outside_the_range_is_wild():
    income = load(income=sometimes(4_812_337, draw(range(20_000, 60_000)), 0.004)).schema["income"]
    assert [income.is_wild(x) for x in (4_812_337, -1e7, 75_000, 0)] == [True, True, False, False]


@pytest.mark.parametrize("form", ["labels", "ordered", "flags", "numbers"])
@pytest.mark.parametrize("label", ["Missing", "XNA"])
def test_nobody_is_advised_to_become_unknown(form, label):
    home = pd.DataFrame({"home": draw(["own", label, "rent"])})
    options = {"levels": {"home": ["rent", label, "own"]}} if form == "ordered" else {}
    if form in ("flags", "numbers"):
        home = pd.get_dummies(home, dtype=bool if form == "flags" else int)
    data = load(options, **home)

    def is_unknown(rows):
        return rows["home"] == label if "home" in rows else rows[f"home_{label}"] == 1

    model = rb.Classifier.from_function(lambda r: r["rate"] + 200 * is_unknown(r), data, cutoff=120)
    people = model.rejected(data.test).head(2)
    cost = rb.Cost({"rate": 100})
    after = rb.find_recourse(model, people, "sampling", cost=cost).counterfactuals
    assert len(after) == 2 and not is_unknown(after).any()


@pytest.mark.parametrize(
    ("name", "values", "is_frozen"),
    [
        ("LoanNr_Full", draw(10**9 + 7 * np.arange(10**5) ** 2 // 10), True),
        ("acctno", draw(range(10**6)), True),
        ("contract", np.random.default_rng(0).integers(10**9, 10**10, ROWS), True),
        ("revenue", np.random.default_rng(0).integers(10**9, 10**10, ROWS), False),
        ("number_of_visits", draw(range(10**4)), False),
        ("DAYS_ID_PUBLISH", -draw(range(6000)), False),
        ("days_since_id", draw(range(6000)), False),
        ("x", draw(range(37_000, 51_000)), False),
        ("annual_inc", draw(range(44_000, 46_000)), False),
        ("opened", draw(range(37_000, 46_000)), True),
    ],
)
def test_numbers_of_loans_and_dates_are_told_from_quantities(name, values, is_frozen):
    data = load(**{name: values})
    assert name in data.features and (name in data.limits().frozen) == is_frozen


def test_one_quantity_in_two_units_is_derived():
    monthly, yearly, weeks = (
        draw(range(900, 6000)),
        draw(range(9000, 80_000), 2),
        draw(range(20), 3),
    )
    data = load(
        monthly=monthly,
        twelve=12 * monthly,
        yearly=yearly,
        twelfth=(yearly / 12).round(),
        thousands=yearly // 1000,
        weeks=weeks,
        cost=52 * weeks,
    )
    assert data.limits().derived == {
        "twelve": "12 * monthly",
        "twelfth": "yearly / 12",
        "thousands": "yearly / 1000",
        "cost": "52 * weeks",
    }


def test_a_column_that_is_only_usually_smaller_is_not_capped():
    size = draw(range(21, 70))
    usually = (0.6 * size * np.random.default_rng(2).lognormal(0, 0.2, ROWS)).round(1)
    bill = draw(range(300, 9000), 3) * draw([0, 1, 1], 4)
    late = draw([0, 0, 2, 3], 5) * (bill > 0)
    assert load(size=size, savings=usually, bill=bill, late=late).limits().never_exceeds == ()
    assert load(age=size, savings=usually.clip(max=size)).limits().never_exceeds == ()


def test_the_age_at_which_a_loan_ends_follows_its_term():
    age, term = draw(range(21, 45)), draw(range(1, 30), 2)
    limits = load(age=age, term=term, age_at_maturity=age + term).limits()
    assert limits.derived == {"age_at_maturity": "age + term"}
    limits = load(age_at_first_job=age, employed=term, age_now=age + term).limits()
    assert list(limits.derived) == ["employed"]


def test_rare_flags_that_never_meet_are_no_dummies():
    row = np.arange(ROWS)
    assert load(flag_bankrupt=row < 12, flag_fraud=row > 790).limits() == rb.Constraints()
