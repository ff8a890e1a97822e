"""The parts of a message, in every dialect: text, thinking, calls, results and media.

Providers and frameworks name the same few things differently, and freely carry each other's
parts, so a part is read by what it says it is and not by the file that it came in.
"""

from typing import Any

from sixfold.core.transcript import Role, Step, ToolCall
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.values import Record, as_dict, as_name, as_text, first, snake_keys

_TEXT = frozenset(("text", "input_text", "output_text", "summary_text", "refusal", "compaction"))
_THINKING = frozenset(("thinking", "reasoning", "reasoning_content", "redacted_thinking"))
_PROMPTS: dict[str, Role] = {"system_prompt": "system", "user_prompt": "user"}
_CALL_ENDINGS = ("_call", "tool_use", "executable_code")
_RESULT_ENDINGS = (
    *("tool_result", "call_output", "call_response", "function_response", "tool_return"),
    *("retry_prompt", "code_execution_result", "call_result", "tool_search_output"),
)
_MEDIA = {
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), "image"),
    **dict.fromkeys(("audio", "audio_url", "input_audio", "output_audio"), "audio"),
    **dict.fromkeys(("video", "video_url"), "video"),
    **dict.fromkeys(("file", "input_file", "document", "document_url", "container_upload"), "file"),
    **dict.fromkeys(("inline_data", "file_data", "blob", "uri", "binary"), "file"),
}
# Gemini and Bedrock have no type key: a part is an object under the name of its kind.
_WRAPPED = (
    *("function_call", "function_response", "executable_code", "code_execution_result"),
    *("tool_use", "tool_result", "reasoning_content", "inline_data", "file_data"),
    *("image", "document", "video"),
)
_OTHER_SPELLINGS = {
    "TEXT": "text",
    "toolCall": "tool_call",
    "toolUse": "tool_use",
    "toolResult": "tool_result",
}
_NAME = ("name", "tool_name", "toolName", "function_name", "tool")
_ARGUMENTS = ("arguments", "args", "input", "kwargs", "parameters", "input_parameters")
_MORE_ARGUMENTS = ("inputParameters", "tool_input", "action", "queries", "code", "operation")
_CALL_ID = ("call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
_OUTPUTS = ("output", "result", "results", "outputs")


def read_call(value: Any) -> ToolCall:
    """A tool call, actual or expected. A string is `name` or `name(arguments)`."""
    if type(value) is not dict:
        tool, _, given = as_text(value).strip().partition("(")
        return ToolCall(tool.strip(), given.removesuffix(")") or None)
    if "tool_call" in value:  # Azure AI wraps each call once more.
        value = as_dict(value["tool_call"]) or value
    inner = value.get("function") or value.get("custom")
    body = inner if type(inner) is dict else value
    name, arguments, call_id = body.get("name"), body.get("arguments"), value.get("id")
    if body is inner and type(name) is type(arguments) is type(call_id) is str and name and call_id:
        return ToolCall(name, maybe_json(arguments), call_id)  # OpenAI's, by far the commonest.
    name = first(body, *_NAME, "function") or as_text(value.get("type")).removesuffix("_call")
    arguments = maybe_json(first(body, *_ARGUMENTS, *_MORE_ARGUMENTS))
    return ToolCall(as_text(name) or "tool", arguments, as_name(first(value, *_CALL_ID)))


def read_result(record: Record, content: Any) -> Step:
    """The tool result whose id, name and status are in `record`."""
    text, unseen = (content, ()) if type(content) is str else read_content(content)
    failed = (
        first(record, "is_error", "isError") is True
        or first(record, "status", "outcome") in ("error", "failed", "retried", "denied")
        or record.get("part_kind") == "retry-prompt"
    )
    if error := record.get("error"):
        failed, text = True, text or as_text(as_dict(error).get("message") or error)
    call_id, name = as_name(first(record, *_CALL_ID)), as_name(first(record, *_NAME))
    return Step("tool", text, (), call_id, name, failed, unseen=unseen)


def read_content(content: Any) -> tuple[str, tuple[str, ...]]:
    """The text and unseen kinds of a result or prompt. Data that is not parts stays JSON."""
    items = content if type(content) is list else [content]
    if not any(type(item) is dict and _is_content(item) for item in items):
        return as_text(content), ()
    parts = Parts("tool")
    for item in items:
        parts.add(item if type(item) is dict and _is_content(item) else as_text(item))
    return "\n".join(parts.texts), tuple(parts.unseen)


def is_item(record: Record) -> bool:
    """Whether this is a call, result or thought that stands alone, as in OpenAI's Responses."""
    kind = record.get("type")
    return type(kind) is str and (
        kind.endswith(_CALL_ENDINGS + _RESULT_ENDINGS) or kind in _THINKING
    )


class Parts:
    """Gathers one message's parts into steps. A result inside the message splits it."""

    def __init__(self, role: Role, name: str | None = None) -> None:
        self.role, self.name = role, name
        self.texts: list[str] = []
        self.thoughts: list[str] = []
        self.calls: list[ToolCall] = []
        self.unseen: list[str] = []
        self._steps: list[Step] = []
        self._after_citation = False

    def steps(self) -> list[Step]:
        self._close()
        return self._steps

    def add(self, part: Any) -> None:
        if type(part) is list:
            for item in part:
                self.add(item)
        elif type(part) is dict:
            self._add_typed(*_kind(part))
        elif text := as_text(part):
            self.texts.append(text)

    def _add_typed(self, kind: str, part: Record) -> None:
        if kind in _TEXT:
            into = self.thoughts if part.get("thought") is True else self.texts
            if text := as_text(first(part, "text", "content", "refusal", "value")):
                # Anthropic breaks a sentence into blocks around each claim that it cites for.
                joined = into and (self._after_citation or part.get("citations"))
                into.append(into.pop() + text if joined else text)
            self._after_citation = bool(part.get("citations"))
        elif kind.endswith(_RESULT_ENDINGS):
            self._add_result(part)
        elif kind.endswith(_CALL_ENDINGS):
            self._add_call(kind, part)
        elif kind in _THINKING or kind.endswith("ReasoningContent"):
            self._add_thought(part)
        elif kind in _PROMPTS:
            text, unseen = read_content(part.get("content"))
            self._push(Step(_PROMPTS[kind], text, unseen=unseen))
        elif (source := as_dict(part.get("source"))).get("type") in ("text", "content"):
            self.add([part.get("title"), first(source, "data", "content")])
        elif kind in _MEDIA:
            media = as_text(first(part, "mime_type", "mimeType", "media_type", "modality"))
            family = media.partition("/")[0]
            self.unseen.append(family if family in ("image", "audio", "video") else _MEDIA[kind])
        elif kind == "search_result":
            self.add([part.get("title"), part.get("content")])
        elif "toolCallId" in part and "state" in part:  # Vercel's UI: a call with its result.
            self.calls.append(read_call({"tool": part["type"].removeprefix("tool-")} | part))
            if part["state"] in ("output-available", "output-error"):
                self._push(read_result(part | {"error": part.get("errorText")}, part.get("output")))
        elif "callID" in part and (state := as_dict(part.get("state"))):  # OpenCode
            run = state | {"tool": part.get("tool"), "id": part["callID"]}
            self.calls.append(read_call(run))
            if state.get("status") in ("completed", "error"):
                self._push(read_result(run, state.get("output")))
        elif part and kind not in ("step_start", "step_finish"):
            self.texts.append(as_text(part))

    def _add_call(self, kind: str, part: Record) -> None:
        call = read_call(part if "type" in part else {"type": kind, **part})
        self.calls.append(call)
        if kind == "image_generation_call":
            self._push(Step("tool", call_id=call.id, unseen=("image",)))
        elif kind.endswith(("search_call", "interpreter_call", "mcp_call")) or (
            kind == "tool_use" and "result" in part
        ):
            # The provider ran the tool, so no result follows.
            self._push(read_result(part, first(part, *_OUTPUTS, "status")))

    def _add_result(self, part: Record) -> None:
        content = first(part, "content", "response", "tool_result", *_OUTPUTS)
        if part.get("part_kind") == "retry-prompt" and not part.get("tool_name"):
            self._push(Step("user", as_text(content)))
            return
        if as_dict(content).keys() == {"type", "value"}:  # Vercel AI
            part = part | {"is_error": as_text(content["type"]).startswith("error")}
            content = content["value"]
        if type(content) is list:
            content = [_without_ciphertext(item) for item in content]
        self._push(read_result(part, content))

    def _add_thought(self, part: Record) -> None:
        keys = ("summary",) if part.get("redacted") else ("thinking", "reasoning", "text")
        for key in (*keys, "content", "summary", "reasoningText"):
            if thought := part.get(key):
                pieces = thought if type(thought) is list else [thought]
                self.thoughts += [as_text(as_dict(item).get("text", item)) for item in pieces]
                return

    def _push(self, step: Step) -> None:
        self._close()
        self._steps.append(step)

    def _close(self) -> None:
        if self.texts or self.calls or self.thoughts or self.unseen:
            self._steps.append(
                Step(
                    "assistant" if self.calls else self.role,
                    "\n".join(self.texts),
                    tuple(self.calls),
                    name=self.name,
                    thinking="\n".join(self.thoughts),
                    unseen=tuple(self.unseen),
                )
            )
            self.texts, self.thoughts, self.calls, self.unseen = [], [], [], []


def _kind(part: Record) -> tuple[str, Record]:
    kind = part.get("type") or part.get("part_kind") or part.get("kind")
    if type(kind) is str:
        return _OTHER_SPELLINGS.get(kind) or kind.replace("-", "_"), part
    if type(part.get("text")) is str:
        return "text", part
    keys = snake_keys(part)
    for kind in _WRAPPED:
        if type(keys.get(kind)) is dict:
            return kind, keys[kind]
    if keys.keys() == {"id", "name", "arguments"}:  # AutoGen's calls and results have no type.
        return "tool_call", part
    if "call_id" in keys and "content" in keys:
        return "tool_result", part
    return ("text" if "thought_signature" in keys or "cache_point" in keys else ""), part


def _is_content(item: Record) -> bool:
    """Tools return data with keys like `type` and `text` too, and none of that may be dropped."""
    kind, body = _kind(item)
    if kind in _TEXT:
        return item.keys() <= {"type", "text", "annotations", "cache_control", "citations", "id"}
    carriers = ("source", "data", "file_id", "file_data", "base64", "media_type", "image_url", kind)
    return kind == "search_result" or (kind in _MEDIA and any(key in body for key in carriers))


def _without_ciphertext(item: Any) -> Any:
    if type(item) is dict and "encrypted_content" in item:
        return {key: value for key, value in item.items() if key != "encrypted_content"}
    return item
