"""Results of OpenAI's and Anthropic's batch APIs, with their prompts from the input file."""

from collections.abc import Iterator

from sixfold.readers.draft import LogDraft
from sixfold.readers.files import BadRecordError
from sixfold.readers.formats.base import ReadContext, RecordFormat
from sixfold.readers.values import Record, as_dict, as_text, dicts, first


def _is_result(record: Record) -> bool:
    response, result = record.get("response"), as_dict(record.get("result"))
    return "body" in as_dict(response) or "type" in result or (not response and "error" in record)


def _read(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    result = as_dict(record.get("result"))
    reply = as_dict(as_dict(record.get("response")).get("body") or result.get("message"))
    error = record.get("error") or reply.get("error") or result.get("error")
    row = {
        "id": record["custom_id"],
        "input": _request(as_text(record["custom_id"]), reading),
        "output": None if error or not reply else reply,
        "error": as_dict(error).get("error", error) or (None if reply else result.get("type")),
    }
    yield LogDraft(record=row)


def _request(custom_id: str, reading: ReadContext) -> Record | None:
    neighbours = reading.neighbours
    found = neighbours.find(custom_id, _requests, b'"custom_id"')
    found = [
        each for each in found if reading.path and each[0].parent == reading.path.parent
    ] or found
    if any(request != found[0][1] for _, request in found):
        raise BadRecordError(
            f"several batch inputs have the custom_id {custom_id[:60]!r}; "
            "keep each batch's input and output in a folder of their own"
        )
    neighbours.claimed.update(path for path, _ in found)
    return found[0][1] if found else None


def _requests(records: Iterator[Record]) -> Iterator[tuple[str, Record]]:
    """What a file asks, if it is a batch's input."""
    for record in (each for line in records for each in dicts(line.get("requests")) or [line]):
        if not (request := as_dict(first(record, "body", "params"))):
            return
        yield as_text(record.get("custom_id")), request


RESULT = RecordFormat("batch", "custom_id", _is_result, _read)
