"""Langfuse traces with their observations, and pages of observations from its API."""

from collections.abc import Iterator
from typing import Any

from sixfold.core.transcript import lookup
from sixfold.readers.formats.base import EventFormat, Lines
from sixfold.readers.formats.span import Kind, Span
from sixfold.readers.formats.traces import read_traces
from sixfold.readers.jsonfiles import maybe_json, unquoted
from sixfold.readers.values import (
    Record,
    as_dict,
    as_name,
    as_number,
    as_text,
    dicts,
    first,
    moment,
    snake_keys,
)

_KINDS: dict[str, Kind] = {
    "GENERATION": "model",
    "TOOL": "tool",
    "RETRIEVER": "retriever",
    "AGENT": "agent",
    "GUARDRAIL": "guardrail",
    "EVALUATOR": "evaluator",
}


def _is_observation(record: Record) -> bool:
    keys = ("traceId", "startTime") if "traceId" in record else ("trace_id", "start_time")
    return all(key in record for key in (*keys, "id")) and as_text(record.get("type")).isupper()


def _observations(record: Record) -> list[Record]:
    found = record.get("observations") or lookup(record, "trace.observations") or record.get("data")
    return [each for each in dicts(found) if _is_observation(each)]


def _spans(lines: Lines) -> Iterator[Span]:
    for line, record in lines:
        if _is_observation(record):
            yield _span(snake_keys(record), line)
            continue
        trace = as_dict(record.get("trace")) or record
        observations = [_span(snake_keys(each), line) for each in _observations(record)]
        if "data" in record:  # A page, whose traces may go on in the next.
            yield from observations
            continue
        yield Span(
            trace=observations[0].trace if observations else as_text(trace.get("id")),
            id="",
            parent=None,
            kind="other",
            line=line,
            input=unquoted(trace.get("input")),
            output=unquoted(trace.get("output")),
            session=as_name(first(trace, "sessionId", "session_id")),
            record={key: trace[key] for key in ("tags", "scores") if trace.get(key)},
        )
        yield from observations


def _span(seen: Record, line: int) -> Span:
    kind = _KINDS.get(as_text(seen.get("type")), "other")
    request = seen.get("input")
    request, tools = _without_tools(request) if kind == "model" else (request, [])
    usage = as_dict(maybe_json(seen.get("usage_details")) or seen.get("usage"))
    cost = as_dict(maybe_json(seen.get("cost_details"))).get("total")
    failed = seen.get("level") == "ERROR"
    return Span(
        trace=as_text(seen["trace_id"]),
        id=as_text(seen["id"]),
        parent=as_name(seen.get("parent_observation_id")),
        kind=kind,
        line=line,
        name=as_text(seen.get("name")).removeprefix("execute_tool "),
        session=as_name(seen.get("session_id")),
        start=moment(seen.get("start_time")),
        end=moment(seen.get("end_time")),
        input=request,
        output=seen.get("output"),
        tools=tools,
        model=as_name(first(seen, "model", "provided_model_name")),
        # It writes zeros where it was told nothing.
        usage=usage | {"cached_tokens": usage.get("prompt_details.cache_read")}
        if any(map(as_number, usage.values()))
        else None,
        cost_usd=as_number(cost or first(seen, "calculated_total_cost", "total_cost")) or None,
        error=(as_text(seen.get("status_message")) or "error") if failed else None,
    )


def _without_tools(value: Any) -> tuple[Any, list[Any]]:
    """Its LangChain integration lists the tools on offer as messages from a tool."""
    messages = dicts(maybe_json(value))

    def is_offer(message: Record) -> bool:
        content = as_dict(message.get("content"))
        described = "function" in content or "input_schema" in content or "parameters" in content
        return message.get("role") == "tool" and "tool_call_id" not in message and described

    tools = [message["content"] for message in messages if is_offer(message)]
    return ([message for message in messages if not is_offer(message)] if tools else value), tools


OBSERVATIONS = EventFormat(
    "langfuse",
    lambda record: _is_observation(record) or bool(_observations(record)),
    lambda lines, reading: read_traces(_spans(lines), reading),
    of_spans=True,
)
