"""Codex CLI: saved rollouts with their sub-agents, and the output of `codex exec --json`."""

import re
from collections.abc import Iterator, Set
from pathlib import Path

from sixfold.core.hashing import digest
from sixfold.core.transcript import Step, ToolCall, lookup
from sixfold.readers.draft import LogDraft, delegated
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext
from sixfold.readers.messages import add_messages, is_message
from sixfold.readers.parts import read_result
from sixfold.readers.payloads import add_system
from sixfold.readers.values import (
    Record,
    as_count,
    as_dict,
    as_name,
    as_text,
    dicts,
    elapsed,
    first,
)

_ROLLOUT_TYPES = (
    "session_meta",
    "response_item",
    "event_msg",
    "turn_context",
    "compacted",
    "token_usage_record",
)
_INJECTED = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>"),
    *("<turn_aborted>", "<subagent_notification>", "<user_shell_command>", "<permissions "),
)
_THREAD_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _is_rollout(record: Record) -> bool:
    return record.get("type") in _ROLLOUT_TYPES and type(record.get("payload")) is dict


def _read_rollouts(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    entries: list[tuple[int, Record]] = []
    family: set[str] = set()
    for line, entry in lines:
        if meta := _meta(entry):
            # A resumed session repeats its own header, and a fork repeats its ancestors'.
            if len(entries) > 1 and as_text(meta.get("id")) not in family:
                yield from filter(_has_steps, [_read_rollout(entries, reading)])
                entries, family = [], set()
            family |= {as_text(meta.get("id")), as_text(meta.get("forked_from_id")), _parent(meta)}
        entries.append((line, entry))
    yield from filter(_has_steps, [_read_rollout(entries, reading)])


def _has_steps(draft: LogDraft) -> bool:
    return any(step.role != "system" for step in draft.steps)


def _meta(entry: Record) -> Record:
    return as_dict(entry.get("payload")) if entry.get("type") == "session_meta" else {}


def _parent(meta: Record) -> str:
    spawned_by = lookup(meta, "source.subagent.thread_spawn.parent_thread_id")
    return as_text(meta.get("parent_thread_id") or spawned_by)


def _by_parent(records: Iterator[Record]) -> Iterator[tuple[str, Record]]:
    if parent := _parent(meta := _meta(next(records, {}))):
        yield parent, meta


def _read_rollout(
    lines: list[tuple[int, Record]], reading: ReadContext, inherited: Set[str] = frozenset()
) -> LogDraft:
    """`inherited` has a digest of each item of the thread that started this one."""
    entries = [entry for _, entry in lines]
    meta = _meta(entries[0])
    draft = LogDraft(record={"id": meta.get("id")}, line=lines[0][0])
    add_system(draft, lookup(meta, "base_instructions.text"))
    start = _own_start(entries, inherited)
    _add_usage(draft, entries, start, inherited)
    children = _children(entries[start:], as_text(meta.get("id")), reading)
    known = inherited | {_mark(entry) for entry in entries} if children else inherited
    for line, entry in lines[start:]:
        kind, payload = entry.get("type"), as_dict(entry.get("payload"))
        if kind == "response_item":
            _add_item(draft, payload, line, reading)
            output = as_text(payload.get("output"))
            for path in [p for p, names in children.items() if any(n in output for n in names)]:
                _add_child(draft, path, children.pop(path)[0], reading, known)
        elif kind == "event_msg":
            _add_event(draft, payload)
        elif kind not in _ROLLOUT_TYPES:
            reading.skip(kind, entry, draft)
    for path, names in children.items():
        _add_child(draft, path, names[0], reading, known)
    draft.seconds = elapsed(entry.get("timestamp") for entry in entries[max(start, 1) :])
    return draft


def _add_event(draft: LogDraft, event: Record) -> None:
    kind = event.get("type")
    if kind == "user_message":
        draft.error = None
    elif kind == "error":
        draft.error = as_text(event.get("message"))
    elif kind in ("task_complete", "turn_complete") and (error := event.get("error")):
        draft.error = as_text(as_dict(error).get("message") or error)
    elif kind == "thread_rolled_back" and (count := as_count(event.get("num_turns"))):
        # The user took these turns back. What the agent did in them still happened.
        turns = [at for at, s in enumerate(draft.steps) if s.role == "user" and not s.subagent]
        if turns:
            start = turns[-count:][0]
            draft.steps[start:] = delegated(draft.steps[start:], "rewound")
            draft.error = None


def _mark(entry: Record) -> str:
    """The same for an entry and for its copy in a fork, which has a new time."""
    return digest(entry.get("payload"))


def _own_start(entries: list[Record], inherited: Set[str]) -> int:
    """A sub-agent's file may open with a copy of its parent's steps and token counts."""
    meta = _meta(entries[0])
    if ordinal := as_count(meta.get("subagent_history_start_ordinal")):
        return sum((as_count(e.get("ordinal")) or at) < ordinal for at, e in enumerate(entries))
    if not (inherited and meta.get("forked_from_id")):
        return 0
    start = 0
    for at, entry in enumerate(entries):
        if _mark(entry) in inherited:
            start = at + 1
        elif entry.get("type") == "response_item":
            break
    return start


def _children(entries: list[Record], thread: str, reading: ReadContext) -> dict[Path, list[str]]:
    """The files of a thread's sub-agents, each with the names that a result may know it by."""
    payloads = [as_dict(entry.get("payload")) for entry in entries]
    spawns = [item.get("call_id") for item in payloads if item.get("name") == "spawn_agent"]
    if not spawns:
        return {}
    outputs = (as_text(item.get("output")) for item in payloads if item.get("call_id") in spawns)
    named = _THREAD_ID.findall(" ".join(outputs))
    beside = reading.path.parent.glob("rollout-*") if reading.path and named else ()
    files = dict.fromkeys([*reading.neighbours.files, *beside])
    found = {path: [name] for name in named for path in files if name in path.name}
    # Newer versions return only the sub-agent's path, and its own header names the parent.
    for path, meta in reading.neighbours.find(thread, _by_parent, b'"parent_thread_id"'):
        address = meta.get("agent_path") or lookup(meta, "source.subagent.thread_spawn.agent_path")
        found[path] = [as_text(meta.get("id")), f'"{address}"']
    return found


def _add_child(
    draft: LogDraft, path: Path, name: str, reading: ReadContext, inherited: Set[str]
) -> None:
    if lines := reading.follow(path):
        child = _read_rollout(lines, reading, inherited)
        draft.steps += delegated(child.steps, name)
        draft.absorb(child)


def _add_usage(draft: LogDraft, entries: list[Record], start: int, inherited: Set[str]) -> None:
    is_child = bool(_parent(_meta(entries[0])))
    model = None
    totals: Record = {}
    for at, entry in enumerate(entries):
        payload = as_dict(entry.get("payload"))
        latest = as_dict(lookup(payload, "info.total_token_usage")) or totals
        if entry.get("type") == "turn_context":
            model = payload.get("model")
            draft.count_call(None, model if at >= start else None)
        elif latest != totals and at >= start and _mark(entry) not in inherited:
            # A sub-agent's totals may run on from its parent's.
            own = lookup(payload, "info.last_token_usage") if is_child else None
            draft.count_call(own or _growth(totals, latest), model)
        totals = latest


def _growth(before: Record, after: Record) -> Record:
    """Totals are cumulative and events repeat. One that falls has begun again."""
    change = {
        key: count - (as_count(before.get(key)) or 0)
        for key, count in after.items()
        if type(count) is int
    }
    return after if change.get("input_tokens", 0) < 0 else change


def _add_item(draft: LogDraft, item: Record, line: int, reading: ReadContext) -> None:
    if not is_message(item):
        if item.get("type") not in ("ghost_snapshot", "compaction"):
            reading.skip(item.get("type"), item, draft)
        return
    draft.log(f"line {line}", item)
    texts = [as_text(part.get("text")).lstrip() for part in dicts(item.get("content"))]
    if item.get("role") == "user" and texts and all(t.startswith(_INJECTED) for t in texts):
        item = item | {"role": "system"}
    add_messages(draft, [item])


def _is_exec(record: Record) -> bool:
    return record.get("type") in ("thread.started", "item.completed")


def _read_exec(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    draft = LogDraft(line=1)
    for line, event in lines:
        kind = as_text(event.get("type"))
        if kind == "thread.started" and event.get("thread_id") != draft.record.get("id"):
            yield from filter(_has_steps, [draft])
            draft = LogDraft(record={"id": event.get("thread_id")}, line=line)
        elif kind == "item.completed":
            _add_exec_item(draft, as_dict(event.get("item")), line, reading)
        elif kind == "turn.completed":
            draft.count_call(event.get("usage"))
            draft.error = None
        elif kind == "turn.failed":
            draft.error = as_text(as_dict(event.get("error")).get("message")) or "the turn failed"
            draft.steps = draft.steps or [Step("assistant")]
        elif not kind.startswith(("thread.", "turn.", "item.", "error")):
            reading.skip(kind, event, draft)
    yield from filter(_has_steps, [draft])


def _add_exec_item(draft: LogDraft, item: Record, line: int, reading: ReadContext) -> None:
    kind = as_text(first(item, "type", "item_type"))
    if steps := _exec_steps(item, kind):
        draft.steps += steps
        name = next((call.name for call in steps[0].calls), None)
        run = {
            "name": name,
            "type": "tool_call",
            "id": item.get("id"),
            "output": item.get("aggregated_output", ""),
        }
        draft.log(f"line {line}", run if name else item)
    elif kind not in ("todo_list", "error"):
        reading.skip(kind, item, draft)


def _exec_steps(item: Record, kind: str) -> list[Step]:
    if kind in ("agent_message", "assistant_message"):
        return [Step("assistant", as_text(item.get("text")))]
    if kind == "reasoning":
        return [Step("assistant", thinking=as_text(item.get("text")))]
    if kind in ("command_execution", "file_change", "web_search") or kind.endswith("tool_call"):
        inputs = {
            key: item[key] for key in ("command", "changes", "query", "prompt") if key in item
        }
        name = as_name(item.get("tool")) or kind
        call = ToolCall(name, item.get("arguments", inputs), as_name(item.get("id")))
        output = first(item, "aggregated_output", "result", "agents_states", "status")
        return [Step("assistant", calls=(call,)), read_result(item, output)]
    return []


ROLLOUT = EventFormat("codex", _is_rollout, _read_rollouts)
EXEC = EventFormat("codex", _is_exec, _read_exec)
