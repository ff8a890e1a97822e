"""The OpenAI Agents SDK's own trace exports and saved `RunState`."""

from collections.abc import Iterator

from sixfold.core.transcript import lookup
from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext, RecordFormat
from sixfold.readers.formats.span import Kind, Span
from sixfold.readers.formats.traces import read_traces
from sixfold.readers.messages import add_messages
from sixfold.readers.payloads import add_request
from sixfold.readers.values import Record, as_dict, as_name, as_text, dicts, first, moment

_KINDS: dict[str, Kind] = {
    "generation": "model",
    "response": "model",
    "function": "tool",
    "agent": "agent",
    "guardrail": "guardrail",
}


def _exported_spans(record: Record) -> list[Record]:
    listed = dicts(first(record, "data", "spans")) or [record]
    return [each for each in listed if each.get("object") == "trace.span"]


def _span(exported: Record, line: int) -> Span:
    data = as_dict(exported.get("span_data"))
    return Span(
        trace=as_text(exported.get("trace_id")),
        id=as_text(exported.get("id")),
        parent=as_name(exported.get("parent_id")),
        kind=_KINDS.get(as_text(data.get("type")), "other"),
        line=line,
        name=as_text(data.get("name")),
        start=moment(exported.get("started_at")),
        end=moment(exported.get("ended_at")),
        input=data.get("input"),
        output=first(data, "output", "response"),
        model=as_name(data.get("model")),
        usage=data.get("usage"),
        error=as_name(lookup(exported, "error.message")),
    )


def _read_spans(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    spans = (_span(each, line) for line, record in lines for each in _exported_spans(record))
    return read_traces(spans, reading)


def _read_state(state: Record, reading: ReadContext) -> Iterator[LogDraft]:
    draft = LogDraft()
    add_request(draft, state["original_input"])
    key = "session_items" if state.get("session_items") else "generated_items"
    add_messages(draft, dicts(state[key]))
    draft.log("", {name: state[name] for name in ("original_input", key)})
    for usage in dicts(lookup(state, "context.usage.request_usage_entries")):
        draft.count_call(usage)
    yield draft


SPANS = EventFormat(
    "agents sdk", lambda record: bool(_exported_spans(record)), _read_spans, of_spans=True
)
STATE = RecordFormat("agents sdk", "original_input", lambda r: "generated_items" in r, _read_state)
