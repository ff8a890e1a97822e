"""Comparing authors whose attempts were each passed or failed on their own."""

from collections.abc import Iterator
from itertools import combinations, product
from statistics import fmean

import numpy as np

from sixfold.comparison.contrast import Contrast, Measured, decide, in_order, mean_gap, ranked
from sixfold.comparison.correction import corrected_contrast, corrected_rate
from sixfold.comparison.eligibility import Panels, members, names_of
from sixfold.comparison.reasons import (
    Appraisal,
    Caveat,
    PartlyRecorded,
    TooManyUndecided,
    UnequalDimension,
    UnequalTerms,
    UnjudgedDimension,
)
from sixfold.comparison.result import Author, AuthorPair, Comparison
from sixfold.comparison.tally import Mask, PanelCount, Shares, bounded_rate, tally
from sixfold.comparison.votes import (
    FAIL,
    NOT_APPLICABLE,
    OPEN,
    PASS,
    SPLIT,
    States,
    VoteMatrix,
)
from sixfold.core.estimate import Estimate
from sixfold.core.run import Counts
from sixfold.stats.differences import Difference, independent_difference
from sixfold.stats.draws import Floats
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
    if method in ("none", "each_family") and _correct(authors, tallies):
        method = "corrected"
    caveats = [*matrix.skipped, *_price_passes(matrix, authors)]
    if method != "none":
        caveats += _unequal_dimensions(matrix, tallies[names[0]])
    authors = in_order(authors, method)

    pairs = [
        _corrected_pair(a, b, tallies, attempted) if method == "corrected" else _pair(matrix, a, b)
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
    found = ranked(comparison, eligible.obstacle() if method == "none" else None, caveats, unread)
    if matrix.shortfalls:
        terms = UnequalTerms(list(matrix.shortfalls.values()), matrix.paired)
        if isinstance(found.refusal, TooManyUndecided):
            found.refusal = terms
        else:
            found.caveats.append(terms)
    return found


def _attempted(matrix: VoteMatrix, name: str) -> Mask:
    return np.bincount(matrix.entries[name].task, minlength=len(matrix.tasks)) > 0


def _author(counted: PanelCount, name: str, attempted: Mask) -> Author:
    matrix, shares = counted.matrix, counted.shares(name)
    lacks = np.flatnonzero(~attempted).tolist() if matrix.paired else []
    return Author(
        pass_rate=shares.rate,
        families=matrix.eligible.lineages[name].known_families,
        tasks=int(attempted.sum()),
        lacks=[str(matrix.tasks[task]) for task in lacks],
        counts=_counts(counted.overall[name]),
        crashed=int(matrix.entries[name].crashed.sum()),
        dimensions={d: counted.shares(name, d).rate for d in counted.dimensions},
        dimension_counts={d: _counts(own[name]) for d, own in counted.dimensions.items()},
        # Several authors' attempts at a task are not trials of one agent.
        pass_k=_pass_k(shares) if len({i.author for i in matrix.entries[name].items}) < 2 else {},
    )


def _counts(states: States) -> Counts:
    each = np.bincount(states, minlength=NOT_APPLICABLE).tolist()
    return Counts(each[PASS], each[FAIL], each[OPEN] + each[SPLIT])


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


def _correct(authors: dict[str, Author], tallies: dict[str, PanelCount]) -> bool:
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


def _pair(matrix: VoteMatrix, a: str, b: str) -> Measured:
    if not (juries := matrix.eligible.juries(a, b)):
        return Measured(AuthorPair(a=a, b=b, result="no_judge"))
    tallies = {family: tally(matrix, (a, b), panels) for family, panels in juries.items()}
    first = next(iter(tallies.values()))
    trials = first.shares(a).trials, first.shares(b).trials
    lacking = (_lacking(*trials), _lacking(*trials[::-1])) if matrix.paired else None

    def measure(counted: PanelCount, dimension: str | None = None) -> Contrast | None:
        return _contrast(counted.shares(a, dimension), counted.shares(b, dimension), lacking)

    attempted = np.array(trials) > 0
    pair = AuthorPair(
        a=a,
        b=b,
        result="no_tasks",
        tasks=int(attempted.all(axis=0).sum() if matrix.paired else attempted.sum(axis=1).min()),
        judges=names_of(members(*juries.values())),
        left_out=first.left_out,
    )
    return Measured(
        pair,
        {family: measure(counted) for family, counted in tallies.items()},
        {d: [measure(counted, d) for counted in tallies.values()] for d in first.dimensions},
    )


def _lacking(own: Floats, rival: Floats) -> Floats:
    """For each task, the trials that a rival made, and this side makes elsewhere but not here."""
    return np.asarray(np.maximum(np.minimum(rival, own.max()) - own, 0))


def _contrast(one: Shares, other: Shares, lacking: tuple[Floats, Floats] | None) -> Contrast | None:
    """The difference, given the trials that each side lacks; or `None` for those, if unpaired."""
    mine, theirs = one.trials > 0, other.trials > 0
    if lacking:
        mine = theirs = mine & theirs
    if not (mine.any() and theirs.any()):
        return None
    gap = float(one.passed[mine].mean() - other.passed[theirs].mean())
    extremes = _extremes(one.on(mine), other.on(theirs), paired=bool(lacking))
    if not lacking or not (forfeits := lacking[gap < 0]).any():
        return Contrast(gap, extremes)
    sides = [one, other]
    sides[gap < 0] = sides[gap < 0].with_failures(forfeits)
    both = (sides[0].trials > 0) & (sides[1].trials > 0)
    return Contrast(gap, extremes, _extremes(sides[0].on(both), sides[1].on(both), paired=True))


def _extremes(one: Shares, other: Shares, *, paired: bool) -> list[Difference]:
    """The difference at each extreme of the undecided.

    A fault or a doubt may fall against one side and for the other. An even vote is two judges
    who differ in strictness, so it goes the same way for both sides, and both ways are tried.
    """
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
    return extremes


def _corrected_pair(
    a: str, b: str, tallies: dict[str, PanelCount], attempted: dict[str, Mask]
) -> Measured:
    shared = attempted[a] & attempted[b] if tallies[a].matrix.paired else None
    if shared is not None and not shared.any():
        return Measured(AuthorPair(a=a, b=b, result="no_tasks"))
    one, other = (corrected_rate(tallies[name], name, shared) for name in (a, b))
    if not (one and other):
        return Measured(AuthorPair(a=a, b=b, result="no_judge"))
    contrast = corrected_contrast(one.rate, other.rate)
    tasks = int(min(attempted[a].sum(), attempted[b].sum()) if shared is None else shared.sum())
    if shared is not None:
        contrast = contrast.forfeiting(
            tasks, attempted[b].sum() - tasks, attempted[a].sum() - tasks
        )
    # Labels correct the whole, so a single dimension still has no fair judge.
    unjudged = dict.fromkeys(tallies[a].dimensions, ())
    return Measured(AuthorPair(a=a, b=b, result="no_tasks", tasks=tasks), {"": contrast}, unjudged)


def _split_votes(matrix: VoteMatrix, panels: Panels) -> dict[str, int]:
    counts = {}
    for dimension, panel in panels.items():
        if len(panel) > 1:
            votes = np.hstack([[e.votes[r] for r in panel] for e in matrix.entries.values()])
            highest = votes.max(axis=0, where=votes < NOT_APPLICABLE, initial=FAIL)
            counts[dimension] = int((votes.min(axis=0) < highest).sum())
    return counts


def _unequal_dimensions(matrix: VoteMatrix, counted: PanelCount) -> Iterator[Caveat]:
    for dimension, count in counted.left_out.items():
        yield UnequalDimension(dimension, count, len(matrix.tasks))
    rated = {name: matrix.eligible.dimensions([name]) for name in matrix.entries}
    for dimension in dict.fromkeys(d for own in rated.values() for d in own):
        if lacking := [name for name, own in rated.items() if dimension not in own]:
            yield UnjudgedDimension(dimension, lacking)
