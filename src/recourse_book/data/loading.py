"""From the shared parameters to a data set."""

import os
import warnings
from collections.abc import Mapping, Sized
from dataclasses import fields, replace
from pathlib import Path

from recourse_book.data.constraints import Lift, as_constraints
from recourse_book.data.dataset import Dataset
from recourse_book.data.heloc import HelocUnavailableError, load_heloc
from recourse_book.data.named import description
from recourse_book.data.settings import NAMED_DATASETS, Settings
from recourse_book.util.validation import suggest

_OF_ANY_DATA = ("dataset", "seed", "n_users", "constraints", "lift", "model", "hidden", "cutoff")
TABLE_ONLY = [field.name for field in fields(Settings) if field.name not in _OF_ANY_DATA]


def load_data(settings: Settings) -> Dataset:
    """The data set that the settings name, with their constraints added to its own."""
    named = isinstance(settings.dataset, str) and settings.dataset in NAMED_DATASETS
    # On the command line, `-p lift true` arrives as a list of one word.
    lift = settings.lift in (["true"], ["True"]) or settings.lift
    if not named:
        return _own(settings, lift)
    data = _named(settings)
    constraints = data.limits(as_constraints(settings.constraints), lift)
    constraints.validate(data.schema)
    return replace(data, constraints=constraints)


def _named(settings: Settings) -> Dataset:
    if given := [name for name in TABLE_ONLY if _is_given(settings, name)]:
        raise ValueError(
            f"The parameter {given[0]} describes your own table, but dataset is "
            f"{settings.dataset!r}. Set dataset to the table's path, or leave {given[0]} out."
        )
    if settings.dataset not in ("auto", "heloc"):
        return description(settings.dataset).load(settings.seed)
    try:
        return load_heloc(seed=settings.seed)
    except HelocUnavailableError as error:
        if settings.dataset == "heloc":
            raise
        notice = f"This run uses German Credit, because {error}"
        return replace(description("german").load(settings.seed), notices=(notice,))


def _own(settings: Settings, lift: Lift) -> Dataset:
    # The reader loads on use, as the named data sets do not need it.
    from recourse_book.data.tables.load import load_table
    from recourse_book.data.tables.notices import TableWarning
    from recourse_book.data.tables.read import ReadOptions

    source = settings.dataset
    if isinstance(source, str | os.PathLike) and not Path(source).expanduser().is_file():
        raise ValueError(
            f"The dataset {str(source)!r} is neither a file nor a named data set. "
            + ("Check the path." if Path(source).suffix else suggest(source, NAMED_DATASETS))
        )
    if not (_is_given(settings, "target") and _is_given(settings, "favourable")):
        raise ValueError(
            "Your own table needs target, its column of outcomes, and favourable, the outcome "
            "that applicants want. For example: -p target status -p favourable approved"
        )
    if not isinstance(settings.read_options, Mapping):
        raise ValueError(
            f"read_options must look like {{'decimal': ','}}, not {settings.read_options!r}."
        )
    ReadOptions.from_keywords(settings.read_options)  # so that `seed` among them is refused
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # the pages show them
        return load_table(
            source,
            target=settings.target,
            favourable=settings.favourable,
            ignore=settings.ignore,
            kinds=settings.kinds,
            levels=settings.levels,
            constraints=settings.constraints,
            lift=lift,
            seed=settings.seed,
            test=settings.test if _is_given(settings, "test") else None,
            plain_names=settings.plain_names,
            **settings.read_options,
        )


def _is_given(settings: Settings, name: str) -> bool:
    """0 and False count, since either may be the favourable value."""
    value = getattr(settings, name)
    return len(value) > 0 if isinstance(value, Sized) else value is not None
