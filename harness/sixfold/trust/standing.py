"""How far each judge can be trusted, given its record. With no record, nothing heavy is loaded."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from typing import Protocol, TypeVar

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.estimate import Check, Result
from sixfold.core.policy import is_prose
from sixfold.core.run import TRUSTED, DimensionSummary, Item, JudgeInfo, Standing, changed_parts
from sixfold.judging.built_in import reads_prompts
from sixfold.providers.family import Lineage
from sixfold.reporting.reasons import standing as reasons
from sixfold.stats.proportions import at_least
from sixfold.trust.advice import command
from sixfold.trust.inputs import Drift, Inputs, given_policies
from sixfold.workspace.records import LabelSource, Record, today
from sixfold.workspace.workspace import Workspace

RESULTS: dict[Standing, Result] = {
    "certified": "pass",
    "exact": "pass",
    "unproven": "inconclusive",
    "stale": "inconclusive",
    "refused": "fail",
}
"""Each standing as the result of a check."""

_LEAST_TRUSTED_FIRST: tuple[Standing, ...] = ("refused", "stale", "unproven", *TRUSTED)
_SELF_PREFERENCE = "self_preference"
_UNKNOWN_POLICY = "unknown"
_ALWAYS_TESTED = ("position", "verbosity", "injection")

_Ruling = tuple[Standing, str]


class _AboutJudge(Protocol):
    @property
    def judge(self) -> JudgeInfo: ...


_Member = TypeVar("_Member", bound=_AboutJudge)


def with_standing(
    workspace: Workspace, judges: Sequence[JudgeInfo], items: Iterable[Item] = ()
) -> list[JudgeInfo]:
    """The judges with their standing today, and for these items if any are given."""
    inputs = cache(lambda: Inputs(items))  # They are read only if some judge needs them.
    return [_with_standing(workspace, judge, inputs) for judge in judges]


def weakest(judges: Iterable[JudgeInfo]) -> Standing:
    """The standing of a panel."""
    return least_trusted(judges).standing


def judged_by(
    dimensions: Mapping[str, DimensionSummary], judges: Sequence[JudgeInfo]
) -> dict[str, DimensionSummary]:
    """Each dimension's totals, with those of these judges that are its own, and their standing."""
    found = {}
    for name, totals in dimensions.items():
        own = [judge for judge in judges if judge.dimension == name]
        found[name] = replace(totals, judges=own, standing=weakest(own))
    return found


def least_trusted(judges: Iterable[JudgeInfo]) -> JudgeInfo:
    return min(judges, key=lambda judge: _LEAST_TRUSTED_FIRST.index(judge.standing))


def weakest_member(members: Sequence[_Member]) -> _Member:
    """Of the results about each member of a panel, the one that speaks for it."""
    judge = least_trusted(member.judge for member in members)
    return next(member for member in members if member.judge is judge)


def lapses_on(workspace: Workspace, record: Record) -> date | None:
    """The first day on which the record is too old."""
    days = min(workspace.config.renew_after_days, 36_500)
    return record.renewed + timedelta(days + 1) if record.renewed else None


def can_certify(sources: Iterable[str]) -> bool:
    """Whether labels from these sources are evidence, and not only figures."""
    return set(sources) <= {"human", "program"}


def is_shown_biased(workspace: Workspace, judge: JudgeInfo) -> bool:
    record = workspace.records.load(judge.name, judge.dimension)
    checks = record.bias.values() if record and record.describes(judge) else ()
    return any(check.result == "fail" for check in checks)


def is_shown_changed(workspace: Workspace, judge: JudgeInfo) -> bool:
    """Whether it was found to behave otherwise than when its labels were given."""
    record = workspace.records.load(judge.name, judge.dimension)
    return bool(record and record.describes(judge) and record.alarm)


def is_record_current(workspace: Workspace, judge: JudgeInfo, record: Record) -> bool:
    """Whether its figures speak for a judge that has its standing. A refusal hides staleness."""
    if judge.standing == "stale" or judge.is_unlike_calibration:
        return False
    lapse = lapses_on(workspace, record)
    return not ((lapse and today() >= lapse) or _Review(workspace, judge, record).policy_change())


