"""The only retry policy: what is tried again, and how often."""

import random
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity

from sixfold.engine import clock
from sixfold.judging.reply import UnusableReplyError
from sixfold.providers.call import ProviderError

# Attempts at one call, by what went wrong; anything else gets one. A bad reply is billed each
# time, so it gets fewer than a server error. An outage is bounded by its length instead.
_ATTEMPTS = {
    "rate_limit": 1000,
    "transient": 6,
    "timeout": 2,
    "malformed": 4,
    "contradiction": 4,
    "cut_off": 2,
}
_FAILURES = (ProviderError, UnusableReplyError)
LONGEST_WAIT_SECONDS = 300

T = TypeVar("T")


class Attempts:
    """The failures of one call so far."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self._wait = 0.0
        self.exhausted = False
        self.excused = 0

    def count(self, error: ProviderError | UnusableReplyError) -> None:
        self._failures[_kind_of(error)] += 1
        self.exhausted = self._failures[_kind_of(error)] >= attempts_allowed(error)
        self._wait = _seconds_to_wait(error, self._failures.total())

    def excuse(self) -> None:
        """Let a failure in an outage cost no attempt. The model's slots do the waiting."""
        self.excused += 1
        self._wait = 0

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Make attempts until one succeeds or they are exhausted. `attempt` counts its failures."""
        # Most calls need no retry, and tenacity around each one costs a tenth of a run's CPU.
        try:
            return await attempt()
        except _FAILURES:
            if self.exhausted:
                raise
        await clock.sleep(self._wait)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_FAILURES),
            stop=lambda _: self.exhausted,
            wait=lambda _: self._wait,
            sleep=clock.sleep,
            reraise=True,
        )
        return await retrying(attempt)


def attempts_allowed(error: ProviderError | UnusableReplyError) -> int:
    """How often one call may fail in this way."""
    return _ATTEMPTS.get(_kind_of(error), 1)


def _kind_of(error: ProviderError | UnusableReplyError) -> str:
    return error.kind if isinstance(error, ProviderError) else error.cause


def _seconds_to_wait(error: ProviderError | UnusableReplyError, failures: int) -> float:
    """Only a server's error is waited out here."""
    if not (isinstance(error, ProviderError) and error.kind == "transient"):
        return 0
    backoff = min(0.1 * 2.5 ** min(failures - 1, 5), 8) + random.uniform(0, 0.1)
    return max(min(error.retry_after or 0, LONGEST_WAIT_SECONDS), backoff)
