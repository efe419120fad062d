"""`recourse-book advise`: decisions, letters and a record, for a file of applicants."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

from recourse_book.advice import desk
from recourse_book.advice.result import MOST_REASONS
from recourse_book.advice.words import letters
from recourse_book.advice.words.record import Record
from recourse_book.data.applicants import read_batch
from recourse_book.data.constraints import Constraints, as_constraints
from recourse_book.data.dataset import Dataset
from recourse_book.data.settings import NAMED_DATASETS, Settings
from recourse_book.data.tables.notices import TableWarning
from recourse_book.data.writing import write_csv
from recourse_book.models.classifier import Classifier
from recourse_book.models.loading import load_model
from recourse_book.problem.cost import Cost
from recourse_book.publishing import advice_folder
from recourse_book.publishing.record import checksum, identify, own_modules, versions
from recourse_book.util.progress import progress

FIGURE = re.compile(r"(?<![\w.])\d([\d,.]*\d)?(e[-+]?\d+)?")
NO_NUMBERS = (
    "No applicant_id is set, so the letters bear no number, and decisions.csv counts the file's "
    "rows from 0."
)
REASONS = [f"reason_{k + 1}" for k in range(MOST_REASONS)]
COLUMNS = ["applicant", "decision", "score", *REASONS, "advice", "status", "problem"]
AT_ONCE = 200  # applicants; it bounds the memory
HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Letters</title>
<style>
body { font: 12pt/1.5 Georgia, serif; max-width: 40em; margin: auto; overflow-wrap: anywhere; }
article { padding: 2em 1em; }
article + article { break-before: page; }
@media screen { article + article { border-top: 1px solid #888; } }
</style>
"""


def advise(file: Path, out: Path, parameters: Mapping[str, Any]) -> None:
    """Answer every row of the file. `parameters` are those of the chapter on advising."""
    with advice_folder.replacing(out, file) as scratch:
        table = _answer(file, scratch, parameters)
    counts = ", ".join(f"{n:,} {word}" for word, n in table["decision"].value_counts().items())
    print(f"{counts or 'No applicants'}: {out / 'decisions.csv'}")


def _answer(file: Path, folder: Path, parameters: Mapping[str, Any]) -> pd.DataFrame:
    """Write the day's files in an empty folder, and return the decisions."""
    settings = Settings.among(parameters)
    template = Path(parameters["letter_template"]) if parameters["letter_template"] else None
    # A bad template fails before the work is done.
    letters.write(letters.facts(desk.unscored("", "")), template)
    model = load_model(settings)
    options = dict(settings.read_options)
    if parameters["applicant_id"]:
        options["index_col"] = parameters["applicant_id"]
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        people, problems = read_batch(file, model.data, **options)
    print("\n".join([f"Model: {model.name}", *model.data.notices, *people.attrs.pop("notices")]))

    limits = Constraints(steps=parameters["steps"], max_changes=parameters["max_changes"])
    request = {name: parameters[name] or None for name in ("method", "order", "confidence")}
    request |= {"constraints": limits, "seed": settings.seed}
    request |= {"cost": Cost(parameters["weights"], parameters["scale"] or "range")}
    request |= {name: parameters[name] for name in ("leeway", "n_jobs")}
    size = AT_ONCE if parameters["n_jobs"] == 1 else 10 * AT_ONCE  # enough to be worth sharing
    parts = (people.iloc[first : first + size] for first in range(0, len(people), size))
    decided = (record for part in parts for record in desk.decide(model, part, **request))
    by_label = {record.label: record for record in progress(decided, "Advising", len(people))}
    records = [
        desk.unscored("" if pd.isna(label) else label, problem) if problem else by_label[label]
        for label, problem in problems.items()
    ]
    rows = list(map(letters.facts, records))
    table = pd.DataFrame(map(partial(_decision, model), records, rows), columns=COLUMNS)
    write_csv(table, folder / "decisions.csv")

    if not letters.identifies(problems.index):
        print(NO_NUMBERS)
        rows = [row | {"applicant": "", "reference": ""} for row in rows]
    to_html = MarkdownIt("commonmark", {"html": False}).enable("table").render
    pages = (f"<article>\n{to_html(letters.write(row, template))}</article>\n" for row in rows)
    (folder / "letters.html").write_text(HEAD + "".join(pages), encoding="utf-8")

    declared = as_constraints(settings.constraints)
    record = identify(settings, model) | {
        "file": {"name": file.name, "checksum": checksum(file), "rows": len(rows)},
        "template": template and {"name": template.name, "checksum": checksum(template)},
        "modules": own_modules(),
        "cutoff": float(model.to_score(model.cutoff)),
        "constraints": _without_past_figures(model.data, limits, declared),
        "parameters": dict(parameters),
        "versions": versions(),
    }
    advice_folder.write_record(folder, record)
    return table


def _decision(model: Classifier, record: Record, facts: dict[str, Any]) -> list[Any]:
    """A row of `decisions.csv`."""
    score = model.to_score(record.summary["probability_before"])
    reasons = facts["reasons"] + [""] * (MOST_REASONS - len(facts["reasons"]))
    problem = record.summary["cause"] if facts["status"] == "not_scored" else ""
    advice = " ".join(facts["advice"])
    return [record.label, facts["decision"], score, *reasons, advice, facts["status"], problem]


def _without_past_figures(data: Dataset, call: Constraints, declared: Constraints) -> list[Any]:
    """The limits, for the record. A figure that was read off the table may be one customer's."""
    limits = data.limits(call)
    rows = limits.describe(data.schema)
    if data.name not in NAMED_DATASETS:
        # Only bounds, rules and reasons can quote a row. A step or a formula fits them all.
        shared = replace(limits, bounds=declared.bounds, rules=declared.rules)
        harmless = replace(shared, reasons=declared.reasons).describe(data.schema)
        for column in ("Rule", "Reason"):
            is_guess = ~rows[column].isin(harmless[column])
            rows.loc[is_guess, column] = [FIGURE.sub("…", x) for x in rows.loc[is_guess, column]]
    return rows.to_dict("records")
