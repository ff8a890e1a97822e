"""`failures`: why a run's items fail."""

import os
from collections.abc import Sequence
from pathlib import Path

from sixfold.analysis.graded import Graded, failures_of, graded_run, graded_table
from sixfold.analysis.taxonomy import Failures
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL
from sixfold.ratings.table import read_ratings
from sixfold.workspace.runs import Run, find_run_or_file
from sixfold.workspace.workspace import Workspace

RunOrTable = str | os.PathLike[str] | Run


def failures(
    run: RunOrTable | None = None,
    *,
    dimensions: str | Sequence[str] | None = None,
    by: str | None = None,
    examples: int = 2,
    pass_at: float | None = None,
    fail_at: float | None = None,
    columns: Sequence[str] | None = None,
    workspace: str | Path | None = None,
) -> Failures:
    """Sort failures by dimension and category, with examples. No model is called.

    Args:
        run: A run or its name, by default the latest; or a ratings table, whose `category` and
            `note` columns say why an item failed.
        dimensions: Only these.
        by: Also count by `author`, `task`, `dataset`, a tag's name, or `tag` for every tag.
        examples: How many for each category.
        pass_at: In a table, scores of this or more pass.
        fail_at: In a table, scores of this or more fail.
        columns: The columns that hold labels, in a wide table that has others like them.
        workspace: By default the nearest.

    Raises:
        InputError: There is no such run, table, dimension or tag.
    """
    if examples < 0:
        raise InputError(f"--examples must be 0 or more, not {examples}.")
    home = Workspace.find(workspace)
    graded = load_graded(home, run, pass_at, fail_at, columns)
    return failures_of(home, graded, dimensions, by=by, examples=examples)


def load_graded(
    home: Workspace,
    given: RunOrTable | None,
    pass_at: float | None,
    fail_at: float | None,
    columns: Sequence[str] | None,
) -> Graded:
    """The verdicts of a run or of a ratings table."""
    found = find_run_or_file(home.runs_folder, "latest" if given is None else given)
    if isinstance(found, Run):
        return graded_run(home, found)
    try:
        ratings = read_ratings(
            found,
            pass_at=pass_at,
            fail_at=fail_at,
            columns=columns or (),
            dimensions={path.stem for path in home.rubrics_folder.glob("*.y*ml")} | {OVERALL},
            verdicts_only=True,
        )
    except InputError as error:
        if not found.exists():
            raise
        hint = f"If it holds transcripts, run `sixfold grade {found}` first, and name that run."
        raise InputError(f"{error}\n{hint}") from error
    return graded_table(found, ratings)
