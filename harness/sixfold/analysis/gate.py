"""The check for CI: whether the evidence shows that a run is good enough."""

import math
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.alarm import Alarm, Watch
from sixfold.analysis.baseline import Baseline
from sixfold.analysis.must_pass import must_pass_statuses
from sixfold.analysis.rates import Correction, PassRate, pass_rate
from sixfold.analysis.regression import Drop
from sixfold.analysis.rules import RuleCheck
from sixfold.analysis.since import BaselineChange, Paired, Unpaired
from sixfold.analysis.standing import judges_now, summaries_now
from sixfold.core.errors import InputError
from sixfold.core.estimate import WORST_FIRST, Check, Estimate, Result
from sixfold.core.rating import OVERALL
from sixfold.core.run import TRUSTED, DimensionSummary, JudgeInfo
from sixfold.core.verdict import Status
from sixfold.proof.lookup import can_prove, proof_of, unfit
from sixfold.proof.result import Proof
from sixfold.readers.tags import MUST_PASS
from sixfold.reporting.reasons import gate as reasons
from sixfold.stats.proportions import at_least, overall_result, z_score
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_Finding = tuple[Result, str]


class Demands(Struct, frozen=True, kw_only=True):
    """What a run is held to."""

    dimensions: Sequence[str] = ()
    """Each is held on its own. With none, the conjunction is."""
    min_pass_rate: float | None = None
    baseline: Baseline | None = None
    max_drop: float | None = None
    """With a baseline and none of this, only what is shown to be worse fails: the alarm."""
    unpaired: bool = False
    must_pass: Sequence[str] = ()
    """Tags, as `NAME` or `NAME=VALUE`, beside `must_pass` itself."""
    allow_unproven: bool = False


class RateCheck(Struct, frozen=True, kw_only=True):
    """One pass rate against its limits."""

    rate: PassRate
    pass_rate: Check
    """The figure that the floor applies to. Its upper bound takes undecided items as passes."""
    change: Check | None = None
    """Since the baseline."""
    proof: Proof | None = None
    """People's labels on this run, if they settle the floor. `pass_rate` is then theirs."""


class Gate(Struct, frozen=True, kw_only=True):
    """This is what `gate --json` prints."""

    result: Result
    run: str
    complete: bool
    pass_rate: Check
    """With several dimensions, this and the next two are those of the one that does worst."""
    correction: Correction
    change: Check | None
    worse: list[Drop]
    """The conjunction, dimensions and criteria that are shown to have dropped by too much."""
    alarm: dict[str, Watch]
    """By dimension, what the alarm could have missed. Empty with `max_drop`."""
    reasons: list[str]
    """Why it does not hold. Empty if it does."""
    rates: dict[str, RateCheck]
    """By dimension, or `overall`."""
    must_pass: dict[str, Status]
    """The must-pass items that did not pass."""
    judges: list[JudgeInfo]
    dimensions: dict[str, DimensionSummary]
    """Those that were held, with what was tested on each."""
    rules: dict[str, RuleCheck] = {}
    """With `--rule`, these stand in place of `rates`."""


