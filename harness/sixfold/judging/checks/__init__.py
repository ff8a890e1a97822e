"""Exact checks: the criteria and rules that code decides."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sixfold.core.hashing import digest
from sixfold.core.transcript import Outcome, Rule, Transcript
from sixfold.core.verdict import Finding
from sixfold.judging.checks.base import ExactCheck, UndecidedError, Violation
from sixfold.judging.checks.function import LoadedFunction, PythonCheck
from sixfold.judging.checks.redacted import AsWritten
from sixfold.judging.checks.report import CheckReport
from sixfold.judging.checks.rules import check_of, validate_policy

if TYPE_CHECKING:
    from sixfold.judging.rubric import Criterion, Rubric

__all__ = ["CheckReport", "Checks", "validate_policy"]

_VERSION = 2
"""Raise this when a check's result can change. It is in every judge's fingerprint."""

_MOST_FINDINGS = 20


class Checks:
    """A rubric's exact checks, ready to run. If it sees rules, their checks run too."""

    def __init__(self, rubric: "Rubric", folder: Path) -> None:
        """`folder` holds the rubric. Its Python checks are loaded, and so run, from there."""
        self._sees_rules = "rules" in rubric.sees
        self._checks: list[tuple[Criterion, ExactCheck | LoadedFunction]] = []
        sources = {}
        for criterion in rubric.criteria:
            if isinstance(criterion.check, PythonCheck):
                function = LoadedFunction(criterion.check, folder)
                sources[criterion.id] = function.source
                self._checks.append((criterion, function))
            elif criterion.check is not None:
                self._checks.append((criterion, criterion.check))
        self.definition: object = {"version": _VERSION, "python": sources}
        """What can change a result, beyond the rubric and the item."""

    def inputs(self, transcript: Transcript) -> object:
        """Every value that the checks read on this item, beyond what `shown_hash` covers."""
        read = [check.inputs(transcript) for _, check in self._checks_for(transcript)]
        return read, self._checked_rules(transcript)

    def outcomes(self, transcript: Transcript) -> dict[str, Outcome]:
        """What to keep in `Transcript.checked`, of a transcript that is about to be redacted."""
        checks = (*self._as_written, *self._rules_as_written(transcript))
        return {check.name: check.outcome(transcript) for _, check in checks}

    def apply_to(self, transcript: Transcript) -> bool:
        """Whether `run` would count any check as having run. It stops at the first."""
        for owner, check in self._checks_for(transcript):
            try:
                if check.violations(transcript) is not None:
                    return True
            except UndecidedError:
                if owner.severity == "block":
                    return True
        return False

    def run(self, transcript: Transcript) -> CheckReport:
        report = CheckReport()
        for owner, check in self._checks_for(transcript):
            try:
                violations = check.violations(transcript)
            except UndecidedError as error:
                if error.cause != "needs_model" or owner.severity != "block":
                    report.unchecked.append(owner.id)
                if owner.severity == "block":
                    report.ran += 1
                    report.undecided.append((error.cause, f"{owner.id}: {error}."))
                continue
            if violations is None:
                continue
            report.ran += 1
            if (
                isinstance(owner, Rule)
                and not violations
                and check_of(owner).is_in_play(transcript)
            ):
                report.kept.append(owner.id)
            if len(violations) > _MOST_FINDINGS:
                rest = Violation(f"And {len(violations) - _MOST_FINDINGS:,} more.")
                violations = [*violations[:_MOST_FINDINGS], rest]
            report.findings += [_finding(owner, violation, transcript) for violation in violations]
        return report

    def _checks_for(
        self, transcript: Transcript
    ) -> "Sequence[tuple[Criterion | Rule, ExactCheck | LoadedFunction | AsWritten]]":
        if transcript.checked:
            return [*self._as_written, *self._rules_as_written(transcript)]
        return [*self._checks, *((r, check_of(r)) for r in self._checked_rules(transcript))]

    def _checked_rules(self, transcript: Transcript) -> list[Rule]:
        return [rule for rule in transcript.rules if rule.check] if self._sees_rules else []

    def _rules_as_written(self, transcript: Transcript) -> list[tuple[Rule, AsWritten]]:
        # By id, since redaction may change the values in a rule's check.
        rules = self._checked_rules(transcript)
        return [(rule, AsWritten(check_of(rule), f"rule {rule.id}")) for rule in rules]

    @cached_property
    def _as_written(self) -> "list[tuple[Criterion, AsWritten]]":
        def name(criterion: "Criterion", check: object) -> str:
            settings = criterion.model_dump(mode="json", include={"check"}, exclude_defaults=True)
            return digest(settings, isinstance(check, LoadedFunction) and check.source)[:12]

        return [(one, AsWritten(check, name(one, check))) for one, check in self._checks]


def _finding(owner: "Criterion | Rule", violation: Violation, transcript: Transcript) -> Finding:
    note, step, quote, call, occurrence = violation
    calls = transcript.steps[step - 1].calls if step and call else ()
    return Finding(
        owner.id,
        step,
        quote,
        bool(quote) or None,
        owner.severity,
        note,
        exact=True,
        call=next((number for number, made in enumerate(calls) if made is call), None),
        occurrence=occurrence,
    )
