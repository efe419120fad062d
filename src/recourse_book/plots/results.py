"""Each method's means in the experiment, with their intervals."""

import textwrap

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from recourse_book.experiment import MEASURES
from recourse_book.plots.theme import METHOD_COLOURS, METHOD_LABELS, NEUTRAL


def plot_results(table: pd.DataFrame, published: pd.DataFrame | None = None) -> Figure:
    """A panel a measure: each method's mean and interval, and the published figure if given.

    A method of one's own is a grey diamond. With several levels in the index, the last is the
    method, and the others are its setting.
    """
    names = table.rename(index=METHOD_LABELS, level=-1).index.to_frame().to_numpy(dtype=str)
    labels = [textwrap.fill(", ".join(filter(None, name)), 40) for name in names]
    lines = 1 + max(label.count("\n") for label in labels)
    size = 7.5, 2 + 0.4 * lines * len(table)
    figure, panels = plt.subplots(2, 3, figsize=size, sharey=True, layout="constrained")
    for ax, (measure, label) in zip(panels.flat, MEASURES.items(), strict=True):
        for place, method in enumerate(table.index.get_level_values(-1)):
            row = table.iloc[place]
            colour = METHOD_COLOURS.get(str(method), NEUTRAL)
            ax.plot(row[[f"{measure}_low", f"{measure}_high"]], [place] * 2, color=colour, lw=2)
            ax.plot(row[measure], place, "o" if method in METHOD_COLOURS else "D", c=colour, ms=5)
        if published is not None:
            theirs = published[measure].reindex(table.index)
            ax.plot(theirs.to_numpy(), range(len(table)), "kx", ms=6, label="Published")
        ax.set_xlabel(label)
        ax.set_xlim((0, None) if measure in ("cost", "features_changed") else (-0.04, 1.04))
        ax.set_yticks(range(len(table)), labels, parse_math=False)
        ax.grid(axis="y", alpha=0.3)
    panels[0, 0].set_ylim(len(table) - 0.5, -0.5)
    panels[0, 0].plot([], [], "o-", color="grey", ms=5, label="Mean, with its 95% interval")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
