"""A grid of settings, checked before anything runs."""

import math
import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recourse_book.data.settings import NAMED_DATASETS, NAMED_MODELS, Settings
from recourse_book.sweep.own_code import Code, read_code
from recourse_book.util.plain_yaml import read_yaml
from recourse_book.util.validation import (
    ANY_NUMBER,
    MOST,
    require_choice,
    require_count,
    require_number,
    require_seed,
)

if TYPE_CHECKING:
    from recourse_book.methods import Method

Cell = dict[str, Any]
MOST_CELLS = 100_000
# In the table's order, with each default. None leaves a method's option at its own default.
AXES: dict[str, list[Any]] = {
    "dataset": ["auto"],
    "seed": [0],
    "setting": ["paper"],
    "n_users": [100],
    "size": ["random"],
    "start": [None],
    "distance_weight": [None],
    "learning_rate": [None],
    "steps": [None],
    "trials": [None],
    "method": ["wachter", "wachter_m", "staged"],
}
OPTIONS = [axis for axis, default in AXES.items() if default == [None]]
# The table has these columns only if the grid has the keys.
OPTIONAL = ["model", "cutoff"]
SETTINGS = [*(axis for axis in AXES if axis not in OPTIONS), *OPTIONAL]
# No axes: they hold for every data set of the grid.
FOR_ALL = ["constraints", "lift", "hidden"]
TABLE_KEYS = ["path", "name", *(f.name for f in fields(Settings) if f.name not in [*AXES, "model"])]


@dataclass(frozen=True)
class Source:
    """A data set of a grid. Without a `name`, the table calls it by the data's own.

    Its actions run only while their `code` is loaded, as one's own methods and models do.
    """

    settings: Settings
    name: str = ""
    code: dict[str, Code] = field(default_factory=dict)


class Grid:
    """Every combination of the values given. An axis has one value or a list of them.

    Args:
        axes: What GRID.yml holds. A `dataset` may also be a `Source`.
        folder: Where the relative path of a table starts, and where one's own code lies.
    """

    def __init__(self, axes: Mapping[str, Any], folder: str | os.PathLike[str] = ".") -> None:
        if not isinstance(axes, Mapping) or not axes:
            raise ValueError("A grid needs lines such as `seed: [0, 1, 2]`, one for each setting.")
        self.given = axes
        self.code: dict[str, Code] = {}
        methods = _checked("method", _as_list("method", axes.get("method", AXES["method"])))
        for name in [*methods, *_as_list("model", axes.get("model", ""))]:
            if _is_import_path(name):
                self.code[name] = read_code(name, Path(folder))
        own_methods = [self._method(name) for name in methods if name in self.code]
        # An option of one's own method is an axis, whatever its name.
        crossed = [*AXES, *OPTIONAL, *(option for own in own_methods for option in own.defaults)]
        for key in axes:
            require_choice("grid key", key, [*crossed, *FOR_ALL, "baseline"])
        given = {key: _as_list(key, axes[key]) for key in axes if key in crossed}
        for_all = {key: axes[key] for key in axes if key not in crossed}
        self.baseline = for_all.pop("baseline", methods[0])
        require_choice("baseline", self.baseline, methods)

        count = math.prod(map(len, (AXES | given).values()))
        if count > MOST_CELLS:
            raise ValueError(
                f"The grid has {count:,} cells. Split it into {MOST_CELLS:,} or fewer."
            )
        self.axes = AXES | {axis: _checked(axis, values) for axis, values in given.items()}
        self.sources = [_source(d, Path(folder), axes, for_all) for d in self.axes["dataset"]]
        for name in self.axes.get("model", []):
            require_choice("model", name, [*NAMED_MODELS, *self.code, "module:name"])
        for source in self.sources:
            source.settings.require_network(self.axes.get("model", ["network"]))

        # Last, since it loads torch.
        self._methods = {name: self._method(name) for name in methods}
        self.options = [axis for axis in self.axes if axis not in SETTINGS]
        for option in given.keys() & self.options:
            takers = [method for method in self._methods.values() if option in method.defaults]
            if not takers:
                raise ValueError(f"No method of the grid has the option {option}. Leave it out.")
            for method, value in product(takers, self.axes[option]):
                method.check({option: value})

    def cells(self) -> list[Cell]:
        """The settings of each cell for one data set and seed, with the defaults written out.

        An option that a method lacks is None, and that method runs once for all its values.
        """
        return list({tuple(cell.values()): cell for cell, _ in self.pairs()}.values())

    def pairs(self) -> list[tuple[Cell, Cell]]:
        """Each cell, and the baseline's under the same settings. One may have several."""
        names = [axis for axis in self.axes if axis not in ("dataset", "seed")]
        defaults = {name: method.defaults for name, method in self._methods.items()}

        def cell_of(asked: Cell, method: str) -> Cell:
            cell = asked | {"method": method}
            for option in self.options:
                if cell[option] is None or option not in defaults[method]:
                    cell[option] = defaults[method].get(option)
            return cell

        pairs = {}
        for values in product(*(self.axes[name] for name in names)):
            asked = dict(zip(names, values, strict=True))
            cell = cell_of(asked, asked["method"])
            baseline = cell_of(asked, self.baseline)
            pairs[*cell.values(), *baseline.values()] = cell, baseline
        return list(pairs.values())

    def _method(self, name: str) -> "Method":
        from recourse_book.methods import METHODS, as_method

        require_choice("method", name, [*METHODS, *self.code, "module:name"])
        with self.code[name].loaded() if name in self.code else nullcontext(name) as method:
            return as_method(method)


