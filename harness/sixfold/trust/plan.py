"""One `calibrate`: which judge is tried on which labels, priced before any call is made."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from msgspec.structs import asdict

from sixfold.core.errors import InputError, SixfoldError
from sixfold.core.rating import OVERALL
from sixfold.core.run import JudgeInfo, Spend
from sixfold.core.verdict import Verdict
from sixfold.engine.engine import Engine
from sixfold.engine.forecast import Forecast
from sixfold.judging.judge import Judge, Panel
from sixfold.reporting.reasons.certification import cannot_certify
from sixfold.stats.proportions import overall_result
from sixfold.trust.bias.probing import Probing
from sixfold.trust.calibration import CalibrationAttempt, CalibrationInputs
from sixfold.trust.canary import baseline_calls
from sixfold.trust.joint import measure_joints
from sixfold.trust.label_sources import LabelledInput
from sixfold.trust.labels import LabelledItem, label_items, seen_labels, without_edited
from sixfold.trust.results import Calibration, judge_report, panel_report
from sixfold.trust.retirement import warn_of_retirements
from sixfold.trust.split import DEVELOPMENT_SHARE, Split, split_labels
from sixfold.trust.standing import RESULTS, with_standing
from sixfold.trust.successor import succession
from sixfold.workspace.cache import Cache
from sixfold.workspace.workspace import Workspace

_log = logging.getLogger(__name__)

_Work = dict[str, list[Judge]]
"""Who is to judge each item, by its id."""
Progress = Callable[[str, int], AbstractContextManager[None]]
"""Shows a step's title, and how many of its items are done."""
Identify = Callable[[Judge], JudgeInfo]
"""Says who a judge is, now that replies may have pinned its model."""


