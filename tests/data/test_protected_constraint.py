"""`protected` freezes an attribute, and stays known whatever is lifted."""

import pytest

import recourse_book as rb
from recourse_book.data.loading import load_data
from recourse_book.data.settings import Settings

GERMAN = ("sex_and_status", "age", "foreign_worker")


@pytest.fixture(scope="module")
def credit():
    return rb.load_german_credit()


def free(limits, data):
    return [feature.name for feature in limits.free(data.schema)]


def test_protected_attributes_add_up_and_each_is_frozen():
    both = rb.Constraints(protected="kjonn") & rb.Constraints(protected=["alder"], frozen=["debt"])
    assert both.protected == ("kjonn", "alder")
    assert set(both.frozen) == {"kjonn", "alder", "debt"}


def test_a_parameter_adds_to_the_data_sets_own():
    data = load_data(Settings(dataset="german", constraints={"protected": ["savings"]}))
    assert data.constraints.protected == (*GERMAN, "savings")
    assert "savings" not in free(data.constraints, data)
    frozen = data.constraints.describe(data.schema).query("Rule == 'frozen'")
    assert frozen.set_index("Feature")["Reason"]["Savings"].startswith("A protected attribute.")


@pytest.mark.parametrize("lift", [["age"], True])
def test_a_lifted_attribute_may_move_but_is_still_protected(credit, lift):
    limits = credit.limits(rb.Constraints(max_changes=2), lift).without(["amount"], credit.schema)
    assert limits.protected == GERMAN
    assert "age" in free(limits, credit)
    assert ("foreign_worker" in free(limits, credit)) == (lift is True)
    rules = limits.describe(credit.schema).set_index("Feature")["Rule"]
    assert rules["Age, years"] == "protected, but lifted"


def test_a_call_can_protect_again_what_was_lifted(credit):
    assert "age" not in free(credit.limits(rb.Constraints(protected=["age"]), True), credit)


def test_a_misspelt_attribute_is_refused(credit):
    with pytest.raises(ValueError, match="agee"):
        rb.Constraints(protected=["agee"]).validate(credit.schema)
