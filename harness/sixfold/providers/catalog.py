"""Prices, context sizes and retirement dates, from the model list that litellm ships.

The list is read as a file, since importing litellm takes seconds. Unknown is `None`, never zero.
"""

import re
from datetime import date
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from sixfold.core.transcript import Usage
from sixfold.providers.model import ModelSpec, Price

BATCH_SHARE = 0.5
OLLAMA_PROVIDERS = ("ollama", "ollama_chat")
_OLLAMA_CONTEXT_TOKENS = 16_384
"""Ollama's own default may be 4,096, so a window is always chosen and asked for."""

_PER_MILLION = 1e6
_PRICE_FIELDS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
_LONG_PROMPT_FIELD = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
# The list names the first four makers' models with no prefix, and the others' with one.
_UNPREFIXED = ("openai", "anthropic", "bedrock", "vertex_ai")
_PREFIXED = ("gemini", "xai", "mistral", "deepseek", "moonshot", "zai", "minimax", "dashscope")


def _bundled(name: str) -> bytes:
    package = find_spec("litellm")
    assert package and package.origin, "litellm is a dependency"
    return Path(package.origin).with_name(name).read_bytes()


@cache
def _rows() -> dict[str, msgspec.Raw]:
    listing = _bundled("model_prices_and_context_window_backup.json")
    return msgspec.json.decode(listing, type=dict[str, msgspec.Raw])


class _ProviderList(msgspec.Struct):
    providers: dict[str, msgspec.Raw]


@cache
def _providers() -> frozenset[str]:
    listing = _bundled("provider_endpoints_support_backup.json")
    return frozenset(msgspec.json.decode(listing, type=_ProviderList).providers)


def _row(key: str) -> dict[str, Any]:
    raw = _rows().get(key)
    return msgspec.json.decode(raw, type=dict[str, Any]) if raw else {}


def _maker(row: dict[str, Any]) -> str:
    if "alias_of" in row:
        row = _row(row["alias_of"])
    return re.sub(r"-.*|_converse", "", row.get("litellm_provider", ""))


@cache
def split_id(model_id: str) -> tuple[str | None, str]:
    """The provider that an id names or implies, and the model's name there."""
    prefix, slash, name = model_id.partition("/")
    if slash and prefix in _providers():
        return prefix, name
    maker = _maker(_row(_without_fine_tune(model_id)))
    return maker if maker in _providers() else None, model_id


def _without_fine_tune(name: str) -> str:
    """OpenAI prices `ft:base:owner::id` as `ft:base`."""
    return ":".join(name.split(":")[:2]) if name.startswith("ft:") else name


@cache
def listing_of(model_id: str) -> dict[str, Any]:
    """The list's entry for this model at this provider; empty if there is none."""
    provider, name = split_id(model_id)
    if row := _row(model_id):
        return row
    row = _row(_without_fine_tune(name.removeprefix("converse/")))
    return row if provider in _UNPREFIXED and _maker(row) == provider else {}


@cache
def makers_listing(name: str) -> dict[str, Any]:
    """The entry for a bare model name at the company that made it; empty if there is none."""
    for provider in (*_UNPREFIXED[:2], *_PREFIXED):
        if row := listing_of(f"{provider}/{name}"):
            return row
    return {}


@cache
def listed_ids(prefix: str) -> tuple[str, ...]:
    return tuple(key for key in _rows() if key.startswith(prefix))


def model_behind(spec: ModelSpec) -> str:
    """The model's name. An Azure deployment or a Bedrock profile hides it behind one of its own."""
    provider, name = split_id(spec.id)
    if provider not in ("azure", "bedrock"):
        return name
    behind = spec.parameters.get("base_model") or spec.served or name
    return str(behind).removeprefix(f"{provider}/")


def listing_for(spec: ModelSpec) -> dict[str, Any]:
    """A judge's entry: that of the model behind its id."""
    provider, _ = split_id(spec.id)
    if provider not in ("azure", "bedrock"):
        return listing_of(spec.id)
    behind = model_behind(spec)
    # The list often lacks the dated id that Azure reports.
    names = (behind, re.sub(r"-\d{4}-\d\d-\d\d$", "", behind))
    return next(filter(None, (listing_of(f"{provider}/{each}") for each in names)), {})


def price_of(spec: ModelSpec) -> Price | None:
    """What this judge's calls cost: its own `price`, else the list's."""
    return spec.price or _listed_price(listing_for(spec))


@cache
def price_of_model(model_id: str) -> Price | None:
    """The list price of a model as a transcript names it, with or without a provider.

    It leaves out the prices of long prompts: a transcript's usage is the sum of many calls.
    """
    provider, name = split_id(model_id)
    price = _listed_price(listing_of(model_id))
    if price is None and provider in (None, "litellm_proxy", "openrouter"):
        price = _listed_price(makers_listing(name.rpartition("/")[2]))
    return price and price.model_copy(update={"above": {}})


def _listed_price(row: dict[str, Any]) -> Price | None:
    if tiers := row.get("tiered_pricing"):
        base = _rates(tiers[0])
        above = {int(tier["range"][0]): _rates(tier) for tier in tiers[1:] if "range" in tier}
    else:
        base = _rates(row)
        long_prompts = filter(None, map(_LONG_PROMPT_FIELD.fullmatch, row))
        above = {int(match[2]) * 1000: _rates(row, match[1]) for match in long_prompts}
    # The list also writes zero where it does not know.
    if not base.get("input") or "output" not in base:
        return None
    dearer = {tokens: base | rates for tokens, rates in above.items()}
    return Price.model_validate({**base, "above": dearer})


def _rates(row: dict[str, Any], suffix: str = "") -> dict[str, float]:
    return {
        name: round(row[field + suffix] * _PER_MILLION, 9)
        for name, field in _PRICE_FIELDS.items()
        if row.get(field + suffix) is not None
    }


def batch_price(price: Price) -> Price:
    """What the same calls cost through OpenAI's or Anthropic's batch API."""
    rates = {name: getattr(price, name) for name in _PRICE_FIELDS}
    halved = {name: rate and rate * BATCH_SHARE for name, rate in rates.items()}
    above = {tokens: batch_price(dearer) for tokens, dearer in price.above.items()}
    return Price(**halved, above=above)


def cost_of(usage: Usage, price: Price) -> float | None:
    """US dollars, or `None` if a count is missing."""
    prompt, output = usage.input_tokens, usage.output_tokens
    if prompt is None or output is None:
        return None
    if price.above:
        passed = max((tokens for tokens in price.above if prompt > tokens), default=0)
        price = price.above.get(passed, price)
    read, written = usage.cache_read_tokens, usage.cache_write_tokens
    return (
        max(prompt - read - written, 0) * price.input
        + read * (price.input if price.cache_read is None else price.cache_read)
        + written * (price.cache_write or price.input)
        + output * price.output
    ) / _PER_MILLION


def context_tokens(spec: ModelSpec) -> int | None:
    """The size of the model's context window."""
    if spec.context_tokens:
        return spec.context_tokens
    listed: int | None = listing_for(spec).get("max_input_tokens")
    if split_id(spec.id)[0] in OLLAMA_PROVIDERS:
        return min(listed or _OLLAMA_CONTEXT_TOKENS, _OLLAMA_CONTEXT_TOKENS)
    return listed


def retirement_date(spec: ModelSpec) -> date | None:
    """The day on which the provider withdraws the model."""
    day = listing_for(spec).get("deprecation_date")
    return date.fromisoformat(day) if day else None
