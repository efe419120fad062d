"""The lender's words, a letter's other parts, and why a letter is held."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import recourse_book as rb
from recourse_book.advice.words.wording import read_wording
from recourse_book.data.dataset import make_dataset
from recourse_book.data.named import description

NAMES = {"amount": "Amount", "ratio": "Ratio", "home": "Home", "born": "Born"}
FIXED = rb.Constraints(decrease_only=["amount"], frozen=["ratio", "home"], protected=["born"])
PERSON = {"amount": 14_000.0, "ratio": 0.512345678, "home": "own", "born": 1}


def usual(rows):
    return -rows.amount / 100 - 100 * rows.ratio + 40 * (rows.home == "own") + 40 * rows.born


def advised(points=usual, names=NAMES, limits=FIXED, cutoff=-50.5555, lift=(), **values):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "amount": rng.uniform(1000, 15_000, 300),
            "ratio": rng.uniform(0, 0.6, 300),
            "home": rng.choice(["own", "rent"], 300),
            "born": rng.integers(0, 2, 300),
        }
    )
    data = make_dataset(table, points(table) > cutoff, True, plain_names=names, constraints=limits)
    model = rb.Classifier.from_function(points, data, cutoff=cutoff)
    return rb.find_recourse(model, pd.DataFrame([PERSON | values]), lift=lift)


@pytest.fixture(scope="module")
def result():
    return advised(home="rent", name="A. <b>Person</b>", address="1. Floor\nTown")


def test_formats_texts_and_codes_are_alike_in_letters_and_reasons(result):
    wording = {
        "amount": {"format": "£{:,.0f}", "high": "£{value} is too much.", "code": "R07"},
        "ratio": {"format": "{:.1%}"},
        "home": {"rent": "You rent.", "code": 12},
    }
    letter = result.letter(0, wording=wording)
    table = rb.reasons(result.model, result.applicants, wording=wording).set_index("feature")
    assert table["sentence"].to_dict().items() >= {
        ("amount", "£14,000 is too much."),
        ("ratio", "“Ratio” is 51.2%, which is too high."),
        ("home", "You rent."),
    }
    assert table.loc[["amount", "ratio", "home"], "code"].tolist() == ["R07", "", "12"]
    assert "£14,000 is too much. (Code R07)" in letter and "is 51.2%" in letter
    step = result.sentences(0, wording=wording)[0]
    assert step in letter and "from £14,000 to £3," in step and step.endswith(" or less.")
    assert "." not in step[:-1]


def test_with_no_format_a_number_is_short(result):
    assert "“Ratio” is 0.512," in result.letter(0)


@pytest.mark.parametrize(
    ("wording", "message"),
    [
        ({"amount": {"format": "{:.2e}"}}, "cannot show"),
        ({"amount": {"format": "pounds"}}, "cannot show"),
        ({"amount": {"format": "{0.real} {}"}}, "cannot show"),
        ({"home": {"format": "{:.0f}"}}, "cannot show"),
        ({"ratio": {"format": "{:.0f}"}}, "more decimal places"),
        ({"amont": {}}, "Did you mean 'amount'"),
        ({"amount": {"hihg": "Too much."}}, "Did you mean 'high'"),
        ({"home": {"high": "Too much."}}, "Unknown key"),
        ({"amount": {"high": "{sum} is too much."}}, "no blanks but"),
        ({"amount": "£"}, "must look like"),
    ],
)
def test_wording_that_cannot_be_honoured_is_refused(result, wording, message):
    with pytest.raises(ValueError, match=message):
        result.letter(0, wording=wording)


def test_a_letter_has_all_its_parts_and_keeps_them_as_text(result):
    lender = {"name": "Example Mutual", "address": "9 Quay Lane\nPort", "notice": "*Legal* text."}
    letter = result.letter(0, lender=lender, recipient=["name", "address"], date="1 May 2030")
    page = MarkdownIt().render(letter)
    assert page.startswith("<p><strong>Example Mutual</strong><br />\n9 Quay Lane<br />\nPort</p>")
    assert "<p>A. &lt;b&gt;Person&lt;/b&gt;<br />\n1. Floor<br />\nTown</p>" in page
    for words in ("1 May 2030", "automated", "a person to review", "Apply again", "*Legal* text."):
        assert words in page
    with pytest.raises(ValueError, match="Did you mean 'address'"):
        result.letter(0, lender={"adress": ""})


def test_a_template_gets_the_parts_and_the_row(result):
    template = "{{ row.home }} {{ reason_parts[0].direction }} {{ step_parts[0].before }}"
    assert result.letter(0, template) == "rent high 14,000"


def rising(rows):
    return rows.amount / 100 - 150


LOWER = rb.Constraints(better={"amount": "lower"})
FREE = replace(FIXED, decrease_only=[])
HELD = {
    "no plain name": ({"names": NAMES | {"amount": None}}, ["“amount”, which has no plain name"]),
    "protected": ({"born": 0}, ["“born”, a protected attribute, as a reason"]),
    "undeclared": ({"limits": FREE}, ["nobody has declared"]),
    "against better": (
        {
            "points": rising,
            "amount": 2000.0,
            "limits": FREE & LOWER & rb.Constraints(max_change={"amount": 1e4}),
        },
        ["reason on “amount” runs against", "advice on “amount” runs against"],
    ),
    "contradiction": (
        {"points": lambda rows: -100.0 * rows.amount.between(1500, 9000), "amount": 8000.0},
        ["its own reason"],
    ),
}


@pytest.mark.parametrize("cause", HELD)
def test_a_letter_that_must_not_be_sent_opens_with_its_causes(cause):
    options, expected = HELD[cause]
    names = {name: label for name, label in options.get("names", NAMES).items() if label}
    result = advised(**options | {"names": names})
    causes = result.held(0)
    assert len(causes) == len(expected), causes
    assert all(words in told for words, told in zip(expected, causes, strict=True))
    assert all(told in result.letter(0).splitlines()[0] for told in causes)


def test_a_described_letter_is_not_held_nor_one_with_a_lawful_reason(result):
    assert result.held(0) == [] and "Held" not in result.letter(0)
    assert advised(born=0).held(0, lawful=["born"]) == []
    assert advised(names={name: name for name in NAMES}).held(0) == []


def test_a_protected_attribute_is_never_asked_for_even_if_lawful_and_lifted():
    result = advised(lambda rows: 100.0 * rows.born - 100, born=0, lift=["born"])
    assert any("asks for a change" in cause for cause in result.held(0, lawful=["born"]))


def test_none_would_do_is_said_only_of_a_proof_with_no_margin(by_hand):
    model = by_hand([([[1, 0.0]], [-0.9])], {"a": 10, "b": 10})
    person = pd.DataFrame({"a": [0], "b": [0]})
    frozen = rb.find_recourse(model, person, "exact", constraints=rb.Constraints(frozen=["a"]))
    careful = rb.find_recourse(model, person, "exact", confidence=0.9)
    assert careful.summary["status"][0] == "infeasible"
    assert "none of them" in frozen.letter(0) and "none of them" not in careful.letter(0)


def test_somebody_with_no_bureau_record_gets_one_reason(heloc_model):
    data = heloc_model.data
    person = data.features[(data.features == -9).all(axis=1)].head(1)
    strict = replace(heloc_model, cutoff=0.7)
    [reason] = rb.reasons(strict, person, draws=8)["sentence"]
    letter = rb.find_recourse(strict, person).letter(person.index[0])
    assert f"1. {reason}" in letter and "2. " not in letter


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("german", "checking_account"),
        ("heloc", "ExternalRiskEstimate"),
        ("adult", "capital_gain"),
        ("taiwan", "LIMIT_BAL"),
    ],
)
def test_the_data_sets_own_wording_is_valid(name, column, request):
    own = description(name)
    data = request.getfixturevalue("heloc_model").data if name == "heloc" else own.load(seed=0)
    assert len(read_wording("", data.schema, own.wording)[column]) >= 2
