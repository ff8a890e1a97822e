"""What a piece of work would cost, before any call is made."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from sixfold.core.transcript import Transcript, Usage
from sixfold.judging.call import Call
from sixfold.judging.judge import AnyJudge
from sixfold.judging.rendering import Rendering
from sixfold.providers.call import Request
from sixfold.providers.catalog import BATCH_SHARE, cost_of, price_of
from sixfold.providers.model import ModelSpec
from sixfold.workspace.cache import Cache

_CHARACTERS_PER_TOKEN = 4
_SCHEMA_TOKENS = 130
_REPLY_TOKENS = 300
_LEAST_CACHED_TOKENS = 1024


class Forecast(Struct, kw_only=True):
    """Estimates, at four characters a token and 300 tokens a reply, with no retry."""

    items: int = 0
    calls: int = 0
    cached_verdicts: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """With the provider's prompt cache working. `None` when a price is unknown."""
    uncached_cost_usd: float | None = 0.0
    """With no help from the provider's prompt cache."""

    def __str__(self) -> str:
        if not self.calls:
            return "no paid call"
        calls = f"{self.calls:,} model calls"
        if self.cost_usd is None or self.uncached_cost_usd is None:
            return f"{calls}, price unknown (set `price` in the judge's model.yaml)"
        most = f"${self.uncached_cost_usd:,.2f} if the provider caches nothing"
        return f"{calls}, about ${self.cost_usd:,.2f} ({most})"

    def add(
        self, transcript: Transcript, judges: Sequence[AnyJudge], cache: Cache | None = None
    ) -> None:
        """Count one transcript. Without `cache`, every verdict is taken to be new."""
        self.items += 1
        rendering = Rendering(transcript)
        self.add_calls([call for judge in judges for call in judge.calls(rendering)], cache)

    def add_calls(self, calls: Sequence[Call[Any]], cache: Cache | None = None) -> None:
        """Count calls that are made close together, and so share the provider's prompt cache."""
        stored = cache.results([c.cache_key for c in calls if c.cache_key]) if cache else {}
        sent = set()
        for call in calls:
            pinned = call.model.spec.served if call.model else None
            if call.cache_key in stored and stored[call.cache_key].served in (None, pinned):
                self.cached_verdicts += 1
            elif model := call.model:
                for request in call.requests():
                    prefix = (model.name, request.system, request.shared)
                    self._add_request(model.spec, request, is_repeat=prefix in sent)
                    sent.add(prefix)

    def _add_request(self, model: ModelSpec, request: Request, *, is_repeat: bool) -> None:
        prefix = _tokens(request.system, request.shared) + _SCHEMA_TOKENS
        tokens = prefix + _tokens(request.question)
        cached = prefix if prefix >= _LEAST_CACHED_TOKENS else 0
        self.calls += 1
        self.input_tokens += tokens
        self.output_tokens += _REPLY_TOKENS
        rates = price_of(model)
        if rates is None or self.cost_usd is None or self.uncached_cost_usd is None:
            self.cost_usd = self.uncached_cost_usd = None
            return
        read, written = (cached, 0) if is_repeat else (0, cached)
        self.cost_usd += cost_of(Usage(tokens, _REPLY_TOKENS, read, written), rates) or 0
        self.uncached_cost_usd += cost_of(Usage(tokens, _REPLY_TOKENS), rates) or 0


def price(calls: Iterable[Call[Any]], cache: Cache | None = None) -> Forecast:
    """What `Engine.run` would spend on these calls. Nothing is sent or written."""
    total = Forecast()
    for call in calls:
        total.add_calls([call], cache)
    return total


def forecast(
    transcripts: Iterable[Transcript],
    judges: Sequence[AnyJudge],
    cache: Cache | None = None,
    *,
    batch: bool = False,
) -> Forecast:
    total = Forecast()
    for transcript in transcripts:
        total.add(transcript, judges, cache)
    if batch and total.cost_usd is not None and total.uncached_cost_usd is not None:
        total.cost_usd *= BATCH_SHARE
        total.uncached_cost_usd *= BATCH_SHARE
    return total


def _tokens(*texts: str) -> int:
    return sum(map(len, texts)) // _CHARACTERS_PER_TOKEN
