"""Where a prompt is marked for the provider's cache, and with which model's kind of mark."""

import hashlib
import re
from typing import Any

from sixfold.providers.call import Request
from sixfold.providers.catalog import makers_listing, model_behind, split_id
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import azure_version

CLAUDE_MARK = {"cache_control": {"type": "ephemeral"}}
OPENAI_MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}

_SEPARATOR = "\n\n"
_OPENAI_NAME = re.compile(r"(?:ft:)?(?:gpt-(\d)(?:\.(\d+))?|o\d)")
_FIRST_WITH_BREAKPOINTS = (5, 6)
_SHORTEST_CACHED_POLICY = 1500
"""In characters. With the schema and the system prompt, it reaches OpenAI's 1,024 tokens."""
_CACHE_KEYS_A_POLICY = 32
"""OpenAI shares a prefix only within one key, and asks for about 15 calls a minute on each."""


def is_by_openai(spec: ModelSpec) -> bool:
    """Whether this is one of OpenAI's hosted models, listed yet or not."""
    name = _makers_name(spec)
    is_listed = makers_listing(name).get("litellm_provider") == "openai"
    return is_listed or bool(_OPENAI_NAME.match(name))


def mark_for(spec: ModelSpec) -> dict[str, Any]:
    """What marks a block of text for this model; nothing if it caches prefixes by itself.

    Gemini must get no mark: litellm would upload the message as a cache of its own.
    """
    provider, name = split_id(spec.id)[0], _makers_name(spec)
    if not spec.cache_marks or provider == "hosted_vllm":
        return {}
    if "claude" in f"{spec.id} {name}".lower() or (
        provider == "bedrock" and "anthropic" in spec.family
    ):
        return CLAUDE_MARK
    version = _OPENAI_NAME.match(name)
    if not version or (int(version[1] or 0), int(version[2] or 0)) < _FIRST_WITH_BREAKPOINTS:
        return {}
    return OPENAI_MARK if _knows_cache_settings(spec) else {}


def needs_cache_key(spec: ModelSpec) -> bool:
    """OpenAI routes marked prompts by itself, and each key would pay to write the policy again.

    Azure still asks for a key, and OpenRouter may send a call there.
    """
    routes_itself = split_id(spec.id)[0] == "openai" and mark_for(spec) is OPENAI_MARK
    return spec.cache_marks and _knows_cache_settings(spec) and not routes_itself


def _knows_cache_settings(spec: ModelSpec) -> bool:
    """Whether the host knows OpenAI's cache settings. Azure's dated versions may not."""
    provider, _ = split_id(spec.id)
    is_current_azure = provider == "azure" and azure_version(spec) is None
    return (provider in ("openai", "openrouter") or is_current_azure) and is_by_openai(spec)


def cache_key(shared: str, common: int) -> str:
    """Sends the judges of one transcript, and a share of those under its policy, to one machine."""
    key = hashlib.sha256(shared.encode()).hexdigest()[:32]
    if common < _SHORTEST_CACHED_POLICY:
        return key
    policy = hashlib.sha256(shared[:common].encode()).hexdigest()[:28]
    return f"{policy}-{int(key, 16) % _CACHE_KEYS_A_POLICY}"


class Marker:
    """Writes the user's message. A cache write costs extra, so it marks only what is read again."""

    def __init__(self, mark: dict[str, Any]) -> None:
        self._mark = mark
        self._policies_seen: set[int] = set()

    def content(self, request: Request) -> str | list[dict[str, Any]]:
        question = _SEPARATOR + request.question
        if not (self._mark and request.shared):
            return request.shared + question
        policy, own = request.shared[: request.common], request.shared[request.common :]
        if not request.is_alone:
            return self._blocks([policy, own], question)
        # Each item may have a policy of its own, so one is marked only once it has come twice.
        if policy and hash(policy) in self._policies_seen:
            return self._blocks([policy], own + question)
        self._policies_seen.add(hash(policy))
        return request.shared + question

    def _blocks(self, marked: list[str], rest: str) -> list[dict[str, Any]]:
        blocks = [{"type": "text", "text": text, **self._mark} for text in marked if text]
        return [*blocks, {"type": "text", "text": rest}]


def _makers_name(spec: ModelSpec) -> str:
    return model_behind(spec).removeprefix("responses/").removeprefix("openai/")
