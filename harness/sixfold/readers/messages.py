"""Messages, in every dialect, as steps."""

import re
from typing import Any

from msgspec.structs import replace

from sixfold.core.transcript import Role, Step, lookup
from sixfold.readers.cells import listed
from sixfold.readers.cline import add_cline_results
from sixfold.readers.draft import LogDraft, read_documents
from sixfold.readers.files import BadRecordError
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.parts import Parts, is_item, read_call, read_content, read_result
from sixfold.readers.tables import column_key
from sixfold.readers.values import Record, as_dict, as_list, as_name, as_text, first

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer", "client", "prompter", "request"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("response", "chatgpt", "function_call", "tool_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "environment"), "tool"),
    **dict.fromkeys(("tool_response", "tool_result", "toolresult", "function_response"), "tool"),
    **dict.fromkeys(("tool-response", "functionexecutionresult", "toolcallexecutionevent"), "tool"),
    "tool-call": "assistant",
}
_SPEAKER = ("role", "from", "speaker", "sender")
_SENDER = ("source", "author", "agent", "agent_name", "sent_from", "name")
"""Where a message with no role names who sent it. Documents have such keys too."""
_LIKE_A_USER = re.compile(r"(^|[\W_])(user|human|customer)(?![a-z])")
_LIKE_AN_AGENT = re.compile(r"(bot|agent|assistant|\bai)\b")
_CONTENT = ("content", "parts", "value", "text", "contents", "message", "refusal")
CHAT_KEYS = frozenset(("role", "content", "tool_calls", "tool_call_id", "name", "function_call"))
_MAX_PARALLEL_CALLS = 128
_TURN = re.compile(
    r"^[ \t]*(?:\*\*)?(system|user|human|customer|assistant|agent|ai|bot|tool)(?:\*\*)?:(?:\*\*)?",
    re.IGNORECASE | re.MULTILINE,
)


def is_message(value: Any) -> bool:
    if type(value) is not dict:
        return False
    if type(value.get("role")) is str and value.get("content") is not None and len(value) == 2:
        return True
    message = unwrapped(value)
    if is_item(message):
        return True
    speaker = first(message, *_SPEAKER)
    if message.get("content") is None and not any(
        key in message for key in (*_CONTENT, "tool_calls", "function_call")
    ):
        return False
    if type(speaker) is str and ("role" in message or "speaker" in message or "sender" in message):
        return True
    return _speaker(message).lower() in ROLES or "parts" in message


def is_conversation(value: Any) -> bool:
    return type(value) is list and any(is_message(item) or _is_pair(item) for item in value[:3])


def add_messages(draft: LogDraft, messages: list[Any]) -> None:
    """Add the messages' steps to the draft, with any usage and models that they record."""
    steps = draft.steps
    for message in messages:
        if type(message) is not dict:
            steps.append(_from_pair(message))
        elif step := _plain_chat(message):
            steps.append(step)
        else:
            _add_message(draft, unwrapped(message))


def add_finished_calls(draft: LogDraft, calls: list[Any]) -> None:
    """Add calls that are listed apart from the messages, each with any result that it holds."""
    for item in map(_with_observation, calls):
        draft.steps.append(Step("assistant", calls=(read_call(item),)))
        if (result := first(as_dict(item), "output", "result")) is not None:
            draft.steps.append(read_result(item, result))


def _with_observation(call: Any) -> Any:
    """LangChain's `intermediate_steps` are pairs of an action and what it gave."""
    is_pair = type(call) is list and len(call) == 2
    return unwrapped(as_dict(call[0])) | {"output": call[1]} if is_pair else call


def steps_of(role: str, content: list[Any]) -> list[Step]:
    """The steps of one message with these parts: at least one."""
    parts = Parts(ROLES[role])
    parts.add(content)
    return parts.steps() or [Step(ROLES[role])]


def read_dialogue(text: str) -> list[Step]:
    """A transcript in plain text, split where lines begin `User:`, `Assistant:` and the like.

    Gives nothing unless both of those speak.
    """
    opening, *turns = _TURN.split(text)
    steps = [
        Step(ROLES.get(speaker.casefold(), "assistant"), said.strip())
        for speaker, said in zip(turns[::2], turns[1::2], strict=True)
    ]
    if not {"user", "assistant"} <= {step.role for step in steps}:
        return []
    return [Step("user", opening.strip()), *steps] if opening.strip() else steps


