"""LangGraph's streams and state histories, which save one conversation again at every step."""

from collections.abc import Iterator

from sixfold.core.transcript import lookup
from sixfold.readers.columns import ALIASES
from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext
from sixfold.readers.messages import unwrapped
from sixfold.readers.values import Record, as_dict, as_list, as_text


def _is_event(record: Record) -> bool:
    return "parent_ids" in record and as_text(record.get("event")).startswith("on_")


def _is_snapshot(record: Record) -> bool:
    return "next" in record and "messages" in as_dict(record.get("values"))


def _opens_stream(record: Record) -> bool:
    """`stream_mode="values"` first gives the state before the agent has done anything."""
    asked = [unwrapped(as_dict(message)) for message in as_list(record.get("messages"))[-1:]]
    is_prompt = any(message.get("type") == "human" and message.get("id") for message in asked)
    return is_prompt and record.keys().isdisjoint(ALIASES["output"])


def _states(lines: Lines) -> Iterator[tuple[int, Record]]:
    for line, record in lines:
        if _is_event(record):
            if record["event"] == "on_chain_end" and not record["parent_ids"]:
                yield line, as_dict(lookup(record, "data.output"))
        elif "next" not in record or "values" not in record:
            yield line, record
        elif lookup(record, "values.messages"):
            yield line, record["values"]


def _begins(state: Record, other: Record) -> bool:
    messages = as_list(state.get("messages"))
    same_item = bool(messages) and state.get("id") == other.get("id")
    return same_item and as_list(other.get("messages"))[: len(messages)] == messages


def _read(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    """The fullest state of each conversation. A stream ends with it; a history starts with it."""
    fullest = None
    for line, state in _states(lines):
        if fullest and _begins(fullest.record, state):
            fullest.record = state
        elif not (fullest and _begins(state, fullest.record)):
            if fullest:
                yield fullest
            fullest = LogDraft(record=state, line=line)
    if fullest:
        yield fullest


STATES = EventFormat(
    "langgraph", lambda r: _is_event(r) or _is_snapshot(r) or _opens_stream(r), _read
)
