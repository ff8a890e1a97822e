"""A request in Anthropic's Messages format, and the reply to it, for live calls and batches."""

from typing import Any

from msgspec import Struct
from yarl import URL

from sixfold.providers.call import Finish, ProviderError, Reply, Request, reported_usage
from sixfold.providers.catalog import listing_for, split_id
from sixfold.providers.marks import CLAUDE_MARK, Marker
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import base_address, key_variable

_FINISHES: dict[str | None, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
# Models before Claude 4.6 take a budget in place of an effort. These are litellm's figures.
_THINKING_BUDGETS = {"low": 1024, "medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}
_BOUNDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "minItems", "maxItems", "uniqueItems"}
)


class _ContentBlock(Struct):
    type: str
    text: str = ""


class _MessageUsage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _StopDetails(Struct):
    category: str | None = None
    explanation: str | None = None


class Message(Struct):
    """The parts of a reply that matter here."""

    content: list[_ContentBlock]
    model: str | None = None
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None
    usage: _MessageUsage | None = None

    def reply(self) -> Reply:
        text = "".join(block.text for block in self.content if block.type == "text")
        if self.stop_reason == "schema_enforcement_failed":  # Anthropic says to discard it.
            text = ""
        elif self.stop_reason == "refusal" and (details := self.stop_details):
            text = ": ".join(filter(None, (details.category, details.explanation))) or text
        usage = None
        if (counts := self.usage) and counts.input_tokens is not None:
            read = counts.cache_read_input_tokens or 0
            written = counts.cache_creation_input_tokens or 0
            prompt = counts.input_tokens + read + written
            usage = reported_usage(prompt, counts.output_tokens, read, written)
        return Reply(text, _FINISHES.get(self.stop_reason, "stop"), self.model or None, usage)


class MessagesFormat:
    """Writes one model's requests. What depends only on the model is worked out once."""

    reply_type = Message

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._mark = CLAUDE_MARK if spec.cache_marks else {}
        self._marker = Marker(self._mark)
        self._settings = _settings(spec)
        self._output = self._settings.pop("output_config", {})
        self._schema: tuple[dict[str, Any], dict[str, Any]] = ({}, {})

    def url(self) -> URL:
        return URL(f"{base_address(self._spec)}/v1/messages")

    def headers(self, key: str | None) -> dict[str, str]:
        is_bearer = has_bearer_token(self._spec)
        return {
            "anthropic-version": "2023-06-01",
            **self._spec.parameters.get("extra_headers", {}),
            **({"Authorization": f"Bearer {key}"} if is_bearer else {"x-api-key": str(key)}),
        }

    def body(self, request: Request) -> dict[str, Any]:
        if request.schema is not self._schema[0]:
            self._schema = request.schema, _without_bounds(request.schema)
        form = {"type": "json_schema", "schema": self._schema[1]}
        # Claude caches from 512 tokens, which the schema and the system prompt alone reach.
        system = [{"type": "text", "text": request.system, **self._mark}] if request.system else []
        return {
            **self._settings,
            "output_config": {**self._output, "format": form},
            "system": system,
            "messages": [{"role": "user", "content": self._marker.content(request)}],
        }


def has_bearer_token(spec: ModelSpec) -> bool:
    return key_variable(spec) == "ANTHROPIC_AUTH_TOKEN" and not spec.api_key_env


def _settings(spec: ModelSpec) -> dict[str, Any]:
    """The judge's parameters as they are, but for two that users write in OpenAI's words."""
    settings = spec.body_parameters()
    if (stop := settings.pop("stop", None)) is not None:
        settings["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    effort = str(settings.pop("reasoning_effort", None) or "none").replace("minimal", "low")
    if effort != "none":
        if effort not in _THINKING_BUDGETS:
            choices = ", ".join(_THINKING_BUDGETS)
            raise ProviderError("fatal", f"`reasoning_effort` must be none or one of {choices}.")
        listed = listing_for(spec)
        if listed and not listed.get("supports_adaptive_thinking"):
            budget = _THINKING_BUDGETS[effort]
            settings.setdefault("thinking", {"type": "enabled", "budget_tokens": budget})
        else:
            settings.setdefault("thinking", {"type": "adaptive"})
            settings["output_config"] = {"effort": effort, **settings.get("output_config", {})}
    return {"model": split_id(spec.id)[1], "max_tokens": spec.max_output_tokens, **settings}


def _without_bounds(schema: Any) -> Any:
    """Claude refuses a schema that bounds a number or a length. The reply's reader checks those."""
    if isinstance(schema, list):
        return [_without_bounds(inner) for inner in schema]
    if not isinstance(schema, dict):
        return schema
    # A property that happens to have such a name holds a schema, and not a number.
    return {
        key: _without_bounds(inner)
        for key, inner in schema.items()
        if key not in _BOUNDS or isinstance(inner, dict)
    }
