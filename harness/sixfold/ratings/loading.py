"""From what a user names to `Ratings`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.paths import path_text
from sixfold.core.rating import OVERALL, Rating, Source
from sixfold.ratings.ratings import Ratings, Table
from sixfold.ratings.table import read_ratings
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

Rated = str | os.PathLike[str] | Run | Iterable[Rating]
"""A table's path, a run or its name, or rows."""


class TableOptions(NamedTuple):
    """How to read a ratings table. Each mirrors a flag."""

    source: Source | None = None
    """Who gave the ratings whose rows do not say."""
    pass_at: float | None = None
    """Scores of this or more pass."""
    fail_at: float | None = None
    """Scores of this or more fail."""
    columns: Sequence[str] | None = None
    """The columns that hold labels, in a wide table that has others like them."""


def load(
    workspace: Workspace,
    *sources: Rated,
    dimensions: Sequence[str] = (),
    table: TableOptions | None = None,
    scores: bool = False,
    named_by_file: bool = False,
    several_raters: bool = False,
) -> Ratings:
    """Find the runs and read the tables. Nothing is left out.

    Args:
        workspace: Where the runs and the rubrics are.
        sources: Tables, runs or their names, or lists of `Rating`s. A `Path` is always a table.
        dimensions: Those asked for. If it is one, a table that names none is about that one.
        table: How to read the tables.
        scores: Accept labels that are not verdicts or sides, such as scores and categories.
        named_by_file: A table that names no rater is by one called after the file.
        several_raters: In a table with no `rater` column, `label` may be one rater among others.

    Raises:
        InputError: There is no source, or one cannot be found or read.
    """
    if not sources:
        raise InputError("Name a ratings table or a run.")
    found = [_find(workspace, source) for source in sources]
    paths = [one for one in found if isinstance(one, Path)]
    known = {OVERALL, *dimensions, *workspace.rubric_paths()}

    def read(path: Path) -> Table:
        rows = read_ratings(
            path,
            **(table or TableOptions())._asdict(),
            dimensions=known,
            rater=path_text(_short_name(path, paths)) if named_by_file else "unnamed",
            several_raters=several_raters,
            verdicts_only=not scores,
        )
        return Table(path_text(path), rows)

    parts = (read(one) if isinstance(one, Path) else one for one in found)
    return Ratings(*(_about(part, dimensions) for part in parts))


def _find(workspace: Workspace, given: Rated) -> Path | Run | Table:
    if isinstance(given, Path):
        return given
    if isinstance(given, str | os.PathLike | Run):
        return workspace.resolve(given)
    rows = list(given)
    if not all(isinstance(row, Rating) for row in rows):
        raise InputError("Give each table or run as an argument of its own, or pass Ratings.")
    return Table("ratings", rows)


def _short_name(path: Path, paths: Sequence[Path]) -> str:
    stem = path.name.partition(".")[0]
    return stem if sum(other.name.partition(".")[0] == stem for other in paths) == 1 else str(path)


def _about(part: Run | Table, dimensions: Sequence[str]) -> Run | Table:
    if isinstance(part, Run) or len(dimensions) != 1 or any(row.dimension for row in part.rows):
        return part
    return Table(part.name, [replace(row, dimension=dimensions[0]) for row in part.rows])
