"""What HELOC's columns mean, and what an applicant can do about them. A trade is an account."""

from typing import Any

import numpy as np
import pandas as pd

from recourse_book.data.actions import Action
from recourse_book.data.constraints import Constraints

SPECIAL_CODES = {
    -9: "no bureau record",
    -8: "no usable accounts or inquiries",
    -7: "no late payment on record",
}
# Only two columns hold -7. In this one, 1,071 of its 1,855 rows count a recent inquiry.
INQUIRY_CODES = {"MSinceMostRecentInqexcl7days": SPECIAL_CODES | {-7: "the bureau gives no date"}}

_COMPUTED = "The bureau computes it; nobody can set it."
_PAST = "The past cannot be rewritten."
_OPENED = "It changes only with new accounts, which are poor advice to someone just refused."
_GROWS = "It grows by waiting."
_FADES = "It falls by waiting, and more applications are poor advice."
_DEBT = "Debt can be paid down; nobody should be told to owe more."
# Each column's plain name, and why it cannot move freely.
_COLUMNS = {
    "ExternalRiskEstimate": ("Bureau score", _COMPUTED),
    "MSinceOldestTradeOpen": ("Age of oldest account, months", _GROWS),
    "MSinceMostRecentTradeOpen": ("Age of newest account, months", _GROWS),
    "AverageMInFile": ("Average age of accounts, months", _GROWS),
    "NumSatisfactoryTrades": ("Accounts in good standing", _OPENED),
    "NumTrades60Ever2DerogPubRec": ("Accounts ever 60 days late", _PAST),
    "NumTrades90Ever2DerogPubRec": ("Accounts ever 90 days late", _PAST),
    "PercentTradesNeverDelq": ("Accounts never late, %", _PAST),
    "MSinceMostRecentDelq": ("Months since last late payment", _GROWS),
    "MaxDelq2PublicRecLast12M": ("Worst delinquency in a year, grade (higher is better)", _GROWS),
    "MaxDelqEver": ("Worst delinquency ever, grade (higher is better)", _PAST),
    "NumTotalTrades": ("Accounts in all", _OPENED),
    "NumTradesOpeninLast12M": ("Accounts opened in a year", _FADES),
    "PercentInstallTrades": ("Instalment loans, % of accounts", _OPENED),
    "MSinceMostRecentInqexcl7days": ("Months since last credit inquiry", _GROWS),
    "NumInqLast6M": ("Inquiries in 6 months", _FADES),
    "NumInqLast6Mexcl7days": ("Inquiries in 6 months, before last week", None),
    "NetFractionRevolvingBurden": ("Credit used, % of limit", _DEBT),
    "NetFractionInstallBurden": ("Instalment debt left, % of loans", _DEBT),
    "NumRevolvingTradesWBalance": ("Revolving accounts with a balance", _DEBT),
    "NumInstallTradesWBalance": ("Instalment loans with a balance", _DEBT),
    "NumBank2NatlTradesWHighUtilization": ("Bank accounts near their limit", _DEBT),
    "PercentTradesWBalance": ("Accounts with a balance, %", _DEBT),
}
PLAIN_NAMES = {name: label for name, (label, _) in _COLUMNS.items()}
# The months at which the bureau stops counting.
CLOCKS = {
    **dict.fromkeys(
        ["MSinceOldestTradeOpen", "MSinceMostRecentTradeOpen", "AverageMInFile"], np.inf
    ),
    **{"MSinceMostRecentDelq": 83, "MSinceMostRecentInqexcl7days": 24},
}
REVOLVING, INSTALMENT = "NumRevolvingTradesWBalance", "NumInstallTradesWBalance"
NEAR_LIMIT, CREDIT_USED = "NumBank2NatlTradesWHighUtilization", "NetFractionRevolvingBurden"


