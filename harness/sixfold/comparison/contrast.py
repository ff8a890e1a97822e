"""Deciding pairs: a winner must hold however the undecided verdicts fall, and after Holm."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sixfold.comparison.reasons import (
    Appraisal,
    Caveat,
    NoSharedTask,
    NothingApplies,
    Refusal,
    TooManyUndecided,
    TooManyUnread,
)
from sixfold.comparison.result import Author, AuthorPair, Comparison, Method
from sixfold.core.estimate import Estimate
from sixfold.stats.differences import Difference, difference_from_sums, difference_of, holm
from sixfold.stats.draws import Floats
from sixfold.stats.proportions import TAIL, z_score
from sixfold.stats.ranking import rank_intervals

_ALPHA = 2 * TAIL
_MISS = 0.2
"""The chance of missing a true gap that a number of tasks is planned for."""


class Contrast(NamedTuple):
    """A difference as measured, and as it would be at each extreme of the undecided verdicts."""

    value: float
    extremes: Sequence[Difference]

    @property
    def estimate(self) -> Estimate:
        lows, highs = zip(*((e.low or 0.0, e.high or 0.0) for e in self.extremes), strict=True)
        return Estimate(self.value, min(lows), max(highs))

    @property
    def gaps(self) -> list[float]:
        return [extreme.value or 0.0 for extreme in self.extremes]

    @property
    def sure_gap(self) -> float:
        """The part of the gap that no way of settling the undecided would take away."""
        return max(min(self.gaps), 0) + min(max(self.gaps), 0)

    @property
    def margin(self) -> float:
        """Half the width of the interval, from sampling alone."""
        return max((e.high or 0.0) - (e.low or 0.0) for e in self.extremes) / 2

    @property
    def p(self) -> float:
        return max(extreme.p for extreme in self.extremes) if self.sure_gap else 1.0

    def with_unseen(self, share: float) -> "Contrast":
        """As if this share of all the tasks were unseen, and could all go to either side."""
        seen = (
            Estimate(*((1 - share) * (end or 0.0) for end in (e.value, e.low, e.high)))
            for e in self.extremes
        )
        swings = [Estimate(swing, swing, swing) for swing in (-share, share)]
        return Contrast(self.value, [difference_of(e, swing) for e in seen for swing in swings])


def mean_gap(gaps: Floats) -> Difference:
    """The mean of one difference for each task, with its interval."""
    return difference_from_sums(len(gaps), float(gaps.sum()), float((gaps * gaps).sum()))


def tasks_to_show(gap: float, deviation: float, pairs: int) -> int:
    """How many tasks show a true gap 4 times in 5, at the strictest of Holm's levels."""
    return math.ceil(((z_score(TAIL / max(pairs, 1)) + z_score(_MISS)) * deviation / gap) ** 2)


def decide(measured: Sequence[tuple[AuthorPair, Contrast | None]], unread: int) -> list[AuthorPair]:
    """Fill in the difference and the result of each pair that could be measured.

    Args:
        measured: Each pair, with its difference if it has one.
        unread: Records that could not be read. Each may be a task that either side lost.
    """
    tested = [
        (pair, contrast.with_unseen(unread / (unread + pair.tasks)) if unread else contrast)
        for pair, contrast in measured
        if contrast
    ]
    for (pair, contrast), p in zip(tested, holm([c.p for _, c in tested]), strict=True):
        pair.difference, pair.p = contrast.estimate, p
        gap, unsettled = contrast.sure_gap, max(contrast.gaps) - min(contrast.gaps)
        if p <= _ALPHA:
            pair.result, pair.winner = "winner", pair.a if gap > 0 else pair.b
        elif not gap and unsettled > contrast.margin:
            pair.result = "undecided"
        else:
            pair.result = "too_close"
            if abs(gap) > 1e-9:
                deviation = contrast.margin / z_score() * math.sqrt(pair.tasks)
                pair.tasks_needed = max(tasks_to_show(gap, deviation, len(tested)), pair.tasks + 1)
    return [pair for pair, _ in measured]


def in_order(authors: dict[str, Author], method: Method) -> dict[str, Author]:
    """The highest rate first, unless even that would suggest a ranking that nothing supports."""
    if method == "none":
        return authors
    return dict(sorted(authors.items(), key=lambda both: -(both[1].rate.value or 0)))


def ranked(
    figures: Comparison, refusal: Refusal | None, caveats: list[Caveat], unread: int
) -> Appraisal:
    """Give the authors their rank intervals, unless there is a `refusal` or the pairs make one."""
    results = {pair.result for pair in figures.pairs}
    if refusal is None and results == {"no_tasks"}:
        refusal = NoSharedTask(figures.by)
    elif refusal is None and not (figures.dimensions or figures.checked):
        refusal = NothingApplies()
    elif refusal is None and results - {"no_tasks"} == {"undecided"}:
        is_all_decided = not any(author.counts.undecided for author in figures.authors.values())
        refusal = TooManyUnread(unread) if unread and is_all_decided else TooManyUndecided()
    if refusal is None and figures.method != "pairs":
        wins = [(name, loser) for name in figures.authors for loser in figures.beaten_by(name)]
        for name, places in rank_intervals(list(figures.authors), wins).items():
            figures.authors[name].rank = places
    return Appraisal(figures.without_idle_judges(), refusal, caveats)
