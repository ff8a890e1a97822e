"""A scorer for `mlflow.genai.evaluate`."""

import json
from typing import Any

from mlflow.entities import AssessmentSource, Feedback, Span, Trace
from mlflow.genai.scorers import Scorer
from mlflow.genai.scorers import scorer as as_scorer

from sixfold.adapters._judgement import Judgement, judge
from sixfold.adapters._reading import transcript_of
from sixfold.api.grader import Grader
from sixfold.core.transcript import Transcript


def scorer(grader: Grader) -> Scorer:
    """Gives the feedback `sixfold`, `sixfold_undecided`, and `sixfold_NAME` by dimension."""

    def score(outputs: Any, expectations: dict[str, Any] | None, trace: Trace) -> list[Feedback]:
        return _feedback(judge(grader, lambda: _transcript(trace, outputs, expectations or {})))

    # A scorer that timed out would drop out of the mean. The judges' calls have their own limits.
    return as_scorer(score, name="sixfold", timeout=0)


def _feedback(judged: Judgement) -> list[Feedback]:
    details = judged.details()

    def feedback(name: str, value: bool, rationale: str, metadata: dict[str, Any]) -> Feedback:
        is_code = all(totals.standing == "exact" for totals in judged.dimensions.values())
        return Feedback(
            name=name,
            value=value,
            rationale=rationale,
            source=AssessmentSource("CODE" if is_code else "LLM_JUDGE", "sixfold"),
            metadata={k: v if isinstance(v, str) else json.dumps(v) for k, v in metadata.items()},
        )

    is_undecided, whole = judged.status == "undecided", {"verdict": judged.status}
    return [
        feedback("sixfold", judged.status == "pass", judged.reason(), details | whole),
        feedback("sixfold_undecided", is_undecided, judged.reason() * is_undecided, whole),
        *(
            feedback(f"sixfold_{name}", own.status == "pass", judged.reason(name), details[name])
            for name, own in judged.applicable.items()
        ),
    ]


def _transcript(trace: Trace, outputs: object, expectations: dict[str, Any]) -> Transcript:
    return transcript_of(
        {"spans": [_as_opentelemetry(span) for span in trace.data.spans]},
        answer=outputs,
        reference=expectations.get("expected_response", expectations.get("expected_facts")),
        fields=expectations,
    )


def _as_opentelemetry(span: Span) -> dict[str, Any]:
    """MLflow's attributes, under the names that the reader of spans knows."""
    kind = "LLM" if span.span_type == "CHAT_MODEL" else span.span_type
    usage = span.get_attribute("mlflow.chat.tokenUsage") or {}
    return {
        "trace_id": span.trace_id,
        "span_id": span.span_id,
        "parent_span_id": span.parent_id,
        "name": span.name,
        "start_time_unix_nano": span.start_time_ns,
        "end_time_unix_nano": span.end_time_ns,
        "status": {"code": span.status.status_code.value, "message": span.status.description},
        "attributes": {
            "openinference.span.kind": kind,
            "input.value": span.inputs,
            "output.value": span.outputs,
            "llm.model_name": span.get_attribute("mlflow.llm.model"),
            "gen_ai.tool.definitions": span.get_attribute("mlflow.chat.tools"),
            **{f"gen_ai.usage.{name}": count for name, count in usage.items()},
        },
    }
