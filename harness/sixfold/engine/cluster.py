"""Model calls on Ray workers. Limits, budget, pins and the store stay in one process."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import TypeVar

from sixfold.core.errors import InputError
from sixfold.engine.ray_actors import ActorPool, WorkerDiedError
from sixfold.engine.ray_driver import LOCAL, DriverProcess
from sixfold.providers.call import Client, ProviderError, Reply, Request
from sixfold.providers.model import ModelSpec

__all__ = ["LOCAL", "ray_workers"]

T = TypeVar("T")
Pool = ActorPool | DriverProcess


class RayWorkers:
    """The engine's `Workers`, over a pool of actors."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.size = pool.size

    def open_client(self, spec: ModelSpec) -> Client:
        return _RemoteClient(self._pool, spec)

    async def compute(self, work: Callable[[], T]) -> T:
        while True:
            try:
                result: T = await self._pool.call("compute", work)
            except WorkerDiedError:
                continue
            return result

    def close(self) -> None:
        self._pool.close()


class _RemoteClient:
    def __init__(self, pool: Pool, spec: ModelSpec) -> None:
        self._pool = pool
        self._model = spec.model_dump_json()

    async def complete(self, request: Request) -> Reply:
        try:
            reply: Reply = await self._pool.call("complete", self._model, request)
        except WorkerDiedError as error:
            raise ProviderError("transient", "A Ray worker died.", may_be_billed=True) from error
        return reply

    async def aclose(self) -> None:
        """Its connections close with the workers."""


@contextmanager
def ray_workers(address: str) -> Iterator[RayWorkers]:
    """Workers on the cluster at `address`, or on a new one on this machine for `local`.

    A program that has connected to a cluster itself gets workers on that one.
    """
    if find_spec("ray") is None:
        raise InputError("--ray needs Ray. Install sixfold with its extra: `pip install '.[ray]'`.")
    ray = sys.modules.get("ray")
    pool = ActorPool(ray) if ray and ray.is_initialized() else DriverProcess(address)
    with closing(RayWorkers(pool)) as workers:
        yield workers
