"""Replacing personal data and secrets with placeholders, before anything is sent or stored."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.transcript import Transcript
from sixfold.readers.sensitive import SensitiveText, find_sensitive, secret_words

if TYPE_CHECKING:
    import regex

# What judges are shown is numbered first, so that editing another field changes no prompt.
_CONTENT = (
    *("policy", "rules", "tools", "steps", "context", "error", "references", "expected_calls"),
    *("models", "usage", "tags", "fields", "source", "partly_read", "missing_file"),
)
_NAMES = ("id", "task", "dataset", "author")
_FIXED_WORDS = ("role", "severity")
_SMALLEST_NUMBER = 10**6
_SECONDS_A_MEGABYTE = 2.0
_LAST_FOUR = re.compile(
    r"(?i)(?:\bend(?:ing|s)|last[ _-]?(?:four|4)|[*x\u2022]{3})\D{0,20}+(\d{4})(?![ -]?\d)"
)

_Value = tuple[str, str]
"""A kind, and a value in its one spelling."""


class Redactor:
    """Gives each value in a transcript one placeholder, such as `[EMAIL1]`, wherever it appears.

    Placeholders count up within the transcript. So they tell nothing of the value, and need no
    secret to come out the same on every machine, as labels and the cache require.

    Args:
        kinds: Any of `email`, `phone`, `card` and `key`.
        patterns: Regular expressions, by the name of their placeholder.
        spare: Texts whose values are left as they are, wherever they appear.

    Raises:
        InputError: A pattern is not valid. Later, one that takes too long.
    """

    def __init__(
        self, kinds: Iterable[str], patterns: Mapping[str, str], spare: Iterable[str] = ()
    ) -> None:
        self._kinds = frozenset(kinds)
        self._patterns = {name: _compile(name, pattern) for name, pattern in patterns.items()}
        # Items share their policy and tools, and each is walked twice.
        self._spans = lru_cache(maxsize=4096)(self._find)
        self._spared = {(s.kind, s.value) for t in spare for s in self._find(t, "") if s.is_sure}

    def transcript(self, transcript: Transcript) -> Transcript:
        """The transcript with every field redacted."""
        content = self._redact([getattr(transcript, field) for field in _CONTENT])
        names = {field: self.name(own) for field in _NAMES if (own := getattr(transcript, field))}
        return replace(transcript, **dict(zip(_CONTENT, content, strict=True)), **names)

    def text(self, text: str) -> str:
        """Redact text that belongs to no transcript, such as a warning."""
        return str(self._redact(text))

    def name(self, name: str) -> str:
        """Redact an id. Ids must stay apart and match across runs, so its placeholder is a hash."""
        spans = (span for span in self._spans(name, "") if span.is_sure)
        return _replace(name, spans, lambda kind, value: f"_{digest(kind, value)[:12]}")

    def _redact(self, content: Any) -> Any:
        # Digits that follow "phone:" in one step are a phone number in every step.
        sure: set[_Value] = set()
        texts: list[str] = []

        def collect(text: str, key: str) -> str:
            sure.update((s.kind, s.value) for s in self._spans(text, key) if s.is_sure)
            texts.append(text)
            return text

        _walk(content, "", collect)
        sure -= self._spared
        if not sure:
            return content
        secrets = {value for kind, value in sure if kind == "key"}
        # A judge must be able to check "the card ending in 1111", which gives those digits anyway.
        has_card = any(kind == "card" for kind, _ in sure)
        endings = {digits for text in texts if has_card for digits in _LAST_FOUR.findall(text)}
        numbers: dict[_Value, int] = {}
        counts: Counter[str] = Counter()

        def number(kind: str, value: str) -> str:
            if (kind, value) not in numbers:
                counts[kind] += 1
                numbers[kind, value] = counts[kind]
            is_told = kind == "card" and value[-4:] in endings
            return f"{numbers[kind, value]}{f' ending {value[-4:]}' if is_told else ''}"

        def substitute(text: str, key: str) -> str:
            spans = [span for span in self._spans(text, key) if (span.kind, span.value) in sure]
            return _replace(text, [*spans, *secret_words(text, secrets)], number)

        return _walk(content, "", substitute)

    def _find(self, text: str, key: str) -> list[SensitiveText]:
        return [*self._find_own(text), *find_sensitive(text, key, self._kinds)]

    def _find_own(self, text: str) -> Iterator[SensitiveText]:
        seconds = 1 + _SECONDS_A_MEGABYTE * len(text) / 1e6
        for name, pattern in self._patterns.items():
            try:
                matches = list(pattern.finditer(text, timeout=seconds))
            except TimeoutError as error:
                raise InputError(
                    f"redact.patterns.{name} ran for over {seconds:.0f} s on one text, which was "
                    "therefore not sent or stored. Simplify the pattern."
                ) from error
            yield from (
                SensitiveText(*match.span(), name, match[0]) for match in matches if match[0]
            )


def _compile(name: str, pattern: str) -> "regex.Pattern[str]":
    import regex

    where = f"sixfold.yaml: redact.patterns.{name}"
    if not re.fullmatch(r"[^\W\d][\w -]*", name):
        raise InputError(f"{where}: name it with a word, such as `account`.")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise InputError(f"{where}: not a regular expression: {error}.") from error


def _replace(text: str, spans: Iterable[SensitiveText], suffix: Callable[[str, str], str]) -> str:
    """Where spans overlap, all that either covers goes."""
    parts, done = [], 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.end > done:
            # With no space before the number, reference matching takes the whole as one word.
            parts += [text[done : span.start], f"[{span.kind.upper()}{suffix(*span[2:4])}]"]
            done = span.end
    return "".join(parts) + text[done:]


def _walk(value: Any, key: str, change: Callable[[str, str], str]) -> Any:
    """Apply `change(text, the key that it is under)` to every string and long number within."""
    if isinstance(value, str):
        return change(value, key) if value else value
    if isinstance(value, Struct):
        fields = ((f, v) for f, v in asdict(value).items() if v and f not in _FIXED_WORDS)
        # Our own fields' names say nothing of their content, and our numbers are counts.
        own = {f: _walk(v, "", change) for f, v in fields if not isinstance(v, int | float)}
        return replace(value, **own)
    if isinstance(value, dict):
        return {_walk(k, "", change): _walk(v, str(k), change) for k, v in value.items()}
    if isinstance(value, list | tuple):
        walked = map(partial(_walk, key=key, change=change), value)
        return list(walked) if isinstance(value, list) else tuple(walked)
    if isinstance(value, int | float) and _SMALLEST_NUMBER <= value < 10**20 and value % 1 == 0:
        digits = str(int(value))
        return value if (changed := change(digits, key)) == digits else changed
    return value
