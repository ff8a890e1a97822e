"""`calibrate`: hold each judge against labels and the bias tests, and write its record."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from msgspec.structs import asdict, replace

from sixfold.api.bias import reference_judges
from sixfold.api.grade import input_names
from sixfold.api.job import Job, Sources, run_blocking
from sixfold.api.labelled import (
    LabelledInput,
    LabelOptions,
    job_and_origin,
    labels_path,
    read_labelled,
    with_judges_of,
)
from sixfold.core.errors import InputError, SixfoldError
from sixfold.core.rating import OVERALL
from sixfold.core.run import Spend
from sixfold.core.verdict import Verdict
from sixfold.engine.engine import Engine
from sixfold.engine.forecast import Forecast
from sixfold.judging.judge import CHECKS, Judge, Panel
from sixfold.stats.proportions import overall_result
from sixfold.trust.bias.probing import Probing
from sixfold.trust.calibration import Calibrating, Setting
from sixfold.trust.canary import add_baseline_to
from sixfold.trust.labels import Labelled, label_items, without_edited
from sixfold.trust.results import Calibration, panel_report, report_of
from sixfold.trust.retirement import warn_of_retirements
from sixfold.trust.split import DEVELOPMENT_SHARE, Split, split_labels
from sixfold.trust.standing import RESULTS, with_standing
from sixfold.trust.successor import succession
from sixfold.trust.together import measure_joints
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import Run

_log = logging.getLogger(__name__)

_Work = dict[str, list[Judge]]
"""Who is to judge each item, by its id."""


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
    if dev_share is not None and not 0 <= dev_share <= 1:
        raise InputError(f"--dev-share must be from 0 to 1, not {dev_share}.")
    if fail_rate is not None and not 0 < fail_rate < 1:
        raise InputError(f"--fail-rate must be between 0 and 1, not {fail_rate}.")
    job, origin = job_and_origin(options)
    job = with_judges_of(job, sources)
    given = read_labelled(job, sources, origin)
    setting = Setting(
        workspace=job.workspace,
        pool=given.pool,
        origin=_portable(job, origin, [s for s in sources if not isinstance(s, Run)]),
        table=labels_path(job.workspace, origin).name,
        is_run=given.run is not None,
        development_only=dev,
        development_share=dev_share,
        fail_rate=fail_rate,
    )
    splits = _splits(job, setting, given, keep_edited)
    references = reference_judges(job, reference)
    job = job.with_panels([*job.panels, *_exact_remainder(job)])
    plan = _Plan(job, setting, given, splits, bias=bias, references=references)
    forecast = plan.forecast()
    if dry_run:
        return forecast
    _log.info("Calibrating: %s.", forecast)
    return run_blocking(plan.run)


class _Plan:
    """The calls of one calibration, priced before any is made."""

    def __init__(
        self,
        job: Job,
        setting: Setting,
        given: LabelledInput,
        splits: dict[str, Split],
        *,
        bias: bool,
        references: Sequence[Judge],
    ) -> None:
        self.job, self.setting, self.splits = job, setting, splits
        self.transcripts = given.transcripts
        self.verdicts: dict[tuple[Judge, str], Verdict] = {}
        self.trials = _trials(job, setting, splits)
        self.present = self._present_panels()
        self.work = self._work()
        self.present_work = _work_of(
            (judge, trial.items)
            for trial in self.trials
            if (panel := self.present.get(trial.judge.dimension))
            for judge in panel.judges
        )
        self.probed = [
            trial
            for trial in self.trials
            if bias and (trial.needs_bias_tests or (references and trial.is_attempt))
        ]
        self.references = references
        used = {(t.judge.dimension, i.transcript.id) for t in self.probed for i in t.items}
        ratings = [rating for rating in given.ratings if (rating.dimension, rating.item) in used]
        transcripts = [self.transcripts[name] for name in dict.fromkeys(r.item for r in ratings)]
        judges = [trial.judge for trial in self.probed]
        self.probing = Probing(
            job.workspace, judges, transcripts, ratings, references=self.references
        )

    def forecast(self) -> Forecast:
        warn_of_retirements(trial.judge for trial in self.trials)
        forecast = Forecast()
        with self.job.cache() as cache:
            for name, judges in (*self.work.items(), *self.present_work.items()):
                forecast.add(self.transcripts[name], judges, cache)
            self.probing.add_to(forecast, cache)
            for trial in self.trials:
                trial.announce()
                add_baseline_to(forecast, trial.judge, trial.canary_items(), cache)
        forecast.items = len(self.work)
        return forecast

    async def run(self) -> Calibration:
        job, spend = self.job, Spend()
        others = [judge for panel in self.present.values() for judge in panel.judges]
        async with job.engine([*others, *self.references, *job.judges], spend) as engine:
            await self._judge(engine, "Judging", self.work)
            any_cached = spend.cached_verdicts > 0
            for trial in self.trials:
                trial.read_record(job.info(trial.judge, engine))
                trial.measure(self.verdicts)
            self._save_joints(engine)
            for trial in self.trials:
                with job.progress(engine, "Canary", len(trial.canary_items()) or 1):
                    await trial.freeze_canary(engine, self.verdicts, any_cached=any_cached)
            await self._test_bias(engine)
            try:
                await self._judge(engine, "The present judge", self.present_work)
            except SixfoldError as error:
                # A successor is most needed when the present model is gone.
                _log.warning("There is no comparison with the present judge. %s", error)
                self.present = {}
        return self._report(spend)

    async def _judge(self, engine: Engine, title: str, work: _Work) -> None:
        async def judge(_: int, name: str) -> None:
            verdicts = await engine.judge(self.transcripts[name], work[name])
            self.verdicts.update(zip(((j, name) for j in work[name]), verdicts, strict=True))

        if work:
            with self.job.progress(engine, title, len(work)):
                await engine.each(work, judge)

    async def _test_bias(self, engine: Engine) -> None:
        if not self.probed:
            return
        with self.job.progress(engine, "Probing", self.probing.size or 1):
            await self.probing.run(engine)
        for trial in self.probed:
            if trial.record.describes(trial.info):
                tests = self.probing.tests(trial.judge)
                trial.record = self.job.workspace.records.save_bias(trial.info, tests)

    def _save_joints(self, engine: Engine) -> None:
        if self.setting.development_only:
            return
        job = self.job
        joints = measure_joints(
            self.setting, job.panels, self.splits, self.verdicts, lambda j: job.info(j, engine)
        )
        if joints:
            job.workspace.records.save_joints(joints)

    def _report(self, spend: Spend) -> Calibration:
        infos = [trial.info for trial in self.trials]
        judges = with_standing(self.job.workspace, infos, self.setting.pool)
        members = defaultdict(list)
        for trial, judge in zip(self.trials, judges, strict=True):
            present = self.present.get(judge.dimension)
            change = succession(trial, present, self.verdicts) if present and trial.items else None
            members[judge.dimension].append(report_of(trial, judge, self.verdicts, change))
        result = overall_result(RESULTS[judge.standing] for judge in judges)
        return Calibration(
            **asdict(spend),
            result="not_applicable" if self.setting.development_only else result,
            probes=str(self.probing.table) if self.probing.table else None,
            dimensions={name: panel_report(own) for name, own in members.items()},
        )

    def _work(self) -> _Work:
        wanted = [(trial.judge, trial.items) for trial in self.trials]
        if not self.setting.development_only:
            # The conjunction is measured too, on what is labelled so or costs nothing.
            for judge in self.job.judges:
                for name, split in self.splits.items():
                    is_needed = name in (OVERALL, judge.dimension)
                    items = split.certifying
                    wanted.append(
                        (judge, [i for i in items if is_needed or not judge.criteria(i.transcript)])
                    )
        return _work_of(wanted)

    def _present_panels(self) -> dict[str, Panel]:
        """The calibrated judges that those of `--model` would succeed."""
        workspace, present = self.job.workspace, {}
        for panel in self.job.panels if self.job.options.get("model") else ():
            # A present judge that cannot be set up is no reason to refuse its successor.
            with suppress(InputError):
                (own,) = workspace.panels(dimensions=[panel.dimension])
                names = {judge.name for judge in own.judges}
                records = (workspace.records.load(name, panel.dimension) for name in names)
                is_other = names.isdisjoint(judge.name for judge in panel.judges)
                if is_other and any(record and record.agreement for record in records):
                    present[panel.dimension] = own
        return present


def _exact_remainder(job: Job) -> list[Panel]:
    """The other dimensions, if exact checks decide them all. They complete the conjunction."""
    chosen = {panel.dimension for panel in job.panels}
    config, rubrics = job.workspace.config, job.workspace.rubrics
    names = [name for name in rubrics if name not in chosen and config.assignment(name).enabled]
    with suppress(InputError):  # A judge that cannot be set up is no exact check.
        rest = job.workspace.panels(dimensions=names) if names else []
        if all(judge.name == CHECKS for panel in rest for judge in panel.judges):
            return rest
    return []


def _work_of(wanted: Iterable[tuple[Judge, Iterable[Labelled]]]) -> _Work:
    work: defaultdict[str, dict[Judge, None]] = defaultdict(dict)
    for judge, items in wanted:
        for item in items:
            work[item.transcript.id][judge] = None
    return {name: list(judges) for name, judges in work.items()}


def _splits(
    job: Job, setting: Setting, given: LabelledInput, keep_edited: bool
) -> dict[str, Split]:
    """What one judge's errors taught the user, it taught for every judge of that rubric."""
    workspace, splits = job.workspace, {}
    for dimension, items in label_items(given.ratings, given.transcripts).items():
        records = workspace.records.of_dimension(dimension)
        if not keep_edited:
            items = without_edited(items, {e for r in records for e in r.labelled}, setting.table)
        # A judge keeps the share that it was given, and a new one takes that of the others.
        own = {judge.name for judge in job.judges}
        records.sort(key=lambda record: record.judge not in own)
        shares = [setting.development_share, *(record.development_share for record in records)]
        rubric = workspace.rubrics.get(dimension)
        if items:
            splits[dimension] = split_labels(
                items,
                next((share for share in shares if share is not None), DEVELOPMENT_SHARE),
                {task for record in records for task in record.development},
                rubric.examples if rubric else (),
            )
    return splits


