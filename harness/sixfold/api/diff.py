"""`diff`: what changed between two runs."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from sixfold.analysis.diff import Diff, diff_items
from sixfold.analysis.diff_unpaired import diff_samples
from sixfold.analysis.modes.placed import modes_of
from sixfold.api.options import as_names
from sixfold.api.rated import RunOrTable, load_verdicts
from sixfold.core.errors import InputError
from sixfold.ratings import TableOptions
from sixfold.reporting.gaps import gap_sentences
from sixfold.workspace.runs import stored_runs
from sixfold.workspace.workspace import Workspace


def diff(
    before: RunOrTable = "previous",
    after: RunOrTable = "latest",
    *,
    unpaired: bool = False,
    dimensions: str | Sequence[str] | None = None,
    pass_at: float | None = None,
    fail_at: float | None = None,
    columns: Sequence[str] | None = None,
    workspace: str | Path | None = None,
) -> Diff:
    """Find the items newly failing and newly passing, with a paired test. No model is called.

    Args:
        before: A run, its name, or a ratings table.
        after: Another.
        unpaired: Compare them as two samples of live traffic, and not task by task.
        dimensions: Only these. A table that names no dimension is taken to be of the only one.
        pass_at: In a table, scores of this or more pass.
        fail_at: In a table, scores of this or more fail.
        columns: The columns that hold labels, in a wide table that has others like them.
        workspace: By default the nearest.

    Raises:
        InputError: A side cannot be read, or the two have nothing in common.
    """
    found = Workspace.find(workspace)
    if before == "previous" and len(list(islice(stored_runs(found.runs_folder), 2))) == 1:
        raise InputError("There is only one run. Grade the other version, then diff again.")
    wanted, table = as_names(dimensions), TableOptions(None, pass_at, fail_at, columns)
    old, new = (load_verdicts(found, side, wanted, table) for side in (before, after))
    for side in (old, new):
        if not side.items:
            raise InputError(" ".join([f"{side.name} has no items.", *gap_sentences(side.gaps)]))
    modes = modes_of(found, old), modes_of(found, new)
    result = (diff_samples if unpaired else diff_items)(old, new, wanted, modes)
    result.warnings[:0] = gap_sentences([*old.gaps, *new.gaps])
    return result
