"""OpenAI's batch API: upload a file of requests, start a batch, download files of results."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import IO, Any

import aiohttp
import msgspec
from msgspec import Raw, Struct
from yarl import URL

from sixfold.providers.batch import BatchApi, BatchOutcome, BatchProgress, not_run
from sixfold.providers.call import ProviderError, Request
from sixfold.providers.chat import ChatFormat, Completion
from sixfold.providers.connection import JSON_CONTENT
from sixfold.providers.direct import read_reply
from sixfold.providers.failure import describe, failure
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import base_address

_ENDPOINT = "/v1/chat/completions"
_ENDED = ("completed", "expired", "cancelled", "failed")
_NAME_FIELD = "sixfold"


class _Created(Struct):
    id: str


class _Error(Struct):
    code: str | None = None
    message: str | None = None


class _Errors(Struct):
    data: list[_Error] | None = None


class _OpenAIBatch(_Created):
    status: str
    created_at: float
    input_file_id: str | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    errors: _Errors | None = None
    metadata: dict[str, Any] | None = None


class _Response(Struct):
    status_code: int
    body: Raw = Raw(b"{}")


class _OpenAIResult(Struct):
    custom_id: str
    response: _Response | None = None
    error: _Error | None = None


class OpenAIBatches(BatchApi):
    max_requests = 50_000
    max_bytes = 200_000_000

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._format = ChatFormat(spec)
        self._headers = self._format.headers(self._key)
        self._files = URL(f"{base_address(spec)}/files")
        self._batches = URL(f"{base_address(spec)}/batches")

    async def line(self, custom_id: str, request: Request) -> bytes:
        body = self._format.body(request)
        return msgspec.json.encode(
            {"custom_id": custom_id, "method": "POST", "url": _ENDPOINT, "body": body}
        )

    async def submit(self, name: str, lines: IO[bytes]) -> str:
        form = aiohttp.FormData({"purpose": "batch"})
        form.add_field("file", lines, filename=f"sixfold-{name}.jsonl")
        file = await self._ask(_Created, "POST", self._files, form)
        order = {
            "input_file_id": file.id,
            "endpoint": _ENDPOINT,
            "completion_window": "24h",
            "metadata": {_NAME_FIELD: name},
        }
        body = msgspec.json.encode(order)
        return (await self._ask(_Created, "POST", self._batches, body, JSON_CONTENT)).id

    async def candidates(self, name: str, requests: int, since: float) -> list[str]:
        async for batch in self._newest_first(_OpenAIBatch, self._batches, "after"):
            if batch.created_at < since:
                break
            if (batch.metadata or {}).get(_NAME_FIELD) == name:
                return [batch.id]
        return []

    async def progress(self, batch_id: str) -> BatchProgress:
        batch = await self._batch(batch_id)
        if batch.status == "cancelled":
            return BatchProgress(True, not_run(cancelled=True))
        if batch.status != "failed":
            return BatchProgress(batch.status in _ENDED)
        first = (batch.errors.data or [_Error()])[0] if batch.errors else _Error()
        message = f"The batch failed: {describe(first.message or 'no reason given.', self._key)}"
        is_queue_full = first.code in ("token_limit_exceeded", "request_limit_exceeded")
        return BatchProgress(
            True, ProviderError("rate_limit" if is_queue_full else "fatal", message)
        )

    async def results(self, batch_id: str) -> AsyncGenerator[tuple[str, BatchOutcome], None]:
        batch = await self._batch(batch_id)
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            async with aclosing(
                self._download(_OpenAIResult, self._files / file_id / "content")
            ) as file:
                async for result in file:
                    yield result.custom_id, self._outcome(result)

    async def discard(self, batch_id: str) -> None:
        batch = await self._batch(batch_id)
        for file_id in filter(
            None, (batch.input_file_id, batch.output_file_id, batch.error_file_id)
        ):
            await self._ask(Raw, "DELETE", self._files / file_id)

    async def _batch(self, batch_id: str) -> _OpenAIBatch:
        return await self._ask(_OpenAIBatch, "GET", self._batches / batch_id)

    def _outcome(self, result: _OpenAIResult) -> BatchOutcome:
        if result.response is None:
            return not_run(cancelled=(result.error or _Error()).code == "batch_cancelled")
        status, body = result.response.status_code, bytes(result.response.body)
        if status != 200:
            return failure(status, body.decode(errors="replace"), key=self._key)
        try:
            return read_reply(body, Completion, self._key)
        except ProviderError as error:
            return error
