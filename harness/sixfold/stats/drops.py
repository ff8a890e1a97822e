"""Whether a pass rate has dropped, and how large a drop the test could have missed."""

import math
from collections.abc import Callable, Mapping

from sixfold.stats.differences import (
    Difference,
    bonett_price,
    difference_from_sums,
    independent_difference,
)
from sixfold.stats.proportions import fisher_greater, z_score

_MOST_EXACT = 1_000
_MISSED = 0.2
"""A drop counts as seen if the test finds it four times in five."""


def paired_drop(
    differences: Mapping[float, int], margin: float = 0.0, *, variance: float = 0.0
) -> Difference:
    """The mean change, with the one-sided p-value for its being a drop of no more than `margin`.

    Args:
        differences: How many tasks changed by each amount, from -1 to 1.
        margin: The drop that is allowed.
        variance: That of the sum of the changes, were each task's trials shuffled between the
            sides. Give it where the sides have unequal trials: many small falls then balance a
            few large rises, and the changes alone understate the noise when no rise was seen.
    """
    n = sum(differences.values())
    total = math.fsum(change * count for change, count in differences.items())
    squares = math.fsum(change * change * count for change, count in differences.items())
    found = difference_from_sums(n, total, squares)
    if total >= -margin * n:
        return Difference(found.value, found.low, found.high)
    moved = {change: count for change, count in differences.items() if change and count}
    p = _sign_test(moved, total, squares, variance)
    if margin:
        centre, error = bonett_price(n, total, squares)
        p = max(p, _normal_below((centre + margin) / error))
    return Difference(found.value, found.low, found.high, p)


def unpaired_drop(
    failed_before: float, before: float, failed_after: float, after: float, margin: float = 0.0
) -> Difference:
    """As `paired_drop`, from each sample's failure rate and size. The test is Fisher's."""
    was, now = failed_before * before, failed_after * after
    found = independent_difference(was, before, now, after)
    if found.value is None or found.high is None or found.value >= -margin:
        return Difference(found.value, found.low, found.high)
    p = fisher_greater(now, after, was, before)
    if margin:
        error = (found.high - found.value) / z_score()
        p = max(p, _normal_below((found.value + margin) / error))
    return Difference(found.value, found.low, found.high, p)


def least_paired_drop(
    tasks: int, passes: float, squares: float, noise: float, level: float
) -> float | None:
    """The smallest drop that is likely to be seen when whole tasks break, if any is.

    Args:
        tasks: How many are shared.
        passes: The sum of their pass rates before.
        squares: The sum of the squares of those.
        noise: The variance of the sum of the changes, when the agent is the same.
        level: The p-value that must be reached.
    """

    def is_seen(broken: float) -> bool:
        moved = (1 - broken) * noise + broken * squares
        spread = (1 - broken) * (noise + broken * squares)
        return broken * passes - 1 >= _needed(moved, spread, level)

    broken = _least(is_seen)
    return broken and broken * passes / tasks


def least_unpaired_drop(passing: float, before: float, after: float, level: float) -> float | None:
    """The same for two samples of these sizes, the first of which has this pass rate."""
    weight = 1 / before + 1 / after

    def is_seen(broken: float) -> bool:
        later = passing * (1 - broken)
        pooled = (passing * before + later * after) / (before + after)
        spread = passing * (1 - passing) / before + later * (1 - later) / after
        return passing - later - weight / 2 >= _needed(
            pooled * (1 - pooled) * weight, spread, level
        )

    broken = _least(is_seen)
    return broken and broken * passing


def _needed(null_variance: float, variance: float, level: float) -> float:
    return z_score(level) * math.sqrt(null_variance) + z_score(_MISSED) * math.sqrt(variance)


def _least(is_seen: Callable[[float], bool]) -> float | None:
    """The smallest share of passing work that must break, by bisection."""
    low, high = 0.0, 1.0
    if not is_seen(high):
        return None
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (low, middle) if is_seen(middle) else (middle, high)
    return high


def _sign_test(moved: Mapping[float, int], total: float, squares: float, variance: float) -> float:
    """The chance of so low a total, were each task as likely to have moved the other way."""
    n, sizes = sum(moved.values()), {abs(change) for change in moved}
    if len(sizes) == 1 and n <= _MOST_EXACT and round(variance - squares, 6) <= 0:
        # This is McNemar's exact test.
        rises = sum(count for change, count in moved.items() if change > 0)
        return sum(math.comb(n, k) for k in range(rises + 1)) / (1 << n)
    return max(_normal_below((total + min(sizes)) / math.sqrt(max(squares, variance))), 0.5**n)


def _normal_below(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2
