"""Comparing authors whose attempts were each passed or failed on their own."""

from collections.abc import Iterator
from itertools import combinations, product
from statistics import fmean

import numpy as np

from sixfold.comparison.contrast import Contrast, decide, in_order, mean_gap, ranked
from sixfold.comparison.correction import corrected_contrast, corrected_rate
from sixfold.comparison.eligibility import Panels, members, names_of
from sixfold.comparison.reasons import (
    Appraisal,
    Caveat,
    PartlyRecorded,
    UnequalDimension,
    UnjudgedDimension,
)
from sixfold.comparison.result import Author, AuthorPair, Comparison
from sixfold.comparison.tally import Mask, Shares, Tally, bounded_rate, tally
from sixfold.comparison.votes import (
    FAIL,
    NOT_APPLICABLE,
    OPEN,
    PASS,
    SPLIT,
    VoteMatrix,
)
from sixfold.core.estimate import Estimate
from sixfold.core.run import Counts
from sixfold.stats.differences import independent_difference
from sixfold.stats.ranking import all_pass

_MOST_K = 10


def compare_votes(matrix: VoteMatrix, unread: int = 0) -> Appraisal:
    """Compare by the fairest method that the voters allow. `unread` is as for `decide`."""
    eligible, names = matrix.eligible, list(matrix.entries)
    common = eligible.for_rates(names)
    panels = {name: common or eligible.for_rates([name]) for name in names}
    if common:
        tallies = dict.fromkeys(names, tally(matrix, names, common))
    else:
        tallies = {name: tally(matrix, [name], panels[name]) for name in names}
    attempted = {name: _attempted(matrix, name) for name in names}
    authors = {name: _author(tallies[name], name, attempted[name]) for name in names}
    method = eligible.method
    if method == "none" and _correct(authors, tallies):
        method = "corrected"
    caveats = [*matrix.skipped, *_price_passes(matrix, authors)]
    if method != "none":
        caveats += _unequal_dimensions(matrix, tallies[names[0]])
    authors = in_order(authors, method)

    pairs = [
        _corrected_pair(a, b, tallies, attempted[a] & attempted[b])
        if method == "corrected"
        else _pair(matrix, a, b)
        for a, b in combinations(authors, 2)
    ]
    alone = {
        title: {name: counted.shares(name).rate for name in names}
        for title, own in eligible.alone().items()
        for counted in [tally(matrix, names, own)]
    }
    comparison = Comparison(
        by=matrix.by,
        design="paired" if matrix.paired else "unpaired",
        method=method,
        tasks=len(matrix.tasks),
        shared_tasks=int(np.all(list(attempted.values()), axis=0).sum()) if matrix.paired else 0,
        authors=authors,
        pairs=decide(pairs, unread),
        judges=eligible.judges(panels.values()),
        panel={dimension: names_of(panel) for dimension, panel in common.items()},
        split_votes=_split_votes(matrix, common),
        views=eligible.views(alone),
        left_out=tallies[names[0]].left_out if method != "none" else {},
    )
    return ranked(comparison, eligible.obstacle() if method == "none" else None, caveats, unread)


def _attempted(matrix: VoteMatrix, name: str) -> Mask:
    return np.bincount(matrix.entries[name].task, minlength=len(matrix.tasks)) > 0


def _author(counted: Tally, name: str, attempted: Mask) -> Author:
    matrix, shares = counted.matrix, counted.shares(name)
    states = np.bincount(counted.overall[name], minlength=NOT_APPLICABLE).tolist()
    lacks = np.flatnonzero(~attempted).tolist() if matrix.paired else []
    return Author(
        pass_rate=shares.rate,
        families=matrix.eligible.lineages[name].known_families,
        tasks=int(attempted.sum()),
        lacks=[str(matrix.tasks[task]) for task in lacks],
        counts=Counts(states[PASS], states[FAIL], states[OPEN] + states[SPLIT]),
        crashed=int(matrix.entries[name].crashed.sum()),
        dimensions={d: counted.shares(name, d).rate for d in counted.dimensions},
        # Several authors' attempts at a task are not trials of one agent.
        pass_k=_pass_k(shares) if len({i.author for i in matrix.entries[name].items}) < 2 else {},
    )


def _pass_k(shares: Shares) -> dict[int, Estimate]:
    """For each k that at least half of the tasks have the trials for."""
    trials = shares.trials[shares.trials > 0]
    most = min(int(np.median(trials)), _MOST_K) if len(trials) else 0
    if most < 2:
        return {}
    rates = {}
    for k in range(1, most + 1):
        own = shares.on(shares.trials >= k)
        bounds = (own.passed, own.passed + own.split + own.open)
        rates[k] = bounded_rate(
            *(all_pass((s * own.trials).round(), own.trials, k) for s in bounds)
        )
    return rates


