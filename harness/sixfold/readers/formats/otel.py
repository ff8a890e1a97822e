"""OpenTelemetry spans in any envelope: OTLP, Tempo, Jaeger, Phoenix or a plain list."""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import Any

from sixfold.readers.formats.base import EventFormat, Lines, ReadContext
from sixfold.readers.formats.conventions import read_attributes, span_kind, under
from sixfold.readers.formats.span import Span
from sixfold.readers.formats.traces import read_traces
from sixfold.readers.jsonfiles import maybe_json, unquoted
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
    one_or_many,
    snake_keys,
)

_ENVELOPES = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "spans"),
    *("instrumentationLibrarySpans", "data", "traces"),
    *("resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records"),
)
_OF_A_SPAN = frozenset(("attributes", "tags", "context.span_id"))
_OF_A_LOG = frozenset(("body", "eventName", "observedTimeUnixNano", "observed_time_unix_nano"))
_LIKE_AN_OUTPUT = re.compile(r"(output|response|completion|result|answer)s?$", re.IGNORECASE)
_BASE64_ID = re.compile(r"[\w+/]{22}==", re.ASCII)


def _raw_spans(record: Record) -> Iterator[Record]:
    """The spans and log records inside any envelope."""
    if not _OF_A_SPAN.isdisjoint(record) and _id(record, "span"):
        yield record
        return
    for key in _ENVELOPES:
        for inner in dicts(one_or_many(record.get(key))):
            yield from _raw_spans(inner)


def _id(span: Record, of: str) -> str | None:
    keys = (f"{of}Id", f"{of}_id", f"{of}ID", f"context.{of}_id")
    name = as_name(first(as_dict(span.get("context")) | span, *keys))
    return (
        base64.b64decode(name).hex()
        if name and "_" not in name and _BASE64_ID.fullmatch(name)
        else name
    )


def _spans(lines: Lines, reading: ReadContext) -> Iterator[Span]:
    only_logs = True
    for line, record in lines:
        found = list(_raw_spans(record))
        if not found and not any(key in record for key in _ENVELOPES):
            reading.skip(next(iter(record), None))
        for raw in filter(_OF_A_LOG.isdisjoint, found):
            only_logs, span = False, _span(raw, line)
            if span.kind == "model" and span.input is None:
                logs = reading.neighbours.find(f"{span.trace}/{span.id}", _log_events, b"gen_ai.")
                span = _span(raw, line, [log for _, log in logs]) if logs else span
            yield span
    if only_logs and reading.path and len(reading.neighbours.files) > 1:
        reading.neighbours.claimed.add(reading.path)
    elif only_logs:
        reading.on_bad(0, "it holds log records alone; give the file of their spans with it")


def _log_events(records: Iterator[Record]) -> Iterator[tuple[str, Record]]:
    """The official instrumentations send messages as log records, which name their span."""
    for log in (raw for record in records for raw in _raw_spans(record) if raw.keys() & _OF_A_LOG):
        said, body = _attributes(log), as_dict(log.get("body"))
        body = _any_value(body) if body.keys() & {"kvlistValue", "kvlist_value"} else body
        name = first(log | said, "eventName", "event_name", "event.name")
        yield f"{_id(log, 'trace')}/{_id(log, 'span')}", said | body | {"event": name}


def _span(raw: Record, line: int, logs: Sequence[Record] = ()) -> Span:
    said, keys = _attributes(raw), snake_keys(raw)
    if "mlflow.spanType" in said:  # MLflow encodes every attribute as JSON.
        said = {key: unquoted(maybe_json(value)) for key, value in said.items()}
    # Jaeger calls events logs, and keeps their names and the span's status among the attributes.
    details = [
        (event.get("name"), _attributes(event)) for event in dicts(first(raw, "events", "logs"))
    ]
    details += [(None, log) for log in logs]
    events = [(as_text(name or body.get("event")), body) for name, body in details]
    for _, body in events:
        said = body | said
    start = moment(first(keys, "start_time_unix_nano", "start_time"))
    end = moment(first(keys, "end_time_unix_nano", "end_time"))
    if start and not end and "operationName" in raw:  # Jaeger
        end = start + (as_number(raw.get("duration")) or 0) / 1e6
    references = dicts(raw.get("references")) or [as_dict(raw.get("parent"))]
    status = as_dict(raw.get("status")) or raw | under(said, "otel.")
    failed = as_text(first(status, "code", "status_code")).upper().endswith(("2", "ERROR"))
    span = Span(
        trace=_id(raw, "trace") or "",
        id=_id(raw, "span") or "",
        parent=as_name(first(keys, "parent_span_id", "parent_id")) or _id(references[0], "span"),
        kind=span_kind(said, as_text(raw.get("span_kind"))),
        line=line,
        name=as_text(said.get("gen_ai.agent.name") or first(raw, "name", "operationName")),
        start=start,
        end=end,
        input=first(said, "input.value", "traceloop.entity.input", "mlflow.spanInputs"),
        output=first(said, "output.value", "traceloop.entity.output", "mlflow.spanOutputs"),
        session=as_name(first(said, "session.id", "gen_ai.conversation.id", "langfuse.session.id")),
        error=(as_text(first(status, "message", "description", "status_description")) or "error")
        if failed
        else None,
    )
    read_attributes(span, said, events, as_text(first(raw, "name", "operationName")))
    if span.output is None:
        span.unread = {key: value for key, value in said.items() if _LIKE_AN_OUTPUT.search(key)}
    return span


def _attributes(raw: Record) -> Record:
    value = maybe_json(first(raw, "attributes", "tags", "fields"))
    if type(value) is list:
        return {as_text(pair.get("key")): _any_value(pair.get("value")) for pair in dicts(value)}
    said: Record = {}
    for key, item in (as_dict(value) or under(raw, "attributes.")).items():
        _flatten(key, item, said)
    return said


def _flatten(key: str, value: Any, into: Record) -> None:
    """Phoenix exports attributes nested; the conventions name them by their dotted paths."""
    whole = key.endswith((".value", ".messages", ".json_schema", ".metadata", ".arguments"))
    if type(value) is dict and not whole and not key.startswith("gen_ai.tool.call."):
        for name, item in value.items():
            _flatten(f"{key}.{name}", item, into)
    elif type(value) is list and key.startswith(("llm.", "retrieval.")) and not whole:
        for number, item in enumerate(value):
            _flatten(f"{key}.{number}", item, into)
    elif value is not None:
        into[key] = value


def _any_value(value: Any) -> Any:
    """OTLP wraps every value in an object that names its type."""
    if type(value) is not dict:
        return value
    inner = next(iter(value.values()), None)
    if type(inner) is not dict:
        return inner
    items = as_list(inner.get("values"))
    if "kvlistValue" in value or "kvlist_value" in value:
        return _attributes({"attributes": items})
    return [_any_value(item) for item in items]


SPANS = EventFormat(
    "opentelemetry",
    lambda record: any(_id(span, "trace") for span in _raw_spans(record)),
    lambda lines, reading: read_traces(_spans(lines, reading), reading),
    of_spans=True,
)
