"""`judges/<name>/model.yaml`: a pinned model and how to reach it."""

import re
from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from sixfold.core.settings import Settings
from sixfold.providers.family import canonical_family

_CREDENTIAL = re.compile(
    r"api_?key|secret|password|credential|cookie|(^|_)(auth|authorization|token|(?<!cache_)key)$"
)
_HOST = re.compile(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?")
_NOT_IN_BODY = ("extra_body", "extra_headers", "api_version", "base_model", "allowed_openai_params")
_RESERVED_PARAMETERS = {
    r".*retr(y|ies).*": "sixfold does the retrying, and counts each attempt",
    r".*fallback.*|models|model_list|model|deployment_id|custom_llm_provider": (
        "another model could answer in the judge's place"
    ),
    r"api_base|base_url|.*_endpoint|client": "use `api_base`",
    r"max_(completion_|output_)?tokens|num_predict": "use `max_output_tokens`",
    r"num_ctx": "use `context_tokens`",
    r"(request_)?timeout": "use `limits.timeout_seconds`",
    r"(additional_)?drop_params": "the record would name settings that were never sent",
    r"mock_.*|caching|cache|.*callbacks?": "replies must come from the model and go nowhere else",
    r"messages|system|response_format|tools|tool_choice|functions|stream|n": (
        "sixfold sets the prompt and the form of the reply"
    ),
}


class Price(Settings):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    above: dict[PositiveInt, "Price"] = Field(default_factory=dict)
    """The prices of a whole call whose prompt has more than this many tokens."""


class Limits(Settings):
    """How hard the model may be driven."""

    concurrency: PositiveInt | None = None
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    timeout_seconds: PositiveFloat = 120


class ModelSpec(Settings):
    """A pinned model. It names the variable that holds a key, and never the key."""

    version: Literal[1] = 1
    id: str = Field(min_length=1)
    served: str | None = None
    """The id that replies must report. The first reply sets it."""
    family: tuple[str, ...] = ()
    """Its lineages, where the id does not tell."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Sent with every request."""
    max_output_tokens: PositiveInt = 4096
    context_tokens: PositiveInt | None = None
    """The size of its context window, where the price list does not tell."""
    api_base: str | None = None
    api_key_env: str | None = None
    route: Literal["litellm", "direct"] | None = None
    takes_schema: bool | None = None
    """`false` asks for plain JSON, with the schema in the prompt. That is DeepSeek's default."""
    cache_marks: bool = True
    """`false` sends nothing for the prompt cache, for a host that refuses it."""
    price: Price | None = None
    limits: Limits = Limits()

    @property
    def identity(self) -> tuple[object, ...]:
        """Who is asked, and with what settings. Keys in the store are made of it."""
        return self.id, self.api_base, self.parameters, self.max_output_tokens

    def body_parameters(self) -> dict[str, Any]:
        """The parameters that go in a request's body, with `extra_body` spread out."""
        body = {name: value for name, value in self.parameters.items() if name not in _NOT_IN_BODY}
        return {**body, **self.parameters.get("extra_body", {})}

    @field_validator("family", mode="before")
    @classmethod
    def _family_names(cls, names: Any) -> Any:
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            return names
        return sorted(frozenset().union(*map(canonical_family, names)))

    @field_validator("api_base")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = urlsplit(address)
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "the address is stored with every run, so it may hold no user, password or query; "
                "put the key in a variable and name that with `api_key_env` or --api-key-env"
            )
        if (
            parts.scheme not in ("http", "https")
            or not _HOST.fullmatch(parts.netloc)
            or parts.port == 0
        ):
            raise ValueError("expected an address such as http://localhost:8000/v1")
        return address.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        # Keys mix cases or hold dashes. The value is not repeated, in case it is one.
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z]+(_[a-z]+\d?)*", name):
            raise ValueError("expected the name of a variable, such as MY_API_KEY, not the key")
        return name

    @field_validator("parameters")
    @classmethod
    def _only_model_settings(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        for name in _keys(parameters):
            if _CREDENTIAL.search(name.lower().replace("-", "_")):
                raise ValueError(f"`{name}` would store a key; name a variable in `api_key_env`")
        extra_body, headers = (parameters.get(name, {}) for name in ("extra_body", "extra_headers"))
        if not isinstance(extra_body, dict):
            raise ValueError("`extra_body` must be a mapping")
        if not isinstance(headers, dict) or not all(
            isinstance(text, str) and text.isprintable() for text in (*headers, *headers.values())
        ):
            raise ValueError("`extra_headers` must map names to single lines of text")
        for name in (*parameters, *map(str, extra_body)):
            for pattern, reason in _RESERVED_PARAMETERS.items():
                if re.fullmatch(pattern, name):
                    raise ValueError(f"`{name}` cannot be set here: {reason}")
        return parameters


def _keys(value: Any) -> Iterator[str]:
    """Every key of a mapping, at any depth."""
    if isinstance(value, dict):
        yield from map(str, value)
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _keys(inner)
