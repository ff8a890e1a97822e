"""What every adapter hands to its host: the verdicts, with the standing of their judges."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from sixfold.api.grader import Grader, OneTranscript
from sixfold.core.errors import SixfoldError
from sixfold.core.run import DimensionSummary
from sixfold.core.verdict import Status, Verdict, conjunction
from sixfold.reporting.text import printable
from sixfold.reporting.wording import STANDINGS, panel_name, panel_note, verdict_lines

_log = logging.getLogger(__name__)


class Judgement:
    """Hosts leave an error out of their averages, so here it is undecided and stays in them."""

    def __init__(self, grader: Grader, verdicts: Mapping[str, Verdict] | SixfoldError) -> None:
        self.dimensions: dict[str, DimensionSummary] = grader.dimensions
        self._error = ""
        if isinstance(verdicts, SixfoldError):
            self._error = f"Undecided, as it could not be graded. {verdicts}"
            _log.warning("%s", self._error)
            verdicts = dict.fromkeys(self.dimensions, Verdict("undecided", str(verdicts)))
        self.verdicts = verdicts
        self.status: Status = conjunction(verdict.status for verdict in verdicts.values())
        self.applicable = {d: v for d, v in verdicts.items() if v.status != "not_applicable"}

    def reason(self, dimension: str | None = None) -> str:
        """Why, with the evidence and each judge's standing: on one dimension, or on all."""
        if self._error:
            return printable(self._error)
        verdicts = {dimension: self.verdicts[dimension]} if dimension else self.verdicts
        if (verdicts[dimension].status if dimension else self.status) in ("fail", "undecided"):
            return printable("\n".join(verdict_lines(verdicts, self.dimensions)))
        return "\n".join(self._cleared(name, verdict) for name, verdict in verdicts.items())

    def details(self) -> dict[str, dict[str, Any]]:
        """By dimension, as JSON."""
        return {
            name: {
                "verdict": verdict.status,
                "cause": verdict.cause,
                "explanation": verdict.explanation,
                "findings": [msgspec.structs.asdict(finding) for finding in verdict.findings],
                "judge": panel_name(self.dimensions[name].judges),
                "standing": self.dimensions[name].standing,
                "judge_note": panel_note(self.dimensions[name].judges),
            }
            for name, verdict in self.verdicts.items()
        }

    def _cleared(self, name: str, verdict: Verdict) -> str:
        totals = self.dimensions[name]
        backing = "; ".join(filter(None, (STANDINGS[totals.standing], panel_note(totals.judges))))
        return f"{name}: {verdict.status.replace('_', ' ')} [{backing}]"


def judge(grader: Grader, read: Callable[[], OneTranscript]) -> Judgement:
    try:
        return Judgement(grader, grader.grade(read()).verdicts)
    except SixfoldError as error:
        return Judgement(grader, error)


async def ajudge(grader: Grader, read: Callable[[], OneTranscript]) -> Judgement:
    try:
        return Judgement(grader, (await grader.agrade(read())).verdicts)
    except SixfoldError as error:
        return Judgement(grader, error)
