"""OpenHands events: `action` and `observation` (V0), or `kind` (V1, also one to a file)."""

from collections.abc import Iterator

from sixfold.core.transcript import Step, ToolCall, lookup
from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext, RecordFormat
from sixfold.readers.messages import add_messages, steps_of
from sixfold.readers.parts import read_call, read_result
from sixfold.readers.values import (
    Record,
    as_dict,
    as_name,
    as_number,
    as_text,
    dicts,
    elapsed,
    first,
)

_RESULTS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")
_BOOKKEEPING = ("recall", "change_agent_state", "agent_state_changed", "null", "condensation")


def _is_event(record: Record) -> bool:
    if record.get("source") not in ("agent", "user", "environment") or "id" not in record:
        return False
    named = first(record, "action", "observation")
    return as_text(record.get("kind")).endswith("Event") or (
        type(named) is str and ("args" in record or "extras" in record)
    )


def _read_events(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    events = [event for _, event in lines]
    record: Record = {}
    if reading.path and reading.path.parent.name == "events" and len(events) == 1:
        for path in reading.neighbours.by_folder.get(reading.path.parent, ()):
            events += [event for _, event in reading.follow(path)]
        events.sort(key=lambda event: as_text(event.get("timestamp")))
        state = reading.follow(reading.path.parent.parent / "base_state.json")
        record = {"id": reading.path.parent.parent.name}
        record["stats"] = state[0][1].get("stats") if state else None
    return _read_run(record | {"history": events}, reading)


def _read_run(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    events = dicts(record["history"])
    draft = LogDraft(
        record={k: v for k, v in record.items() if k not in ("history", "metadata")}, line=1
    )
    replies: dict[str, Record] = {}
    for number, event in enumerate(events, 1):
        draft.log(f"event {number}", _as_said(event))
        if "kind" in event:
            _add_event(draft, event, reading)
        else:
            _add_action(draft, event, reading)
        if reply := as_dict(lookup(event, "tool_call_metadata.model_response")):
            replies[as_text(reply.get("id"))] = reply
    metered = list(as_dict(lookup(record, "stats.usage_to_metrics")).values())
    metered = metered or [record.get("metrics"), *(e.get("llm_metrics") for e in events[::-1])]
    for metrics in dicts(metered)[: None if record.get("stats") else 1]:
        usage = as_dict(metrics.get("accumulated_token_usage"))
        draft.count_call(usage, usage.get("model"))
        draft.add_cost(as_number(metrics.get("accumulated_cost")))
    counted = bool(draft.usage)
    for reply in replies.values():
        draft.count_call(None if counted else reply.get("usage"), reply.get("model"))
    draft.seconds = elapsed(event.get("timestamp") for event in events)
    if draft.steps:
        yield draft


def _as_said(event: Record) -> Record:
    """An event's message, call or result, without the names that OpenHands gives its own kinds."""
    if event.get("kind") in _RESULTS or type(event.get("observation")) is str:
        if event.get("observation") in _BOOKKEEPING:
            return {}
        call_id = event.get("tool_call_id") or lookup(event, "tool_call_metadata.tool_call_id")
        content = event.get("content") or lookup(event, "observation.content")
        return {"role": "tool", "id": call_id, "content": content}
    if event.get("action") in ("message", "finish"):
        said = first(as_dict(event.get("args")), "content", "final_thought")
        return {"role": event.get("source"), "content": said}
    if call_id := lookup(event, "tool_call_metadata.tool_call_id"):
        return {"type": "tool_call", "id": call_id}
    return {key: event.get(key) for key in ("llm_message", "tool_call")}


def _add_event(draft: LogDraft, event: Record, reading: ReadContext) -> None:
    kind = event["kind"]
    if kind == "SystemPromptEvent":
        draft.steps += steps_of("system", [event.get("system_prompt")])
    elif kind == "MessageEvent":
        add_messages(draft, [as_dict(event.get("llm_message"))])
    elif kind == "ActionEvent":
        call = read_call(event.get("tool_call") or event | {"arguments": event.get("action")})
        ending = lookup(event, "action.message") if call.name == "finish" else None
        text = steps_of("assistant", [event.get("thought"), ending])[0].text
        thinking = as_text(event.get("reasoning_content"))
        draft.steps.append(Step("assistant", text, (call,), thinking=thinking))
    elif kind in _RESULTS:
        seen = as_dict(event.get("observation"))
        content = first(seen, "content", "output") or seen or event.get("rejection_reason")
        draft.steps.append(read_result(event | {"is_error": seen.get("is_error")}, content))
    elif not as_text(kind).startswith(("Conversation", "Condensation", "Pause", "Token")):
        reading.skip(kind, event, draft)


def _add_action(draft: LogDraft, event: Record, reading: ReadContext) -> None:
    action, arguments = event.get("action"), as_dict(event.get("args"))
    about = as_dict(event.get("tool_call_metadata"))
    call_id = as_name(about.get("tool_call_id"))
    if first(event, "action", "observation") in _BOOKKEEPING:
        return
    if action in ("message", "system", "finish"):
        role = "user" if event.get("source") == "user" else "assistant"
        text = first(arguments, "content", "final_thought") or event.get("message")
        draft.steps += steps_of("system" if action == "system" else role, [text])
        draft.offer_tools(arguments.get("tools"))
    elif action:
        made = dicts(lookup(about, "model_response.choices.0.message.tool_calls"))
        call = ToolCall(as_text(about.get("function_name") or action), arguments, call_id)
        call = next((read_call(each) for each in made if each.get("id") == call_id), call)
        draft.steps.append(Step("assistant", as_text(arguments.get("thought")), (call,)))
    elif "observation" in event:
        status = {"id": call_id, "is_error": event["observation"] == "error"}
        draft.steps.append(read_result(status, event.get("content")))
    else:
        reading.skip(None, event, draft)


EVENTS = EventFormat("openhands", _is_event, _read_events)
RUN = RecordFormat(
    "openhands", "history", lambda r: any(map(_is_event, dicts(r["history"])[:1])), _read_run
)
