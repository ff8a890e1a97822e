"""Why a judge has its standing. `calibrate` and `bias` are the commands to run next."""

from collections.abc import Iterable, Sequence
from datetime import date

EXACT = "Exact checks need no calibration."
NO_RECORD = "Nobody has certified it, so its verdicts are only an opinion."
TOO_FEW_LABELS = "It has too few labels to be certified."
BEHAVIOUR_CHANGED = "The model's behaviour changed after these verdicts were given. Grade again."
POLICY_LEFT_OUT = (
    "It was calibrated under a policy, and these items were given none. Name the file with "
    "`policy:` in sixfold.yaml, and grade again."
)


def certified(labels: int) -> str:
    return f"It cleared the floors on {labels:,} labels, and the bias tests."


def certified_for_other_families(labels: int, families: Sequence[str], unknown: int) -> str:
    reason = certified(labels)
    if families:
        reason += f" That does not cover work by its own family ({' and '.join(families)})."
        if unknown:
            reason += f" The family behind {unknown:,} of these items is unknown."
    return reason


def no_agreement(calibrate: str) -> str:
    return f"Its agreement with people has not been measured. Run {calibrate}."


def source_problem(sources: Iterable[str]) -> str:
    return (
        f"Its labels' source is {' and '.join(sources)}, and only `human` or `program` labels can "
        "certify a judge. If people gave them, calibrate with `--source human`."
    )


def below_floors(floors: Sequence[str], calibrate: str) -> str:
    return f"It does not clear today's floor on {' and '.join(floors)}. Run {calibrate}."


def biased(test: str) -> str:
    return f"It fails the {test} test."


def bias_unsettled(tests: Sequence[str], advice: str, bias: str) -> str:
    verb = "tests are" if len(tests) > 1 else "test is"
    return f"The {' and '.join(tests)} {verb} inconclusive. {advice or f'Run {bias}.'}"


def bias_untested(tests: Sequence[str], bias: str) -> str:
    return f"Its bias tests ({', '.join(tests)}) were not run. Run {bias}."


def own_family(items: int, families: Sequence[str]) -> str:
    return (
        f"{items:,} of these items are by its own family ({' and '.join(families)}), and it has "
        "not passed the self-preference test. Use a judge of another family; or label failures by "
        "its family and by others, and calibrate with `--reference JUDGE`."
    )


def unlike_calibration(calibrate: str) -> str:
    return (
        "No item is like those it was calibrated on, in length, turns, tool calls or category. "
        f"Label some like them, then run {calibrate}."
    )


def refused(reasons: Sequence[str]) -> str:
    return f"{' '.join(reasons)} Improve the rubric or the model, then calibrate."


def lapsed(day: date, days: int) -> str:
    return (
        f"Its record lapsed on {day}, {days} days after it was last renewed. Label recent items, "
        "then run `sixfold recheck`."
    )


def drifted(features: Sequence[str], calibrate: str) -> str:
    return (
        f"These items have drifted from those it was calibrated on: {', '.join(features)}. Label "
        f"some like them, then run {calibrate}."
    )


def changed(parts: Sequence[str], calibrate: str) -> str:
    what = " and ".join(parts) or "fingerprint"
    return f"Its {what} changed since it was tested. Run {calibrate}."


def changed_since_run(parts: Sequence[str]) -> str:
    return f"Its {' and '.join(parts)} changed after this run. Grade again."


def no_longer_set_up(error: Exception) -> str:
    return f"It is no longer set up. {error}"


def alarmed(alarm: str, calibrate: str) -> str:
    return f"{alarm} Run {calibrate}."


def served_changed(recorded: str | None, served: str | None, calibrate: str) -> str:
    return (
        f"The served model changed: it was tested as {recorded!r}, and is now {served!r}. "
        f"Run {calibrate}."
    )


def other_policy(calibrate: str) -> str:
    return f"It was not calibrated under this policy. With this one, run {calibrate}."
