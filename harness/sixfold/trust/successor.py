"""What would change if another judge took over a dimension."""

from msgspec import Struct

from sixfold.core.estimate import Estimate
from sixfold.core.task import TaskId
from sixfold.core.verdict import Status
from sixfold.engine.forecast import forecast
from sixfold.judging.judge import Panel
from sixfold.stats.differences import paired_difference
from sixfold.trust.calibration import CalibrationAttempt
from sixfold.trust.joint import panel_decision
from sixfold.trust.samples import Verdicts

_PRICED_ITEMS = 200


class SuccessorFlip(Struct, frozen=True):
    """An item on which the two judges differ."""

    item: str
    label: str
    present: Status
    successor: Status


class Succession(Struct, frozen=True, kw_only=True):
    """A judge against the one that the workspace now uses, on the labelled items."""

    present: str
    items: int
    flipped: int
    fixed: int
    """Flips after which the verdict agrees with the label."""
    broken: int
    """Flips before which it did."""
    flips: list[SuccessorFlip]
    """Those of the development split. Reading the others would spend their labels."""
    shift: Estimate
    """The successor's pass rate minus the present judge's."""
    usd_per_thousand: float | None
    present_usd_per_thousand: float | None


def succession(attempt: CalibrationAttempt, present: Panel, verdicts: Verdicts) -> Succession:
    readable = attempt.split.development if attempt.shows_development else []
    flips = []
    by_task: dict[TaskId, list[int]] = {}
    for item in attempt.items:
        old = panel_decision(present, item.transcript, verdicts)
        new = verdicts[attempt.judge, item.transcript.id].status
        by_task.setdefault(item.task, []).append((new == "pass") - (old == "pass"))
        if old != new:
            flips.append(SuccessorFlip(item.transcript.id, item.label.label, old, new))
    shown = {item.transcript.id for item in readable}
    some = [item.transcript for item in attempt.items[:: len(attempt.items) // _PRICED_ITEMS + 1]]
    prices = (
        forecast(some, judges).uncached_cost_usd for judges in ([attempt.judge], present.judges)
    )
    price, present_price = (usd and usd * 1000 / len(some) for usd in prices)
    return Succession(
        present=" + ".join(judge.name for judge in present.judges),
        items=len(attempt.items),
        flipped=len(flips),
        fixed=sum(flip.successor == flip.label for flip in flips),
        broken=sum(flip.present == flip.label for flip in flips),
        flips=[flip for flip in flips if flip.item in shown],
        shift=paired_difference([sum(own) / len(own) for own in by_task.values()]),
        usd_per_thousand=price,
        present_usd_per_thousand=present_price,
    )