def read_grid(path: str | os.PathLike[str]) -> Grid:
    """Read GRID.yml. The path of a table in it is relative to the file."""
    return Grid(read_yaml(Path(path)), Path(path).parent)


def _is_import_path(name: Any) -> bool:
    return isinstance(name, str) and any(mark in name for mark in ":./")


def _as_list(axis: str, values: Any) -> list[Any]:
    values = list(values) if isinstance(values, list | tuple | range) else [values]
    if not values or any(value is None for value in values):
        raise ValueError(f"{axis} has an empty value. Give one, or leave {axis} out.")
    return values


def _checked(axis: str, values: list[Any]) -> list[Any]:
    if axis == "dataset":
        return values
    checked = {}
    for value in values:
        if axis in ("distance_weight", "learning_rate"):
            require_number(axis, value, allow_low=axis == "distance_weight")
            value = float(value)
        elif axis == "cutoff":
            require_number(axis, value, high=1)
        elif axis == "setting":
            require_choice(axis, value, ("paper", "realistic"))
        elif axis == "start":
            require_choice(axis, value, ("random", "applicant"))
        elif axis in ("method", "model"):
            value = str(value)
        elif axis not in AXES:
            if not isinstance(value, str | int | float):
                raise ValueError(f"{axis} must be numbers or words, not {value!r}.")
        elif axis == "seed":
            require_seed(value)
            value = int(value)
        elif axis != "size" or value not in ("random", "none"):
            name = "size, unless it is 'random' or 'none'," if axis == "size" else axis
            require_count(name, value, most=ANY_NUMBER if axis == "n_users" else MOST)
            value = int(value)
        if value in checked:
            raise ValueError(f"{axis} has the value {value!r} twice. Give it once.")
        checked[value] = value
    return list(checked)


def _source(
    entry: Any, folder: Path, axes: Mapping[str, Any], for_all: Mapping[str, Any]
) -> Source:
    if isinstance(entry, Source):
        return entry
    example = "{path: loans.csv, target: status, favourable: approved}"
    own = dict(entry) if isinstance(entry, Mapping) else {}
    for key in ("cutoff", *for_all):
        if key in own and key in axes:
            raise ValueError(f"Both the grid and one of its tables have {key}. Keep one.")
    own |= for_all
    if own.get("constraints") and "realistic" not in _as_list("setting", axes.get("setting", "")):
        raise ValueError(
            "The paper's setting ignores constraints. Add `setting: realistic` to the grid."
        )
    code: dict[str, Code] = {}
    if own.get("constraints"):
        own["constraints"] = _read_constraints(own["constraints"], folder, code)
    if not isinstance(entry, Mapping):
        if isinstance(entry, str) and Path(entry).suffix:
            raise ValueError(f"Give your own table with its target, like this: dataset: {example}")
        require_choice("dataset", entry, NAMED_DATASETS)
        return Source(Settings(dataset=entry, **own), code=code)
    for key in own:
        require_choice("key of a table", key, TABLE_KEYS)
    for key in ("path", "target", "favourable"):
        if own.get(key) in (None, ""):
            raise ValueError(f"A table in the grid has no {key}. Write it like this: {example}")
    if own.get("cutoff") is not None:
        require_number("cutoff", own["cutoff"], high=1)
    for key in filter(own.get, ("path", "test")):
        own[key] = (folder / Path(str(own[key])).expanduser()).absolute()
    path = own.pop("path")
    name = str(own.pop("name", path.name))
    return Source(Settings(dataset=path, **own), name, code)


def _read_constraints(given: object, folder: Path, code: dict[str, Code]) -> object:
    """The constraints. Their actions' code is added to `code`, so that it can travel."""
    from recourse_book.data.constraints import as_constraints  # it loads pandas

    def load(path: str) -> object:
        code[path] = read_code(path, folder)
        with code[path].loaded() as value:
            return value

    return as_constraints(given, load)
