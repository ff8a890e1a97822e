"""`audit`: look for a rule that raters share and the truth does not."""

from collections.abc import Sequence
from pathlib import Path

from sixfold.analysis.audit.result import Audit, audit_ratings
from sixfold.analysis.audit.stored import stored_subjects
from sixfold.api.options import as_names
from sixfold.api.rated import load_raters
from sixfold.core.errors import InputError
from sixfold.core.rating import Source
from sixfold.ratings import Rated, TableOptions
from sixfold.trust.development import rating_development_test
from sixfold.workspace.workspace import Workspace


def audit(
    *sources: Rated,
    truth: str | Sequence[str],
    dimensions: str | Sequence[str] | None = None,
    sample: int = 25,
    seed: int = 0,
    source: Source | None = None,
    pass_at: float | None = None,
    fail_at: float | None = None,
    columns: Sequence[str] | None = None,
    workspace: str | Path | None = None,
) -> Audit:
    """Find where raters' disagreements with the truth pile up. No model is called.

    Args:
        sources: Ratings tables, runs or their names, or lists of `Rating`s. Items join by name.
        truth: The raters whose labels are the reference: names, globs, or `human` for all people.
        dimensions: Only these.
        sample: How many random items to give for reading.
        seed: Chooses them.
        source: Who gave the ratings whose rows do not say.
        pass_at: Scores of this or more pass.
        fail_at: Scores of this or more fail.
        columns: The columns that hold labels, in a wide table that has others like them.
        workspace: Where the runs are. By default the nearest.
    """
    if sample < 0:
        raise InputError(f"--sample must be 0 or more, not {sample}.")
    found = Workspace.find(workspace)
    wanted = as_names(dimensions)
    ratings = load_raters(found, sources, wanted, TableOptions(source, pass_at, fail_at, columns))
    rows = ratings.on(wanted)
    return audit_ratings(
        ratings,
        stored_subjects(found, ratings, rows, as_names(truth)),
        truth=as_names(truth),
        dimensions=wanted,
        is_tuned_on=rating_development_test(found, ratings, rows),
        sample=sample,
        seed=seed,
    )
