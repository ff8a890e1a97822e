"""What every judge has in common, and the panel of judges that decides a dimension."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import ClassVar, Protocol

import msgspec
from msgspec.structs import replace

from sixfold.core.hashing import digest
from sixfold.core.run import JudgeInfo
from sixfold.core.transcript import Rule, Transcript
from sixfold.core.verdict import NOTHING_TO_CHECK, Verdict, majority
from sixfold.judging import prompt
from sixfold.judging.call import Call, Channel, HostedModel
from sixfold.judging.checks import Checks
from sixfold.judging.checks.base import brief
from sixfold.judging.question import Question
from sixfold.judging.rendering import Rendering, escape
from sixfold.judging.reply import read_verdict
from sixfold.judging.rubric import Criterion, Rubric
from sixfold.providers.call import Reply, Request

_VERDICT = msgspec.json.Decoder(Verdict)


class AnyJudge(Protocol):
    """All that grading and pricing ask of a judge. Every `Judge` is one, and so is a `Panel`."""

    @property
    def dimension(self) -> str: ...

    def calls(self, rendering: Rendering) -> Sequence[Call[Verdict]]:
        """The work to be done on one item."""

    def decide(self, votes: Sequence[Verdict]) -> Verdict:
        """The verdict, given the results of those calls."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Judge:
    """One rubric: its exact checks, joined with an opinion on its other criteria.

    A kind of judge says who gives that opinion, by overriding the members up to `_note`. Other
    code asks what a judge can do, never which kind it is.
    """

    name: str
    """A folder under `judges/`, or a name in `BUILT_IN`."""
    dimension: str
    rubric: Rubric
    folder: Path
    """Where the rubric's template and Python checks are."""
    families: frozenset[str] = frozenset()
    epoch: int = 0

    can_drift: ClassVar[bool] = False
    """Its model can change under the same fingerprint, so that it needs a canary."""
    reads_prompts: ClassVar[bool] = False
    """It is sent `requests`. So the rubric's wording matters, and it can be shown a pair."""

    @property
    def reads_documents(self) -> bool:
        """Whether an item's documents, and so their order, can sway it."""
        return self.reads_prompts

    @property
    def hosted(self) -> HostedModel | None:
        """The model that its calls are sent to."""
        return None

    @property
    def model_id(self) -> str | None:
        """The model that gives the opinion, wherever it runs."""
        return None

    def can_read(self, transcript: Transcript) -> bool:
        """Whether it is able to give an opinion on this item."""
        return False

    async def opinion(self, rendering: Rendering, channel: Channel) -> Verdict:
        """Its view of an item that has `criteria`."""
        reason = "No model has read this. Grade with --model, or assign one in sixfold.yaml."
        return Verdict("undecided", reason, cause="needs_model")

    def _own_parts(self) -> dict[str, object]:
        """What can change the opinion, beyond the rubric and the item."""
        return {}

    def _own_inputs(self, transcript: Transcript) -> tuple[str, tuple[str, ...]]:
        """What it reads beyond the transcript: a prompt's extras, and any bare references."""
        return "", ()

    def _note(self) -> str:
        """A limit that every output repeats."""
        return ""

    @property
    def is_exact(self) -> bool:
        """Code alone decides, so there is nothing to calibrate or to test for bias."""
        return self.model_id is None

    def calls(self, rendering: Rendering) -> Sequence[Call[Verdict]]:
        return (self.call(rendering),)

    def call(self, rendering: Rendering) -> Call[Verdict]:
        """The work of judging one item."""
        return _VerdictCall(self, rendering)

    def decide(self, votes: Sequence[Verdict]) -> Verdict:
        # Two names for one model share their cached verdicts.
        return votes[0] if votes[0].judge == self.name else replace(votes[0], judge=self.name)

    @cached_property
    def _checks(self) -> Checks:
        return Checks(self.rubric, self.folder)

    @cached_property
    def _question(self) -> Question:
        return Question(self.rubric, self.folder)

    @cached_property
    def _judged_criteria(self) -> tuple[Criterion, ...]:
        return tuple(criterion for criterion in self.rubric.criteria if criterion.check is None)

    @cached_property
    def _prompt_tokens(self) -> int | None:
        return None

    @cached_property
    def _needs(self) -> list[str]:
        return sorted({criterion.needs for criterion in self._judged_criteria if criterion.needs})

    @cached_property
    def parts(self) -> dict[str, str]:
        """A hash of each thing that can change a verdict, by the name that a user knows it by."""
        parts = {"checks": self._checks.definition, **self._own_parts()}
        hashes = {name: digest(value) for name, value in parts.items()}
        return {"rubric": rubric_hash(self.rubric), **hashes}

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.parts)

    @cached_property
    def info(self) -> JudgeInfo:
        """Who this is, before its standing has been looked up."""
        return JudgeInfo(
            name=self.name,
            dimension=self.dimension,
            model=self.model_id,
            served=self.hosted.spec.served if self.hosted else None,
            families=tuple(sorted(self.families)),
            fingerprint=self.fingerprint,
            parts=self.parts,
            epoch=self.epoch,
            note=self._note(),
        )

    def key(self, transcript: Transcript) -> str:
        """The cache key: this judge, and every part of the item that it reads."""
        has_reference = "reference" in self._needs and _has(transcript, "reference")
        item = (transcript.shown_hash, *self._own_inputs(transcript), has_reference)
        return digest(self.fingerprint, self.epoch, item, self._checks.inputs(transcript))

    def criteria(self, transcript: Transcript) -> tuple[Criterion, ...]:
        """What a model has to judge on this item; nothing if the item lacks what they need."""
        return self._criteria_for(*self._situation(transcript))

    def question(self, transcript: Transcript) -> str:
        """The part of the prompt that follows the cache mark."""
        text = self._question_for(*self._situation(transcript))
        return f"<rubric>\n{text}\n{prompt.extras_for(transcript, self.rubric.sees)}</rubric>"

    def requests(self, rendering: Rendering, room: int | None = None) -> list[Request]:
        """What a hosted model is sent: one request, or one per window; none if the item cannot fit.

        Args:
            rendering: The item, which must have criteria for a model to judge.
            room: The most characters of it to send at once; by default what the model's context
                window is expected to hold.
        """
        question = self.question(rendering.transcript)
        if room is None and self._prompt_tokens:
            room = prompt.room_for_transcript(self._prompt_tokens, question)
        return prompt.requests_for(rendering, question, self.rubric, room)

    def read(self, reply: Reply, rendering: Rendering) -> Verdict:
        """The model's opinion, or `UnusableReplyError`."""
        severities = {c.id: c.severity for c in self.criteria(rendering.transcript)}
        rules = self._rule_ids(self._situation(rendering.transcript)[1])
        return read_verdict(
            reply, rendering=rendering, severities=severities, scale=self.rubric.scale, rules=rules
        )

    def has_checks(self, transcript: Transcript) -> bool:
        """Whether any exact check has something to test on this item."""
        return self._checks.apply_to(transcript)

    def settle(self, transcript: Transcript, opinion: Verdict | None) -> Verdict:
        """Run the exact checks and join them with the model's opinion, if one was asked."""
        report = self._checks.run(transcript)
        if unread := self.unread_rules(transcript):
            reason = f"No model has read {unread}. Grade with --model, or give each rule a check."
            report.undecided.append(("needs_model", reason))
            opinion = None if opinion and opinion.status == "pass" else opinion
        verdict = report.settle(opinion) or self._not_applicable(transcript)
        return replace(verdict, unchecked=tuple(report.unchecked)) if report.unchecked else verdict

    def _not_applicable(self, transcript: Transcript) -> Verdict:
        if lacks := self._lacks(transcript):
            return Verdict("not_applicable", f"The item has no {' and no '.join(lacks)}.")
        return Verdict("not_applicable", NOTHING_TO_CHECK)

    def unread_rules(self, transcript: Transcript) -> str:
        """In words, the user's rules that neither this judge nor a check reads; else empty.

        Choosing a judge may waive a rubric's general criteria, but never these.
        """
        if self.reads_prompts or "rules" not in self.rubric.sees:
            return ""
        rules: list[Rule | Criterion] = [*transcript.prose_rules, *self._own_rules]
        if names := [rule.id for rule in rules if rule.severity == "block"]:
            return f"the rule{'s' * (len(names) > 1)} {brief(', '.join(names))}"
        if transcript.policy:
            return "the policy"
        # A list of rules with checks is the user's own account of what the agent was told.
        if transcript.has_rules and not any(rule.check for rule in transcript.rules):
            return "the rules that the agent was given"
        return ""

    @cached_property
    def _own_rules(self) -> list[Criterion]:
        """In a rubric that sees rules, a criterion that needs nothing of the item is one itself."""
        sees_rules = "rules" in self.rubric.sees
        return [one for one in self._judged_criteria if sees_rules and one.needs is None]

    def _rule_ids(self, rules: Sequence[Rule]) -> list[str]:
        prose = [rule.id for rule in rules if not rule.check]
        return list(dict.fromkeys([*prose, *(criterion.id for criterion in self._own_rules)]))

    def _lacks(self, transcript: Transcript) -> tuple[str, ...]:
        return tuple([need for need in self._needs if not _has(transcript, need)])

    def _situation(self, transcript: Transcript) -> tuple[tuple[str, ...], tuple[Rule, ...]]:
        """All that the criteria depend on. Most items share it, so what follows from it is kept."""
        rules = transcript.rules if "rules" in self.rubric.sees else ()
        return self._lacks(transcript), rules

    @cached_property
    def _criteria_for(self) -> Callable[[tuple[str, ...], tuple[Rule, ...]], tuple[Criterion, ...]]:
        @lru_cache(maxsize=256)
        def choose(lacks: tuple[str, ...], rules: tuple[Rule, ...]) -> tuple[Criterion, ...]:
            own = {
                rule.id: Criterion.model_construct(
                    id=rule.id, description=escape(rule.text), severity=rule.severity
                )
                for rule in rules
                if not rule.check
            }
            rest = (c for c in self._judged_criteria if c.needs not in lacks and c.id not in own)
            return (*own.values(), *rest)

        return choose

    @cached_property
    def _question_for(self) -> Callable[[tuple[str, ...], tuple[Rule, ...]], str]:
        @lru_cache(maxsize=256)
        def render(lacks: tuple[str, ...], rules: tuple[Rule, ...]) -> str:
            text = self._question.render(self._criteria_for(lacks, rules)).strip()
            checked = [rule.text for rule in rules if rule.check]
            return text + prompt.rules_line(self._rule_ids(rules), checked)

        return render


