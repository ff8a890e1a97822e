"""Differences between two pass rates, and the correction for testing several."""

import math
from collections.abc import Sequence

from sixfold.core.estimate import Estimate
from sixfold.stats.proportions import TAIL, wilson, z_score


class Difference(Estimate, frozen=True):
    """A difference, with the two-sided p-value for there being none."""

    p: float = 1.0


def paired_difference(differences: Sequence[float], *, tail: float = TAIL) -> Difference:
    """The mean difference on shared tasks, with Bonett and Price's (2012) interval.

    Args:
        differences: For each task, one side's pass rate minus the other's, from -1 to 1.
        tail: The chance left beyond each bound.
    """
    squares = math.fsum(difference * difference for difference in differences)
    return difference_from_sums(len(differences), math.fsum(differences), squares, tail=tail)


def difference_from_sums(n: int, total: float, squares: float, *, tail: float = TAIL) -> Difference:
    """`paired_difference`, from the number of tasks and the sums of differences and of squares."""
    if not n:
        return Difference()
    mean = total / n
    centre, error = bonett_price(n, total, squares)
    spread = z_score(tail) * error
    return Difference(
        mean,
        max(-1.0, min(centre - spread, mean)),
        min(1.0, max(centre + spread, mean)),
        math.erfc(abs(centre) / error / math.sqrt(2)),
    )


def bonett_price(n: int, total: float, squares: float) -> tuple[float, float]:
    """The centre and standard error behind `difference_from_sums`."""
    # One more task won by each side keeps the interval honest when few tasks differ.
    padded = n + 2
    centre = total / padded
    return centre, math.sqrt(((squares + 2) / padded - centre * centre) / padded)


def independent_difference(
    passes: float, n: float, other_passes: float, other_n: float, *, tail: float = TAIL
) -> Difference:
    """One rate minus another on different tasks, with Newcombe's (1998) score interval.

    The p-value is that of the pooled two-proportion z-test. Counts may be fractional.
    """
    gap = difference_of(wilson(passes, n, tail=tail), wilson(other_passes, other_n, tail=tail))
    if gap.value is None:
        return gap
    pooled = (passes + other_passes) / (n + other_n)
    variance = pooled * (1 - pooled) * (1 / n + 1 / other_n)
    p = math.erfc(abs(gap.value) / math.sqrt(2 * variance)) if variance > 0 else 1.0
    return Difference(gap.value, gap.low, gap.high, p)


def difference_of(one: Estimate, other: Estimate) -> Difference:
    """One independent estimate minus another, by Zou and Donner's (2008) square-and-add method.

    The p-value takes both intervals to be 95% ones, and uses the side that faces zero.
    """
    if one.value is None or one.low is None or one.high is None:
        return Difference()
    if other.value is None or other.low is None or other.high is None:
        return Difference()
    gap = one.value - other.value
    below = math.hypot(one.value - one.low, other.high - other.value)
    above = math.hypot(one.high - one.value, other.value - other.low)
    error = max(below if gap > 0 else above, 1e-12) / z_score()
    return Difference(gap, gap - below, gap + above, math.erfc(abs(gap) / error / math.sqrt(2)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, in the order given."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
