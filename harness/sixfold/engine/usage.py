"""The tokens that replies report: which counts to believe, and what they teach a forecast."""

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from sixfold.core.hashing import digest
from sixfold.core.transcript import Usage
from sixfold.providers.call import Reply, Request
from sixfold.providers.model import ModelSpec
from sixfold.workspace.cache import Cache

_FEWEST_PROMPT_TOKENS = 4
_MOST_TOKENS = 20_000_000
_MOST_ADDED_TOKENS = 50_000  # A gateway may put a prompt of its own in front of ours.
_REMEMBERED_REPLIES = 500


def characters(request: Request) -> int:
    return len(request.system) + len(request.shared) + len(request.question)


def believable_usage(reply: Reply, request: Request | None = None) -> Usage | None:
    """A reply's usage, unless no tokenizer could have made those counts of that text."""
    usage = reply.usage
    if usage is None or (prompt := usage.input_tokens) is None:
        return usage
    if prompt < max(usage.cache_read_tokens + usage.cache_write_tokens, _FEWEST_PROMPT_TOKENS):
        return None
    output = usage.output_tokens
    if max(prompt, output or 0) > _MOST_TOKENS:
        return None
    if output is not None and _is_too_few(output, reply.text):
        return None
    if request and (
        prompt > 4 * characters(request) + _MOST_ADDED_TOKENS
        or _is_too_few(prompt, request.system, request.shared, request.question)
    ):
        return None
    return usage


def _is_too_few(tokens: int, *texts: str) -> bool:
    # One token can hold a long run of spaces or dashes, but hardly more than two words.
    if tokens * 16 >= sum(map(len, texts)):
        return False
    return tokens < max(sum(len(text.split()) for text in texts) // 2, 1)


class ReplyTotals(Struct):
    """The totals of one model's recent replies to one kind of prompt."""

    replies: float = 0
    usable: float = 0
    characters: float = 0
    """Of the prompts."""
    input_tokens: float = 0
    output_tokens: float = 0
    sharing: float = 0
    """Replies to a prompt that began as another call's did."""
    cache_read_tokens: float = 0


class ReplyCounter:
    """Counts replies as they come, and keeps the totals in the cache. They hold no text."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._new: dict[tuple[str, str], tuple[ModelSpec, ReplyTotals]] = {}

    def add(
        self, name: str, spec: ModelSpec, request: Request, reply: Reply, *, usable: bool
    ) -> None:
        usage = reply.usage
        if not (usage and usage.input_tokens and usage.output_tokens is not None):
            return
        _, seen = self._new.setdefault((name, request.system), (spec, ReplyTotals()))
        seen.replies += 1
        seen.usable += usable
        seen.characters += characters(request)
        seen.input_tokens += usage.input_tokens
        seen.output_tokens += usage.output_tokens
        seen.sharing += not request.is_alone
        seen.cache_read_tokens += usage.cache_read_tokens

    def save(self) -> None:
        for (_, system), (spec, new) in self._new.items():
            old = stored_totals(self._cache, spec, system)
            weight = min(1, _REMEMBERED_REPLIES / max(old.replies, 1))
            totals = (a * weight + b for a, b in zip(astuple(old), astuple(new), strict=True))
            self._cache.add_result(_key(spec, system), (), ReplyTotals(*totals), None)
        self._new.clear()


def stored_totals(cache: Cache, spec: ModelSpec, system: str) -> ReplyTotals:
    """What this model's replies have used, to prompts with this system message."""
    key = _key(spec, system)
    stored = cache.results([key]).get(key)
    return (stored and stored.read(msgspec.json.Decoder(ReplyTotals).decode)) or ReplyTotals()


def _key(spec: ModelSpec, system: str) -> str:
    return digest("usage", *spec.identity, system)
