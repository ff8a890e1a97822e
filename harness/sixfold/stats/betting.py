"""Bounds on a rate that hold whenever the reading stops, by betting against each other value.

People label a plain random sample. With each label come the verdicts on some tasks that nobody
will read, and one bet is placed on both. To test that the mean loss is below `c`, wealth is
multiplied by

    (1 - stake * (loss - guess)) * product(1 - stake * (guess - c) / others)

where each `guess` is the loss expected at that task's verdict, and the product is over the other
tasks. If the mean loss is `c` or more, the two terms have means of at most `1 + d` and `exp(-d)`
for one `d`. So wealth is not expected to grow, however wrong the guesses are, and by Ville's
inequality it reaches 40 at most one time in 40. Good guesses only make it grow more steadily.

See Waudby-Smith and Ramdas (2024), "Estimating means of bounded random variables by betting".
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sixfold.core.estimate import Estimate
from sixfold.stats.draws import Floats
from sixfold.stats.proportions import TAIL

GOAL = math.log(1 / TAIL)
"""The logarithm of the wealth that rules a value out."""
LEVELS = 3
"""Verdicts are 0 where the judge expects no loss, 2 where it expects one, and 1 between."""

_STEPS = 1000
_TYPICAL_LABELS = 100
# For each level, the loss that is expected before any label, and how many labels that is worth.
_PRIOR = np.array([[0.03, 0.4, 0.6], [8, 2, 2]]).reshape(2, LEVELS, 1, 1)
_PAIRED_PRIOR = np.array([[0.25, 0.5, 0.75], [3, 6, 3]]).reshape(2, LEVELS, 1, 1)
_BOLDEST = 0.2


def others_per_label(tasks: int) -> list[int]:
    """For each label in turn, how many unread tasks lend it their verdicts.

    Early labels get most, as most proofs end early. In a small run every task can be read.
    """
    counts: list[int] = []
    left = tasks
    while left:
        size = int(tasks * _TYPICAL_LABELS / (len(counts) + _TYPICAL_LABELS) ** 2)
        counts.append(min(max(size, 1), left) - 1)
        left -= counts[-1] + 1
    return counts


def expected_labels(rate: float, floor: float) -> int | None:
    """About how many labels settle a floor at this true rate, with no help from a judge."""
    rate = min(max(rate, 0.001), 0.999)
    if not 0 < floor < 1 or math.isclose(rate, floor):
        return None
    gain = rate * math.log(rate / floor) + (1 - rate) * math.log((1 - rate) / (1 - floor))
    return math.ceil(GOAL / gain) + 4  # The first bets are placed before the rate is known.


class Bet:
    """Bets that the mean loss is below each of `limits`, in any number of sequences at once.

    Arrays have the levels first, if they have them, then the sequences, then the limits.

    Args:
        limits: Each from 0 to 1, exclusive.
        most: How many labels there can be. With few, the bets are bolder.
        sequences: How many are run side by side.
        mirrored: Bet that the mean is above the limits instead.
        paired: A loss is one side's against another, and so a half is usual.
    """

    def __init__(
        self,
        limits: ArrayLike,
        most: int,
        *,
        sequences: int = 1,
        mirrored: bool = False,
        paired: bool = False,
    ) -> None:
        self._prior = _PAIRED_PRIOR if paired else _PRIOR
        self._limits: Floats = np.atleast_1d(np.asarray(limits, float))
        self._most, self._mirrored, self._count = most, mirrored, 0
        self._labels = np.zeros((LEVELS, sequences, 1))
        self._losses = np.zeros((LEVELS, sequences, 1))
        self._verdicts = np.full((LEVELS, sequences, 1), 0.01)
        self._halves = np.zeros((sequences, 1))
        self.wealth = np.zeros((sequences, len(self._limits)))
        """Its logarithm."""
        self.won = self.wealth > GOAL
        """Whether each bet has ever reached the goal."""

    def add(self, loss: ArrayLike, level: ArrayLike, others: ArrayLike) -> None:
        """Settle one round in each sequence.

        Args:
            loss: By people's label: 0, 1, or a half for a tie.
            level: The verdict on the labelled task.
            others: For each level, how many unread tasks have it. Their sum is the same in all.
        """
        lost = np.asarray(loss, float).reshape(-1, 1)
        own = np.arange(LEVELS).reshape(-1, 1, 1) == np.reshape(level, (-1, 1))
        rest = np.asarray(others, float).reshape(LEVELS, -1, 1)
        size = rest[:, 0].sum()
        limits = 1 - self._limits if self._mirrored else self._limits
        stake, guesses = self._place(limits, size)
        surprise = (1 - lost if self._mirrored else lost) - (own * guesses).sum(0)
        self.wealth += np.log1p(-stake * surprise)
        if size:
            self.wealth += (rest * np.log1p(-stake * (guesses - limits) / size)).sum(0)
        self.won |= self.wealth >= GOAL
        self._count += 1
        self._labels += own
        self._losses += own * lost
        self._verdicts += own + rest
        self._halves += lost * (1 - lost)

    def _place(self, limits: Floats, others: float) -> tuple[Floats, Floats]:
        """The stake and the guesses, from earlier rounds alone. No choice here can be invalid.

        They are the likelihood ratio of the losses that seem likely to the nearest ones whose
        mean is the limit.
        """
        shares = self._verdicts / self._verdicts.sum(0)
        prior, weight = self._prior
        likely = (self._losses + weight * prior) / (self._labels + weight)
        mean = (shares * likely).sum(0)
        if not others:
            mean = (self._losses.sum(0) + 0.5) / (self._count + 1)
        if self._mirrored:
            likely, mean = 1 - likely, 1 - mean
        likely = mean + (likely - mean) * others / (others + 1)

        # Ties make losses vary less, which allows a larger stake.
        spread = np.maximum(1 - self._halves / (self._count + 2) / (mean * (1 - mean)), 0.1)
        # Whatever the labels so far say, bet on a gap that the labels to come could show.
        horizon = min(self._most, max(_TYPICAL_LABELS, 1.5 * self._count))
        least = np.sqrt(2 * GOAL * limits * (1 - limits) / horizon / spread)
        seen = (limits - mean) / spread * self._count / (self._count + 10)
        aim = np.maximum(limits - np.maximum(seen, least), _BOLDEST * limits)
        if not others:
            return (limits - aim) / (limits * (1 - limits)), limits + np.zeros_like(likely)

        for _ in range(3):
            mean = (shares * likely).sum(0)
            odds = likely / (1 - likely) * (aim / (1 - aim)) / (mean / (1 - mean))
            likely = odds / (1 + odds)
        stake, step = np.zeros_like(aim), 1 / (1 - limits)
        for _ in range(10):
            step = step / 2
            stake += step * ((shares * _nearest(likely, stake + step)).sum(0) < limits)
        return stake, _nearest(likely, stake)


def labels_for_width(rate: float, within: float) -> int:
    """About how many labels narrow the interval to this much either way, at this true rate."""
    return math.ceil(2.2 * GOAL * max(rate * (1 - rate), within / 2) / within**2)


def failures_allowed(tasks: int, floor: float) -> int | None:
    """How many of a small run's tasks may fail, spread evenly, and still prove the floor."""
    failures = np.arange(math.floor(tasks * (1 - floor)) + 1)
    bet = Bet(1 - floor, tasks, sequences=len(failures))
    so_far = np.round(np.outer(np.arange(tasks + 1), failures) / tasks)
    for losses in np.diff(so_far, axis=0):
        bet.add(losses, 0, [0] * LEVELS)
    return int(failures[bet.won[:, 0]].max()) if bet.won.any() else None