def _plain_chat(message: Record) -> Step | None:
    """The short way through for OpenAI chat messages, which most large files are made of."""
    text, role = message.get("content"), message.get("role")
    if len(message) == 2 and type(text) is str and role in ("assistant", "user", "system"):
        return Step(role, text)
    if not (CHAT_KEYS.issuperset(message) and (text is None or type(text) is str)):
        return None
    name = as_name(message["name"]) if "name" in message else None
    if role == "tool":
        return Step("tool", text or "", (), as_name(message.get("tool_call_id")), name)
    if role not in ("assistant", "user", "system") or message.get("function_call"):
        return None
    calls = message.get("tool_calls")
    if not calls:
        return Step(role, text or "", (), None, name)
    if type(calls) is not list or role != "assistant":
        return None
    return Step(role, text or "", tuple(map(read_call, calls)), None, name)


def _is_pair(value: Any) -> bool:
    return type(value) is list and len(value) == 2 and as_text(value[0]) in ROLES


def _from_pair(value: Any) -> Step:
    if not _is_pair(value):
        raise BadRecordError("a message is not an object with a `role` and `content`")
    text, unseen = read_content(value[1])
    return Step(ROLES[value[0]], text, unseen=unseen)


def unwrapped(message: Record) -> Record:
    """LangChain saves a message under `data` or `kwargs`, and other logs under their own key."""
    if type(message.get("raw_item")) is dict:  # The OpenAI Agents SDK
        return as_dict(message["raw_item"])
    if "lc" in message and type(message.get("kwargs")) is dict:
        kind = as_text((as_list(message.get("id")) or [""])[-1])
        return {"type": kind, **message["kwargs"]}
    if type(message.get("data")) is dict and "content" in message["data"]:
        return {"type": message.get("type"), **message["data"]}
    if "parts" in message and "role" in as_dict(message.get("info")):  # OpenCode
        return {"role": message["info"]["role"], **message}
    if "content" in as_dict(message.get("message")) and first(message, "type", "role"):
        return {"type": first(message, "role", "type"), **message["message"]}
    return message


def _speaker(message: Record) -> str:
    """Its role if it has one, else its sender's name."""
    stated = first(message, *_SPEAKER)
    speaker = as_text(first(message, "type", "kind") if stated is None else stated)
    speaker = speaker.strip().removesuffix("Chunk").removesuffix("Message")
    if stated is not None or speaker.lower() in ROLES:
        return speaker
    return _sender(message) or speaker


def _sender(message: Record) -> str | None:
    """Who sent it, unless its type says that it may be something other than a message."""
    kind = as_text(message.get("type")).lower()
    if kind and not kind.endswith(("message", "text", "event")):
        return None
    sender = first(message, *_SENDER)
    return as_name(first(as_dict(sender), "role", "name") or sender)


def _role(speaker: str) -> Role:
    if not speaker or (speaker.lower() not in ROLES and _LIKE_A_USER.search(column_key(speaker))):
        return "user"
    return ROLES.get(speaker.lower(), "assistant")


def find_the_user(steps: list[Step]) -> None:
    """Of two senders with no roles, the user is the one not named like an agent, else the first."""
    names = list(dict.fromkeys(step.name for step in steps if step.role in ("assistant", "user")))
    if len(names) == 2 and not any(step.role == "user" for step in steps):
        acting = {step.name for step in steps if step.calls}
        people = [
            n for n in names if n and n not in acting and not _LIKE_AN_AGENT.search(n.lower())
        ]
        for at, step in enumerate(steps):
            if step.role == "assistant" and step.name in people[:1]:
                steps[at] = replace(step, role="user")


