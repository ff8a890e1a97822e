"""Checking that a record still holds: the canary, then the labels added since."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from sixfold.core.estimate import WORST_FIRST, Check, Result
from sixfold.core.run import JudgeInfo, Spend, Standing
from sixfold.core.transcript import Transcript
from sixfold.engine.engine import Engine
from sixfold.engine.forecast import Forecast
from sixfold.judging.judge import Judge, Panel
from sixfold.reporting.reasons import recheck as reasons
from sixfold.stats.certification import Certification, certify
from sixfold.stats.drift import CanaryTest
from sixfold.stats.proportions import overall_result
from sixfold.trust import canary
from sixfold.trust.advice import command
from sixfold.trust.calibration import RENEWAL_LABELS
from sixfold.trust.label_search import NewLabels
from sixfold.trust.labels import LabelledItem, remember
from sixfold.trust.samples import sample_of, verdicts_on
from sixfold.trust.standing import lapses_on, with_standing
from sixfold.trust.status import calibrated_judges, judge_status
from sixfold.workspace.cache import Cache
from sixfold.workspace.records import Record, today
from sixfold.workspace.workspace import Workspace


class JudgeRecheck(Struct, frozen=True, kw_only=True):
    """What was found of one judge."""

    result: Result
    reason: str
    standing: Standing
    judge: JudgeInfo
    canary: CanaryTest | None = None
    new_labels: int = 0
    fail_recall: Check | None = None
    """On the new labels."""
    pass_recall: Check | None = None
    renewed: bool = False
    members: list["JudgeRecheck"] = []
    """Every judge that was checked, if the dimension has several. The rest is the worst one's."""


class Recheck(Spend, kw_only=True):
    """This is what `recheck --json` prints."""

    result: Result
    dimensions: dict[str, JudgeRecheck]


def judges_to_recheck(workspace: Workspace, panels: Sequence[Panel]) -> list[Judge]:
    """Those assigned; or, where none of them is calibrated, those used through `--model`."""
    judges: list[Judge] = []
    for panel in panels:
        calibrated = calibrated_judges(workspace, panel.dimension)
        is_assigned = {judge.name for judge in panel.judges} & {j.name for j in calibrated}
        judges += panel.judges if is_assigned or not calibrated else calibrated
    return judges


def price_recheck(
    frozen: Mapping[Judge, Sequence[Transcript]], new: Mapping[Judge, NewLabels], cache: Cache
) -> Forecast:
    forecast = Forecast()
    for judge, transcripts in frozen.items():
        for transcript in transcripts:
            forecast.items += 1
            forecast.add_calls(canary.rerun_calls(judge, transcript))
        for item in (item for own in new[judge].values() for item in own):
            forecast.add(item.transcript, [judge], cache)
    return forecast


def summarise(spend: Spend, outcomes: Sequence[JudgeRecheck]) -> Recheck:
    by_dimension = defaultdict(list)
    for outcome in outcomes:
        by_dimension[outcome.judge.dimension].append(outcome)
    dimensions = {}
    for name, own in by_dimension.items():
        worst = min(own, key=lambda outcome: WORST_FIRST.index(outcome.result))
        dimensions[name] = replace(worst, members=own) if len(own) > 1 else worst
    result = overall_result(outcome.result for outcome in outcomes)
    # A scheduled job that has nothing to check must not look like one that found nothing wrong.
    result = "inconclusive" if result == "not_applicable" else result
    return Recheck(**asdict(spend), result=result, dimensions=dimensions)


def settled(workspace: Workspace, judge: Judge) -> JudgeRecheck | None:
    """The outcome for a judge whose record no call could bear out."""
    record = workspace.records.load(judge.name, judge.dimension)
    status = judge_status(workspace, judge)
    info, has_lapsed = status.judge, status.lapses is not None and today() >= status.lapses
    result: Result
    if record is None or record.agreement is None or record.is_short or info.standing == "refused":
        result = "not_applicable"
    elif (
        record.alarm or not record.describes(info) or (info.standing == "stale" and not has_lapsed)
    ):
        result = "fail"
    else:
        return None
    return JudgeRecheck(result=result, reason=info.reason, standing=info.standing, judge=info)


