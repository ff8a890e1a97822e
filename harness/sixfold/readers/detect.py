"""From a file, or from records in memory, to drafts: the format is chosen by content."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from sixfold.core.errors import InputError
from sixfold.readers.columns import FieldMap
from sixfold.readers.draft import LogDraft
from sixfold.readers.files import (
    RECORD_ERRORS,
    ZIP_MAGIC,
    BadRecordError,
    FileContent,
    describe,
    plain_suffix,
)
from sixfold.readers.formats import inspect_ai
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext, RecordFormat
from sixfold.readers.formats.known import EVENT_FORMATS, RECORD_FORMATS
from sixfold.readers.formats.turns import TURNS
from sixfold.readers.frames import PARQUET_MAGIC, parquet_rows
from sixfold.readers.jsonfiles import json_values
from sixfold.readers.loose_names import NOT_THE_AGENT
from sixfold.readers.messages import is_conversation
from sixfold.readers.payloads import is_reply
from sixfold.readers.tables import is_json, sheet_rows
from sixfold.readers.values import Record, as_dict, dicts, snake_keys

_RECOGNISE_WITHIN = 50
_MARKERS = frozenset(known.marker for known in RECORD_FORMATS)
_REPLY_PARTS = ("choices", "candidates", "generations", "content", "output", "usage")
_INHERITED = ("model", "author", "dataset", "policy", "rules", "tools")


def file_drafts(
    content: FileContent, reading: ReadContext, mapping: FieldMap
) -> Iterator[LogDraft]:
    if content.head.startswith(PARQUET_MAGIC):
        return drafts(parquet_rows(content.path), reading, mapping)
    if is_json(content):
        return drafts(json_values(content, reading.on_bad), reading, mapping, is_file=True)
    if content.head.startswith(ZIP_MAGIC) and inspect_ai.is_archive(content.path):
        return inspect_ai.read_archive(content.path, reading)
    if content.head[257:262] == b"ustar" or plain_suffix(content.path) == ".zip":
        raise InputError(f"{content.path} is an archive; unpack it and give the folder.")
    rows = sheet_rows(content, mapping.known_columns, reading.on_bad, allow_repeats=True)
    return _sheet_drafts(rows, reading, mapping)


def drafts(
    values: Iterable[tuple[int, Any]],
    reading: ReadContext,
    mapping: FieldMap,
    *,
    is_file: bool = False,
) -> Iterator[LogDraft]:
    """Drafts of a stream of JSON values. Those of no special format have only their `record`."""
    values = iter(values)
    head = []
    for line, value in values:
        head.append((line, value))
        if known := _event_format(as_dict(value), mapping):
            yield from _read_events(known, chain(head, values), reading, is_file=is_file)
            return
        complete = is_complete(value, mapping) or _record_format(as_dict(value), mapping)
        if complete or len(head) == _RECOGNISE_WITHIN:
            break
    for line, value in chain(head, values):
        try:
            yield from _value_drafts(line, value, reading, mapping)
        except RECORD_ERRORS as error:
            reading.on_bad(line, describe(error))


def _sheet_drafts(rows: Lines, reading: ReadContext, mapping: FieldMap) -> Iterator[LogDraft]:
    rows = iter(rows)
    head = list(islice(rows, 1))
    top, rows = head[0][1] if head else {}, chain(head, rows)
    if _event_format(snake_keys(top), mapping) is TURNS:
        return _read_events(TURNS, ((line, snake_keys(row)) for line, row in rows), reading)
    if known := _event_format(top, mapping):
        return _read_events(known, rows, reading)
    return (LogDraft(record=row, line=line, format="table") for line, row in rows)


def is_complete(value: Any, mapping: FieldMap) -> bool:
    """Whether it has messages or an output of its own."""
    record = as_dict(value)
    return type(value) is list or mapping.has(record, "messages") or mapping.has(record, "output")


def _event_format(record: Record, mapping: FieldMap) -> EventFormat | None:
    if "messages" in mapping.fields or "output" in mapping.fields:
        return None
    for known in EVENT_FORMATS:
        if known.recognises(record):
            return known
    lone = TURNS.recognises(record) and not mapping.has(record, "messages")
    is_row = mapping.has(record, "output") and "call_id" not in record
    return TURNS if lone and not is_row else None


def _record_format(record: Record, mapping: FieldMap) -> RecordFormat | None:
    if _MARKERS.isdisjoint(record) or "messages" in mapping.fields:
        return None
    return next(
        (known for known in RECORD_FORMATS if known.marker in record and known.recognises(record)),
        None,
    )


def _read_events(
    known: EventFormat,
    values: Iterable[tuple[int, Any]],
    reading: ReadContext,
    *,
    is_file: bool = False,
) -> Iterator[LogDraft]:
    last = 0

    def records() -> Lines:
        nonlocal last
        for last, value in values:
            if type(value) is dict:
                yield last, value
            else:
                reading.on_bad(last, "expected a JSON object; mend or remove the line")

    lines = records()
    if known.of_spans and is_file:
        lines = reading.with_later_files(lines, known.recognises)
    try:
        for draft in known.read(lines, reading):
            draft.format = known.name
            if draft.steps and not known.of_spans:
                reading.pass_gaps(draft)
            yield draft
    except RECORD_ERRORS as error:
        reading.on_bad(last, describe(error))


def _value_drafts(
    line: int, value: Any, reading: ReadContext, mapping: FieldMap
) -> Iterator[LogDraft]:
    if type(value) is list:
        if len(value) in (2, 3) and is_reply(value[1]) and _is_request(value[0]):
            row = dict(zip(("request", "response", "metadata"), value, strict=False))
            # As the OpenAI cookbook's parallel script saves it.
            yield LogDraft(record=row, line=line)
        elif is_conversation(value) and not (is_reply(value[0]) or _are_events(value)):
            yield LogDraft(record={"messages": value}, line=line)
        else:
            yield from drafts(((line, item) for item in value), reading, mapping)
        return
    if type(value) is not dict:
        raise BadRecordError("expected a JSON object or a list of messages")
    if known := _record_format(value, mapping):
        reading.pass_gaps(None)  # Those were in another record.
        for draft in known.read(value, reading):
            draft.line, draft.format = line, draft.format or known.name
            reading.pass_gaps(draft)
            yield draft
    elif is_reply(value):
        rest = {key: item for key, item in value.items() if key not in _REPLY_PARTS}
        yield LogDraft(record=rest | {"response": value}, line=line)
    elif inner := _wrapped(value, mapping):
        yield from drafts(((line, item) for item in inner), reading, mapping)
    else:
        yield LogDraft(record=value, line=line)


def _are_events(values: list[Any]) -> bool:
    """Some tools' events pass for messages, and would lose their calls if they were read so."""
    head = (one for one in dicts(values[:3]) if "role" not in one)
    return any(known.recognises(one) for one in head for known in EVENT_FORMATS)


