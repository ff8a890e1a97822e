"""How many calls a model is sent at once, and how often."""

import asyncio
import heapq
import itertools
import time

from sixfold.engine import clock

_LONGEST_PAUSE_SECONDS = 30


class Slots:
    """Bounds the calls in flight, and learns from 429s how many the provider allows.

    Each 429 takes away the slot that met it, so a burst of them lands on the number that the
    provider accepted. With no slot left to take, all calls pause, for longer each time, so an
    outage is probed by one call at a time. Once the wait has passed, each success gives one back.
    """

    def __init__(self, most: int) -> None:
        self._most = self._allowed = most
        self._in_flight = 0
        self._grow_after = 0.0
        self._paused = False
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._pauses = 0
        """How many times in a row every call had to pause, with no success between."""

    async def acquire(self, priority: int) -> None:
        """Wait for a slot. The lowest `priority` goes first."""
        if self._has_room() and not self._waiting:
            self._in_flight += 1
            return
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (priority, next(self._arrivals), turn))
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._in_flight -= 1
        self._admit()

    def succeeded(self) -> None:
        self._pauses = 0
        if self._allowed < self._most and clock.now() >= self._grow_after:
            self._allowed += 1

    def throttled(self, retry_after: float | None) -> None:
        backoff = min((retry_after or 1) * 2.0 ** min(self._pauses, 20), _LONGEST_PAUSE_SECONDS)
        wait = max(retry_after or 0, backoff)
        self._grow_after = clock.now() + wait
        self._allowed = min(self._allowed, self._in_flight)
        if self._allowed > 1:
            self._allowed -= 1
        elif not self._paused:
            self._paused = True
            self._pauses += 1
            clock.call_later(wait, self._resume)

    def _resume(self) -> None:
        self._paused = False
        self._admit()

    def _has_room(self) -> bool:
        return not self._paused and self._in_flight < self._allowed

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            turn = heapq.heappop(self._waiting)[2]
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)


class Pace:
    """Spreads requests or tokens evenly, so that no minute holds more than its share."""

    def __init__(self, per_minute: float) -> None:
        self._seconds_each = 60 / per_minute
        self._free_at = 0.0

    async def take(self, amount: float) -> None:
        now = time.monotonic()
        start = max(now, self._free_at)
        self._free_at = start + amount * self._seconds_each
        await asyncio.sleep(start - now)

    def correct(self, amount: float) -> None:
        """Account for having used `amount` more than was taken, or less if negative."""
        self._free_at += amount * self._seconds_each
