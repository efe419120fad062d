"""A model's decision over two features or actions, where one applicant does nothing else."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from recourse_book.advice.result import Result
from recourse_book.models.classifier import Classifier
from recourse_book.plots.theme import APPROVED_AREA, NEUTRAL, REFUSED_AREA, wrap
from recourse_book.problem.moves import knock_on
from recourse_book.problem.request import make_request

GRID = 120


def coordinates(model: Classifier, rows: pd.DataFrame | Result, pair: list[str]) -> np.ndarray:
    """Where people, or a result's answers, lie in the picture, as (x values, y values)."""
    if isinstance(rows, Result):
        schema = rows.request.schema
        numbers = rows.plans.acted
    else:
        schema = model.data.controls
        numbers = schema.to_numbers(rows)
    return numbers[:, [schema.position(name) for name in pair]].T


def plot_boundary(ax: Axes, model: Classifier, applicant: pd.DataFrame, pair: list[str]) -> None:
    """Shade where the model refuses and approves, draw the boundary, and mark the applicant."""
    request = make_request(model, applicant, continuous=True)
    schema = request.schema
    here = np.nan_to_num(coordinates(model, applicant, pair)[:, 0])
    axes = []
    for name, value, axis in zip(pair, here, (ax.xaxis, ax.yaxis), strict=True):
        feature = schema[name]
        low, high = min(feature.least_real, value), max(feature.maximum, value)
        rim = 0.04 * ((high - low) or 1)
        axes.append(np.linspace(low - rim, high + rim, GRID))
        axis.set_label_text(wrap(feature.label, 36))
        if feature.is_category:
            axis.set_ticks(range(len(feature.levels)), [wrap(v, 9) for v in feature.levels])
        else:
            axis.set_major_locator(
                MaxNLocator(6, steps=[1, 2, 5, 10], integer=feature.kind == "whole")
            )
    x, y = np.meshgrid(*axes)
    amounts = np.zeros((x.size, len(schema)))
    amounts[:, list(map(schema.position, pair))] = np.column_stack([x.ravel(), y.ravel()]) - here
    amounts += np.nan_to_num(knock_on(request, amounts, np.zeros(x.size, dtype=int)))
    states = schema.features_of(request.before + amounts)
    probability = model.probability_of_numbers(states).reshape(x.shape)
    ax.contourf(
        x, y, probability, levels=[-1, model.cutoff, 2], colors=[REFUSED_AREA, APPROVED_AREA]
    )
    if probability.min() < model.cutoff < probability.max():
        ax.contour(x, y, probability, levels=[model.cutoff], colors=NEUTRAL, linewidths=1.2)
    ax.scatter(here[0], here[1], marker="X", s=90, color="black", zorder=5, label="The applicant")


def boundary_legend(*axes: Axes, columns: int = 4) -> None:
    """One legend below the figure: the two areas, and all that the axes have labelled."""
    entries: dict[str, Artist] = {
        "Refused": Patch(facecolor=REFUSED_AREA, edgecolor=NEUTRAL),
        "Approved": Patch(facecolor=APPROVED_AREA, edgecolor=NEUTRAL),
    }
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    axes[0].figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
