"""What `calibrate` reports."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from sixfold.core.estimate import Check, Result
from sixfold.core.run import JudgeInfo, Spend, Standing
from sixfold.core.verdict import Finding, Status
from sixfold.stats.certification import Certification
from sixfold.trust.advice import is_assigned
from sixfold.trust.calibration import CalibrationAttempt
from sixfold.trust.samples import Verdicts
from sixfold.trust.standing import weakest_member
from sixfold.trust.successor import Succession


class Disagreement(Struct, frozen=True):
    """An item of the development split on which the judge and the label differ."""

    item: str
    label: str
    verdict: Status
    explanation: str
    findings: tuple[Finding, ...]
    note: str | None
    """What the rater wrote."""


class JudgeCalibration(Certification, frozen=True, kw_only=True):
    """A judge's figures. `result` and `reason` are of its agreement alone."""

    standing: Standing
    judge: JudgeInfo
    is_short: bool
    """The labels were too few for any judge to pass, so adding more spends no attempt."""
    split: Literal["certifying", "development"]
    """Where the figures come from."""
    sources: tuple[str, ...]
    tasks: int
    """How many tasks those labels are on. The trials of one count as one piece of evidence."""
    is_assigned: bool
    """Whether `grade` uses this judge without being told to."""
    is_fail_rate_supposed: bool
    """Neither the user nor the labels' strata gave `production_fail_rate`."""
    raters_alpha: float | None
    """How well the raters agree with each other, which is the ceiling for a judge."""
    bias: dict[str, Check]
    development_labels: int
    unread_labels: int
    """Development labels that nobody has seen beside a verdict, and that could still certify."""
    disagreements: list[Disagreement]
    succession: Succession | None = None
    members: list["JudgeCalibration"] = []
    """For a panel, every member. The figures above are those of its least trusted one."""


class Calibration(Spend, kw_only=True):
    """This is what `calibrate --json` prints."""

    result: Result
    """A pass if every judge is certified; a fail if one is refused."""
    dimensions: dict[str, JudgeCalibration]
    probes: str | None
    """The table of the bias tests' verdicts, if any were run."""


def judge_report(
    attempt: CalibrationAttempt, judge: JudgeInfo, verdicts: Verdicts, succession: Succession | None
) -> JudgeCalibration:
    """One judge's part. `judge` has its standing."""
    shown = attempt.split.development if attempt.shows_development else []
    judged = ((item, verdicts[attempt.judge, item.transcript.id]) for item in shown)
    return JudgeCalibration(
        **asdict(attempt.figures),
        standing=judge.standing,
        judge=judge,
        is_short=attempt.is_short,
        split="development" if attempt.inputs.development_only else "certifying",
        sources=attempt.sources,
        tasks=len({item.task for item in attempt.measured}),
        is_assigned=attempt.judge.is_exact or is_assigned(attempt.workspace, judge),
        is_fail_rate_supposed=attempt.is_fail_rate_supposed,
        raters_alpha=attempt.raters_alpha,
        bias=attempt.record.bias if attempt.record.describes(judge) else {},
        development_labels=len(attempt.split.development),
        unread_labels=0 if shown else len(attempt.split.movable),
        disagreements=[
            Disagreement(
                item.transcript.id,
                item.label.label,
                verdict.status,
                verdict.explanation,
                verdict.findings,
                item.label.note,
            )
            for item, verdict in judged
            if verdict.status not in (item.label.label, "not_applicable")
        ],
        succession=succession,
    )


def panel_report(members: list[JudgeCalibration]) -> JudgeCalibration:
    report = weakest_member(members)
    return replace(report, members=members) if len(members) > 1 else report
