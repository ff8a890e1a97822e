"""Attempts and every voter's vote on them, gathered from runs and from ratings tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import tee

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sixfold.comparison.eligibility import EligibleJudges, Voter
from sixfold.comparison.omissions import POLICY, RULES, UNEQUAL_P
from sixfold.comparison.reasons import Shortfall, SkipCause, Skipped
from sixfold.comparison.sides import authorships, named_sides, number_tasks, side_of
from sixfold.comparison.tables import TableVoters, own_votes
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import Item, JudgeInfo
from sixfold.core.task import TaskId
from sixfold.providers.family import Families
from sixfold.ratings.runs import in_outline
from sixfold.ratings.truth import settled_labels
from sixfold.readers.labels import parse_number
from sixfold.stats.differences import independent_difference
from sixfold.stats.ranking import Integers

States = NDArray[np.int8]

# In this order, a conjunction is the least of its parts.
FAIL, OPEN, SPLIT, PASS, NOT_APPLICABLE, ABSENT = range(6)
"""`OPEN` is undecided by a fault or doubt; `SPLIT` is undecided by a panel's even vote."""

_STATES = {"fail": FAIL, "pass": PASS, "not_applicable": NOT_APPLICABLE, "undecided": OPEN}


@dataclass(frozen=True, kw_only=True)
class SideVotes:
    """One author's attempts. Each array has a value for each of them."""

    items: list[Item]
    task: Integers
    """Its place in `VoteMatrix.tasks`."""
    crashed: NDArray[np.bool_]
    votes: dict[Voter, States]
    strata: list[str | None]
    """How the attempt was drawn for labelling, if a label says."""

    @cached_property
    def rated(self) -> dict[str, NDArray[np.bool_]]:
        """By dimension, whether anyone rated the attempt."""
        rated: dict[str, NDArray[np.bool_]] = {}
        for voter, cast in self.votes.items():
            rated[voter.dimension] = rated.get(voter.dimension, False) | (cast != ABSENT)
        return rated


@dataclass(frozen=True, kw_only=True)
class VoteMatrix:
    """All that a comparison is worked out from."""

    by: str
    paired: bool
    tasks: list[TaskId]
    entries: dict[str, SideVotes]
    eligible: EligibleJudges
    labellers: list[Voter]
    """People and programs, on single dimensions or on all together."""
    skipped: list[Skipped]
    shortfalls: dict[tuple[str, str], Shortfall]
    """By side and what it lacks, the passes that were withheld from it."""


