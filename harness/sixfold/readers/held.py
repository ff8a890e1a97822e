"""What a transcript holds, arranged for asking whether a piece of its record got there."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

from sixfold.core.transcript import Document, Step
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.values import as_text

Voice = Literal["agent", "tool", "anyone"]

_RUN = re.compile(r"[ !#-;=?-\[\]-~]{12,}")
"""Text that stays the same when it is escaped as JSON, or split at tags and lines."""
_ABOUT_A_PART = frozenset(
    (
        *("type", "kind", "role", "name", "id", "status", "tool_call_id", "call_id", "tool_name"),
        *("source", "data", "image_url", "url", "media_type", "encrypted_content", "signature"),
    )
)


class _Texts:
    def __init__(self, texts: list[str]) -> None:
        self._texts, self._known = texts, set(texts)
        self._last = 0

    @cached_property
    def _joined(self) -> str:
        return "\n".join(self._texts)

    def has(self, text: str) -> bool:
        if text in self._known:
            return True
        runs = _RUN.findall(text) or [text]
        found = all(self._find(runs[at].strip()) for at in {0, len(runs) // 2, len(runs) - 1})
        if found:
            self._known.add(text)
        return found

    def _find(self, run: str) -> bool:
        # A record is mostly in its transcript's order, so going on from the last match is linear.
        at = self._joined.find(run, self._last)
        at = at if at >= 0 else self._joined.find(run)
        self._last = max(at, 0)
        return at >= 0


class Held:
    """Readers reshape what they keep, so a piece is known by its id, or else by its words."""

    def __init__(self, steps: Sequence[Step], context: Sequence[Document]) -> None:
        self._steps, self._context = steps, context
        self._texts: dict[str, _Texts] = {}

    def has_call(self, name: str | None, arguments: Any, call_id: str | None) -> bool:
        if call_id in self._called:
            return name is None or name.endswith(self._called[call_id])
        if name not in self._arguments:
            return False
        return all(map(self._arguments[name].has, _words(maybe_json(arguments))))

    def has_result(self, content: Any, call_id: str | None) -> bool:
        if call_id and self._answered.get(call_id):
            return True
        if call_id in self._called and self._answered.keys().isdisjoint((call_id, None)):
            return False
        return self.has_text("tool", content) or (
            type(content) is str and all(self.has_text("tool", w) for w in _words(content, 1))
        )

    def has_text(self, voice: Voice, value: Any) -> bool:
        """The agent's words count only as its own, so that a mistaken speaker shows too."""
        if voice not in self._texts:
            self._texts[voice] = _Texts(list(self._said_by(voice)))
        texts = self._texts[voice]
        return texts.has(value) if type(value) is str else all(map(texts.has, _words(value)))

    def _said_by(self, voice: Voice) -> Iterator[str]:
        other = {"agent": ("user", "tool"), "tool": ("assistant",), "anyone": ()}[voice]
        for step in self._steps:
            if step.role not in other:
                yield step.text
                yield step.thinking
                if voice == "anyone":
                    yield from (f"{call.name} {as_text(call.arguments)}" for call in step.calls)
        if voice != "agent":
            yield from (document.text for document in self._context)

    @cached_property
    def _called(self) -> dict[str | None, str]:
        return {call.id: call.name for step in self._steps for call in step.calls if call.id}

    @cached_property
    def _answered(self) -> dict[str | None, bool]:
        return {s.call_id: bool(s.text or s.unseen) for s in self._steps if s.role == "tool"}

    @cached_property
    def _arguments(self) -> dict[str | None, _Texts]:
        by_name: dict[str | None, list[str]] = {}
        for step in self._steps:
            for call in step.calls:
                by_name.setdefault(call.name, []).extend(_words(call.arguments))
        return {name: _Texts(words) for name, words in by_name.items()}


def _words(value: Any, depth: int = 0) -> Iterator[str]:
    """The strings and numbers within a value. `depth` strings of JSON are opened on the way."""
    if depth and (opened := maybe_json(value)) is not value:
        yield from _words(opened, depth - 1)
    elif type(value) is dict:
        for key, item in value.items():
            if key not in _ABOUT_A_PART:
                yield from _words(item, depth)
    elif type(value) is list:
        for item in value:
            yield from _words(item, depth)
    elif type(value) in (str, int):
        yield str(value)
