"""What reading left behind. There is always another shape of log, and none may be misread unseen.

This looks at a record without knowing its format, and on purpose shares little with the readers:
it asks only whether each thing that looks like a call, a result or a message got through.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from sixfold.core.transcript import Step
from sixfold.readers.columns import Columns
from sixfold.readers.draft import Draft, Logged
from sixfold.readers.held import Held, Voice
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.loose_names import NOT_THE_AGENT
from sixfold.readers.messages import CHAT_KEYS
from sixfold.readers.tables import column_key
from sixfold.readers.values import Record, as_dict, as_list, as_name, first, is_prose

_CALL, _RESULT, _MESSAGE = "a tool call", "a tool result", "a message"
_Found = tuple[str, ...]
"""What was left, then the keys that lead to it; empty for nothing."""
_Within = Voice | Literal["", "metadata", "unknown"]
"""Whose words a value holds. In metadata only calls count; in an unknown record, any prose."""


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SPEAKERS = ("role", "speaker", "sender", "type", "kind", "part_kind", "from", "source", "author")
_TOOL_NAMES = ("tool_name", "function_name", "tool", "action_name", "function", "name", "action")
_ARGUMENTS = (
    *("arguments", "args", "tool_input", "tool_args", "tool_arguments", "action_input"),
    *("function_args", "input", "kwargs", "parameters", "params", "input_parameters", "inputs"),
)
_CALL_IDS = ("tool_call_id", "call_id", "tool_use_id", "source_call_id", "id")
_OUTPUTS = ("output", "result", "response", "observation", "tool_output", "tool_result")
_TEXTS = _names("content contents text message parts value blocks body")
_CARRIERS = _TEXTS | _names("data payload kwargs")
_PAYLOADS = _TEXTS | _names(
    "input inputs output outputs result response messages prompt answer command action query"
    " question tool_calls function_call reply completion stdout"
)
_RESULTS = _names(
    "observation observations tool_output tool_outputs tool_result tool_results tool_response"
    " tool_responses function_response function_result tool_return"
)
_MARKS = frozenset((*_SPEAKERS, *_TOOL_NAMES, *_CALL_IDS[:-1]))
_NOT_THE_RUN = re.compile(
    r"^(task|chosen|rejected|target|correct\w*|ground_truth\w*|usage|properties|parameters)$"
    r"|demo|shot|schema|config|template|logprobs|alternat|baseline|available|allowed|forbidden"
    r"|required|assert|thought|thinking|reasoning|citation|^(response_format|tool_choice|notes?)$"
)
_METADATA = re.compile(r"meta|^(info|extra|tags|state|vars)$")
_LIKE_A_CALL = re.compile(r"call|tool|function|action|invocation")
_NAMES_OF_CALLS = re.compile(r"(tool|function)s?_(used|called|calls|invoked)|(used|called)_tools")
_RAW_OBJECT = re.compile(r"\s*([{\[]|\w+\(\w+=|content=['\"])")
_OF_AN_SDK = re.compile(
    r"\b(finish_?reason|stop_?reason|tool_?calls|tool_?call_?id|(prompt|input)_?tokens"
    r"|additional_kwargs|response_metadata|intermediate_steps|token_usage)\\?['\"]?(:|=)"
    r"|\brole['\"]?(: ?|=)['\"](assistant|model)['\"]",
    re.IGNORECASE,
)


def check(draft: Draft) -> None:
    """Mark the draft as partly read if its steps lack anything that was logged."""
    if draft.logged and not draft.partly_read:
        draft.partly_read = left_behind(draft.logged, Held(draft.steps, draft.context))
    draft.logged = []


def left_behind(logged: Sequence[Logged], held: Held) -> str:
    """The first call, result or message that is not held, and its place; else nothing."""
    for place, value, is_unknown in logged:
        if found := _search(value, "", "unknown" if is_unknown else "", held):
            what, *keys = found
            path = f"`{'.'.join(key[:40] for key in keys)}`" if keys else ""
            return f"{what} at {', '.join(filter(None, (place, path)))} was not read"
    return ""


def raw_answer(steps: Sequence[Step]) -> str:
    """Says so if what stands as the answer is a library's object, and not the agent's words."""
    for step in reversed(steps):
        if step.role == "assistant" and step.text and step.subagent is None:
            if _RAW_OBJECT.match(step.text) and _OF_AN_SDK.search(step.text):
                return "its answer is a raw object, whose parts were not read"
            break
    return ""


def log_columns(draft: Draft, columns: Columns) -> None:
    """Log the parts of a plain record that may hold the agent's work."""
    named, record = columns.named, {}
    if columns.rest and "messages" not in columns.mapped and "output" not in columns.mapped:
        record = dict(columns.rest)
        for path in columns.mapped.values():  # The user has said what that is.
            record.pop(path.partition(".")[0], None)
        key = columns.keys.get("messages", "")
        if type(unread := record.get(key)) in (list, dict):
            draft.logged.append(Logged("", {key: unread}, is_unknown=True))
    for name in ("messages", "input", "output", "tool_calls"):
        value = named.get(name)
        if type(value) is str:
            value = maybe_json(value) if name in ("messages", "tool_calls") else None
        if value and not (name == "messages" and _is_held_whole(value, draft.steps)):
            record[columns.keys.get(name, name)] = value
    if type(tools := named.get("tools")) is list:  # Some frameworks list their calls there.
        record["tools"] = tools[:1]
    if record:
        draft.logged.append(Logged("", record))


