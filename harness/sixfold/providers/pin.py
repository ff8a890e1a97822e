"""Pins: refusing ids that float, and checking which model really answered."""

import re

from sixfold.core.errors import InputError
from sixfold.providers.catalog import (
    OLLAMA_PROVIDERS,
    listed_ids,
    listing_of,
    makers_listing,
    split_id,
)
from sixfold.providers.family import families_of
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import default_or_chosen_route, needs_responses_api

_DATE = r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d{4})"
_LATEST = re.compile(r"(?<![a-z])latest(?![a-z])")
_GEMINI_TRIAL = re.compile(r"gemini-(.*-)?(preview|exp|experimental)(-|$)")
_OPENROUTER_CHOOSES = re.compile(r"openrouter/|(auto|free)(:|$)|~|@preset/")
_UNDATED_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:-(\d))?(?:-[a-z]+)?")
_FIRST_UNDATED_SNAPSHOT = (4, 6)
# Where a name is the maker's own. Elsewhere it belongs to whoever runs the server.
_MAKERS = (None, "openai", "anthropic", "gemini", "vertex_ai", "mistral", "xai", "deepseek")
# Aliases that the model list does not mark, each with what to use.
_ALIASES = {
    "gpt-5.6": "gpt-5.6-sol",
    "gemini-3.5-flash": "gemini-3.6-flash",
    "gemini-3.7-flash": "gemini-3.8-flash",
    "deepseek-chat": "deepseek-v4-pro",
    "deepseek-reasoner": "deepseek-v4-pro",
}


def check_pin(spec: ModelSpec) -> None:
    """Refuse an id that is known to float. One that no rule knows is accepted.

    Raises:
        InputError: The id floats. The message names the snapshots to choose from.
    """
    snapshots = _snapshots_if_floating(spec.id)
    if snapshots is None:
        return
    # A gateway may offer only the alias. It pins all the same if replies must name a snapshot.
    can_lock = spec.api_base is not None and is_verifiable(spec)
    if can_lock and spec.served and _snapshots_if_floating(spec.served) is None:
        return
    prefix = spec.id.removesuffix(split_id(spec.id)[1])
    choices = " or ".join(prefix + name for name in snapshots) or "an id with a fixed version"
    advice = " If the server has no other name for it, set `served` to the snapshot."
    raise InputError(
        f"{spec.id} is a floating alias: the model behind it can change, and a judge's record "
        f"with it. Use {choices}.{advice if can_lock else ''}"
    )


def _snapshots_if_floating(model_id: str) -> list[str] | None:
    provider, name = split_id(model_id)
    if target := (listing_of(model_id) or makers_listing(name)).get("alias_of"):
        target = split_id(target)[1]
        return _snapshots_if_floating(f"{provider}/{target}") or [target]
    if _LATEST.search(name):
        return _dated(provider, name.replace("-latest", ""))
    if provider in OLLAMA_PROVIDERS and ":" not in name:  # Ollama reads no tag as `latest`.
        return [f"{name}:TAG"]
    if provider == "openrouter" and _OPENROUTER_CHOOSES.match(name):
        return []
    if provider not in _MAKERS:
        return None
    if name in _ALIASES:
        return [_ALIASES[name]]
    if _GEMINI_TRIAL.match(name):
        stable = re.sub(r"-(preview|exp).*", "", name)
        is_usable = name != stable and stable not in _ALIASES and makers_listing(stable)
        return [stable] if is_usable else []
    if claude := _UNDATED_CLAUDE.fullmatch(name):
        is_snapshot = (int(claude[1]), int(claude[2] or 0)) >= _FIRST_UNDATED_SNAPSHOT
        return None if is_snapshot else _dated(provider, name)
    return _dated(provider, name) or None


def _dated(provider: str | None, name: str) -> list[str]:
    """The listed snapshots of an undated name, newest first."""
    keys = listed_ids(f"{provider}/{name}") or listed_ids(name)
    names = {key.removeprefix(f"{provider}/") for key in keys}
    return sorted((n for n in names if re.fullmatch(re.escape(name) + _DATE, n)), reverse=True)


def served_mismatch(spec: ModelSpec, served: str) -> str | None:
    """Why a reply from the model `served` cannot count for this judge, or `None` if it can."""
    if spec.served is not None:
        if served == spec.served:
            return None
        return f"{spec.id} is pinned to {spec.served!r}, but {served!r} answered."
    if _is_another_model(spec.id, served):
        return (
            f"{spec.id} was asked, but another model, {served!r}, answered. "
            "If that is intended, set `served` in the judge's model.yaml."
        )
    return None


def _is_another_model(asked_id: str, served_id: str) -> bool:
    asked_families, served_families = families_of(asked_id), families_of(served_id)
    if asked_families and served_families and asked_families.isdisjoint(served_families):
        return True
    asked, served = (name.rpartition("/")[2].lower() for name in (asked_id, served_id))
    asked_stem, served_stem = (re.sub(f"{_DATE}$", "", name) for name in (asked, served))
    if not (_is_listed(asked, asked_stem) and _is_listed(served, served_stem)):
        return False
    both_dated = asked != asked_stem and served != served_stem
    if asked_stem.replace(".", "-") != served_stem.replace(".", "-"):
        return True
    return both_dated and re.sub(r"\W", "", asked) != re.sub(r"\W", "", served)


def _is_listed(*names: str) -> bool:
    # Gateways write Claude's versions with a dot, and Anthropic with a dash.
    return any(makers_listing(name) or makers_listing(name.replace(".", "-")) for name in names)


def is_verifiable(spec: ModelSpec) -> bool:
    """Whether replies name the model that answered. Some routes only repeat the request."""
    provider, name = split_id(spec.id)
    if provider == "litellm_proxy":
        return False
    if default_or_chosen_route(spec) != "litellm":
        return True
    if provider in ("bedrock", *OLLAMA_PROVIDERS) or (provider == "vertex_ai" and "claude" in name):
        return False
    return not needs_responses_api(spec)
