"""Each judge's standing, with the headline figures of its record."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.estimate import Check
from sixfold.core.policy import policy_hash
from sixfold.core.run import JudgeInfo, Standing
from sixfold.judging.built_in import BUILT_IN
from sixfold.judging.judge import Judge, Panel
from sixfold.readers.policy import read_policy
from sixfold.trust.ladder import Ladder, Rung
from sixfold.trust.retirement import retires_on
from sixfold.trust.standing import lapses_on, under_policy, weakest_member, with_standing
from sixfold.workspace.records import Event, RecordedAgreement
from sixfold.workspace.workspace import Workspace


class JudgeStatus(Struct, frozen=True, kw_only=True):
    """A judge today. The figures are its record's, which a stale judge has outgrown."""

    standing: Standing
    reason: str
    judge: JudgeInfo
    agreement: RecordedAgreement | None = None
    bias: dict[str, Check] = {}
    renewed: date | None = None
    lapses: date | None = None
    retires: date | None = None
    """When the provider withdraws its model."""
    history: tuple[Event, ...] = ()
    members: list["JudgeStatus"] = []
    """For a panel, every member. The rest is that of its least trusted one."""


class Status(Struct, frozen=True):
    """This is what `status --json` prints."""

    dimensions: dict[str, JudgeStatus]
    others: list[JudgeStatus]
    """Judges that have a record and are not assigned."""
    ladder: list[Rung]
    """What the judges of recent runs can claim, the latest first; then the other assigned ones."""
    on_latest_run: list[JudgeInfo] = []
    """Judges that are certified, but not for the items of the run that `gate` would read."""


def judge_status(workspace: Workspace, judge: Judge) -> JudgeStatus:
    info = judge.info
    if policy := workspace.config.policy_path(workspace.root):
        info = under_policy(workspace, info, [policy_hash(*read_policy(policy))])
    (info,) = with_standing(workspace, [info])
    status = JudgeStatus(
        standing=info.standing, reason=info.reason, judge=info, retires=retires_on(judge)
    )
    if (record := workspace.records.load(judge.name, judge.dimension)) is None:
        return status
    return replace(
        status,
        agreement=record.agreement,
        bias=record.bias,
        renewed=record.renewed,
        lapses=lapses_on(workspace, record),
        history=record.history,
    )


def panel_status(workspace: Workspace, judges: Sequence[Judge]) -> JudgeStatus:
    members = [judge_status(workspace, judge) for judge in judges]
    status = weakest_member(members)
    return replace(status, members=members) if len(members) > 1 else status


def rungs(workspace: Workspace, assigned: Sequence[Panel]) -> list[Rung]:
    """The judges that recent runs used, as they are today, and the assigned ones."""
    ladder, panels = Ladder(workspace), {}
    own = {(p.dimension, *(judge.name for judge in p.judges)): p.judges for p in assigned}
    dimensions = {panel.dimension for panel in assigned}
    for run in ladder.runs:
        for name in filter(dimensions.__contains__, run.dimensions):
            key = (name, *(judge.name for judge in run.dimensions[name].judges))
            if key not in panels:
                with suppress(InputError):  # It is no longer set up.
                    panels[key] = own.get(key) or tuple(workspace.judge(j, name) for j in key[1:])
    members = (panels | own).values()
    return [ladder.rung([judge_status(workspace, j).judge for j in judges]) for judges in members]


def doubted_on_latest_run(workspace: Workspace, statuses: Iterable[JudgeStatus]) -> list[JudgeInfo]:
    """Those of these certified judges that `gate` would not accept."""
    members = (member for status in statuses for member in status.members or [status])
    certified = {member.judge.fingerprint for member in members if member.standing == "certified"}
    if not certified:
        return []
    try:
        run = workspace.run(whole=True)
    except InputError:
        return []
    judges = with_standing(workspace, [j for j in run.judges if j.fingerprint in certified], run)
    return [judge for judge in judges if judge.standing != "certified"]


def calibrated_judges(workspace: Workspace, dimension: str) -> list[Judge]:
    """Every judge with evidence on this dimension, whether it is assigned or not."""
    set_up = {*BUILT_IN, *workspace.models.names()}
    records = workspace.records.of_dimension(dimension)
    names = [r.judge for r in records if r.judge in set_up and (r.agreement or r.bias)]
    judges = (workspace.judge(name, dimension) for name in names)
    return [judge for judge in judges if judge.name in names]
