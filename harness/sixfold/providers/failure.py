"""What a failed call means: retry it, give up on this request, or stop the run."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import msgspec

from sixfold.providers.call import ErrorKind, ProviderError
from sixfold.providers.route import PLACEHOLDER_KEY
from sixfold.providers.scrub import Scrubber

_MAX_EXAMINED = 20_000
_MAX_MESSAGE = 500

_SPENT = re.compile(
    r"insufficient_quota|billing_hard_limit|billing_not_active|credit balance is too low"
    r"|reached your specified (\w+ )?api usage limits|enforced_spend_limit_reached"
    r"|budget_exceeded|budget has been exceeded|(budget|key) limit exceeded|requestsperday",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|string_above_max_length|request_too_large"  # OpenAI, Anthropic
    r"|maximum context length|maximum model length|model's context length"  # vLLM, SGLang
    r"|exceed_context_size|exceeds the available context size"  # llama.cpp
    r"|(prompt|input) is too long|exceeds? (the )?context (limit|window)"  # Claude, Bedrock
    r"|input token count.{0,40}exceeds|input tokens exceed"  # Gemini, OpenAI
    r"|(input length exceeds|prompt is longer than) the context length"  # Ollama
    r"|contextwindowexceeded",  # litellm, and its proxy
    re.IGNORECASE,
)
_REFUSED = re.compile(
    r"content_?policy_?violation|content_filter|content management policy|invalid_prompt"
    r"|\b(cyber|bio)_policy\b"  # OpenAI
    r"|blocked by content filtering policy"  # Anthropic
    r"|requires moderation|flagged_input",  # OpenRouter
    re.IGNORECASE,
)
_BAD_SETUP = re.compile(
    r"unsupported_?(param|value)|unknown_parameter|unrecognized request argument"
    r"|response_format type is unavailable"
    r"|extra inputs are not permitted|is deprecated for this model|is not supported on this model"
    r"|model_not_found|invalid model|api_key_invalid|api key not valid|incorrect api key"
    r"|no module named|missing boto3|defaultcredentialserror|unable to locate credentials",
    re.IGNORECASE,
)
_ADVICE = {
    401: "Check the key.",
    402: "The account's credit is spent.",
    407: "Check the user and password in the proxy's address.",
    404: "Check the model id, and the address (it usually ends in /v1).",
}
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")


def failure(
    status: int, text: str, headers: Mapping[str, str] | None = None, *, key: str | None
) -> ProviderError:
    """Classify an error reply by its status and text, and keep its message without any key."""
    text = text[:_MAX_EXAMINED]
    kind, advice = _classify(status, text)
    if status == 401 and key == PLACEHOLDER_KEY:
        advice = "No key was sent: name its variable with --api-key-env or `api_key_env`."
    message = f"HTTP {status}: {describe(_own_words(text), key).rstrip('.')}. {advice}".strip()
    return ProviderError(kind, message, _retry_after(headers or {}, text), status=status)


def unreadable(text: str, key: str | None) -> ProviderError:
    """A successful response that holds no completion. Gateways report upstream errors so."""
    text = text[:_MAX_EXAMINED]
    kind, _ = _classify(HTTPStatus.BAD_GATEWAY, text)
    if kind == "transient" and _REFUSED.search(_own_words(text)):
        kind = "refusal"
    message = f"The reply cannot be read: {describe(_own_words(text), key)}"
    return ProviderError(kind, message, may_be_billed=True)


def timed_out(seconds: float) -> ProviderError:
    message = (
        f"The call timed out after {seconds:g} s. Waiting in the server's own queue counts: lower "
        "--concurrency, or raise `limits.timeout_seconds` in the judge's model.yaml."
    )
    return ProviderError("timeout", message, may_be_billed=True)


def _classify(status: int, text: str) -> tuple[ErrorKind, str]:
    if 300 <= status < 400:
        return "fatal", "Redirects are not followed: give the final address as `api_base`."
    # First, since such an error may quote the transcript, and that may say anything.
    if status in (400, 403) and _REFUSED.search(text):
        return "refusal", ""
    if status == 402 and "in_flight_budget_exhausted" in text:  # OpenRouter, with credit left.
        return "rate_limit", ""
    if status in _ADVICE:
        return "fatal", _ADVICE[status]
    if _SPENT.search(text):
        return "fatal", "The account's quota is spent."
    if status == 403:  # A firewall or guardrail may object to this one transcript.
        return "rejected", "Check that the key may use this model."
    if status == 429 and "Request too large" in text:
        # Waiting cannot help. Nor may windows: the cache would keep their verdict as the model's
        # view of the whole, after the account's limit has been raised.
        return "rejected", (
            "To judge such transcripts in windows, set `context_tokens` in the judge's model.yaml "
            "below the account's limit."
        )
    if status == 429:
        return "rate_limit", ""
    if status == 413 or _TOO_LONG.search(text):
        return "too_long", ""
    if status in (405, 410, 501) or _BAD_SETUP.search(text):
        return "fatal", "Check the model's id, key and `parameters`."
    if status in (408, 409, 425) or status >= 500:
        return "transient", ""
    if _REFUSED.search(text):
        return "refusal", ""
    return "rejected", ""


def _own_words(text: str) -> str:
    """The message inside a JSON error, else the whole text."""
    try:
        error = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return text
    for field in ("error", "detail", "message"):
        if isinstance(error, dict):
            error = error.get(field) or error
    return error if isinstance(error, str) else text


def describe(text: str, key: str | None) -> str:
    """A provider's words as one short printable line that holds no key."""
    text = Scrubber(key).message(text[: 2 * _MAX_EXAMINED])
    line = "".join(filter(str.isprintable, " ".join(text.split())[: _MAX_MESSAGE + 1]))
    return line if len(line) <= _MAX_MESSAGE else f"{line[:_MAX_MESSAGE]}..."


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    """The seconds to wait, from either header or, for Gemini, the body."""
    said = {name.lower(): value for name, value in headers.items()}
    in_body = _RETRY_DELAY.search(text)
    try:
        if "retry-after-ms" in said:
            seconds = float(said["retry-after-ms"]) / 1000
        elif (value := said.get("retry-after", in_body[1] if in_body else "")).endswith("GMT"):
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        else:
            seconds = float(value)
    except ValueError:
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None
