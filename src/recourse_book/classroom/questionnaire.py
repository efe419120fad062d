"""The questionnaire: explanations from several methods, with nothing to tell whose they are."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.advice.find import find_recourse
from recourse_book.advice.result import Result
from recourse_book.advice.words.sentences import PADDING
from recourse_book.advice.words.values import format_value
from recourse_book.chapter.case import Case
from recourse_book.classroom import answer_file
from recourse_book.classroom.choosing import choose_applicants, choose_features
from recourse_book.classroom.scoring import adjusted_probability, explained
from recourse_book.classroom.widget import Widget
from recourse_book.util.validation import require_count

STUDIED = ("wachter_m", "staged", "dice", "ordered")
# Advice that ends on the boundary could fall short of a network trained again on another machine.
CONFIDENCE = 0.55
MAX_FEATURES = 8


def confidence_for(cutoff: float) -> float:
    """`CONFIDENCE` at a cut-off of 0.5, and as large a share of the way to 1 at any other."""
    return 1 - (1 - CONFIDENCE) * (1 - cutoff) / 0.5


def make_questionnaire(
    case: Case,
    *,
    n_applicants: int = 2,
    n_features: int = 6,
    methods: Sequence[str] = STUDIED,
    seed: int = 0,
) -> Widget:
    """Each method's explanation for the same few applicants, who rank the same actions.

    An applicant appears only if every method advises them, so there may be fewer, or none.
    Those for whom the methods ask for different things come first.
    """
    require_count("The number of applicants", n_applicants)
    require_count("The number of features", n_features)
    if n_features > MAX_FEATURES:
        raise ValueError(f"A questionnaire shows at most {MAX_FEATURES} features. Ask for fewer.")
    if isinstance(methods, str) or not methods or len(set(methods)) < len(methods):
        raise ValueError(f"methods must be a list of different methods' names, not {methods!r}.")
    confidence = confidence_for(case.model.cutoff)
    features = choose_features(case, n_features)
    pool = choose_applicants(case, features, 6 * n_applicants, confidence=confidence)
    results = [
        find_recourse(case.model, pool, method, order=features, confidence=confidence, seed=seed)
        for method in methods
    ]
    asked = {label: [_asked(r, label) for r in results] for label in pool.index}
    advised = [k for k, sets in asked.items() if all(s and s <= set(features) for s in sets)]
    # Where the methods all say the same, there is nothing to compare.
    advised.sort(key=lambda label: -len(set(asked[label])))
    explanations = [
        _explanation(r, label, features) for label in advised[:n_applicants] for r in results
    ]
    # In the order of their codes, so that a place in the list gives nothing away.
    explanations.sort(key=lambda explanation: explanation["rows"][0]["explanation"])
    rows = [row for explanation in explanations for row in explanation["rows"]]
    content = {
        "format": answer_file.FORMAT,
        "questionnaire": answer_file.questionnaire_code(
            pd.DataFrame(rows, columns=answer_file.SHOWN)
        ),
        "columns": answer_file.COLUMNS,
        "explanations": explanations,
    }
    return Widget("questionnaire", content)


def _asked(result: Result, label: Any) -> frozenset[str]:
    """What the advice asks of the applicant, without what only follows."""
    return frozenset(result.changes(label).query("size > 0").index)


def _explanation(result: Result, label: Any, features: list[str]) -> dict[str, Any]:
    """What the participant reads, and the rows of the answer file that record it."""
    model, data, million = result.model, result.model.data, answer_file.MILLION
    schema, before = data.controls, result.applicants.loc[[label]]
    columns, row = list(map(schema.position, features)), int(data.features.index.get_loc(label))
    numbers = schema.to_numbers(before)
    acted = numbers + result.actions.loc[[label]].to_numpy()[:1]
    now, advised = answer_file.to_millionths(schema, np.vstack([numbers, acted]))[:, columns]
    table = answer_file.table_code(data)
    rows = pd.DataFrame({"column": columns, "now": now, "advised": advised}, dtype=int).assign(
        table=table,
        explanation=answer_file.explanation_code(table, row, result.method),
        applicant=row,
        probability=round(million * model.probability(before)[0]),
        feature=list(map(answer_file.inert, features)),
        reached=0,
    )
    rows["reached"] = round(million * adjusted_probability(model, rows, explained(rows))[0])
    values = [
        {
            "label": f.label,
            "action": f.name not in before,
            "now": format_value(f, before[f.name].iloc[0]) if f.name in before else "",
            "levels": [str(level) for level in f.levels],
        }
        for f in (schema[name] for name in features)
    ]
    # Only one method pads, so a word on that would give it away.
    steps = [line.replace(f" ({PADDING})", "") for line in result.sentences(label, ranges=False)]
    return {"rows": rows.to_dict("records"), "values": values, "steps": steps}
