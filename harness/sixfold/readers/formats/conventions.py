"""What a span's attributes say, by the conventions of GenAI, OpenInference, ADK or Vercel AI."""

from sixfold.readers.formats.span import Kind, Span
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.values import Record, as_dict, as_name, as_number, as_text, dicts, first

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "chat", "text_completion", "generate_content", "completion"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retriever"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
    "chat_model": "model",
    "guardrail": "guardrail",
    "evaluator": "evaluator",
}
_KIND = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "mlflow.spanType",
)
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments")
_RESULT = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response")
_USAGE = {
    "input_tokens": ("input_tokens", "prompt_tokens", "prompt"),
    "output_tokens": ("output_tokens", "completion_tokens", "completion"),
    "total_tokens": ("total_tokens", "total"),
    "cache_read_tokens": (
        *("cache_read.input_tokens", "cache_read_input_tokens", "prompt_details.cache_read"),
        *("input_tokens.cached", "details.cache_read_tokens", "cached_tokens"),
    ),
    "cache_write_tokens": (
        *("cache_creation.input_tokens", "cache_creation_input_tokens", "cache_write.input_tokens"),
        *("prompt_details.cache_write", "details.cache_write_tokens", "cache_write_input_tokens"),
    ),
}


def read_attributes(span: Span, said: Record, events: list[tuple[str, Record]], title: str) -> None:
    """Fill in what a span of its kind records. `title` is the span's own name."""
    if span.kind == "tool":
        _read_tool(span, said, title)
    elif span.kind == "retriever":
        documents = _numbered(said, "retrieval.documents", "document.")
        span.output = documents or said.get("gen_ai.retrieval.documents") or span.output
    elif span.kind in ("model", "agent"):
        _read_model_call(span, said, events)


def span_kind(said: Record, stated: str) -> Kind:
    named = as_text(first(said, *_KIND, "llm.request.type")).lower()
    if named or stated.lower() in _KINDS:
        return _KINDS.get(named or stated.lower(), "other")
    if "ai.toolCall.name" in said or "gen_ai.tool.name" in said:
        return "tool"
    return "model" if "gen_ai.request.model" in said or "llm.model_name" in said else "other"


def _read_tool(span: Span, said: Record, title: str) -> None:
    names = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
    span.name = as_text(first(said, *names) or title).removeprefix("execute_tool ")
    ids = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
    span.call_id = as_name(first(said, *ids))
    span.input = first(said, *_ARGUMENTS, "ai.toolCall.args") or span.input
    given = as_dict(maybe_json(span.input))
    if given.keys() >= {"args", "kwargs"} and not (given["args"] and given["kwargs"]):
        span.input = given["args"] or given["kwargs"]  # Those of the Python function.
    result = first(said, *_RESULT, "ai.toolCall.result", "message")
    span.output = span.output if result is None else result


def _read_model_call(span: Span, said: Record, events: list[tuple[str, Record]]) -> None:
    sent, received = _event_messages(events)
    sent = _messages(said, "llm.input_messages") or _messages(said, "gen_ai.prompt") or sent
    received = (
        _messages(said, "llm.output_messages") or _messages(said, "gen_ai.completion") or received
    )
    if "ai.response.text" in said or "ai.response.toolCalls" in said:
        reply = {
            "content": said.get("ai.response.text"),
            "tool_calls": said.get("ai.response.toolCalls"),
        }
        received = [{"role": "assistant", **reply}]
    # Google's ADK records its own request and response objects.
    request = first(said, "ai.prompt.messages", "gcp.vertex.agent.llm_request", "gen_ai.prompt")
    content = as_dict(maybe_json(said.get("gcp.vertex.agent.llm_response"))).get("content")
    response = [content] if content else said.get("gen_ai.completion")
    span.input = said.get("gen_ai.input.messages") or sent or request or span.input
    span.output = said.get("gen_ai.output.messages") or received or response or span.output
    span.system = said.get("gen_ai.system_instructions")
    offered = [tool.get("json_schema") for tool in _numbered(said, "llm.tools", "tool.")]
    span.tools = (
        said.get("gen_ai.tool.definitions") or offered or _numbered(said, "llm.request.functions")
    )
    span.model = as_name(first(said, "gen_ai.response.model", "llm.model_name"))
    span.requested_model = as_name(said.get("gen_ai.request.model"))
    span.call_id = as_name(said.get("gen_ai.response.id"))
    span.cost_usd = as_number(first(said, "llm.cost.total", "gen_ai.usage.cost", "operation.cost"))
    counts = under(said, "llm.token_count.") | under(said, "gen_ai.usage.")
    counts = counts or as_dict(said.get("mlflow.chat.tokenUsage"))
    span.usage = {
        name: count for name, keys in _USAGE.items() if (count := first(counts, *keys)) is not None
    }


def _event_messages(events: list[tuple[str, Record]]) -> tuple[list[Record], list[Record]]:
    """Before messages were attributes, each was an event on the span."""
    sent, received = [], []
    for name, body in events:
        if name == "gen_ai.choice":
            content = maybe_json(first(body, "message", "content"))
            reply = as_dict(content) or {"content": content}
            received.append({"role": "assistant", **reply})
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            message: Record = {"role": name.split(".")[1], **body, "tool_call_id": body.get("id")}
            parts = dicts(maybe_json(body.get("content")))
            sent.append(message | {"content": parts} if parts else message)
    return sent, received


def _messages(said: Record, prefix: str) -> list[Record]:
    messages = []
    for entry in _numbered(said, prefix, "message."):
        calls = [
            {name.removeprefix("function."): value for name, value in call.items()}
            for call in _numbered(entry, "tool_calls", "tool_call.")
        ]
        if name := first(entry, "function_call_name", "function_call.name"):
            arguments = first(entry, "function_call_arguments_json", "function_call.arguments")
            calls.append({"name": name, "arguments": arguments})
        content = entry.get("content") or _numbered(entry, "contents", "message_content.")
        content = content or list(under(entry, "content.").values())
        if type(content) is str and content.startswith('[{"type"'):
            content = maybe_json(content)
        reply = "output" in prefix or "completion" in prefix
        role = entry.get("role") or ("assistant" if reply else "user")
        known: Record = {key: entry[key] for key in ("name", "tool_call_id") if key in entry}
        if content or calls or role == "tool":
            messages.append({"role": role, "content": content or "", "tool_calls": calls, **known})
    return messages


def under(said: Record, prefix: str) -> Record:
    return {key[len(prefix) :]: value for key, value in said.items() if key.startswith(prefix)}


def _numbered(said: Record, prefix: str, inner: str = "") -> list[Record]:
    """The list that attributes such as `prefix.0.inner.name` spell out."""
    items: dict[int, Record] = {}
    for key, value in under(said, f"{prefix}.").items():
        number, _, name = key.partition(".")
        if number.isdecimal() and len(number) < 10:
            items.setdefault(int(number), {})[name.removeprefix(inner)] = value
    return [items[number] for number in sorted(items)]
