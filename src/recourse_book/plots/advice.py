"""One applicant before and after advice."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recourse_book.advice.result import Result
from recourse_book.data.feature import Feature
from recourse_book.plots.theme import APPROVED, APPROVED_AREA, NEUTRAL, REFUSED, wrap

MOST_FEATURES, MOST_LEVELS = 8, 6


def before_and_after(result: Result, applicant: Any) -> Figure:
    """A strip for the probability, then one for each action or feature of the advice or order.

    Behind each feature is its spread among the training rows with a favourable outcome.
    """
    data, changes = result.model.data, result.changes(applicant)
    order = result.orders[applicant] if result.orders else []
    names = list(dict.fromkeys([*order, *changes.index]))
    # What the person does matters most, and then what follows from it.
    shown = sorted(names, key=lambda name: -changes["size"].get(name, -1))[:MOST_FEATURES]
    shown.sort(key=names.index)
    figure, axes = plt.subplots(
        len(shown) + 1, figsize=(7, 1.1 + 0.8 * len(shown)), squeeze=False, layout="constrained"
    )
    top, *strips = axes[:, 0]

    summary = result.summary.loc[[applicant]].iloc[0]
    top.axvspan(result.confidence, 1, color=APPROVED_AREA)
    top.set_xlim(0, 1)
    _mark(top, "Probability", summary["probability_before"], summary["probability_after"])
    figure.legend(*top.get_legend_handles_labels(), loc="outside upper right", ncols=2)

    favoured = data.train[data.labels.loc[data.train.index]]
    for ax, name in zip(strips, shown, strict=True):
        feature = result.request.schema[name]
        if name not in data.schema.names:  # an action, of which no row holds an amount
            _spread(ax, feature, np.zeros(0), [])
            _mark(ax, feature.label, 0, changes["after"].get(name, np.nan))
            continue
        before = feature.to_numbers(result.applicants.loc[[applicant], name])[0]
        after = np.nan
        if name in changes.index:
            after = feature.to_numbers(result.counterfactuals.loc[[applicant], name])[0]
        _spread(ax, feature, feature.to_numbers(favoured[name]), [before, after])
        aside = " (partly follows)" if changes["size"].get(name) else " (follows)"
        follows = name in changes.index and bool(changes.loc[name].get("effect"))
        _mark(ax, feature.label + aside * follows, before, after)
    if len(names) > len(shown):
        figure.supxlabel(f"{len(shown)} of {len(names)} features are shown.", fontsize=9)
    return figure


def _mark(ax: Axes, label: str, before: float, after: float) -> None:
    ax.plot(before, 0.5, "o", color=REFUSED, label="Now", clip_on=False, zorder=4)
    if not np.isnan(after):
        ax.plot([before, after], [0.5, 0.5], color=APPROVED, linewidth=2)
        pointer = ">" if after > before else "<"
        ax.plot(after, 0.5, pointer, color=APPROVED, label="Advice", clip_on=False, zorder=5)
    ax.set(ylim=(0, 1), yticks=[])
    ax.set_ylabel(wrap(label, 24), rotation=0, ha="right", va="center")
    ax.spines["left"].set_visible(False)


def _spread(ax: Axes, feature: Feature, numbers: np.ndarray, marked: list[float]) -> None:
    low, high = feature.least_real, feature.maximum
    if feature.kind == "real":
        edges = np.linspace(low, low + (high - low or 1), 41)
    else:
        # Bins of whole steps, or the histogram would show a comb that is not in the data.
        width = np.ceil((high - low + 1) / 40)
        edges = np.arange(low, high + width + 1, width) - 0.5
    counts = np.histogram(numbers[~np.isnan(numbers)], edges)[0]
    ax.stairs(counts / max(counts.max(), 1), edges, fill=True, color=NEUTRAL, alpha=0.25, lw=0)
    if feature.is_category:
        levels = range(len(feature.levels))
        ticks = [step for step in levels if len(levels) <= MOST_LEVELS or step in marked]
        ax.set_xticks(ticks, [wrap(feature.levels[step], 13) for step in ticks], fontsize=8)
    else:
        ax.locator_params(axis="x", integer=feature.kind == "whole")
