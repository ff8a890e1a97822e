"""LangSmith runs: exported whole, nested under `child_runs`, or as `post` and `patch` lines."""

from collections.abc import Iterator

from sixfold.core.transcript import lookup
from sixfold.readers.formats.base import EventFormat, Lines
from sixfold.readers.formats.span import Kind, Span
from sixfold.readers.formats.traces import read_traces
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.values import (
    Record,
    as_dict,
    as_list,
    as_name,
    as_number,
    as_text,
    dicts,
    first,
    moment,
)

_KINDS: dict[str, Kind] = {
    "llm": "model",
    "chat_model": "model",
    "tool": "tool",
    "retriever": "retriever",
}
_THREAD_IDS = ("session_id", "thread_id", "conversation_id")


def _spans(lines: Lines) -> Iterator[Span]:
    for line, record in lines:
        runs = [record]
        for run in runs:
            runs += dicts(run.get("child_runs"))
            yield _span(run, line, as_text(record.get("id")))


def _span(run: Record, line: int, outermost: str) -> Span:
    kind = _KINDS.get(as_text(run.get("run_type")).lower(), "other")
    inputs, outputs = maybe_json(run.get("inputs")), maybe_json(run.get("outputs"))
    ancestors = as_list(maybe_json(run.get("parent_run_ids")))  # From the root down.
    parent = as_name(run.get("parent_run_id") or next(reversed(ancestors), None))
    about = as_dict(lookup(run, "extra.metadata")) | as_dict(run.get("metadata"))
    settings = as_dict(lookup(run, "extra.invocation_params"))
    counts = {key: run[key] for key in ("prompt_tokens", "completion_tokens") if run.get(key)}
    if counts:
        counts["prompt_tokens_details"] = lookup(run, "prompt_token_details.raw") or run.get(
            "prompt_token_details"
        )
    if len(as_dict(inputs)) == 1 and (kind != "tool" or "input" in inputs):
        inputs = (
            lookup(inputs, "prompts.0") or first(inputs, "input", "question", "query") or inputs
        )
    if len(as_dict(outputs)) == 1:
        outputs = first(outputs, "output", "answer") or outputs
    return Span(
        trace=as_name(run.get("trace_id")) or outermost,
        id=as_text(run.get("id")),
        parent=parent,
        kind=kind,
        line=line,
        name=as_text(run.get("name")),
        start=moment(run.get("start_time")),
        end=moment(run.get("end_time")),
        input=inputs or None,
        output=outputs or None,
        tools=settings.get("tools"),
        requested_model=as_name(about.get("ls_model_name")),
        # A run's own `session_id` is its project's.
        session=as_name(run.get("thread_id") or first(about, *_THREAD_IDS)),
        usage=counts,
        cost_usd=as_number(run.get("total_cost")),
        call_id=as_name(lookup(run, "extra.tool_call_id")),
        error=as_name(run.get("error")),
        record={} if parent else {k: run[k] for k in ("tags", "feedback_stats") if run.get(k)},
    )


RUNS = EventFormat(
    "langsmith",
    lambda record: "run_type" in record and "id" in record,
    lambda lines, reading: read_traces(_spans(lines), reading),
    of_spans=True,
)
