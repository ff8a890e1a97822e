"""`agree`: how well raters agree with each other, and with the truth."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from sixfold.analysis.agreement import Agreement, measure_agreement
from sixfold.analysis.rule_agreement import rule_agreement
from sixfold.api.options import as_names
from sixfold.api.rated import load_raters
from sixfold.core.errors import InputError
from sixfold.core.rating import Source
from sixfold.ratings import Rated, TableOptions
from sixfold.readers.labels import parse_label
from sixfold.stats.reliability import Level
from sixfold.workspace.workspace import Workspace


def agree(
    *sources: Rated,
    truth: str | Sequence[str] | None = None,
    dimensions: str | Sequence[str] | None = None,
    level: Level | None = None,
    order: Sequence[str] | None = None,
    source: Source | None = None,
    pass_at: float | None = None,
    fail_at: float | None = None,
    columns: Sequence[str] | None = None,
    workspace: str | Path | None = None,
) -> Agreement:
    """Measure agreement among raters, and hold each against the truth. No model is called.

    Args:
        sources: Ratings tables, runs or their names, or lists of `Rating`s. Items join by name.
        truth: The raters whose labels are taken as true: names, globs, or `human` for all people.
        dimensions: Only these. Ratings that name no dimension are taken to be of the only one.
        level: Which alpha leads: `nominal`, `ordinal` or `interval`.
        order: Labels that are words, from lowest to highest.
        source: Who gave the ratings whose rows do not say.
        pass_at: Scores of this or more pass.
        fail_at: Scores of this or more fail.
        columns: The columns that hold labels, in a wide table that has others like them.
        workspace: Where the floors and runs are. By default the nearest.

    Raises:
        InputError: A source cannot be read, or there is nothing to compare.
    """
    if level is not None and level not in get_args(Level):
        raise InputError(f"--level is {level!r}; use nominal, ordinal or interval.")
    found = Workspace.find(workspace)
    wanted = as_names(dimensions)
    ratings = load_raters(found, sources, wanted, TableOptions(source, pass_at, fail_at, columns))
    result = measure_agreement(
        ratings,
        found.config.floors_for,
        dimensions=wanted,
        truth=as_names(truth),
        level=level,
        order=[parsed[0] for label in order or () if (parsed := parse_label(label))],
    )
    result.rules = rule_agreement(found, ratings, wanted, as_names(truth))
    return result
