"""Limits on the answer's length, and on the tokens, money, steps and time spent."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ValidationInfo, field_validator

from sixfold.core.transcript import Transcript
from sixfold.judging.checks import cells
from sixfold.judging.checks.base import NeedsValue, UndecidedError, Violation


class Length(NeedsValue):
    """The length of the final answer. A word is a run of non-spaces with a letter or digit."""

    kind: Literal["max_words", "min_words", "max_characters", "min_characters"]
    value: Annotated[float, BeforeValidator(cells.count)] | None = None

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        limit = self.one_value(transcript, cells.count)
        if limit is None:
            return None
        bound, unit = self.kind.split("_")
        answer = transcript.answer.strip()
        length = len(answer)
        if unit == "words":
            length = sum(any(map(str.isalnum, word)) for word in answer.split())
        if length <= limit if bound == "max" else length >= limit:
            return []
        note = f"The answer has {length:,} {unit}; the {bound}imum is {limit:,.10g}."
        return [Violation(note, transcript.answer_step)]


_UNITS = {
    "max_tokens": "tokens",
    "max_output_tokens": "output tokens",
    "max_cost_usd": "US dollars",
    "max_seconds": "seconds",
    "max_steps": "agent steps",
    "max_tool_calls": "tool calls",
}


def _reader(kind: str | None) -> Callable[[Any], float]:
    return cells.amount if kind in ("max_cost_usd", "max_seconds") else cells.count


class SpendLimit(NeedsValue):
    """What the agent may spend. A step is one message of the main agent, with its calls."""

    kind: Literal[
        "max_tokens",
        "max_output_tokens",
        "max_cost_usd",
        "max_seconds",
        "max_steps",
        "max_tool_calls",
    ]
    value: float | None = None

    @field_validator("value", mode="before")
    @classmethod
    def _readable(cls, value: Any, info: ValidationInfo) -> float | None:
        return None if value is None else _reader(info.data.get("kind"))(value)

    def inputs(self, transcript: Transcript) -> object:
        own = super().inputs(transcript)
        return None if own is None and self.value is None else (own, self._parts(transcript))

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        limit = self.one_value(transcript, _reader(self.kind))
        if limit is None:
            return None
        parts = self._parts(transcript)
        # Rounded, so that a sum of prices is not over its limit by a binary rounding error.
        spent = round(sum(part for part in parts if part is not None), 10)
        unit = _UNITS[self.kind]
        if spent > limit:
            return [Violation(f"Used {spent:,.10g} {unit}; the limit is {limit:,.10g}.")]
        if not parts or None in parts:
            reason = f"the limit is {limit:,.10g} {unit}, but the record does not give the total"
            raise UndecidedError("missing_data", reason)
        return []

    def _parts(self, transcript: Transcript) -> list[float | None]:
        """The amounts that add up to the total. Those that are known can already exceed a limit."""
        match self.kind:
            case "max_tokens":
                return [n for u in transcript.usage for n in (u.input_tokens, u.output_tokens)]
            case "max_output_tokens":
                return [usage.output_tokens for usage in transcript.usage]
            case "max_cost_usd":
                return [transcript.cost_usd]
            case "max_seconds":
                return [transcript.seconds]
            case "max_steps":
                return [sum(s.role == "assistant" and not s.subagent for s in transcript.steps)]
            case "max_tool_calls":
                return [sum(len(step.calls) for step in transcript.steps)]
