"""One message to a line or row: all one conversation, unless they name several."""

from collections.abc import Iterator

from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import EventFormat, Lines, ReadContext
from sixfold.readers.messages import is_message
from sixfold.readers.payloads import is_reply
from sixfold.readers.values import as_name, elapsed, first

_CONVERSATION_IDS = ("conversation_id", "session_id", "thread_id", "chat_id", "transcript_id")


def _read(lines: Lines, reading: ReadContext) -> Iterator[LogDraft]:
    found: dict[str | None, LogDraft] = {}
    opening = LogDraft()  # Whatever comes before the first message.
    for line, message in lines:
        if not is_message(message):
            if "type" not in message and ("role" in message or "content" in message):
                reading.on_bad(line, "a message needs a `role` and `content`")
            else:
                latest = next(reversed(found.values()), opening)
                reading.skip(message.get("type"), message, latest)
            continue
        name = as_name(first(message, *_CONVERSATION_IDS))
        if name is None and found:
            name = next(reversed(found))
        if name not in found:
            found[name] = LogDraft(record={"id": name, "messages": []}, line=line)
        found[name].record["messages"].append(message)
        reading.pass_gaps(found[name])
    reading.pass_gaps(next(reversed(found.values()), None))
    next(iter(found.values()), LogDraft()).absorb(opening)
    for draft in found.values():
        draft.seconds = elapsed(message.get("timestamp") for message in draft.record["messages"])
        yield draft


TURNS = EventFormat("messages", lambda record: is_message(record) and not is_reply(record), _read)