def wait(before: pd.DataFrame, months: int) -> dict[str, Any]:
    """All clocks run together, and what is counted over a recent period lapses."""
    now = dict(zip(before.columns, before.to_numpy().T, strict=True))
    after = {name: np.minimum(now[name] + months, stop) for name, stop in CLOCKS.items()}

    def a_year_since(clock: str) -> Any:
        return (now[clock] >= 0) & (now[clock] + months >= 12)

    opened, grade = now["NumTradesOpeninLast12M"], now["MaxDelq2PublicRecLast12M"]
    is_forgiven = a_year_since("MSinceMostRecentDelq") & (grade >= 1) & (grade <= 4)
    # The dates of inquiries are unknown, so none lapses before all must have.
    inquiries = now["NumInqLast6M"] * (months < 6)
    return after | {
        "NumTradesOpeninLast12M": np.where(a_year_since("MSinceMostRecentTradeOpen"), 0, opened),
        "MaxDelq2PublicRecLast12M": np.where(is_forgiven, 6, grade),
        "NumInqLast6M": inquiries,
        "NumInqLast6Mexcl7days": inquiries,
    }


def _settled(before: pd.DataFrame, kind: str, count: int, kept: int) -> dict[str, Any]:
    """Fewer accounts of one kind have a balance, and their share of all falls in proportion."""
    owing = {name: before[name].to_numpy().clip(min=0) for name in (REVOLVING, INSTALMENT)}
    gone, total = (owing[kind] - kept).clip(0, count), sum(owing.values())
    share = before["PercentTradesWBalance"].to_numpy() * (1 - gone / np.maximum(total, 1))
    return {kind: owing[kind] - gone, "PercentTradesWBalance": share}


def clear_accounts(before: pd.DataFrame, count: int) -> dict[str, Any]:
    return _settled(before, REVOLVING, count, kept=0)


def pay_off_loans(before: pd.DataFrame, count: int) -> dict[str, Any]:
    """The bureau never records none, so the last loan stays."""
    return _settled(before, INSTALMENT, count, kept=1)


ACTIONS = {
    Action(
        "wait", wait, most=36, label="Wait, months",
        says="Wait {n} month{s}, paying on time and applying for no credit",
    ): "Time passes for all of a record at once.",
    Action(
        "clear_accounts", clear_accounts, most=32, up_to=REVOLVING,
        label="Clear revolving accounts",
        says="Clear the balance on {n} of your cards or other revolving accounts",
    ): "An account that is cleared no longer counts as having a balance.",
    Action(
        "pay_off_loans", pay_off_loans, most=23, up_to=f"{INSTALMENT} - 1",
        label="Pay off instalment loans",
        says="Pay off {n} of your instalment loans, starting with the least repaid",
    ): "A loan that is paid off leaves both the debt and the sum borrowed, so it earns no fall in "
    "the share left: its median is 71 to 75%, however many loans a record has paid off. To start "
    "with the least repaid keeps that share from rising.",
}  # fmt: skip
_SAYS = {
    CREDIT_USED: "Bring the credit that you use from {before}% of your limit down to {after:%}",
    NEAR_LIMIT: "Bring your bank accounts near their limit down from {before} to {after}",
    "NetFractionInstallBurden": (
        "Pay what you owe on instalment loans down from {before}% of the sum borrowed to {after:%}"
    ),
}
_RULES = {
    f"{NEAR_LIMIT} <= {REVOLVING}": "An account that is near its limit has a balance.",
    f"if {REVOLVING} <= 0: {CREDIT_USED} <= 0": "With no balance left, no credit is in use.",
    f"{CREDIT_USED} >= 6 * {NEAR_LIMIT}": (
        "Accounts near their limit use credit. Of 9,282 records, 166 break this."
    ),
    f"{CREDIT_USED} >= 16 * {NEAR_LIMIT} - 5 * {REVOLVING}": (
        "They use more where there are few other balances. Of 9,282 records, 130 break this."
    ),
    f"{REVOLVING} <= 2 + 3 * {CREDIT_USED}": (
        "Three balances or more do not round to nothing. Of 9,685 records, 63 break this."
    ),
    "NumInqLast6Mexcl7days <= NumInqLast6M": "It counts a part of the same inquiries.",
}


def _because(*reasons: str) -> list[str]:
    return [name for reason in reasons for name, (_, why) in _COLUMNS.items() if why == reason]


# The directions of what actions move matter to someone who lifts those actions.
CONSTRAINTS = Constraints(
    actions=list(ACTIONS),
    frozen=_because(_COMPUTED, _PAST, _OPENED),
    increase_only=_because(_GROWS),
    decrease_only=_because(_FADES, _DEBT),
    rules=list(_RULES),
    says=_SAYS,
    reasons={name: why for name, (_, why) in _COLUMNS.items() if why}
    | {action.name: why for action, why in ACTIONS.items()}
    | _RULES,
)
