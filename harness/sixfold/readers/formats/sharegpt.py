"""ShareGPT in the Hermes style, where calls, results and thinking are tags in the text."""

import re
from collections.abc import Iterator
from typing import Any

from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import ReadContext, RecordFormat
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.values import Record, as_dict, as_list, as_text, dicts

_TAGGED = re.compile(r"<(tool_call|tool_response|think)>((?:(?!<\1>).)*?)</\1>", re.DOTALL)


def _has_tags(record: Record) -> bool:
    turns = dicts(record["conversations"])
    return any(t.get("from") == "gpt" and "<tool_call>" in as_text(t.get("value")) for t in turns)


def _read(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    turns = [_untagged(turn) for turn in as_list(record["conversations"])]
    yield LogDraft(record=record | {"conversations": turns})


def _untagged(turn: Any) -> Any:
    if as_dict(turn).get("from") not in ("gpt", "tool") or type(turn.get("value")) is not str:
        return turn
    opening, *pieces = _TAGGED.split(turn["value"])
    parts: list[Any] = [opening.strip()]
    for tag, inner, after in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        parts += [_part(tag, inner.strip()), after.strip()]
    return turn | {"value": [part for part in parts if part]} if pieces else turn


def _part(tag: str, text: str) -> Any:
    body = as_dict(maybe_json(text))
    if tag == "think":
        return {"type": "thinking", "thinking": text}
    if tag == "tool_response":
        return {"type": "tool_result", "name": body.get("name"), "content": text}
    # A call that is not JSON was never run, and stays for the judges to see.
    return body | {"type": "tool_call"} if "name" in body else f"<{tag}>{text}</{tag}>"


HERMES = RecordFormat("sharegpt", "conversations", _has_tags, _read)
