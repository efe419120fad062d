"""How a table stores a derived column, such as a ratio that is kept to two places."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from recourse_book.data.dataset import Dataset
from recourse_book.data.formulas import Formula

PLACES = range(-3, 7)  # from thousands to millionths
# Each is a shift and its ties: to the nearest, the same with a half up, down, and up.
WAYS = ((0.0, 0), (0.0, 1), (-0.5, 1), (0.5, -1))
NEARLY_ALL = 0.99  # real tables have typing errors
MOST_ROWS = 0.5  # a formula's inputs may have been rounded too, after it was worked out


class Rounding(NamedTuple):
    """Add `shift` units of the last place, and then round to so many `places`.

    A half goes up if `ties` is 1, down if it is -1, and else to the even number.
    """

    places: int
    shift: float = 0.0
    ties: int = 0

    @property
    def unit(self) -> float:
        return 10.0**-self.places

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.round(values + (self.shift + 1e-9 * self.ties) * self.unit, self.places)


@lru_cache(maxsize=16)
def rounding_of(data: Dataset, name: str, formula: str) -> Rounding | None:
    """The rounding that leads from a formula to the training column, if there is one."""
    function = Formula(formula)
    columns = [data.schema.position(column) for column in (name, *function.names)]
    numbers = data.schema.to_numbers(data.train)
    stored, *inputs = np.where(data.schema.holds_code(numbers), np.nan, numbers)[:, columns].T
    exact = function(*inputs) + 0 * stored
    stored, exact = stored[np.isfinite(exact)], exact[np.isfinite(exact)]

    def agreement(values: np.ndarray) -> float:
        held = data.schema[name].rounded(values)
        return np.isclose(held, stored, rtol=1e-12, atol=0).mean()

    if not len(stored):
        return None
    for places in PLACES:
        nearest = Rounding(places)
        if agreement(nearest(stored)) >= NEARLY_ALL:
            ways = (Rounding(places, *way) for way in WAYS)
            best = max(ways, key=lambda way: agreement(way(exact)))
            if agreement(best(exact)) > max(agreement(exact), MOST_ROWS):
                return best
    return None
