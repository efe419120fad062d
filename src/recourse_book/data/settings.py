"""The parameters that every tabular chapter shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from recourse_book.util.validation import ANY_NUMBER, require_count, require_seed

PACKAGE = Path(__file__).resolve().parents[1]
# The book's own files are in the package's wheel, or else in its checkout.
BOOK_FOLDER = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parents[1]
DATA_FOLDER = BOOK_FOLDER / "data"
TITLES = {"heloc": "HELOC", "german": "German Credit", "adult": "Adult", "taiwan": "Taiwan Credit"}
NAMED_DATASETS = ("auto", *TITLES)
NAMED_MODELS = ("network", "logistic", "forest", "boosted", "monotone")
HIDDEN = (32, 16)


@dataclass(frozen=True)
class Settings:
    """One immutable record of a run. The page of parameters describes the fields."""

    dataset: Any = "auto"
    seed: int = 0
    n_users: int = 100
    target: str = ""
    favourable: Any = ""
    ignore: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    levels: dict[str, list[Any]] = field(default_factory=dict)
    constraints: dict[str, Any] = field(default_factory=dict)
    lift: Any = field(default_factory=list)
    model: Any = "network"
    hidden: list[int] = field(default_factory=lambda: list(HIDDEN))
    cutoff: float | None = None
    read_options: dict[str, Any] = field(default_factory=dict)
    test: Any = ""
    plain_names: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_seed(self.seed)
        require_count("n_users", self.n_users, most=ANY_NUMBER)
        if not isinstance(self.hidden, list | tuple):
            raise ValueError(f"hidden must be a list such as [64, 32], not {self.hidden!r}.")

    def require_network(self, models: Sequence[object]) -> None:
        """Refuse a `hidden` that would shape none of these models."""
        if tuple(self.hidden) != HIDDEN and "network" not in models:
            raise ValueError("hidden shapes only the model 'network'. Leave out hidden or model.")

    @classmethod
    def among(cls, parameters: Mapping[str, Any]) -> Self:
        """Pick the shared parameters out of a notebook's."""
        return cls(**{f.name: parameters[f.name] for f in fields(cls) if f.name in parameters})
