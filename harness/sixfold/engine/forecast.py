"""What a piece of work would cost, before any call is made."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from sixfold.core.transcript import Transcript, Usage
from sixfold.engine.model_queue import DEFAULT_CONCURRENCY
from sixfold.engine.outlook import least_cached_tokens, outlook_for
from sixfold.engine.usage import ReplyTotals, characters, stored_totals
from sixfold.judging.call import Call, HostedModel
from sixfold.judging.judge import AnyJudge
from sixfold.judging.rendering import Rendering
from sixfold.providers.call import Request
from sixfold.providers.catalog import BATCH_SHARE, cost_of, price_of
from sixfold.providers.model import ModelSpec
from sixfold.workspace.cache import Cache

_COSTS = ("cost_usd", "low_usd", "high_usd", "uncached_cost_usd")


class _Pricer:
    """Prices one model's requests of one kind, in the order that they are sent."""

    def __init__(self, spec: ModelSpec, seen: ReplyTotals) -> None:
        self.outlook = outlook_for(spec, seen)
        self._price = price_of(spec)
        self._least_cached = least_cached_tokens(spec)
        self._at_once = spec.limits.concurrency or DEFAULT_CONCURRENCY
        self._policies: Counter[int] = Counter()

    def usages(self, request: Request, *, is_repeat: bool, is_alone: bool) -> list[Usage]:
        """What the request would use, for each of `_COSTS`."""
        outlook = self.outlook
        rate, reply = outlook.tokens_a_character, outlook.reply_tokens
        schema = outlook.schema_characters
        whole = schema + characters(request)
        prefix = self._cacheable(whole - len(request.question))
        read = soonest_read = prefix
        if not is_repeat:
            policy = self._cacheable(schema + len(request.system) + request.common)
            key = hash(request.shared[: request.common])
            # Items that start together cannot read what the first of them has yet to write.
            read = policy if self._policies[key] >= self._at_once else 0
            soonest_read = policy if self._policies[key] else 0
            self._policies[key] += 1
        written = 0 if is_alone else prefix
        if not outlook.has_cache:
            read = written = 0

        def usage(rate: float, reply: float, read: int, written: int) -> Usage:
            return Usage(int(whole * rate), int(reply), int(read * rate), int(written * rate))

        return [
            usage(rate.likely, reply.likely, read, max(written - read, 0)),
            usage(rate.low, reply.low, soonest_read, 0),
            usage(rate.high, reply.high, 0, prefix),  # Written every time, and never read.
            usage(rate.likely, reply.likely, 0, 0),
        ]

    def cost(self, usage: Usage) -> float | None:
        cost = cost_of(usage, self._price) if self._price else None
        return cost and cost * self.outlook.attempts

    def _cacheable(self, length: int) -> int:
        return (
            length if length * self.outlook.tokens_a_character.likely >= self._least_cached else 0
        )


class Forecast(Struct, kw_only=True, dict=True):
    """Estimates, from a judge's replies in this workspace or, before any, from guesses."""

    items: int = 0
    calls: int = 0
    """With no retry."""
    cached_verdicts: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """With the provider's prompt cache working. `None` when a price is unknown."""
    low_usd: float | None = 0.0
    high_usd: float | None = 0.0
    """With long replies, dense text, and a prompt cache that is never read."""
    uncached_cost_usd: float | None = 0.0
    """`cost_usd`, but with no help from the provider's prompt cache."""
    guessed_calls: int = 0
    """Calls to a model whose replies have not been seen yet, so that their length is a guess."""

    def __str__(self) -> str:
        if not self.calls:
            return "no paid call"
        calls = f"{self.calls:,} model calls"
        if self.cost_usd is None:
            return f"{calls}, price unknown (set `price` in the judge's model.yaml)"
        basis = (
            "until its replies have been seen" if self.guessed_calls else "by its replies so far"
        )
        span = f"${self.low_usd:,.2f} to ${self.high_usd:,.2f}"
        return f"{calls}, about ${self.cost_usd:,.2f} ({span}, {basis})"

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
        by_prefix: dict[tuple[str, str, str], list[tuple[HostedModel, Request]]] = {}
        for call in calls:
            pinned = call.model.spec.served if call.model else None
            if call.cache_key in stored and stored[call.cache_key].served in (None, pinned):
                self.cached_verdicts += 1
            elif model := call.model:
                for request in call.requests():
                    prefix = (model.name, request.system, request.shared)
                    by_prefix.setdefault(prefix, []).append((model, request))
        for group in by_prefix.values():
            for place, (model, request) in enumerate(group):
                pricer = self._pricer(model, request.system, cache)
                usages = pricer.usages(request, is_repeat=place > 0, is_alone=len(group) == 1)
                self._add_call(pricer, usages)

    def _add_call(self, pricer: _Pricer, usages: Sequence[Usage]) -> None:
        self.calls += 1
        self.guessed_calls += not pricer.outlook.replies_seen
        self.input_tokens += usages[0].input_tokens or 0
        self.output_tokens += usages[0].output_tokens or 0
        for name, usage in zip(_COSTS, usages, strict=True):
            total, cost = getattr(self, name), pricer.cost(usage)
            setattr(self, name, None if total is None or cost is None else total + cost)

    def _pricer(self, model: HostedModel, system: str, cache: Cache | None) -> _Pricer:
        key = (model.name, system, cache is None)
        if key not in self._pricers:
            seen = stored_totals(cache, model.spec, system) if cache else ReplyTotals()
            self._pricers[key] = _Pricer(model.spec, seen)
        return self._pricers[key]

    @cached_property
    def _pricers(self) -> dict[tuple[str, str, bool], _Pricer]:
        return {}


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
    if batch and total.cost_usd is not None:
        for name in _COSTS:
            setattr(total, name, getattr(total, name) * BATCH_SHARE)
    return total
