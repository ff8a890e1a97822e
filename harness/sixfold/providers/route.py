"""Which way a model's requests travel, to which address, and with which key."""

import os
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from sixfold.core.errors import InputError
from sixfold.providers.call import ProviderError
from sixfold.providers.catalog import OLLAMA_PROVIDERS, listing_for, split_id
from sixfold.providers.model import ModelSpec

PLACEHOLDER_KEY = "sixfold-sends-no-key"
OPENAI_ADDRESS = "https://api.openai.com/v1"

Route = Literal["chat", "messages", "gemini", "litellm"]
"""The first three are direct: OpenAI's format, Anthropic's and Google's."""


class _Host(NamedTuple):
    address: str | None
    address_variables: tuple[str, ...]


# The hosts that are called directly. The variables are those that their SDKs and litellm read.
_HOSTS = {
    "anthropic": _Host("https://api.anthropic.com", ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL")),
    "azure": _Host(None, ("AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT")),
    "cerebras": _Host("https://api.cerebras.ai/v1", ("CEREBRAS_API_BASE",)),
    "deepinfra": _Host("https://api.deepinfra.com/v1/openai", ("DEEPINFRA_API_BASE",)),
    "deepseek": _Host("https://api.deepseek.com", ("DEEPSEEK_API_BASE",)),
    "gemini": _Host("https://generativelanguage.googleapis.com/v1beta", ("GEMINI_API_BASE",)),
    "hosted_vllm": _Host(None, ()),
    "mistral": _Host("https://api.mistral.ai/v1", ("MISTRAL_API_BASE",)),
    "openai": _Host(OPENAI_ADDRESS, ("OPENAI_BASE_URL", "OPENAI_API_BASE")),
    "openrouter": _Host("https://openrouter.ai/api/v1", ("OPENROUTER_API_BASE",)),
    "together_ai": _Host("https://api.together.ai/v1", ("TOGETHER_AI_API_BASE",)),
    "xai": _Host("https://api.x.ai/v1", ("XAI_API_BASE",)),
}
# The first name is the one to ask for. Other clouds are absent: their libraries find credentials.
_KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "azure": ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"),
    "cerebras": ("CEREBRAS_API_KEY",),
    "deepinfra": ("DEEPINFRA_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "groq": ("GROQ_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY", "OR_API_KEY"),
    "together_ai": ("TOGETHER_API_KEY", "TOGETHERAI_API_KEY", "TOGETHER_AI_API_KEY"),
    "xai": ("XAI_API_KEY",),
}
_SIGN_IN_THEMSELVES = ("vertex_ai", "sagemaker", "sagemaker_chat", "github_copilot", "chatgpt")
_AZURE_V1_VERSIONS = ("v1", "preview", "latest")
_PLAIN_GEMINI_PARAMETERS = ({}, *({"reasoning_effort": one} for one in ("low", "medium", "high")))


def route_of(spec: ModelSpec) -> Route:
    """The route that this model takes.

    Raises:
        InputError: The id names no provider, or its address is missing or unsafe.
    """
    provider, _ = split_id(spec.id)
    if spec.api_base:
        if provider in _SIGN_IN_THEMSELVES:
            raise InputError(
                f"{spec.id} signs in with this machine's {provider} credentials, which are not "
                "sent to an `api_base`. Remove the address or, for a gateway, write the id as "
                "openai/NAME."
            )
    elif provider is None and spec.route != "direct":
        raise InputError(
            f"The model id {spec.id!r} names no provider. Write it as PROVIDER/NAME, such as "
            "anthropic/claude-sonnet-5-5, or give your own server's address with --api-base."
        )
    elif spec.route == "direct" or provider == "hosted_vllm":
        raise InputError(f"{spec.id} needs its server's address: --api-base or `api_base`.")
    return default_or_chosen_route(spec)


def default_or_chosen_route(spec: ModelSpec) -> Route:
    """`route_of` for a model that is only being described, and may have no address here."""
    provider, _ = split_id(spec.id)
    if spec.route:
        return "chat" if spec.route == "direct" else "litellm"
    if provider == "anthropic":
        return "messages"
    if provider == "gemini":
        return "gemini" if _is_plain_gemini(spec) else "litellm"
    if provider is None or (provider == "openai" and spec.api_base):
        return "chat"
    if provider not in _HOSTS or needs_responses_api(spec) or _signs_in_to_azure(spec):
        return "litellm"
    return "chat"


def needs_responses_api(spec: ModelSpec) -> bool:
    """Whether litellm sends this model's calls to OpenAI's Responses API."""
    provider, name = split_id(spec.id)
    effort = spec.parameters.get("reasoning_effort")
    return provider in ("openai", "azure") and (
        listing_for(spec).get("mode") == "responses"
        or name.startswith("responses/")
        or effort == "max"
        or (isinstance(effort, dict) and "summary" in effort)
    )


def base_address(spec: ModelSpec) -> str | None:
    """Where requests go; `None` for the provider's own address, where only litellm knows it."""
    provider, _ = split_id(spec.id)
    address = spec.api_base
    if not address and (host := _HOSTS.get(provider or "")):
        variable = _first_set(host.address_variables)
        address = _address_in(variable) if variable else host.address
    if not address:
        return None
    # Users paste an address with or without the ending that each route adds.
    address = address.removesuffix("/chat/completions")
    if spec.route != "direct" and provider in ("anthropic", *OLLAMA_PROVIDERS):
        return address.removesuffix("/messages").removesuffix("/v1")
    return address


def azure_version(spec: ModelSpec) -> str | None:
    """The dated version of Azure's API that the user chose; `None` for its `v1`."""
    if spec.route == "direct" or (base_address(spec) or "").endswith("/openai/v1"):
        return None
    variable = _first_set(("AZURE_API_VERSION", "OPENAI_API_VERSION"))
    version = spec.parameters.get("api_version") or (variable and os.environ[variable])
    return None if not version or version in _AZURE_V1_VERSIONS else str(version)


def key_variable(spec: ModelSpec) -> str | None:
    """The variable that the key is read from, whether or not it is set.

    An address that the user gave never gets a key that the user did not name for it.
    """
    if spec.api_key_env or spec.api_base or _signs_in_to_azure(spec):
        return spec.api_key_env
    variables = _KEY_VARIABLES.get(split_id(spec.id)[0] or "", ())
    return _first_set(variables) or next(iter(variables), None)


def api_key(spec: ModelSpec) -> str | None:
    """The key to send; `None` leaves the provider's own library to find its credentials."""
    if (variable := key_variable(spec)) is None:
        return PLACEHOLDER_KEY if spec.api_base else None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ProviderError("fatal", f"{spec.id} needs a key: set the variable {variable}.")
    if not (key.isascii() and key.isprintable()):
        raise ProviderError("fatal", f"The variable {variable} holds more than a key.")
    return key


def _address_in(variable: str) -> str:
    try:
        return str(ModelSpec(id="-", api_base=os.environ[variable].strip()).api_base)
    except ValueError:  # The value is not repeated, in case it holds a password.
        raise InputError(
            f"The variable {variable} must hold an address such as https://example.com/v1, with no "
            "user, password or query."
        ) from None


def _is_plain_gemini(spec: ModelSpec) -> bool:
    """Gemma, older Geminis and other settings differ from model to model, as litellm knows."""
    is_plain = spec.parameters in _PLAIN_GEMINI_PARAMETERS and spec.takes_schema is not False
    return is_plain and bool(re.match(r"gemini-[3-9]", split_id(spec.id)[1]))


def _signs_in_to_azure(spec: ModelSpec) -> bool:
    """With no key, litellm looks for an Entra ID sign-in."""
    has_key = spec.api_key_env or spec.api_base or _first_set(_KEY_VARIABLES["azure"])
    return split_id(spec.id)[0] == "azure" and not has_key


def _first_set(variables: Iterable[str]) -> str | None:
    return next((name for name in variables if os.environ.get(name, "").strip()), None)
