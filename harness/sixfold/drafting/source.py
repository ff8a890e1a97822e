"""The policy that a set of transcripts shares, and trying proposed checks on them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sixfold.core.errors import InputError
from sixfold.core.policy import most_alike, sketch_policy
from sixfold.core.transcript import Rule, Transcript
from sixfold.drafting.ask import CHECKS
from sixfold.drafting.clauses import Clause, instructions, split_clauses
from sixfold.drafting.draft import Draft, Refused, TriedCheck
from sixfold.judging.checks.base import UndecidedError
from sixfold.judging.checks.rules import check_of, problem_with
from sixfold.judging.checks.tools import ToolList, is_among

_LONGEST_POLICY = 200_000
_MOST_POLICIES = 50
_MOST_WORDINGS = 200
_EXAMPLES = 3


class Policies:
    """What transcripts were told, in their system messages or as a policy of their own."""

    def __init__(self, transcripts: Iterable[Transcript]) -> None:
        self.transcripts = 0
        self.sample: list[Transcript] = []
        """The first transcript with each policy. Deleting it deletes what a model was sent."""
        self._counts: Counter[str] = Counter()
        self._wordings: dict[str, Counter[str]] = {}
        tools: set[str] = set()
        for transcript in transcripts:
            self.transcripts += 1
            tools.update(tool.name for tool in transcript.tools)
            tools.update(call.name for _, call in transcript.numbered_calls())
            if text := instructions(transcript):
                self._add(transcript, text)
        self.tools = sorted(tools)

    @property
    def commonest(self) -> list[str]:
        """The wordings of the policy that most transcripts have, the commonest first."""
        wordings = (self._wordings[sketch] for sketch, _ in self._counts.most_common(1))
        return [text for text, _ in next(wordings, Counter[str]()).most_common()]

    @property
    def others(self) -> int:
        """How many transcripts have another policy, or none."""
        return self.transcripts - max(self._counts.values(), default=0)

    def _add(self, transcript: Transcript, text: str) -> None:
        sketch = sketch_policy(transcript)
        sketch = sketch if sketch in self._counts else most_alike(sketch, self._counts) or sketch
        if sketch in self._counts or len(self._counts) < _MOST_POLICIES:
            self.sample += [] if sketch in self._counts else [transcript]
            self._counts[sketch] += 1
            wordings = self._wordings.setdefault(sketch, Counter())
            if text in wordings or len(wordings) < _MOST_WORDINGS:
                wordings[text] += 1


def clauses_to_draft(wordings: Sequence[str]) -> tuple[list[Clause], list[Clause]]:
    """As `shared_clauses`, but an `InputError` if that leaves nothing to draft from."""
    if not wordings:
        raise InputError("No transcript has a system message or a policy. Give one with --policy.")
    if len(wordings[0]) > _LONGEST_POLICY:
        raise InputError(
            f"The policy is over {_LONGEST_POLICY:,} characters. Put the part that holds its rules "
            "in a file, and give that with --policy."
        )
    shared, varying = shared_clauses(wordings)
    if not shared:
        raise InputError("The transcripts share no clause of a policy. Give one with --policy.")
    return shared, varying


def shared_clauses(wordings: Sequence[str]) -> tuple[list[Clause], list[Clause]]:
    """The first wording's clauses that most of the others have too, and then the rest.

    A clause with one customer's name or limit must not become a rule for all.
    """
    shared: list[Clause] = []
    varying: list[Clause] = []
    for clause in split_clauses(wordings[0]):
        is_shared = 2 * sum(clause.text in text for text in wordings) > len(wordings)
        (shared if is_shared else varying).append(clause)
    return shared, varying


def try_checks(draft: Draft, transcripts: Iterable[Transcript], tools: Sequence[str]) -> None:
    """Drop the proposed checks that cannot work, and count what the others find."""
    for rule in draft.rules:
        if rule.proposed and (problem := _problem(rule.proposed, tools)):
            draft.refused.append(Refused(rule.id, f"its check was dropped, as {problem}"))
            rule.proposed = None
    for transcript in transcripts:
        for rule in draft.rules:
            try:
                if rule.proposed:
                    _try(rule.proposed, transcript)
            except UndecidedError as error:
                draft.refused.append(Refused(rule.id, f"its check was dropped, as {error}"))
                rule.proposed = None


def _problem(trial: TriedCheck, tools: Sequence[str]) -> str | None:
    if trial.check["kind"] not in CHECKS:
        return f"`{trial.check['kind']}` is not a kind that may be proposed"
    rule = Rule("", "", check=trial.check)
    if problem := problem_with(rule):
        return problem
    # A misspelled tool is never called, so its check would pass for ever.
    names = check.value if isinstance(check := check_of(rule), ToolList) else ()
    unknown = [name for name in names if not any(is_among(tool, [name]) for tool in tools)]
    return f"no transcript has the tool `{unknown[0]}`" if unknown else None


def _try(trial: TriedCheck, transcript: Transcript) -> None:
    violations = check_of(Rule("", "", check=trial.check)).violations(transcript)
    trial.tried += 1
    if violations:
        trial.broken += 1
        if len(trial.examples) < _EXAMPLES:
            step = f", step {violations[0].step}" if violations[0].step else ""
            trial.examples.append(f"{transcript.id}{step}: {violations[0].note}")
