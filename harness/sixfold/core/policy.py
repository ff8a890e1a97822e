"""Standing for the rules that an item was held to, without keeping their text."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import nsmallest
from itertools import chain, pairwise
from zlib import crc32

from sixfold.core.hashing import digest
from sixfold.core.transcript import Rule, Transcript

_PROSE = "prose-"
_SKETCH_SIZE = 16
_DIGITS = 4
# Scripts written without spaces are taken a character at a time.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d]+")


def policy_hash(prose: str, rules: Sequence[Rule]) -> str:
    """Stands for a policy file, whatever its spacing or the order of its rules."""
    if prose:
        return _PROSE + digest(prose.split())[:10]
    return digest(sorted(map(digest, rules)))[:10] if rules else ""


def is_prose(policy: str) -> bool:
    """Of a `policy_hash`. Every model is shown prose; a list of rules only goes where asked for."""
    return policy.startswith(_PROSE)


def sketch_policy(transcript: Transcript) -> str:
    """A sample of the wording of its system messages, policy and rules (Broder's MinHash)."""
    system = (s.text for s in transcript.steps if s.role == "system" and s.subagent is None)
    return _sketch((*system, transcript.policy, *(rule.text for rule in transcript.rules)))


def most_alike(sketch: str, known: Iterable[str]) -> str | None:
    """The first known sketch that shares half its wording: a new date or name is no new policy."""
    own = _samples(sketch)
    for other in known:
        theirs = _samples(other)
        if 2 * len(own & theirs) >= max(len(own), len(theirs)):
            return other
    return None


@lru_cache(maxsize=64)
def _sketch(texts: tuple[str, ...]) -> str:
    lines = chain.from_iterable(text.splitlines() for text in texts)
    smallest = nsmallest(_SKETCH_SIZE, set(chain.from_iterable(map(_word_pairs, lines))))
    return "".join(f"{value:08x}"[-_DIGITS:] for value in smallest)


@lru_cache(maxsize=4096)
def _word_pairs(line: str) -> tuple[int, ...]:
    """Kept by line, as prompts made from one template differ in only a few."""
    pairs = pairwise(["", *_WORD.findall(line.casefold())])
    return tuple(nsmallest(_SKETCH_SIZE, {crc32(" ".join(pair).encode()) for pair in pairs}))


@lru_cache(maxsize=1024)
def _samples(sketch: str) -> frozenset[str]:
    return frozenset(sketch[start : start + _DIGITS] for start in range(0, len(sketch), _DIGITS))
