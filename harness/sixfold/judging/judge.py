"""One rubric on one pinned model, and the panel of such judges that decides a dimension."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec.structs import replace

from sixfold.core.hashing import digest
from sixfold.core.run import JudgeInfo
from sixfold.core.transcript import Rule, Transcript
from sixfold.core.verdict import Verdict, majority
from sixfold.judging import prompt, windows
from sixfold.judging.checks import Checks
from sixfold.judging.question import Question
from sixfold.judging.rendering import RENDERING_VERSION, Rendering, escape
from sixfold.judging.reply import SCHEMA, read_verdict
from sixfold.judging.rubric import Criterion, Rubric
from sixfold.providers.call import Reply, Request
from sixfold.providers.catalog import context_tokens
from sixfold.providers.embedded import MODEL_ID
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import is_verifiable

EMBEDDED = "embedded"
CHECKS = "checks"


@dataclass(frozen=True, kw_only=True, eq=False)
class Judge:
    """One rubric on one pinned model, on the embedded model, or on its exact checks alone."""

    name: str
    """A folder under `judges/`, `embedded` or `checks`."""
    dimension: str
    rubric: Rubric
    folder: Path
    """Where the rubric's template and Python checks are."""
    model: ModelSpec | None = None
    """`None` for `embedded` and `checks`."""
    families: frozenset[str] = frozenset()
    epoch: int = 0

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
        if self.model is None or (window := context_tokens(self.model)) is None:
            return None
        return window - min(self.model.max_output_tokens, window // 4)

    @cached_property
    def _needs(self) -> list[str]:
        return sorted({criterion.needs for criterion in self._judged_criteria if criterion.needs})

    @cached_property
    def parts(self) -> dict[str, str]:
        """A hash of each thing that can change a verdict, by the name that a user knows it by."""
        parts: dict[str, object] = {
            # Defaults are left out, so that a new optional setting makes no record stale.
            "rubric": self.rubric.model_dump(mode="json", exclude_defaults=True),
            "checks": self._checks.definition,
        }
        if model := self.model:
            parts |= {
                "prompt template": self._question.template_source,
                "system prompt": prompt.SYSTEM,
                "rendering": (RENDERING_VERSION, windows.NOTES),
                "reply schema": SCHEMA,
                "model": model.id,
                "endpoint": model.api_base,
                "parameters": (model.parameters, model.max_output_tokens, model.context_tokens),
            }
        elif self.name == EMBEDDED:
            from sixfold.judging.embedded import definition

            method = self.rubric.embedded and definition(self.rubric.embedded.method)
            parts["model"] = (MODEL_ID, method)
        return {name: digest(value) for name, value in parts.items()}

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.parts)

    @cached_property
    def info(self) -> JudgeInfo:
        """Who this is, before its standing has been looked up."""
        model = MODEL_ID if self.name == EMBEDDED else self.model and self.model.id
        return JudgeInfo(
            name=self.name,
            dimension=self.dimension,
            model=model or None,
            served=self.model.served if self.model else None,
            families=tuple(sorted(self.families)),
            fingerprint=self.fingerprint,
            parts=self.parts,
            epoch=self.epoch,
            note=self._note(),
        )

    def key(self, transcript: Transcript) -> str:
        """The cache key: this judge, and every part of the item that it reads."""
        extras = prompt.extras_for(transcript, self.rubric.sees) if self.model else ""
        references = transcript.references if self.name == EMBEDDED else ()
        has_reference = "reference" in self._needs and _has(transcript, "reference")
        item = (transcript.shown_hash, extras, references, has_reference)
        return digest(self.fingerprint, self.epoch, item, self._checks.inputs(transcript))

    def criteria(self, transcript: Transcript) -> tuple[Criterion, ...]:
        """What a model has to judge on this item; nothing if the item lacks what they need."""
        return self._criteria_for(*self._situation(transcript))

    def question(self, transcript: Transcript) -> str:
        """The part of the prompt that follows the cache mark."""
        text = self._question_for(*self._situation(transcript))
        return f"<rubric>\n{text}\n{prompt.extras_for(transcript, self.rubric.sees)}</rubric>"

    def requests(self, rendering: Rendering, room: int | None = None) -> list[Request]:
        """What a model is sent: one request, or one per window; none if the item cannot fit.

        Args:
            rendering: The item, which must have criteria for a model to judge.
            room: The most characters of it to send at once; by default what the model's context
                window is expected to hold.
        """
        question = self.question(rendering.transcript)
        if room is None and self._prompt_tokens:
            room = prompt.room_for_transcript(self._prompt_tokens, question)
        return prompt.requests_for(rendering, question, self.rubric.windows, room)

    def read(self, reply: Reply, rendering: Rendering) -> Verdict:
        """The model's opinion, or `UnusableReplyError`."""
        severities = {c.id: c.severity for c in self.criteria(rendering.transcript)}
        scale = self.rubric.scale
        return read_verdict(reply, rendering=rendering, severities=severities, scale=scale)

    def can_read(self, transcript: Transcript) -> bool:
        """Whether this judge's model is able to judge the item's criteria."""
        if self.model or not self.rubric.embedded:
            return self.model is not None
        return self.rubric.embedded.method != "reference" or bool(transcript.references)

    def has_checks(self, transcript: Transcript) -> bool:
        """Whether any exact check has something to test on this item."""
        return bool(self._checks.run(transcript).ran)

    def settle(self, transcript: Transcript, opinion: Verdict | None) -> Verdict:
        """Run the exact checks and join them with the model's opinion, if one was asked."""
        if verdict := self._checks.run(transcript).settle(opinion):
            return verdict
        if self.name != CHECKS and (lacks := self._lacks(transcript)):
            return Verdict("not_applicable", f"The item has no {' and no '.join(lacks)}.")
        return Verdict("not_applicable", "No exact check has anything to test on this item.")

    def _lacks(self, transcript: Transcript) -> tuple[str, ...]:
        return tuple([need for need in self._needs if not _has(transcript, need)])

    def _situation(self, transcript: Transcript) -> tuple[tuple[str, ...], tuple[Rule, ...]]:
        """All that the criteria depend on. Most items share it, so what follows from it is kept."""
        rules = transcript.prose_rules if "rules" in self.rubric.sees else ()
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
            }
            rest = (c for c in self._judged_criteria if c.needs not in lacks and c.id not in own)
            return () if self.name == CHECKS else (*own.values(), *rest)

        return choose

    @cached_property
    def _question_for(self) -> Callable[[tuple[str, ...], tuple[Rule, ...]], str]:
        @lru_cache(maxsize=256)
        def render(lacks: tuple[str, ...], rules: tuple[Rule, ...]) -> str:
            return self._question.render(self._criteria_for(lacks, rules)).strip()

        return render

    def _note(self) -> str:
        if self.model:
            return (
                ""
                if is_verifiable(self.model)
                else "pin unverifiable: the route does not say which model answered"
            )
        if not (self._judged_criteria or "rules" in self.rubric.sees):
            return ""
        if self.name == CHECKS:
            return "exact checks alone: no model reads the other criteria"
        if self.rubric.embedded:
            return f"the embedded model judges only `{self.rubric.embedded.criterion}`"
        return "the embedded model cannot judge this: exact checks can fail an item, none can pass"


@dataclass(frozen=True)
class Panel:
    """The judges of one dimension: usually one."""

    dimension: str
    judges: tuple[Judge, ...]
    required: bool = False

    def decide(self, votes: Sequence[Verdict]) -> Verdict:
        verdict = majority(votes)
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
