"""The only retry policy: what is tried again, how often, and when a model is given up on."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity

from sixfold.judging.reply import UnusableReplyError
from sixfold.providers.call import ProviderError

# Attempts at one call, by what went wrong; anything else gets one. A bad reply is billed each
# time, so it gets fewer than a server error. A 429 is bounded by the model's pauses instead.
_ATTEMPTS = {
    "rate_limit": 1000,
    "transient": 6,
    "timeout": 2,
    "malformed": 4,
    "contradiction": 4,
    "cut_off": 2,
}
_FAILURES = (ProviderError, UnusableReplyError)
_LONGEST_WAIT_SECONDS = 300
_FAILING_ITEMS = 5  # Fewer may be the items' own fault, and must not keep a run from finishing.

T = TypeVar("T")


class Attempts:
    """The failures of one call so far."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self._wait = 0.0
        self.exhausted = False

    def count(self, error: ProviderError | UnusableReplyError) -> None:
        self._failures[_kind_of(error)] += 1
        self.exhausted = self._failures[_kind_of(error)] >= attempts_allowed(error)
        self._wait = _seconds_to_wait(error, self._failures.total())

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Make attempts until one succeeds or they are exhausted. `attempt` counts its failures."""
        # Most calls need no retry, and tenacity around each one costs a tenth of a run's CPU.
        try:
            return await attempt()
        except _FAILURES:
            if self.exhausted:
                raise
        await asyncio.sleep(self._wait)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_FAILURES),
            stop=lambda _: self.exhausted,
            wait=lambda _: self._wait,
            reraise=True,
        )
        return await retrying(attempt)


def attempts_allowed(error: ProviderError | UnusableReplyError) -> int:
    """How often one call may fail in this way."""
    return _ATTEMPTS.get(_kind_of(error), 1)


def _kind_of(error: ProviderError | UnusableReplyError) -> str:
    return error.kind if isinstance(error, ProviderError) else str(error.verdict.cause)


def _seconds_to_wait(error: ProviderError | UnusableReplyError, failures: int) -> float:
    """Only a server's error is waited out here. After a 429, the model's slots do the waiting."""
    if not (isinstance(error, ProviderError) and error.kind == "transient"):
        return 0
    backoff = min(0.1 * 2.5 ** min(failures - 1, 5), 8) + random.uniform(0, 0.1)
    return max(min(error.retry_after or 0, _LONGEST_WAIT_SECONDS), backoff)


class Health:
    """Tells a model that cannot be used from a few items that it cannot take."""

    def __init__(self) -> None:
        self.has_answered = False
        """In this run or, as the cache shows, in an earlier one."""
        self.last_failure: ProviderError | None = None
        self._failing_items: set[int] = set()

    def answered(self) -> None:
        self.has_answered = True
        self._failing_items.clear()

    def reason_to_stop(
        self, error: ProviderError, item: int, *, exhausted: bool, pauses: int
    ) -> str | None:
        """Count a failure. If no later call can be expected to succeed, say why."""
        if error.kind == "fatal":
            return str(error)
        if error.kind == "rate_limit":
            if (error.retry_after or 0) > _LONGEST_WAIT_SECONDS:
                return f"It is rate limited (429) for {error.retry_after:.0f} s: {error}"
            # Six doubling pauses outlast a limit that resets each minute.
            if pauses > (6 if self.has_answered else 4):
                return f"It is still rate limited (429) after {pauses - 1} pauses: {error}"
        elif error.kind not in ("too_long", "refusal"):
            self.last_failure = error
            if exhausted or error.kind == "timeout":
                self._failing_items.add(item)
            if len(self._failing_items) >= _FAILING_ITEMS:
                return f"Its calls for {_FAILING_ITEMS} items in a row failed: {error}"
        return None
