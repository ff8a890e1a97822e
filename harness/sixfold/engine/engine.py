"""Getting verdicts: from the cache where it can, and otherwise from checks and models."""

import asyncio
import secrets
import sqlite3
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.engine.budget import Budget
from sixfold.engine.lane import Lane
from sixfold.engine.workers import Workers
from sixfold.judging import windows
from sixfold.judging.judge import Judge, Panel
from sixfold.judging.rendering import Rendering
from sixfold.judging.reply import UnusableReplyError, check_finish
from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.workspace.cache import Cache

T = TypeVar("T")

_ITEMS_A_PROCESS = 8


class Engine:
    """Judges transcripts. `Job.engine` opens one, holding the workspace's lock."""

    def __init__(
        self, cache: Cache, lanes: dict[str, Lane], budget: Budget, workers: Workers
    ) -> None:
        self.cache = cache
        self.lanes = lanes
        self.spend = budget.spend
        self.done = 0
        """How many items `each` has finished."""
        self._turn = 0
        self._has_uncommitted = False
        self._in_progress: dict[str, asyncio.Event] = {}
        self._budget = budget
        self._workers = workers

    async def aclose(self) -> None:
        self._commit()
        for lane in self.lanes.values():
            await lane.aclose()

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

        concurrency = [lane.concurrency for lane in self.lanes.values()]
        at_once = max([_ITEMS_A_PROCESS * self._workers.size, *concurrency])
        await together([take_turns() for _ in range(at_once)])
        self._commit()
        self._budget.check_open()
        for lane in self.lanes.values():
            lane.check_answered()

    async def decide(self, transcript: Transcript, panels: Sequence[Panel]) -> dict[str, Verdict]:
        """Each dimension's verdict on one transcript."""
        votes = iter(await self.judge(transcript, [j for panel in panels for j in panel.judges]))
        return {p.dimension: p.decide([next(votes) for _ in p.judges]) for p in panels}

    async def judge(
        self, transcript: Transcript, judges: Sequence[Judge], *, fresh: bool = False
    ) -> list[Verdict]:
        """Each judge's verdict on one transcript. A fault is an undecided verdict, not an error.

        Args:
            transcript: What to judge.
            judges: Who judges it. Their models must be among those the engine was opened for.
            fresh: Neither read nor fill the cache, as repeat calls and canaries need.
        """
        keys = [judge.key(transcript) for judge in judges]
        if fresh:
            keys = [f"{key}-{secrets.token_hex(4)}" for key in keys]
            return await self._judge_anew(transcript, judges, keys, keep=False)
        # A twin of an item in progress waits for its verdicts, so the two cannot differ.
        while twin := self._in_progress.get(transcript.shown_hash):
            await twin.wait()
        verdicts = self.cached(judges, keys)
        self.spend.cached_verdicts += len(verdicts)
        if missing := {
            k: judge for k, judge in zip(keys, judges, strict=True) if k not in verdicts
        }:
            finished = self._in_progress[transcript.shown_hash] = asyncio.Event()
            try:
                new = await self._judge_anew(transcript, [*missing.values()], [*missing], keep=True)
            finally:
                del self._in_progress[transcript.shown_hash]
                finished.set()
            verdicts |= zip(missing, new, strict=True)
        return [
            replace(verdicts[key], judge=judge.name)
            for key, judge in zip(keys, judges, strict=True)
        ]

    def cached(self, judges: Sequence[Judge], keys: Sequence[str]) -> dict[str, Verdict]:
        """The verdicts under these keys that the cache holds from the models now pinned."""
        stored = self.cache.verdicts(keys)
        verdicts = {}
        for judge, key in zip(judges, keys, strict=True):
            if key in stored:
                verdict, served = stored[key]
                if lane := self.lanes.get(judge.name):
                    if not lane.accepts(served):
                        continue
                    lane.health.has_answered |= verdict.key is not None
                verdicts[key] = verdict
        return verdicts

    async def ask(
        self,
        judge: Judge,
        request: Request,
        read: Callable[[Reply], Verdict],
        *,
        key: str,
        shown_hash: str,
        priority: int | None = None,
    ) -> Verdict:
        """One call, with retries. Every billed reply is stored under `key`.

        Args:
            judge: Whose model to ask.
            request: What to ask.
            read: Turns a reply into a verdict, or raises `UnusableReplyError`.
            key: The verdict that the call is for.
            shown_hash: The item that it is about, so that deleting the item deletes the call.
            priority: Its place in the queue; by default the back.
        """
        lane = self.lanes[judge.name]

        def read_and_store(reply: Reply) -> Verdict:
            verdict = None
            try:
                check_finish(reply, lane.spec.max_output_tokens)
                verdict = read(reply)
                return verdict
            finally:
                self.cache.add_call(key, shown_hash, request, reply, usable=verdict is not None)
                self._commit_soon()

        self._commit()
        try:
            return await lane.ask(request, read_and_store, priority or self._next_turn())
        except UnusableReplyError as error:
            return error.verdict
        except ProviderError as error:
            cause = error.kind if error.kind in ("too_long", "refusal") else "provider_error"
            return Verdict("undecided", str(error), cause=cause)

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

    def _next_turn(self) -> int:
        self._turn += 1
        return self._turn

    async def _judge_anew(
        self, transcript: Transcript, judges: Sequence[Judge], keys: Sequence[str], *, keep: bool
    ) -> list[Verdict]:
        rendering, priority = Rendering(transcript), self._next_turn()
        verdicts: dict[int, Verdict] = {}

        async def run(index: int) -> None:
            judge, key = judges[index], keys[index]
            opinion = await self._opinion(judge, rendering, key, priority)
            verdict = judge.settle(transcript, opinion)
            was_asked = opinion is not None and opinion.cause != "needs_model"
            verdict = replace(verdict, judge=judge.name, key=key if was_asked else None)
            if keep and not verdict.is_fault:
                lane = self.lanes.get(judge.name)
                served = lane.spec.served if lane and was_asked else None
                self.cache.add_verdict(key, transcript.shown_hash, verdict, served)
            verdicts[index] = verdict

        async def run_on_one_model(indexes: list[int]) -> None:
            # The first call leaves the transcript in the provider's cache for the rest.
            await run(indexes[0])
            await together([run(index) for index in indexes[1:]])

        by_model: dict[str, list[int]] = {}
        for index, judge in enumerate(judges):
            if judge.criteria(transcript):
                by_model.setdefault(judge.name, []).append(index)
            else:
                await run(index)
        await together([run_on_one_model(indexes) for indexes in by_model.values()])
        return [verdicts[index] for index in range(len(judges))]

    async def _opinion(
        self, judge: Judge, rendering: Rendering, key: str, priority: int
    ) -> Verdict | None:
        transcript = rendering.transcript
        if not judge.criteria(transcript):
            return None
        if judge.model is None:
            return await self._embedded_opinion(judge, transcript, key)

        read = partial(judge.read, rendering=rendering)
        ask = partial(
            self.ask, judge, read=read, key=key, shown_hash=transcript.shown_hash, priority=priority
        )

        async def ask_window(request: Request) -> Verdict:
            reply = self.cache.usable_reply(key, request)
            if reply and self.lanes[judge.name].accepts(reply.served):
                return read(reply)
            return await ask(request)

        room = None
        while requests := judge.requests(rendering, room):
            if requests[0].shared is rendering.text:
                verdicts = [opinion := await ask(requests[0])]
            else:
                verdicts = await together([ask_window(request) for request in requests])
                opinion = windows.combine(verdicts, judge.rubric.windows)
            if all(verdict.cause != "too_long" for verdict in verdicts):
                return opinion
            room = max(len(request.shared) for request in requests) * 3 // 5
        return Verdict(
            "undecided",
            "The policy, task and answer alone are too long for this model. Use one with a larger "
            "context window.",
            cause="too_long",
        )

    async def _embedded_opinion(self, judge: Judge, transcript: Transcript, key: str) -> Verdict:
        if judge.rubric.embedded is None:
            reason = "No model has read this. Grade with --model, or assign one in sixfold.yaml."
            return Verdict("undecided", reason, cause="needs_model")
        from sixfold.judging import embedded

        work = partial(embedded.judge, judge.rubric.embedded, transcript)
        verdict, exchanges = await self._workers.compute(work)
        for text, answer in exchanges:
            request = Request({}, "", "", text)
            self.cache.add_call(key, transcript.shown_hash, request, Reply(answer), usable=True)
        self._commit_soon()
        return verdict


async def together(coroutines: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Run all at once. The first error cancels the rest and is raised as itself."""
    if len(coroutines) <= 1:
        return [await coroutine for coroutine in coroutines]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    return [task.result() for task in tasks]
