"""Logs of single model calls, joined back into the conversations that they belong to."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from msgspec import Struct

from sixfold.core.transcript import Step
from sixfold.readers.columns import Columns
from sixfold.readers.draft import LogDraft
from sixfold.readers.payloads import step_key
from sixfold.readers.values import as_dict, as_name, total

MAX_OPEN = 1000
"""How many conversations may be under way at once in one log."""
_MAX_OPEN_CHARACTERS = 1 << 26


class SortedDraft(Struct):
    """A draft whose steps have been read, with its record's columns."""

    draft: LogDraft
    columns: Columns
    number: int
    """Its place among the file's records."""


_Key = int | str | None


class _Open(Struct):
    found: SortedDraft
    keys: set[_Key]
    size: int


def join_calls(records: Iterable[SortedDraft]) -> Iterator[SortedDraft]:
    """A call continues a conversation if it repeats it, answers its calls or names its response."""
    waiting: dict[int, _Open] = {}
    by_key: dict[_Key, dict[int, _Open]] = {}
    held = 0

    def forget(entry: _Open) -> None:
        nonlocal held
        held -= entry.size
        del waiting[entry.found.number]
        for key in entry.keys:
            del by_key[key][entry.found.number]
            if not by_key[key]:
                del by_key[key]

    for found in records:
        if not found.draft.is_one_call:
            yield found
            continue
        steps, named = found.draft.steps, found.columns.named
        reply = as_dict(named.get("output"))
        request = found.columns.rest | as_dict(named.get("input")) | reply
        marks = _marks(steps)
        keys = [mark for last in marks[-1:] for mark in last]
        keys += filter(None, [as_name(reply.get("id"))])
        keys += [call.id for step in steps[-1:] for call in step.calls[-1:] if call.id]
        size = sum(len(step.text) for step in steps)
        places = [(as_name(request.get("previous_response_id")), 0)]
        places += [(call_id, 0) for call_id in _opening_results(steps)]
        places += [(key, at) for at in range(len(steps) - 1, 0, -1) for key in marks[at - 1]]
        for key, repeats in places:
            earlier = next(iter(by_key[key].values())) if key in by_key else None
            if earlier and _may_continue(earlier.found, found):
                forget(earlier)
                found = _continued(earlier.found, found, repeats)
                size += 0 if repeats else earlier.size
                break
        entry = waiting[found.number] = _Open(found, set(keys), size)
        held += size
        for key in keys:
            by_key.setdefault(key, {})[found.number] = entry
        while len(waiting) > MAX_OPEN or (held > _MAX_OPEN_CHARACTERS and len(waiting) > 1):
            oldest = next(iter(waiting.values()))
            forget(oldest)
            yield oldest.found
    yield from (waiting[number].found for number in sorted(waiting))


def _opening_results(steps: list[Step]) -> list[str | None]:
    """The calls that a request answers with no history before them: the server keeps that."""
    opening = takewhile(lambda step: step.role in ("system", "tool"), steps)
    return [step.call_id for step in opening if step.call_id]


def _marks(steps: list[Step]) -> list[list[Any]]:
    """For each step, hashes that a conversation ending there would have.

    One is of all that was said, less system prompts, many of which hold the time. The other is of
    the request and the last call's id, for clients that reword the history they send back.
    """
    request = next((step.text for step in steps if step.role == "user"), "")
    marks, said = [], 0
    for step in steps:
        said = said if step.role == "system" else hash((said, step_key(step)))
        called = [hash((request, call.id)) for call in step.calls[-1:] if call.id]
        marks.append([*called, said] if step.role == "assistant" else [])
    return marks


def _may_continue(earlier: SortedDraft, later: SortedDraft) -> bool:
    """Calls with their own id or reference are separate items, unless the turn is unfinished."""
    if earlier.columns.named.get("task") != later.columns.named.get("task"):
        return False
    separate = any(
        earlier.columns.named.get(name) != later.columns.named.get(name)
        for name in ("id", "reference", "author")
    )
    return not separate or any(step.calls for step in earlier.draft.steps[-1:])


def _continued(earlier: SortedDraft, later: SortedDraft, repeats: int) -> SortedDraft:
    draft, new = earlier.draft, later.draft
    draft.steps += [step for step in new.steps[repeats:] if repeats or step.role != "system"]
    draft.absorb(new)
    draft.seconds, draft.error = total((draft.seconds, new.seconds)), new.error
    old, latest = earlier.columns.named, later.columns.named
    for name in ("cost_usd", "seconds", "milliseconds", "input_tokens", "output_tokens"):
        if type(old.get(name)) in (int, float) and type(latest.get(name)) in (int, float):
            latest[name] += old[name]
    if "usage" in old and "usage" in latest:
        calls = old["usage"] if type(old["usage"]) is list else [old["usage"]]
        latest["usage"] = [*calls, latest["usage"]]
    earlier.columns.named = old | latest | {"id": old.get("id")}
    earlier.columns.keys |= later.columns.keys
    earlier.columns.rest |= later.columns.rest
    return earlier
