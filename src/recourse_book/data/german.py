"""German Credit, which ships with the book. `data/README.md` explains its labels and bands."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.actions import Action
from recourse_book.data.constraints import Constraints
from recourse_book.data.dataset import Dataset, make_dataset

PLAIN_NAMES = {
    "checking_account": "Current account",
    "duration_months": "Loan duration, months",
    "credit_history": "Credit history",
    "purpose": "Purpose of the loan",
    "amount": "Loan amount, DM",
    "savings": "Savings",
    "employment": "Time in present job",
    "instalment_rate": "Instalments as share of income, band",
    "sex_and_status": "Sex and marital status",
    "other_debtors": "Co-applicant or guarantor",
    "residence": "Time at present address, band",
    "property": "Most valuable property",
    "age": "Age, years",
    "other_instalment_plans": "Other instalment plans",
    "housing": "Housing",
    "existing_credits": "Loans at this bank, band",
    "job": "Kind of job",
    "dependants": "Dependants, band",
    "telephone": "Telephone in own name",
    "foreign_worker": "Foreign worker",
}
LEVELS = {
    "savings": [
        "none or unknown",
        "under 100 DM",
        "100 to 499 DM",
        "500 to 999 DM",
        "1000 DM or more",
    ],
    "employment": ["unemployed", "under 1 year", "1 to 3 years", "4 to 6 years", "7 years or more"],
}
PROTECTED = ("sex_and_status", "age", "foreign_worker")
_FROZEN = {
    **dict.fromkeys(PROTECTED, "A protected attribute: no lender may ask for it to change."),
    "dependants": "Nobody should change their family for a loan.",
    "credit_history": "The past cannot be rewritten.",
    "purpose": "A loan for something else is not the loan that was wanted.",
    "instalment_rate": "It rests on an income that the table does not hold.",
    "existing_credits": "The table does not say what it would take to end one.",
    **dict.fromkeys(["property", "housing", "job"], "Nobody changes this to get a small loan."),
}
BAND_STARTS = np.array([0, 1, 4, 7])  # years, in a job and at an address alike


def wait(before: pd.DataFrame, years: int) -> dict[str, Any]:
    """Only the band is known, so everybody is taken to be at its start. No time is too short."""
    later = np.searchsorted(BAND_STARTS, BAND_STARTS + years, side="right")
    jobs = LEVELS["employment"]
    return {
        "employment": before["employment"].replace(
            {jobs[k + 1]: jobs[b] for k, b in enumerate(later)}
        ),
        "residence": later[before["residence"].to_numpy(dtype=int) - 1],
    }


def find_guarantor(before: pd.DataFrame, n: int) -> dict[str, Any]:
    """The column holds only one of the two, and nobody is asked to give up a co-applicant."""
    return {"other_debtors": before["other_debtors"].replace("nobody", "guarantor")}


def _set(feature: str, level: str, before: pd.DataFrame, n: int) -> dict[str, Any]:
    return {feature: level}


def _step(name: str, label: str, says: str, feature: str, level: str) -> Action:
    return Action(name, partial(_set, feature, level), most=1, says=says, label=label)


ACTIONS = [
    Action(
        "wait", wait, most=3, label="Wait, years",
        says="Wait {n} year{s}, staying at your address and in any job that you have",
    ),
    _step(
        "fund_account", "Fund a current account",
        "Keep 200 DM or more in a current account, or have your salary paid into one",
        "checking_account", "200 DM or more, or salary paid in",
    ),
    Action(
        "find_guarantor", find_guarantor, most=1, label="Find a guarantor", says="Find a guarantor"
    ),
    _step(
        "end_other_plans", "Pay off other plans", "Pay off your other instalment plans",
        "other_instalment_plans", "no plan",
    ),
    _step("get_phone", "Get a telephone", "Get a telephone in your own name", "telephone", "yes"),
]  # fmt: skip
CONSTRAINTS = Constraints(
    actions=ACTIONS,
    protected=PROTECTED,
    frozen=list(_FROZEN),
    increase_only=["savings", "employment", "residence"],
    decrease_only=["amount"],
    max_change={"amount": "50%", "duration_months": "34%"},
    says={
        "amount": "Ask for {after: DM} instead of {before} DM",
        "duration_months": "Repay over {after: months} instead of {before}",
        "savings": "Build your savings up from {before} to {after}",
    },
    reasons=_FROZEN | {
        "wait": "Time in a job and at an address pass together. A band can take three years.",
        "fund_account": "The table's best level can be had by having one's pay paid in.",
        "find_guarantor": "Somebody may stand behind the loan, but not in a co-applicant's place.",
        "end_other_plans": "Other plans can be paid off; nobody should be told to take one on.",
        "get_phone": "A telephone can be had for the asking.",
        "employment": "It grows by waiting.",
        "residence": "It grows by waiting.",
        "savings": "Advice to throw savings away would exploit the model.",
        "amount": "One can ask for less, but under half is no longer the loan that was wanted.",
        "duration_months": "A third less time already makes each instalment half as large again.",
    },
)  # fmt: skip


def load_german_credit(*, seed: int = 0) -> Dataset:
    """Load Hans Hofmann's 1,000 German loans, with Grömping's labels. `seed` draws the split.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> len(data.train), len(data.test)
        (800, 200)
    """
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "_book" / "data" / "german_credit.csv"
    in_checkout = package.parents[1] / "data" / "german_credit.csv"
    table = pd.read_csv(in_wheel if in_wheel.exists() else in_checkout)
    return make_dataset(
        table[list(PLAIN_NAMES)],
        table["credit_risk"],
        "good",
        seed=seed,
        levels=LEVELS,
        plain_names=PLAIN_NAMES,
        name="german",
        title="German Credit",
        constraints=CONSTRAINTS,
    )
