"""The litellm route, for hosted providers. No other module imports litellm.

litellm translates requests and replies. Wherever it accepts an HTTP client, the bytes travel over
our own `Connection`: litellm's would follow redirects with the key, and reconnect uncounted.
"""

import asyncio
import logging
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx
import msgspec
from yarl import URL

from sixfold.core.environment import environment
from sixfold.providers import SKIP_OPENAI_LIBRARY
from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.providers.catalog import OLLAMA_PROVIDERS, context_tokens, split_id
from sixfold.providers.chat import ChatFormat, Completion
from sixfold.providers.connection import JSON_CONTENT, Connection
from sixfold.providers.failure import describe, failure, timed_out, unreadable
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import is_verifiable
from sixfold.providers.route import api_key, base_address

# Without these, importing litellm loads `.env` and fetches lists that can change during a run.
_OFFLINE = {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
}
# The providers that litellm always calls with its own HTTP handler, and not with OpenAI's library.
_HANDLER_PROVIDERS = (
    *OLLAMA_PROVIDERS,
    "anthropic",
    "azure_ai",
    "bedrock",
    "deepseek",
    "fireworks_ai",
    "gemini",
    "groq",
    "hosted_vllm",
    "mistral",
    "openrouter",
    "together_ai",
    "vertex_ai",
    "xai",
)


@cache
def _litellm() -> Any:
    with environment(_OFFLINE):
        import litellm
        from litellm.anthropic_beta_headers_manager import get_unsupported_headers

        get_unsupported_headers("anthropic")  # Or the first call would download that list.
    # No argument of a call stops these two: a download, and advice printed among our results.
    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    # Its log of our calls may hold a key. That of the host program's own calls is left as it is.
    logging.getLogger("LiteLLM").addFilter(lambda _: _EXCHANGE.get(None) is None)
    return litellm


@dataclass
class _WireRecord:
    """What passed over the wire for one call, which litellm's exceptions only paraphrase."""

    hold: bool = False
    request: httpx.Request | None = None
    content: bytes | None = None
    error: ProviderError | None = None


_EXCHANGE: ContextVar[_WireRecord] = ContextVar("exchange")


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        exchange = _EXCHANGE.get()
        # After some errors litellm edits the request and sends it again.
        if exchange.error:
            raise exchange.error
        exchange.request = request
        if exchange.hold:
            raise ProviderError("rejected", "The request was held back.")
        headers = {
            name: value for name, value in request.headers.items() if name != "accept-encoding"
        }
        url = URL(str(request.url), encoded=True)
        try:
            content = await self._connection.fetch(
                request.method, url, headers, await request.aread()
            )
        except ProviderError as error:
            exchange.error = error
            raise
        exchange.content = bytes(content)
        return httpx.Response(200, headers=JSON_CONTENT, content=exchange.content)


class HostedClient:
    """Sends each request once through `litellm.acompletion`."""

    def __init__(self, spec: ModelSpec) -> None:
        provider, name = split_id(spec.id)
        provider = provider or "openai"
        self._format = ChatFormat(spec)
        self._key = api_key(spec)
        self._verifiable = is_verifiable(spec)
        self._seconds = spec.limits.timeout_seconds
        self._litellm = _litellm()
        self._connection = Connection(self._key, self._seconds, ssl=httpx.create_ssl_context())
        self._added_prefix = ""
        self._options: dict[str, Any] = {
            "model": f"{provider}/{name}",
            "api_base": base_address(spec),
            "api_key": self._key,
            "timeout": self._seconds,
            "max_retries": 0,
            # Cheaper, and a host program's litellm loggers are not handed the transcripts.
            "no-log": True,
            "client": self._http_client(provider, spec),
        }
        if provider in OLLAMA_PROVIDERS:
            self._options["num_ctx"] = context_tokens(spec)

    def _http_client(self, provider: str, spec: ModelSpec) -> Any:
        from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler
        from openai import AsyncAzureOpenAI, AsyncOpenAI

        http: Any = httpx.AsyncClient(transport=_Transport(self._connection), trust_env=False)
        address = base_address(spec)
        if provider in _HANDLER_PROVIDERS:
            return AsyncHTTPHandler(client=http)
        if provider == "azure" and address:
            version = spec.parameters.get("api_version", self._litellm.AZURE_DEFAULT_API_VERSION)
            return AsyncAzureOpenAI(
                azure_endpoint=address,
                api_key=self._key,
                api_version=version,
                http_client=http,
                max_retries=0,
            )
        if provider != "openai" and provider not in self._litellm.openai_compatible_providers:
            return None
        if self._litellm.get_secret_bool(SKIP_OPENAI_LIBRARY):
            return AsyncHTTPHandler(client=http)
        # Only on this path does litellm put the provider before the served id.
        self._added_prefix = "" if provider == "openai" else f"{provider}/"
        _, _, found_key, found_address = self._litellm.get_llm_provider(
            f"{provider}/{split_id(spec.id)[1]}", api_base=address, api_key=self._key
        )
        address, key = address or found_address, self._key or found_key
        if not (address and key):
            return None
        return AsyncOpenAI(base_url=address, api_key=key, http_client=http, max_retries=0)

    async def complete(self, request: Request) -> Reply:
        response = await self._call(request, _WireRecord())
        try:
            completion = msgspec.convert(response, Completion, from_attributes=True)
        except msgspec.ValidationError as error:
            raise unreadable(str(error), self._key) from None
        completion.model = completion.model and completion.model.removeprefix(self._added_prefix)
        return completion.reply(verifiable=self._verifiable)

    async def translate(self, request: Request) -> httpx.Request:
        """The HTTP request that `complete` would send, unsent."""
        exchange = _WireRecord(hold=True)
        try:
            await self._call(request, exchange)
        except ProviderError:
            if exchange.request is None:
                raise
        assert exchange.request
        return exchange.request

    async def _call(self, request: Request, exchange: _WireRecord) -> Any:
        token = _EXCHANGE.set(exchange)
        try:
            async with asyncio.timeout(self._seconds):
                return await self._litellm.acompletion(**self._format.body(request) | self._options)
        except Exception as error:
            raise self._explain(error, exchange) from None
        finally:
            _EXCHANGE.reset(token)

    def _explain(self, error: Exception, exchange: _WireRecord) -> ProviderError:
        if exchange.error:
            return exchange.error
        if exchange.content is not None:
            return unreadable(exchange.content.decode(errors="replace"), self._key)
        if isinstance(error, TimeoutError | self._litellm.Timeout):
            return timed_out(self._seconds)
        # litellm's advice, after the first sentence, is to drop the parameter unrecorded.
        if isinstance(error, self._litellm.UnsupportedParamsError):
            reason = describe(str(error).partition("To drop")[0], self._key)
            return ProviderError("fatal", f"{reason} Change the judge's `parameters`.")
        status = getattr(error, "status_code", None)
        if not isinstance(status, int):
            return ProviderError("fatal", describe(str(error), self._key))
        text = f"{error} {getattr(error, 'body', None) or ''}"
        headers = getattr(error, "litellm_response_headers", None)
        explained = failure(status, text, headers, key=self._key)
        # litellm gives a lost connection the status of a server's error.
        explained.may_be_billed = explained.kind == "transient" and not headers
        return explained

    async def aclose(self) -> None:
        await self._connection.aclose()
