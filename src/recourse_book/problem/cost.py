"""What a move costs. Every method and every result asks here."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Self, TypeVar

import numpy as np
from scipy.special import ndtri
from torch import Tensor

from recourse_book import metrics
from recourse_book.data.schema import Schema
from recourse_book.util.validation import require_choice, require_number

Array = TypeVar("Array", np.ndarray, Tensor)


@dataclass(frozen=True)
class Cost:
    """How hard each change is. Its size is |Δ| ÷ scale, and advice costs Σ weight × size.

    A new unordered category has size 1. An order, and UPS, compare sizes and ignore weights.

    Attributes:
        weights: `{name: weight}`, each positive, for features or actions. A feature that only one
            action moves stands for it; of several, the greatest weight counts.
        scale: `range`, of the training rows; `spread`, from their 5th to their 95th percentile,
            or the range where that is 0; or `{name: one unit}`, with the range for the rest.
        others: The weight of a feature that `weights` does not name.

    Examples:
        >>> import recourse_book as rb
        >>> data = rb.load_german_credit()
        >>> model = rb.train_mlp(data)
        >>> people = model.rejected(data.test).head(3)
        >>> impatient = rb.Cost({"wait": 100})  # or rb.Cost.from_order([...])
        >>> result = rb.find_recourse(model, people, cost=impatient)
        >>> result.actions["wait"].tolist()
        [0.0, 0.0, 0.0]
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    scale: str | Mapping[str, float] = "range"
    others: float = 1.0

    def __post_init__(self) -> None:
        require_number("others", self.others)
        object.__setattr__(self, "weights", _positive("weight", self.weights))
        if isinstance(self.scale, str):
            require_choice("scale", self.scale, ("range", "spread"))
        else:
            object.__setattr__(self, "scale", _positive("scale", self.scale))

    @classmethod
    def from_order(cls, order: Sequence[str], scale: str | Mapping[str, float] = "range") -> Self:
        """Weights from a ranking of how hard each change is, the easiest first.

        The r-th of m features, counted from 0, weighs exp Φ⁻¹((r + ½) ÷ m). One that is left out
        weighs e times as much as the hardest that is named.
        """
        if isinstance(order, str | Set | Mapping) or not isinstance(order, Iterable):
            raise ValueError(f"An order is a list of feature names, easiest first, not {order!r}.")
        names = list(order)
        require_once(names)
        weights = typical_weights(len(names))
        others = float(np.e * weights[-1]) if names else 1.0
        return cls(dict(zip(names, weights, strict=True)), scale, others)

    def weights_for(self, schema: Schema, acts_for: Mapping[str, str] | None = None) -> np.ndarray:
        """Each column's weight. A feature in `acts_for` stands for its action."""
        return _filled(np.full(len(schema), float(self.others)), self.weights, schema, acts_for)

    def scale_for(self, schema: Schema, acts_for: Mapping[str, str] | None = None) -> np.ndarray:
        """Each column's scale, in the data's units."""
        if isinstance(self.scale, str):
            return schema.scale if self.scale == "range" else np.array([f.spread for f in schema])
        for name in self.scale:
            if schema[name].kind == "unordered":
                raise ValueError(
                    f"{name!r} is an unordered category, so it has no scale. Give it a weight."
                )
        return _filled(schema.scale.copy(), self.scale, schema, acts_for)


def require_once(order: list[str]) -> None:
    for name in order:
        if order.count(name) > 1:
            raise ValueError(f"{name!r} appears twice in the order. Name it once.")


def price(sizes: Array, weights: Array) -> Array:
    """Σ weight × size, along the last axis."""
    return (sizes * weights).sum(-1)


def count_violations(sizes: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Violated pairs, in the order of preference. No change above `least` hides in a tie."""
    if least.min(initial=1) > 0.999 * metrics.TOLERANCE:
        return metrics.violations(sizes)
    return metrics.violations(sizes, np.maximum(least, metrics.TOLERANCE * sizes.clip(max=1)))


def typical_weights(count: int) -> np.ndarray:
    """Rising weights whose logarithms are evenly spaced quantiles of the standard normal."""
    return np.exp(ndtri((np.arange(count) + 0.5) / count))


def _positive(what: str, amounts: Mapping[str, float]) -> dict[str, float]:
    if not hasattr(amounts, "items"):
        raise ValueError(f"Give each {what} by name, as in {{'income': 3}}, not as {amounts!r}.")
    for name, amount in amounts.items():
        try:
            require_number(f"The {what} of {name!r}", amount)
        except ValueError as error:
            raise ValueError(f"{error} To rule a change out, freeze the feature.") from None
    return {name: float(amount) for name, amount in amounts.items()}


def _filled(
    values: np.ndarray,
    named: Mapping[str, float],
    schema: Schema,
    acts_for: Mapping[str, str] | None,
) -> np.ndarray:
    # An action that is not named itself takes the greatest value among its features.
    rising = sorted(named, key=named.__getitem__)
    through = {acts_for[name]: named[name] for name in rising if acts_for and name in acts_for}
    for name, value in {**through, **named}.items():
        values[schema.position(name)] = value
    return values
