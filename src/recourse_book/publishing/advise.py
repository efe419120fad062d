"""`recourse-book advise`: decisions, letters and a record, for a file of applicants."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markdown_it import MarkdownIt

from recourse_book.advice import desk
from recourse_book.advice.result import MOST_REASONS
from recourse_book.advice.words import holding, letters
from recourse_book.advice.words.record import Record
from recourse_book.advice.words.wording import read_wording
from recourse_book.data.applicants import read_day
from recourse_book.data.constraints import Constraints, as_constraints
from recourse_book.data.dataset import Dataset
from recourse_book.data.settings import NAMED_DATASETS, Settings
from recourse_book.data.writing import write_csv
from recourse_book.models.classifier import Classifier
from recourse_book.models.loading import load_model
from recourse_book.problem.cost import Cost
from recourse_book.publishing import advice_folder
from recourse_book.publishing.record import checksum, identify, own_modules, versions
from recourse_book.util.progress import progress

FIGURE = re.compile(r"(?<![\w.])\d([\d,.]*\d)?(e[-+]?\d+)?")
AT_ONCE = 500  # applicants; it bounds the memory
TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), trim_blocks=True)
TEMPLATES.filters["yaml"] = partial(json.dumps, ensure_ascii=False, default=str)
Facts = dict[str, Any]


def advise(file: Path, out: Path, parameters: Mapping[str, Any]) -> None:
    """Answer every row of the file. `parameters` are those of the chapter on advising."""
    settings = Settings.among(parameters)
    template = Path(parameters["letter_template"]) if parameters["letter_template"] else None
    call = Constraints(steps=parameters["steps"], max_changes=parameters["max_changes"])
    with advice_folder.replacing(out, file) as folder:
        model = load_model(settings)
        known = _answer(model, file, parameters, call, template)
        write_csv(_decisions(known), folder / "decisions.csv")
        _write_letters(folder, known, template)
        limits = _without_past_figures(model.data, call, as_constraints(settings.constraints))
        record = identify(settings, model) | {
            "file": {"name": file.name, "checksum": checksum(file), "rows": len(known)},
            "template": template and {"name": template.name, "checksum": checksum(template)},
            "modules": own_modules(),
            "cutoff": float(model.to_score(model.cutoff)),
            "constraints": limits,
            "parameters": dict(parameters),
            "versions": versions(),
        }
        advice_folder.write_record(folder, record)

    draft = out / "lender-draft.yml"
    names = {"data": model.data, "given": parameters, "known": known, "file": file, "out": out}
    is_described = all(feature.has_plain_name for feature in model.data.schema)
    if not (is_described or draft.exists()):  # the lender edits it, so it is never replaced
        draft.write_text(_render("draft.yml.jinja", limits=limits, **names), encoding="utf-8")
    print(_render("summary.txt.jinja", texts=holding.TEXTS, is_described=is_described, **names))


def _answer(
    model: Classifier,
    file: Path,
    parameters: Mapping[str, Any],
    call: Constraints,
    template: Path | None,
) -> list[Facts]:
    """The facts of a letter, for each row of the file."""
    data, wording = model.data, parameters["wording"]
    options = dict(parameters["read_options"])
    if parameters["applicant_id"]:
        options["index_col"] = parameters["applicant_id"]
    (people, problems), table = read_day(file, data, **options)
    rows = table.to_dict("records")
    print("\n".join([f"Model: {model.name}", *data.notices, *people.attrs.pop("notices")]))
    is_identified = letters.identifies(problems.index)
    house = parameters["lender"], parameters["recipient"], parameters["letter_date"]
    lawful = [data.schema[name].name for name in parameters["lawful"]]

    def facts(record: Record, row: Mapping[str, Any]) -> Facts:
        known = letters.facts(record, row, is_identified, *house, lawful)
        return known | {
            "applicant": known["reference"],
            "label": record.label,
            "number": model.to_score(record.summary["probability_before"]),
            "problem": record.summary["cause"] if known["status"] == "not_scored" else "",
        }

    # Bad words fail before the work is done.
    read_wording(data.name, data.controls, wording)
    for row in rows[:1]:
        letters.write(facts(desk.unscored(model, "", ""), row), template)

    request = {name: parameters[name] or None for name in ("method", "order", "confidence")}
    request |= {name: parameters[name] for name in ("leeway", "n_jobs", "seed")}
    request |= {"constraints": call}
    request |= {"cost": Cost(parameters["weights"], parameters["scale"] or "range")}
    size = AT_ONCE if parameters["n_jobs"] == 1 else 10 * AT_ONCE  # enough to be worth sharing
    parts = (people.iloc[first : first + size] for first in range(0, len(people), size))
    decided = (record for part in parts for record in desk.decide(model, part, wording, **request))
    by_label = {record.label: record for record in progress(decided, "Advising", len(people))}
    return [
        facts(desk.unread(model, label, problem, row) if problem else by_label[label], row)
        for (label, problem), row in zip(problems.items(), rows, strict=True)
    ]


def _decisions(known: list[Facts]) -> pd.DataFrame:
    def column(name: str) -> list[Any]:
        return [facts[name] for facts in known]

    def by_rank(title: str, part: str) -> dict[str, list[str]]:
        return {
            f"{title}_{k + 1}": [own[k][part] if k < len(own) else "" for own in reasons]
            for k in range(MOST_REASONS)
        }

    reasons = column("reason_parts")
    return pd.DataFrame(
        {
            "applicant": column("label"),
            "decision": column("decision"),
            "score": column("number"),
            **by_rank("reason", "text"),
            "advice": [" ".join(advice) for advice in column("advice")],
            "status": column("status"),
            "problem": column("problem"),
            "held": [" ".join(map(str, causes)) for causes in column("held")],
            **by_rank("code", "code"),
        }
    )


def _write_letters(folder: Path, known: list[Facts], template: Path | None) -> None:
    to_html = MarkdownIt("commonmark", {"html": False}).enable("table").render
    for name, is_held in (("letters.html", False), ("held.html", True)):
        pages = [
            (place, facts, to_html(letters.write(facts, template)))
            for place, facts in enumerate(known, start=1)
            if bool(facts["held"]) == is_held
        ]
        html = _render("letters.html.jinja", pages=pages, is_held=is_held)
        (folder / name).write_text(html, encoding="utf-8")


def _render(name: str, **names: object) -> str:
    return TEMPLATES.get_template(name).render(names)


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
