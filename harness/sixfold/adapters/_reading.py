"""A host's record of the agent's work, joined with what the host keeps beside it."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from sixfold.api.grader import only_transcript
from sixfold.core.transcript import Step, Transcript
from sixfold.readers.jsonfiles import plain_value
from sixfold.readers.transcripts import ReadOptions, ReadReport, read_transcripts
from sixfold.readers.values import as_text


def transcript_of(
    record: dict[str, Any], *, answer: object = None, reference: object = None, fields: object = ()
) -> Transcript:
    """Read the record as a file of it would be read.

    Args:
        record: In any format that `grade` reads.
        answer: What the application gave back. Text that no model wrote last is a further step.
        reference: The right answer.
        fields: A mapping for exact checks. It is not searched for an input or an output, since
            a data set's `answer` or `response` is the right one and not the agent's.
    """
    report = ReadReport()
    transcript = only_transcript(read_transcripts([record], ReadOptions(), report), report)
    if isinstance(answer, str) and answer.strip() and answer.strip() != transcript.answer.strip():
        transcript = replace(transcript, steps=(*transcript.steps, Step("assistant", answer)))
    if reference is not None:
        transcript = replace(transcript, references=(as_text(plain_value(reference)),))
    if isinstance(fields, Mapping):
        transcript = replace(transcript, fields={**fields, **transcript.fields})
    return transcript