def unread_request(columns: Columns) -> str:
    """For a row with no input, says which of its other columns looks like one."""
    for key, value in columns.rest.items():
        is_text = is_prose(value) and any(map(str.isalpha, value))
        if is_text and _kind_of_key(key)[1] == "" and key not in columns.mapped.values():
            return f"it has no input, and `{key}` was not read; try `--field input={key}`"
    return ""


def _is_held_whole(messages: Any, steps: list[Step]) -> bool:
    """The short way through for plain chat messages, each of which became one step."""
    if type(messages) is not list or len(messages) != len(steps):
        return False
    for message, step in zip(messages, steps):  # noqa: B905 (the keyword is slow)
        if type(message) is not dict or (message.get("content") or "") != step.text:
            return False
        if len(message) > 2 and not (
            CHAT_KEYS.issuperset(message)
            and len(step.calls) == (len(c) if type(c := message.get("tool_calls")) is list else 0)
        ):
            return False
    return True


@lru_cache(maxsize=4096)
def _kind_of_key(key: str) -> tuple[str, str]:
    """The key in one spelling, and whether it is `skipped` or `metadata`."""
    name = column_key(key)
    if NOT_THE_AGENT.search(name) or _NOT_THE_RUN.search(name):
        return name, "skipped"
    return name, "metadata" if _METADATA.search(name) else ""


@lru_cache(maxsize=1024)
def _shape(keys: tuple[str, ...]) -> tuple[dict[str, str], list[tuple[str, str, str]]]:
    """For objects with these keys: each key by its one spelling, and those to look under."""
    kinds = [(key, *_kind_of_key(key)) for key in keys]
    spelled = {name: key for key, name, _ in kinds}
    return {} if _MARKS.isdisjoint(spelled) else spelled, [k for k in kinds if k[2] != "skipped"]


@lru_cache(maxsize=1024)
def _voice(word: str) -> Voice | Literal["", "call", "unseen"]:
    """What a role or a type says of its object, as in `assistant`, `tool.result` or `AIMessage`."""
    words = set(re.split(r"[\W_]+", column_key(word.replace("AIM", "AiM"))))
    if words & _names("thinking reasoning image audio video file document blob binary think"):
        return "unseen"
    if words & _names("tool function call") and words & _names("result output response return"):
        return "tool"
    if "call" in words or words >= {"tool", "use"}:
        return "call"
    if words <= _names("tool function observation message") and words != {"message"}:
        return "tool"
    if words & _names("assistant ai gpt bot gemini") or words == {"model"}:
        return "agent"
    return "anyone" if words & _names("user human agent system customer") else ""


