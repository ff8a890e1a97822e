"""The traces of one session, joined into one conversation."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sixfold.core.transcript import Step
from sixfold.readers.draft import Draft
from sixfold.readers.payloads import repeated, step_key
from sixfold.readers.values import total

_MOST_ATTEMPTS = 20
"""How many conversations under one session's name a trace is compared with."""


class Turn(NamedTuple):
    """A trace that has been read."""

    draft: Draft
    session: str | None
    start: float
    file: str


def join_sessions(turns: Iterable[Turn]) -> Iterator[Draft]:
    """A trace that is alone in its session keeps its own id."""
    sessions: dict[str, list[Turn]] = {}
    for turn in turns:
        if turn.session is None:
            yield turn.draft
        else:
            sessions.setdefault(turn.session, []).append(turn)
    for name, session in sessions.items():
        conversations: list[Turn] = []
        for turn in sorted(session, key=lambda turn: turn.start):
            if earlier := _continued_by(turn, conversations[-_MOST_ATTEMPTS:]):
                _append(earlier.draft, turn.draft)
            else:
                conversations.append(turn)
        if len(conversations) == 1 < len(session):
            conversations[0].draft.record["id"] = name
        yield from (turn.draft for turn in conversations)


def _spoken(draft: Draft) -> list[Step]:
    return [step for step in draft.steps if step.role != "system" and not step.subagent]


def _repeats(earlier: list[Step], later: list[Step]) -> bool:
    return repeated(earlier, later) == len(earlier) < len(later)


def _continued_by(turn: Turn, conversations: list[Turn]) -> Turn | None:
    """Runs of a test often share a session's name, so one that starts over is another attempt."""
    steps = _spoken(turn.draft)
    earlier = [(each, _spoken(each.draft)) for each in reversed(conversations)]
    if found := next((each for each, said in earlier if _repeats(said, steps)), None):
        return found
    is_first_turn = sum(step.role == "user" for step in steps) == 1
    if is_first_turn and any(repeated(said[:1], steps) for _, said in earlier):
        return None
    return max((each for each, _ in earlier), key=lambda each: each.file == turn.file, default=None)


def _append(draft: Draft, later: Draft) -> None:
    known, said = set(map(step_key, draft.steps)), _spoken(draft)
    places = [at for at, s in enumerate(later.steps) if s.role != "system" and not s.subagent]
    start = 0
    if _repeats(said, _spoken(later)):
        start = places[len(said)]
    else:  # It may still open with part of the history, as far as its own request.
        for at in places:
            step = later.steps[at]
            start = at if step.role == "user" else start
            if step.role != "tool" and step_key(step) not in known:
                break
    draft.steps += [
        step
        for at, step in enumerate(later.steps)
        if (step_key(step) not in known if step.role == "system" else at >= start or step.subagent)
    ]
    draft.absorb(later)
    draft.record = later.record | draft.record
    draft.seconds, draft.error = total((draft.seconds, later.seconds)), later.error
    draft.is_one_call = False
