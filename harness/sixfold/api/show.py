"""`show`: what the readers found, and what a judge is sent."""

from typing import Unpack

from msgspec import Struct

from sixfold.analysis.survey import Survey, survey
from sixfold.api.job import Job, Sources
from sixfold.api.options import JudgeOptions, ReadingOptions, takes_options
from sixfold.core.errors import InputError
from sixfold.judging.rendering import Rendering
from sixfold.providers.call import Request


class ShowOptions(ReadingOptions, JudgeOptions, total=False):
    """How to read the input, and whose view of it is wanted."""


class Prompts(Struct):
    """What one judge is sent about one item: a request, one per window, or none."""

    dimension: str
    judge: str
    requests: list[Request]
    is_sent: bool
    """False where no hosted model is assigned: `requests` is then what one would be sent."""


@takes_options
def show(*sources: Sources, **options: Unpack[ShowOptions]) -> Survey:
    """What the readers find in the input, and what each dimension has to go on."""
    job = Job(options)
    found = survey(job.transcripts(sources), job.panels)
    found.formats, found.unread = dict(job.report.formats), job.report.unread
    found.warnings = job.report.warnings()
    return found


@takes_options
def prompts(*sources: Sources, item: str, **options: Unpack[ShowOptions]) -> list[Prompts]:
    """Exactly what each judge is sent about the item with this id. Nothing is sent now."""
    job = Job(options)
    transcript = next((t for t in job.transcripts(sources) if t.id == item), None)
    if transcript is None:
        raise InputError(f"No transcript has the id {item!r}. `sixfold show PATH` lists some ids.")
    rendering = Rendering(transcript)
    return [
        Prompts(
            judge.dimension,
            judge.name,
            judge.requests(rendering) if judge.criteria(transcript) else [],
            is_sent=judge.reads_prompts,
        )
        for judge in job.judges
    ]
