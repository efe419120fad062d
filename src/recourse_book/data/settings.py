"""The parameters that every tabular chapter shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from recourse_book.util.validation import ANY_NUMBER, require_count, require_seed

NAMED_DATASETS = ("auto", "heloc", "german")
NAMED_MODELS = ("network", "logistic", "forest", "boosted", "monotone")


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
    cutoff: float | None = None
    read_options: dict[str, Any] = field(default_factory=dict)
    test: Any = ""
    plain_names: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_seed(self.seed)
        require_count("n_users", self.n_users, most=ANY_NUMBER)

    @classmethod
    def among(cls, parameters: Mapping[str, Any]) -> Self:
        """Pick the shared parameters out of a notebook's."""
        return cls(**{f.name: parameters[f.name] for f in fields(cls) if f.name in parameters})
