"""Intervals and checks for how far a change moves a judge's verdicts. Loads no NumPy."""

import math
from collections.abc import Callable, Hashable, Sequence
from statistics import fmean, variance
from typing import NamedTuple, Self

from sixfold.core.estimate import Check, Estimate, Result
from sixfold.stats.differences import difference_of
from sixfold.stats.proportions import design_effect, z_score

_MOST_GROWTH = 200
"""A test that needs more than this many times its items has its effect at the tolerance."""


class BiasCheck(Check, frozen=True, kw_only=True):
    """One bias test's result. It holds no transcript text, so it can go in a record."""

    n: int = 0
    parts: dict[str, Check] = {}
    """Where a test makes several checks, each of them. All must pass."""
    figures: dict[str, Estimate] = {}
    """What else was measured. None of it decides the result."""
    flipped: tuple[str, ...] = ()
    """The first few items whose verdict changed."""


class Bounds(NamedTuple):
    """A value that is exact, or, after a fault, known only to lie between two ends."""

    low: float
    high: float

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    def minus(self, other: "Bounds") -> "Bounds":
        return Bounds(self.low - other.high, self.high - other.low)

    def differs_from(self, other: "Bounds") -> "Bounds":
        """1 if the two differ and 0 if not."""
        if not (self.is_exact and other.is_exact):
            return UNKNOWN
        return Bounds(float(self != other), float(self != other))

    @classmethod
    def mean(cls, bounds: Sequence["Bounds"]) -> Self:
        return cls(*map(fmean, zip(*bounds, strict=True)))


UNKNOWN = Bounds(0.0, 1.0)


def tango(up: float, down: float, n: float) -> Estimate:
    """The mean of paired differences in [-1, 1], with Tango's (1998) score interval.

    Args:
        up: The sum of the positive differences.
        down: The sum of the sizes of the negative ones.
        n: How many pairs there are. All three may be fractional.
    """
    if n <= 0:
        return Estimate()
    value, z_squared = (up - down) / n, z_score() ** 2

    def is_inside(delta: float) -> bool:
        b = (2 * n - up + down) * delta - up - down
        q = (math.sqrt(max(0, b * b + 8 * n * down * delta * (1 - delta))) - b) / (4 * n)
        return (up - down - n * delta) ** 2 <= z_squared * n * (2 * q + delta * (1 - delta))

    def bound(outside: float) -> float:
        inside = value
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)
        return inside

    return Estimate(value, bound(-1), bound(1))


class Shifts:
    """Each item's paired difference. A fault moves both bounds outwards, so it settles nothing."""

    def __init__(self, bounds: Sequence[Bounds], tasks: Sequence[Hashable | None]) -> None:
        self.n = len(bounds)
        self.faults = sum(not one.is_exact for one in bounds)
        self._deff = design_effect(tasks)
        self._sums = [
            (sum(max(one[end], 0) for one in bounds), sum(max(-one[end], 0) for one in bounds))
            for end in (0, 1)
        ]

    def below(self, tolerance: float, growth: float = 1) -> Check:
        """Whether the mean is under the tolerance, given `growth` times the items."""
        least, most = self._ends(growth)
        return _held(Estimate(most.value, least.low, most.high), -math.inf, tolerance)

    def within(self, tolerance: float, growth: float = 1) -> Check:
        """Whether the mean is within the tolerance of zero."""
        least, most = self._ends(growth)
        value = max(most.value, least.value, key=lambda end: abs(end or 0))
        return _held(Estimate(value, least.low, most.high), -tolerance, tolerance)

    def gap_below(self, others: "Shifts", tolerance: float, growth: float = 1) -> Check:
        """Whether this mean exceeds that of `others` by less than the tolerance."""
        if not (self.n and others.n):
            return Check(result="inconclusive", limit=tolerance)
        (least, most), (others_least, others_most) = self._ends(growth), others._ends(growth)
        widest, narrowest = difference_of(most, others_least), difference_of(least, others_most)
        return _held(Estimate(widest.value, narrowest.low, widest.high), -math.inf, tolerance)

    def _ends(self, growth: float) -> list[Estimate]:
        scale = growth / self._deff
        return [tango(up * scale, down * scale, self.n * scale) for up, down in self._sums]


def more_to_settle(check: Callable[[float], Check], n: int) -> int | None:
    """How many more items would settle a check if its rates held; `None` if none in reach would.

    Args:
        check: The check, given how many times as many items there are.
        n: How many there are now.
    """
    total = n
    while total < n * _MOST_GROWTH:
        total += 1 + total // 50
        if check(total / n).result != "inconclusive":
            return total - n
    return None


def score_gap(
    own: Sequence[tuple[float, Hashable | None]], others: Sequence[tuple[float, Hashable | None]]
) -> Estimate:
    """The difference of two means, with a normal interval. Each value comes with its task."""
    groups = [[value for value, _ in group] for group in (own, others)]
    gap = fmean(groups[0]) - fmean(groups[1])
    if min(map(len, groups)) < 30:
        return Estimate(gap)
    spread = z_score() * math.sqrt(
        sum(
            variance(values) * design_effect(task for _, task in group) / len(values)
            for values, group in zip(groups, (own, others), strict=True)
        )
    )
    return Estimate(gap, gap - spread, gap + spread)


def _held(estimate: Estimate, floor: float, ceiling: float) -> Check:
    low, high = estimate.low, estimate.high
    result: Result = "inconclusive"
    if low is not None and high is not None:
        if floor < low and high < ceiling:
            result = "pass"
        elif low > ceiling or high < floor:
            result = "fail"
    return Check(estimate.value, low, high, result=result, limit=ceiling)
