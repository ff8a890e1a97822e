"""The judges that need no setting up: exact checks alone, and the embedded models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from sixfold.core.run import JudgeInfo
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.judging.call import Channel
from sixfold.judging.judge import Judge, needs_model
from sixfold.judging.rendering import Rendering
from sixfold.judging.rubric import Criterion
from sixfold.providers.embedded import MODELS, EmbeddedModel

CHECKS = "checks"


@dataclass(frozen=True, kw_only=True, eq=False)
class ExactJudge(Judge):
    """The rubric's exact checks, and no model."""

    def criteria(self, transcript: Transcript) -> tuple[Criterion, ...]:
        return ()

    def _lacks(self, transcript: Transcript) -> tuple[str, ...]:
        return ()

    def _note(self) -> str:
        if not needs_model(self.rubric):
            return ""
        return "exact checks alone: no model reads the other criteria"


@dataclass(frozen=True, kw_only=True, eq=False)
class EmbeddedJudge(Judge):
    """A small model on this machine. It reads only what the rubric's `embedded` gives it."""

    size: EmbeddedModel

    @property
    def model_id(self) -> str:
        return self.size.id

    @property
    def reads_documents(self) -> bool:
        return self.rubric.embedded is not None and self.rubric.embedded.method == "grounding"

    def can_read(self, transcript: Transcript) -> bool:
        how = self.rubric.embedded
        return how is not None and (how.method != "reference" or bool(transcript.references))

    async def opinion(self, rendering: Rendering, channel: Channel) -> Verdict:
        if self.rubric.embedded is None:
            return await super().opinion(rendering, channel)
        from sixfold.judging import embedded

        work = partial(embedded.judge, self.rubric.embedded, rendering.transcript, self.size)
        return await channel.compute(work)

    def _own_parts(self) -> dict[str, object]:
        from sixfold.judging.embedded import definition

        how = self.rubric.embedded
        return {"model": (self.size.id, how and definition(how.method))}

    def _own_inputs(self, transcript: Transcript) -> tuple[str, tuple[str, ...]]:
        return "", transcript.references

    def _note(self) -> str:
        if self.rubric.embedded:
            return f"the embedded model judges only `{self.rubric.embedded.criterion}`"
        return "the embedded model cannot judge this, so items fail a check or stay undecided"


BUILT_IN: Mapping[str, Callable[..., Judge]] = {
    **{name: partial(EmbeddedJudge, size=size) for name, size in MODELS.items()},
    CHECKS: ExactJudge,
}
"""Each by the name that `--model` knows it by. Any other name is a hosted model's."""


def reads_prompts(judge: JudgeInfo) -> bool:
    """`Judge.reads_prompts`, of a judge that a run or a record names and that may be gone."""
    return judge.name not in BUILT_IN
