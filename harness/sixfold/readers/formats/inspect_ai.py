"""Inspect AI's logs: one JSON document, or an `.eval` zip with a member for each sample."""

import copy
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sixfold.core.errors import InputError
from sixfold.core.transcript import Step, lookup
from sixfold.readers.draft import LogDraft, delegated
from sixfold.readers.files import MAX_RECORD_BYTES, TOO_LARGE, BadRecordError, check_expansion
from sixfold.readers.formats.base import ReadContext, RecordFormat
from sixfold.readers.jsonfiles import parse_json
from sixfold.readers.messages import add_messages
from sixfold.readers.parts import read_call, read_result
from sixfold.readers.payloads import add_request
from sixfold.readers.values import Record, as_dict, as_list, as_name, as_number, as_text, dicts

if TYPE_CHECKING:
    from zipfile import ZipFile

_ZSTD = 93
_HEADERS = ("header.json", "_journal/start.json")
_SAMPLE = re.compile(r"samples/(.+_epoch_\d+)(\.json|/sample\.json)")
_CHUNK = re.compile(r"(samples/.+_epoch_\d+/(?:messages|events|attachments))/(\d{1,12})\.json")
_ATTACHMENT = "attachment://"


def is_archive(path: Path) -> bool:
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            return not set(_HEADERS).isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}).") from error


def read_archive(path: Path, reading: ReadContext) -> Iterator[LogDraft]:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        check_expansion(path, path.stat().st_size, sum(i.file_size for i in archive.infolist()))
        names = dict.fromkeys(archive.namelist())
        chunks: dict[str, list[tuple[int, str]]] = {}
        for chunk in filter(None, map(_CHUNK.fullmatch, names)):
            chunks.setdefault(chunk[1], []).append((int(chunk[2]), chunk[0]))

        def sequence(folder: str) -> list[Any]:
            members = (_member(archive, name) for _, name in sorted(chunks.get(folder, ())))
            return [item for member in members for item in as_list(member)]

        header = as_dict(_member(archive, next(name for name in _HEADERS if name in names)))
        for match in filter(None, map(_SAMPLE.fullmatch, names)):
            try:
                sample = as_dict(_member(archive, match[0]))
                if match[2] != ".json":
                    folder = f"samples/{match[1]}"
                    pool, ranges = sequence(f"{folder}/messages"), sample.get("message_refs")
                    sample["messages"] = [m for a, b in as_list(ranges) for m in pool[a:b]]
                    sample["events"] = sequence(f"{folder}/events")
                    texts = sequence(f"{folder}/attachments")
                    sample["attachments"] = {str(at): text for at, text in enumerate(texts)}
                    if f"{folder}/metadata.json" in names:
                        sample["metadata"] = _member(archive, f"{folder}/metadata.json")
                yield from _drafts(sample, as_dict(header.get("eval")), reading)
            except BadRecordError as error:
                reading.on_bad(0, f"{match[0]}: {error}")


def _member(archive: "ZipFile", name: str) -> Any:
    import zipfile

    import zstandard

    info = copy.copy(archive.getinfo(name))
    if info.file_size > MAX_RECORD_BYTES:
        raise BadRecordError(TOO_LARGE)
    size, packed = info.file_size, info.compress_type == _ZSTD
    if packed:  # `zipfile` knows this method only from Python 3.14, so it hands over the raw bytes.
        info.compress_type, info.file_size = zipfile.ZIP_STORED, info.compress_size
        del info.CRC
    damage = (zipfile.BadZipFile, zstandard.ZstdError, zlib.error, OSError, EOFError, ValueError)
    try:
        with archive.open(info) as file:
            if not packed:
                return parse_json(file.read(size))
            frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            return parse_json(frames.read(size))
    except (*damage, RuntimeError) as error:
        raise BadRecordError(f"it is damaged ({error})") from error


