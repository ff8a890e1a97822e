"""What all exact checks share: where values come from, and how they answer."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import Field, model_validator

from sixfold.core.settings import Settings
from sixfold.core.transcript import ToolCall, Transcript
from sixfold.core.verdict import Cause
from sixfold.readers.tables import column_key

ValueT = TypeVar("ValueT")

_BLANK = frozenset(("", "-", "n/a", "nan", "none", "null"))


class Violation(NamedTuple):
    """What a check measured, and where. A quote is verbatim from that step."""

    note: str
    step: int | None = None
    quote: str = ""
    call: ToolCall | None = None
    """The call that the quote is from, unless it is from the step's text."""
    occurrence: int = 0
    """See `Finding.occurrence`."""


class UndecidedError(Exception):
    """The check applies to this item but cannot say whether it holds."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause: Cause = cause


class ExactCheck(Settings):
    """A criterion that code decides."""

    kind: str  # Declared first, so that the validators of `value` can read it.

    def inputs(self, transcript: Transcript) -> object:
        """All that `violations` reads which `shown_hash` leaves out. The cache is keyed on it."""
        return None

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        """What is wrong with an item, or `None` when it gives this check nothing to test."""
        raise NotImplementedError

    def is_in_play(self, transcript: Transcript) -> bool:
        """Whether an item with no violation had occasion for one, and so counts as keeping it."""
        return True


class ValueCheck(ExactCheck):
    """A check against a value from the rubric, the item or both."""

    value: Any = None
    field: str | None = Field(default=None, min_length=1)
    """The item's field, or dotted path, that holds its own value."""

    def inputs(self, transcript: Transcript) -> object:
        if not (self.field and transcript.fields):
            return None
        path = _as_spelled(self.field, tuple(transcript.fields))
        return transcript.field(path) if path else None

    def own_value(self, transcript: Transcript, parse: Callable[[Any], ValueT]) -> ValueT | None:
        """The item's value. An empty cell is no value, and one that cannot be read is a fault."""
        cell = ValueCheck.inputs(self, transcript)
        if cell is None or (isinstance(cell, str | float) and str(cell).strip().lower() in _BLANK):
            return None
        try:
            return parse(cell)
        except ValueError as error:
            raise UndecidedError("check_error", f"field `{self.field}`: {error}") from error

    def one_value(self, transcript: Transcript, parse: Callable[[Any], ValueT]) -> ValueT | None:
        """The item's value, or else the rubric's."""
        own = self.own_value(transcript, parse)
        return self.value if own is None else own

    def all_values(
        self, transcript: Transcript, parse: Callable[[Any], tuple[str, ...]]
    ) -> tuple[str, ...]:
        """The rubric's list and the item's together, so that no item can lift a ban."""
        shared: tuple[str, ...] = self.value or ()
        own = self.own_value(transcript, parse)
        return tuple(dict.fromkeys(shared + own)) if own else shared


class NeedsValue(ValueCheck):
    """A check that could never fail if it were given no value."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.value in (None, ()) and self.field is None:
            raise ValueError("give this check a `value`, or the `field` that holds each item's own")
        return self


@lru_cache(maxsize=1024)
def _as_spelled(path: str, keys: tuple[str, ...]) -> str | None:
    """A table may head the column `Max Words`, and its limit must not be passed over for that."""
    if path in keys or "." in path:
        return path
    return next((key for key in keys if column_key(key) == column_key(path)), None)


def brief(value: object, limit: int = 120) -> str:
    """A value for a note, on one line, marked where it is cut."""
    text = " ".join(str(value)[: 4 * limit].split())
    return text if len(text) <= limit else f"{text[:limit]}…"
