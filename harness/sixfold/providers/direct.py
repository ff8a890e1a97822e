"""The direct route: requests posted straight to the provider, in its own format."""

import msgspec

from sixfold.providers.call import Reply, Request
from sixfold.providers.catalog import split_id
from sixfold.providers.chat import ChatFormat, Completion
from sixfold.providers.connection import JSON_CONTENT, Connection
from sixfold.providers.failure import unreadable
from sixfold.providers.gemini import GeminiFormat, Generation
from sixfold.providers.messages import Message, MessagesFormat
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import is_verifiable
from sixfold.providers.route import api_key, route_of

_FORMATS: dict[str, type[ChatFormat | MessagesFormat | GeminiFormat]] = {
    "chat": ChatFormat,
    "messages": MessagesFormat,
    "gemini": GeminiFormat,
}


class DirectClient:
    """Takes a small part of litellm's CPU per call, and none of its seconds of import."""

    def __init__(self, spec: ModelSpec) -> None:
        self._format = _FORMATS[route_of(spec)](spec)
        self._key = api_key(spec)
        self._verifiable = is_verifiable(spec)
        self._url = self._format.url()
        self._headers = self._format.headers(self._key) | JSON_CONTENT
        self._connection = Connection(self._key, spec.limits.timeout_seconds)
        self._unpinned_deployment = (
            spec if split_id(spec.id)[0] == "azure" and not spec.served else None
        )

    async def complete(self, request: Request) -> Reply:
        body = msgspec.json.encode(self._format.body(request))
        content = await self._connection.fetch("POST", self._url, self._headers, body)
        reply = read_reply(content, self._format.reply_type, self._key)
        if (spec := self._unpinned_deployment) and reply.served:
            # Only a reply tells which model is behind a deployment, and so which marks it takes.
            self._format = ChatFormat(spec.model_copy(update={"served": reply.served}))
            self._unpinned_deployment = None
        return reply if self._verifiable else msgspec.structs.replace(reply, served=None)

    async def aclose(self) -> None:
        await self._connection.aclose()


def read_reply(
    content: bytes | bytearray, kind: type[Completion | Message | Generation], key: str | None
) -> Reply:
    """The body of a successful response, or a `ProviderError` if it holds no reply."""
    try:
        return msgspec.json.decode(content, type=kind, strict=False).reply()
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        raise unreadable(content.decode(errors="replace"), key) from None
