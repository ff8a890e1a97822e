"""Amazon Bedrock's model invocation logs."""

from collections.abc import Iterator

from sixfold.core.transcript import lookup
from sixfold.readers.draft import LogDraft
from sixfold.readers.files import BadRecordError
from sixfold.readers.formats.base import ReadContext, RecordFormat
from sixfold.readers.payloads import is_reply
from sixfold.readers.values import Record


def _read(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    reply, error = lookup(record, "output.outputBodyJson"), record.get("errorCode")
    if not (error or is_reply(reply)):
        raise BadRecordError(
            "the log holds no whole chat reply for this call; streamed chunks and bodies "
            "kept in S3 are not read"
        )
    request = lookup(record, "input.inputBodyJson")
    row = {"input": request, "output": reply, "error": error, "model": record.get("modelId")}
    yield LogDraft(record=row, is_one_call=True)


INVOCATION = RecordFormat(
    "bedrock", "schemaType", lambda r: r["schemaType"] == "ModelInvocationLog", _read
)
