"""Anything asked of a model, in the one shape that the engine prices, caches and stores."""

import copy
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import msgspec
from msgspec import Struct

from sixfold.core.hashing import digest
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Cause
from sixfold.judging.reply import decode
from sixfold.providers.call import Reply, Request
from sixfold.providers.model import ModelSpec

T = TypeVar("T")


class HostedModel(NamedTuple):
    """A model at a provider, and the folder under `judges/` that pins it."""

    name: str
    spec: ModelSpec


class Fault(Struct, frozen=True):
    """Why a request got no usable reply, after its retries. It is never cached."""

    cause: Cause
    explanation: str = ""


class Channel(Protocol):
    """A call's way to its model. Every billed reply is stored, and counts against the budget."""

    async def ask(self, request: Request, read: Callable[[Reply], T]) -> T | Fault:
        """Send a request until `read` takes a reply without raising `UnusableReplyError`."""

    async def ask_parts(
        self, requests: Sequence[Request], read: Callable[[Reply], T]
    ) -> list[T | Fault]:
        """`ask` for each, but for those that a stopped run has had answered."""

    async def compute(self, work: Callable[[], tuple[T, list[tuple[str, str]]]]) -> T:
        """Run a local model. `work` gives the result, and each prompt with its raw answer."""


class Call(ABC, Generic[T]):
    """One piece of work with a result of type `T`. `Engine.run` does it; a `Forecast` prices it."""

    def __init__(self, key: str, about: Iterable[Transcript], model: HostedModel | None) -> None:
        """Name the work.

        Args:
            key: A digest of all that can change the result, the model included.
            about: Every item that a prompt draws on. Deleting any of them deletes the call.
            model: Who is asked; `None` for work that is done on this machine.
        """
        self.key = key
        """Finds its prompts and replies in the store."""
        self.cache_key: str | None = key
        """Finds its result in the cache. `None` if it is always asked anew."""
        self.subjects = tuple(about)
        self.about = tuple([transcript.shown_hash for transcript in self.subjects])
        self.model = model

    @property
    def is_sent(self) -> bool:
        """Whether answering it takes the hosted model."""
        return self.model is not None

    @abstractmethod
    def requests(self) -> Sequence[Request]:
        """What is sent, if all goes well at the first try."""

    @abstractmethod
    async def answer(self, channel: Channel) -> T: ...

    @abstractmethod
    def load(self, stored: bytes) -> T:
        """A result from the JSON that the cache holds."""

    @abstractmethod
    def is_fault(self, result: T) -> bool:
        """Whether the asking went wrong, so that the next run must try again."""

    def fresh(self) -> Self:
        """The same call, neither read from the cache nor kept in it."""
        call = copy.copy(self)
        # Deletion knows such a call by the dash, as it may show an altered copy of any item.
        call.key, call.cache_key = f"{self.key}-{secrets.token_hex(4)}", None
        return call

    def resumable(self, cache_key: str, made_from: Iterable[Transcript] = ()) -> Self:
        """A fresh call whose result is kept under its own key, so that a stopped test resumes.

        Args:
            cache_key: The test's name for it, which the test forgets once it is whole.
            made_from: The items that it shows altered copies of, and is to be deleted with.
        """
        call = self.fresh()
        call.cache_key = cache_key
        call.subjects = (*self.subjects, *made_from)
        call.about = tuple(dict.fromkeys(one.shown_hash for one in call.subjects))
        return call


class StructuredCall(Call[T | Fault]):
    """One request whose reply is JSON of a given type: any question that is not a verdict."""

    def __init__(
        self,
        model: HostedModel,
        request: Request,
        kind: type[T],
        *,
        about: Iterable[Transcript],
        check: Callable[[T], None] | None = None,
        draw: int = 0,
    ) -> None:
        """Put the question.

        Args:
            model: Who is asked.
            request: The prompt, with the schema of `kind`.
            kind: The type of the answer.
            about: Every item that the prompt draws on; there may be none.
            check: Refuses an answer by raising `UnusableReplyError`, so that it is asked again.
            draw: Numbers the independent answers to one request. Each is cached apart.
        """
        key = digest(model.spec.identity, msgspec.structs.astuple(request), draw)
        super().__init__(key, about, model)
        self._request, self._kind, self._check = request, kind, check

    def requests(self) -> Sequence[Request]:
        return [self._request]

    async def answer(self, channel: Channel) -> T | Fault:
        return await channel.ask(self._request, self._read)

    def load(self, stored: bytes) -> T:
        return msgspec.json.decode(stored, type=self._kind)

    def is_fault(self, result: T | Fault) -> bool:
        return isinstance(result, Fault)

    def _read(self, reply: Reply) -> T:
        answer = decode(reply, self._kind, self._request.shared)
        if self._check:
            self._check(answer)
        return answer