def _correct(authors: dict[str, Author], tallies: dict[str, Tally]) -> bool:
    """Correct every author's rate, or none."""
    found = {name: rate for name in authors if (rate := corrected_rate(tallies[name], name))}
    if len(found) < len(authors):
        return False
    for name, author in authors.items():
        author.raw_pass_rate = author.pass_rate
        author.pass_rate, author.labels = found[name]
    return True


def _price_passes(matrix: VoteMatrix, authors: dict[str, Author]) -> list[Caveat]:
    """Work out what a pass takes, and note where that rests on only some of the attempts."""
    caveats: list[Caveat] = []
    for name, author in authors.items():
        items, rate = matrix.entries[name].items, author.pass_rate.value
        costs = [item.cost_usd for item in items if item.cost_usd is not None]
        times = [item.seconds for item in items if item.seconds is not None]
        author.cost_per_pass_usd = fmean(costs) / rate if costs and rate else None
        author.seconds_per_pass = fmean(times) / rate if times and rate else None
        if 0 < len(costs) < len(items):
            caveats.append(PartlyRecorded(name, "cost", len(costs), len(items)))
        if 0 < len(times) < len(items):
            caveats.append(PartlyRecorded(name, "time", len(times), len(items)))
    return caveats


def _pair(matrix: VoteMatrix, a: str, b: str) -> tuple[AuthorPair, Contrast | None]:
    if not (panels := matrix.eligible.for_pair(a, b)):
        return AuthorPair(a=a, b=b, result="no_judge"), None
    counted = tally(matrix, (a, b), panels)

    def measure(dimension: str | None = None) -> tuple[int, Contrast | None]:
        one, other = counted.shares(a, dimension), counted.shares(b, dimension)
        return _contrast(one, other, paired=matrix.paired)

    tasks, contrast = measure()
    pair = AuthorPair(
        a=a,
        b=b,
        result="no_tasks",
        tasks=tasks,
        judges=names_of(members(panels)),
        dimensions={d: own.estimate for d in panels if (own := measure(d)[1])},
        left_out=counted.left_out,
    )
    return pair, contrast


def _contrast(one: Shares, other: Shares, *, paired: bool) -> tuple[int, Contrast | None]:
    """The number of tasks compared, and the difference on them.

    A fault or a doubt may fall against one side and for the other. An even vote is two judges
    who differ in strictness, so it goes the same way for both sides, and both ways are tried.
    """
    mine, theirs = one.trials > 0, other.trials > 0
    if paired:
        mine = theirs = mine & theirs
    one, other = one.on(mine), other.on(theirs)
    if not (tasks := min(len(one.trials), len(other.trials))):
        return 0, None
    leniencies = (0, 1) if one.split.any() or other.split.any() else (0,)
    lucks = (0, 1) if one.open.any() or other.open.any() else (0,)
    extremes = []
    for lenient, luck in product(leniencies, lucks):
        x = one.passed + lenient * one.split + luck * one.open
        y = other.passed + lenient * other.split + (1 - luck) * other.open
        extremes.append(
            mean_gap(x - y)
            if paired
            else independent_difference(float(x.sum()), len(x), float(y.sum()), len(y))
        )
    return tasks, Contrast(float(one.passed.mean() - other.passed.mean()), extremes)


def _corrected_pair(
    a: str, b: str, tallies: dict[str, Tally], shared: Mask
) -> tuple[AuthorPair, Contrast | None]:
    matrix = tallies[a].matrix
    tasks = shared if matrix.paired else None
    if tasks is not None and not tasks.any():
        return AuthorPair(a=a, b=b, result="no_tasks"), None
    one, other = (corrected_rate(tallies[name], name, tasks) for name in (a, b))
    if not (one and other):
        return AuthorPair(a=a, b=b, result="no_judge"), None
    count = shared.sum() if matrix.paired else min(_attempted(matrix, n).sum() for n in (a, b))
    pair = AuthorPair(a=a, b=b, result="no_tasks", tasks=int(count))
    return pair, corrected_contrast(one.rate, other.rate)


def _split_votes(matrix: VoteMatrix, panels: Panels) -> dict[str, int]:
    counts = {}
    for dimension, panel in panels.items():
        if len(panel) > 1:
            votes = np.hstack([[e.votes[r] for r in panel] for e in matrix.entries.values()])
            highest = votes.max(axis=0, where=votes < NOT_APPLICABLE, initial=FAIL)
            counts[dimension] = int((votes.min(axis=0) < highest).sum())
    return counts


def _unequal_dimensions(matrix: VoteMatrix, counted: Tally) -> Iterator[Caveat]:
    for dimension, count in counted.left_out.items():
        yield UnequalDimension(dimension, count, len(matrix.tasks))
    rated = {name: matrix.eligible.dimensions([name]) for name in matrix.entries}
    for dimension in dict.fromkeys(d for own in rated.values() for d in own):
        if lacking := [name for name, own in rated.items() if dimension not in own]:
            yield UnjudgedDimension(dimension, lacking)
