"""What the exact checks found on one item, and how that joins a model's opinion."""

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.verdict import Cause, Finding, Verdict


class CheckReport(Struct):
    """What a rubric's exact checks, and those of the item's rules, found on one item."""

    findings: list[Finding] = []
    ran: int = 0
    """The checks that had something to test, whether or not they could decide."""
    undecided: list[tuple[Cause, str]] = []
    """Why each blocking check or rule that code could not decide was not decided."""
    kept: list[str] = []
    """The user's rules whose checks hold."""
    unchecked: list[str] = []
    """The checks that could not run, or that only warn and could not decide."""

    def settle(self, opinion: Verdict | None) -> Verdict | None:
        """The verdict, given the model's if one was asked; `None` if there was nothing to judge."""
        verdict = self._decide(opinion)
        if verdict is None or not (self.findings or self.kept):
            return verdict
        return replace(
            verdict,
            findings=(*self.findings, *verdict.findings),
            kept=(*self.kept, *verdict.kept),
        )

    def _decide(self, opinion: Verdict | None) -> Verdict | None:
        said = opinion or Verdict("undecided")
        if broken := [finding for finding in self.findings if finding.severity == "block"]:
            reasons = list(dict.fromkeys(f.note or f.criterion for f in broken))
            if opinion and opinion.status == "fail":
                reasons.append(opinion.explanation)
            fault = opinion.cause if opinion and opinion.is_fault else None
            fault = fault or next((c for c, _ in self.undecided if c == "check_error"), None)
            return replace(
                said, status="fail", explanation=" ".join(reasons), cause=fault, score=None
            )
        if opinion and opinion.status != "pass":
            return opinion
        for cause, reason in self.undecided:
            if not (opinion and cause == "needs_model"):
                return replace(
                    said, status="undecided", explanation=reason, cause=cause, score=None
                )
        if opinion or not self.ran:
            return opinion
        return Verdict("pass", "Every exact check that applies holds.")
