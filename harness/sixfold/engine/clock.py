"""The time that retries go by. Tests skip ahead here, so that an outage takes them no time."""

import asyncio
import time
from collections.abc import Callable


def now() -> float:
    return time.monotonic()


async def sleep(seconds: float) -> None:
    await asyncio.sleep(seconds)


def call_later(seconds: float, callback: Callable[[], None]) -> None:
    asyncio.get_running_loop().call_later(seconds, callback)
