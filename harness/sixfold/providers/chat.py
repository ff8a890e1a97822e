"""A request in OpenAI's chat format, and the reply to it. litellm takes and gives the same."""

import os
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from yarl import URL

from sixfold.core.errors import InputError
from sixfold.providers.call import Finish, Reply, Request, reported_usage
from sixfold.providers.catalog import split_id
from sixfold.providers.marks import (
    OPENAI_MARK,
    Marker,
    cache_key,
    is_by_openai,
    mark_for,
    needs_cache_key,
)
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import OPENAI_ADDRESS, azure_version, base_address

_FINISHES: dict[str | None, Finish] = {
    "length": "length",
    "model_length": "length",  # Mistral's word for a full context window.
    "content_filter": "refusal",
}
_OPENAI_ACCOUNT_HEADERS = {
    "OPENAI_ORGANIZATION": "OpenAI-Organization",
    "OPENAI_ORG_ID": "OpenAI-Organization",
    "OPENAI_PROJECT_ID": "OpenAI-Project",
}


class _ChatPart(Struct):
    type: str = "text"
    text: str = ""


class _ChatMessage(Struct):
    content: str | list[_ChatPart] | None = None
    refusal: str | None = None


class _ChatChoice(Struct):
    message: _ChatMessage
    finish_reason: str | None = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _ChatUsage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class Completion(Struct):
    """The parts of a chat completion that matter here."""

    choices: list[_ChatChoice]
    model: str | None = None
    usage: _ChatUsage | None = None
    system_fingerprint: str | None = None

    def __post_init__(self) -> None:
        if not self.choices:
            raise ValueError("it holds no choices")

    def reply(self) -> Reply:
        choice = self.choices[0]
        content = choice.message.content or ""
        if not isinstance(content, str):
            content = "".join(part.text for part in content if part.type == "text")
        refusal = choice.message.refusal
        usage = None
        if (counts := self.usage) and (prompt := counts.prompt_tokens):
            output, details = counts.completion_tokens, counts.prompt_tokens_details
            # xAI, among others, leaves thinking out of every count but the total.
            if counts.total_tokens and counts.total_tokens > prompt + max(output or 0, 0):
                output = counts.total_tokens - prompt
            read, written = (
                (details.cached_tokens, details.cache_write_tokens) if details else (0, 0)
            )
            usage = reported_usage(prompt, output, read or 0, written or 0)
        return Reply(
            refusal or content,
            "refusal" if refusal else _FINISHES.get(choice.finish_reason, "stop"),
            self.model or None,
            usage,
            self.system_fingerprint,
        )


class ChatFormat:
    """Writes one model's requests. What depends only on the model is worked out once."""

    reply_type = Completion

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._provider, self._name = provider, name = split_id(spec.id)
        # OpenAI's reasoning models refuse the older name, and many other servers know no other.
        at_openai = provider == "openai" and base_address(spec) == OPENAI_ADDRESS
        is_newer = (
            at_openai or provider == "azure" or (provider != "openrouter" and is_by_openai(spec))
        )
        limit = "max_completion_tokens" if is_newer else "max_tokens"
        self._settings: dict[str, Any] = {"model": name, limit: spec.max_output_tokens}
        self._marker = Marker(mark := mark_for(spec))
        if mark is OPENAI_MARK:
            self._settings["prompt_cache_options"] = {"mode": "explicit"}
        self._needs_cache_key = needs_cache_key(spec)
        self._cache_key = lru_cache(maxsize=64)(cache_key)
        self._takes_schema = spec.takes_schema
        if self._takes_schema is None:
            self._takes_schema = provider != "deepseek"
        self._parameters = spec.body_parameters()
        if provider == "mistral" and "seed" in self._parameters:
            self._parameters["random_seed"] = self._parameters.pop("seed")

    def url(self) -> URL:
        if (address := base_address(self._spec)) is None:
            raise InputError(f"{self._spec.id} needs its address: --api-base or AZURE_API_BASE.")
        if self._provider != "azure" or self._spec.route:
            return URL(f"{address}/chat/completions")
        version = azure_version(self._spec)
        resource = URL(address.partition("/openai/")[0].removesuffix("/openai"))
        if version is None:
            return resource / "openai/v1/chat/completions"
        deployment = resource / "openai/deployments" / self._name
        return (deployment / "chat/completions").with_query({"api-version": version})

    def headers(self, key: str | None) -> dict[str, str]:
        spec, headers = self._spec, {}
        if self._provider == "openai" and not spec.api_base:
            chosen = _OPENAI_ACCOUNT_HEADERS.items()
            headers = {header: os.environ[name] for name, header in chosen if os.environ.get(name)}
        headers |= spec.parameters.get("extra_headers", {})
        if self._provider == "azure" and not spec.route:
            return headers | {"api-key": str(key)}
        return headers | {"Authorization": f"Bearer {key}"}

    def body(self, request: Request) -> dict[str, Any]:
        """What is posted on the direct route, or put in a batch."""
        return self.without_parameters(request) | self._parameters

    def without_parameters(self, request: Request) -> dict[str, Any]:
        """The body but for the judge's own parameters, which litellm translates itself."""
        system = request.system
        form: dict[str, Any] = {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "strict": True, "schema": request.schema},
        }
        if not self._takes_schema:
            form = {"type": "json_object"}
            schema = msgspec.json.encode(request.schema).decode()
            system = f"{system}\n\nThe JSON Schema of your reply: {schema}"
        body = {
            **self._settings,
            "messages": [
                {"role": "system", "content": system},
                {"role": "user", "content": self._marker.content(request)},
            ],
            "response_format": form,
        }
        if self._needs_cache_key:
            body["prompt_cache_key"] = self._cache_key(request.shared, request.common)
        return body