def under_policy(workspace: Workspace, judge: JudgeInfo, given: Iterable[str]) -> JudgeInfo:
    """The judge, bound to as much of these policy files as it reads."""
    return replace(judge, policy=_policy_read(workspace, judge, given))


def _policy_read(workspace: Workspace, judge: JudgeInfo, given: Iterable[str]) -> str:
    sees_prose, sees_rules = reads_prompts(judge), _sees_rules(workspace, judge)
    read = {policy for policy in given if sees_rules or (sees_prose and is_prose(policy))}
    return " ".join(sorted(read - {""}))


def _sees_rules(workspace: Workspace, judge: JudgeInfo) -> bool:
    try:
        return "rules" in workspace.rubrics[judge.dimension].sees
    except (KeyError, InputError):  # A run outlives its rubrics.
        return bool(judge.policy)


def _with_standing(
    workspace: Workspace, judge: JudgeInfo, inputs: Callable[[], Inputs]
) -> JudgeInfo:
    if judge.policy is None:
        may_read_policy = reads_prompts(judge) or _sees_rules(workspace, judge)
        if may_read_policy and inputs().given_policies:
            judge = under_policy(workspace, judge, inputs().given_policies)
    if judge.is_exact:
        return replace(judge, standing="exact", reason=reasons.EXACT)
    record = workspace.records.load(judge.name, judge.dimension)
    standing: Standing
    if record and (record.agreement or record.bias):
        drift = inputs().drift_from(record.inputs)
        standing, reason = _Review(workspace, judge, record).ruling(inputs(), drift)
    else:
        drift, standing, reason = Drift(), "unproven", reasons.NO_RECORD
    is_current = standing in ("certified", "unproven")
    return replace(
        judge,
        standing=standing,
        reason=reason,
        drift_untested=drift.untested if is_current else "",
        is_unlike_calibration=standing != "stale" and (drift.is_outside or bool(drift.moved)),
    )


