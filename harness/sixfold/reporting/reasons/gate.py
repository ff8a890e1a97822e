"""Why a gate does not hold."""

from collections.abc import Sequence

from sixfold.core.estimate import Check, Estimate
from sixfold.core.plural import plural
from sixfold.core.rating import OVERALL
from sixfold.core.run import Counts, JudgeInfo
from sixfold.core.verdict import Status

NO_ITEMS = "The run has no items."
MUST_PASS_SAMPLED = "A sample leaves out items that must pass. Grade them without --sample."
NO_VERDICT = "No item has a verdict."
NO_BASELINE_VERDICT = "The baseline has no verdict to compare with."
FLOOR_OF_ONE = "No run can prove 100%: to demand every item, tag them `must_pass`."
BEYOND_PROOF = "No more reading can prove this floor. Grade more tasks, or lower it."

BIASED = "the judge failed a bias test, so it could hide a drop. See `sixfold status`."
CHANGED = (
    "`recheck` found that the judge has changed, so it could hide a drop. See `sixfold status`."
)
ITEMS_DELETED = "Items were deleted from the run, and could have been failures. Grade again."
OWN_BASELINE = (
    "The baseline is this very run, so nothing was compared. Grade the new version, or pass "
    "`--baseline previous`."
)

_LISTED = 5


def floor_missed(check: Check, counts: Counts, *, is_corrected: bool) -> str:
    name, floor = _rate_name(is_corrected), f"the floor is {check.limit:.1%}."
    if check.result == "fail":
        return f"{name} is at most {check.high:.1%}; {floor}"
    why = f"{name} may be as low as {check.low:.1%}; {floor}"
    if counts.undecided:
        why += f" {counts.undecided:,} of {counts.applicable:,} items are undecided."
    return why


def may_be_all_misses(*, is_corrected: bool) -> str:
    name = _rate_name(is_corrected)
    return f"{name} proves nothing: the judges would pass this many even if every item were bad."


def too_small_for_floor(worth: float, reach: float, needed: int | None) -> str:
    return (
        f"This run is too small ever to clear it. It counts as {worth:,.0f} independent items, and "
        f"even if all passed they would prove only {reach:.1%}."
    ) + (f" It would take {needed:,} or more." if needed else "")


def more_would_narrow(*, is_corrected: bool) -> str:
    return f"More tasks{' and labels' if is_corrected else ''} would narrow the interval."


def dropped(least: float, max_drop: float) -> str:
    return f"It dropped by at least {_since_baseline(least, max_drop)}"


def may_have_dropped(most: float, max_drop: float) -> str:
    return f"It may have dropped by {_since_baseline(most, max_drop)}"


def tasks_missing(missing: int, tasks: int) -> str:
    return (
        f"This run lacks {missing:,} of the baseline's {tasks:,} tasks, which could have gone "
        "either way: if they are gone for good, save a new baseline."
    )


def too_small_for_drop(tasks: int, needed: int | None) -> str:
    takes = "a --max-drop above 0" if needed is None else f"{needed:,} tasks"
    return (
        f"With {tasks:,} tasks the run is too small to rule that out, even if no verdict changed: "
        f"that takes {takes}."
    )


def must_pass_unmet(items: Sequence[str], status: Status) -> str:
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    verb = "fail" if status == "fail" else "are undecided"
    return f"Must-pass items {verb}: {', '.join(items[:_LISTED])}{more}."


def incomplete(stop_reason: str | None) -> str:
    cause = stop_reason or "It was interrupted, or is still going."
    return f"The run is incomplete. {cause} Grading again resumes it."


def unread(records: int) -> str:
    return (
        f"{records:,} of the input's records could not be read, and could be failures. "
        "`sixfold show PATH` names them."
    )


def distrusted(judge: JudgeInfo) -> str:
    hint = "" if judge.standing == "refused" else " To accept that, pass --allow-unproven."
    return f"the judge {judge.name} is {judge.standing}. {judge.reason}{hint}"


def disproven(check: Check) -> str:
    return f"Labels show a pass rate of at most {check.high:.1%}; the floor is {check.limit:.1%}."


def verify_instead(floor: float, dimension: str | None) -> str:
    only = f" --dimension {dimension}" if dimension else ""
    return (
        f"People can settle the floor for this run, whatever the judge: `sixfold verify "
        f"--min-pass-rate {floor:g}{only}`."
    )


def measure_name(dimension: str, criterion: str | None) -> str:
    if criterion:
        return f"{dimension}/{criterion}"
    return "all dimensions together" if dimension == OVERALL else dimension


def worse(dimension: str, criterion: str | None, change: Estimate, max_drop: float | None) -> str:
    allowed = "" if max_drop is None else f"; {max_drop * 100:g} are allowed"
    return (
        f"{measure_name(dimension, criterion)}: worse than the baseline by "
        f"{-(change.value or 0) * 100:.1f} points{allowed}."
    )


def newly_undecided(dimensions: Sequence[str]) -> str:
    return (
        f"{', '.join(dimensions)}: items are newly undecided, and could hide a drop. Grading again "
        "retries the calls that failed; `sixfold failures` shows why the rest are undecided."
    )


def cannot_ring(tasks: int) -> str:
    return (
        f"With these judges and {plural(tasks, 'task')}, the alarm might not ring even if every "
        "task broke. Grade more tasks, or more trials of each."
    )


def unbacked(labels: int, usual: int) -> str:
    if labels < usual:
        return (
            "labels have not yet shown the judge to be better than chance. That takes about "
            f"{usual}: run `sixfold label --count {usual} --overlap 0`, then save the baseline "
            "again."
        )
    return "the labels do not show the judge to be better than chance. See `sixfold status`."


def untested(dimensions: Sequence[str]) -> str:
    return (
        f"{', '.join(dimensions)}: nothing was tested. Grade with --model; or, if you do not need "
        f"it, put `{dimensions[0]}: off` under `dimensions` in sixfold.yaml."
    )


def no_longer_tested(dimensions: Sequence[str]) -> str:
    return (
        f"{', '.join(dimensions)}: tested in the baseline, and on no item of this run. If that is "
        "meant, save a new baseline."
    )


def _rate_name(is_corrected: bool) -> str:
    return f"The {'corrected' if is_corrected else 'raw'} pass rate"


def _since_baseline(drop: float, max_drop: float) -> str:
    return f"{drop * 100:.1f} points since the baseline; {max_drop * 100:g} are allowed."
