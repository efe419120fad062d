"""German Credit, which ships with the book, and the effects of its actions."""

import numpy as np
import pandas as pd

from recourse_book.data.actions import NewValues
from recourse_book.data.dataset import Dataset
from recourse_book.data.named import description

BAND_STARTS = np.array([0, 1, 4, 7])  # years, in a job and at an address alike


def load_german_credit(*, seed: int = 0) -> Dataset:
    """Load Hans Hofmann's 1,000 German loans, with Grömping's labels. `seed` draws the split.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> len(data.train), len(data.test)
        (800, 200)
    """
    return description("german").load(seed)


def wait(before: pd.DataFrame, years: int) -> NewValues:
    """Only the band is known, so everybody is taken to be at its start. No time is too short."""
    later = np.searchsorted(BAND_STARTS, BAND_STARTS + years, side="right")  # counted from 1
    jobs = description("german").levels["employment"]  # level 0 is no job at all
    later_job = {jobs[band]: jobs[reached] for band, reached in enumerate(later, start=1)}
    return {
        "employment": before["employment"].replace(later_job),
        "residence": later[before["residence"].to_numpy(dtype=int) - 1],
    }


def fund_account(before: pd.DataFrame, n: int) -> NewValues:
    return {"checking_account": "200 DM or more, or salary paid in"}


def find_guarantor(before: pd.DataFrame, n: int) -> NewValues:
    """The column holds only one of the two, and nobody is asked to give up a co-applicant."""
    return {"other_debtors": before["other_debtors"].replace("nobody", "guarantor")}


def end_other_plans(before: pd.DataFrame, n: int) -> NewValues:
    return {"other_instalment_plans": "no plan"}


def get_phone(before: pd.DataFrame, n: int) -> NewValues:
    return {"telephone": "yes"}
