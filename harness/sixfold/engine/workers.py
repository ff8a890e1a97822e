"""Where model calls run: in this process, unless a cluster is asked for."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from sixfold.providers.call import Client
from sixfold.providers.client import open_client
from sixfold.providers.model import ModelSpec

T = TypeVar("T")


class Workers(Protocol):
    size: int
    """How many processes there are to keep busy."""

    def open_client(self, spec: ModelSpec) -> Client: ...

    async def compute(self, work: Callable[[], T]) -> T:
        """Run a local model's work, which must be fit to pickle, off the event loop."""

    def close(self) -> None: ...


class LocalWorkers:
    """This process. The embedded model gets one thread, as it spreads over the cores itself."""

    size = 1

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1)

    def open_client(self, spec: ModelSpec) -> Client:
        return open_client(spec)

    async def compute(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
