"""Several answers for one applicant, side by side."""

from typing import Any

import pandas as pd

from recourse_book.advice.result import Result


def side_by_side(applicant: Any, *results: Result) -> pd.DataFrame:
    """A column an answer, and a row for each feature or action that any of them asks for."""
    now: dict[str, tuple[str, str]] = {}
    answers = []
    for result in results:
        for answer in result.record(applicant).answers:
            asked = {}
            for change in answer.changes:
                if change.size:
                    name = change.feature.name
                    before, asked[name], _ = change.in_words()
                    now[name] = change.feature.label, before
            answers.append(asked)
    rows = [[*now[name], *(asked.get(name) for asked in answers)] for name in now]
    titles = [f"Answer {number}" for number in range(1, len(answers) + 1)]
    return pd.DataFrame(rows, columns=["What changes", "Now", *titles])
