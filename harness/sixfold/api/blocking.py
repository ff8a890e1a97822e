"""Calling coroutines from code that is not one."""

import asyncio
from collections.abc import (
    Callable,
    Coroutine,
)
from concurrent.futures import ThreadPoolExecutor
from contextlib import (
    suppress,
)
from typing import Any, TypeVar

T = TypeVar("T")


def run_blocking(start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Run a coroutine to its end, even from inside a running loop such as a notebook's."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        is_inside_loop = False
    else:
        is_inside_loop = True
    if not is_inside_loop:
        return asyncio.run(start())

    tasks: list[asyncio.Task[T]] = []

    async def cancellable() -> T:
        tasks.append(asyncio.create_task(start()))
        return await tasks[0]

    with ThreadPoolExecutor(max_workers=1) as thread:
        try:
            return thread.submit(asyncio.run, cancellable()).result()
        except KeyboardInterrupt:
            # Or the calls, and their bill, would go on behind an interrupted cell.
            for task in tasks:
                with suppress(RuntimeError):
                    task.get_loop().call_soon_threadsafe(task.cancel)
            raise
