"""`status`: each judge's standing."""

from typing import Unpack

from msgspec.structs import replace

from sixfold.api.job import Job
from sixfold.api.options import JudgeOptions, takes_options
from sixfold.core.estimate import Estimate
from sixfold.proof.lookup import proof_of
from sixfold.trust.ladder import Rung
from sixfold.trust.retirement import warn_of_retirements
from sixfold.trust.status import (
    Status,
    calibrated_judges,
    doubted_on_latest_run,
    judge_status,
    panel_status,
    rungs,
)
from sixfold.workspace.workspace import Workspace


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
    ladder = [_with_proof(workspace, rung) for rung in rungs(workspace, job.panels)]
    doubted = doubted_on_latest_run(workspace, dimensions.values())
    return Status(dimensions, others, ladder, doubted)


def _with_proof(workspace: Workspace, rung: Rung) -> Rung:
    """A run proven as a whole has at least that rate on each dimension that always applies."""
    if rung.run is None or rung.step in ("certified", "exact"):
        return rung
    run = workspace.run(rung.run)
    if proof := proof_of(workspace, run, rung.dimension):
        rate = proof.pass_rate
    elif not run.dimensions[rung.dimension].not_applicable and (proof := proof_of(workspace, run)):
        rate = Estimate(None, proof.pass_rate.low, 1.0)
    else:
        return rung
    if not rate.low:
        return rung
    is_next = rung.step == "alarm"
    return replace(
        rung,
        step="proven" if is_next else rung.step,
        proven=rate,
        next=None if is_next else rung.next,
    )
