"""Intervals for a proportion, and checks on them. Loads no NumPy, so every command may use it."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from statistics import NormalDist
from typing import TYPE_CHECKING, TypeVar

from sixfold.core.estimate import WORST_FIRST, Check, Estimate, Result

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

TAIL = 0.025
"""The chance left beyond each end of a two-sided 95% interval."""

Real = TypeVar("Real", float, "NDArray[np.float64]")


def z_score(tail: float = TAIL) -> float:
    """The normal deviate with `tail` beyond it: 1.96 by default."""
    return -NormalDist().inv_cdf(tail)


def wilson(successes: float, n: float, *, tail: float = TAIL, deff: float = 1.0) -> Estimate:
    """A proportion with Wilson's (1927) score interval; undefined when `n` is 0.

    Args:
        successes: How many of the `n`. Both may be fractional.
        n: The denominator.
        tail: The chance left beyond each bound.
        deff: The `design_effect`, by which `n` is divided.
    """
    if n <= 0:
        return Estimate()
    rate = successes / n
    low, high = wilson_bounds(rate, n / deff, z_score(tail))
    # At a rate of 0 or 1, rounding can leave a bound just on the wrong side.
    return Estimate(rate, max(0.0, min(low, rate)), min(1.0, max(high, rate)))


def wilson_bounds(rate: Real, n: Real, z: float) -> tuple[Real, Real]:
    """Wilson's formula alone, for numbers or for arrays of them."""
    centre = rate + z * z / (2 * n)
    spread = z * (rate * (1 - rate) / n + z * z / (4 * n * n)) ** 0.5
    return (centre - spread) / (1 + z * z / n), (centre + spread) / (1 + z * z / n)


def fisher_greater(hits: float, n: float, other_hits: float, other_n: float) -> float:
    """Fisher's exact one-sided p-value, for the first proportion's being no greater.

    Counts are fractional once divided by a design effect, and are then rounded.
    """
    a, b, c, d = map(round, (hits, n - hits, other_hits, other_n - other_hits))

    def log_ways(size: int, chosen: int) -> float:
        return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)

    total = log_ways(a + b + c + d, a + c)
    tables = (log_ways(a + b, a + k) + log_ways(c + d, c - k) for k in range(min(b, c) + 1))
    return min(1.0, math.fsum(math.exp(ways - total) for ways in tables))


def design_effect(tasks: Iterable[Hashable | None]) -> float:
    """How many items are worth one independent item, if trials of a task always go together.

    Args:
        tasks: The task of each item in the denominator. `None` is a task of the item's own.
    """
    sizes = Counter(tasks)
    alone = sizes.pop(None, 0)
    items = alone + sizes.total()
    return (alone + sum(size * size for size in sizes.values())) / items if items else 1.0


def at_least(estimate: Estimate, floor: float) -> Check:
    """Pass when the lower bound reaches the floor; fail when even the upper bound is below it."""
    result: Result = "inconclusive"
    if estimate.low is not None and estimate.low >= floor:
        result = "pass"
    elif estimate.high is not None and estimate.high < floor:
        result = "fail"
    return Check(estimate.value, estimate.low, estimate.high, result=result, limit=floor)


def overall_result(results: Iterable[Result]) -> Result:
    """Fail if any check fails; else inconclusive if any is; else pass, if any applied."""
    return min(results, key=WORST_FIRST.index, default="not_applicable")
