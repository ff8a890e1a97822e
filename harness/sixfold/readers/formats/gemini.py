"""Sessions of the Gemini CLI and of Google's Agent Development Kit."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sixfold.core.transcript import Step, lookup
from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext, RecordFormat
from sixfold.readers.messages import add_messages, steps_of
from sixfold.readers.parts import read_call, read_content, read_result
from sixfold.readers.values import (
    Record,
    as_dict,
    as_list,
    as_text,
    dicts,
    elapsed,
    first,
    snake_keys,
)


def _read_cli_session(session: Record, reading: ReadContext) -> Iterator[LogDraft]:
    draft = LogDraft(record={"id": session.get("sessionId")}, line=1)
    messages = dicts(session.get("messages"))
    answered = set()
    for number, message in enumerate(messages, 1):
        kind, content = message.get("type"), message.get("content")
        if kind in ("user", "gemini"):
            draft.log(f"message {number}", message)
        if kind == "user":
            # Newer versions repeat each result as a message from the user.
            parts = content if type(content) is list else [content]
            ids = (as_text(lookup(as_dict(part), "functionResponse.id")) for part in parts)
            if new := [part for part, name in zip(parts, ids, strict=True) if name not in answered]:
                add_messages(draft, [{"role": "user", "content": new}])
        elif kind == "gemini":
            draft.steps += _cli_reply(message)
            draft.count_call(message.get("tokens"), message.get("model"))
            answered |= {as_text(call.get("id")) for call in dicts(message.get("toolCalls"))} - {""}
        elif kind not in ("info", "warning", "error"):
            reading.skip(kind, message, draft)
    if messages and messages[-1].get("type") == "error":
        draft.error = as_text(messages[-1].get("content"))
    draft.seconds = elapsed(message.get("timestamp") for message in messages)
    if draft.steps:
        yield draft


def _cli_reply(message: Record) -> list[Step]:
    calls, content = dicts(message.get("toolCalls")), message.get("content")
    if type(content) is list:
        content = [part for part in dicts(content) if "text" in part and not part.get("thought")]
        content = "".join(as_text(part["text"]) for part in content)
    thoughts = (as_text(first(t, "description", "subject")) for t in dicts(message.get("thoughts")))
    text, unseen = read_content(content)
    reply = Step(
        "assistant", text, tuple(map(read_call, calls)), thinking="\n".join(thoughts), unseen=unseen
    )
    return [reply, *(read_result(call, _cli_result(call)) for call in calls if "result" in call)]


def _cli_result(call: Record) -> Any:
    parts = dicts(call["result"])
    if not parts:
        return call["result"]
    response = as_dict(lookup(parts[0], "functionResponse.response"))
    result = first(response, "output", "error") or response or parts[0]
    return [{"text": as_text(result)}, *parts[1:]]


def _read_cli_log(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    """A later line replaces the message with its id; `$set` and `$rewindTo` edit the session."""
    session: Record = {}
    messages: dict[str, Record] = {}
    for _, entry in lines:
        if "$rewindTo" in entry:
            while messages and messages.popitem()[0] != entry["$rewindTo"]:
                pass
        elif "id" in entry:
            messages[as_text(entry["id"])] = entry
        else:
            session |= as_dict(entry.get("$set")) or entry
            if "messages" in session:
                messages = {
                    as_text(each.get("id")): each for each in dicts(session.pop("messages"))
                }
    return _read_cli_session(session | {"messages": list(messages.values())}, reading)


def _opens_stream(record: Record) -> bool:
    return record.get("type") == "init" and "session_id" in record


def _read_cli_stream(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    """`--output-format stream-json`, in which a reply comes in pieces."""
    draft = LogDraft()
    for is_piece, group in groupby(lines, lambda entry: entry[1].get("delta") is True):
        if is_piece:
            pieces = [as_text(event.get("content")) for _, event in group]
            draft.steps.append(Step("assistant", "".join(pieces)))
            draft.log("a streamed reply", {"role": "assistant", "content": pieces})
            continue
        for line, event in group:
            if _opens_stream(event):
                if draft.steps:
                    yield draft
                row = {"id": event["session_id"], "model": event.get("model")}
                draft = LogDraft(record=row, line=line)
            elif event.get("type") == "result":
                stats = as_dict(event.get("stats"))
                for model, usage in (as_dict(stats.get("models")) or {"": stats}).items():
                    draft.count_call(usage, model)
                draft.record["milliseconds"] = stats.get("duration_ms")
                draft.error = as_text(lookup(event, "error.message")) or None
            elif event.get("type") in ("message", "tool_use", "tool_result"):
                add_messages(draft, [event | {"id": event.get("tool_id")}])
                draft.log(f"line {line}", event | {"id": event.get("tool_id")})
            elif event.get("type") != "error":
                reading.skip(event.get("type"), event, draft)
    if draft.steps:
        yield draft


def _is_adk_event(record: Record) -> bool:
    return "author" in record and ("invocation_id" in record or "invocationId" in record)


def _read_adk_session(session: Record, reading: ReadContext) -> Iterator[LogDraft]:
    draft = LogDraft(record={"id": session.get("id"), "state": session.get("state")}, line=1)
    events = [snake_keys(event) for event in dicts(session["events"]) if not event.get("partial")]
    authors = {as_text(event.get("author")) for event in events if event.get("content")} - {"user"}
    draft.log("", {"events": [{"content": event.get("content")} for event in events]})
    for event in events:
        if parts := as_list(as_dict(event.get("content")).get("parts")):
            role = "user" if event.get("author") == "user" else "assistant"
            name = event.get("author") if role == "assistant" and len(authors) > 1 else None
            add_messages(draft, [{"role": role, "name": name, "parts": parts}])
        draft.count_call(event.get("usage_metadata"), event.get("model_version"))
        draft.error = as_text(event.get("error_message")) or None
    draft.seconds = elapsed(event.get("timestamp") for event in events if event.get("content"))
    if draft.steps:
        yield draft


def _read_adk_events(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    return _read_adk_session({"events": [event for _, event in lines]}, reading)


def _read_adk_results(results: Record, reading: ReadContext) -> Iterator[LogDraft]:
    """What `adk eval` saves: each case's whole session, beside its scores."""
    for case in dicts(results["eval_case_results"]):
        if "events" not in (session := as_dict(case.get("session_details"))):
            reading.on_bad(0, f"the case {case.get('eval_id')!r} has no `session_details.events`")
            continue
        for draft in _read_adk_session(session, reading):
            draft.record |= {"task": case.get("eval_id"), "status": case.get("final_eval_status")}
            yield draft