class _Review:
    """A judge's record, held against the judge as it is and against today's limits."""

    def __init__(self, workspace: Workspace, judge: JudgeInfo, record: Record) -> None:
        self.workspace, self.judge, self.record = workspace, judge, record
        self.calibrate = command("calibrate", workspace, judge, record.origin)
        self.calibrate_anew = command("calibrate", workspace, judge, LabelSource())
        self.bias = command("bias", workspace, judge, record.origin)

    def ruling(self, inputs: Inputs, drift: Drift) -> _Ruling:
        if change := self._change():
            return "stale", change
        problems = [*self._agreement_problems()]
        # Probes cannot certify a judge whose labels do not, so they are not asked for yet.
        is_held_up = bool(problems and self.record.agreement)
        problems += [one for one in self._bias_problems() if one[0] == "refused" or not is_held_up]
        if refusals := [reason for standing, reason in problems if standing == "refused"]:
            return "refused", reasons.refused(refusals)
        # After the refusals, or leaving out the policy would let `--allow-unproven` accept it.
        if change := self.policy_change():
            return "stale", change
        lapse = lapses_on(self.workspace, self.record)
        if lapse and today() >= lapse:
            return "stale", reasons.lapsed(lapse, self.workspace.config.renew_after_days)
        moved = list(drift.moved)
        if _sees_rules(self.workspace, self.judge):
            moved += filter(None, [inputs.unseen_policy(self.record.inputs)])
        if moved:
            return "stale", reasons.drifted(moved, self.calibrate_anew)
        if problems:
            return "unproven", " ".join(reason for _, reason in problems)
        if drift.is_outside:
            return "unproven", reasons.unlike_calibration(self.calibrate_anew)
        return self._on_these_authors(inputs)

    def _change(self) -> str:
        """Why the record no longer speaks for this judge; nothing if it does."""
        record, judge = self.record, self.judge
        if record.fingerprint != judge.fingerprint:
            return reasons.changed(changed_parts(record.parts, judge.parts), self.calibrate)
        if record.alarm:
            return reasons.alarmed(record.alarm, self.calibrate)
        if record.epoch != judge.epoch:
            return reasons.BEHAVIOUR_CHANGED
        if not record.describes(judge):
            return reasons.served_changed(record.served, judge.served, self.calibrate)
        return ""

    def policy_change(self) -> str:
        record, judge = self.record, self.judge
        if judge.policy is None or record.agreement is None:
            return ""
        if (given := given_policies(record.inputs)) is None:
            # A record may say that there was a policy without saying which.
            given = [_UNKNOWN_POLICY if record.origin.reading.get("policy") else ""]
        if judge.policy == _policy_read(self.workspace, judge, given):
            return ""
        return (
            reasons.other_policy(self.calibrate_anew) if judge.policy else reasons.POLICY_LEFT_OUT
        )

    def _agreement_problems(self) -> Iterator[_Ruling]:
        if (agreement := self.record.agreement) is None:
            yield "unproven", reasons.no_agreement(self.calibrate)
            return
        if not can_certify(agreement.sources):
            yield "unproven", reasons.source_problem(agreement.sources)
            return
        # The floors are today's, which may not be those that the record was held against.
        floors = self.workspace.config.floors_for(self.judge.dimension)
        bounds = {
            "agreement": (agreement.agreement, floors.agreement),
            "fail-recall": (agreement.fail_recall, floors.fail_recall),
            "pass-recall": (agreement.pass_recall, floors.pass_recall),
            "kappa": (agreement.reference_kappa, floors.kappa),
        }
        results = {name: at_least(check, floor).result for name, (check, floor) in bounds.items()}
        table = agreement.sample.table
        if min(table.fails, table.passes) < floors.labels_per_class:
            results["labels in each class"] = "inconclusive"
        if missed := [name for name, result in results.items() if result != "pass"]:
            reason = agreement.advice
            if not reason or any(check.limit != floor for check, floor in bounds.values()):
                reason = reasons.below_floors(missed, self.calibrate)
            if "fail" in results.values():
                yield "refused", reason
            else:
                yield "unproven", reasons.TOO_FEW_LABELS if self.record.is_short else reason

    def _bias_problems(self) -> Iterator[_Ruling]:
        unsettled: dict[str, list[str]] = {}
        for test, check in self.record.bias.items():
            name = test.replace("_", "-")
            if check.result == "fail":
                yield "refused", reasons.biased(name)
            elif test != _SELF_PREFERENCE and not self._holds(test, check):
                advice = check.reason if check.result == "inconclusive" else ""
                unsettled.setdefault(advice, []).append(name)
        for advice, names in unsettled.items():
            yield "unproven", reasons.bias_unsettled(names, advice, self.bias)
        if missing := [test for test in _ALWAYS_TESTED if test not in self.record.bias]:
            yield "unproven", reasons.bias_untested(missing, self.bias)

    def _holds(self, test: str, check: Check) -> bool:
        """A pass counts only if the tolerance has not been tightened since."""
        if check.result != "pass":
            return check.result == "not_applicable"
        tolerance = getattr(self.workspace.config.tolerances, test, math.inf)
        return check.limit is None or check.limit <= tolerance

    def _on_these_authors(self, inputs: Inputs) -> _Ruling:
        assert self.record.agreement
        labels, families = self.record.agreement.n, self.judge.families
        check = self.record.bias.get(_SELF_PREFERENCE, Check(result="inconclusive"))
        if check.result == "pass" and self._holds(_SELF_PREFERENCE, check):
            return "certified", reasons.certified(labels)
        model = self.judge.model or self.judge.name
        lineage = Lineage.of_judge(model, families)
        own = unknown = 0
        for names, count in inputs.writers.items():
            own += count * lineage.is_kin(Lineage.of_work(None, names, self.workspace.families))
            unknown += count * (not any(map(self.workspace.families, names)))
        if own:
            return "unproven", reasons.own_family(own, families or [model])
        return "certified", reasons.certified_for_other_families(labels, families, unknown)
