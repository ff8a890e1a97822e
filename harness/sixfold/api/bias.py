"""`bias`: test judges for position, verbosity, self-preference and injection."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from sixfold.api.job import Job, Sources, run_blocking
from sixfold.api.labelled import (
    LabelOptions,
    job_and_origin,
    read_labelled,
    stored_run,
    transcripts_in,
    with_judges_of,
)
from sixfold.core.errors import InputError
from sixfold.core.rating import Rating
from sixfold.core.run import Spend
from sixfold.core.transcript import Transcript
from sixfold.engine.forecast import Forecast
from sixfold.judging.judge import EMBEDDED, Judge
from sixfold.ratings.table import is_ratings_table, read_ratings
from sixfold.trust.bias.cases import VARIANTS, variant_of
from sixfold.trust.bias.measure import measure
from sixfold.trust.bias.plan import ITEMS
from sixfold.trust.bias.probing import Probing
from sixfold.trust.bias.report import BiasReport, bias_report
from sixfold.trust.standing import with_standing
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import Run

_log = logging.getLogger(__name__)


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
    job, origin = job_and_origin(options)
    paths = [Path(one) for one in sources if isinstance(one, str | os.PathLike)]
    wants_calls = origin.label_field or options.get("model")
    if tables := [] if wants_calls else [path for path in paths if is_ratings_table(path)]:
        if len(tables) < len(sources):
            raise InputError(f"{tables[0]} is a ratings table. Pass it as --labels, or alone.")
        return Forecast() if dry_run else _test_tables(job, tables, origin, _names(truth))

    job = with_judges_of(job, sources)
    transcripts, ratings = _read(job, sources, origin)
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


def reference_judges(job: Job, names: str | Sequence[str] | None) -> list[Judge]:
    """These judges on the job's dimensions. A model id is reached at the job's `api_base`."""
    workspace, judges = job.workspace, []
    for name in _names(names):
        is_model_id = name not in (EMBEDDED, *workspace.models.names())
        panels = workspace.panels(
            dimensions=[panel.dimension for panel in job.panels],
            models=[name],
            api_base=job.options.get("api_base") if is_model_id else None,
            api_key_env=job.options.get("api_key_env") if is_model_id else None,
        )
        judges += [judge for panel in panels for judge in panel.judges]
    return judges


def _test_tables(job: Job, tables: list[Path], origin: LabelSource, truth: list[str]) -> BiasReport:
    read = partial(
        read_ratings,
        pass_at=origin.pass_at,
        fail_at=origin.fail_at,
        dimensions=[path.stem for path in job.workspace.rubrics_folder.glob("*.y*ml")],
        verdicts_only=True,
    )
    ratings = []
    for path in tables:
        ratings += read(
            path,
            source=None if origin.labels else origin.source,
            columns=origin.columns,
            rater=path.name.partition(".")[0],
            several_raters=len(tables) == 1 and not origin.labels,
        )
    if origin.labels:
        labels = read(Path(origin.labels), source=origin.source)
        truth = [*truth, *{row.rater for row in labels if row.source is None}]
        ratings += labels
    # Where only one of the files names the dimension, both are about it.
    if len(named := {rating.dimension for rating in ratings}) == 2 and None in named:
        (dimension,) = named - {None}
        ratings = [replace(rating, dimension=dimension) for rating in ratings]
    if wanted := _names(job.options.get("dimensions")):
        ratings = [rating for rating in ratings if rating.dimension in (*wanted, None)]
    where, raters = ", ".join(map(str, tables)), {rating.rater for rating in ratings}
    if not ratings:
        raise InputError(f"{where} has no rating on {' or '.join(wanted)}.")
    if absent := [name for name in truth if name not in raters]:
        known = ", ".join(sorted(raters)[:20])
        raise InputError(f"{where} has no rater {absent[0]!r}. Use one of: {known}.")
    if unknown := sorted({variant_of(rating) for rating in ratings} - {*VARIANTS}):
        raise InputError(
            f"{where} has the variant {unknown[0][:60]!r}. Use one of: {', '.join(VARIANTS)}."
        )
    if not (judges := measure(ratings, job.workspace, truth)):
        raise InputError(
            f"{where} holds labels and no judge's verdicts. To probe a judge, run "
            "`sixfold bias PATH --labels TABLE`."
        )
    return bias_report(judges)


def _read(
    job: Job, sources: Sequence[Sources | Run], origin: LabelSource
) -> tuple[list[Transcript], list[Rating]]:
    """Every item, since those with no label can still be probed; and the labels."""
    run = stored_run(job.workspace, sources)
    if not (origin.labels or origin.label_field):
        transcripts = list(transcripts_in(job, [run] if run else sources))
        for warning in job.report.warnings():
            _log.warning("%s", warning)
        return transcripts, []
    given = read_labelled(job, sources, origin)
    is_whole = len(given.pool) == len(given.transcripts)
    rest = () if is_whole else transcripts_in(job, [run] if run else sources)
    return list(({t.id: t for t in rest} | given.transcripts).values()), given.ratings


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


def _names(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())
