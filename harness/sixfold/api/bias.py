"""`bias`: test judges for position, verbosity, self-preference and injection."""

import logging
import os
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack, overload

from msgspec.structs import replace

from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job, Sources
from sixfold.api.labelled import (
    LabelOptions,
    label_source,
    reference_judges,
    stored_run,
    transcripts_in,
    with_judges_of,
    with_warnings,
)
from sixfold.api.options import as_names, takes_options
from sixfold.core.errors import InputError
from sixfold.core.rating import Rating
from sixfold.core.run import Spend
from sixfold.core.transcript import Transcript
from sixfold.engine.forecast import Forecast
from sixfold.judging.judge import Judge
from sixfold.ratings.table import is_ratings_table
from sixfold.trust.bias.plan import ITEMS, Candidates
from sixfold.trust.bias.probing import Probing
from sixfold.trust.bias.report import BiasReport, bias_report
from sixfold.trust.bias.tables import measure_tables
from sixfold.trust.label_sources import read_labelled
from sixfold.trust.standing import with_standing
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import Run

_log = logging.getLogger(__name__)


class BiasOptions(LabelOptions, total=False):
    """All that `bias` takes, but `dry_run`."""

    truth: str | Sequence[str] | None
    reference: str | Sequence[str] | None
    items: int
    pairwise: bool


@overload
def bias(
    *sources: Sources | Run, dry_run: Literal[False] = False, **options: Unpack[BiasOptions]
) -> BiasReport: ...
@overload
def bias(
    *sources: Sources | Run, dry_run: Literal[True], **options: Unpack[BiasOptions]
) -> Forecast: ...
@overload
def bias(
    *sources: Sources | Run, dry_run: bool, **options: Unpack[BiasOptions]
) -> BiasReport | Forecast: ...
@takes_options
def bias(
    *sources: Sources | Run,
    truth: str | Sequence[str] | None = None,
    reference: str | Sequence[str] | None = None,
    items: int = ITEMS,
    pairwise: bool = False,
    dry_run: bool = False,
    **options: Unpack[LabelOptions],
) -> BiasReport | Forecast:
    """Probe the judges with changed copies of these items, and put the results in their records.

    Given a ratings table instead, test the judges whose verdicts it holds, with no call.

    Args:
        sources: Transcripts, as for `grade`; a stored run; or ratings tables.
        truth: In a table with no `source`, the raters who are people.
        reference: Judges of other families, by name or model id, for the self-preference test.
        items: The most items that one test uses.
        pairwise: Instead, test position in pairs made from the items. No record changes.
        dry_run: Return the calls and price, and send nothing.
        options: See `LabelOptions`. With no `labels` or `label_field`, faults are planted.

    Raises:
        InputError: The input, the labels or the configuration is wrong.
        IncompleteError: The provider, a pin or the budget stopped it. The same call resumes.
    """
    if not sources:
        raise InputError("Name transcripts, a run or a ratings table.")
    if items < 1:
        raise InputError(f"--items must be 1 or more, not {items}.")
    job, source = Job(options), label_source(options)
    paths = [Path(one) for one in sources if isinstance(one, str | os.PathLike)]
    wants_calls = source.label_field or options.get("model")
    if tables := [] if wants_calls else [path for path in paths if is_ratings_table(path)]:
        if len(tables) < len(sources):
            raise InputError(f"{tables[0]} is a ratings table. Pass it as --labels, or alone.")
        if dry_run:
            return Forecast()
        dimensions = as_names(options.get("dimensions"))
        return bias_report(
            measure_tables(job.workspace, tables, source, dimensions, as_names(truth))
        )

    run = stored_run(job.workspace, sources)
    job = with_judges_of(job, run)
    transcripts, ratings = _read(job, [run] if run else sources, source, items)
    references = reference_judges(job, reference)
    probing = Probing(
        job.workspace,
        job.judges,
        transcripts,
        ratings,
        references=references,
        items=items,
        pairwise=pairwise,
    )
    forecast = Forecast(items=len(transcripts))
    with job.cache() as cache:
        probing.add_to(forecast, cache)
    if dry_run:
        return forecast
    _log.info("Testing for bias: %s.", forecast)
    return run_blocking(lambda: _probe(job, probing, references, keep=not pairwise))


def _read(
    job: Job, sources: Sequence[Sources | Run], source: LabelSource, size: int
) -> tuple[list[Transcript], list[Rating]]:
    """The labelled items and enough others, which can still be probed; and the labels."""
    candidates = Candidates(size)
    stream = map(candidates.add, with_warnings(job, transcripts_in(job, sources)))
    if not (source.labels or source.label_field):
        deque(stream, maxlen=0)
        return list(candidates), []
    dimensions = [panel.dimension for panel in job.panels]
    labelled, ratings, _ = read_labelled(job.workspace, stream, source, dimensions)
    return [*labelled.values(), *(one for one in candidates if one.id not in labelled)], ratings


async def _probe(job: Job, probing: Probing, references: list[Judge], *, keep: bool) -> BiasReport:
    spend = Spend()
    async with job.engine([*references, *job.judges], spend) as engine:
        with job.progress(engine, "Probing", probing.size or 1):
            await probing.run(engine)
        infos = [job.info(judge, engine) for judge in job.judges]
        for judge, info in zip(job.judges, infos, strict=True):
            if keep and (tests := probing.for_record(judge)):
                job.workspace.records.save_bias(info, tests)
    judges = [
        replace(probing.result(judge), standing=info.standing, reason=info.reason)
        for judge, info in zip(job.judges, with_standing(job.workspace, infos), strict=True)
    ]
    return bias_report(judges, spend, str(probing.table) if probing.table else None)
