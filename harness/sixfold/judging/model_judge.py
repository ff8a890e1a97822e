"""A judge on a hosted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.judging import prompt, windows
from sixfold.judging.call import Channel, Fault, HostedModel
from sixfold.judging.judge import Judge
from sixfold.judging.rendering import RENDERING_VERSION, Rendering
from sixfold.judging.reply import SCHEMA
from sixfold.providers.catalog import context_tokens
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import is_verifiable


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelJudge(Judge):
    """It is sent the transcript and the rubric, in windows if they do not fit."""

    spec: ModelSpec

    can_drift = reads_prompts = True

    @cached_property
    def hosted(self) -> HostedModel:
        return HostedModel(self.name, self.spec)

    @property
    def model_id(self) -> str:
        return self.spec.id

    def can_read(self, transcript: Transcript) -> bool:
        return True

    async def opinion(self, rendering: Rendering, channel: Channel) -> Verdict:
        read, room = partial(self.read, rendering=rendering), None
        while requests := self.requests(rendering, room):
            if requests[0].shared is rendering.text:
                [opinion] = verdicts = _as_verdicts([await channel.ask(requests[0], read)])
            else:
                verdicts = _as_verdicts(await channel.ask_parts(requests, read))
                opinion = windows.combine(verdicts, self.rubric.windows)
            if all(verdict.cause != "too_long" for verdict in verdicts):
                return opinion
            room = max(len(request.shared) for request in requests) * 3 // 5
        return Verdict(
            "undecided",
            "The policy, task and answer alone are too long for this model. Use one with a larger "
            "context window.",
            cause="too_long",
        )

    @cached_property
    def _prompt_tokens(self) -> int | None:
        if (window := context_tokens(self.spec)) is None:
            return None
        return window - min(self.spec.max_output_tokens, window // 4)

    def _own_parts(self) -> dict[str, object]:
        spec = self.spec
        settings = [spec.parameters, spec.max_output_tokens, spec.context_tokens]
        if spec.takes_schema is not None:
            settings.append(spec.takes_schema)
        return {
            "prompt template": self._question.template_source,
            "system prompt": prompt.SYSTEM,
            "rendering": (RENDERING_VERSION, windows.NOTES, prompt.rules_line(["id"], ["text"])),
            "reply schema": SCHEMA,
            "model": spec.id,
            "endpoint": spec.api_base,
            "parameters": tuple(settings),
        }

    def _own_inputs(self, transcript: Transcript) -> tuple[str, tuple[str, ...]]:
        return prompt.extras_for(transcript, self.rubric.sees), ()

    def _note(self) -> str:
        if is_verifiable(self.spec):
            return ""
        return "pin unverifiable: the route does not say which model answered"


def _as_verdicts(answers: Sequence[Verdict | Fault]) -> list[Verdict]:
    return [
        Verdict("undecided", one.explanation, cause=one.cause) if isinstance(one, Fault) else one
        for one in answers
    ]
