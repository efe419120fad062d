"""The effects of HELOC's actions. The book's `data/heloc.yml` holds their limits and words."""

import numpy as np
import pandas as pd

from recourse_book.data.actions import NewValues

# The months at which the bureau stops counting.
CLOCKS = {
    "MSinceOldestTradeOpen": np.inf,
    "MSinceMostRecentTradeOpen": np.inf,
    "AverageMInFile": np.inf,
    "MSinceMostRecentDelq": 83,
    "MSinceMostRecentInqexcl7days": 24,
}
REVOLVING = "NumRevolvingTradesWBalance"
INSTALMENT = "NumInstallTradesWBalance"


def wait(before: pd.DataFrame, months: int) -> NewValues:
    """All clocks run together, and what is counted over a recent period lapses."""
    now = dict(zip(before.columns, before.to_numpy().T, strict=True))
    clocks = {name: np.minimum(now[name] + months, stop) for name, stop in CLOCKS.items()}

    def a_year_since(clock: str) -> np.ndarray:
        return (now[clock] >= 0) & (now[clock] + months >= 12)

    opened = np.where(a_year_since("MSinceMostRecentTradeOpen"), 0, now["NumTradesOpeninLast12M"])
    grade = now["MaxDelq2PublicRecLast12M"]
    is_forgiven = a_year_since("MSinceMostRecentDelq") & (grade >= 1) & (grade <= 4)
    # The dates of inquiries are unknown, so none lapses before all must have.
    inquiries = now["NumInqLast6M"] if months < 6 else 0
    return {
        **clocks,
        "NumTradesOpeninLast12M": opened,
        "MaxDelq2PublicRecLast12M": np.where(is_forgiven, 6, grade),
        "NumInqLast6M": inquiries,
        "NumInqLast6Mexcl7days": inquiries,
    }


def clear_accounts(before: pd.DataFrame, count: int) -> NewValues:
    return _settled(before, REVOLVING, count, kept=0)


def pay_off_loans(before: pd.DataFrame, count: int) -> NewValues:
    """The bureau never records none, so the last loan stays."""
    return _settled(before, INSTALMENT, count, kept=1)


def _settled(before: pd.DataFrame, kind: str, count: int, kept: int) -> NewValues:
    """Fewer accounts of one kind have a balance, and their share of all falls in proportion."""
    owing = {name: before[name].to_numpy().clip(min=0) for name in (REVOLVING, INSTALMENT)}
    gone = (owing[kind] - kept).clip(0, count)
    total = np.maximum(sum(owing.values()), 1)
    share = before["PercentTradesWBalance"].to_numpy() * (1 - gone / total)
    return {kind: owing[kind] - gone, "PercentTradesWBalance": share}
