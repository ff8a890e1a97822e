"""What reading left behind. There is always another shape of log, and none may be misread unseen.

This looks at a record without knowing its format, and on purpose shares little with the readers:
it asks only whether each thing that looks like a call, a result or a message got through.
"""

import re
from collections.abc import Sequence
from typing import Any, Literal

from sixfold.core.transcript import Document, Step
from sixfold.readers.columns import Columns
from sixfold.readers.draft import LogDraft, Logged
from sixfold.readers.held import Held, Voice
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.likeness import (
    AGENTS,
    CARRIERS,
    LIKE_A_CALL,
    RESULTS,
    ROLE_KEYS,
    TEXTS,
    Key,
    Likeness,
    Shape,
    key_of,
    likeness,
    shape_of,
)
from sixfold.readers.messages import CHAT_KEYS
from sixfold.readers.values import Record, as_dict, as_list, as_name, first, is_prose

_CALL, _RESULT, _MESSAGE = "a tool call", "a tool result", "a message"
_Found = tuple[str, ...]
"""What was left, then the keys that lead to it; empty for nothing."""
_Within = Voice | Literal["", "metadata", "unknown"]
"""Whose words a value holds. In metadata only calls count; in an unknown record, any prose."""

_MAY_HOLD_WORDS = frozenset((str, list, dict))
_TOP, _TEXT = Key(), key_of("content")
_OF_A_CALL = re.compile(r'"id": ?"(call|toolu)_')
_OF_AN_ENVELOPE = re.compile(r'"(role|type|content|parts|text|messages?|name)"')
_RAW_OBJECT = re.compile(r"\s*([{\[]|\w+\(\w+=|content=['\"])")
_OF_AN_SDK = re.compile(
    r"\b(finish_?reason|stop_?reason|tool_?calls|tool_?call_?id|(prompt|input)_?tokens"
    r"|additional_kwargs|response_metadata|intermediate_steps|token_usage)\\?['\"]?(:|=)"
    r"|\brole['\"]?(: ?|=)['\"](assistant|model)['\"]|['\"]id['\"]: ?['\"](call|toolu)_",
    re.IGNORECASE,
)


def check(draft: LogDraft) -> None:
    """Mark the draft as partly read if its steps lack anything that was logged."""
    if draft.logged and not draft.partly_read:
        draft.partly_read = left_behind(draft.logged, draft.steps, draft.context)
    draft.logged.clear()


def left_behind(logged: Sequence[Logged], steps: list[Step], context: list[Document]) -> str:
    """The first call, result or message that the steps lack, and its place; else nothing."""
    held = None
    for piece in logged:
        value = piece.value
        if type(value) is str:  # An output in words.
            if steps and steps[-1].text is value:
                continue
            held = held or Held(steps, context)
            found = _search_text(value, _TEXT, "agent", held)
        elif type(value) is list and _is_held_whole(value, steps):
            continue
        else:
            held = held or Held(steps, context)
            key = key_of(piece.key) if piece.key else _TOP
            found = _search(value, key, "unknown" if piece.is_unknown else "", held)
        if found:
            path = ".".join(key[:40] for key in (piece.key, *found[1:]) if key)
            place = ", ".join(filter(None, (piece.place, path and f"`{path}`")))
            return f"{found[0]} at {place or 'the top of the record'} was not read"
    return ""


def raw_answer(steps: Sequence[Step]) -> str:
    """Says so if what stands as the answer is a library's object, and not the agent's words."""
    for step in reversed(steps):
        if step.role == "assistant" and step.text and step.subagent is None:
            if _RAW_OBJECT.match(step.text) and _OF_AN_SDK.search(step.text):
                return "its answer is a raw object, whose parts were not read"
            break
    return ""


def log_columns(draft: LogDraft, columns: Columns) -> None:
    """Log the parts of a plain record that may hold the agent's work."""
    named, keys, logged = columns.named, columns.keys, draft.logged
    if value := named.get("output"):
        logged.append(Logged("", value, keys.get("output", "")))
    if type(value := named.get("input")) in (list, dict):
        logged.append(Logged("", value, keys.get("input", "")))
    for name in ("messages", "tool_calls"):
        if name in named and type(value := maybe_json(named[name])) is not str:
            logged.append(Logged("", value, keys.get(name, name)))
    if type(value := named.get("tools")) is list:  # Some frameworks list their calls there.
        logged.append(Logged("", value[:1], keys.get("tools", "")))
    if not columns.rest or "messages" in columns.mapped:
        return
    rest = {key: item for key, item in columns.rest.items() if type(item) in _MAY_HOLD_WORDS}
    for path in columns.mapped.values():  # The user has said what that is.
        rest.pop(path.partition(".")[0], None)
    if rest:
        logged.append(Logged("", rest))
        if type(rest.get(key := keys.get("messages", ""))) in (list, dict):
            logged.append(Logged("", rest[key], key, is_unknown=True))


def unread_request(columns: Columns) -> str:
    """For a row with no input, says which of its other columns looks like one."""
    for key, value in columns.rest.items():
        is_text = is_prose(value) and any(map(str.isalpha, value))
        is_aside = key_of(key).is_skipped or key_of(key).is_metadata
        if is_text and not is_aside and key not in columns.mapped.values():
            return f"it has no input, and `{key}` was not read; try `--field input={key}`"
    return ""


