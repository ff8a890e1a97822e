"""An evaluator for pydantic-evals."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext
from pydantic_evals.otel import SpanTreeRecordingError

from sixfold.adapters._judgement import ajudge
from sixfold.adapters._reading import transcript_of
from sixfold.api.grader import Grader
from sixfold.core.transcript import Transcript


def evaluator(grader: Grader) -> Evaluator:
    """Gives the assertion `sixfold`, and a label for each dimension with its findings."""
    return _Judges(grader)


@dataclass(repr=False)
class _Judges(Evaluator):
    grader: Grader

    @classmethod
    def get_serialization_name(cls) -> str:
        return "sixfold"

    def build_serialization_arguments(self) -> dict[str, Any]:
        return {}

    async def evaluate(self, ctx: EvaluatorContext) -> dict[str, EvaluationReason]:
        judged = await ajudge(self.grader, lambda: _transcript(ctx))
        # Assertions are averaged together, so one for each dimension would give part marks.
        return {"sixfold": EvaluationReason(judged.status == "pass", judged.reason())} | {
            name: EvaluationReason(verdict.status, judged.reason(name))
            for name, verdict in judged.verdicts.items()
        }


def _transcript(ctx: EvaluatorContext) -> Transcript:
    """The fullest account that there is: an agent's messages, its spans, or its output alone."""
    output, answer = ctx.output, None
    record: dict[str, Any]
    if hasattr(output, "all_messages_json"):
        record, answer = {"messages": json.loads(output.all_messages_json())}, output.output
    elif spans := _spans(ctx):
        record, answer = {"spans": spans}, output
    else:
        record = {"input": ctx.inputs, "output": output, "seconds": ctx.duration}
    return transcript_of(record, answer=answer, reference=ctx.expected_output, fields=ctx.metadata)


def _spans(ctx: EvaluatorContext) -> list[dict[str, Any]]:
    """The task's spans, if any is a model's."""
    try:
        nodes = list(ctx.span_tree)
    except SpanTreeRecordingError:
        return []
    if not any("gen_ai.request.model" in node.attributes for node in nodes):
        return []
    return [
        {
            "trace_id": f"{node.trace_id:032x}",
            "span_id": node.node_key,
            "parent_span_id": node.parent_node_key,
            "name": node.name,
            "start_time": node.start_timestamp.isoformat(),
            "end_time": node.end_timestamp.isoformat(),
            "status": {"code": node.status},
            "attributes": node.attributes,
        }
        for node in nodes
    ]
