"""The table of methods. A new method is one file, and one line here."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args, get_origin

from recourse_book.methods.dice import dice
from recourse_book.methods.exact import exact
from recourse_book.methods.grace import grace
from recourse_book.methods.growing_spheres import growing_spheres
from recourse_book.methods.nice import nice
from recourse_book.methods.ordered import ordered
from recourse_book.methods.robust import probe, roar
from recourse_book.methods.sampling import sampling
from recourse_book.methods.wachter import staged, wachter
from recourse_book.methods.wachter_original import wachter_original
from recourse_book.problem import Candidates
from recourse_book.util.validation import require_choice


@dataclass(frozen=True)
class Method:
    """A search, and what `find_recourse` must know about it.

    Attributes:
        search: A function from a `Problem` and keyword-only options to `Candidates`.
        needs: What it asks of the model: `predictions`, a `gradient`, or its `weights`.
        within_order: Whether only the features in the order may move.
        changes_categories: Whether it can change an unordered category.
        pads: Whether it may move a feature only to keep the order.
        width: The option that says how many moves an applicant has at once, if there is one. The
            more there are, the fewer applicants share a batch.
        personal: Whether an applicant's advice is the same in any company. Only then may
            `n_jobs` share the work out.
        rounding: The share of the cost that round amounts may add. The default is too small to
            spoil a proof, or a comparison with a published method.
        gives_leeway: Whether it can keep to `leeway`.
        refuses: What it cannot honour, such as `cost` or `max_changes`.
    """

    search: Callable[..., Candidates]
    needs: Literal["predictions", "gradient", "weights"] = "gradient"
    within_order: bool = True
    changes_categories: bool = False
    pads: bool = False
    width: str | None = None
    personal: bool = False
    refuses: tuple[str, ...] = ()
    rounding: float = 2e-5
    gives_leeway: bool = False

    @property
    def name(self) -> str:
        """What a result calls it: the name of its function."""
        return getattr(self.search, "__name__", "custom")

    @property
    def defaults(self) -> dict[str, Any]:
        """The method's options, with their defaults."""
        parameters = list(inspect.signature(self.search).parameters.values())[1:]
        return {parameter.name: parameter.default for parameter in parameters}

    def check(self, options: Mapping[str, object]) -> None:
        """Raise a `ValueError` for an option that its annotation rules out."""
        parameters = inspect.signature(self.search).parameters
        for name, value in options.items():
            kind = parameters[name].annotation
            if get_origin(kind) is Literal:
                require_choice(name, value, get_args(kind))
            for require in getattr(kind, "__metadata__", ()):
                if callable(require):
                    require(name, value)


# A descent moves every feature at once, and has no way to choose a few.
_descent = partial(Method, width="trials", refuses=("max_changes",))
_ours = partial(Method, changes_categories=True, pads=True, personal=True, gives_leeway=True)
_baseline = partial(
    Method, needs="predictions", changes_categories=True, personal=True, refuses=("max_changes",)
)

METHODS = {
    "wachter": _descent(wachter, within_order=False),
    "wachter_m": _descent(wachter),
    "staged": _descent(staged),
    # Its distance is its own, and is what sets it apart.
    "wachter_original": _descent(
        wachter_original, width="restarts", refuses=("max_changes", "cost")
    ),
    "dice": _descent(dice, changes_categories=True, width="k"),
    "ordered": _ours(ordered, width="patterns", rounding=0.01),
    "exact": _ours(exact, needs="weights", refuses=("a non-linear causal model",)),
    "sampling": _ours(sampling, needs="predictions", width="samples", rounding=0.01),
    "roar": _descent(roar),
    "probe": _descent(probe),
    "growing_spheres": _baseline(growing_spheres, width="samples"),
    "nice": _baseline(nice),
    "grace": Method(grace, personal=True),
}


def as_method(given: str | Method | Callable[..., Candidates]) -> Method:
    """A method from its name, or from a bare search, of which nothing more is assumed."""
    if callable(given):
        return Method(given, needs="predictions")
    if isinstance(given, Method):
        return given
    require_choice("method", given, METHODS)
    return METHODS[given]