def hold(workspace: Workspace, run: Run, demands: Demands, *, may_be_idle: bool = False) -> Gate:
    """Hold a run to the demands.

    Raises:
        InputError: There is no such dimension, the baseline is not comparable, or nothing is
            demanded and `may_be_idle` is false.
    """
    judges = judges_now(workspace, run)
    is_whole = run.summary.complete and run.summary.items > 0
    wanted: Sequence[str | None] = demands.dimensions or [None]
    measured = {dimension: pass_rate(workspace, run, dimension, judges) for dimension in wanted}
    since = None
    if demands.baseline and is_whole:
        since = (Unpaired if demands.unpaired else Paired)(
            demands.baseline, run, demands.dimensions
        )
    worse = since.worse(demands.max_drop or 0.0) if since else []
    findings: list[_Finding] = [
        ("fail", reasons.worse(d.dimension, d.criterion, d.change, demands.max_drop)) for d in worse
    ]
    rates: dict[str, RateCheck] = {}
    for dimension, rate in measured.items():
        proof = _settling(workspace, run, dimension, demands.min_pass_rate)
        floor, found = _by_people(proof) if proof else _against_floor(rate, demands.min_pass_rate)
        change = None
        if since:
            change, more = _against_baseline(since.change(dimension), demands)
            found += [] if worse else more
        rates[dimension or OVERALL] = RateCheck(
            rate=rate, pass_rate=floor, change=change, proof=proof
        )
        findings += [(r, f"{dimension}: {why}" if dimension else why) for r, why in found]

    is_rated = demands.min_pass_rate is not None or demands.baseline is not None
    tagged = must_pass_statuses(
        workspace, run, demands.must_pass, demands.dimensions, all_items=not is_rated
    )
    is_idle = not (is_rated or tagged)
    if is_idle and not may_be_idle:
        raise InputError(
            "Say what to hold the run to: --min-pass-rate P, or --baseline RUN|FILE, or tag "
            f"items `{MUST_PASS}`."
        )
    unmet: dict[str, Status] = {name: own for name, own in tagged.items() if own != "pass"}
    dimensions = summaries_now(run, judges, demands.dimensions)
    judges = [judge for totals in dimensions.values() for judge in totals.judges]
    findings += [*_unmet(unmet), *gaps(run)]
    if (sample := run.summary.sample) and (demands.must_pass or sample.must_pass_left_out):
        findings.append(("inconclusive", reasons.MUST_PASS_SAMPLED))
    if demands.baseline and demands.baseline.run == run.id:
        findings.append(("inconclusive", reasons.OWN_BASELINE))
    alarm = None
    if since and demands.max_drop is None:
        alarm = Alarm(workspace, since, dimensions, is_whole=not demands.dimensions)
        findings += alarm.doubts(allow_unproven=demands.allow_unproven)
    relied_on = _relied_on(dimensions, rates, demands)
    if is_whole:
        findings += _untested(dimensions if since else relied_on, demands)
    relied = [judge for judge in judges if judge.dimension in relied_on]
    doubts = [*distrust(relied, demands.allow_unproven)]
    if doubts and is_whole and not unfit(run) and 0 < (aim := demands.min_pass_rate or 0) < 1:
        unproven = next((name for name in demands.dimensions if name in relied_on), None)
        if can_prove(workspace, run, unproven, aim):
            doubts.append(("inconclusive", reasons.verify_instead(aim, unproven)))
        elif not rates[unproven or next(iter(rates))].proof:
            doubts.append(("inconclusive", reasons.BEYOND_PROOF))
    findings += doubts
    findings = [] if is_idle else findings
    result = overall_result(["pass", *(result for result, _ in findings)])
    worst = min(rates.values(), key=_badness)
    return Gate(
        result="not_applicable" if is_idle else result if is_whole else "inconclusive",
        run=run.id,
        complete=run.summary.complete,
        pass_rate=worst.pass_rate,
        correction="none" if worst.proof else worst.rate.correction,
        change=worst.change,
        worse=worse,
        alarm=alarm.watches if alarm else {},
        reasons=[why for _, why in sorted(findings, key=lambda f: WORST_FIRST.index(f[0]))],
        rates=rates,
        must_pass=unmet,
        judges=judges,
        dimensions=dimensions,
    )


def _badness(held: RateCheck) -> tuple[int, float]:
    results = (check.result for check in (held.pass_rate, held.change) if check)
    return WORST_FIRST.index(overall_result(results)), held.pass_rate.low or 0.0


def _settling(
    workspace: Workspace, run: Run, dimension: str | None, floor: float | None
) -> Proof | None:
    proof = None if floor is None else proof_of(workspace, run, dimension, floor)
    if proof and proof.result != "inconclusive":
        return proof
    if dimension or not floor:
        return None
    # No more items pass everything than pass any one dimension that applies to them all.
    for name, totals in run.dimensions.items():
        part = None if totals.not_applicable else proof_of(workspace, run, name, floor)
        if part and part.result == "fail":
            return replace(part, pass_rate=Estimate(None, 0.0, part.pass_rate.high))
    return None


def _by_people(proof: Proof) -> tuple[Check, list[_Finding]]:
    rate, floor = proof.pass_rate, proof.claim.min_pass_rate
    check = Check(rate.value, rate.low, rate.high, result=proof.result, limit=floor)
    return check, [("fail", reasons.disproven(check))] if proof.result == "fail" else []