def _read_json(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    for sample in dicts(record.get("samples")):
        yield from _drafts(sample, record["eval"], reading)


def _drafts(sample: Record, run: Record, reading: ReadContext) -> Iterator[LogDraft]:
    if sample.get("invalidation"):  # Inspect's own retry runs such a sample again.
        name = f"sample {sample.get('id')!r}, epoch {sample.get('epoch')}"
        reading.source.bad_record(0, f"{name}, is marked invalid; run it again with `eval-retry`")
    else:
        yield _draft(sample, run)


def _draft(sample: Record, run: Record) -> LogDraft:
    draft = LogDraft(format="inspect", seconds=as_number(sample.get("total_time")))
    messages = _attached(dicts(sample.get("messages")), as_dict(sample.get("attachments")))
    add_messages(draft, [_chat_message(message) for message in messages])
    draft.log("", {"messages": messages})
    _add_subagents(draft, dicts(sample.get("events")), as_dict(sample.get("attachments")))
    if not draft.steps:  # It failed before its first turn.
        add_request(draft, sample.get("input"))
        draft.steps.append(Step("assistant"))
    draft.error = as_text(lookup(sample, "error.message") or sample.get("error")) or None
    if (limit := as_dict(sample.get("limit"))) and not draft.error:
        draft.error = f"The run was stopped at its {as_text(limit.get('type'))} limit."
    draft.models = []
    draft.count_call(None, run.get("model"))
    _add_usage(draft, sample)
    draft.record = {
        "task": sample.get("id"),
        "trial": sample.get("epoch"),
        "dataset": as_name(run.get("task")),
        "reference": sample.get("target"),
        "scores": sample.get("scores"),
        "metadata": sample.get("metadata"),
    }
    for event in dicts(sample.get("events")):
        if event.get("event") == "model" and event.get("tools"):
            draft.offer_tools(_attached(event["tools"], as_dict(sample.get("attachments"))))
            break
    return draft


def _add_subagents(draft: LogDraft, events: list[Record], attachments: Record) -> None:
    """What an agent does when it is called as a tool, or handed over to, is only in the events."""
    shown = {call.id for step in draft.steps for call in step.calls}
    in_tool: set[str] = set()
    agents: dict[str, str] = {}
    before: dict[str | None, list[Step]] = {}
    latest = None
    for event in events:
        name, kind, parent = as_text(event.get("id")), event.get("type"), event.get("parent_id")
        if kind == "scorers":  # A scorer may run agents too.
            break
        if event.get("event") == "span_begin":
            if kind == "tool" or parent in in_tool:
                in_tool.add(name)
            if kind == "agent" and parent in in_tool:
                agents[name] = as_text(event.get("name"))
            elif parent in agents:
                agents[name] = agents[parent]
        elif event.get("event") == "tool" and name in shown:
            latest = name
        elif event.get("event") == "tool" and (agent := agents.get(event.get("span_id", ""))):
            run = _attached(event, attachments)
            steps = [
                Step("assistant", calls=(read_call(run),)),
                read_result(run, run.get("result")),
            ]
            before.setdefault(latest, []).extend(delegated(steps, agent))
    merged: list[Step] = []
    for step in draft.steps:
        if step.role == "tool":
            merged += before.pop(step.call_id, ())
        merged.append(step)
    draft.steps = merged + [step for steps in before.values() for step in steps]


def _chat_message(message: Record) -> Record:
    return message | {"name": message.get("function")}


def _attached(value: Any, attachments: Record) -> Any:
    if type(value) is str and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if type(value) is list:
        return [_attached(item, attachments) for item in value]
    if type(value) is dict:
        return {key: _attached(item, attachments) for key, item in value.items()}
    return value


def _add_usage(draft: LogDraft, sample: Record) -> None:
    """The sample's totals, less what its scorers spent: that is not the agent's cost."""
    totals = {model: dict(as_dict(u)) for model, u in as_dict(sample.get("model_usage")).items()}
    for event in _scorers_calls(dicts(sample.get("events"))):
        usage = totals.get(as_text(event.get("model")), {})
        for key, count in as_dict(lookup(event, "output.usage")).items():
            if type(count) in (int, float) and type(usage.get(key)) in (int, float):
                usage[key] -= count
    for model, usage in totals.items():
        if usage.get("input_tokens") or usage.get("output_tokens"):
            draft.count_call(usage, model)
            draft.add_cost(as_number(usage.get("total_cost")))


def _scorers_calls(events: list[Record]) -> Iterator[Record]:
    """A scorer that an agent calls mid-run has no span, only a score event after its calls.

    Those are told from the agent's own by their prompt, which does not open as the agent's does.
    """
    scoring, opening = False, None
    apart: list[Record] = []
    for event in events:
        if event.get("type") in ("scorers", "scorer", "solver"):
            scoring = event["type"] != "solver"
        elif event.get("event") == "model" and event.get("cache") != "read":
            start = lookup(event, "input.0.content") or lookup(event, "input_refs.0.0")
            opening = as_text(start) if opening is None else opening
            if scoring:
                yield event
            else:
                apart = [] if as_text(start) == opening else [*apart, event]
        elif event.get("event") == "score" and event.get("intermediate"):
            yield from (call for call in apart if call.get("span_id") == event.get("span_id"))
            apart = []


JSON_LOG = RecordFormat(
    "inspect", "eval", lambda record: "task" in as_dict(record["eval"]), _read_json
)
