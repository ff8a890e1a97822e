"""Whether a caller's collection holds many transcripts, or the pieces of one log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sixfold.readers.columns import FieldMap
from sixfold.readers.detect import is_complete
from sixfold.readers.files import BadRecordError
from sixfold.readers.formats.known import EVENT_FORMATS
from sixfold.readers.jsonfiles import plain_value
from sixfold.readers.payloads import is_reply
from sixfold.readers.values import Record, as_dict


def is_one_log(records: Sequence[Any]) -> bool:
    """Whether a list is of messages, events, spans or model calls, which are read together."""
    if not (records and isinstance(records[0], Mapping)):
        return False
    if _may_be_message(records[0]):
        return True
    if len(records) == 1 or not all(isinstance(one, Mapping) for one in records):
        return False
    first = _plain(records[0])
    return _is_event(first) or is_reply(first) or any(map(is_reply, first.values()))


def sources_in(stream: Iterable[Any]) -> Iterator[Any]:
    """Each thing in a stream as it comes; or, if they are messages, events or spans, their list."""
    rest = iter(stream)
    for first in rest:
        record = _plain(first) if isinstance(first, Mapping) else {}
        # A record with an output is whole, and its stream may be endless.
        is_message = _may_be_message(record) and not is_complete(record, FieldMap({}))
        yield [first, *rest] if is_message or _is_event(record) else first
        yield from rest


def _may_be_message(record: Mapping[Any, Any]) -> bool:
    keys = record.keys()
    has_speaker = not keys.isdisjoint(("role", "type", "from", "kind", "lc"))
    return has_speaker and keys.isdisjoint(("messages", "input", "question"))


def _is_event(record: Record) -> bool:
    return any(known.recognises(record) for known in EVENT_FORMATS)


def _plain(record: Mapping[Any, Any]) -> Record:
    try:
        return as_dict(plain_value(record))
    except BadRecordError:  # It is told when the reading gets there.
        return {}
