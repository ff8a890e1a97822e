"""From what the user asked for to a round: the one in hand, or else a new one."""

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.labeling.label_file import LabelFile
from sixfold.labeling.rounds import (
    LabelRound,
    Purpose,
    draw_reference,
    draw_round,
    new_round,
    store_round,
    stored_rounds,
)
from sixfold.labeling.session import LabelSession
from sixfold.trust.joint import pool_hash
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_OVERLAP = 0.2


class SampleRequest(Struct, frozen=True, kw_only=True):
    """What the user said of the sample. What they left out fits any stored round."""

    purpose: Purpose
    run: Run
    is_run_named: bool
    dimensions: list[str]
    count: int | None
    overlap: float | None
    rater: str
    is_new: bool
    """Whether to draw another, even if a stored round fits."""


def round_for(
    workspace: Workspace, label_file: LabelFile, request: SampleRequest, *, keep: bool
) -> LabelRound:
    """The last round that fits the request, or a new one, which is stored if `keep` is true."""
    with label_file.locked():  # Two servers that start together must not draw two samples.
        drawn = None if request.is_new else _resumed(workspace, label_file, request)
        drawn = drawn or _drawn(workspace, label_file, request)
        if keep:
            store_round(workspace, drawn)
    return drawn


def _resumed(
    workspace: Workspace, label_file: LabelFile, request: SampleRequest
) -> LabelRound | None:
    for one in stored_rounds(workspace):
        is_of_run = request.run.id in (one.run, one.asked_of)
        if (
            one.purpose == request.purpose
            and (is_of_run or not request.is_run_named)
            and set(request.dimensions) in (set(), set(one.dimensions))
            and request.count in (None, one.count)
            and request.overlap in (None, one.overlap)
        ):
            session = LabelSession.of_round(workspace, label_file, one)
            # A later run takes over only once the sample in hand is finished.
            return one if is_of_run or session.labelled() < len(session.assignments) else None
    return None


def _drawn(workspace: Workspace, label_file: LabelFile, request: SampleRequest) -> LabelRound:
    run = request.run
    usual = 0.0 if request.purpose in ("review", "reference") else _OVERLAP
    blank = new_round(request.purpose, run.id, _dimensions(workspace, request))
    blank = replace(blank, overlap=usual if request.overlap is None else request.overlap)
    # What an earlier sample left is no fair sample of other strata, so a top-up keeps its strata.
    if request.purpose == "certify" and (first := _topped_up(workspace, run, blank)):
        run, blank = workspace.run(first.run), replace(blank, run=first.run, guides=first.guides)
    with label_file.locked() as ratings:
        if request.purpose == "reference":
            return draw_reference(run, blank, ratings, request.count, request.rater)
        return draw_round(workspace, run, blank, ratings, request.count)


def _dimensions(workspace: Workspace, request: SampleRequest) -> list[str]:
    run = request.run
    if absent := [name for name in request.dimensions if name not in run.dimensions]:
        raise InputError(f"Run {run.id} was not graded on {absent[0]}. Grade it on that first.")
    judged = [judge.dimension for judge in run.judges if not judge.is_exact]
    if request.purpose == "reference":
        samples = (r for r in stored_rounds(workspace) if (r.purpose, r.run) == ("certify", run.id))
        judged = next((list(one.dimensions) for one in samples), judged)
    dimensions = request.dimensions or [name for name in workspace.rubrics if name in judged]
    if not dimensions:
        raise InputError("Exact checks decided this run, and they need no labels. See --dimension.")
    return dimensions


def _topped_up(workspace: Workspace, run: Run, blank: LabelRound) -> LabelRound | None:
    """The last guided round on the same transcripts that covers the new one's dimensions."""
    for one in stored_rounds(workspace):
        if set(blank.dimensions) <= set(one.guides) and _pool(workspace.run(one.run)) == _pool(run):
            return one
    return None


def _pool(run: Run) -> str:
    return pool_hash(item.content_hash for item in run.items)
