"""The CPU time of one call on each route, beside the bare library that the route is built on."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial

import aiohttp

from sixfold.judging.reply import SCHEMA
from sixfold.providers.call import Request
from sixfold.providers.chat import ChatFormat
from sixfold.providers.client import open_client
from sixfold.providers.model import ModelSpec

REQUEST = Request(SCHEMA, "Judge. " * 100, "The agent looked up the order. " * 200, "Why? " * 400)
CONCURRENCY = 16
THROUGH_LITELLM = "gemini/gemini-3.8-flash"


async def cpu_ms(call: Callable[[], Awaitable[object]], calls: int) -> float:
    async def worker(count: int) -> None:
        for _ in range(count):
            await call()

    await worker(3)
    start = time.process_time()
    await asyncio.gather(*(worker(calls // CONCURRENCY) for _ in range(CONCURRENCY)))
    await asyncio.sleep(0.2)  # litellm logs each call after it has returned.
    return (time.process_time() - start) / calls * 1000


async def compare(spec: ModelSpec, bare: Callable[[], Awaitable[object]], calls: int) -> None:
    ours = theirs = float("inf")
    async with aclosing(open_client(spec)) as client:
        for _ in range(5):
            ours = min(ours, await cpu_ms(partial(client.complete, REQUEST), calls))
            theirs = min(theirs, await cpu_ms(bare, calls))
    print(f"{spec.id}: {ours:.2f} ms, bare {theirs:.2f} ms, {ours / theirs:.2f}x")


async def measure(url: str) -> None:
    spec = ModelSpec(id="openai/mock", api_base=url, route="direct")
    async with aiohttp.ClientSession() as session:

        async def post() -> object:
            async with session.post(f"{url}/chat/completions", json=body) as response:
                return await response.json()

        body = ChatFormat(spec).body(REQUEST)
        await compare(spec, post, 1600)

    async def plain_litellm(spec: ModelSpec, body: dict[str, object]) -> object:
        import litellm  # By now the route has imported it, with its offline settings.

        how = {"model": spec.id, "api_base": url, "api_key": "none", "max_retries": 0}
        how["no-log"] = True
        return await litellm.acompletion(**body | how)

    spec = ModelSpec(id=THROUGH_LITELLM, api_base=url, route="litellm")
    await compare(spec, partial(plain_litellm, spec, ChatFormat(spec).body(REQUEST)), 160)


def main() -> None:
    command = [sys.executable, "-m", "tests.support.provider"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as provider:
        try:
            assert provider.stdout
            asyncio.run(measure(provider.stdout.readline().strip()))
        finally:
            provider.terminate()


if __name__ == "__main__":
    main()
