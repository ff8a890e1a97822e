"""The standing that a stored run's judges have today."""

from collections.abc import Sequence

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.run import DimensionSummary, Item, JudgeInfo, changed_parts
from sixfold.ratings import Ratings
from sixfold.reporting.reasons import standing as reasons
from sixfold.trust.standing import judged_by, with_standing
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def judges_now(workspace: Workspace, run: Run, items: Sequence[Item] = ()) -> list[JudgeInfo]:
    """A run's judges with their standing today. Give its `items` if they are already in memory."""
    judges = with_standing(workspace, run.judges, items or run)
    return [_unless_edited(workspace, judge) for judge in judges]


def summaries_now(
    run: Run, judges: Sequence[JudgeInfo], dimensions: Sequence[str] = ()
) -> dict[str, DimensionSummary]:
    """The totals of these dimensions, by default of all, with the judges from `judges_now`."""
    return judged_by({name: run.dimensions[name] for name in dimensions or run.dimensions}, judges)


def ratings_today(workspace: Workspace, ratings: Ratings) -> Ratings:
    return Ratings(*(run_today(workspace, p) if isinstance(p, Run) else p for p in ratings.parts))


def run_today(workspace: Workspace, run: Run) -> Run:
    """A run stores the standing that its judges had when they graded it."""
    dimensions = summaries_now(run, judges_now(workspace, run))
    return run.with_summary(replace(run.summary, dimensions=dimensions))


def _unless_edited(workspace: Workspace, judge: JudgeInfo) -> JudgeInfo:
    if judge.standing != "certified":
        return judge
    try:
        (panel,) = workspace.panels(dimensions=[judge.dimension], models=[judge.name])
    except InputError as error:
        return replace(judge, standing="stale", reason=reasons.no_longer_set_up(error))
    (present,) = panel.judges
    if present.fingerprint == judge.fingerprint:
        return judge
    parts = changed_parts(judge.parts, present.parts)
    return replace(judge, standing="stale", reason=reasons.changed_since_run(parts))