def _is_held_whole(messages: list[Any], steps: list[Step]) -> bool:
    """The short way through for plain chat messages, each of which became one step."""
    if len(messages) != len(steps):
        return False
    for message, step in zip(messages, steps):  # noqa: B905 (the keyword is slow)
        if type(message) is not dict:
            return False
        text = message.get("content")
        if text is step.text and len(message) == 2:
            continue
        if (text or "") != step.text or not CHAT_KEYS.issuperset(message):
            return False
        calls = message.get("tool_calls")
        if len(step.calls) != (
            len(calls) if type(calls) is list else bool(message.get("function_call"))
        ):
            return False
    return True


def _search(value: Any, key: Key, within: _Within, held: Held) -> _Found:
    if type(value) is dict:
        return _search_object(value, key, within, held)
    if type(value) is not list:
        return _search_text(value, key, within, held) if type(value) is str else ()
    # A reply's later choices are alternatives, which the agent did not act on.
    items = value[:1] if key.name in ("choices", "candidates") else value
    for at, item in enumerate(items):
        if type(item) is dict:
            found = _search_object(item, key, within, held)
        elif key.lists_calls and type(item) is str and item.isidentifier():
            found = () if held.has_call(item, None, None) else (_CALL,)
        else:
            found = _search(item, key, within, held)
        if found:
            return found[0], str(at), *found[1:]
    return ()


def _search_text(text: str, key: Key, within: _Within, held: Held) -> _Found:
    voice: Voice | None = None
    if within == "unknown":
        voice = "anyone" if is_prose(text) else None
    elif within == "metadata":
        pass
    elif key.name in RESULTS:
        return () if held.has_result(text, None) else (_RESULT,)
    elif within and key.name in TEXTS:
        voice = within
    elif key.name in AGENTS and is_prose(text):
        voice = "agent"
    # Calls with ids are a provider's, though a tracer may have saved them as the agent's text.
    is_dump = voice == "agent" and text.startswith("[{") and _OF_A_CALL.search(text)
    if voice and not is_dump and held.has_text(voice, text):
        return ()
    is_plain = voice and not is_dump and not _OF_AN_ENVELOPE.search(text)
    if not is_plain and (opened := maybe_json(text)) is not text:
        return _search(opened, key, within, held)
    return (_RESULT if voice == "tool" else _MESSAGE,) if voice else ()


def _search_object(node: Record, key: Key, within: _Within, held: Held) -> _Found:
    shape = shape_of(tuple(node))
    like: Likeness = ""
    for own in shape.speakers:
        if type(word := node[own]) is str and len(word) < 60:
            like = likeness(word) or ("anyone" if own in ROLE_KEYS else "")
            if like:
                break
    if like == "unseen" or node.get("thought") is True or node.get("requestor") == "user":
        return ()
    is_result = like == "tool" or key.name in RESULTS
    may_be_use = is_result or like == "call" or shape.names or shape.call_ids
    if may_be_use and (found := _as_tool_use(node, shape, key, like, held)) is not None:
        return found
    is_aside = within in ("metadata", "unknown")
    if not is_aside and like != "call":
        within = "tool" if is_result else like or within
    for inner in shape.inner:
        value = node[inner.own]
        if type(value) is str:
            if not inner.may_be_said:
                continue
        elif not value or type(value) not in (dict, list):
            continue
        there = within if is_aside or inner.name in CARRIERS else ""
        if found := _search(value, inner, "metadata" if inner.is_metadata else there, held):
            return found[0], inner.own, *found[1:]
    return ()


def _as_tool_use(node: Record, shape: Shape, key: Key, like: Likeness, held: Held) -> _Found | None:
    """Whether a call or result is missing, or `None` if the object is neither."""
    own_id = first(node, *shape.call_ids)
    call_id = as_name(own_id or node.get("id"))
    body, form = node, shape
    if type(node.get("function")) is dict:
        form = shape_of(tuple(body := node["function"]))
    named = next((own for own in form.names if type(body[own]) is str), None)
    given = next((own for own in form.arguments if body[own] is not None), None)
    is_schema = given in ("parameters", "args") and not call_id
    if is_schema and ("description" in body or "properties" in as_dict(body[given or ""])):
        return ()  # A tool on offer.
    if like == "call" and "role" not in node:
        if "content" in node and not named:
            return None  # A message that holds calls.
        if not (named or call_id or given):  # Unless it wraps a call, nothing could read it.
            inner = [own for own, value in node.items() if type(value) is dict]
            return (_CALL,) if inner and not any(map(LIKE_A_CALL.search, inner)) else None
        is_call = bool(named or call_id)
    elif named and given:
        is_call = given == "arguments" or named != "name" or bool(LIKE_A_CALL.search(key.name))
    else:
        is_call = named == "tool" and own_id is not None and like != "tool"
    if is_call:
        if not held.has_call(body.get(named or ""), body.get(given or ""), call_id):
            return (_CALL,)
        content = first(node, *shape.outputs)
    elif like == "tool" or key.name in RESULTS or (own_id and not like):
        content = first(node, "content", *shape.outputs)
        if content is None or (not call_id and dict in map(type, as_list(content))):
            return None
    else:
        return None
    return () if content is None or held.has_result(content, call_id) else (_RESULT,)
