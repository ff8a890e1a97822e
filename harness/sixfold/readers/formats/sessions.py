"""The traces of one session, joined into one conversation."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sixfold.core.transcript import Step
from sixfold.readers.draft import LogDraft
from sixfold.readers.payloads import repeated, step_key
from sixfold.readers.values import total

_MOST_ATTEMPTS = 20
"""How many conversations under one session's name a trace is compared with."""


class Turn(NamedTuple):
    """A trace that has been read."""

    draft: LogDraft
    session: str | None
    start: float
    file: str


class _Conversation:
    def __init__(self, first: Turn) -> None:
        self.draft, self.file = first.draft, first.file
        self.said = _spoken(first.draft.steps)
        self._known = set(map(step_key, first.draft.steps))

    def is_repeated_by(self, said: list[Step]) -> bool:
        return repeated(self.said, said) == len(self.said) < len(said)

    def append(self, later: LogDraft) -> None:
        start = self._end_of_history(later.steps)
        new = [
            step
            for at, step in enumerate(later.steps)
            if (
                step_key(step) not in self._known
                if step.role == "system"
                else at >= start or step.subagent
            )
        ]
        self.said += _spoken(new)
        self._known.update(map(step_key, new))
        draft = self.draft
        draft.steps += new
        draft.absorb(later)
        draft.record = later.record | draft.record
        draft.seconds, draft.error = total((draft.seconds, later.seconds)), later.error
        draft.is_one_call = False

    def _end_of_history(self, steps: list[Step]) -> int:
        places = [at for at, step in enumerate(steps) if _spoken([step])]
        start = 0
        if self.is_repeated_by(_spoken(steps)):
            start = places[len(self.said)]
        else:  # It may still open with part of the history, as far as its own request.
            for at in places:
                start = at if steps[at].role == "user" else start
                if steps[at].role != "tool" and step_key(steps[at]) not in self._known:
                    break
        return start


def join_sessions(turns: Iterable[Turn]) -> Iterator[LogDraft]:
    """A trace that is alone in its session keeps its own id."""
    sessions: dict[str, list[Turn]] = {}
    for turn in turns:
        if turn.session is None:
            yield turn.draft
        else:
            sessions.setdefault(turn.session, []).append(turn)
    for name, session in sessions.items():
        conversations: list[_Conversation] = []
        for turn in sorted(session, key=lambda turn: turn.start):
            if earlier := _continued_by(turn, conversations[-_MOST_ATTEMPTS:][::-1]):
                earlier.append(turn.draft)
            else:
                conversations.append(_Conversation(turn))
        if len(conversations) == 1 < len(session):
            conversations[0].draft.record["id"] = name
        yield from (each.draft for each in conversations)


def _spoken(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.role != "system" and not step.subagent]


def _continued_by(turn: Turn, latest: list[_Conversation]) -> _Conversation | None:
    """Runs of a test often share a session's name, so one that starts over is another attempt."""
    said = _spoken(turn.draft.steps)
    if found := next((each for each in latest if each.is_repeated_by(said)), None):
        return found
    is_first_turn = sum(step.role == "user" for step in said) == 1
    if is_first_turn and any(repeated(each.said[:1], said) for each in latest):
        return None
    return max(latest, key=lambda each: each.file == turn.file, default=None)
