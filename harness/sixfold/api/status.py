"""`status`: each judge's standing."""

from typing import Unpack

from sixfold.analysis.alarm import without_silent_alarms
from sixfold.api.job import Job
from sixfold.api.options import JudgeOptions, takes_options
from sixfold.proof.lookup import with_proof
from sixfold.trust.retirement import warn_of_retirements
from sixfold.trust.status import (
    Status,
    calibrated_judges,
    doubted_on_latest_run,
    judge_status,
    panel_status,
    rungs,
)


@takes_options
def status(**options: Unpack[JudgeOptions]) -> Status:
    """What each dimension's judge can claim, and the price of the next step. No model is called.

    Args:
        options: `workspace`, `dimensions`, and `model` for another judge than the assigned one.
    """
    job = Job(options)
    workspace = job.workspace
    warn_of_retirements(job.judges)
    others = [
        judge_status(workspace, judge)
        for panel in job.panels
        for judge in calibrated_judges(workspace, panel.dimension)
        if judge.name not in {member.name for member in panel.judges}
    ]
    dimensions = {panel.dimension: panel_status(workspace, panel.judges) for panel in job.panels}
    claimed = without_silent_alarms(workspace, rungs(workspace, job.panels))
    ladder = [with_proof(workspace, rung) for rung in claimed]
    doubted = doubted_on_latest_run(workspace, dimensions.values())
    return Status(dimensions, others, ladder, doubted)
