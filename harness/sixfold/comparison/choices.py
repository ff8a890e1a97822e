"""Head-to-head choices, and what a panel's add up to for one pair of authors."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sixfold.comparison.eligibility import Authorship, EligibleJudges, Panels, Voter, members
from sixfold.comparison.tables import TableVoters, own_votes
from sixfold.core.rating import Rating
from sixfold.judging.pairwise import FIRST_SHARE
from sixfold.ratings.items import one_id_each
from sixfold.ratings.truth import latest_ratings, settled_labels
from sixfold.stats.draws import Floats
from sixfold.stats.ranking import Integers

_UNDECIDED = -1.0


class WinShares(NamedTuple):
    """For each task, the share of a win that goes to one author of a pair."""

    task: Integers
    share: Floats
    """With what is undecided as a tie."""
    least: Floats
    most: Floats

    def reversed(self) -> "WinShares":
        return WinShares(self.task, 1 - self.share, 1 - self.most, 1 - self.least)


class PairwiseChoices:
    """Collects voters' choices between two attempts at a task."""

    def __init__(self) -> None:
        self.tasks: dict[str, int] = {}
        self.tasks_of: defaultdict[str, set[str]] = defaultdict(set)
        """By author."""
        self._games: defaultdict[tuple[str, str], dict[tuple[int, str], int]] = defaultdict(dict)
        self._choices: defaultdict[
            Voter, defaultdict[tuple[str, str], dict[tuple[int, int], float]]
        ]
        self._choices = defaultdict(lambda: defaultdict(dict))

    def add(self, voter: Voter, task: str, game: str, shown: tuple[str, str], choice: str) -> None:
        """Add one choice: `first`, `second` or `tie`; anything else is undecided.

        Args:
            voter: Who chose.
            task: What both attempted.
            game: Tells apart several games of one pair on one task; the same for both orders.
            shown: The two authors, in the order shown.
            choice: By slot.
        """
        if shown[0] == shown[1] or choice == "not_applicable":
            return
        pair, is_swapped = (min(shown), max(shown)), shown[0] > shown[1]
        for author in pair:
            self.tasks_of[author].add(task)
        games = self._games[pair]
        number = games.setdefault((self.tasks.setdefault(task, len(self.tasks)), game), len(games))
        share = FIRST_SHARE.get(choice)
        own = _UNDECIDED if share is None else 1 - share if is_swapped else share
        self._choices[voter][pair][int(is_swapped), number] = own

    def add_ratings(self, ratings: Iterable[Rating], voters: TableVoters) -> None:
        ratings = one_id_each(own_votes(ratings))
        people = settled_labels(r for r in ratings if r.source == "human")
        for r in (*people, *latest_ratings(r for r in ratings if r.source != "human")):
            if r.first and r.second:
                self.add(voters.of(r), str(r.task_id), r.item, (r.first, r.second), r.label)

    def eligible(self, authorships: Mapping[str, Authorship]) -> EligibleJudges:
        played: defaultdict[tuple[str, str], set[object]] = defaultdict(set)
        rated: dict[Voter, defaultdict[str, float]] = {}
        for voter, pairs in self._choices.items():
            rated[voter] = defaultdict(float)
            for pair, choices in pairs.items():
                games = {(pair, number) for _, number in choices}
                for author in pair:
                    played[voter.dimension, author] |= games
                    rated[voter][author] += len(games)
        return EligibleJudges(
            authorships,
            {
                voter: {a: n / len(played[voter.dimension, a]) for a, n in counts.items()}
                for voter, counts in rated.items()
            },
        )

    def score(self, a: str, b: str, panels: Panels) -> WinShares | None:
        """How `a` did against `b`; `None` if these voters never saw the two meet.

        A showing is won by being better on some dimension and worse on none; the rest are ties.
        """
        if a > b:
            score = self.score(b, a, panels)
            return score.reversed() if score else None
        votes = [np.array([self._votes(r, a, b) for r in panel]) for panel in panels.values()]
        shown = np.any([~np.isnan(cast).all(axis=0) for cast in votes], axis=0)
        if not shown.any():
            return None
        played, orders = shown.any(axis=0), np.maximum(shown.sum(axis=0), 1)
        share, least, most = (
            (_outcome(votes, undecided) * shown).sum(axis=0) / orders for undecided in (0.5, 0, 1)
        )
        if any(voter.kind == "model" for voter in members(panels)):
            doubt = _unbalanced(shown) / 2
            least, most = least * (1 - doubt), most + (1 - most) * doubt
        tasks = np.array([task for task, _ in self._games[a, b]])[played]
        task, place, games = np.unique(tasks, return_inverse=True, return_counts=True)
        return WinShares(
            task, *(np.bincount(place, s[played]) / games for s in (share, least, most))
        )

    def split_votes(self, panel: Iterable[Voter]) -> int:
        """The showings on which these voters differed."""
        said: defaultdict[object, set[float]] = defaultdict(set)
        for voter in panel:
            for pair, choices in self._choices[voter].items():
                for showing, share in choices.items():
                    said[pair, showing].add(share)
        return sum(len(shares) > 1 for shares in said.values())

    def in_one_order(self, voters: Iterable[Voter]) -> list[str]:
        """The models among these voters that saw some game in only one order."""
        return list(
            {
                voter.name: None
                for voter in voters
                for choices in self._choices[voter].values()
                if voter.kind == "model" and any((1 - o, n) not in choices for o, n in choices)
            }
        )

    def _votes(self, voter: Voter, a: str, b: str) -> Floats:
        """By order and game, the share that goes to `a`; NaN where the voter said nothing."""
        votes = np.full((2, len(self._games.get((a, b), ()))), np.nan)
        if choices := self._choices[voter].get((a, b)):
            votes[tuple(zip(*choices, strict=True))] = list(choices.values())
        return votes


def _outcome(votes: list[Floats], undecided: float) -> Floats:
    """Each showing's result, were every undecided vote to be `undecided`."""
    better, worse = [], []
    for cast in votes:
        cast = np.where(cast == _UNDECIDED, undecided, cast)
        seats = (~np.isnan(cast)).sum(axis=0)
        better.append(2 * (cast == 1).sum(axis=0) > seats)
        worse.append(2 * (cast == 0).sum(axis=0) > seats)
    return np.asarray(0.5 + np.any(better, axis=0) / 2 - np.any(worse, axis=0) / 2)


def _unbalanced(shown: NDArray[np.bool_]) -> Floats:
    """For each game, how far its missing order counts as undecided.

    Games shown in one order are fair as far as others, shown in the opposite order, offset them.
    Beyond that, a liking for one slot could pass for a liking for one author.
    """
    alone = shown & ~shown[::-1]
    counts = alone.sum(axis=1)
    return np.asarray((counts - counts.min()) / np.maximum(counts, 1) @ alone)
