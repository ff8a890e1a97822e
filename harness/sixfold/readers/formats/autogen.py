"""The saved state of an AutoGen team."""

from collections.abc import Iterator

from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import ReadContext, RecordFormat
from sixfold.readers.messages import add_messages
from sixfold.readers.values import Record, as_dict, as_list


def _thread(team: Record) -> list[Record]:
    """The manager has all that was said. Each agent's own context repeats part of it."""
    states = map(as_dict, as_dict(team["agent_states"]).values())
    return next(filter(None, (as_list(state.get("message_thread")) for state in states)), [])


def _read(team: Record, reading: ReadContext) -> Iterator[LogDraft]:
    draft = LogDraft(record={"id": team.get("team_id")})
    add_messages(draft, _thread(team))
    draft.log("", team)
    yield draft


TEAM = RecordFormat("autogen", "agent_states", lambda team: bool(_thread(team)), _read)
