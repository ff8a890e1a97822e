"""The two sides of a model call, whichever API they belong to, and calls that repeat history."""

from collections.abc import Hashable
from typing import Any

from sixfold.core.transcript import Role, Step, lookup
from sixfold.readers.draft import LogDraft
from sixfold.readers.files import BadRecordError
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.messages import add_messages, is_conversation, is_message
from sixfold.readers.parts import read_content
from sixfold.readers.values import Record, as_dict, as_list, as_name, as_text, dicts, first

_HISTORY = ("messages", "contents", "input")
_REPLY_KEYS = frozenset(("choices", "candidates", "generations", "object", "usage"))
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")


def add_request(draft: LogDraft, value: Any) -> None:
    """Add a request body, a list of messages, or plain text from the user."""
    value = _structured(value)
    body = as_dict(value)
    if (history := first(body, *_HISTORY)) is not None and (
        is_conversation(_unbatched(history)) or "model" in body
    ):
        settings = as_dict(first(body, "config", "toolConfig")) | body
        add_system(draft, first(settings, *_SYSTEM))
        draft.offer_tools(first(settings, "tools", "functions"))
        draft.requested_model = as_name(first(body, "model", "modelId")) or draft.requested_model
        value = history
    elif body.keys() == {"prompt", "system"}:  # Vercel AI
        add_system(draft, body["system"])
        value = body["prompt"]
    _add_turns(draft, _unbatched(value), "user")


def add_system(draft: LogDraft, value: Any) -> None:
    """Put a system prompt first, unless the steps already open with it."""
    value = as_dict(value).get("parts", value)
    if type(value) is list:
        value = "\n".join(as_text(first(as_dict(p), "text", "content") or p) for p in value)
    if type(value) is str and value.strip() and draft.steps[:1] != [Step("system", value)]:
        draft.steps.insert(0, Step("system", value))


def is_reply(value: Any) -> bool:
    """Whether this is a provider's response object."""
    if type(value) is not dict or _REPLY_KEYS.isdisjoint(value):
        return False
    return (
        bool(_choice(value))
        or value.get("object") == "response"
        or (value.get("type") == "message" and "usage" in value)
        or ("stopReason" in value and is_message(lookup(value, "output.message")))
        or ("usage" in value and is_conversation(value.get("output")))
    )


def add_reply(draft: LogDraft, value: Any) -> None:
    """Add a response object, a list of messages, or plain text from the agent."""
    value = _structured(value)
    body = as_dict(value)
    if is_message(body):
        add_messages(draft, [body])
        return
    if (turns := _reply_turns(body)) is not None:
        counted = len(draft.usage)
        _add_turns(draft, turns, "assistant")
        if len(draft.usage) == counted:
            about = as_dict(first(body, "llm_output", "llmOutput")) | body
            draft.count_call(
                first(
                    about, "totalUsage", "usage", "usageMetadata", "usage_metadata", "token_usage"
                ),
                first(about, "model", "modelVersion", "model_version", "model_name")
                or lookup(body, "response.modelId"),
            )
        if body.get("object") == "response":
            add_system(draft, body.get("instructions"))
            draft.offer_tools(body.get("tools"))
            draft.error = as_text(lookup(body, "error.message")) or None
        return
    _add_turns(draft, value, "assistant")


def step_key(step: Step) -> Hashable:
    """What stays the same when a step is sent again as history. Ids and thinking may not."""
    return step.role, step.text.strip(), tuple(call.name for call in step.calls)


def repeated(earlier: list[Step], later: list[Step]) -> int:
    """How many steps at the start of `later` repeat `earlier`."""
    count = 0
    for old, new in zip(earlier, later, strict=False):
        if step_key(old) != step_key(new):
            break
        count += 1
    return count


def _structured(value: Any) -> Any:
    """Messages saved as a JSON string are opened. An answer that is itself JSON stays as typed."""
    parsed = maybe_json(value)
    if parsed is value:
        return value
    history = first(as_dict(parsed), *_HISTORY)
    known = is_conversation(parsed) or is_conversation(history) or is_reply(parsed)
    known = known or is_conversation(lookup(as_dict(parsed), "response.messages"))
    return parsed if known or _is_turn(parsed) or _bare_choice(as_dict(parsed)) else value


def _is_turn(value: Any) -> bool:
    """A lone message. Stricter than `is_message`, since an answer's own JSON may hold a `role`."""
    return is_message(value) and first(value, "role", "type") in (
        *("user", "assistant", "model", "system", "human", "ai", "constructor", "message"),
    )


def _unbatched(value: Any) -> Any:
    """LangChain passes a model a batch of one conversation."""
    items = as_list(value)
    return items[0] if len(items) == 1 and is_conversation(items[0]) else value


def _choice(body: Record) -> Record:
    """The first of a response's alternatives. A quiz has `choices` too, but not of this shape."""
    if not (choices := as_list(first(body, "choices", "candidates", "generations"))[:1]):
        return {}
    choice = as_dict(next(iter(dicts(choices) or as_list(next(iter(choices), None))), None))
    marks = ("message", "finish_reason", "finishReason", "generation_info")
    return choice if any(key in choice for key in marks) or as_dict(choice.get("content")) else {}


def _bare_choice(body: Record) -> Any:
    """The message in a choice saved without its response, or in ADK's or Ollama's response."""
    message = first(body, "message", "content")
    return message if as_dict(message).get("role") in ("assistant", "model") else None


def _reply_turns(body: Record) -> Any:
    if choice := _choice(body):
        if choice.get("delta") is not None and not choice.get("message"):
            raise BadRecordError("this is one chunk of a streamed reply; save the whole response")
        reply = first(choice, "message", "content", "text")
        return [{"role": "assistant"} | reply] if type(reply) is dict else reply or ""
    if is_message(message := lookup(body, "output.message")) or (message := _bare_choice(body)):
        return [message]
    if is_reply(body):
        return body.get("output") or []
    if "finishReason" in body and is_conversation(messages := lookup(body, "response.messages")):
        return messages  # Vercel AI's result.
    return body["messages"] if is_conversation(body.get("messages")) else None


def _add_turns(draft: LogDraft, value: Any, role: Role) -> None:
    if is_conversation(value):
        # Content saved without its message has calls, which pass for items, beside its text.
        is_content = any(part.get("type") == "text" and "role" not in part for part in dicts(value))
        add_messages(draft, [{"role": role, "content": value}] if is_content else value)
    elif _is_turn(value):
        add_messages(draft, [value])
    elif value is not None and value != []:
        text, unseen = (value, ()) if type(value) is str else read_content(value)
        draft.steps.append(Step(role, text, unseen=unseen))
