"""Model calls on Ray workers. Limits, budget, pins and the store stay in one process."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from importlib.util import find_spec
from typing import Any, TypeVar
from unittest import mock

from sixfold.core.errors import IncompleteError, InputError, SixfoldError
from sixfold.engine.workers import LocalWorkers
from sixfold.providers.call import Client, ProviderError, Reply, Request
from sixfold.providers.model import ModelSpec

T = TypeVar("T")

LOCAL = "local"
_MOST_CALLS_A_WORKER = 10_000  # The engine bounds them; this only lifts Ray's own default.
_MOST_DEATHS_IN_A_ROW = 5


class _Actor:
    """Runs, on a worker, the code that would otherwise run in the grading process."""

    def __init__(self) -> None:
        self._workers = LocalWorkers()
        self._clients: dict[str, Client] = {}

    async def complete(self, model: str, request: Request) -> Reply | Exception:
        # Errors are returned, since Ray would wrap a raised one in a type and text of its own.
        try:
            if model not in self._clients:
                self._clients[model] = self._workers.open_client(
                    ModelSpec.model_validate_json(model)
                )
            return await self._clients[model].complete(request)
        except (ProviderError, SixfoldError) as error:
            return error

    async def compute(self, work: Callable[[], T]) -> T | Exception:
        try:
            return await self._workers.compute(work)
        except SixfoldError as error:
            return error


class _WorkerDiedError(Exception):
    pass


class RayWorkers:
    """One actor for each of the cluster's free CPUs. A dead one is replaced."""

    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._actor_class = ray.remote(num_cpus=1, max_concurrency=_MOST_CALLS_A_WORKER)(_Actor)
        self.size = max(1, int(ray.available_resources().get("CPU", 0)))
        self._actors: list[Any] = [None] * self.size
        self._loads = [0] * self.size
        self._deaths = 0

    def open_client(self, spec: ModelSpec) -> Client:
        return _RemoteClient(self, spec)

    async def compute(self, work: Callable[[], T]) -> T:
        while True:
            try:
                result: T = await self.call("compute", work)
            except _WorkerDiedError:
                continue
            return result

    def close(self) -> None:
        for actor in filter(None, self._actors):
            self._ray.kill(actor)

    async def call(self, method: str, *arguments: object) -> Any:
        index = min(range(self.size), key=self._loads.__getitem__)
        actor = self._actors[index] = self._actors[index] or self._actor_class.remote()
        self._loads[index] += 1
        try:
            result = await getattr(actor, method).remote(*arguments)
        except self._ray.exceptions.RayActorError as error:
            if self._actors[index] is actor:
                self._ray.kill(actor)
                self._actors[index] = None
                self._deaths += 1
            if self._deaths >= _MOST_DEATHS_IN_A_ROW:
                raise IncompleteError(
                    "Ray workers keep dying. Each node needs this release of sixfold installed. "
                    f"The last said: {str(error)[-500:]}"
                ) from error
            raise _WorkerDiedError from error
        finally:
            self._loads[index] -= 1
        self._deaths = 0
        if isinstance(result, Exception):
            raise result
        return result


class _RemoteClient:
    def __init__(self, workers: RayWorkers, spec: ModelSpec) -> None:
        self._workers = workers
        self._model = spec.model_dump_json()

    async def complete(self, request: Request) -> Reply:
        try:
            reply: Reply = await self._workers.call("complete", self._model, request)
        except _WorkerDiedError as error:
            raise ProviderError("transient", "A Ray worker died.", may_be_billed=True) from error
        return reply

    async def aclose(self) -> None:
        """Its connections close with the workers."""


@contextmanager
def ray_workers(address: str) -> Iterator[RayWorkers]:
    """Workers on the cluster at `address`, or on a new one on this machine for `local`."""
    if find_spec("ray") is None:
        raise InputError("--ray needs Ray. Install sixfold with its extra: `pip install '.[ray]'`.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == LOCAL:
        # Ray's ports run any code that they are sent, and this setting keeps them on loopback.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    with ExitStack() as stack:
        # Ray prints its notices, such as a worker's death, where our results go.
        stack.enter_context(redirect_stdout(sys.stderr))
        if not ray.is_initialized():
            _connect(ray, address)
            stack.callback(ray.shutdown)
        yield stack.enter_context(closing(RayWorkers(ray)))


def _connect(ray: Any, address: str) -> None:
    local = {"include_dashboard": False} if address == LOCAL else {}
    # With no dashboard, Ray's API server does only usage reporting, and it asks the cloud's
    # metadata service about this machine even when reporting is off. No setting stops it.
    with mock.patch("ray._private.node.Node.start_api_server"):
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **local)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"--ray {address}: cannot reach that cluster: {error}") from error