class CalibrationPlan:
    """The calls of one calibration: priced with `forecast`, then `run`."""

    def __init__(
        self,
        inputs: CalibrationInputs,
        given: LabelledInput,
        panels: Sequence[Panel],
        *,
        bias: bool,
        references: Sequence[Judge],
        are_successors: bool,
    ) -> None:
        """Split the labels, and choose the calls.

        Args:
            inputs: What the judges' calibrations have in common.
            given: The transcripts and their labels.
            panels: Who is calibrated.
            bias: Whether to run the bias tests.
            references: Judges of other families, for the self-preference test.
            are_successors: The panels were named in place of the workspace's own.
        """
        self.inputs, self.workspace, self.transcripts = inputs, inputs.workspace, given.transcripts
        self.panels = [*panels, *_exact_remainder(self.workspace, panels)]
        self.judges = [judge for panel in self.panels for judge in panel.judges]
        self.splits = splits_of(
            inputs.workspace,
            given,
            {j.name for panel in panels for j in panel.judges},
            share=inputs.development_share,
            table=inputs.table,
            keep_edited=inputs.keep_edited,
        )
        self.attempts, self.unable = _attempts(inputs, self.judges, self.splits)
        self.verdicts: dict[tuple[Judge, str], Verdict] = {}
        self.present = _present_panels(self.workspace, self.panels) if are_successors else {}
        self.called = [
            *(j for p in self.present.values() for j in p.judges),
            *references,
            *self.judges,
        ]
        """Every judge that the engine must be able to call."""
        self.work = self._work()
        self.present_work = _work_of(
            (judge, attempt.items)
            for attempt in self.attempts
            if (panel := self.present.get(attempt.judge.dimension))
            for judge in panel.judges
        )
        self.probed = [
            attempt
            for attempt in self.attempts
            if bias and (attempt.needs_bias_tests or (references and attempt.may_certify))
        ]
        self._ratings, self._references = given.ratings, references

    def _probing(self, attempts: Sequence[CalibrationAttempt]) -> Probing:
        used = {(a.judge.dimension, i.transcript.id) for a in attempts for i in a.items}
        ratings = [rating for rating in self._ratings if (rating.dimension, rating.item) in used]
        transcripts = [self.transcripts[name] for name in dict.fromkeys(r.item for r in ratings)]
        judges = [attempt.judge for attempt in attempts]
        # A member of the panel that is not tested can still be a reference for one that is.
        references = [*self._references, *(a.judge for a in self.probed if a not in attempts)]
        return Probing(self.workspace, judges, transcripts, ratings, references=references)

    def _warn_of_short_labels(self) -> None:
        short: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)
        for one in self.attempts:
            if one.is_short:
                short[one.judge.name, one.could_without_development].append(one.judge.dimension)
        for (name, could), dimensions in short.items():
            who = f"{name} on {', '.join(dimensions)}"
            _log.warning("%s", cannot_certify(who, could_without_development=could))

    def forecast(self, cache: Cache) -> Forecast:
        self._warn_of_short_labels()
        warn_of_retirements(attempt.judge for attempt in self.attempts)
        forecast = Forecast()
        for name, judges in (*self.work.items(), *self.present_work.items()):
            forecast.add(self.transcripts[name], judges, cache)
        self._probing(self.probed).add_to(forecast, cache)
        for attempt in self.attempts:
            attempt.announce()
            for item in attempt.canary_items():
                for call in baseline_calls(attempt.judge, item):
                    forecast.add_calls([call], cache)
        forecast.items = len(self.work)
        return forecast

    async def run(self, engine: Engine, identify: Identify, progress: Progress) -> Calibration:
        """Make the calls, and write the records."""
        await self._judge(engine, progress, "Judging", self.work)
        any_cached = engine.spend.cached_verdicts > 0
        for attempt in self.attempts:
            attempt.read_record(identify(attempt.judge))
            attempt.measure(self.verdicts)
        self._save_joints(identify)
        for attempt in self.attempts:
            with progress("Canary", len(attempt.canary_items()) or 1):
                await attempt.freeze_canary(engine, self.verdicts, any_cached=any_cached)
        probes = await self._test_bias(engine, progress)
        try:
            await self._judge(engine, progress, "The present judge", self.present_work)
        except SixfoldError as error:
            # A successor is most needed when the present model is gone.
            _log.warning("There is no comparison with the present judge. %s", error)
            self.present = {}
        return self._report(engine.spend, probes)

    async def _judge(self, engine: Engine, progress: Progress, title: str, work: _Work) -> None:
        async def judge(_: int, name: str) -> None:
            verdicts = await engine.judge(self.transcripts[name], work[name])
            self.verdicts.update(zip(((j, name) for j in work[name]), verdicts, strict=True))

        if work:
            with progress(title, len(work)):
                await engine.each(work, judge)

    async def _test_bias(self, engine: Engine, progress: Progress) -> Path | None:
        """Only for judges that cleared the floors, as probes could certify no other."""
        if not (cleared := [one for one in self.probed if one.figures.result == "pass"]):
            return None
        probing = self._probing(cleared)
        with progress("Probing", probing.size or 1):
            await probing.run(engine)
        for attempt in cleared:
            if attempt.record.describes(attempt.info):
                tests = probing.tests(attempt.judge)
                attempt.record = self.workspace.records.save_bias(attempt.info, tests)
        return probing.table

    def _save_joints(self, identify: Identify) -> None:
        if self.inputs.development_only:
            return
        floors, run = self.workspace.config.floors, self.inputs.run
        if joints := measure_joints(self.panels, self.splits, self.verdicts, identify, floors, run):
            self.workspace.records.save_joints(joints)

    def _report(self, spend: Spend, probes: Path | None) -> Calibration:
        infos = [attempt.info for attempt in self.attempts]
        judges = with_standing(self.workspace, infos, self.inputs.pool)
        members = defaultdict(list)
        for attempt, judge in zip(self.attempts, judges, strict=True):
            present = self.present.get(judge.dimension)
            change = (
                succession(attempt, present, self.verdicts) if present and attempt.items else None
            )
            members[judge.dimension].append(judge_report(attempt, judge, self.verdicts, change))
        results = [RESULTS[judge.standing] for judge in judges]
        # A labelled dimension that went untested must not pass for a certified one.
        result = overall_result([*results, "inconclusive"] if self.unable else results)
        return Calibration(
            **asdict(spend),
            result="not_applicable" if self.inputs.development_only else result,
            probes=str(probes) if probes else None,
            dimensions={name: panel_report(own) for name, own in members.items()},
        )

    def _work(self) -> _Work:
        wanted = [(attempt.judge, attempt.items) for attempt in self.attempts]
        if not self.inputs.development_only:
            # The conjunction is measured too, on what is labelled so or costs nothing.
            for judge in self.judges:
                for name, split in self.splits.items():
                    is_needed = name in (OVERALL, judge.dimension)
                    items = split.certifying
                    wanted.append(
                        (judge, [i for i in items if is_needed or not judge.criteria(i.transcript)])
                    )
        return _work_of(wanted)


