"""HTTP to a provider. Every route sends through here, so the same guards hold for all of them."""

import os
import ssl
from collections.abc import AsyncGenerator, Mapping
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from sixfold.providers.call import ProviderError
from sixfold.providers.failure import describe, failure, timed_out

JSON_CONTENT = {"Content-Type": "application/json"}
MAX_REPLY_BYTES = 8 * 1024 * 1024
_CONNECT_SECONDS = 20
_FAILURES = (aiohttp.ClientError, TimeoutError)
_NOT_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Connection:
    """Sends each request once, follows no redirect, and fails only with `ProviderError`.

    It opens as many sockets as there are calls in flight: limits belong to the engine.

    Args:
        key: Removed from every error.
        seconds: How long a whole exchange may take or, with `long_transfers`, any silence in it.
    """

    def __init__(self, key: str | None, seconds: float, *, long_transfers: bool = False) -> None:
        self._key = key
        self._seconds = seconds
        self._proxy_for = cache(_proxy_for)
        self._authorities = cache(_authorities)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(
                total=None if long_transfers else seconds,
                sock_connect=_CONNECT_SECONDS,
                sock_read=seconds if long_transfers else None,
            ),
        )

    async def fetch(
        self, method: str, url: URL, headers: Mapping[str, str], data: Any = None
    ) -> bytearray:
        """The body of a successful response."""
        try:
            async with await self._open(method, url, headers, data) as response:
                return await _read_bounded(response)
        except _FAILURES as error:
            raise self._explain(error, url) from None

    async def lines(self, url: URL, headers: Mapping[str, str]) -> AsyncGenerator[bytes, None]:
        """The lines of a download of any size."""
        try:
            async with await self._open("GET", url, headers) as response:
                rest = b""
                while chunk := await response.content.readany():
                    *whole, rest = (rest + chunk).split(b"\n")
                    _check_size(rest)
                    for line in filter(bytes.strip, whole):
                        yield line
                if rest.strip():
                    yield rest
        except _FAILURES as error:
            raise self._explain(error, url) from None

    async def _open(
        self, method: str, url: URL, headers: Mapping[str, str], data: Any = None
    ) -> aiohttp.ClientResponse:
        """A successful response, its body still to be read."""
        response = await self._session.request(
            method,
            url,
            headers=headers,
            data=aiohttp.BytesPayload(data) if isinstance(data, bytes) else data,
            proxy=self._proxy_for(url.scheme, url.host or ""),
            ssl=self._authorities() if url.scheme == "https" else True,
            allow_redirects=False,
        )
        if response.status < 300:
            return response
        async with response:
            text = (await _read_bounded(response)).decode(errors="replace")
        raise failure(response.status, text, response.headers, key=self._key)

    def _explain(self, error: Exception, url: URL) -> ProviderError:
        if isinstance(error, aiohttp.ClientSSLError):
            return ProviderError("fatal", describe(str(error), self._key))
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return failure(error.status, "The proxy refused the connection", key=self._key)
        was_sent = not isinstance(error, _NOT_CONNECTED)
        if was_sent and isinstance(error, TimeoutError):
            return timed_out(self._seconds)
        reason = describe(str(error) or type(error).__name__, self._key)
        message = f"No reply from {url.origin()}: {reason}."
        return ProviderError("transient", message, may_be_billed=was_sent)

    async def aclose(self) -> None:
        await self._session.close()


async def _read_bounded(response: aiohttp.ClientResponse) -> bytearray:
    content = bytearray()
    while chunk := await response.content.readany():
        content += chunk
        _check_size(content)
    return content


def _check_size(content: bytes | bytearray) -> None:
    if len(content) > MAX_REPLY_BYTES:
        message = f"The reply is over {MAX_REPLY_BYTES >> 20} MB."
        raise ProviderError("rejected", message, may_be_billed=True)


def _authorities() -> ssl.SSLContext:
    """The system's and certifi's, since some Pythons find none, unless the user names others."""
    import certifi

    context = ssl.create_default_context()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        context.load_verify_locations(certifi.where())
    return context


def _proxy_for(scheme: str, host: str) -> str | None:
    """The environment's proxy. aiohttp's `trust_env` would read it, and `.netrc`, on each call."""
    return None if host in _LOOPBACK or proxy_bypass(host) else getproxies().get(scheme)