def _read_adk_cases(eval_set: Record, reading: ReadContext) -> Iterator[LogDraft]:
    """An eval set, whose cases are sessions that were saved to be replayed."""
    for number, case in enumerate(map(snake_keys, dicts(eval_set["eval_cases"]))):
        draft = LogDraft(record={"task": case.get("eval_id")})
        for turn in map(snake_keys, dicts(case.get("conversation"))):
            work = snake_keys(turn.get("intermediate_data"))
            parts = [{"function_call": call} for call in dicts(work.get("tool_uses"))]
            parts += [{"function_response": result} for result in dicts(work.get("tool_responses"))]
            for event in dicts(work.get("invocation_events")):
                parts += as_list(lookup(event, "content.parts"))
            parts += as_list(lookup(turn, "final_response.parts"))
            asked = as_list(lookup(turn, "user_content.parts"))
            draft.steps += steps_of("user", asked) + steps_of("assistant", parts)
        draft.log(f"case {number + 1}", {"conversation": case.get("conversation")})
        if draft.steps:
            yield draft
        else:
            reading.on_bad(0, f"the case {case.get('eval_id')!r} has no `conversation`")


CLI_SESSION = RecordFormat(
    "gemini cli", "projectHash", lambda r: "messages" in r, _read_cli_session
)
CLI_LOG = EventFormat(
    "gemini cli", lambda r: "projectHash" in r and "messages" not in r, _read_cli_log
)
CLI_STREAM = EventFormat("gemini cli", _opens_stream, _read_cli_stream)
ADK_SESSION = RecordFormat(
    "adk", "events", lambda r: any(map(_is_adk_event, dicts(r["events"]))), _read_adk_session
)
ADK_RESULTS = RecordFormat(
    "adk", "eval_case_results", lambda r: "eval_set_id" in r, _read_adk_results
)
ADK_CASES = RecordFormat("adk", "eval_cases", lambda r: "eval_set_id" in r, _read_adk_cases)
ADK_EVENTS = EventFormat("adk", _is_adk_event, _read_adk_events)
