"""What one model's calls are expected to use: by its replies so far, else by what is listed."""

from typing import NamedTuple

from sixfold.engine.usage import ReplyTotals
from sixfold.providers.catalog import listing_for
from sixfold.providers.model import ModelSpec

_FEWEST_REPLIES = 6
_MOST_ATTEMPTS = 4
_LEAST_CACHED_TOKENS = 1024
_THINKING_SETTINGS = ("reasoning_effort", "reasoning", "thinking")


class Spread(NamedTuple):
    low: float
    likely: float
    high: float


_SCHEMA_CHARACTERS = 600
_TOKENS_A_CHARACTER = Spread(1 / 5, 1 / 4, 1 / 2.5)
_REPLY_TOKENS = Spread(20, 300, 1000)
_THINKING_REPLY_TOKENS = 1500


class CallOutlook(NamedTuple):
    """The use of one call."""

    tokens_a_character: Spread
    reply_tokens: Spread
    attempts: float = 1
    schema_characters: int = _SCHEMA_CHARACTERS
    """Billed with the prompt. A rate that was learned has them in it already."""
    replies_seen: int = 0
    has_cache: bool = True


def least_cached_tokens(spec: ModelSpec) -> int:
    """The shortest prefix that the provider caches."""
    return int(listing_for(spec).get("prompt_cache_min_tokens") or _LEAST_CACHED_TOKENS)


def outlook_for(spec: ModelSpec, seen: ReplyTotals) -> CallOutlook:
    if seen.replies < _FEWEST_REPLIES:
        return CallOutlook(_TOKENS_A_CHARACTER, _guessed_reply(spec))
    is_long_enough = seen.input_tokens / seen.replies > 2 * least_cached_tokens(spec)
    could_have_read = is_long_enough and seen.sharing >= _FEWEST_REPLIES
    return CallOutlook(
        _around(seen.input_tokens / seen.characters, 1.15),
        # The fewer the replies, the more the next transcripts may differ from those seen.
        _around(seen.output_tokens / seen.replies, 1.2 + 2 / seen.replies**0.5),
        min(seen.replies / max(seen.usable, 1), _MOST_ATTEMPTS),
        schema_characters=0,
        replies_seen=round(seen.replies),
        has_cache=bool(seen.cache_read_tokens) or not could_have_read,
    )


def _around(likely: float, factor: float) -> Spread:
    return Spread(likely / factor, likely, likely * factor)


def _guessed_reply(spec: ModelSpec) -> Spread:
    """Unless a model is known not to think, a reply may take its whole output limit."""
    listed, limit = listing_for(spec), spec.max_output_tokens
    asked = next((spec.parameters[n] for n in _THINKING_SETTINGS if n in spec.parameters), None)
    effort = asked or listed.get("default_reasoning_effort")
    low, likely, high = _REPLY_TOKENS
    if effort != "none" and (asked or not listed or listed.get("supports_reasoning")):
        high = limit
        waits_to_be_asked = "claude" in spec.id and not listed.get("thinking_always_on")
        if asked or (listed and not waits_to_be_asked):
            likely = _THINKING_REPLY_TOKENS
    return Spread(min(low, limit), min(likely, limit), min(high, limit))
