"""The litellm route, for the providers that are not called directly. Only this imports litellm.

litellm translates requests and replies. Wherever it accepts an HTTP client, the bytes travel over
our own `Connection`: litellm's would follow redirects with the key, and reconnect uncounted.
"""

import asyncio
import logging
import os
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import httpx
import msgspec
from yarl import URL

from sixfold.core.environment import environment
from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.providers.catalog import OLLAMA_PROVIDERS, context_tokens, listing_for, split_id
from sixfold.providers.chat import ChatFormat, Completion
from sixfold.providers.connection import JSON_CONTENT, Connection
from sixfold.providers.failure import describe, failure, timed_out, unreadable
from sixfold.providers.messages import has_bearer_token
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import is_verifiable
from sixfold.providers.route import api_key, azure_version, base_address

# Without these, importing litellm loads `.env` and fetches lists that can change during a run.
_OFFLINE = {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
}
_VERTEX_REGION_VARIABLES = ("VERTEXAI_LOCATION", "VERTEX_LOCATION")
_A_RECENT_CLAUDE = "us.anthropic.claude-sonnet-5-5"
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
        self._provider = provider = split_id(spec.id)[0] or "openai"
        self._format = ChatFormat(spec)
        self._key = api_key(spec)
        self._verifiable = is_verifiable(spec)
        self._seconds = spec.limits.timeout_seconds
        self._options = _options(spec, provider, self._key)
        self._litellm = _litellm()
        self._connection = Connection(self._key, self._seconds)
        self._options["client"] = self._http_client()

    def _http_client(self) -> Any:
        from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler
        from openai import AsyncOpenAI

        provider, options = self._provider, self._options
        http: Any = httpx.AsyncClient(transport=_Transport(self._connection), trust_env=False)
        if provider in _HANDLER_PROVIDERS:
            return AsyncHTTPHandler(client=http)
        if provider != "openai" and provider not in self._litellm.openai_compatible_providers:
            return None
        _, _, found_key, found_address = self._litellm.get_llm_provider(
            options["model"], api_base=options["api_base"], api_key=self._key
        )
        address, key = options["api_base"] or found_address, self._key or found_key
        if not (address and key):
            return None
        return AsyncOpenAI(base_url=address, api_key=key, http_client=http, max_retries=0)

    async def complete(self, request: Request) -> Reply:
        response = await self._call(request)
        try:
            reply = msgspec.convert(response, Completion, from_attributes=True).reply()
        except msgspec.ValidationError as error:
            raise unreadable(str(error), self._key) from None
        served = reply.served if self._verifiable else None
        # Through OpenAI's library, litellm puts another provider's name before the served id.
        if served and self._provider not in (*_HANDLER_PROVIDERS, "openai"):
            served = served.removeprefix(f"{self._provider}/")
        return msgspec.structs.replace(reply, served=served)

    async def _call(self, request: Request) -> Any:
        token = _EXCHANGE.set(exchange := _WireRecord())
        arguments = self._format.without_parameters(request) | self._options
        try:
            async with asyncio.timeout(self._seconds):
                return await self._litellm.acompletion(**arguments)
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


def _options(spec: ModelSpec, provider: str, key: str | None) -> dict[str, Any]:
    """What litellm is given beside the prompt, with the defaults that it gets wrong put right."""
    name, address, options = split_id(spec.id)[1], base_address(spec), dict(spec.parameters)
    if provider in OLLAMA_PROVIDERS:
        provider = "ollama_chat"  # The other endpoint loses a thinking model's JSON.
        options["num_ctx"] = context_tokens(spec)
        # Or Ollama drops half of a prompt that does not fit, and says nothing.
        options["extra_body"] = {**options.get("extra_body", {}), "truncate": False, "shift": False}
    elif provider == "azure":
        options["api_version"] = azure_version(spec) or "v1"
        address = address and address.removesuffix("/openai/v1")
        if spec.served:
            options.setdefault("base_model", f"azure/{spec.served}")
    elif provider == "vertex_ai":
        if not (find_spec("google") and find_spec("google.auth")):
            advice = 'pip install "sixfold[vertex]"'
            raise ProviderError("fatal", f"{spec.id} needs Google's sign-in library: {advice}.")
        # litellm's default, us-central1, lacks recent Gemini models.
        if "gemini" in name and not any(map(os.environ.get, _VERTEX_REGION_VARIABLES)):
            options.setdefault("vertex_location", "global")
    if provider == "bedrock" and "/" not in name and "claude" in name and not listing_for(spec):
        # litellm would offer an unlisted Claude an unforced tool in place of the schema.
        options.setdefault("model_id", name)  # What is called. The name only picks the format.
        name = _A_RECENT_CLAUDE
    return options | {
        "model": f"{provider}/{name}",
        "api_base": address,
        # litellm reads such a token itself, and would send it as a key if it were handed over.
        "api_key": None if has_bearer_token(spec) else key,
        "timeout": spec.limits.timeout_seconds,
        "max_retries": 0,
        # Cheaper, and a host program's litellm loggers are not handed the transcripts.
        "no-log": True,
    }