def _against_floor(rate: PassRate, floor: float | None) -> tuple[Check, list[_Finding]]:
    used, best = rate.corrected or rate.raw, rate.corrected_at_best or rate.at_best
    if floor is None:
        return Check(used.value, used.low, best.high, result="not_applicable"), []
    check = at_least(Estimate(used.value, used.low, best.high), floor)
    is_corrected = rate.corrected is not None
    if check.result == "pass" and floor and rate.may_be_all_misses:
        why = reasons.may_be_all_misses(is_corrected=is_corrected)
        return replace(check, result="inconclusive"), [("inconclusive", why)]
    if check.result == "pass":
        return check, []
    if not rate.counts.applicable:
        return check, [("inconclusive", reasons.NO_VERDICT)]
    why = reasons.floor_missed(check, rate.counts, is_corrected=is_corrected)
    if check.result == "fail":
        return check, [("fail", why)]
    if floor == 1:
        why += f" {reasons.FLOOR_OF_ONE}"
    elif rate.reach < floor:
        needed = None if is_corrected else math.ceil(z_score() ** 2 * floor / (1 - floor))
        why += f" {reasons.too_small_for_floor(rate.effective_items, rate.reach, needed)}"
    elif (check.value or 0) > floor:
        why += f" {reasons.more_would_narrow(is_corrected=is_corrected)}"
    return check, [("inconclusive", why)]


def _against_baseline(change: BaselineChange, demands: Demands) -> tuple[Check, list[_Finding]]:
    gap = change.estimate
    if (max_drop := demands.max_drop) is None:
        return Check(gap.value, gap.low, gap.high, result="not_applicable"), []
    check = at_least(gap, -max_drop)
    if check.result == "pass":
        return check, []
    if check.low is None or check.high is None:
        return check, [("inconclusive", reasons.NO_BASELINE_VERDICT)]
    if check.result == "fail":
        return check, [("fail", reasons.dropped(-check.high, max_drop))]
    why = reasons.may_have_dropped(-check.low, max_drop)
    if change.missing:
        why += f" {reasons.tasks_missing(change.missing, change.tasks)}"
    # This is the half-width of the interval when no verdict has changed.
    reach = z_score() * math.sqrt(2)
    if not demands.unpaired and reach / (change.tasks + 2) > max_drop:
        needed = math.ceil(reach / max_drop) - 2 if max_drop else None
        why += f" {reasons.too_small_for_drop(change.tasks, needed)}"
    return check, [("inconclusive", why)]


def _unmet(items: Mapping[str, Status]) -> Iterator[_Finding]:
    kinds: dict[Status, Result] = {"fail": "fail", "undecided": "inconclusive"}
    for status, result in kinds.items():
        if names := [name for name, own in items.items() if own == status]:
            yield result, reasons.must_pass_unmet(names, status)


def gaps(run: Run) -> Iterator[_Finding]:
    summary = run.summary
    if not summary.complete:
        yield "inconclusive", reasons.incomplete(summary.stop_reason)
    elif not summary.items:
        yield "inconclusive", reasons.NO_ITEMS
    elif summary.items_deleted:
        yield "inconclusive", reasons.ITEMS_DELETED
    if summary.unread:
        yield "inconclusive", reasons.unread(summary.unread)


def _untested(dimensions: Mapping[str, DimensionSummary], demands: Demands) -> Iterator[_Finding]:
    """A dimension on which nothing was tested supports no gate.

    Within the conjunction, one that a model would have judged may apply to no item: the items
    lack what it is about, as chats without tools or documents lack grounding.
    """
    unread, lost = [], []
    for name, totals in dimensions.items():
        if totals.decided:
            continue
        if demands.baseline and demands.baseline.is_tested(name):
            lost.append(name)
        elif totals.undecided or totals.standing == "exact" or demands.dimensions:
            unread.append(name)
    if unread:
        yield "inconclusive", reasons.untested(unread)
    if lost:
        yield "inconclusive", reasons.no_longer_tested(lost)


def _relied_on(
    dimensions: Mapping[str, DimensionSummary], rates: Mapping[str, RateCheck], demands: Demands
) -> Mapping[str, DimensionSummary]:
    """Those whose judges must be certified: the alarm asks less of them, and a proof nothing."""
    has_floor = demands.min_pass_rate is not None
    if demands.must_pass or demands.max_drop is not None or not (has_floor or demands.baseline):
        return dimensions
    return {
        name: totals
        for name, totals in dimensions.items()
        if has_floor and not rates[name if demands.dimensions else OVERALL].proof
    }


def distrust(judges: Sequence[JudgeInfo], allow_unproven: bool) -> Iterator[_Finding]:
    """A refused judge does not lack evidence: it has been shown to be wrong."""
    dimensions: dict[str, list[str]] = {}
    for judge in judges:
        if judge.standing == "refused" or (judge.standing not in TRUSTED and not allow_unproven):
            dimensions.setdefault(reasons.distrusted(judge), []).append(judge.dimension)
    for why, names in dimensions.items():
        yield "inconclusive", f"{', '.join(names)}: {why}"