def _trials(job: Job, setting: Setting, splits: dict[str, Split]) -> list[Calibrating]:
    trials, unable = [], []
    for judge in job.judges:
        if split := splits.get(judge.dimension):
            if judge.name == CHECKS or any(judge.can_read(i.transcript) for i in split.items):
                trials.append(Calibrating(setting, judge, split))
            else:
                unable.append(judge.dimension)
    problem = f"The embedded model cannot judge {', '.join(unable)} on these items: use --model ID."
    if not trials:
        raise InputError(problem if unable else "No label is left to calibrate on.")
    if unable:
        _log.warning("%s", problem)
    return trials


def _portable(job: Job, origin: LabelSource, sources: Sequence[Sources]) -> LabelSource:
    """The origin as a record may hold it: with no path but those inside the workspace."""
    root = job.workspace.root.resolve()

    def inside(paths: Iterable[str | Path | None]) -> tuple[str, ...]:
        found = (Path(os.path.abspath(path)) for path in paths if path)  # noqa: PTH100
        own = (path for path in found if path.exists() and path.is_relative_to(root))
        return tuple(path.relative_to(root).as_posix() for path in own)

    table = None if origin.label_field else labels_path(job.workspace, origin)
    join = job.options.get("join") or ()
    reading = {
        "fields": dict(job.options.get("fields") or {}),
        "join": inside([join] if isinstance(join, str | Path) else join),
        "policy": next(iter(inside([job.options.get("policy")])), None),
    }
    return replace(
        origin,
        inputs=inside(input_names(sources)),
        labels=next(iter(inside([table])), None),
        dimensions=tuple(p.dimension for p in job.panels if job.options.get("dimensions")),
        reading={name: value for name, value in reading.items() if value},
    )
