"""Deciding pairs: a winner must hold however the undecided verdicts fall, and after Holm."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from sixfold.comparison.reasons import (
    Appraisal,
    Caveat,
    NoSharedTask,
    NothingApplies,
    Refusal,
    TasksMissing,
    TooManyUndecided,
    TooManyUnread,
)
from sixfold.comparison.result import Author, AuthorPair, Comparison, Method, Outcome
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
    with_forfeits: Sequence[Difference] = ()
    """The extremes if the leader failed the attempts that it lacks, which it may have withheld."""

    @classmethod
    def under_all(cls, parts: Sequence["Contrast"]) -> "Contrast":
        """What holds under every one of several juries: an intersection-union test."""
        return cls(
            fmean(part.value for part in parts),
            [extreme for part in parts for extreme in part.extremes],
            [extreme for part in parts for extreme in part.with_forfeits],
        )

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
    def p_as_handed_in(self) -> float:
        return max(extreme.p for extreme in self.extremes) if self.sure_gap else 1.0

    @property
    def p(self) -> float:
        return Contrast(self.value, [*self.extremes, *self.with_forfeits]).p_as_handed_in

    @property
    def is_undecided(self) -> bool:
        """Whether the undecided could give either side the lead, and outweigh sampling error."""
        return not self.sure_gap and max(self.gaps) - min(self.gaps) > self.margin

    def forfeiting(self, tasks: int, first_lacks: int, second_lacks: int) -> "Contrast":
        """With the tasks that the leader lacks as its losses, beside the `tasks` that it has."""
        lacks = first_lacks if self.value > 0 else second_lacks
        if not lacks:
            return self
        return self._replace(with_forfeits=self.with_unseen(lacks / (lacks + tasks)).extremes)

    def with_unseen(self, share: float) -> "Contrast":
        """As if this share of all the tasks were unseen, and could all go to either side."""
        if not share:
            return self

        def widened(extremes: Sequence[Difference]) -> list[Difference]:
            seen = (
                Estimate(*((1 - share) * (end or 0.0) for end in (e.value, e.low, e.high)))
                for e in extremes
            )
            swings = [Estimate(swing, swing, swing) for swing in (-share, share)]
            return [difference_of(e, swing) for e in seen for swing in swings]

        return Contrast(self.value, widened(self.extremes), widened(self.with_forfeits))


class Measured(NamedTuple):
    """A pair, and its differences under each of its juries. They are empty if it has none."""

    pair: AuthorPair
    overall: Mapping[str, Contrast | None] = {}
    """By jury."""
    dimensions: Mapping[str, Sequence[Contrast | None]] = {}


def mean_gap(gaps: Floats) -> Difference:
    """The mean of one difference for each task, with its interval."""
    return difference_from_sums(len(gaps), float(gaps.sum()), float((gaps * gaps).sum()))


def tasks_to_show(gap: float, deviation: float, pairs: int) -> int:
    """How many tasks show a true gap 4 times in 5, at the strictest of Holm's levels."""
    return math.ceil(((z_score(TAIL / max(pairs, 1)) + z_score(_MISS)) * deviation / gap) ** 2)


def decide(measured: Sequence[Measured], unread: int) -> list[AuthorPair]:
    """Fill in the differences and the winners of each pair that could be measured.

    Args:
        measured: Each pair, with its differences.
        unread: Records that could not be read. Each may be a task that either side lost.
    """
    overall, by_dimension = [], []
    for pair, juries, dimensions in measured:
        unseen = unread / max(unread + pair.tasks, 1)
        if parts := _whole(list(juries.values()), unseen):
            overall.append((pair, Contrast.under_all(parts), parts))
            pair.by_family = {f: c.estimate for f, c in zip(juries, parts, strict=True) if f}
        for dimension, own in dimensions.items():
            pair.dimension_winners[dimension] = None
            if parts := _whole(own, unseen):
                by_dimension.append((pair, Contrast.under_all(parts), dimension))

    for (pair, contrast, parts), p in zip(overall, holm([c.p for _, c, _ in overall]), strict=True):
        pair.difference, pair.p = contrast.estimate, p
        pair.result = "winner" if p <= _ALPHA else _why_no_winner(contrast, parts)
        if pair.result == "winner":
            pair.winner = _leader(pair, contrast)
        elif pair.result == "too_close" and abs(gap := contrast.sure_gap) > 1e-9:
            deviation = contrast.margin / z_score() * math.sqrt(pair.tasks)
            pair.tasks_needed = max(tasks_to_show(gap, deviation, len(overall)), pair.tasks + 1)
    adjusted = holm([contrast.p for _, contrast, _ in by_dimension])
    for (pair, contrast, dimension), p in zip(by_dimension, adjusted, strict=True):
        pair.dimensions[dimension] = contrast.estimate
        if p <= _ALPHA:
            pair.dimension_winners[dimension] = _leader(pair, contrast)
    return [each.pair for each in measured]


def _whole(parts: Sequence[Contrast | None], unseen: float) -> list[Contrast]:
    """Nothing unless every jury has a difference, since the missing one may be the fair one."""
    return [part.with_unseen(unseen) for part in parts if part] if all(parts) else []


def _leader(pair: AuthorPair, contrast: Contrast) -> str:
    return pair.a if contrast.sure_gap > 0 else pair.b


def _why_no_winner(contrast: Contrast, parts: Sequence[Contrast]) -> Outcome:
    if contrast.p_as_handed_in <= _ALPHA < contrast.p:
        return "tasks_missing"
    if any(part.is_undecided for part in parts):
        return "undecided"
    gaps = [part.value for part in parts]
    is_split = min(part.p for part in parts) <= _ALPHA < contrast.p
    return "judges_differ" if is_split and max(gaps) - min(gaps) > contrast.margin else "too_close"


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
    elif refusal is None and results - {"no_tasks"} == {"tasks_missing"}:
        gaps = ((p, p.difference.value) for p in figures.pairs if p.difference.value)
        refusal = TasksMissing(list({p.a if gap > 0 else p.b: None for p, gap in gaps}))
    has_own_juries = figures.method == "pairs" or (
        figures.method == "each_family" and not all(pair.by_family for pair in figures.pairs)
    )
    if refusal is None and not has_own_juries:
        for name, places in rank_intervals(list(figures.authors), figures.wins).items():
            figures.authors[name].rank = places
    return Appraisal(figures.without_idle_judges(), refusal, caveats)
