"""How far each judge can be trusted, given its record. With no record, nothing heavy is loaded."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import cache

from msgspec.structs import replace

from sixfold.core.estimate import Check, Result
from sixfold.core.run import Item, JudgeInfo, Standing
from sixfold.judging.judge import CHECKS
from sixfold.stats.proportions import at_least
from sixfold.trust.advice import command
from sixfold.trust.inputs import Drift, Inputs
from sixfold.trust.kin import Rater
from sixfold.workspace.records import LabelSource, Record, today
from sixfold.workspace.workspace import Workspace

RESULTS: dict[Standing, Result] = {
    "certified": "pass",
    "unproven": "inconclusive",
    "stale": "inconclusive",
    "refused": "fail",
}
"""Each standing as the result of a check."""

_LEAST_TRUSTED_FIRST: tuple[Standing, ...] = ("refused", "stale", "unproven", "certified")
_SELF_PREFERENCE = "self_preference"
_UNTESTED = "drift untested"
_ALWAYS_TESTED = ("position", "verbosity", "injection")

_Ruling = tuple[Standing, str]


def with_standing(
    workspace: Workspace, judges: Sequence[JudgeInfo], items: Iterable[Item] = ()
) -> list[JudgeInfo]:
    """The judges with their standing today, and for these items if any are given."""
    inputs = cache(lambda: Inputs(items))  # They are read only if some judge has a record.
    return [_with_standing(workspace, judge, inputs) for judge in judges]


def weakest(judges: Iterable[JudgeInfo]) -> Standing:
    """The standing of a panel."""
    return least_trusted(judges).standing


def least_trusted(judges: Iterable[JudgeInfo]) -> JudgeInfo:
    return min(judges, key=lambda judge: _LEAST_TRUSTED_FIRST.index(judge.standing))


def lapses_on(workspace: Workspace, record: Record) -> date | None:
    """The first day on which the record is too old."""
    days = min(workspace.config.renew_after_days, 36_500)
    return record.renewed + timedelta(days + 1) if record.renewed else None


def can_certify(sources: Iterable[str]) -> bool:
    """Whether labels from these sources are evidence, and not only figures."""
    return set(sources) <= {"human", "program"}


def source_problem(sources: Iterable[str]) -> str:
    return (
        f"Its labels' source is {' and '.join(sources)}, and only `human` or `program` labels "
        "certify. If people gave them, calibrate with `--source human`."
    )


def changed_parts(before: dict[str, str], after: dict[str, str]) -> str:
    """What differs between two fingerprints, such as `rubric and parameters`."""
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return " and ".join(names) or "fingerprint"


def _with_standing(
    workspace: Workspace, judge: JudgeInfo, inputs: Callable[[], Inputs]
) -> JudgeInfo:
    if judge.name == CHECKS:
        return replace(judge, standing="certified", reason="Exact checks need no calibration.")
    # A stored run's judge has the note of the day that it was graded.
    notes = [note for note in judge.note.split("; ") if note and not note.startswith(_UNTESTED)]
    record = workspace.records.load(judge.name, judge.dimension)
    standing: Standing
    if record and (record.agreement or record.bias):
        drift = inputs().drift_from(record.inputs)
        standing, reason = _Review(workspace, judge, record).ruling(inputs(), drift)
        if drift.untested and standing in ("certified", "unproven"):
            unlike = ", and no item is like those it was calibrated on" if drift.is_outside else ""
            notes.append(f"{_UNTESTED}: {drift.untested}{unlike}")
    else:
        calibrate = command("calibrate", workspace, judge, LabelSource())
        standing, reason = "unproven", f"No record yet. Run {calibrate}."
    return replace(judge, standing=standing, reason=reason, note="; ".join(notes))


class _Review:
    """A judge's record, held against the judge as it is and against today's limits."""

    def __init__(self, workspace: Workspace, judge: JudgeInfo, record: Record) -> None:
        self.workspace, self.judge, self.record = workspace, judge, record
        self.calibrate = command("calibrate", workspace, judge, record.origin)
        self.bias = command("bias", workspace, judge, record.origin)

    def ruling(self, inputs: Inputs, drift: Drift) -> _Ruling:
        if change := self._change():
            return "stale", change
        problems = [*self._agreement_problems(), *self._bias_problems()]
        if refusals := " ".join(reason for standing, reason in problems if standing == "refused"):
            return "refused", f"{refusals} Improve the rubric or the model, then calibrate."
        lapse = lapses_on(self.workspace, self.record)
        if lapse and today() >= lapse:
            return "stale", (
                f"Its record lapsed on {lapse}, {self.workspace.config.renew_after_days} days "
                "after it was last renewed. Label recent items, then run `sixfold recheck`."
            )
        if drift.moved:
            calibrate = command("calibrate", self.workspace, self.judge, LabelSource())
            return "stale", (
                "These items have drifted from those it was calibrated on: "
                f"{', '.join(drift.moved)}. Label some like them, then run {calibrate}."
            )
        if problems:
            return "unproven", " ".join(reason for _, reason in problems)
        return self._on_these_authors(inputs)

    def _change(self) -> str:
        """Why the record no longer speaks for this judge; nothing if it does."""
        record, judge = self.record, self.judge
        if record.fingerprint != judge.fingerprint:
            parts = changed_parts(record.parts, judge.parts)
            return f"Its {parts} changed: the record is of another version. Run {self.calibrate}."
        if record.alarm:
            return f"{record.alarm} Run {self.calibrate}."
        if record.epoch != judge.epoch:
            return "The model's behaviour changed after these verdicts were given. Grade again."
        if not record.describes(judge):
            return (
                f"The served model changed: the record is of {record.served!r}, and this is "
                f"{judge.served!r}. Run {self.calibrate}."
            )
        return ""

    def _agreement_problems(self) -> Iterator[_Ruling]:
        if (agreement := self.record.agreement) is None:
            yield "unproven", f"Its agreement with people is not measured. Run {self.calibrate}."
            return
        if not can_certify(agreement.sources):
            yield "unproven", source_problem(agreement.sources)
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
        if missed := " and ".join(name for name, result in results.items() if result != "pass"):
            reason = agreement.advice
            if not reason or any(check.limit != floor for check, floor in bounds.values()):
                reason = f"It does not clear today's floor on {missed}. Run {self.calibrate}."
            yield "refused" if "fail" in results.values() else "unproven", reason

    def _bias_problems(self) -> Iterator[_Ruling]:
        unsettled: dict[str, list[str]] = {}
        for test, check in self.record.bias.items():
            name = test.replace("_", "-")
            if check.result == "fail":
                yield "refused", f"It fails the {name} test."
            elif test != _SELF_PREFERENCE and not self._holds(test, check):
                advice = check.reason if check.result == "inconclusive" else ""
                unsettled.setdefault(advice or f"Run {self.bias}.", []).append(name)
        for advice, names in unsettled.items():
            tests = f"{' and '.join(names)} {'tests are' if len(names) > 1 else 'test is'}"
            yield "unproven", f"The {tests} inconclusive. {advice}"
        if missing := ", ".join(test for test in _ALWAYS_TESTED if test not in self.record.bias):
            yield "unproven", f"Its bias tests ({missing}) were not run. Run {self.bias}."

    def _holds(self, test: str, check: Check) -> bool:
        """A pass counts only if the tolerance has not been tightened since."""
        if check.result != "pass":
            return check.result == "not_applicable"
        tolerance = getattr(self.workspace.config.tolerances, test, math.inf)
        return check.limit is None or check.limit <= tolerance

    def _on_these_authors(self, inputs: Inputs) -> _Ruling:
        assert self.record.agreement
        reason = f"It cleared the floors on {self.record.agreement.n:,} labels, and the bias tests."
        check = self.record.bias.get(_SELF_PREFERENCE, Check(result="inconclusive"))
        if check.result == "pass" and self._holds(_SELF_PREFERENCE, check):
            return "certified", reason
        rater = Rater(self.judge.model or self.judge.name, frozenset(self.judge.families))
        own = unknown = 0
        for names, count in inputs.writers.items():
            own += count * any(rater.is_kin(name, self.workspace.families) for name in names)
            unknown += count * (not any(map(self.workspace.families, names)))
        family = " and ".join(self.judge.families)
        if own:
            return "unproven", (
                f"{own:,} of these items are by its own family ({family or rater.model}), and it "
                "has not passed the self-preference test. Use a judge of another family; or label "
                "failures by its family and by others, and calibrate with `--reference JUDGE`."
            )
        if family:
            reason += f" That does not cover work by its own family ({family})."
            if unknown:
                reason += f" The family behind {unknown:,} of these items is unknown."
        return "certified", reason
