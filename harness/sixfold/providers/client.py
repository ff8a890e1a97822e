"""Opening the route to a model."""

from typing import TYPE_CHECKING

from sixfold.core.errors import InputError
from sixfold.providers.call import Client
from sixfold.providers.catalog import split_id
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import is_verifiable
from sixfold.providers.route import route_of

if TYPE_CHECKING:
    from sixfold.providers.batch import BatchApi


def open_client(spec: ModelSpec) -> Client:
    """Open a client inside the running loop. Each route's library is imported only for its use.

    Raises:
        InputError: The id names no provider, or a server has no address.
        ProviderError: A key is missing. It is `fatal`, and names the variable.
    """
    if route_of(spec) != "litellm":
        from sixfold.providers.direct import DirectClient

        return DirectClient(spec)

    from sixfold.providers.hosted import HostedClient

    return HostedClient(spec)


def open_batch_api(spec: ModelSpec) -> "BatchApi":
    """Open a model's batch API inside the running loop. It fails as `open_client` does."""
    check_batch_support(spec)
    if split_id(spec.id)[0] == "anthropic":
        from sixfold.providers.batch_anthropic import AnthropicBatches

        return AnthropicBatches(spec)

    from sixfold.providers.batch_openai import OpenAIBatches

    return OpenAIBatches(spec)


def check_batch_support(spec: ModelSpec) -> None:
    route, provider = route_of(spec), split_id(spec.id)[0]
    speaks_openai = provider in (None, "openai") and is_verifiable(spec)
    if not (speaks_openai or (provider == "anthropic" and route != "chat")):
        raise InputError(
            f"--batch works with OpenAI's chat models and Anthropic's models, not with {spec.id}. "
            "Grade that judge's dimensions without it."
        )
