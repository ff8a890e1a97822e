"""Findings, verdicts and judges in plain words, for each output that is made of lines of text."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sixfold.core.run import DimensionSummary, JudgeInfo, Standing
from sixfold.core.verdict import CAUSES, Finding, Verdict
from sixfold.reporting.text import one_line

STANDINGS: dict[Standing, str] = {
    "certified": "judge certified",
    "exact": "exact checks alone",
    "unproven": "judge unproven",
    "stale": "judge's evidence stale",
    "refused": "judge failed its tests",
}
"""For use beside a verdict, where a bare "refused" would read as the model declining to judge."""


def input_names(paths: Sequence[str]) -> str:
    """A run's inputs, each by its last two parts: enough to tell `v1/logs` from `v2/logs`."""
    return one_line(", ".join(str(Path(*Path(path).parts[-2:])) for path in paths), 70)


def panel_name(judges: Sequence[JudgeInfo]) -> str:
    return " + ".join(judge.name for judge in judges)


def panel_note(judges: Sequence[JudgeInfo]) -> str:
    """The limits of a dimension's judges, which every output repeats."""
    return "; ".join(dict.fromkeys(filter(None, map(judge_note, judges))))


def judge_note(judge: JudgeInfo) -> str:
    # Drift takes nothing from a judge that has no certificate to lose.
    is_at_stake = judge.drift_untested and judge.standing == "certified"
    drift = f"drift untested: {judge.drift_untested}" if is_at_stake else ""
    return "; ".join(filter(None, (judge.note, drift)))


def panel_reason(totals: DimensionSummary) -> str:
    """Why a dimension has its standing."""
    return next(judge.reason for judge in totals.judges if judge.standing == totals.standing)


def evidence(finding: Finding, limit: int = 160) -> str:
    """Such as `step 7: "I have refunded it"`; nothing if the finding gives no detail."""
    parts = [one_line(finding.note, limit)] if finding.note else []
    if finding.quote:
        missing = " (not in the transcript)" if finding.quote_found is False else ""
        parts.append(f'"{one_line(finding.quote, limit)}"{missing}')
    if finding.why:
        parts.append(one_line(finding.why, limit))
    step = f"step {finding.step}" if finding.step else ""
    return ": ".join(filter(None, (step, " ".join(parts))))


def verdict_lines(
    verdicts: Mapping[str, Verdict], dimensions: Mapping[str, DimensionSummary], limit: int = 1000
) -> Iterator[str]:
    """What keeps an item from passing: each failed or undecided dimension, with its evidence."""
    blocking = [(d, v) for s in ("fail", "undecided") for d, v in verdicts.items() if v.status == s]
    if not blocking:
        yield "Undecided, as no dimension applies to it."
    for dimension, verdict in blocking:
        totals = dimensions[dimension]
        cause = CAUSES[verdict.cause or "unsure"]
        outcome = "fail" if verdict.status == "fail" else f"undecided, as {cause}"
        note = f"; {panel_note(totals.judges)}".removesuffix("; ")
        yield f"{dimension}: {outcome} [{panel_name(totals.judges)}, {totals.standing}{note}]"
        for finding in verdict.findings:
            kind = "" if finding.severity == "block" else " (warning)"
            detail = f", {evidence(finding, limit)}".removesuffix(", ")
            yield f"  - {one_line(finding.criterion)}{kind}{detail}"
        if verdict.explanation not in ("", " ".join(f.note for f in verdict.findings if f.note)):
            yield f"  {one_line(verdict.explanation, limit)}"
