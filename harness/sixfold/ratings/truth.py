"""Whose label wins. Every command settles it here, by one rule.

Of each rater, the last word that they have not withdrawn counts. People come before programs, those
before raters of no stated source, and those before models. Among the best source that voted on an
item, the latest ruling wins outright; otherwise the commonest label does. A tie goes to one of the
tied raters, chosen by the item's hash, since dropping ties would leave only the easy items.
`unclear` and `undecided` are not votes, and an item that is ruled so has no label.

Each function takes rows in the order in which they were written.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count, groupby
from operator import attrgetter

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.rating import RULING, UNCLEAR, WITHDRAWN, Rating, Source

BEST_FIRST: tuple[Source | None, ...] = ("human", "program", None, "model")

_RANK = {source: rank for rank, source in enumerate(BEST_FIRST)}
_SOURCE_NAMES = {"human": "human", "people": "human", "program": "program"}
_NO_VOTE = frozenset((UNCLEAR, WITHDRAWN, "undecided"))
_SUBJECT = attrgetter("item", "dimension", "first", "second", "variant")
_SUBJECT_AND_RATER = attrgetter("item", "dimension", "first", "second", "variant", "rater")


def latest_ratings(ratings: Iterable[Rating]) -> list[Rating]:
    """Each rater's last word on each item, unless they withdrew it. `unclear` is kept.

    A ruling stands beside its rater's own vote, and each order of a pair and each variant of an
    item is rated apart. The ratings come back in the order in which they were last written.
    """
    ratings = list(ratings)
    if _may_repeat(_SUBJECT_AND_RATER, ratings):
        latest: dict[tuple[object, bool], Rating] = {}
        for r in _not_withdrawn(ratings):
            key = (_SUBJECT_AND_RATER(r), r.round == RULING)
            latest.pop(key, None)
            latest[key] = r
        ratings = list(latest.values())
    return [rating for rating in ratings if rating.label != WITHDRAWN]


def settled_labels(ratings: Iterable[Rating]) -> list[Rating]:
    """The label that wins on each item and dimension, even where only models voted."""
    return _winners(ratings, by_source=True)


def true_labels(ratings: Iterable[Rating], raters: Collection[str] | None = None) -> list[Rating]:
    """The settled labels that others may be measured against.

    On a dimension that people or programs labelled, no lesser source fills their gaps. Nor do
    models fill the gaps of raters of no stated source.

    Args:
        ratings: Every row.
        raters: Take just these raters' word, as equals, whatever their source.
    """
    if raters is not None:
        return _winners((r for r in ratings if r.rater in raters), by_source=False)
    ratings = list(ratings)
    best: dict[str | None, int] = {}
    for dimension, source in {(r.dimension, r.source) for r in ratings}:
        best[dimension] = min(_RANK[source], best.get(dimension, len(_RANK)))
    worst = {dimension: max(rank, _RANK["program"]) for dimension, rank in best.items()}
    return [r for r in settled_labels(ratings) if _RANK[r.source] <= worst[r.dimension]]


def named_raters(ratings: Iterable[Rating], names: Sequence[str]) -> set[str]:
    """The raters that `--truth` names: by name in any case, by glob, or by their source.

    Raises:
        InputError: A name fits nobody.
    """
    raters = {(rating.rater, rating.source) for rating in ratings} if names else set()
    found = set()
    for wanted in names:
        folded = wanted.casefold()
        matches = (
            {name for name, _ in raters if name == wanted}
            or {name for name, _ in raters if name.casefold() == folded}
            or {name for name, source in raters if source == _SOURCE_NAMES.get(folded, "")}
            or {name for name, _ in raters if fnmatchcase(name.casefold(), folded)}
        )
        if not matches:
            known = ", ".join(sorted({name for name, _ in raters})[:30])
            raise InputError(f"--truth {wanted}: no rater has that name. The raters are: {known}.")
        found |= matches
    return found


def _not_withdrawn(ratings: list[Rating]) -> list[Rating]:
    """A withdrawal takes back the rater's labels of its own round; if it has none, those of all.

    So undoing an answer in a review leaves the label that the same rater gave blind.
    """
    subjects = {_SUBJECT_AND_RATER(r) for r in ratings if r.label == WITHDRAWN}
    if not subjects:
        return ratings
    rounds: dict[tuple[object, bool], dict[str | None, list[int]]] = {}
    gone: set[int] = set()
    for at, r in enumerate(ratings):
        if (subject := _SUBJECT_AND_RATER(r)) in subjects:
            own = rounds.setdefault((subject, r.round == RULING), {})
            if r.label == WITHDRAWN:
                taken_back = [r.round] if r.round in own else list(own)
                for name in taken_back:
                    gone.update(own[name])
                    own[name] = []
                gone.add(at)
            else:
                own.setdefault(r.round, []).append(at)
    return [r for at, r in enumerate(ratings) if at not in gone]


def _may_repeat(key: Callable[[Rating], object], rows: list[Rating]) -> bool:
    """Hashes show it with less memory than keys would take, and the first rows often do."""
    return any(len(set(map(hash, map(key, some)))) < len(some) for some in (rows[:1000], rows))


def _winners(ratings: Iterable[Rating], *, by_source: bool) -> list[Rating]:
    rows = list(ratings)
    labels: Iterable[Rating | None] = rows
    if _may_repeat(_SUBJECT, rows):
        labels = (own[0] if len(own) == 1 else _winner(own, by_source) for own in _by_subject(rows))
    return [label for label in labels if label is not None and label.label not in _NO_VOTE]


def _by_subject(ratings: list[Rating]) -> Iterator[list[Rating]]:
    """By sorting, since a million lists held at once would keep the garbage collector busy."""
    first_rows: dict[object, int] = {}
    subjects = list(map(first_rows.setdefault, map(_SUBJECT, ratings), count()))
    in_order = sorted(range(len(ratings)), key=subjects.__getitem__)
    for _, places in groupby(in_order, subjects.__getitem__):
        yield list(map(ratings.__getitem__, places))


def _winner(rows: list[Rating], by_source: bool) -> Rating | None:
    if len({row.rater for row in rows}) < len(rows):
        rows = latest_ratings(rows)
    votes = [
        row
        for row in rows
        if row.label not in _NO_VOTE or (row.round == RULING and row.label != WITHDRAWN)
    ]
    if not votes:
        return None
    if by_source:
        best = min(_RANK[vote.source] for vote in votes)
        votes = [vote for vote in votes if _RANK[vote.source] == best]
    rulings = [vote for vote in votes if vote.round == RULING]
    chosen = rulings[-1] if rulings else _commonest(votes)
    # How an item was sampled does not depend on whose label won.
    for row in rows:
        if row.stratum is not None:
            tags = {**(chosen.tags or {}), "pool": str(row.pool)} if row.pool else chosen.tags
            return replace(chosen, stratum=row.stratum, share=row.share, tags=tags)
    return chosen


def _commonest(votes: list[Rating]) -> Rating:
    if len({vote.label for vote in votes}) == 1:
        return votes[0]
    counts = Counter(vote.label for vote in votes)
    most = max(counts.values())
    leading = sorted((v for v in votes if counts[v.label] == most), key=lambda v: v.rater)
    return leading[0 if len(leading) == most else int(digest(votes[0].item), 16) % len(leading)]