class _VerdictCall(Call[Verdict]):
    def __init__(self, judge: Judge, rendering: Rendering) -> None:
        super().__init__(judge.key(rendering.transcript), [rendering.transcript], judge.hosted)
        self._judge, self._rendering = judge, rendering

    @property
    def is_sent(self) -> bool:
        return self.model is not None and bool(self._judge.criteria(self._rendering.transcript))

    def requests(self) -> Sequence[Request]:
        return self._judge.requests(self._rendering) if self.is_sent else ()

    async def answer(self, channel: Channel) -> Verdict:
        judge, transcript, opinion = self._judge, self._rendering.transcript, None
        if judge.criteria(transcript):
            opinion = await judge.opinion(self._rendering, channel)
        was_asked = opinion is not None and opinion.cause != "needs_model"
        verdict = judge.settle(transcript, opinion)
        return replace(verdict, judge=judge.name, key=self.key if was_asked else None)

    def load(self, stored: bytes) -> Verdict:
        return _VERDICT.decode(stored)

    def is_fault(self, result: Verdict) -> bool:
        return result.is_fault


@dataclass(frozen=True)
class Panel:
    """The judges of one dimension: usually one."""

    dimension: str
    judges: tuple[Judge, ...]
    required: bool = False

    def calls(self, rendering: Rendering) -> Sequence[Call[Verdict]]:
        return [judge.call(rendering) for judge in self.judges]

    def decide(self, votes: Sequence[Verdict]) -> Verdict:
        verdict = majority([j.decide([vote]) for j, vote in zip(self.judges, votes, strict=True)])
        if self.required and verdict.status == "not_applicable":
            explanation = f"{verdict.explanation} This dimension is required."
            return replace(
                verdict, status="undecided", cause="missing_data", explanation=explanation
            )
        return verdict


def _has(transcript: Transcript, need: str) -> bool:
    if need == "evidence":
        return transcript.has_evidence
    if need == "rules":
        return transcript.has_rules
    return bool(transcript.references or transcript.expected_calls)


def rubric_hash(rubric: Rubric) -> str:
    """Its part of a fingerprint. Defaults are left out, so a new setting makes no record stale."""
    return digest(rubric.model_dump(mode="json", exclude_defaults=True))


def needs_model(rubric: Rubric) -> bool:
    """Whether a rubric can hold anything that code does not decide."""
    return "rules" in rubric.sees or any(c.check is None for c in rubric.criteria)
