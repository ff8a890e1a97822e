"""The families that a model descends from, read from its name, and whose work is its own."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib.resources import files
from types import MappingProxyType
from typing import Any, NamedTuple, Self

Families = Callable[[str], frozenset[str]]
"""Gives the families of a model or author; none when they are unknown."""

# Routes that are named after one family, yet serve others' models too.
_ROUTE = re.compile(r"(^|/)(gemini|mistral|codestral|deepseek|minimax|chatgpt|meta_llama|reka)/")
_QWEN_ROUTE = re.compile(r"^qwen(cloud|_ai_platform)/")
_FINE_TUNE = re.compile(r"(?:^|/)ft:([^:]+)")


class Lineage(NamedTuple):
    """The models behind a judge or some work. Two are kin, strangers, or not known to be either."""

    names: frozenset[str]
    """Every author and model named, sub-agents included, without its route."""
    families: frozenset[str]
    """Those of the names that have one."""
    is_known: bool
    """Whether the main model's family is among them."""

    @classmethod
    def of_judge(cls, model: str, families: Iterable[str]) -> Self:
        own = frozenset(families)
        return cls(_bare_names([model]), own, bool(own))

    @classmethod
    def of_work(cls, author: str | None, models: Sequence[str], families: Families) -> Self:
        """Of one attempt, whose first model is its main one."""
        names = [name for name in (author, *models) if name]
        is_known = any(families(name) for name in (author, *models[:1]) if name)
        return cls(_bare_names(names), frozenset().union(*map(families, names)), is_known)

    @classmethod
    def joined(cls, parts: Collection["Lineage"]) -> Self:
        """Of several together, which are only as well known as the least known."""
        return cls(
            frozenset().union(*(part.names for part in parts)),
            frozenset().union(*(part.families for part in parts)),
            bool(parts) and all(part.is_known for part in parts),
        )

    @property
    def known_families(self) -> list[str]:
        """The families as they are shown: none, if the list could lack the main one."""
        return sorted(self.families) if self.is_known else []

    def shares_model(self, other: "Lineage") -> bool:
        return not self.names.isdisjoint(other.names)

    def is_kin(self, other: "Lineage") -> bool:
        return self.shares_model(other) or not self.families.isdisjoint(other.families)

    def is_stranger(self, other: "Lineage") -> bool:
        """An unknown family never counts as a different one."""
        return self.is_known and other.is_known and not self.is_kin(other)


def families_of(
    model_id: str, extra: Mapping[str, Sequence[str]] = MappingProxyType({})
) -> frozenset[str]:
    """Every lineage of a model. Empty means unknown, which must never count as different.

    Args:
        model_id: An id with any route, cloud or gateway prefix, or a bare name such as `gpt4`.
        extra: The user's families by name or glob. They add to what the name itself tells.
    """
    name = model_id.strip().lower()
    declared = (
        canonical_family(family)
        for pattern, families in extra.items()
        if any(_is_named(part, pattern.lower()) for part in (name, name.rpartition("/")[2]))
        for family in families
    )
    return _from_name(name).union(*declared)


def canonical_family(family: str) -> frozenset[str]:
    """A family as a user wrote it, in the rules' words: `Claude` and `anthropic` are one."""
    name = family.strip().lower()
    return _from_name(name) or frozenset((name,))


def _bare_names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.rpartition("/")[2].casefold() for name in names)


def _is_named(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


@lru_cache(maxsize=4096)
def _from_name(name: str) -> frozenset[str]:
    whole_names = _rules()["whole_names"]
    if name in whole_names or name in _rules()["models"]:
        return frozenset((whole_names.get(name, name),))
    if fine_tune := _FINE_TUNE.search(name):
        name = fine_tune[1]  # What follows the base model is the owner's own label.
    words = re.sub(r"[^a-z0-9]+", "-", _ROUTE.sub("/", _QWEN_ROUTE.sub("", name)))
    bases = _matching("models", words)
    return bases and bases | _matching("tuners", words)


def _matching(table: str, name: str) -> frozenset[str]:
    return frozenset(
        family
        for family, words in _rules()[table].items()
        if re.search(rf"(?<![a-z0-9])({'|'.join(words)})(?![a-z])", name)
    )


@cache
def _rules() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "families.toml").read_text("utf-8"))