def _present_panels(workspace: Workspace, successors: Iterable[Panel]) -> dict[str, Panel]:
    """The calibrated judges that these would succeed."""
    present = {}
    for panel in successors:
        # A present judge that cannot be set up is no reason to refuse its successor.
        with suppress(InputError):
            (own,) = workspace.panels(dimensions=[panel.dimension])
            names = {judge.name for judge in own.judges}
            records = (workspace.records.load(name, panel.dimension) for name in names)
            is_other = names.isdisjoint(judge.name for judge in panel.judges)
            if is_other and any(record and record.agreement for record in records):
                present[panel.dimension] = own
    return present


def _exact_remainder(workspace: Workspace, panels: Iterable[Panel]) -> list[Panel]:
    """The other dimensions, if exact checks decide them all. They complete the conjunction."""
    chosen, config = {panel.dimension for panel in panels}, workspace.config
    names = [n for n in workspace.rubrics if n not in chosen and config.assignment(n).enabled]
    with suppress(InputError):  # A judge that cannot be set up is no exact check.
        rest = workspace.panels(dimensions=names) if names else []
        if all(judge.is_exact for panel in rest for judge in panel.judges):
            return rest
    return []


def _work_of(wanted: Iterable[tuple[Judge, Iterable[LabelledItem]]]) -> _Work:
    work: defaultdict[str, dict[Judge, None]] = defaultdict(dict)
    for judge, items in wanted:
        for item in items:
            work[item.transcript.id][judge] = None
    return {name: list(judges) for name, judges in work.items()}


def splits_of(
    workspace: Workspace,
    given: LabelledInput,
    judges: set[str],
    *,
    share: float | None,
    table: str,
    keep_edited: bool = False,
) -> dict[str, Split]:
    """What one judge's errors taught the user, it taught for every judge of that rubric."""
    splits = {}
    for dimension, items in label_items(given.ratings, given.transcripts).items():
        records = workspace.records.of_dimension(dimension)
        if not keep_edited:
            items = without_edited(items, seen_labels(*records), table)
        # A judge keeps the share that it was given, and a new one takes that of the others.
        records.sort(key=lambda record: record.judge not in judges)
        shares = [share, *(record.development_share for record in records)]
        rubric = workspace.rubrics.get(dimension)
        if items:
            splits[dimension] = split_labels(
                items,
                next((one for one in shares if one is not None), DEVELOPMENT_SHARE),
                {task for record in records for task in record.development},
                rubric.examples if rubric else (),
            )
    return splits


def _attempts(
    inputs: CalibrationInputs, judges: Iterable[Judge], splits: dict[str, Split]
) -> tuple[list[CalibrationAttempt], list[str]]:
    """One for each judge that has labels; and the dimensions whose judge cannot read them."""
    attempts, unable = [], []
    for judge in judges:
        if split := splits.get(judge.dimension):
            if judge.is_exact or any(judge.can_read(i.transcript) for i in split.items):
                attempts.append(CalibrationAttempt(inputs, judge, split))
            else:
                unable.append(judge.dimension)
    problem = f"The embedded model cannot judge {', '.join(unable)} on these items: use --model ID."
    if not attempts:
        raise InputError(problem if unable else "No label is left to calibrate on.")
    if unable:
        _log.warning("%s", problem)
    return attempts, unable
