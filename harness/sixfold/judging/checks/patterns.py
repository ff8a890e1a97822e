"""Text and regular expressions that must, or must not, appear."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec
from pydantic import ValidationInfo, field_validator

from sixfold.core.transcript import ToolCall, Transcript
from sixfold.judging.checks import cells
from sixfold.judging.checks.base import NeedsValue, UndecidedError, Violation, brief
from sixfold.judging.checks.notation import UNSPACED

if TYPE_CHECKING:
    import regex

_TIMEOUT_SECONDS = 1.0
_LONGEST_QUOTE = 200
_IN_WORD = rf"[^\W_{UNSPACED}]"
_PLACES = {
    "answer": "the answer",
    "messages": "the agent's messages",
    "calls": "the arguments of the agent's calls",
    "agent": "the agent's messages and calls",
}


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    import regex

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"`{brief(pattern)}` is not a regular expression: {error}") from error


def search(pattern: str, text: str) -> tuple[int, int] | None:
    """The first match's span. A search that backtracks without end decides nothing."""
    try:
        match = compile_pattern(pattern).search(text, timeout=_TIMEOUT_SECONDS)
    except TimeoutError as error:
        reason = f"`{brief(pattern)}` ran for over {_TIMEOUT_SECONDS:g} s; simplify the pattern"
        raise UndecidedError("check_error", reason) from error
    return match.span() if match else None


def _patterns(cell: Any) -> tuple[str, ...]:
    patterns = cells.unsplit(cell)
    for pattern in patterns:
        compile_pattern(pattern)
    return patterns


@lru_cache(maxsize=1024)
def _phrase(text: str) -> re.Pattern[str]:
    """Whole words in any case, with any spacing and either apostrophe."""
    words = text.split()
    body = re.sub("['\u2019]", "['\u2019]", r"\s++".join(map(re.escape, words)))
    before = f"(?<!{_IN_WORD})" if re.match(_IN_WORD, words[0][0]) else ""
    after = f"(?!{_IN_WORD})" if re.match(_IN_WORD, words[-1][-1]) else ""
    return re.compile(before + body + after, re.IGNORECASE)


class _Passage(NamedTuple):
    step: int
    text: str
    call: ToolCall | None = None


class Patterns(NeedsValue):
    """Phrases (whole words, any case) or regular expressions that are required or forbidden."""

    kind: Literal["required_text", "forbidden_text", "required_patterns", "forbidden_patterns"]
    value: tuple[str, ...] = ()
    where: Literal["answer", "messages", "calls", "agent"] = "answer"
    """The final answer, all the agent's messages, its calls' arguments, or messages and calls."""

    @field_validator("value", mode="before")
    @classmethod
    def _compiles(cls, value: Any, info: ValidationInfo) -> tuple[str, ...]:
        is_regex = info.data.get("kind", "").endswith("_patterns")
        return _patterns(value) if is_regex else cells.texts(value)

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        is_regex = self.kind.endswith("_patterns")
        entries = self.all_values(transcript, _patterns if is_regex else cells.texts)
        if not entries:
            return None
        passages = list(self._passages(transcript))
        found: list[Violation] = []
        stopped = None
        for entry in entries:
            try:
                found += self._violations_of(entry, is_regex, passages, transcript.answer_step)
            except UndecidedError as error:
                stopped = error
        # One slow pattern must not hide what the others found.
        if stopped and not found:
            raise stopped
        return found

    def _violations_of(
        self, entry: str, is_regex: bool, passages: list[_Passage], answer_step: int | None
    ) -> Iterator[Violation]:
        def find(text: str) -> tuple[int, int] | None:
            if is_regex:
                return search(entry, text)
            return match.span() if (match := _phrase(entry).search(text)) else None

        forbidden = self.kind.startswith("forbidden")
        for step, text, call in passages:
            if (span := find(text)) is None:
                continue
            if not forbidden:
                return
            # A reader is shown the arguments sorted by name, so the place is counted in that order.
            shown = _values(msgspec.to_builtins(call.arguments, order="sorted")) if call else text
            within, (start, end) = (shown, there) if (there := find(shown)) else (text, span)
            quote = within[start:end][:_LONGEST_QUOTE]
            earlier = within.count(quote, 0, start) if quote else 0
            yield Violation(f"`{brief(entry)}` is forbidden.", step, quote, call, earlier)
        if not forbidden:
            yield Violation(f"`{brief(entry)}` is not in {_PLACES[self.where]}.", answer_step)

    def _passages(self, transcript: Transcript) -> Iterator[_Passage]:
        if self.where == "answer":
            if transcript.answer_step:
                yield _Passage(transcript.answer_step, transcript.answer)
            return
        for number, step in enumerate(transcript.steps, 1):
            if step.role == "assistant" and step.text and self.where != "calls":
                yield _Passage(number, step.text)
            if self.where != "messages":
                for call in step.calls:
                    yield _Passage(number, _values(call.arguments), call)


def _values(arguments: Any) -> str:
    """Each value as the tool gets it, since JSON's escapes would hide a match."""
    pending, values = [arguments], []
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending.extend(reversed(value.values()))
        elif isinstance(value, list | tuple):
            pending.extend(reversed(value))
        elif value is not None:
            values.append(str(value))
    return "\n".join(values)
