"""Whether a pass rate has dropped, on tasks that were tried both before and after."""

import math
from collections.abc import Mapping

from sixfold.stats.differences import Difference, difference_from_sums

_MOST_EXACT = 1_000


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
        # Bonett and Price's standard error, as in the interval.
        centre = total / (n + 2)
        error = math.sqrt(((squares + 2) / (n + 2) - centre * centre) / (n + 2))
        p = max(p, _normal_below((centre + margin) / error))
    return Difference(found.value, found.low, found.high, p)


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
