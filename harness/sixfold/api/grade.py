"""`grade`: transcripts in, a stored run out."""

import os
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Literal, Unpack

from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job, Sources
from sixfold.api.options import Options, takes_options
from sixfold.core.errors import IncompleteError
from sixfold.core.paths import path_text
from sixfold.core.run import DimensionSummary, Item, JudgeInfo, RunSummary
from sixfold.core.transcript import Transcript
from sixfold.engine.forecast import Forecast, forecast
from sixfold.trust.retirement import warn_of_retirements
from sixfold.trust.standing import judged_by, with_standing
from sixfold.workspace.run_writer import RunWriter
from sixfold.workspace.runs import Run


class IncompleteRunError(IncompleteError):
    """A run that stopped early. `run` holds what it graded; grading again resumes."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


@takes_options
def grade(*sources: Sources, **options: Unpack[Options]) -> Run:
    """Grade transcripts on every dimension, and store the run.

    Verdicts already in the workspace's cache are not paid for again, so the same call resumes a
    run that was stopped.

    Args:
        sources: Files, folders, `Transcript`s, records or message lists; or collections of them.
        options: See `Options`.

    Raises:
        InputError: The input, a rubric or the configuration is wrong.
        IncompleteRunError: The provider, a pin or the budget stopped the run.
    """
    return run_blocking(lambda: agrade(*sources, **options))


@takes_options
async def agrade(*sources: Sources, **options: Unpack[Options]) -> Run:
    """`grade`, as a coroutine."""
    job = Job(options)
    return await grade_transcripts(job, job.transcripts(sources), input_names(sources))


@takes_options
def estimate(*sources: Sources, **options: Unpack[Options]) -> Forecast:
    """The calls and money that `grade` would spend. Nothing is sent or written."""
    job = Job(options)
    with job.cache() as cache:
        return forecast(
            job.transcripts(sources), job.judges, cache, batch=bool(options.get("batch"))
        )


async def grade_transcripts(
    job: Job,
    transcripts: Iterable[Transcript],
    inputs: list[str],
    command: Literal["grade", "compare"] = "grade",
    *,
    notes: Sequence[str] = (),
) -> Run:
    """Grade with `job.panels`, and store the run. `notes` join the reader's warnings."""
    now = datetime.now(UTC)
    summary = RunSummary(
        run=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=now,
        command=command,
        inputs=[job.redacted(name) for name in inputs],
        limit=job.options.get("limit"),
        dimensions={panel.dimension: DimensionSummary() for panel in job.panels},
    )
    warn_of_retirements(job.judges)
    _set_judges(job, summary, [judge.info for judge in job.judges])
    # Bad input is met before a run is stored, or it would become the latest.
    stream = iter(transcripts)
    first = list(islice(stream, 1))
    summary.sample = job.report.sample

    async with job.engine(spend=summary) as engine:
        writer = RunWriter(job.workspace.runs_folder, engine.cache.database, summary)
        engine.cache.run = summary.run

        async def grade_one(position: int, transcript: Transcript) -> None:
            writer.add(position, transcript, await engine.decide(transcript, job.panels))

        try:
            with job.progress(engine, "Grading"):
                await engine.each(chain(first, stream), grade_one)
            summary.complete = True
        except IncompleteError as error:
            summary.stop_reason = job.redacted(str(error))
        finally:
            summary.unread = job.report.unread
            summary.warnings = [
                job.redacted(warning) for warning in (*job.report.warnings(), *notes)
            ]
            engine.cache.commit()
            judges = [job.info(judge, engine) for judge in job.judges]
            _set_judges(job, summary, judges, writer.run)
            writer.save()
    if summary.stop_reason:
        raise IncompleteRunError(summary.stop_reason, writer.run)
    return writer.run


def input_names(sources: Sequence[Sources]) -> list[str]:
    groups = (source if isinstance(source, list | tuple) else [source] for source in sources)
    return [
        path_text(one) for group in groups for one in group if isinstance(one, str | os.PathLike)
    ]


def _set_judges(
    job: Job, summary: RunSummary, judges: list[JudgeInfo], items: Iterable[Item] = ()
) -> None:
    summary.dimensions = judged_by(summary.dimensions, with_standing(job.workspace, judges, items))
