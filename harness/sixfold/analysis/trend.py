"""A run's failures beside those of the runs before it."""

from collections.abc import Sequence
from itertools import dropwhile, islice

from sixfold.analysis.taxonomy import Failures, PastRun, classify
from sixfold.core.run import DimensionSummary, RunSummary, judge_changes
from sixfold.ratings import Ratings
from sixfold.workspace.runs import stored_runs
from sixfold.workspace.workspace import Workspace

_RUNS_IN_TREND = 6


def failures_of(
    workspace: Workspace,
    ratings: Ratings,
    dimensions: Sequence[str] = (),
    *,
    by: str | None = None,
    examples: int = 3,
) -> Failures:
    """`classify` one run or table, and give a run its trend."""
    failures = classify(ratings, dimensions, by=by, examples=examples)
    if ratings.runs:
        _add_trend(failures, _runs_up_to(workspace, ratings.runs[0].id))
    return failures


def _runs_up_to(workspace: Workspace, run: str) -> list[RunSummary]:
    """The last few whole runs before this one, oldest first, and then this one."""
    summaries = (stored.summary for stored in stored_runs(workspace.runs_folder))
    since = dropwhile(lambda summary: summary.run != run, summaries)
    whole = (one for one in since if one.run == run or (one.complete and one.is_whole_grade))
    return list(islice(whole, _RUNS_IN_TREND))[::-1]


def _add_trend(failures: Failures, runs: Sequence[RunSummary]) -> None:
    """Fill in each category's rate in these runs, of which the last is the one under study."""
    for run in runs:
        other_judges = []
        for name, dimension in failures.dimensions.items():
            then = run.dimensions.get(name, DimensionSummary())
            if judge_changes(then.judges, dimension.judges):
                other_judges.append(name)
            for category, details in dimension.details.items():
                count = then.categories.get(category, 0)
                details.trend.append(count / then.applicable if then.applicable else None)
        failures.history.append(PastRun(run.run, run.created, run.items, run.inputs, other_judges))
