"""A run's answer in a sentence that says what was checked, and what was not."""

from collections.abc import Mapping, Sequence

from sixfold.analysis.regression import Drop
from sixfold.core.plural import plural
from sixfold.core.run import DimensionSummary, RunSummary
from sixfold.reporting.reasons.gate import measure_name
from sixfold.reporting.text import in_series, one_line

_MOST_DROPS = 4


def headline(summary: RunSummary) -> str:
    """Such as `43 of 50 transcripts pass on the exact checks of process`."""
    overall, dimensions = summary.overall, summary.dimensions
    if not (scope := checked(dimensions)):
        return f"Nothing was tested on {plural(summary.items, 'transcript')}"
    total = plural(overall.applicable, "transcript")
    if has_pass_rate(summary):
        return f"{overall.passed:,} of {total} pass on {scope}"
    return (
        f"No pass rate: {overall.undecided:,} of {total} are undecided, and {overall.failed:,} "
        f"fail on {scope}"
    )


def has_pass_rate(summary: RunSummary) -> bool:
    """It has none if no item could pass, because a dimension that applies went unread."""
    is_unread = any(own.undecided and not own.decided for own in summary.dimensions.values())
    return bool(summary.overall.decided) and not (is_unread and summary.overall.undecided)


def checked(dimensions: Mapping[str, DimensionSummary]) -> str:
    """The dimensions on which something was tested, to follow "on"; nothing if there are none."""
    tested = {name: own.standing for name, own in dimensions.items() if own.decided}
    exact = [name for name, standing in tested.items() if standing == "exact"]
    judged = [name for name in tested if name not in exact]
    if len(judged) == len(dimensions) > 2:
        return f"all {len(judged)} dimensions"
    parts = (in_series(judged), f"the exact checks of {in_series(exact)}" if exact else "")
    return ", and on ".join(filter(None, parts))


def unchecked(dimensions: Mapping[str, DimensionSummary]) -> str:
    """A sentence on the rest, if there are any beside some that were tested."""
    names = [name for name, own in dimensions.items() if not own.decided]
    if not 0 < len(names) < len(dimensions):
        return ""
    return f"Nothing was tested on {in_series(names, 'or')}."


def moves(drops: Sequence[Drop]) -> str:
    """Such as `rules by 44 points and rules/card_privacy by 50 points`."""
    each = [
        f"{one_line(measure_name(d.dimension, d.criterion))} by "
        f"{abs(d.change.value or 0) * 100:.1f} points"
        for d in drops[:_MOST_DROPS]
    ]
    if len(drops) > _MOST_DROPS:
        each.append(f"{len(drops) - _MOST_DROPS:,} more")
    return in_series(each)
