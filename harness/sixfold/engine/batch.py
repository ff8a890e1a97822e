"""Grading through the providers' batch APIs, at half the price.

The work is the engine's own, done in rounds. A call that has no answer yet joins a batch, and its
item is set aside on disk. When the batches have ended, those items are judged again from the
answers, which may call for another round: a retry, smaller windows, or what the cap held back.
"""

import pickle
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from sixfold.core.errors import IncompleteError, InputError
from sixfold.core.hashing import digest
from sixfold.engine.batch_ledger import CallState, Ledger
from sixfold.engine.batch_queue import BatchQueue
from sixfold.engine.budget import Budget
from sixfold.engine.engine import Engine, fault_of
from sixfold.engine.model_queue import ModelQueue
from sixfold.engine.retries import attempts_allowed
from sixfold.engine.workers import Workers
from sixfold.judging.call import Call, Fault
from sixfold.judging.reply import UnusableReplyError
from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.providers.client import check_batch_support
from sixfold.workspace.cache import Cache

T = TypeVar("T")

_MOST_ATTEMPTS = 4  # Each can take a day.


class _WaitingError(Exception):
    """An item needs an answer that no batch has given yet."""


class BatchEngine(Engine):
    """Its calls must be run from `each`, by work that changes nothing before it has results."""

    def __init__(
        self,
        cache: Cache,
        queues: Mapping[str, ModelQueue],
        budget: Budget,
        workers: Workers,
        folder: Path,
    ) -> None:
        if not queues:
            raise InputError("--batch needs a hosted model: give one with --model.")
        for queue in queues.values():
            check_batch_support(queue.spec)
        super().__init__(cache, queues, budget, workers)
        self._folder = folder
        self._ledger = Ledger(cache.database)
        self._batches = {
            name: BatchQueue(queue, self._ledger, budget, folder) for name, queue in queues.items()
        }

    async def aclose(self) -> None:
        for queue in self._batches.values():
            await queue.aclose()
        await super().aclose()

    async def each(self, items: Iterable[T], work: Callable[[int, T], Awaitable[None]]) -> None:
        try:
            await self._rounds(enumerate(items), work)
        except IncompleteError:
            self._ledger.drop_used()
            raise
        except OSError as error:
            raise IncompleteError(f"Cannot write to {self._folder}: {error.strerror}.") from error
        self._ledger.drop_used()

    async def _in_turn(
        self,
        answer: Callable[[str, ModelQueue], Coroutine[Any, Any, None]],
        queue: ModelQueue,
        keys: Sequence[str],
    ) -> None:
        await self._gather([answer(key, queue) for key in keys])

    async def _gather(self, coroutines: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
        """One that has to wait does not stop the others, so that they join the same batch."""
        results = []
        try:
            for coroutine in coroutines:
                with suppress(_WaitingError):
                    results.append(await coroutine)
        finally:
            for coroutine in coroutines:
                coroutine.close()
        if len(results) < len(coroutines):
            raise _WaitingError
        return results

    async def _ask(
        self, call: Call[Any], request: Request, read: Callable[[Reply], T], priority: int
    ) -> T | Fault:
        if call.cache_key is None:  # A later round could not find its answer.
            raise InputError("Only grading can use the batch API. Run this without `batch`.")
        queue, key = self._queue_of(call), digest(call.cache_key, request.shared, request.question)
        state = self._ledger.find(key)
        if state is None:
            raise _WaitingError
        if state.fault:
            return state.fault
        if state.outcome and queue.accepts(state.reply.served if state.reply else None):
            try:
                if isinstance(outcome := state.outcome, ProviderError):
                    raise outcome
                queue.health.answered()
                result = self._storing(call, request, read)(outcome)
            except (ProviderError, UnusableReplyError) as error:
                state = CallState(failures=state.failures + 1)
                if isinstance(error, UnusableReplyError) and error.cause == "cut_off":
                    queue.count_cut_off(priority)
                if state.failures >= min(attempts_allowed(error), _MOST_ATTEMPTS):
                    return self._give_up(key, queue, error)
                self._ledger.update(key, state)
            else:
                self._ledger.update(key, state, used=True)
                return result
        await self._batches[queue.name].add(key, " ".join(call.about), request, state.failures)
        raise _WaitingError

    def _give_up(
        self, key: str, queue: ModelQueue, error: ProviderError | UnusableReplyError
    ) -> Fault:
        fault = fault_of(error)
        if isinstance(error, ProviderError) and fault.cause == "provider_error":
            queue.health.last_failure = error
        self._ledger.update(key, CallState(fault=fault), used=True)
        return fault

    async def _rounds(
        self, numbered: Iterable[tuple[int, T]], work: Callable[[int, T], Awaitable[None]]
    ) -> None:
        async def attempt(_: int, entry: tuple[int, T]) -> None:
            try:
                await work(*entry)
            except _WaitingError:
                pickle.dump(entry, writing)
                self.done -= 1

        cached_at_first: int | None = None
        with TemporaryFile(dir=self._folder) as one, TemporaryFile(dir=self._folder) as other:
            writing, reading = one, other
            while True:
                await super().each(numbered, attempt)
                # Later rounds find this run's own verdicts in the cache.
                if cached_at_first is None:
                    cached_at_first = self.spend.cached_verdicts
                self.spend.cached_verdicts = cached_at_first
                if not writing.tell():
                    return
                await self._send_and_collect()
                writing, reading = reading, writing
                writing.seek(0)
                writing.truncate()
                numbered = _read_back(reading)

    async def _send_and_collect(self) -> None:
        queues = self._batches.values()
        for queue in queues:
            await queue.send()
        # A reason that arises below is raised a round later, once the good answers have been used.
        for queue in queues:
            if queue.stop_reason:
                raise IncompleteError(queue.stop_reason)
        if not any(queue.is_busy for queue in queues):
            stuck = IncompleteError("A call waits in the batch of a judge that is not in this run.")
            raise next((queue.over_cap for queue in queues if queue.over_cap), stuck)
        for queue in queues:
            await queue.collect()
            if queue.stop_reason:
                for other in queues:
                    other.stop_reason = queue.stop_reason


def _read_back(file: IO[bytes]) -> Iterator[Any]:
    """The entries of a nameless file that this process wrote, so unpickling them is safe."""
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)