class VoteCollector:
    """Collects runs' items and tables' ratings. What is said of one attempt is put together.

    Args:
        by: What tells the sides apart: `author`, `model`, `run`, `file`, or a tag.
        families: Looks up a model's families.
    """

    def __init__(self, by: str, families: Families) -> None:
        self.by, self._families = by, families
        self._items: list[Item] = []
        self._sides: list[str] = []
        self._by_id: defaultdict[str, list[int]] = defaultdict(list)
        self._votes: defaultdict[Voter, dict[int, int]] = defaultdict(dict)
        self._strata: dict[int, str] = {}
        self._judges: dict[object, Voter] = {}
        self._table_voters = TableVoters(families, has_model=by != "model")
        self._skipped: Counter[SkipCause] = Counter()
        self._tags: set[str] = set()

    def add_items(self, items: Iterable[Item], judges: Sequence[JudgeInfo], run: str = "") -> None:
        """Add a run. Judges of two runs are one only if nothing that sways a verdict differs."""
        votes = {}
        for judge in judges:
            same = (judge.dimension, judge.fingerprint, judge.served, judge.epoch)
            voter = self._judges.setdefault(same, Voter.of(judge))
            votes[judge.dimension, judge.name] = self._votes[voter]
        # Only outlines are kept, since a large run's evidence would not fit in memory.
        items, to_outline = tee(items)
        for item, outline in zip(items, in_outline(to_outline), strict=True):
            if (side := side_of(item, self.by, run)) is None:
                self._skipped["no_side"] += 1
                self._tags.update(item.tags)
                continue
            for row in self._by_id[item.id]:
                if self._sides[row] == side and self._items[row].content_hash == item.content_hash:
                    break
            else:
                row = self._add(replace(outline, transcript_key=item.transcript_key), side)
            for dimension, verdict in item.verdicts.items():
                for vote in verdict.votes or (verdict,):
                    if (own := votes.get((dimension, vote.judge))) is not None:
                        # On a `required` dimension, the panel's verdict overrules "not applicable".
                        lacks = vote.status == "not_applicable" and verdict.cause == "missing_data"
                        own[row] = OPEN if lacks else _STATES[vote.status]

    def add_ratings(self, ratings: Iterable[Rating], table: str = "", *, new: bool = True) -> None:
        """Add a table. Unless `new`, its rows can only be about attempts already here."""
        rows: dict[object, int | None] = {}
        people: list[Rating] = []
        placed = [(self._side_of_rating(r, table), r) for r in own_votes(ratings)]
        # A row that names no author takes it from another row for the same item.
        placed.sort(key=lambda both: both[0] is None)
        for side, r in placed:
            tags = r.tags or {}
            key = (r.item, side, r.task, r.content_hash, tags.get("trial"), r.dataset)
            if key not in rows:
                rows[key] = self._find(r, side if new else None, new=new)
            if (row := rows[key]) is None:
                continue
            if r.stratum:
                self._strata[row] = r.stratum
            if r.source == "human":
                people.append(replace(r, item=str(row)))
            else:
                self._votes[self._table_voters.of(r)][row] = _STATES.get(r.label, OPEN)
        for r in settled_labels(people):
            self._votes[self._table_voters.of(r)][int(r.item)] = _STATES.get(r.label, OPEN)

    def count(self, *, paired: bool = True) -> VoteMatrix:
        """Match the tasks and lay out the votes.

        Raises:
            InputError: There are no sides or too many, or equal names hold different tasks.
        """
        found: defaultdict[str, list[int]] = defaultdict(list)
        for row, side in enumerate(self._sides):
            found[side].append(row)
        rows = named_sides(found, self.by, self._tags)
        items = {side: [self._items[row] for row in own] for side, own in rows.items()}
        tasks, places = number_tasks(items, paired=paired)
        votes = {}
        for voter, cast in self._votes.items():
            votes[voter] = np.full(len(self._items), ABSENT, np.int8)
            votes[voter][list(cast)] = list(cast.values())
        entries = {
            side: SideVotes(
                items=own,
                task=np.array(places[side], np.intp),
                crashed=np.array([item.crashed for item in own]),
                votes={voter: cast[index] for voter, cast in votes.items()},
                strata=[self._strata.get(row) for row in rows[side]],
            )
            for side, own in items.items()
            for index in [np.array(rows[side])]
        }
        shortfalls = _hold_to_rules(entries, len(tasks), paired=paired)
        # Beside single dimensions, a rating of the whole is a label to correct by, not one more.
        voters = [voter for voter in votes if voter.dimension != OVERALL] or list(votes)
        return VoteMatrix(
            by=self.by,
            paired=paired,
            tasks=tasks,
            entries=entries,
            eligible=EligibleJudges(authorships(items, self._families), _coverage(voters, entries)),
            labellers=[voter for voter in votes if voter.info is None],
            skipped=[Skipped(cause, self.by, n) for cause, n in self._skipped.items()],
            shortfalls={(lack.side, lack.what): lack for lack in shortfalls},
        )

    def _add(self, item: Item, side: str) -> int:
        self._by_id[item.id].append(len(self._items))
        self._items.append(item)
        self._sides.append(side)
        return len(self._items) - 1

    def _side_of_rating(self, rating: Rating, table: str) -> str | None:
        if self.by == "author":
            return rating.author
        known = {"model": rating.model, "run": table, "file": table}
        return (rating.tags or {}).get(self.by) or known.get(self.by)

    def _find(self, r: Rating, side: str | None, *, new: bool) -> int | None:
        """The attempt that a row is about: the one that agrees with all that the row says."""
        tags = r.tags or {}
        found = [
            row
            for row in self._by_id[r.item]
            for item in [self._items[row]]
            if side in (None, self._sides[row])
            and all(
                not (said and known) or said == known
                for said, known in (
                    (r.author, item.author),
                    (r.task, item.task if new else None),
                    (r.content_hash, item.content_hash),
                    (tags.get("trial"), item.tags.get("trial")),
                    (r.dataset, item.dataset),
                )
            )
        ]
        if len(found) == 1:
            if r.task and not self._items[found[0]].task:
                self._items[found[0]] = replace(self._items[found[0]], task=r.task)
            return found[0]
        if new and side and not found:
            return self._add(_item_of(r), side)
        if found:
            self._skipped["ambiguous_id"] += 1
        elif new:
            self._skipped["no_side"] += 1
            self._tags.update(tags)
        else:
            self._skipped["no_attempt"] += 1
        return None


