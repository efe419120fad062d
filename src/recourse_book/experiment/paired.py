"""Two methods, compared applicant by applicant."""

import numpy as np
import pandas as pd
from scipy.stats import binomtest, wilcoxon

from recourse_book.advice.result import Result
from recourse_book.experiment import user_scores
from recourse_book.experiment.intervals import bootstrap_interval
from recourse_book.metrics import TOLERANCE

COMPARED = {"cost": "cost", "ups": "best_ups", "features_changed": "features_changed"}
TESTED = ["validity", *COMPARED]
FIGURES = ("difference", "low", "high", "p", "p_holm")
COLUMNS = ["applicants", "both", *(f"{name}_{figure}" for name in TESTED for figure in FIGURES)]


def compare(result: Result, baseline: Result) -> pd.Series:
    """How one result differs from another, for the same applicants and model.

    Validity is compared on all the refused `applicants`. The rest is compared on those whom
    `both` helped, since a method that helps only the easy cases would otherwise look cheap.

    Returns:
        Those two counts, and five figures for each of `validity`, `cost`, `ups` and
        `features_changed`. `cost_difference` is the mean of `result` less `baseline`, and its 95%
        bootstrap interval runs from `cost_low` to `cost_high`. `cost_p` is from Wilcoxon's
        signed-rank test, or for validity from McNemar's exact test. `cost_p_holm` allows for there
        being four tests. They say what other applicants might show under this model, and nothing
        of other models.

    Examples:
        >>> import recourse_book as rb
        >>> model = rb.train_mlp(rb.load_german_credit())
        >>> people = model.rejected(model.data.test).head(20)
        >>> ours, theirs = (rb.find_recourse(model, people, m) for m in ("ordered", "wachter"))
        >>> bool(rb.compare(ours, theirs)["cost_high"] < 0)
        True
    """
    ours, theirs = outcomes(result), outcomes(baseline)
    scores = [own.summary["probability_before"].sort_index().round(6) for own in (result, baseline)]
    if not (set(ours.index) == set(theirs.index) and scores[0].equals(scores[1])):
        raise ValueError(
            "The results are about different applicants or models, so they cannot be paired. "
            "Give both methods the same model and rows."
        )
    return with_holm(pd.DataFrame([paired(ours, theirs)], columns=COLUMNS)).iloc[0].rename(None)


def outcomes(result: Result) -> pd.DataFrame:
    """Each refused applicant's status, and the measures of their best advice."""
    scores = user_scores(result)
    rows = {name: scores[measure] for name, measure in COMPARED.items()}
    status = result.summary["status"][scores.index]
    return pd.DataFrame({"status": status, **rows}).rename_axis("applicant")


def paired(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    """The comparison of two frames of `outcomes`. The last level of their index is the applicant.

    Whoever appears under several seeds is still one applicant, to the intervals and the tests.
    """
    gaps = {name: (ours[name] - theirs[name]).dropna() for name in COMPARED}
    gaps["validity"] = (ours["cost"].notna().astype(float) - theirs["cost"].notna()).dropna()
    figures: dict[str, float] = {"applicants": len(gaps["validity"]), "both": len(gaps["cost"])}
    for name, gap in gaps.items():
        each = gap.mask(gap.abs() < TOLERANCE, 0).groupby(level=-1).agg(["sum", "count"])
        each = each.sort_values(["sum", "count"])  # so that the labels do not sway the draws
        figures[f"{name}_difference"] = gap.mean()
        if len(each) > 1:
            judged = _judged(each["sum"].to_numpy(), each["count"].to_numpy(), name == "validity")
            figures |= {f"{name}_{figure}": value for figure, value in judged.items()}
    return figures


def _judged(sums: np.ndarray, counts: np.ndarray, is_share: bool) -> dict[str, float]:
    """The interval and the test, from each applicant's sum of differences and their number."""
    differing = sums[sums != 0]
    if not len(differing):
        p = 1.0
    elif is_share:
        p = binomtest(int((differing > 0).sum()), len(differing)).pvalue
    else:
        p = wilcoxon(differing).pvalue
    if is_share:
        # As Bonett and Price do, add a win and a loss: agreement on a few is no proof of a tie.
        sums, counts = np.append(sums, [1, -1]), np.append(counts, [1, 1])

    def mean(sums: np.ndarray, counts: np.ndarray, axis: int) -> np.ndarray:
        return sums.sum(axis) / counts.sum(axis)

    low, high = bootstrap_interval([sums, counts], mean, seed=0)
    return {"low": low, "high": high, "p": p}


def with_holm(table: pd.DataFrame) -> pd.DataFrame:
    """Add Holm's p-values. At 0.05, the chance of any false alarm in the whole table is 5%."""
    p = table[[f"{name}_p" for name in TESTED]].astype(float)
    rising = p.stack().dropna().sort_values()
    holm = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
    return table.assign(**holm.unstack().reindex_like(p).add_suffix("_holm"))
