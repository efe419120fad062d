import pandas as pd
import pytest
from markdown_it import MarkdownIt

import recourse_book as rb
from recourse_book.advice.words.values import format_value
from recourse_book.chapter import prose
from recourse_book.data.feature import Feature


def test_a_result_shows_changed_features_only_and_keeps_markup_as_text(by_hand):
    model = by_hand([([[10, 0]], [-5.5])], {"<b>a</b>": 10, "untouched": 10})
    applicant = pd.DataFrame({"<b>a</b>": [0], "untouched": [3]}, index=["<i>"])
    html = rb.find_recourse(model, applicant)._repr_html_()
    assert "&lt;b&gt;a&lt;/b&gt;" in html and "Applicant &lt;i&gt;" in html
    assert "untouched" not in html


@pytest.mark.parametrize(
    ("value", "now", "shown"),
    [(51.23 + 1e-3 / 3, 10, "51.24"), (51.24 - 1e-3 / 3, 90, "51.23"), (51.23401, 10, "51.23401")],
)
def test_advice_is_never_shown_short_of_its_value(value, now, shown):
    feature = Feature("x", "real", "x", float, minimum=0, maximum=90)
    assert format_value(feature, value, now) == shown


def test_a_value_in_a_sentence_cannot_become_markup(monkeypatch):
    shown = []
    monkeypatch.setattr(prose, "display", shown.append)
    prose.say("**Name:** {name}", name="*a* _b_ <c> [d](e) `f` $g$ {h}")
    rendered = MarkdownIt().render(shown[0].data)
    assert rendered == "<p><strong>Name:</strong> *a* _b_ &lt;c&gt; [d](e) `f` $g$ {h}</p>\n"
