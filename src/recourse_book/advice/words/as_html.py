"""Advice in HTML: the changed features only, in plain names."""

import math
from collections.abc import Iterable
from html import escape

import pandas as pd

from recourse_book.advice.words.record import Answer, Record
from recourse_book.advice.words.sentences import WITHOUT_ADVICE, sentences
from recourse_book.util.html_table import html_table


def to_html(records: Iterable[Record], method: str, asked: int, hidden: int) -> str:
    """These applicants, who were each meant to get `asked` answers. `hidden` more are not shown."""
    parts = []
    for record in records:
        name = f"<strong>Applicant {escape(str(record.label))}</strong>"
        facts = escape(" ".join(_facts(record, asked)))
        parts.append(f"<p>{name}, by <code>{escape(method)}</code>. {facts}</p>")
        parts += [_answer_html(record, answer) for answer in record.answers]
    if hidden > 0:
        parts.append(f"<p>{hidden:,} more applicants are in <code>summary</code>.</p>")
    return f'<div class="rb-result tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _facts(record: Record, asked: int) -> Iterable[str]:
    row = record.summary
    if row["status"] != "not_scored":
        yield f"The probability is {row['probability_before']:.3f}."
    if not record.answers:
        yield WITHOUT_ADVICE[row["status"]]
    elif len(record.answers) < asked:
        yield f"Found {row['answers']} of the {asked} answers asked for."
    elif row["status"] == "optimal":
        yield "This advice is proved the cheapest."
    if pd.notna(row.get("survival")):
        yield f"Of the retrained models kept to test it, {row['survival']:.0%} approve it."
    if row["cause"]:
        yield row["cause"]
        if record.answers and pd.notna(row["gap"]):
            yield f"Advice up to {max(row['gap'], 0.01):.0%} cheaper may exist."
    if record.dropped:
        dropped = "; ".join(feature.label for feature in record.dropped)
        yield f"Left out of the order, for a special code or a missing value: {dropped}."


def _answer_html(record: Record, answer: Answer) -> str:
    changes = answer.changes
    table = pd.DataFrame(
        [(change.feature.label, *change.in_words(), _amount(change.size)) for change in changes],
        columns=["Feature", "Now", "Advice", "With what follows", "Size"],
    )
    table.loc[[not change.size for change in changes], ["Advice", "Size"]] = "–"
    if not any(change.effect for change in changes):
        del table["With what follows"]
    if any(change.is_padding for change in changes):
        table["Note"] = ["padding: only keeps the order" if c.is_padding else "" for c in changes]
    probability = math.ceil(answer.probability * 1000) / 1000
    caption = f"Probability {probability:.3f}, cost {_amount(answer.scores['cost'])}."
    if record.order is not None:
        ranks = {name: str(rank) for rank, name in enumerate(record.order, start=1)}
        table.insert(0, "Rank", [ranks.get(change.feature.name, "–") for change in changes])
        broken = int(answer.scores["violations"])
        fault = f"breaks the order in {broken} pair{'s' if broken > 1 else ''}" if broken else ""
        if any(change.size and change.feature.name not in ranks for change in changes):
            fault = "moves a feature outside the order"
        ups = min(answer.scores["ups"], 0.99 if fault else 1)
        caption += f" UPS {ups:.2f}: it {fault or 'keeps the order'}."
    html = html_table(table, caption, index=False)
    if record.has_actions:  # an action's name alone says too little
        return f"<p>{escape(' '.join(sentences(record, answer)))}</p>{html}"
    return html


def _amount(size: float) -> str:
    return f"{size:.3f}" if size >= 0.0005 else f"{size:.1e}"
