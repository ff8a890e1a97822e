"""`failures`: why a run's items fail."""

from collections.abc import Sequence
from pathlib import Path

from sixfold.analysis.taxonomy import Failures
from sixfold.analysis.trend import failures_of
from sixfold.api.rated import RunOrTable, as_names, load_verdicts
from sixfold.core.errors import InputError
from sixfold.ratings import TableOptions
from sixfold.reporting.gaps import gap_sentences
from sixfold.workspace.workspace import Workspace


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
        dimensions: Only these. A table that names no dimension is taken to be of the only one.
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
    found = Workspace.find(workspace)
    wanted = as_names(dimensions)
    ratings = load_verdicts(found, run, wanted, TableOptions(None, pass_at, fail_at, columns))
    result = failures_of(found, ratings, wanted, by=by, examples=examples)
    result.warnings = gap_sentences(ratings.gaps)
    return result
