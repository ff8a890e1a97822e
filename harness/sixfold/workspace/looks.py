"""A look with `--limit` at logs that were graded in full must not stand in for that run."""

import logging
from pathlib import Path

from sixfold.core.run import judge_changes
from sixfold.workspace.run_lookup import latest_whole_run
from sixfold.workspace.runs import Run, stored_runs

_log = logging.getLogger(__name__)


def fuller_run(folder: Path, run: Run) -> Run | None:
    """If `run` was limited, the latest whole run in which the same judges graded its items."""
    if run.summary.limit is None:
        return None
    for other in stored_runs(folder):
        summary = other.summary
        if (
            summary.is_whole_grade
            and summary.complete
            and summary.inputs == run.summary.inputs
            and all(
                name in other.dimensions
                and not judge_changes(other.dimensions[name].judges, totals.judges)
                for name, totals in run.dimensions.items()
            )
            and {item.content_hash for item in run} <= {item.content_hash for item in other}
        ):
            return other
    return None


def in_full(folder: Path, latest: Run) -> Run:
    """The run that is meant where labels are concerned and none is named."""
    is_contest = latest.summary.command == "compare"
    if is_contest and any(run.summary.is_whole_grade for run in stored_runs(folder)):
        whole = latest_whole_run(folder)
        _log.info("Reading run %s, as the later run %s is from `compare`.", whole.id, latest.id)
        return whole
    if (full := fuller_run(folder, latest)) is None:
        return latest
    _log.info("Reading run %s, as the later run %s has only part of it.", full.id, latest.id)
    return full
