"""Running calls: from the cache where it can, and otherwise on checks and models."""

import asyncio
import sqlite3
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict, on_part
from sixfold.engine.budget import Budget
from sixfold.engine.model_queue import ModelQueue
from sixfold.engine.usage import ReplyCounter
from sixfold.engine.workers import Workers
from sixfold.judging.call import Call, Fault
from sixfold.judging.judge import AnyJudge
from sixfold.judging.rendering import Rendering
from sixfold.judging.reply import UnusableReplyError, check_finish
from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.workspace.cache import Cache

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_PROCESS = 8


class Engine:
    """The one path to a model. It knows calls, and nothing of what they ask.

    It takes no lock and stores no run: `Job.engine` does the first, and `grade` the second.
    """

    def __init__(
        self, cache: Cache, queues: Mapping[str, ModelQueue], budget: Budget, workers: Workers
    ) -> None:
        self.cache = cache
        self.queues = queues
        self.spend = budget.spend
        self.done = 0
        """How many items `each` has finished."""
        self._turn = 0
        self._has_uncommitted = False
        self._in_progress: dict[str, asyncio.Event] = {}
        self._budget = budget
        self._replies = ReplyCounter(cache)
        self._workers = workers

    async def aclose(self) -> None:
        with suppress(sqlite3.Error):  # They only sharpen forecasts.
            self._replies.save()
        self._commit()
        for queue in self.queues.values():
            await queue.aclose()

    def resume(self) -> None:
        """Try again a provider that was given up on. A stop for any other cause stands."""
        self._budget.reopen()

    async def each(self, items: Iterable[T], work: Callable[[int, T], Awaitable[None]]) -> None:
        """Run `work(position, item)` over a stream, holding only enough to keep the models busy.

        Raises:
            IncompleteError: The provider, a pin or the budget stopped the work.
        """
        numbered = enumerate(items)

        async def take_turns() -> None:
            for position, item in numbered:
                await work(position, item)
                self.done += 1
                if position % 32 == 0:  # Cached items never wait, and Ctrl-C must still get in.
                    await asyncio.sleep(0)

        concurrency = [queue.concurrency for queue in self.queues.values()]
        at_once = max([_ITEMS_A_PROCESS * self._workers.size, *concurrency])
        await gather([take_turns() for _ in range(at_once)])
        self._commit()
        self._budget.check_open()
        for queue in self.queues.values():
            queue.check_answered()

    async def map(self, items: Iterable[T], work: Callable[[T], Awaitable[R]]) -> list[R]:
        """As `each`, for work whose results are all kept. They are in the order of the items."""
        results: dict[int, R] = {}

        async def keep(position: int, item: T) -> None:
            results[position] = await work(item)

        await self.each(items, keep)
        return [results[position] for position in range(len(results))]

    async def decide(
        self, transcript: Transcript, judges: Sequence[AnyJudge]
    ) -> dict[str, Verdict]:
        """Each dimension's verdict on one transcript, given one judge or panel for each."""
        verdicts = await self.judge(transcript, judges)
        return {judge.dimension: verdict for judge, verdict in zip(judges, verdicts, strict=True)}

    async def judge(self, transcript: Transcript, judges: Sequence[AnyJudge]) -> list[Verdict]:
        """Each judge's verdict on one transcript. A fault is an undecided verdict, not an error."""
        rendering = Rendering(transcript)
        by_judge = [judge.calls(rendering) for judge in judges]
        calls = [call for own in by_judge for call in own]
        votes = iter(await self.run(calls))
        verdicts = [
            judge.decide([next(votes) for _ in own])
            for judge, own in zip(judges, by_judge, strict=True)
        ]
        # After the cache, whose verdict may be on a whole record with the same steps.
        gap = transcript.gap
        return [on_part(verdict, gap) for verdict in verdicts] if gap else verdicts

    async def run(self, calls: Sequence[Call[T]]) -> list[T]:
        """Each call's result. Their models must be among those that the engine was opened for.

        Give together the calls that share a prompt's beginning, such as those on one item. For a
        long stream of unrelated ones, call this from `each`.

        Raises:
            IncompleteError: The provider, a pin or the budget stopped the work.
        """
        by_key = {call.cache_key or call.key: call for call in calls}
        # A twin of a call in progress waits for its result, so the two cannot differ.
        while twins := self._in_progress.keys() & by_key.keys():
            await self._in_progress[twins.pop()].wait()
        results = self._cached(calls)
        if len(results) < len(by_key) or not self.cache.run:  # Or the run has the item at once.
            self.cache.add_subjects(one for call in calls for one in call.subjects)
        self.spend.cached_verdicts += len(results)
        if missing := {key: call for key, call in by_key.items() if key not in results}:
            finished = asyncio.Event()
            self._in_progress |= dict.fromkeys(missing, finished)
            try:
                results |= await self._answer(missing)
            finally:
                for key in missing:
                    del self._in_progress[key]
                finished.set()
        return [results[call.cache_key or call.key] for call in calls]

    def _cached(self, calls: Sequence[Call[T]]) -> dict[str, T]:
        """The results that the cache holds from the models now pinned."""
        stored = self.cache.results([call.cache_key for call in calls if call.cache_key])
        results = {}
        for call in calls:
            if (key := call.cache_key) not in stored:
                continue
            if (result := stored[key].read(call.load)) is None:
                continue
            if call.model:
                queue = self.queues[call.model.name]
                if not queue.accepts(stored[key].served):
                    continue
                if call.is_sent:
                    queue.health.found_in_cache()
            results[key] = result
        return results

    async def _answer(self, calls: Mapping[str, Call[T]]) -> dict[str, T]:
        self._turn += 1
        priority, results = self._turn, {}
        readers = [
            (call.model.name, call.about) for call in calls.values() if call.is_sent and call.model
        ]
        times_read = Counter(readers)

        async def answer(key: str, queue: ModelQueue | None) -> None:
            call = calls[key]
            is_alone = queue is not None and times_read[queue.name, call.about] == 1
            results[key] = result = await call.answer(
                _EngineChannel(self, call, priority, is_alone)
            )
            if call.cache_key and not call.is_fault(result):
                self.cache.add_result(key, call.about, result, queue.spec.served if queue else None)
                if queue:
                    self._commit_soon()

        by_model: dict[ModelQueue, list[str]] = {}
        for key, call in calls.items():
            if call.model and call.is_sent:
                by_model.setdefault(self.queues[call.model.name], []).append(key)
            else:
                await answer(key, None)
        await self._gather([self._in_turn(answer, *entry) for entry in by_model.items()])
        return results

    async def _in_turn(
        self,
        answer: Callable[[str, ModelQueue], Coroutine[Any, Any, None]],
        queue: ModelQueue,
        keys: Sequence[str],
    ) -> None:
        # The first call leaves the transcript in the provider's cache for the rest.
        await answer(keys[0], queue)
        await gather([answer(key, queue) for key in keys[1:]])

    async def _gather(self, coroutines: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
        return await gather(coroutines)

    async def _ask(
        self, call: Call[Any], request: Request, read: Callable[[Reply], T], priority: int
    ) -> T | Fault:
        self._commit()
        try:
            read_and_store = self._storing(call, request, read)
            return await self._queue_of(call).ask(request, read_and_store, priority)
        except (ProviderError, UnusableReplyError) as error:
            return fault_of(error)

    def _storing(
        self, call: Call[Any], request: Request, read: Callable[[Reply], T]
    ) -> Callable[[Reply], T]:
        """`read`, but storing each reply, whether or not it can be used."""

        def read_and_store(reply: Reply) -> T:
            queue, is_usable = self._queue_of(call), False
            try:
                check_finish(reply, queue.spec.max_output_tokens)
                result = read(reply)
                is_usable = queue.health.has_been_usable = True
                return result
            except UnusableReplyError as error:
                queue.health.unusable(error, call.about)
                raise
            finally:
                self._store(call, request, reply, usable=is_usable)
                self._replies.add(queue.name, queue.spec, request, reply, usable=is_usable)

        return read_and_store

    def _store(self, call: Call[Any], request: Request, reply: Reply, *, usable: bool) -> None:
        self.cache.add_exchange(call.key, call.about, request, reply, usable=usable)
        self._commit_soon()

    def _queue_of(self, call: Call[Any]) -> ModelQueue:
        assert call.model, "A call with no model has nothing to send."
        return self.queues[call.model.name]

    def _commit_soon(self) -> None:
        """One commit for all the replies that came together, ahead of any call that they free."""
        if not self._has_uncommitted:
            self._has_uncommitted = True
            asyncio.get_running_loop().call_soon(self._commit)

    def _commit(self) -> None:
        try:
            if self._has_uncommitted:
                self.cache.commit()
        except sqlite3.Error as error:  # Such as a full disk: a further reply could not be kept.
            self._budget.close(error)
        self._has_uncommitted = False


class _EngineChannel:
    """The engine as one call sees it."""

    def __init__(self, engine: Engine, call: Call[Any], priority: int, is_alone: bool) -> None:
        self._engine, self._call, self._priority = engine, call, priority
        self._is_alone = is_alone

    async def ask(self, request: Request, read: Callable[[Reply], T]) -> T | Fault:
        if self._is_alone:
            request = replace(request, is_alone=True)
        return await self._engine._ask(self._call, request, read, self._priority)

    async def ask_parts(
        self, requests: Sequence[Request], read: Callable[[Reply], T]
    ) -> list[T | Fault]:
        engine = self._engine

        async def ask_part(request: Request) -> T | Fault:
            reply = engine.cache.usable_reply(self._call.key, request)
            if reply and engine._queue_of(self._call).accepts(reply.served):
                return read(reply)
            return await self.ask(request, read)

        return await engine._gather([ask_part(request) for request in requests])

    async def compute(self, work: Callable[[], tuple[T, list[tuple[str, str]]]]) -> T:
        result, exchanges = await self._engine._workers.compute(work)
        for text, answer in exchanges:
            self._engine._store(self._call, Request({}, "", "", text), Reply(answer), usable=True)
        self._engine._commit_soon()
        return result


def fault_of(error: ProviderError | UnusableReplyError) -> Fault:
    if isinstance(error, UnusableReplyError):
        return Fault(error.cause, str(error))
    cause = error.kind if error.kind in ("too_long", "refusal") else "provider_error"
    return Fault(cause, str(error))


async def gather(coroutines: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Run all at once. The first error cancels the rest and is raised as itself."""
    if len(coroutines) <= 1:
        return [await coroutine for coroutine in coroutines]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    return [task.result() for task in tasks]
