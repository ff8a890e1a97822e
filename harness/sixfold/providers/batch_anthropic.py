"""Anthropic's Message Batches API.

Its client library would hold a whole batch in memory, several times over, so the few requests
that are needed are made here.
"""

import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from datetime import datetime
from typing import IO, Any

import msgspec
from msgspec import Raw, Struct

from sixfold.providers.batch import BatchApi, BatchOutcome, BatchProgress, not_run
from sixfold.providers.call import Request
from sixfold.providers.connection import JSON_CONTENT
from sixfold.providers.failure import failure
from sixfold.providers.messages import Message, MessagesFormat
from sixfold.providers.model import ModelSpec

_OPENING, _CLOSING = b'{"requests":[', b"]}"
_CHUNK_BYTES = 1 << 20
# A result names its error by type alone. These are the statuses of the same errors in a live call.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class _AnthropicBatch(Struct):
    id: str
    processing_status: str
    created_at: datetime
    request_counts: dict[str, int]


class _Ending(Struct):
    type: str
    message: Message | None = None
    error: dict[str, Any] | None = None


class _AnthropicResult(Struct):
    custom_id: str
    result: _Ending


class AnthropicBatches(BatchApi):
    max_requests = 100_000
    max_bytes = 256_000_000 - len(_OPENING + _CLOSING)

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._format = MessagesFormat(spec)
        self._headers = self._format.headers(self._key) | JSON_CONTENT
        self._batches = self._format.url() / "batches"

    async def line(self, custom_id: str, request: Request) -> bytes:
        return msgspec.json.encode({"custom_id": custom_id, "params": self._format.body(request)})

    async def submit(self, name: str, lines: IO[bytes]) -> str:
        size = lines.seek(0, os.SEEK_END) - 1  # The last line end is left out.
        lines.seek(0)

        async def body() -> AsyncIterator[bytes]:
            yield _OPENING
            while chunk := lines.read(min(_CHUNK_BYTES, size - lines.tell())):
                yield chunk.replace(b"\n", b",")
            yield _CLOSING

        length = {"Content-Length": str(size + len(_OPENING + _CLOSING))}
        return (await self._ask(_AnthropicBatch, "POST", self._batches, body(), length)).id

    async def candidates(self, name: str, requests: int, since: float) -> list[str]:
        # A batch carries no label, so its size and age are all that can be compared until it ends.
        found = []
        async for batch in self._newest_first(_AnthropicBatch, self._batches, "after_id"):
            if batch.created_at.timestamp() < since:
                break
            if sum(batch.request_counts.values()) == requests:
                found.append(batch.id)
        return found

    async def progress(self, batch_id: str) -> BatchProgress:
        batch = await self._ask(_AnthropicBatch, "GET", self._batches / batch_id)
        return BatchProgress(batch.processing_status == "ended")

    async def results(self, batch_id: str) -> AsyncGenerator[tuple[str, BatchOutcome], None]:
        # Not the reply's `results_url`: the key goes only to the address that it was given for.
        url = self._batches / batch_id / "results"
        async with aclosing(self._download(_AnthropicResult, url)) as results:
            async for result in results:
                yield result.custom_id, self._outcome(result.result)

    async def discard(self, batch_id: str) -> None:
        await self._ask(Raw, "DELETE", self._batches / batch_id)

    def _outcome(self, ending: _Ending) -> BatchOutcome:
        if ending.message:
            return ending.message.reply()
        if not ending.error:
            return not_run(cancelled=ending.type == "canceled")
        inner = ending.error.get("error")
        status = _STATUSES.get(str(inner.get("type")), 500) if isinstance(inner, dict) else 500
        return failure(status, msgspec.json.encode(ending.error).decode(), key=self._key)
