"""Comparing authors by which of two attempts a rater prefers."""

from collections.abc import Callable, Mapping
from itertools import combinations

import numpy as np

from sixfold.comparison.choices import PairwiseChoices, WinShares
from sixfold.comparison.contrast import Contrast, decide, in_order, mean_gap, rank
from sixfold.comparison.eligibility import Lineage, Panels, members, names_of, require_few
from sixfold.comparison.result import Author, Comparison, Pair
from sixfold.comparison.tally import bounded_rate
from sixfold.core.estimate import Estimate
from sixfold.stats.ranking import bradley_terry

_Scores = dict[tuple[str, str], WinShares]


def compare_choices(
    games: PairwiseChoices, lineages: Mapping[str, Lineage], by: str = "author"
) -> Comparison:
    """Win rates, Bradley-Terry strengths and winners. Nothing is read, written or called."""
    require_few(len(lineages), by)
    eligible, names = games.eligible(lineages), sorted(lineages)
    method = eligible.method
    common = eligible.for_rates(names) if method != "pairs" else {}

    def scores_by(panels: Callable[[str, str], Panels]) -> _Scores:
        found = ((pair, games.score(*pair, panels(*pair))) for pair in combinations(names, 2))
        return {pair: score for pair, score in found if score}

    def rates_by(panels: Panels) -> dict[str, Estimate]:
        return _win_rates(scores_by(lambda *_: panels), names)

    fair = scores_by(eligible.for_pair)
    is_fair = method != "none"
    rates = _win_rates(fair, names) if is_fair else rates_by(common)
    strengths = _strengths(fair, names) if is_fair else {}
    authors = {
        name: Author(
            families=sorted(lineages[name].families),
            tasks=len(games.tasks_of[name]),
            lacks=[task for task in games.tasks if task not in games.tasks_of[name]],
            win_rate=rates[name],
            strength=strengths.get(name),
        )
        for name in names
    }
    authors = in_order(authors, method)
    for dimension, panel in common.items():
        own = rates_by({dimension: panel}) if len(common) > 1 else rates
        for name, author in authors.items():
            author.dimensions[dimension] = own[name]

    refusal = None if is_fair else eligible.advice()
    if is_fair and not strengths:
        refusal = (
            "The games do not connect every author to every other, even through third parties, so "
            "they cannot be put on one scale. Add games between the groups, or compare each apart."
        )
    comparison = Comparison(
        by=by,
        design="head_to_head",
        method=method,
        refusal=refusal,
        tasks=len(games.tasks),
        shared_tasks=len(set(games.tasks).intersection(*(games.tasks_of[n] for n in names))),
        authors=authors,
        pairs=decide(
            [_pair(games, a, b, eligible.for_pair(a, b)) for a, b in combinations(authors, 2)]
        ),
        judges=eligible.judges([common]),
        panel={dimension: names_of(raters) for dimension, raters in common.items()},
        split_votes={d: games.split_votes(own) for d, own in common.items() if len(own) > 1},
        views=eligible.views({title: rates_by(own) for title, own in eligible.alone().items()}),
    )
    used = members(*(eligible.for_pair(*pair) for pair in fair))
    if one_sided := games.in_one_order(used):
        comparison.warnings.append(
            f"{', '.join(one_sided)} saw some pairs in only one order. Where one author came first "
            "more often than the other, the missing order counts as undecided."
        )
    rank(comparison)
    return comparison


def _pair(games: PairwiseChoices, a: str, b: str, panels: Panels) -> tuple[Pair, Contrast | None]:
    if not panels:
        return Pair(a=a, b=b, result="no_judge"), None
    pair = Pair(a=a, b=b, result="no_tasks", judges=names_of(members(panels)))
    if not (score := games.score(a, b, panels)):
        return pair, None
    pair.tasks = len(score.task)
    for dimension, panel in panels.items():
        if own := games.score(a, b, {dimension: panel}) if len(panels) > 1 else score:
            pair.dimensions[dimension] = _contrast(own).estimate
    return pair, _contrast(score)


def _contrast(score: WinShares) -> Contrast:
    """The share of games won minus the share lost."""
    extremes = [mean_gap(2 * s - 1) for s in (score.least, score.most)]
    return Contrast(float(2 * score.share.mean() - 1), extremes)


def _win_rates(scores: _Scores, names: list[str]) -> dict[str, Estimate]:
    """Each author's mean share against its opponents, each task counting once."""
    rates = dict.fromkeys(names, Estimate())
    for name in names:
        own = [s if name == a else s.reversed() for (a, b), s in scores.items() if name in (a, b)]
        if own:
            task, *columns = (np.concatenate(column) for column in zip(*own, strict=True))
            games = np.bincount(task)
            share, least, most = (
                np.bincount(task, column)[games > 0] / games[games > 0] for column in columns
            )
            bounds = bounded_rate(least, most)
            rates[name] = Estimate(float(share.mean()), bounds.low, bounds.high)
    return rates


def _strengths(scores: _Scores, names: list[str]) -> dict[str, Estimate]:
    if {name for pair in scores for name in pair} != set(names):
        return {}
    sizes = [len(score.task) for score in scores.values()]
    a, b = (np.repeat([names.index(pair[side]) for pair in scores], sizes) for side in (0, 1))
    task = np.unique(np.concatenate([s.task for s in scores.values()]), return_inverse=True)[1]
    fitted = bradley_terry(task, a, b, np.concatenate([s.share for s in scores.values()]))
    return dict(zip(names, fitted, strict=True)) if fitted else {}
