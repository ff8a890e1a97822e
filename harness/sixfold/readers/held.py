"""What a transcript holds, arranged for asking whether a piece of its record got there."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from sixfold.core.transcript import Document, Step, ToolCall
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.values import as_text

Voice = Literal["agent", "tool", "anyone"]

_RUN = re.compile(r"[ !#-;=?-\[\]-~]{12,}")
"""Text that stays the same when it is escaped as JSON, or split at tags and lines."""
_SHORT_RUN = re.compile(r'[^\x00-\x1f"\\<>]+')
_UNIQUE_ID_LENGTH = 16
_ABOUT_A_PART = frozenset(
    (
        *("type", "kind", "role", "name", "id", "status", "tool_call_id", "call_id", "tool_name"),
        *("source", "data", "image_url", "url", "media_type", "encrypted_content", "signature"),
    )
)


class _Texts:
    def __init__(self, texts: list[str]) -> None:
        self._texts, self._known = texts, set(texts)
        self._joined, self._last = "", 0

    def has(self, text: str) -> bool:
        if text in self._known:
            return True
        self._joined = self._joined or "\n".join(self._texts)
        runs = _RUN.findall(text) or _SHORT_RUN.findall(text) or [text]
        some = runs if len(runs) < 4 else (runs[0], runs[len(runs) // 2], runs[-1])
        found = all(self._find(run.strip()) for run in some)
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
        self._arguments: dict[str, _Texts] = {}
        self._calls: dict[str | None, list[ToolCall]] = {}
        self._called: dict[str | None, str] = {}
        self._answered: dict[str | None, bool] = {}
        for step in steps:
            for call in step.calls:
                self._calls.setdefault(call.name, []).append(call)
                if call.id:
                    self._called[call.id] = call.name
            if step.role == "tool":
                self._answered[step.call_id] = bool(step.text or step.unseen)

    def has_call(self, name: str | None, arguments: Any, call_id: str | None) -> bool:
        if call_id in self._called:
            return name is None or name.endswith(self._called[call_id])
        if name is None or not (calls := self._calls.get(name)):
            return False
        other = calls[0].id or ""
        if call_id and len(call_id) == len(other) >= _UNIQUE_ID_LENGTH and call_id[:3] == other[:3]:
            return False  # One source gave both ids, so these are two calls.
        if name not in self._arguments:
            self._arguments[name] = _Texts([w for call in calls for w in _words(call.arguments)])
        return all(map(self._arguments[name].has, _words(arguments, 1)))

    def has_result(self, content: Any, call_id: str | None) -> bool:
        if call_id and self._answered.get(call_id):
            return True
        if call_id in self._called and self._answered.keys().isdisjoint((call_id, None)):
            return False
        texts = self._said_by("tool")
        return (type(content) is str and texts.has(content)) or all(
            map(texts.has, _words(content, 1))
        )

    def has_text(self, voice: Voice, text: str) -> bool:
        if self._said_by(voice).has(text):
            return True
        if voice == "agent":  # A program's notice may be logged as the agent's.
            return any(step.role == "system" and step.text == text for step in self._steps)
        return voice == "anyone" and self._is_passed(text)

    def _said_by(self, voice: Voice) -> _Texts:
        """The agent's words count only as its own, so that a mistaken speaker shows too."""
        if voice not in self._texts:
            other = {"agent": ("system", "user", "tool"), "tool": ("assistant",), "anyone": ()}[
                voice
            ]
            steps = [step for step in self._steps if step.role not in other]
            texts = [step.text for step in steps] + [s.thinking for s in steps if s.thinking]
            if voice != "agent":
                texts += [document.text for document in self._context]
            self._texts[voice] = _Texts(texts)
        return self._texts[voice]

    def _is_passed(self, text: str) -> bool:
        """Whether it became a call's arguments."""
        if "calls" not in self._texts:
            calls = (call for step in self._steps for call in step.calls)
            self._texts["calls"] = _Texts([f"{c.name} {as_text(c.arguments)}" for c in calls])
        return self._texts["calls"].has(text)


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
