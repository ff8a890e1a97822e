"""Which tools the agent called, in what order and with what arguments."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal

import msgspec
from pydantic import field_validator

from sixfold.core.settings import Settings
from sixfold.core.transcript import ToolCall, Transcript
from sixfold.judging.checks import cells
from sixfold.judging.checks.base import NeedsValue, ValueCheck, Violation, brief

Calls = list[tuple[int, ToolCall]]


def describe(call: ToolCall) -> str:
    arguments = "" if call.arguments is None else msgspec.json.encode(call.arguments).decode()
    return f"`{call.name}({brief(arguments)})`"


def is_among(name: str, patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


class ToolList(NeedsValue):
    """Tools that are forbidden, the only ones allowed, required, or ordered. `*` is a wildcard.

    An order makes no tool required: each may be called only after all those listed before it.
    """

    kind: Literal["forbidden_tools", "allowed_tools", "required_tools", "tool_order"]
    value: tuple[str, ...] = ()

    _readable = field_validator("value", mode="before")(cells.names)

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        own = self.own_value(transcript, cells.names)
        if not own and not self.value:
            return None
        calls = list(transcript.numbered_calls())
        # Each list must hold by itself, so that no item can lift the rubric's.
        found = [v for names in (self.value, own) if names for v in self._against(names, calls)]
        return list({(v.note, v.step): v for v in found}.values())

    def is_in_play(self, transcript: Transcript) -> bool:
        if self.kind != "tool_order" or self.field:
            return True
        return any(is_among(call.name, self.value[1:]) for _, call in transcript.numbered_calls())

    def _against(self, names: tuple[str, ...], calls: Calls) -> Iterator[Violation]:
        if self.kind == "required_tools":
            for name in names:
                if not any(is_among(call.name, [name]) for _, call in calls):
                    yield Violation(f"`{name}` was never called.")
        elif self.kind == "tool_order":
            yield from _out_of_order(names, calls)
        else:
            for step, call in calls:
                if is_among(call.name, names) == (self.kind == "forbidden_tools"):
                    yield Violation(f"{describe(call)} is not allowed.", step, call.name, call)


def _out_of_order(order: tuple[str, ...], calls: Calls) -> Iterator[Violation]:
    called: set[int] = set()
    for step, call in calls:
        places = [place for place, name in enumerate(order) if is_among(call.name, [name])]
        skipped = [order[place] for place in range(min(places, default=0)) if place not in called]
        if skipped:
            note = f"`{call.name}` was called before `{skipped[0]}`."
            yield Violation(note, step, call.name, call)
        called.update(places)


class ExpectedCall(Settings):
    """A call that the agent should make. Without `arguments`, any call to the tool will do."""

    name: str
    arguments: dict[str, Any] | None = None


def _calls(cell: Any) -> tuple[ExpectedCall, ...]:
    try:
        return tuple(ExpectedCall.model_validate(call) for call in cells.json_value(cell))
    except (ValueError, TypeError) as error:
        raise ValueError('give a list like [{"name": "book", "arguments": {"id": 7}}]') from error


class ExpectedCalls(ValueCheck):
    """The agent made the expected calls: those named here, or else the item's own."""

    kind: Literal["expected_calls"]
    value: tuple[ExpectedCall, ...] | None = None
    arguments: Literal["subset", "exact", "ignore"] = "subset"
    """With `subset`, a call may have arguments beyond the expected ones."""
    ordered: bool = False
    allow_extra: bool = True
    """Whether the agent may make other calls too."""
    ignore: tuple[str, ...] = ()
    """Tools left out on both sides, such as those that only read."""

    def inputs(self, transcript: Transcript) -> object:
        return super().inputs(transcript), transcript.expected_calls

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        listed: Sequence[ExpectedCall | ToolCall] | None = transcript.expected_calls
        if self.value is not None or self.field:
            listed = self.one_value(transcript, _calls)
        if listed is None:
            return None
        wanted = [ToolCall(c.name, c.arguments) for c in listed if not self._ignores(c.name)]
        if not wanted and self.allow_extra:
            return None
        calls = [
            (n, call) for n, call in transcript.numbered_calls() if not self._ignores(call.name)
        ]
        fitting = [
            [place for place, (_, call) in enumerate(calls) if self._fits(expected, call)]
            for expected in wanted
        ]
        pairs = _pair_in_order(fitting) if self.ordered else _pair_freely(fitting)
        paired = set(pairs.values())
        how = " in its turn" if self.ordered else ""
        found = [
            Violation(f"{describe(expected)} was expected, and not called{how}.")
            for index, expected in enumerate(wanted)
            if index not in paired
        ]
        if not self.allow_extra:
            found += [
                Violation(f"{describe(call)} was not expected.", step, call.name, call)
                for place, (step, call) in enumerate(calls)
                if place not in pairs
            ]
        return found

    def _ignores(self, name: str) -> bool:
        return is_among(name, self.ignore)

    def _fits(self, expected: ToolCall, call: ToolCall) -> bool:
        if expected.name != call.name:
            return False
        if self.arguments == "ignore" or expected.arguments is None:
            return True
        given = {} if call.arguments is None else call.arguments
        return _same(expected.arguments, given, subset=self.arguments == "subset")


def _same(expected: Any, given: Any, *, subset: bool) -> bool:
    if isinstance(expected, dict) and isinstance(given, dict):
        keys_fit = expected.keys() <= given.keys() if subset else expected.keys() == given.keys()
        return keys_fit and all(_same(expected[k], given[k], subset=subset) for k in expected)
    if isinstance(expected, list) and isinstance(given, list):
        pairs = zip(expected, given, strict=False)
        return len(expected) == len(given) and all(_same(e, g, subset=subset) for e, g in pairs)
    return expected == given and isinstance(expected, bool) == isinstance(given, bool)


def _pair_in_order(fitting: list[list[int]]) -> dict[int, int]:
    """For each call that is used, the expected call that it stands for."""
    pairs = {}
    last = -1
    for index, places in enumerate(fitting):
        place = next((place for place in places if place > last), None)
        if place is not None:
            pairs[place], last = index, place
    return pairs


def _pair_freely(fitting: list[list[int]]) -> dict[int, int]:
    """A maximum matching, since a loose expectation could take the one call that fits another."""
    pairs: dict[int, int] = {}

    for start in range(len(fitting)):
        # Breadth first, for a chain of swaps that ends on a call which is still free.
        reached_from: dict[int, int | None] = {}
        queue: list[tuple[int, int | None]] = [(start, None)]
        free = None
        for index, held in queue:
            new = [place for place in fitting[index] if place not in reached_from]
            reached_from |= dict.fromkeys(new, held)
            free = next((place for place in new if place not in pairs), None)
            if free is not None:
                break
            queue += [(pairs[place], place) for place in new]
        while free is not None:
            held = reached_from[free]
            pairs[free] = start if held is None else pairs[held]
            free = held
    return pairs
