"""Ratings whose judges have the standing that they have today."""

from msgspec.structs import replace

from sixfold.analysis.rates import judges_now, summaries_now
from sixfold.ratings import Ratings
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def ratings_today(workspace: Workspace, ratings: Ratings) -> Ratings:
    return Ratings(*(run_today(workspace, p) if isinstance(p, Run) else p for p in ratings.parts))


def run_today(workspace: Workspace, run: Run) -> Run:
    """A run stores the standing that its judges had when they graded it."""
    dimensions = summaries_now(run, judges_now(workspace, run))
    return run.with_summary(replace(run.summary, dimensions=dimensions))
