"""Token counts, in every producer's spelling, as one `Usage`."""

from typing import Any

from msgspec.structs import replace

from sixfold.core.transcript import Usage, known_sum
from sixfold.readers.values import Record, as_count, first, snake_keys

_INPUT = (
    *("prompt_tokens", "input_tokens", "prompt_token_count", "request_tokens"),
    *("input", "prompt", "tokens_sent", "total_prompt_tokens"),
)
_OUTPUT = (
    *("completion_tokens", "output_tokens", "candidates_token_count", "response_tokens"),
    *("output", "completion", "tokens_received", "total_completion_tokens"),
)
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details", "details")
_CACHE_READ = (
    *("cache_read_input_tokens", "cache_read_tokens", "cached_tokens", "cached_input_tokens"),
    *("cache_read", "cached", "cached_content_token_count", "total_cached_tokens"),
    *("input_tokens_cache_read", "input_cache_read", "input_cached_tokens"),
    "prompt_cache_hit_tokens",
)
_CACHE_WRITE = (
    *("cache_creation_input_tokens", "cache_write_tokens", "cache_write_input_tokens"),
    *("input_tokens_cache_write", "input_cache_creation", "cache_write", "cache_creation"),
    "input_cache_write",
)
# Langfuse takes these out of `input_cache_creation`.
_CACHE_WRITE_BY_LIFE = ("input_cache_creation_5m", "input_cache_creation_1h")
# Beside these, the input count leaves the cache out (Anthropic, Bedrock, Langfuse).
_CACHE_APART = frozenset(
    (
        *("cache_read_input_tokens", "cache_creation_input_tokens"),
        *("input_cache_read", "input_cache_creation", "input_cached_tokens", *_CACHE_WRITE_BY_LIFE),
    )
)
# These are left out of the input or output count beside them (Gemini, Langfuse).
_MORE_INPUT = ("tool_use_prompt_token_count", "tool")
_MORE_OUTPUT = ("thoughts_token_count", "thoughts", "output_reasoning")


def read_usage(value: Any, model: str | None = None) -> Usage | None:
    """The counts in a usage object, with cached tokens inside the input; `None` if it has none."""
    counts = snake_keys(value)
    sent, received = as_count(first(counts, *_INPUT)), as_count(first(counts, *_OUTPUT))
    if sent is None and received is None:
        return None
    if len(counts) == 2 and sent is not None and received is not None:
        return Usage(sent, received, model=model)
    details = snake_keys(first(counts, *_DETAILS)) | counts
    read, written = _count(details, _CACHE_READ), _count(details, _CACHE_WRITE)
    if "input" in counts:
        written += sum(_count(counts, (key,)) for key in _CACHE_WRITE_BY_LIFE)
    more = _count(counts, _MORE_OUTPUT)
    if "output" in counts:
        more = more or _count(counts, ("output_reasoning_tokens",))
    if more:
        received = (received or 0) + more
    if sent is not None:
        sent += _count(counts, _MORE_INPUT)
        if _cache_is_apart(counts, sent, received or 0, read + written):
            sent += read + written
    return Usage(sent, received, read, written, model)


def by_model(calls: list[Usage], default: str | None) -> tuple[Usage, ...]:
    """One total for each model. Calls that name none belong to `default`."""
    if len(calls) == 1:
        return (replace(calls[0], model=calls[0].model or default),)
    groups: dict[str | None, list[Usage]] = {}
    for call in calls:
        groups.setdefault(call.model or default, []).append(call)
    return tuple(
        Usage(
            known_sum(call.input_tokens for call in group),
            known_sum(call.output_tokens for call in group),
            sum(call.cache_read_tokens for call in group),
            sum(call.cache_write_tokens for call in group),
            model,
        )
        for model, group in groups.items()
    )


def _count(counts: Record, keys: tuple[str, ...]) -> int:
    for key in keys:
        if key in counts and (count := as_count(counts[key])):
            return count
    return 0


def _cache_is_apart(counts: Record, sent: int, received: int, cached: int) -> bool:
    # LiteLLM keeps Anthropic's cache keys but gives OpenAI's inclusive `prompt_tokens`.
    if "prompt_tokens" not in counts and not _CACHE_APART.isdisjoint(counts):
        return True
    return sent < cached or _count(counts, ("total_tokens", "total")) == sent + received + cached
