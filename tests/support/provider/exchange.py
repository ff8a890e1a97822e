"""What a script is shown, and what it may answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

CHARS_PER_TOKEN = 4
_OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")


@dataclass(slots=True)
class Received:
    """One request for a completion, made directly or as a line of a batch."""

    wire: str
    """`openai`, `azure`, `anthropic`, `gemini` or `ollama`."""
    path: str
    headers: Mapping[str, str]
    body: dict[str, Any]
    model: str
    prompt: str
    """The billable text, in the order that a provider caches it: tools, schema, messages."""
    schema: dict[str, Any] | None
    marks: tuple[int, ...] | None
    """How many characters lie before each cache mark; `None` where caching is automatic."""
    batch: str | None = None
    """The id of the batch that held it."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A reply that needs more than its text."""

    content: dict[str, Any] | str | None = None
    """JSON, raw text, or `None` for the passing reply. With an error status, its message."""
    status: int = 200
    code: str | None = None
    """An error's code, such as `insufficient_quota`."""
    headers: Mapping[str, str] = field(default_factory=dict)
    finish: str = "stop"
    """`stop`, `length` or `refusal`; each wire format has its own word for it."""
    served: str | None = None
    usage: bool = True
    hang: bool = False
    """Never answer. In a batch, the request expires."""
    delay_ms: float = 0
    raw: bytes | None = None
    """The whole body of the response, sent as it is."""


@dataclass(frozen=True, slots=True)
class Completed:
    """A successful reply, ready for a wire format."""

    number: int
    text: str
    finish: str
    served: str
    has_usage: bool
    prompt_tokens: int
    cached_tokens: int
    written_tokens: int
    thinking_tokens: int = 0
    hidden_tokens: int = 0
    """Thinking that is billed, but reported only in the total, as xAI does."""

    @property
    def output_tokens(self):
        return len(self.text) // CHARS_PER_TOKEN + self.thinking_tokens

    def after_thinking(self, request, settings):
        """The reply of a model that thinks first. Thinking shares the output limit."""
        if not (tokens := settings.thinking_tokens):
            return self
        if settings.thinking_only_in_total:
            return replace(self, hidden_tokens=tokens)
        fields = request.body.get("generationConfig", request.body)
        limit = next((fields[name] for name in _OUTPUT_LIMITS if name in fields), None)
        if limit is not None and self.output_tokens + tokens > limit:
            return replace(self, text="", finish="length", thinking_tokens=limit)
        return replace(self, thinking_tokens=tokens)
