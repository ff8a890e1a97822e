"""The request and reply that every route shares."""

from typing import Any, Literal, Protocol

from msgspec import Struct

from sixfold.core.transcript import Usage

ErrorKind = Literal[
    "rate_limit", "transient", "timeout", "too_long", "refusal", "rejected", "fatal"
]
Finish = Literal["stop", "length", "refusal"]


class Request(Struct, frozen=True):
    """A prompt in the order that a provider caches it. Cache marks go within `shared`."""

    schema: dict[str, Any]
    """The JSON Schema of the reply."""
    system: str
    shared: str
    """The transcript: the same for every judge of one item."""
    question: str
    """The rubric."""
    common: int = 0
    """How many characters at the start of `shared` other items may have too: policy and tools."""
    is_alone: bool = False
    """No other call has this `shared`, so to cache it would only cost more."""


class Reply(Struct, frozen=True, omit_defaults=True):
    """What a model answered. It was billed, whether or not it can be used."""

    text: str
    finish: Finish = "stop"
    served: str | None = None
    """The model that the provider says answered; `None` where the route only echoes the request."""
    usage: Usage | None = None
    system_fingerprint: str | None = None


def reported_usage(prompt: int, output: int | None, read: int, written: int) -> Usage | None:
    """A reply's counts. No prompt is empty: litellm and some gateways write 0 for "unknown"."""
    if prompt <= 0 or min(output or 0, read, written) < 0:
        return None
    return Usage(prompt, output, read, written)


class ProviderError(Exception):
    """A call that got no reply. The message never holds a key.

    `rate_limit`, `transient` and `timeout` are worth retrying. `too_long`, `refusal` and `rejected`
    are about this request. `fatal` would meet every request: a wrong key, a spent quota.
    """

    def __init__(
        self,
        kind: ErrorKind,
        message: str,
        retry_after: float | None = None,
        may_be_billed: bool = False,
        status: int | None = None,
    ) -> None:
        super().__init__(kind, message, retry_after, may_be_billed, status)
        self.status = status
        self.kind = kind
        self.message = message
        self.retry_after = retry_after
        self.may_be_billed = may_be_billed
        """The request went out and no error came back, so the model may have run."""

    def __str__(self) -> str:
        return self.message


class Client(Protocol):
    """One route to one model. It sends each request once: retries belong to the engine."""

    async def complete(self, request: Request) -> Reply: ...

    async def aclose(self) -> None: ...
