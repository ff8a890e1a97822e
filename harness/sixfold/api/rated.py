"""Gathering ratings from tables, runs and lists, for the commands that compare raters."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating, Source
from sixfold.ratings.runs import run_ratings
from sixfold.ratings.table import read_ratings
from sixfold.workspace.runs import Run, find_run_or_file
from sixfold.workspace.workspace import Workspace

Rated = str | os.PathLike[str] | Run | Iterable[Rating]


class TableOptions(TypedDict, total=False):
    """How to read a ratings table. Each mirrors a flag."""

    source: Source | None
    """Who gave the ratings whose rows do not say."""
    pass_at: float | None
    """Scores of this or more pass."""
    fail_at: float | None
    """Scores of this or more fail."""
    columns: Sequence[str] | None
    """The columns that hold labels, in a wide table that has others like them."""


class Gathered(Struct, frozen=True):
    ratings: list[Rating]
    runs: list[Run]
    run_raters: set[str]
    """The names under which the runs' judges and panels rate."""


def gather_ratings(
    home: Workspace,
    sources: Sequence[Rated],
    dimensions: str | Sequence[str] | None,
    **table: Unpack[TableOptions],
) -> Gathered:
    """Every rating in the sources, of these dimensions only if any are named."""
    if not sources:
        raise InputError("Name a ratings table or a run.")
    dimensions = [dimensions] if isinstance(dimensions, str) else dimensions or ()
    found = [_find(home, given) for given in sources]
    runs = [one for one in found if isinstance(one, Run)]
    tables = [one for one in found if isinstance(one, Path)]
    known = {path.stem for path in home.rubrics_folder.glob("*.y*ml")} | {OVERALL, *dimensions}

    ratings: list[Rating] = []
    run_raters: set[str] = set()
    for one in found:
        if isinstance(one, Run):
            own = list(run_ratings(one))
            if len(runs) > 1:
                own = [replace(rating, rater=f"{rating.rater}@{one.id}") for rating in own]
            run_raters |= {rating.rater for rating in own}
        else:
            own = (
                one
                if isinstance(one, list)
                else read_ratings(
                    one,
                    dimensions=known,
                    rater=_table_name(one, tables),
                    several_raters=len(found) == 1,
                    **table,
                )
            )
            if len(dimensions) == 1 and not any(rating.dimension for rating in own):
                own = [replace(rating, dimension=dimensions[0]) for rating in own]
        ratings += own
    return Gathered(_only(ratings, dimensions) if dimensions else ratings, runs, run_raters)


def _find(home: Workspace, given: Rated) -> Path | Run | list[Rating]:
    if isinstance(given, str | os.PathLike | Run):
        return find_run_or_file(home.runs_folder, given)
    ratings = list(given)
    if not all(isinstance(rating, Rating) for rating in ratings):
        raise InputError("Give each table or run as an argument of its own, or pass Ratings.")
    return ratings


def _table_name(path: Path, tables: Sequence[Path]) -> str:
    """What a table's rater is called when it names none."""
    stem = path.name.partition(".")[0]
    return stem if sum(other.name.partition(".")[0] == stem for other in tables) == 1 else str(path)


def _only(ratings: list[Rating], dimensions: Sequence[str]) -> list[Rating]:
    present = {rating.dimension or OVERALL for rating in ratings}
    if missing := [name for name in dimensions if name not in present]:
        raise InputError(
            f"No rating is of the dimension {missing[0]!r}. "
            f"There are: {', '.join(sorted(present))}."
        )
    return [rating for rating in ratings if (rating.dimension or OVERALL) in dimensions]
