"""Comparing authors by which of two attempts a voter prefers."""

from collections.abc import Callable, Mapping, Set
from itertools import combinations

import numpy as np

from sixfold.comparison.choices import PairwiseChoices, WinShares
from sixfold.comparison.contrast import Contrast, Measured, decide, in_order, mean_gap, ranked
from sixfold.comparison.eligibility import Authorship, Panels, members, names_of, require_few
from sixfold.comparison.reasons import Appraisal, Disconnected, OneOrder, Refusal
from sixfold.comparison.result import Author, AuthorPair, Comparison
from sixfold.comparison.tally import bounded_rate
from sixfold.core.estimate import Estimate
from sixfold.stats.ranking import bradley_terry

_Scores = dict[tuple[str, str], WinShares]


def compare_choices(
    choices: PairwiseChoices,
    authorships: Mapping[str, Authorship],
    by: str = "author",
    unread: int = 0,
    attempted: Mapping[str, Set[str]] | None = None,
) -> Appraisal:
    """Win rates, Bradley-Terry strengths and winners. Nothing is read, written or called.

    `attempted` is each author's tasks, where all were set the same. In a table of games they
    need not have been.
    """
    require_few(len(authorships), by)
    eligible, names = choices.eligible(authorships), sorted(authorships)
    method = eligible.method
    common = eligible.for_rates(names) if method != "pairs" else {}

    def scores_by(panels: Callable[[str, str], Panels]) -> _Scores:
        found = ((pair, choices.score(*pair, panels(*pair))) for pair in combinations(names, 2))
        return {pair: score for pair, score in found if score}

    def rates_by(panels: Panels) -> dict[str, Estimate]:
        return _win_rates(scores_by(lambda *_: panels), names)

    fair = scores_by(eligible.for_pair)
    is_fair = method != "none"
    rates = _win_rates(fair, names) if is_fair else rates_by(common)
    strengths = _strengths(fair, names) if is_fair else {}
    authors = {
        name: Author(
            families=eligible.lineages[name].known_families,
            tasks=len(choices.tasks_of[name]),
            lacks=[task for task in choices.tasks if task not in choices.tasks_of[name]],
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

    refusal: Refusal | None = None
    if not is_fair:
        refusal = eligible.obstacle()
    elif not strengths:
        refusal = Disconnected()
    comparison = Comparison(
        by=by,
        design="head_to_head",
        method=method,
        tasks=len(choices.tasks),
        shared_tasks=len(set(choices.tasks).intersection(*(choices.tasks_of[n] for n in names))),
        authors=authors,
        pairs=decide(
            [
                _pair(choices, a, b, eligible.juries(a, b), attempted)
                for a, b in combinations(authors, 2)
            ],
            unread,
        ),
        judges=eligible.judges([common]),
        panel={dimension: names_of(voters) for dimension, voters in common.items()},
        split_votes={d: choices.split_votes(own) for d, own in common.items() if len(own) > 1},
        views=eligible.views({title: rates_by(own) for title, own in eligible.alone().items()}),
    )
    used = members(*(eligible.for_pair(*pair) for pair in fair))
    one_sided = choices.in_one_order(used)
    return ranked(comparison, refusal, [OneOrder(one_sided)] if one_sided else [], unread)


def _pair(
    choices: PairwiseChoices,
    a: str,
    b: str,
    juries: dict[str, Panels],
    attempted: Mapping[str, Set[str]] | None,
) -> Measured:
    if not juries:
        return Measured(AuthorPair(a=a, b=b, result="no_judge"))
    pair = AuthorPair(a=a, b=b, result="no_tasks", judges=names_of(members(*juries.values())))
    mine, theirs = (attempted[a], attempted[b]) if attempted else (set(), set())

    def measure(panels: Panels) -> Contrast | None:
        if not (score := choices.score(a, b, panels)):
            return None
        pair.tasks = max(pair.tasks, len(score.task))
        return _contrast(score).forfeiting(len(score.task), len(theirs - mine), len(mine - theirs))

    return Measured(
        pair,
        {family: measure(jury) for family, jury in juries.items()},
        {
            dimension: [measure({dimension: jury[dimension]}) for jury in juries.values()]
            for dimension in next(iter(juries.values()))
        },
    )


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
