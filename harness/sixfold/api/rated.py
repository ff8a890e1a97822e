"""What the commands that read ratings share."""

import os
from collections.abc import Sequence
from pathlib import Path

from sixfold.analysis.standing import ratings_today
from sixfold.core.errors import InputError
from sixfold.ratings import Rated, Ratings, TableOptions, load
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

RunOrTable = str | os.PathLike[str] | Run


def load_verdicts(
    workspace: Workspace, given: RunOrTable | None, dimensions: Sequence[str], table: TableOptions
) -> Ratings:
    """One run, by default the latest, or one table of passes and fails."""
    found = workspace.resolve(given)
    try:
        ratings = load(workspace, found, dimensions=dimensions, table=table)
    except InputError as error:
        if not (isinstance(found, Path) and found.exists()):
            raise
        hint = f"If it holds transcripts, run `sixfold grade {found}` first, and name that run."
        raise InputError(f"{error}\n{hint}") from error
    return ratings_today(workspace, ratings)


def load_raters(
    workspace: Workspace, sources: Sequence[Rated], dimensions: Sequence[str], table: TableOptions
) -> Ratings:
    """Runs and tables whose raters are to be held against each other, on labels of any kind."""
    ratings = load(
        workspace,
        *sources,
        dimensions=dimensions,
        table=table,
        scores=True,
        named_by_file=True,
        several_raters=len(sources) == 1,
    )
    return ratings_today(workspace, ratings)
