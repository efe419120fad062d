"""Several answers for one applicant, side by side."""

from collections.abc import Hashable

import pandas as pd

from recourse_book.advice.result import Result


def side_by_side(applicant: Hashable, *results: Result) -> pd.DataFrame:
    """A column an answer, and a row for each feature or action that any of them asks for."""
    now = {}
    answers = []
    for result in results:
        for answer in result.record(applicant).answers:
            asked = {}
            for change in answer.changes:
                if change.size > 0:
                    before, asked[change.feature.name], _ = change.in_words()
                    now[change.feature.name] = change.feature.label, before
            answers.append(asked)
    rows = [[*now[name], *(asked.get(name) for asked in answers)] for name in now]
    titles = [f"Answer {number}" for number in range(1, len(answers) + 1)]
    return pd.DataFrame(rows, columns=["What changes", "Now", *titles])
