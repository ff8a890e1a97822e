"""Whether an item carries a tag, or a field that stands for one."""

from sixfold.core.transcript import Transcript
from sixfold.readers.labels import cell_text
from sixfold.readers.tables import column_key

MUST_PASS = "must_pass"
_UNSET = frozenset(("", "false", "no", "n", "0", "none", "null"))


def has_tag(transcript: Transcript, tag: str) -> bool:
    """The tag is written `NAME` or `NAME=VALUE`."""
    name, equals, wanted = (part.strip().casefold() for part in tag.partition("="))
    values = (
        cell_text(value).casefold()
        for key, value in (transcript.fields | transcript.tags).items()
        if column_key(key) == column_key(name)
    )
    return any(value == wanted if equals else value not in _UNSET for value in values)