def _add_message(draft: LogDraft, message: Record) -> None:
    steps = draft.steps
    if "role" not in message and is_item(message):
        parts = Parts("assistant")
        parts.add(message)
        _extend(steps, parts.steps(), same_turn=True)
        return
    speaker = _speaker(message)
    content = first(message, *_CONTENT)
    is_known = speaker.lower() in ROLES or first(message, *_SPEAKER, "parts")
    if not (is_known or (content is not None and _sender(message))):
        if "type" not in message:
            raise BadRecordError("a message has no `role`")
        # Mostly bookkeeping among Responses items, such as `mcp_list_tools`.
        draft.log_unknown(message["type"], message)
        return
    role = ROLES.get(speaker) or _role(speaker)
    if role == "user" and type(content) is list and add_cline_results(steps, content):
        return
    if role == "tool" and not _holds_results(content):
        result = read_result(message | {"id": None}, content)
        # tau2-bench's simulated user has tools too. What they return is no evidence of the agent's.
        is_users = message.get("requestor") == "user"
        steps.append(Step("user", f"[The user sees: {result.text}]") if is_users else result)
        return
    if not steps and message.get("instructions"):
        steps.append(Step("system", as_text(message["instructions"])))
    name = as_name(message.get("name")) if speaker.lower() in ROLES else speaker or None
    parts = Parts(role, name)
    if speaker in ("function_call", "tool_call"):
        _add_calls(parts, content)
    elif speaker == "tool-call":  # smolagents prints its calls after these words.
        printed = read_content(content)[0].removeprefix("Calling tools:").strip()
        _add_calls(parts, listed(printed))
    else:
        parts.add(content)
    if role == "user":
        for call in map(read_call, as_list(message.get("tool_calls"))):
            parts.add(f"[The user runs {call.name}]")
    if role == "assistant":
        _add_reply_keys(parts, message)
        _count_reply(draft, message)
        # DeepEval lists on a turn what the agent did and found before it spoke.
        if called := first(message, "tools_called", "toolsCalled"):
            add_finished_calls(draft, as_list(called))
        if found := first(message, "retrieval_context", "retrievalContext"):
            draft.context += read_documents(found)
    _extend(steps, parts.steps() or [Step(role, name=name)], same_turn=False)


def _holds_results(content: Any) -> bool:
    parts = Parts("user")
    parts.add(as_list(content)[:1])
    return any(step.role == "tool" for step in parts.steps())


def _add_calls(parts: Parts, value: Any) -> None:
    value = maybe_json(value)
    seen = {call.id for call in parts.calls if call.id}
    calls = map(read_call, value if type(value) is list else [value] if value else [])
    parts.calls += [call for call in calls if call.id not in seen]


def _add_reply_keys(parts: Parts, message: Record) -> None:
    """Thinking and calls that stand beside the content. LangChain holds up to three copies."""
    extra = as_dict(message.get("additional_kwargs"))
    thought = first(extra | message, "reasoning_content", "reasoning", "thinking")
    if type(thought) is str and thought and not parts.thoughts:
        parts.thoughts.append(thought)
    if message.get("audio"):
        parts.add(as_dict(message["audio"]).get("transcript"))
        parts.unseen.append("audio")
    for key in ("tool_calls", "toolCalls", "invalid_tool_calls", "function_call"):
        if key in message:
            _add_calls(parts, message[key])
    if extra and not parts.calls:
        _add_calls(parts, first(extra, "tool_calls", "function_call"))


def _count_reply(draft: LogDraft, message: Record) -> None:
    about = as_dict(message.get("response_metadata") or lookup(message, "extra.response"))
    usage = first(message, "usage_metadata", "usage") or first(about, "token_usage", "usage")
    usage = usage or message.get("models_usage") or as_dict(message.get("metrics")).get("tokens")
    model = first(about | message, "model_name", "model")
    draft.count_call(usage, model or as_dict(message.get("modelInfo")).get("modelId"))


def _extend(steps: list[Step], new: list[Step], *, same_turn: bool) -> None:
    """Responses items split one turn into thought, text and calls: join them again."""
    if steps and new and steps[-1].role == new[0].role == "assistant":
        last, step = steps[-1], new[0]
        same_turn = same_turn and len(last.calls) < _MAX_PARALLEL_CALLS
        if (same_turn and not step.thinking) or (last.thinking and not (last.text or last.calls)):
            steps[-1], new = _joined(last, step), new[1:]
    steps += new


def as_one_turn(reply: list[Step]) -> list[Step]:
    """One reply is one step, though a tracer may list each thought and call as a message."""
    steps: list[Step] = []
    for step in reply:
        last = steps[-1] if steps else Step("user")
        if last.role == step.role == "assistant" and not (last.text and step.text):
            steps[-1] = _joined(last, step)
        else:
            steps.append(step)
    return steps


def _joined(last: Step, step: Step) -> Step:
    return replace(
        last,
        text=last.text or step.text,
        calls=last.calls + step.calls,
        thinking="\n".join(filter(None, (last.thinking, step.thinking))),
        unseen=last.unseen + step.unseen,
    )
