"""What OpenAI's and Anthropic's batch APIs have in common."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing
from typing import IO, Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct
from yarl import URL

from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.providers.connection import Connection
from sixfold.providers.failure import unreadable
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import api_key

BatchOutcome = Reply | ProviderError
T = TypeVar("T")


class BatchProgress(Struct, frozen=True):
    """How far a batch has got."""

    ended: bool
    error: ProviderError | None = None
    """Why it was cut short. A `rate_limit` means that the account's queue had no room for it."""


class _Page(Struct, Generic[T]):
    data: list[T]
    has_more: bool = False
    last_id: str | None = None


class BatchApi(ABC):
    """One model's batches. Every method sends its requests once, and may raise `ProviderError`.

    A batch has a `name` that the caller chooses before submitting it, and an `id` from the
    provider afterwards.
    """

    max_requests: ClassVar[int]
    max_bytes: ClassVar[int]

    def __init__(self, spec: ModelSpec) -> None:
        self._key = api_key(spec)
        self._headers: dict[str, str] = {}
        self._connection = Connection(self._key, spec.limits.timeout_seconds, long_transfers=True)

    @abstractmethod
    async def line(self, custom_id: str, request: Request) -> bytes:
        """One request as a line of JSON, without its line end."""

    @abstractmethod
    async def submit(self, name: str, lines: IO[bytes]) -> str:
        """Start a batch from a file of such lines, and give its id."""

    @abstractmethod
    async def candidates(self, name: str, requests: int, since: float) -> list[str]:
        """The ids of the batches that may be `name`, when the answer to `submit` was lost."""

    @abstractmethod
    async def progress(self, batch_id: str) -> BatchProgress: ...

    @abstractmethod
    def results(self, batch_id: str) -> AsyncGenerator[tuple[str, BatchOutcome], None]:
        """Each custom id of an ended batch with its outcome, in any order."""

    @abstractmethod
    async def discard(self, batch_id: str) -> None:
        """Delete the provider's copy of the requests and results."""

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def _ask(
        self,
        kind: type[T],
        method: str,
        url: URL,
        data: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> T:
        content = await self._connection.fetch(
            method, url, {**self._headers, **(headers or {})}, data
        )
        return self._decode(content, kind)

    async def _download(self, kind: type[T], url: URL) -> AsyncGenerator[T, None]:
        async with aclosing(self._connection.lines(url, self._headers)) as lines:
            async for line in lines:
                yield self._decode(line, kind)

    async def _newest_first(self, kind: type[T], url: URL, cursor: str) -> AsyncIterator[T]:
        query = {"limit": "100"}
        while True:
            page = await self._ask(_Page[kind], "GET", url % query)  # type: ignore[valid-type]
            for entry in page.data:
                yield entry
            if not (page.has_more and page.last_id):
                return
            query[cursor] = page.last_id

    def _decode(self, content: bytes | bytearray, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            raise unreadable(content.decode(errors="replace"), self._key) from None


def not_run(*, cancelled: bool) -> ProviderError:
    """The outcome of a request that its batch never got to. It is not billed."""
    if cancelled:
        return ProviderError("fatal", "The batch was cancelled at the provider.")
    return ProviderError("transient", "The batch ended without answering this request.")
