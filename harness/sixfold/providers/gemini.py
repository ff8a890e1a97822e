"""A request in Gemini's `generateContent` format, and the reply to it."""

from typing import Any

from msgspec import Struct, field
from yarl import URL

from sixfold.providers.call import Finish, Reply, Request, reported_usage
from sixfold.providers.catalog import split_id
from sixfold.providers.marks import Marker
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import base_address

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_FINISHES: dict[str | None, Finish] = {"MAX_TOKENS": "length"}
_FINISHES |= dict.fromkeys(_FILTERS, "refusal")


class _GeminiPart(Struct):
    text: str = ""
    thought: bool = False


class _Content(Struct):
    parts: list[_GeminiPart] = field(default_factory=list)


class _Candidate(Struct, rename="camel"):
    content: _Content = field(default_factory=_Content)
    finish_reason: str | None = None


class _Feedback(Struct, rename="camel"):
    block_reason: str | None = None


class _GeminiUsage(Struct, rename="camel"):
    """Google leaves out a count of zero."""

    prompt_token_count: int = 0
    candidates_token_count: int = 0
    thoughts_token_count: int = 0
    cached_content_token_count: int = 0


class Generation(Struct, rename="camel"):
    """The parts of a reply that matter here."""

    candidates: list[_Candidate] = field(default_factory=list)
    prompt_feedback: _Feedback = field(default_factory=_Feedback)
    model_version: str | None = None
    usage_metadata: _GeminiUsage = field(default_factory=_GeminiUsage)

    def __post_init__(self) -> None:
        if not (self.candidates or self.prompt_feedback.block_reason):
            raise ValueError("it holds no candidates")

    def reply(self) -> Reply:
        counts, served = self.usage_metadata, self.model_version or None
        output = counts.candidates_token_count + counts.thoughts_token_count
        read = counts.cached_content_token_count
        usage = reported_usage(counts.prompt_token_count, output, read, 0)
        if not self.candidates:
            return Reply(str(self.prompt_feedback.block_reason), "refusal", served, usage)
        candidate = self.candidates[0]
        text = "".join(part.text for part in candidate.content.parts if not part.thought)
        return Reply(text, _FINISHES.get(candidate.finish_reason, "stop"), served, usage)


class GeminiFormat:
    """Writes one model's requests. `route.py` leaves to litellm the settings that this lacks."""

    reply_type = Generation

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._unmarked = Marker({})
        self._settings: dict[str, Any] = {
            "maxOutputTokens": spec.max_output_tokens,
            "responseMimeType": "application/json",
        }
        if effort := spec.parameters.get("reasoning_effort"):
            self._settings["thinkingConfig"] = {"thinkingLevel": effort}

    def url(self) -> URL:
        name = split_id(self._spec.id)[1]
        return URL(f"{base_address(self._spec)}/models") / f"{name}:generateContent"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": str(key)}

    def body(self, request: Request) -> dict[str, Any]:
        body = {
            "contents": [{"role": "user", "parts": [{"text": self._unmarked.content(request)}]}],
            "generationConfig": {**self._settings, "responseJsonSchema": request.schema},
        }
        if request.system:
            body["systemInstruction"] = {"parts": [{"text": request.system}]}
        return body
