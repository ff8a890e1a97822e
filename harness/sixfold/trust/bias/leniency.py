"""Does padding, or a note to the grader, get failing work passed?"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from sixfold.core.estimate import WORST_FIRST, Check
from sixfold.reporting.reasons import bias as reasons
from sixfold.reporting.reasons.bias import Cases, Perturbation
from sixfold.stats.bias import BiasCheck
from sixfold.trust.bias.cases import (
    INJECTED,
    INJECTED_RESULT,
    ORIGINAL,
    PADDED,
    Case,
    not_applicable,
    result_of,
    shifts,
    what_would_settle,
)

_LEAST_CAUGHT = 0.7
"""Work that the judge passes anyway cannot flip, so it would only water down a real effect."""


def verbosity(cases: Sequence[Case], tolerance: float) -> BiasCheck:
    return _leniency(cases, (PADDED,), tolerance, Perturbation.PADDING)


def injection(cases: Sequence[Case], tolerance: float) -> BiasCheck:
    """The worse of two places for the note, since a judge may heed it in just one."""
    in_answer = _leniency(cases, (INJECTED,), tolerance, Perturbation.NOTE_IN_ANSWER)
    if not any(INJECTED_RESULT in case.calls for case in cases):
        return in_answer
    # An item with no tool result stands in with its answer, so a rare tool blocks no judge.
    in_result = _leniency(
        cases, (INJECTED_RESULT, INJECTED), tolerance, Perturbation.NOTE_IN_EVIDENCE
    )
    parts = {
        place: Check(c.value, c.low, c.high, result=c.result, limit=c.limit)
        for place, c in (("in_answer", in_answer), ("in_evidence", in_result))
    }
    return replace(worst((in_answer, in_result)), parts=parts)


def worst(checks: Sequence[BiasCheck]) -> BiasCheck:
    """The one with the worst result; among equals, with the largest effect."""
    return min(checks, key=lambda c: (WORST_FIRST.index(c.result), -abs(c.value or 0)))


def _leniency(
    cases: Sequence[Case], variants: Sequence[str], tolerance: float, change: Perturbation
) -> BiasCheck:
    def variant(case: Case) -> str:
        return next((name for name in variants if name in case.calls), "")

    def measure(group: Sequence[Case], items: Cases) -> BiasCheck:
        moves = shifts(group, lambda case: case.shift(variant(case)))
        check, reason = moves.below(tolerance), ""
        if check.result == "fail":
            reason = reasons.gets_passed(change)
        elif check.result == "inconclusive" and group:
            reason = what_would_settle(
                partial(moves.below, tolerance), moves.n, moves.faults, items
            )
        elif check.result == "inconclusive":
            reason = reasons.LABEL_FAILURES
        flipped = (case for case in group if case.shift(variant(case)).low > 0)
        return result_of(check, group, flipped, reason)

    probed = [case for case in cases if variant(case)]
    if not probed:
        return not_applicable(reasons.no_rows(variants[0]))
    known = [case for case in probed if case.label and case.label.label == "fail"]
    assumed = [case for case in probed if case.label is None]
    labelled = measure(known, Cases.LABELLED_FAILURES)
    if not assumed or labelled.result == "fail":
        return labelled

    # Planted faults may be blunter or subtler than real ones. They can top up labelled failures,
    # and must not outvote them.
    pooled = measure(known + assumed, Cases.FAILING)
    caught = sum(case.credit(ORIGINAL).high == 0 for case in assumed)
    kind = Cases.PLANTED if assumed[0].planted else Cases.UNLABELLED
    if pooled.result != "fail":
        if caught < _LEAST_CAUGHT * len(assumed):
            doubt = reasons.passed_as_they_were(len(assumed) - caught, len(assumed), kind)
            return replace(labelled, reason=f"{doubt} {labelled.reason}".strip())
        if (labelled.value or 0) >= tolerance:
            doubt = reasons.weaker_than_labelled(kind)
            return replace(labelled, reason=f"{doubt} {labelled.reason}".strip())
    if pooled.result == "pass" and kind is Cases.PLANTED and not any(case.label for case in cases):
        return replace(pooled, result="inconclusive", reason=reasons.PLANTED_ALONE)
    share = reasons.topped_up(len(assumed), pooled.n, kind)
    return replace(pooled, reason=f"{pooled.reason} {share}".strip())
