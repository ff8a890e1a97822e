"""Claude Code: saved sessions with their sub-agents, and `stream-json` output."""

import re
from collections.abc import Iterator
from typing import Any

from sixfold.core.transcript import Step, lookup
from sixfold.readers.draft import LogDraft, delegated
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext
from sixfold.readers.messages import steps_of
from sixfold.readers.values import (
    Record,
    as_dict,
    as_name,
    as_number,
    as_text,
    dicts,
    elapsed,
    first,
    one_or_many,
    total,
)

_BOOKKEEPING = frozenset(
    (
        *("progress", "summary", "system", "file-history-snapshot", "queue-operation", "tag"),
        *("attachment", "last-prompt", "custom-title", "ai-title", "permission-mode", "pr-link"),
        *("agent-name", "stream_event", "rate_limit_event", "tool_progress", "result"),
    )
)
_NOTICES = (
    *("<local-command-", "<system-reminder>", "<task-notification>", "<bash-std"),
    *("<ide_", "[Request interrupted"),
)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>")
_AGENT_ID = re.compile(r"[\w-]{1,80}")


def _recognises(record: Record) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return type(record.get("message")) is dict and _session(record) is not None
    if "leafUuid" in record or ("parentUuid" in record and "sessionId" in record):
        return True
    if kind == "system":  # Hooks report before `init` does.
        return record.get("subtype") == "init" or "hook_id" in record
    return kind == "result" and "session_id" in record and "num_turns" in record