async def recheck_judge(
    workspace: Workspace,
    engine: Engine,
    judge: Judge,
    frozen: Sequence[Transcript],
    new_labels: NewLabels,
) -> JudgeRecheck:
    """Run both tests, and write any alarm or renewal to the record."""
    record = workspace.records.bound_to(judge.info)
    found = JudgeRecheck(result="pass", reason="", standing="unproven", judge=judge.info)
    if frozen:
        passes = await canary.count_passes(engine, judge, frozen, canary.rerun_calls)
        test = canary.held_against(record.canary, passes)
        found = replace(found, canary=test)
        if test.alarm:
            reason = reasons.behaviour_changed(test, len(passes), today())
            record = canary.alarmed(record.noting("recheck", "fail", note=reason), reason)
            return _conclude(workspace, workspace.records.save(record), found)

    if items := [item for own in new_labels.values() for item in own]:
        figures = await _agreement(workspace, engine, judge, items)
        found = replace(
            found,
            new_labels=min(figures.n, sum(_is_recent(item, record) for item in items)),
            fail_recall=figures.fail_recall,
            pass_recall=figures.pass_recall,
        )
        if "fail" in (figures.fail_recall.result, figures.pass_recall.result):
            reason = reasons.recall_fell(figures)
            record = replace(record.noting("recheck", "fail", note=reason), alarm=reason)
            record = workspace.records.save(record)
        elif found.new_labels >= RENEWAL_LABELS and (frozen or not judge.can_drift):
            for table, own in new_labels.items():
                record = remember(record, own, table)
            record = record.noting("recheck", "pass", note=reasons.renewed_on(found.new_labels))
            record = workspace.records.save(replace(record, renewed=today()))
            found = replace(found, renewed=True)
    return _conclude(workspace, record, found, lacks_canary=judge.can_drift and not frozen)


def _is_recent(item: LabelledItem, record: Record) -> bool:
    """A label no later than the record can raise an alarm, but shows nothing of the time since."""
    day = max((row.written_at or "")[:10] for row in item.rows)
    return not day or day == str(today()) or day > str(record.renewed or "")


def with_unmatched(outcome: JudgeRecheck, labels: int) -> JudgeRecheck:
    """New labels that could not be tested may be the very ones that would raise an alarm."""
    if labels and outcome.result == "pass":
        return replace(outcome, result="inconclusive", reason=reasons.unmatched(labels))
    return outcome


async def _agreement(
    workspace: Workspace, engine: Engine, judge: Judge, items: Sequence[LabelledItem]
) -> Certification:
    verdicts = await verdicts_on(engine, judge, items)
    sample = sample_of(zip(items, (verdict.status for verdict in verdicts), strict=True))
    return certify(sample, workspace.config.floors_for(judge.dimension), advise=False)


def _conclude(
    workspace: Workspace, record: Record, found: JudgeRecheck, *, lacks_canary: bool = False
) -> JudgeRecheck:
    (info,) = with_standing(workspace, [found.judge])
    lapse = lapses_on(workspace, record)
    result: Result
    if record.alarm:
        result, reason = "fail", info.reason
    elif lacks_canary:
        calibrate = command("calibrate", workspace, info, record.origin)
        result, reason = "inconclusive", reasons.no_canary(calibrate)
    elif found.renewed:
        result, reason = "pass", reasons.renewed_until(lapse)
    else:
        has_lapsed = info.standing == "stale"
        result = "inconclusive" if has_lapsed else "pass"
        reason = reasons.not_renewed(lapse, found.new_labels, RENEWAL_LABELS, has_lapsed=has_lapsed)
    return replace(found, result=result, reason=reason, standing=info.standing, judge=info)