def _is_request(value: Any) -> bool:
    return as_dict(value).keys() >= {"model", "messages"} and not is_reply(value)


def _wrapped(record: Record, mapping: FieldMap) -> list[Any]:
    """The records inside a wrapper object: lists under any keys, or a mapping from ids."""
    if "messages" in record or type(record.get("output")) is str:
        return []

    def is_record(value: Any) -> bool:
        if type(value) is not dict:
            return is_conversation(value)
        if TURNS.recognises(value):
            return False
        return (
            is_complete(value, mapping)
            or _record_format(value, mapping) is not None
            or any(map(is_conversation, value.values()))
            or any(known.recognises(value) for known in EVENT_FORMATS)
        )

    shared = {key: record[key] for key in _INHERITED if key in record}
    if is_complete(record, mapping):
        # `conversations` may hold one conversation's messages, or many conversations.
        record = {key: record[key] for key in ("conversations", "outputs") if key in record}
    if any(map(is_conversation, record.values())):
        # A preference pair's `prompt`, `chosen` and `rejected` are not three conversations.
        by_id = len(record) > 2 and all(is_conversation(v) and v[1:] for v in record.values())
        return [{"id": key, "messages": value} for key, value in record.items()] if by_id else []
    lists = [
        k for k, value in record.items() if type(value) is list and any(map(is_record, value[:3]))
    ]
    if lists:
        lists = [key for key in lists if not NOT_THE_AGENT.search(key)] or lists[:1]
        return [
            shared | item if type(item) is dict else item for key in lists for item in record[key]
        ]
    values = dicts(list(record.values()))
    if len(values) == len(record) > 1 and all(map(is_record, values)):
        return [{"id": key, **value} for key, value in record.items()]
    if inner := as_dict(record.get("testRunData")):  # DeepEval's latest run
        return _wrapped(inner, mapping)
    return []
