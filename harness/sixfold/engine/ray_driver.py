"""A child process that holds the connection to Ray, and relays calls to its actors.

Connecting changes a process's environment, signal handlers and limits, and keeping a local cluster
off the network takes a patch. None of that may happen to the program that called us.
"""

import asyncio
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from itertools import count
from threading import Thread
from typing import IO, Any

from sixfold.core.errors import IncompleteError, InputError, SixfoldError
from sixfold.engine.ray_actors import ActorPool, WorkerDiedError
from sixfold.providers.call import ProviderError

LOCAL = "local"
_PROGRAM = f"from {__name__} import main; main()"
_SECONDS_TO_STOP = 30
_STOPPED = "The process that talks to Ray has stopped. Run the command again to resume."


class DriverProcess:
    """An `ActorPool` in a child process, which ends with its input, even if we are killed."""

    def __init__(self, address: str) -> None:
        if address == "auto":  # As Ray does. The variable may itself ask for a local cluster.
            address = os.environ.get("RAY_ADDRESS") or address
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, address],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=driver_environment(address),
            start_new_session=True,  # After Ctrl-C, calls that are paid for must still come back.
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._numbers = count()
        self._waiting: dict[int, Future[Any]] = {}
        self._has_stopped = False
        self._reader = Thread(target=self._read_replies, daemon=True)
        try:
            size = next(_received(self._replies), IncompleteError("Ray did not start."))
            self.size: int = _raised_or_returned(size)
        except BaseException:
            self.close()
            raise
        self._reader.start()

    async def call(self, method: str, *arguments: object) -> Any:
        number = next(self._numbers)
        reply = self._waiting[number] = Future()
        reply.set_running_or_notify_cancel()  # A cancelled caller leaves it for the reader to fill.
        if self._has_stopped:
            raise IncompleteError(_STOPPED)
        _send(self._requests, (number, method, arguments))
        return _raised_or_returned(await asyncio.wrap_future(reply))

    def close(self) -> None:
        with suppress(OSError):
            self._requests.close()
        try:
            self._process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._process.kill()  # Ray's processes end with their driver.
            self._process.wait()
        if self._reader.is_alive():
            self._reader.join()
        self._replies.close()

    def _read_replies(self) -> None:
        try:
            for number, result in _received(self._replies):
                self._waiting.pop(number).set_result(result)
        finally:
            self._has_stopped = True
            while self._waiting:
                self._waiting.popitem()[1].set_result(IncompleteError(_STOPPED))


def driver_environment(address: str) -> dict[str, str]:
    """Ours, with what keeps Ray to itself. A local cluster's workers inherit it."""
    variables = {**os.environ, "RAY_USAGE_STATS_ENABLED": "0"}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    if address == LOCAL:
        # Ray's ports run any code that they are sent, and this setting keeps them on loopback.
        variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    return variables


def connect(address: str) -> Any:
    """Ray, connected. If a release of Ray has moved what is patched, nothing is started."""
    from unittest import mock

    import ray

    # On a machine with TPUs, Ray would ask Google's metadata service about them.
    local = {"include_dashboard": False, "resources": {"TPU": 0}} if address == LOCAL else {}
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR, **local}
    # With no dashboard, Ray's API server does only usage reporting, and it asks the cloud's
    # metadata service about this machine even when reporting is off. No setting stops it.
    with mock.patch("ray._private.node.Node.start_api_server"):
        try:
            ray.init(address, **options)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"--ray {address}: cannot reach that cluster: {error}") from error
    return ray


def main() -> None:
    """The child. Its first message is the pool's size, or why there is no pool."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Ray and its processes print notices, and must neither write to these pipes nor hold them.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        ray = connect(sys.argv[1])
    except InputError as error:
        _send(replies, error)
        return
    try:
        with closing(ActorPool(ray)) as pool:
            _send(replies, pool.size)
            asyncio.run(_relay(pool, requests, replies))
    finally:
        ray.shutdown()


async def _relay(pool: ActorPool, requests: IO[bytes], replies: IO[bytes]) -> None:
    loop = asyncio.get_running_loop()

    async def answer(number: int, method: str, arguments: tuple[object, ...]) -> None:
        try:
            result = await pool.call(method, *arguments)
        except (SixfoldError, ProviderError, WorkerDiedError) as error:
            result = error
        except Exception as error:  # Sent as text: reading Ray's own type would import Ray.
            result = RuntimeError(f"On a Ray worker: {error}")
        _send(replies, (number, result))

    def read_requests() -> None:
        for request in _received(requests):
            asyncio.run_coroutine_threadsafe(answer(*request), loop)

    await asyncio.to_thread(read_requests)


def _send(pipe: IO[bytes], message: object) -> None:
    """If the other end has gone, whoever reads from it finds that out."""
    with suppress(BrokenPipeError):
        pipe.write(pickle.dumps(message))
        pipe.flush()


def _received(pipe: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):  # The second is a message cut short.
        while True:
            yield pickle.load(pipe)


def _raised_or_returned(result: Any) -> Any:
    if isinstance(result, Exception):
        raise result
    return result
