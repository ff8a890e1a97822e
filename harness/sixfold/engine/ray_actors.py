"""The actors that make the calls, in a process that is connected to a Ray cluster."""

from collections.abc import Callable
from typing import Any, TypeVar

from sixfold.core.errors import IncompleteError, SixfoldError
from sixfold.engine.workers import LocalWorkers
from sixfold.providers.call import Client, ProviderError, Reply, Request
from sixfold.providers.model import ModelSpec

T = TypeVar("T")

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


class WorkerDiedError(Exception):
    """The call may be made again, on the worker's replacement."""


class ActorPool:
    """One actor for each of the cluster's free CPUs. A dead one is replaced."""

    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._actor_class = ray.remote(num_cpus=1, max_concurrency=_MOST_CALLS_A_WORKER)(_Actor)
        self.size = max(1, int(ray.available_resources().get("CPU", 0)))
        self._actors: list[Any] = [None] * self.size
        self._loads = [0] * self.size
        self._deaths = 0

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
            raise WorkerDiedError from error
        finally:
            self._loads[index] -= 1
        self._deaths = 0
        if isinstance(result, Exception):
            raise result
        return result
