"""The pretend model: what it answers, which faults it draws, and what it counts."""

import asyncio
import math
import random
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache

import msgspec

from tests.support.provider.exchange import CHARS_PER_TOKEN, Answer, Completed
from tests.support.provider.limits import PrefixCache, RateLimit
from tests.support.provider.schema import passing_instance
from tests.support.provider.wire import WIRES

GARBAGE_TEXT = "Thanks for sharing this. There is a lot to think about here, in several ways."
_PASSING = Answer()


@lru_cache(maxsize=64)
def _passing(schema_json):
    """Kept, so that a benchmark's provider takes little of the machine from the tool."""
    schema = msgspec.json.decode(schema_json)
    return passing_instance(schema, schema)


@dataclass
class Stats:
    requests: int = 0
    """Direct calls and lines of batches."""
    statuses: Counter[int] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    """`ok`, or the fault drawn, for each request that was within the limits."""
    prompt_tokens: int = 0
    cached_tokens: int = 0
    written_tokens: int = 0
    completion_tokens: int = 0
    in_flight: int = 0
    peak_in_flight: int = 0
    first_request_at: float | None = None
    last_request_at: float | None = None
    batches: int = 0


class Model:
    """Answers requests. A reset is a new `Model`, so calls in flight cannot disturb its counts."""

    def __init__(self, settings, script, requests):
        self.stats = Stats()
        self._settings = settings
        self._script = script
        self._requests = requests
        self._cache = PrefixCache(settings.cache_ttl_seconds)
        self._random = random.Random(settings.seed)
        self._rate_limit = RateLimit(settings.rps) if settings.rps else None
        self._fault_rates = {name: rate for name, rate in settings.fault_rates.items() if rate}
        self._serving = 0

    async def respond(self, request):
        """The status, headers and body of the response."""
        stats = self.stats
        stats.requests += 1
        stats.in_flight += 1
        stats.peak_in_flight = max(stats.peak_in_flight, stats.in_flight)
        stats.last_request_at = time.time()
        stats.first_request_at = stats.first_request_at or stats.last_request_at
        if self._requests is not None:
            self._requests.append(request)
        try:
            answer, body = self._refusal(request), None
            if answer is None:
                answer, body = await self._serve(request)
        finally:
            stats.in_flight -= 1
        stats.statuses[answer.status] += 1
        if answer.raw is not None:
            body = answer.raw
        elif body is None:
            message = answer.content or f"The provider answered {answer.status}."
            body = WIRES[request.wire].error(answer.status, answer.code, message)
        return answer.status, answer.headers, body

    def _refusal(self, request):
        settings, wire, body = self._settings, WIRES[request.wire], request.body
        if settings.api_key and (key := wire.key(request.headers)) != settings.api_key:
            return Answer(f"Incorrect API key provided: {key}.", 401)
        if body.get("stream"):
            return Answer("Streaming is not supported.", 400)
        if settings.reject_temperature and "temperature" in body.get("generationConfig", body):
            message = "Unsupported parameter: 'temperature' is not supported with this model."
            if request.wire == "anthropic":
                message = "`temperature` is deprecated for this model."
            return Answer(message, 400, "unsupported_parameter")
        tokens = len(request.prompt) // CHARS_PER_TOKEN
        if settings.context_tokens and tokens > settings.context_tokens:
            message = wire.too_long(tokens, settings.context_tokens)
            return Answer(message, 400, "context_length_exceeded")
        if request.batch:
            return None
        if settings.max_concurrent and self._serving >= settings.max_concurrent:
            return Answer("Too many concurrent requests.", 429)
        if self._rate_limit and (seconds := self._rate_limit.acquire()):
            headers = {"Retry-After": str(math.ceil(seconds))}
            return Answer("Rate limit reached.", 429, headers=headers)
        return None

    async def _serve(self, request):
        settings, stats = self._settings, self.stats
        prefixes = self._cache.prefixes(request) if settings.prefix_cache else {}
        cached = self._cache.cached_tokens(prefixes) if prefixes else 0
        outcome = self._draw_outcome()
        answer = self._answer(request, outcome)
        self._serving += 1
        try:
            await self._think(request, answer)
        finally:
            self._serving -= 1
        stats.outcomes[outcome] += 1
        if answer.status != 200:
            return answer, None

        self._cache.store(prefixes)
        done = Completed(
            stats.requests,
            answer.content,
            answer.finish,
            answer.served or settings.served_model or request.model,
            answer.usage,
            len(request.prompt) // CHARS_PER_TOKEN,
            cached,
            max(prefixes.values(), default=0) - cached if request.marks else 0,
        ).after_thinking(request, settings)
        stats.prompt_tokens += done.prompt_tokens
        stats.cached_tokens += cached
        stats.written_tokens += done.written_tokens
        stats.completion_tokens += done.output_tokens + done.hidden_tokens
        return answer, WIRES[request.wire].reply(request, done)

    async def _think(self, request, answer):
        if answer.hang and request.batch:
            raise TimeoutError
        if answer.hang:
            await asyncio.Event().wait()
        milliseconds = answer.delay_ms
        if self._settings.latency_ms and not request.batch:
            jitter = self._settings.jitter
            milliseconds += self._settings.latency_ms * (1 + self._random.uniform(-jitter, jitter))
        if milliseconds:
            await asyncio.sleep(milliseconds / 1000)

    def _answer(self, request, outcome):
        """The script's answer as text, spoilt by the fault that was drawn."""
        if outcome == "server_error":
            return Answer("The server had an error.", 500)
        answer = self._script(request) if self._script else _PASSING
        if not isinstance(answer, Answer):
            answer = Answer(answer)
        if answer.status != 200:
            return answer
        text, schema = answer.content, request.schema
        if text is None:
            text = self._settings.reply if schema is None else _passing(msgspec.json.encode(schema))
        if not isinstance(text, str):
            text = msgspec.json.encode(text).decode()
        if outcome == "truncated":
            return replace(answer, content=text[: len(text) // 2], finish="length")
        text = {"garbage": GARBAGE_TEXT, "empty": ""}.get(outcome, text)
        return Answer(text) if answer is _PASSING else replace(answer, content=text)

    def _draw_outcome(self):
        draw = self._random.random()
        for outcome, rate in self._fault_rates.items():
            if draw < rate:
                return outcome
            draw -= rate
        return "ok"