def _hold_to_rules(entries: dict[str, SideVotes], tasks: int, *, paired: bool) -> list[Shortfall]:
    """Leave `rules` undecided on the attempts that escaped it where a rival's did not.

    To drop it for both would reward the side that breaks rules.
    """
    voters = [v for v in next(iter(entries.values())).votes if v.dimension == RULES]
    # People's labels may be a mere sample, so their absence says nothing beside a judge's votes.
    if not (voters := [voter for voter in voters if voter.info] or voters):
        return []
    held, escaped = {}, {}
    for side, entry in entries.items():
        held[side] = np.any([entry.votes[voter] < NOT_APPLICABLE for voter in voters], axis=0)
        escaped[side] = np.any(list(entry.rated.values()), axis=0) & ~entry.crashed & ~held[side]
    shortfalls = []
    for side, entry in entries.items():
        is_due = np.zeros(tasks, bool)
        for rival in entries.keys() - {side}:
            if paired:
                is_due[entries[rival].task[held[rival]]] = True
            else:
                is_due |= _is_held_less(held[side], held[rival])
        rows = escaped[side] & is_due[entry.task]
        if not rows.any():
            continue
        # One that has the rules, but did nothing that their checks test, has kept them.
        kept = np.array([bool(item.rules_hash) and RULES in item.verdicts for item in entry.items])
        for voter in voters:
            is_kept = kept & (entry.votes[voter] == NOT_APPLICABLE)
            entry.votes[voter][rows] = np.where(is_kept, PASS, OPEN)[rows]
        entry.rated[RULES] |= rows
        if count := int((rows & ~kept).sum()):
            shortfalls.append(Shortfall(side, POLICY, True, [RULES], count, len(rows)))
    return shortfalls


def _is_held_less(own: NDArray[np.bool_], rival: NDArray[np.bool_]) -> bool:
    gap = independent_difference(own.sum(), len(own), rival.sum(), len(rival))
    return (gap.value or 0) < 0 and (not own.any() or gap.p < UNEQUAL_P)


def _coverage(voters: list[Voter], entries: dict[str, SideVotes]) -> dict[Voter, dict[str, float]]:
    return {
        voter: {
            side: float((e.votes[voter] != ABSENT).sum() / max(e.rated[voter.dimension].sum(), 1))
            for side, e in entries.items()
        }
        for voter in voters
    }


def _item_of(rating: Rating) -> Item:
    tags = rating.tags or {}
    return Item(
        id=rating.item,
        task=rating.task or "",
        dataset=rating.dataset,
        author=rating.author,
        tags=tags,
        status="undecided",
        verdicts={},
        content_hash=rating.content_hash or "",
        cost_usd=_amount(tags.get("cost_usd")),
        seconds=_amount(tags.get("seconds")),
    )


def _amount(cell: str | None) -> float | None:
    return parse_number(cell.casefold().strip("$ ")) if cell else None
