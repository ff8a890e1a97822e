"""What a judge decided, and how verdicts combine."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.transcript import Severity

Status = Literal["pass", "fail", "undecided", "not_applicable"]
Cause = Literal[
    "unsure",
    "needs_model",
    "missing_data",
    "partly_read",
    "tie",
    "provider_error",
    "refusal",
    "cut_off",
    "malformed",
    "contradiction",
    "too_long",
    "check_error",
    "damaged",
]

CAUSES: dict[Cause, str] = {
    "unsure": "the judge was unsure",
    "needs_model": "no model read it (grade with --model)",
    "missing_data": "the item lacks what is needed",
    "partly_read": "part of its record could not be read (`sixfold show` names the place)",
    "tie": "the panel had no majority",
    "provider_error": "the provider failed (grading again retries)",
    "refusal": "the model refused",
    "cut_off": "the reply was cut off (raise max_output_tokens)",
    "malformed": "the reply was not the JSON asked for",
    "contradiction": "the reply contradicted itself",
    "too_long": "it does not fit the model",
    "check_error": "an exact check could not run",
    "damaged": "its stored verdicts are damaged (grade again)",
}
"""Each cause in words, to follow "Undecided, as"."""

FAULTS: frozenset[Cause] = frozenset(
    (
        "provider_error",
        "refusal",
        "cut_off",
        "malformed",
        "contradiction",
        "too_long",
        "check_error",
    )
)
"""The causes that mean the judging went wrong, not that the item was hard to call."""

PANEL_JOINER = " + "
"""Between the names of its members, in a panel's name."""

OTHER = "other"
"""The category of a failure that fits none of the rubric's criteria."""


class Finding(Struct, frozen=True, omit_defaults=True, gc=False):
    """One violation, with its evidence."""

    criterion: str
    step: int | None = None
    quote: str = ""
    quote_found: bool | None = None
    """Whether the quote is really in the transcript; `None` when there is no quote."""
    severity: Severity = "block"
    note: str = ""
    """What an exact check measured, or the name that a judge gave to an `other` finding."""
    exact: bool = False
    """Found by code, not by a model."""
    why: str = ""
    """A model's one sentence on this finding alone."""
    call: int | None = None
    """Which of the step's calls an exact check quotes, from 0. With none, it quotes the text."""
    occurrence: int = 0
    """How many times the same characters stand there before the ones that are meant."""


class Verdict(Struct, frozen=True, omit_defaults=True, gc=False):
    """One judge's decision on one item, or a panel's."""

    status: Status
    explanation: str = ""
    findings: tuple[Finding, ...] = ()
    cause: Cause | None = None
    """Why it is undecided. A fail keeps the cause of any fault, or of a gap in the item."""
    score: float | None = None
    judge: str = ""
    key: str | None = None
    """Finds this verdict's prompts and raw replies in the store."""
    votes: tuple["Verdict", ...] = ()
    """On a panel's verdict, each member's own."""
    kept: tuple[str, ...] = ()
    """The ids of the user's rules that came into play and were kept."""
    lists_kept: bool = False
    """A model gave that list. Without it, a rule that is not broken may or may not have arisen."""
    unchecked: tuple[str, ...] = ()
    """The criteria and rules whose exact checks could not decide, even if they only warn."""

    @property
    def is_fault(self) -> bool:
        return self.cause in FAULTS

    @property
    def categories(self) -> list[str]:
        """The criteria that made this a fail, each once."""
        if self.status != "fail":
            return []
        return list({f.criterion: None for f in self.findings if f.severity == "block"})


def conjunction(statuses: Iterable[Status]) -> Status:
    """Fail if any fails; else undecided if any is, or if none applied; else pass."""
    seen = set(statuses)
    if "fail" in seen:
        return "fail"
    return "pass" if "pass" in seen and "undecided" not in seen else "undecided"


NOTHING_TO_CHECK = "No exact check has anything to test on this item."
"""Why a dimension does not apply, though a person could judge it. Runs store it: never reword."""


def on_part(verdict: Verdict, gap: str) -> Verdict:
    """A verdict on a transcript that lacks part of its record. That part may hold any fault."""
    note = f"The item is only partly read: {gap}."
    if verdict.status == "fail" or verdict.is_fault:
        explanation, cause = f"{verdict.explanation} {note}", verdict.cause or "partly_read"
        return replace(verdict, explanation=explanation, cause=cause, kept=(), lists_kept=False)
    votes = tuple(on_part(vote, gap) for vote in verdict.votes)
    return Verdict(
        "undecided", note, verdict.findings, "partly_read", None, verdict.judge, verdict.key, votes
    )


def kept_by(verdicts: Sequence[Verdict]) -> tuple[str, ...]:
    """The rules that any of these verdicts saw kept, and none saw broken."""
    broken = {finding.criterion for verdict in verdicts for finding in verdict.findings}
    kept = (rule for verdict in verdicts for rule in verdict.kept if rule not in broken)
    return tuple(dict.fromkeys(kept))


def majority(votes: Sequence[Verdict]) -> Verdict:
    """A panel's verdict. It takes more than half of all members, so a fault decides nothing."""
    if len(votes) == 1:
        return votes[0]
    panel = PANEL_JOINER.join(vote.judge for vote in votes)
    for status in ("fail", "pass", "not_applicable", "undecided"):
        side = [vote for vote in votes if vote.status == status]
        if 2 * len(side) > len(votes):
            findings = {(f.criterion, f.step): f for vote in side for f in vote.findings}
            first = side[0]
            return Verdict(
                first.status,
                first.explanation,
                tuple(findings.values()),
                first.cause,
                judge=panel,
                votes=tuple(votes),
                kept=kept_by(side),
                unchecked=side[0].unchecked,
                lists_kept=all(vote.lists_kept for vote in side),
            )
    split = ", ".join(f"{vote.judge}: {vote.status}" for vote in votes)
    cause = next((vote.cause for vote in votes if vote.is_fault), None) or "tie"
    return Verdict("undecided", f"No majority ({split}).", (), cause, judge=panel, votes=(*votes,))
