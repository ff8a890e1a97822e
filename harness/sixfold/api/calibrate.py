"""`calibrate`: hold each judge against labels and the bias tests, and write its record."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, Unpack, overload

from msgspec.structs import replace

from sixfold.api.blocking import run_blocking
from sixfold.api.grade import input_names
from sixfold.api.job import Job, Sources
from sixfold.api.labelled import (
    LabelOptions,
    check_dev_share,
    label_source,
    reference_judges,
    stored_run,
    transcripts_in,
    with_judges_of,
    with_warnings,
)
from sixfold.api.options import takes_options
from sixfold.core.errors import InputError
from sixfold.engine.forecast import Forecast
from sixfold.trust.calibration import CalibrationInputs
from sixfold.trust.label_sources import labels_path, read_labelled
from sixfold.trust.plan import CalibrationPlan
from sixfold.trust.results import Calibration
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import Run

_log = logging.getLogger(__name__)


class CalibrateOptions(LabelOptions, total=False):
    """All that `calibrate` takes, but `dry_run`."""

    bias: bool
    reference: str | Sequence[str] | None
    dev: bool
    dev_share: float | None
    fail_rate: float | None
    keep_edited: bool


@overload
def calibrate(
    *sources: Sources | Run, dry_run: Literal[False] = False, **options: Unpack[CalibrateOptions]
) -> Calibration: ...
@overload
def calibrate(
    *sources: Sources | Run, dry_run: Literal[True], **options: Unpack[CalibrateOptions]
) -> Forecast: ...
@overload
def calibrate(
    *sources: Sources | Run, dry_run: bool, **options: Unpack[CalibrateOptions]
) -> Calibration | Forecast: ...
@takes_options
def calibrate(
    *sources: Sources | Run,
    bias: bool = True,
    reference: str | Sequence[str] | None = None,
    dev: bool = False,
    dev_share: float | None = None,
    fail_rate: float | None = None,
    keep_edited: bool = False,
    dry_run: bool = False,
    **options: Unpack[LabelOptions],
) -> Calibration | Forecast:
    """Measure each judge's agreement with the labels, test it for bias, and write its record.

    Args:
        sources: Transcripts, as for `grade`; or a stored run, by default the latest.
        bias: Run the bias tests, without which no judge is certified.
        reference: Judges of other families, by name or model id, for the self-preference test.
        dev: Judge only the development split, and list its disagreements. It spends no attempt.
        dev_share: The share of tasks kept for development: 0.3, or what was last chosen.
        fail_rate: The share of real traffic that fails, at which to state kappa and precision.
        keep_edited: Use labels with no `content_hash` whose items changed since the last time.
        dry_run: Return the calls and price, and send nothing.
        options: See `LabelOptions`. With `model`, the workspace's own judges are left as they are.

    Raises:
        InputError: The input, the labels or the configuration is wrong.
        IncompleteError: The provider, a pin or the budget stopped it. The same call resumes.
    """
    check_dev_share(dev_share)
    if fail_rate is not None and not 0 < fail_rate < 1:
        raise InputError(f"--fail-rate must be between 0 and 1, not {fail_rate}.")
    job, source = Job(options), label_source(options)
    run = stored_run(job.workspace, sources)
    job = with_judges_of(job, run)
    stream = with_warnings(job, transcripts_in(job, [run] if run else sources))
    given = read_labelled(job.workspace, stream, source, [p.dimension for p in job.panels])
    inputs = CalibrationInputs(
        workspace=job.workspace,
        pool=given.pool,
        origin=_portable(job, source, [s for s in sources if not isinstance(s, Run)]),
        table=labels_path(job.workspace, source).name,
        is_run=run is not None,
        is_limited=bool(job.options.get("limit") or (run and run.summary.limit)),
        keep_edited=keep_edited,
        development_only=dev,
        development_share=dev_share,
        fail_rate=fail_rate,
    )
    plan = CalibrationPlan(
        inputs,
        given,
        job.panels,
        bias=bias,
        references=reference_judges(job, reference),
        are_successors=bool(job.options.get("model")),
    )
    with job.cache() as cache:
        forecast = plan.forecast(cache)
    if dry_run:
        return forecast
    _log.info("Calibrating: %s.", forecast)

    async def carry_out() -> Calibration:
        async with job.engine(plan.called) as engine:
            identify = partial(job.info, engine=engine)
            return await plan.run(engine, identify, partial(job.progress, engine))

    return run_blocking(carry_out)


def _portable(job: Job, source: LabelSource, sources: Sequence[Sources]) -> LabelSource:
    """The source as a record may hold it: with no path but those inside the workspace."""
    root = job.workspace.root.resolve()

    def inside(paths: Iterable[str | Path | None]) -> tuple[str, ...]:
        found = (Path(os.path.abspath(path)) for path in paths if path)  # noqa: PTH100
        own = (path for path in found if path.exists() and path.is_relative_to(root))
        return tuple(path.relative_to(root).as_posix() for path in own)

    table = None if source.label_field else labels_path(job.workspace, source)
    join = job.options.get("join") or ()
    reading = {
        "fields": dict(job.options.get("fields") or {}),
        "dataset": job.options.get("dataset"),
        "join": inside([join] if isinstance(join, str | Path) else join),
        "policy": next(iter(inside([job.options.get("policy")])), None),
    }
    return replace(
        source,
        inputs=inside(input_names(sources)),
        labels=next(iter(inside([table])), None),
        dimensions=tuple(p.dimension for p in job.panels if job.options.get("dimensions")),
        reading={name: value for name, value in reading.items() if value},
    )
