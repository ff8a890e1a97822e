"""Where model calls run: in this process, unless a cluster is asked for."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from sixfold.providers.call import Client, ProviderError, Reply, Request
from sixfold.providers.client import open_client
from sixfold.providers.model import ModelSpec
from sixfold.providers.scrub import Scrubber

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
        return _ScrubbedClient(open_client(spec), Scrubber.of(spec))

    async def compute(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


class _ScrubbedClient:
    """Whatever the route, nothing leaves it with a secret. It runs where the key is."""

    def __init__(self, client: Client, scrubber: Scrubber) -> None:
        self._client, self._scrubber = client, scrubber

    async def complete(self, request: Request) -> Reply:
        try:
            return self._scrubber.reply(await self._client.complete(request))
        except ProviderError as error:
            message = self._scrubber.message(error.message)
            raise ProviderError(
                error.kind, message, error.retry_after, error.may_be_billed, error.status
            ) from None

    async def aclose(self) -> None:
        await self._client.aclose()