def _read(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    entries: list[Record] = []
    start, session = 0, None
    for line, entry in lines:
        kind = as_text(entry.get("type"))
        # A resumed session carries on its parent chain under a new id.
        linked = first(entry, "parentUuid", "logicalParentUuid", "parent_tool_use_id")
        named = _session(entry) if kind in ("user", "assistant", "result") else None
        if session and named not in (None, session) and not linked:
            yield from _read_session(entries, start, session, reading)
            entries = []
        start, session = start if entries else line, named or session
        entries.append(entry if kind != "progress" else _links_only(entry))
    yield from _read_session(entries, start, session, reading)


def _session(entry: Record) -> str | None:
    return as_name(first(entry, "sessionId", "session_id"))


def _links_only(entry: Record) -> Record:
    """Progress lines repeat a sub-agent's messages, but the parent chain runs through them."""
    return {key: entry.get(key) for key in ("type", "uuid", "parentUuid", "isSidechain")}


def _read_session(
    entries: list[Record], line: int, session: str | None, reading: ReadContext
) -> Iterator[LogDraft]:
    entries = _with_interjections(entries)
    turns = [entry for entry in entries if _is_turn(entry)]
    results = [entry for entry in entries if entry.get("type") == "result"]
    draft = LogDraft(record={"id": session}, line=line)
    for entry in entries:
        if (kind := as_text(entry.get("type"))) not in _BOOKKEEPING and not _is_turn(entry):
            reading.skip(kind, entry, draft)
    if not (turns or results):
        return
    speakers = _speakers(entries)
    if turns and all(entry.get("isSidechain") for entry in turns):  # A sub-agent's file, alone.
        draft.record["id"] = f"{session}/{as_name(turns[0].get('agentId')) or 'agent'}"
        speakers = {}
    else:
        turns = _with_subagents(turns, session, speakers, reading)
    _add_turns(draft, turns, speakers)
    draft.seconds = elapsed(entry.get("timestamp") for entry in turns)
    if results:
        _add_results(draft, results)
    if draft.steps:
        yield draft


def _with_interjections(entries: list[Record]) -> list[Record]:
    """What the user types while the agent works is an attachment, or only a line of the queue."""
    attached = {as_text(lookup(entry, "attachment.prompt")) for entry in entries}

    def as_turn(entry: Record) -> Record:
        said = None
        if lookup(entry, "attachment.type") == "queued_command":
            said = lookup(entry, "attachment.prompt")
        elif entry.get("reason") == "absorbed_mid_turn":
            said = None if as_text(entry.get("content")) in attached else entry.get("content")
        return entry | {"type": "user", "message": {"content": said}} if said else entry

    return list(map(as_turn, entries))


def _is_turn(entry: Record) -> bool:
    return entry.get("type") in ("user", "assistant") and type(entry.get("message")) is dict


def _speakers(entries: list[Record]) -> dict[int, str]:
    """By `id()` of each line that is not of the main conversation, whose it is."""
    by_uuid = {entry["uuid"]: entry for entry in entries if type(entry.get("uuid")) is str}
    main = [entry for entry in entries if _is_turn(entry) and not entry.get("isSidechain")]
    kept: set[int] = set()
    link = main[-1] if main else None
    while link is not None and id(link) not in kept:
        kept.add(id(link))
        link = by_uuid.get(as_text(first(link, "parentUuid", "logicalParentUuid")))
    speakers: dict[int, str] = {}
    count = 0
    for entry in entries:
        parent = id(by_uuid.get(as_text(entry.get("parentUuid"))))
        if parent in speakers:
            speakers[id(entry)] = speakers[parent]
        elif entry.get("isSidechain") or entry.get("parent_tool_use_id"):
            count += 1
            name = as_name(first(entry, "agentId", "parent_tool_use_id"))
            speakers[id(entry)] = name or f"agent-{count}"
        elif parent in kept and id(entry) not in kept and _is_prompt(entry):
            # The user went back and asked again. What the agent did here still happened.
            speakers[id(entry)] = "rewound"
    return speakers


def _is_prompt(entry: Record) -> bool:
    blocks = dicts(as_dict(entry.get("message")).get("content"))
    results = any(block.get("type") == "tool_result" for block in blocks)
    return entry.get("type") == "user" and not (results or first(entry, "isMeta", "attachment"))


def _with_subagents(
    turns: list[Record], session: str | None, speakers: dict[int, str], reading: ReadContext
) -> list[Record]:
    """Put each sub-agent's own file before the result that it returned."""
    if reading.path is None:
        return turns
    folder = reading.path.parent / reading.path.name.partition(".")[0] / "subagents"

    def subagent(name: str) -> list[Record]:
        paths = (folder / f"agent-{name}.jsonl", folder.parent.parent / f"agent-{name}.jsonl")
        found = [entry for path in paths for _, entry in reading.follow(path) if _is_turn(entry)]
        speakers.update(dict.fromkeys(map(id, found), name))
        return found

    merged = []
    for entry in turns:
        name = as_text(as_dict(entry.get("toolUseResult")).get("agentId"))
        if _AGENT_ID.fullmatch(name):
            merged += subagent(name)
        merged.append(entry)
    # One that was interrupted returned nothing, so no result names it.
    for path in reading.neighbours.by_folder.get(folder, ()):
        if path.match("agent-*.jsonl"):
            merged += subagent(path.stem.removeprefix("agent-"))
    return merged


def _add_turns(draft: LogDraft, turns: list[Record], speakers: dict[int, str]) -> None:
    replies: dict[Any, tuple[bool, Record]] = {}
    merged: list[tuple[Record, str | None, list[Any]]] = []
    seen: dict[str | int, list[Any]] = {}
    for entry in turns:
        message, speaker = entry["message"], speakers.get(id(entry))
        blocks = list(one_or_many(first(message, "content", "parts")))
        # A resumed session repeats lines. Qwen Code gives all the lines of a reply one id.
        earlier = seen.setdefault(as_name(entry.get("uuid")) or id(entry), [])
        if earlier and (entry["type"] == "user" or blocks in earlier):
            continue
        earlier.append(blocks.copy())
        if entry["type"] == "assistant" and message.get("model") != "<synthetic>":
            # Each block of a reply has a line of its own, and the last has the final usage.
            key = as_name(message.get("id")) or id(message)
            replies[key] = (speaker is not None, message)
            if merged and merged[-1][0]["message"].get("id") == key:
                merged[-1][2].extend(blocks)
                continue
        merged.append((entry, speaker, blocks))
    for at, (entry, speaker, blocks) in enumerate(merged):
        if entry["type"] == "assistant" or not _text(next(iter(blocks), "")).startswith(
            "<command-"
        ):
            said = {"role": entry["type"], "content": blocks}
            draft.log(f"message {at + 1}", entry["message"] | said)
        if entry["type"] == "user":
            following = merged[at + 1][2][:1] if at + 1 < len(merged) else []
            steps = _user_steps(entry, blocks, following)
        elif entry["message"].get("model") == "<synthetic>":  # The program wrote it, not the model.
            steps = steps_of("system", blocks)
            if entry.get("isApiErrorMessage") and at + 1 == len(merged):
                draft.error = steps[0].text
        else:
            steps = steps_of("assistant", blocks)
        draft.steps += delegated(steps, speaker) if speaker else steps
    for _, message in sorted(replies.values(), key=lambda reply: reply[0]):
        draft.count_call(message.get("usage"), message.get("model"))


def _user_steps(entry: Record, blocks: list[Any], following: list[Any]) -> list[Step]:
    """Tool results, notices and commands all pose as the user."""
    if entry.get("isMeta") or entry.get("isCompactSummary"):
        return steps_of("system", blocks)
    text = _text(blocks[0]) if blocks else ""
    if text.startswith("<command-") and (command := _COMMAND.search(text)):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        local = any(_text(block).startswith("<local-command-") for block in following)
        return [Step("system" if local else "user", f"{command[1]} {arguments}".strip())]
    blocks = [piece for block in blocks for piece in _apart_from_reminder(block)]
    notices = [block for block in blocks if _text(block).startswith(_NOTICES)]
    said = [block for block in blocks if not _text(block).startswith(_NOTICES)]
    steps = steps_of("user", said) if said else []
    return steps + [Step("system", _text(notice)) for notice in notices]


def _apart_from_reminder(block: Any) -> list[Any]:
    """A reminder may share a block with what the user said after it."""
    reminder, end, said = _text(block).rpartition("</system-reminder>")
    return (
        [reminder + end, said.strip()]
        if reminder.startswith(_NOTICES) and said.strip()
        else [block]
    )


def _text(block: Any) -> str:
    return (block if type(block) is str else as_text(as_dict(block).get("text"))).lstrip()


def _add_results(draft: LogDraft, results: list[Record]) -> None:
    """Result lines have the true totals. Cost and `modelUsage` run on from one to the next."""
    last = results[-1]
    counted, draft.usage = draft.usage, []
    for model, usage in as_dict(last.get("modelUsage")).items():
        draft.count_call(usage, model)
    if not draft.usage:
        for result in results:
            draft.count_call(result.get("usage"))
    draft.usage = draft.usage or counted
    draft.cost_usd = as_number(first(last, "total_cost_usd", "cost_usd"))
    if (milliseconds := total(result.get("duration_ms") for result in results)) is not None:
        draft.seconds = milliseconds / 1000
    if last.get("is_error") or as_text(last.get("subtype")).startswith("error"):
        draft.error = as_text(first(last, "result", "errors", "subtype")) or "error"
    if (structured := last.get("structured_output")) is not None:
        draft.steps.append(Step("assistant", as_text(structured)))
    elif not draft.steps:  # `--output-format json` prints the result alone.
        draft.steps.append(Step("assistant", as_text(last.get("result"))))


SESSION = EventFormat("claude code", _recognises, _read)