def _search(value: Any, key: str, within: _Within, held: Held) -> _Found:
    found: _Found
    if type(value) is dict:
        return _search_object(value, key, within, held)
    if type(value) is list:
        # A reply's later choices are alternatives, which the agent did not act on.
        for at, item in enumerate(value[:1] if key in ("choices", "candidates") else value):
            if type(item) is str and _NAMES_OF_CALLS.fullmatch(key) and item.isidentifier():
                found = () if held.has_call(item, None, None) else (_CALL,)
            else:
                found = _search(item, key, within, held)
            if found:
                return found[0], str(at), *found[1:]
    elif type(value) is str:
        return _search_text(value, key, within, held)
    return ()


def _search_text(text: str, key: str, within: _Within, held: Held) -> _Found:
    voice: Voice | None = None
    if within == "unknown":
        voice = "anyone" if is_prose(text) else None
    elif within != "metadata":
        voice = within if within and key in _TEXTS else None
        voice = "agent" if key in ("assistant", "ai", "bot") and is_prose(text) else voice
    if voice and held.has_text(voice, text):
        return ()
    if (opened := maybe_json(text)) is not text:
        return _search(opened, key, within, held)
    return (_RESULT if voice == "tool" else _MESSAGE,) if voice else ()


def _search_object(node: Record, key: str, within: _Within, held: Held) -> _Found:
    spelled, inner = _shape(tuple(node))
    if spelled:
        said = {name: node[own] for name, own in spelled.items()}
        voice = _speaker(said)
        if voice == "unseen" or said.get("thought") is True or said.get("requestor") == "user":
            return ()
        if (found := _as_tool_use(said, key, voice, held)) is not None:
            return found
        if voice and voice != "call" and within not in ("metadata", "unknown"):
            within = voice
    for own, name, kind in inner:
        value = node[own]
        if type(value) is str:
            if not (name in _PAYLOADS or name in _RESULTS or name in ("assistant", "ai", "bot")):
                continue
        elif type(value) not in (dict, list):
            continue
        if name in _RESULTS and within != "metadata" and type(value) is str:
            found = () if held.has_result(value, None) else (_RESULT,)
        elif kind or within in ("metadata", "unknown"):
            found = _search(value, name, "metadata" if kind else within, held)
        else:
            found = _search(value, name, within if name in _CARRIERS else "", held)
        if found:
            return found[0], own, *found[1:]
    return ()


def _speaker(said: Record) -> Voice | Literal["", "call", "unseen"]:
    for key in _SPEAKERS:
        if type(word := said.get(key)) is str and len(word) < 60:
            if voice := _voice(word):
                return voice
            if key in ("role", "speaker", "sender"):
                return "anyone"
    return ""


def _as_tool_use(said: Record, key: str, voice: str, held: Held) -> _Found | None:
    """Whether a call or result is missing, or `None` if the object is neither."""
    call_id = as_name(first(said, *_CALL_IDS))
    body = as_dict(said.get("function")) or said
    name = next((body[k] for k in _TOOL_NAMES if type(body.get(k)) is str), None)
    given = next((k for k in _ARGUMENTS if body.get(k) is not None), None)
    is_described = "description" in body or "properties" in as_dict(body.get(given or ""))
    if given in ("parameters", "args") and is_described and not call_id:
        return ()  # A tool on offer.
    is_typed = voice == "call" and "role" not in said
    if (is_typed and (name or call_id)) or (
        name and given and (given == "arguments" or "name" not in body or _LIKE_A_CALL.search(key))
    ):
        if not held.has_call(name, body.get(given or ""), call_id):
            return (_CALL,)
        content = first(said, *_OUTPUTS)
    elif voice == "tool" or key in _RESULTS or (not voice and first(said, *_CALL_IDS[:-1])):
        content = first(said, "content", *_OUTPUTS)
        if content is None or (not call_id and dict in map(type, as_list(content))):
            return None
    else:
        return None
    return () if content is None or held.has_result(content, call_id) else (_RESULT,)
