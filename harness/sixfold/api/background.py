"""An engine on a thread of its own, for callers on any thread or event loop."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar

from sixfold.api.job import Job
from sixfold.core.run import Spend
from sixfold.engine.engine import Engine
from sixfold.workspace.memory_cache import MemoryCache

T = TypeVar("T")


class BackgroundEngine:
    """All its callers share one set of limits and one budget, and need no lock for either."""

    def __init__(self, job: Job, spend: Spend) -> None:
        self._process = os.getpid()
        opened: Future[None] = Future()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(job, spend, opened)], name="sixfold", daemon=True
        )
        self._thread.start()
        opened.result()

    @property
    def is_here(self) -> bool:
        """False in a forked child, which does not inherit the thread."""
        return self._process == os.getpid()

    def submit(self, work: Callable[[Engine], Awaitable[T]]) -> Future[T]:
        """Start the work on the engine's thread. Cancelling the future cancels it."""

        async def run() -> T:
            return await work(self._engine)

        return asyncio.run_coroutine_threadsafe(run(), self._loop)

    def close(self) -> None:
        """Cancel any work that is left, and close the connections."""
        if self.is_here:
            self._loop.call_soon_threadsafe(self._closing.set)
            # The garbage collector may call this on any thread.
            if threading.current_thread() is not self._thread:
                self._thread.join()

    async def _serve(self, job: Job, spend: Spend, opened: Future[None]) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        try:
            models = [judge.hosted for judge in job.judges if judge.hosted]
            with closing(MemoryCache()) as cache:
                async with job.engine_on(cache, models, spend) as self._engine:
                    opened.set_result(None)
                    await self._closing.wait()
                    left = asyncio.all_tasks() - {asyncio.current_task()}
                    for task in left:
                        task.cancel()
                    await asyncio.gather(*left, return_exceptions=True)
        except Exception as error:
            if opened.done():
                raise
            opened.set_exception(error)