def _nearest(likely: Floats, stake: Floats) -> Floats:
    """The `x` that solves `x - likely = stake * x * (1 - x)`."""
    root: Floats = np.sqrt((1 - stake) ** 2 + 4 * stake * likely)
    return 2 * likely / (1 - stake + root)


class RateBounds:
    """A 95% interval for one minus the mean loss, which holds after every label at once.

    It depends on no floor, so a floor may be chosen after seeing it.
    """

    def __init__(self, most: int, *, paired: bool = False) -> None:
        rates = np.arange(1, _STEPS) / _STEPS
        self._above = Bet(1 - rates, most, paired=paired)
        self._below = Bet(1 - rates, most, mirrored=True, paired=paired)
        self._gains = np.zeros(LEVELS)
        self._labels = np.zeros(LEVELS)
        self._verdicts = np.zeros(LEVELS)

    def add(self, worst: float, best: float, level: int, others: Sequence[int]) -> None:
        """Count a label. One that is unclear has two losses, and helps neither bound."""
        self._above.add(worst, level, others)
        self._below.add(best, level, others)
        self._gains[level] += 1 - (worst + best) / 2
        self._labels[level] += 1
        self._verdicts += others
        self._verdicts[level] += 1

    @property
    def estimate(self) -> Estimate:
        if not self._labels.any():
            return Estimate(None, 0.0, 1.0)
        # Weighted by verdict. A verdict that nobody has read yet is taken to be like the rest.
        plain = np.full(LEVELS, self._gains.sum() / self._labels.sum())
        rates = np.divide(self._gains, self._labels, out=plain, where=self._labels > 0)
        value = round(float(rates @ self._verdicts / self._verdicts.sum()), 6)
        # A value is ruled out only with all beyond it.
        low = int(np.cumprod(self._above.won[0]).sum()) / _STEPS
        high = (_STEPS - int(np.cumprod(self._below.won[0, ::-1]).sum())) / _STEPS
        return Estimate(value, min(low, value), max(high, value))
