"""What changed between two runs, item by item, on the tasks that they share."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from sixfold.analysis.examples import best_finding
from sixfold.analysis.modes.changes import ModeChange, mode_changes
from sixfold.analysis.modes.placed import Modes
from sixfold.analysis.rates import status_of
from sixfold.analysis.regression import Drop, TaskTrials, paired_drops, shown_worse, trial_of
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.rating import OVERALL
from sixfold.core.run import Counts, DimensionSummary, Item, JudgeInfo, Standing, judge_changes
from sixfold.core.task import TaskId
from sixfold.core.verdict import Finding, Status, conjunction
from sixfold.ratings import Ratings
from sixfold.ratings.matching import match_tasks, sketch_tasks
from sixfold.stats.differences import Difference, paired_difference
from sixfold.trust.standing import weakest

_StatusOf = Callable[[Item], Status]
_Trials = tuple[list[Item], list[Item]]
_Evidence = dict[str, dict[str, Finding]]
"""By item, then by each dimension that it fails."""


class ChangedItem(Struct, frozen=True):
    """An item whose status changed."""

    item: str
    """Its id in the second run."""
    was: str
    """Its id in the first."""
    before: Status
    after: Status
    same_transcript: bool
    """If so, it is not the agent's words or actions that changed."""
    findings: dict[str, Finding]
    """By dimension, the best evidence from the side that fails."""


class Change(Struct, kw_only=True):
    """How the shared tasks fared on one dimension, or on all together."""

    before: Counts
    after: Counts
    tasks: int
    difference: Difference
    """The second pass rate minus the first. Its interval lets undecided items go either way."""
    result: Literal["better", "worse", "unclear"] = "unclear"
    """It allows for all the measures that were tested, which the interval does not."""
    newly_failing: list[ChangedItem] = []
    newly_passing: list[ChangedItem] = []
    newly_undecided: list[ChangedItem] = []


class DimensionChange(Change, kw_only=True):
    """One dimension's change, and its judges on each side."""

    categories: dict[str, tuple[int, int]]
    """Failed items before and after, for each criterion whose count moved."""
    judges_changed: list[str]
    """What differs between the two judges, such as `rubric`; nothing if they are the same."""
    standing: Standing
    """That of the less trusted side."""
    judges_before: list[JudgeInfo]
    judges_after: list[JudgeInfo]


class Diff(Struct, kw_only=True):
    """Two runs side by side."""

    before: str
    after: str
    is_paired: bool = True
    """If not, the sides are two samples of traffic, and no item or mode is listed."""
    inputs_before: list[str]
    inputs_after: list[str]
    overall: Change
    """On the conjunction of the dimensions below."""
    dimensions: dict[str, DimensionChange]
    worse: list[Drop] = []
    """The conjunction, dimensions and criteria that are shown to be worse, the largest first."""
    better: list[Drop] = []
    """Those that are shown to be better."""
    modes: list[ModeChange] = []
    """Empty unless both sides were sorted into the modes of `taxonomy.yaml`."""
    judges_differ: bool
    only_before: list[str] = []
    """Items that have no counterpart in the second run."""
    only_after: list[str] = []
    warnings: list[str]


def diff_items(
    before: Ratings,
    after: Ratings,
    dimensions: Sequence[str] = (),
    modes: tuple[Modes | None, Modes | None] = (None, None),
) -> Diff:
    """Compare two sides on the dimensions that both have, or on these, and on their `modes`.

    Raises:
        InputError: They have no task or no dimension in common.
    """
    old, new = before.summaries(dimensions), after.summaries(dimensions)
    names, warnings = shared_dimensions(before, after, dimensions)
    tasks = _shared_tasks(before, after)
    pairs = [pair for trials in tasks for pair in _pair_trials(*trials)]
    changed = [pair for pair in pairs if pair[0].verdicts != pair[1].verdicts]
    evidence = (
        _evidence(before, {one.id for one, _ in changed if one.status == "fail"}),
        _evidence(after, {other.id for _, other in changed if other.status == "fail"}),
    )

    changes = {
        name: dimension_change(
            _change(tasks, pairs, evidence, [name], partial(status_of, dimension=name)),
            _categories(tasks, name),
            old[name],
            new[name],
        )
        for name in names
    }
    moved = sum(one.terms_hash != other.terms_hash for one, other in pairs)
    if moved and before.runs and after.runs:
        warnings.append(
            f"The policy, rules or reference differ on {moved:,} of {len(pairs):,} paired items, "
            "so the agent may not be what changed."
        )
    by_side = [one for one, _ in tasks], [other for _, other in tasks]
    by_mode, unsorted = mode_changes((before, after), modes, by_side, names, is_paired=True)
    paired_before, paired_after = {one.id for one, _ in pairs}, {other.id for _, other in pairs}
    diff = Diff(
        before=before.name,
        after=after.name,
        inputs_before=before.inputs,
        inputs_after=after.inputs,
        overall=_change(
            tasks,
            pairs,
            evidence,
            names,
            lambda item: conjunction(item.verdicts[n].status for n in names),
        ),
        dimensions=changes,
        modes=by_mode,
        judges_differ=any(change.judges_changed for change in changes.values()),
        only_before=[item.id for item in before.items if item.id not in paired_before],
        only_after=[item.id for item in after.items if item.id not in paired_after],
        warnings=warnings + unsorted,
    )
    return with_moves(diff, *_shown_moves(tasks, names))


def shared_dimensions(
    before: Ratings, after: Ratings, dimensions: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Their names, and a warning of any others."""
    old, new = before.summaries(dimensions), after.summaries(dimensions)
    if not (names := [name for name in new if name in old]):
        raise InputError(f"{before.name} and {after.name} have no dimension in common.")
    left_out = ", ".join(name for name in old | new if name not in names)
    return names, [f"Left out, as only one side was judged on it: {left_out}."] if left_out else []


def dimension_change(
    change: Change,
    categories: dict[str, tuple[int, int]],
    old: DimensionSummary,
    new: DimensionSummary,
) -> DimensionChange:
    moved = [(name, counts) for name, counts in categories.items() if counts[0] != counts[1]]
    return DimensionChange(
        **asdict(change),
        categories=dict(sorted(moved, key=lambda one: -abs(one[1][1] - one[1][0]))),
        judges_changed=judge_changes(old.judges, new.judges),
        standing=_standing(old.judges, new.judges),
        judges_before=old.judges,
        judges_after=new.judges,
    )


def with_moves(diff: Diff, worse: list[Drop], backwards: list[Drop]) -> Diff:
    """Fill in the results. What is better is what is worse in the other direction."""
    diff.worse = worse
    diff.better = [replace(drop, change=_negated(drop.change)) for drop in backwards]
    wholes = {**diff.dimensions, OVERALL: diff.overall}
    for move in (*worse, *diff.better):
        if move.criterion is None:
            wholes[move.dimension].result = "worse" if move in worse else "better"
    if len(diff.dimensions) == 1:
        (name,) = diff.dimensions
        diff.overall.result = diff.dimensions[name].result = wholes[name].result
    return diff


def _shown_moves(tasks: list[_Trials], names: list[str]) -> tuple[list[Drop], list[Drop]]:
    alike: Counter[TaskTrials] = Counter(
        (tuple([trial_of(i, names) for i in old]), tuple([trial_of(i, names) for i in new]))
        for old, new in tasks
    )
    worse = shown_worse(paired_drops(alike.elements(), names))
    backwards = shown_worse(paired_drops(((new, old) for old, new in alike.elements()), names))
    return worse, backwards


def _negated(change: Estimate) -> Estimate:
    return Estimate(*(end and -end for end in (change.value, change.high, change.low)))


def _evidence(side: Ratings, ids: set[str]) -> _Evidence:
    return {
        item.id: {name: best_finding(v) for name, v in item.verdicts.items() if v.categories}
        for item in side.in_full(ids)
    }


def _standing(before: list[JudgeInfo], after: list[JudgeInfo]) -> Standing:
    return weakest(before + after) if before and after else "unproven"


def _shared_tasks(before: Ratings, after: Ratings) -> list[_Trials]:
    """Each shared task's trials on the two sides."""
    sides = []
    for side in (before, after):
        trials: defaultdict[TaskId, list[Item]] = defaultdict(list)
        for item in side.items:
            trials[item.task_id].append(item)
        sides.append(trials)
    sketches = sketch_tasks(before.items), sketch_tasks(after.items)
    matching = match_tasks(*sketches, (before.name, after.name))
    tasks = [(sides[0][one], sides[1][other]) for one, other in matching.shared]
    # Records that name no task get one from the user's words, which may differ in each trial.
    # Their ids are then the link, if the requests bear it out.
    first, second = (
        [item for task in left for item in side[task]]
        for side, left in zip(sides, (matching.only_first, matching.only_second), strict=True)
    )
    tasks += _shared_ids(first, second)
    if not tasks:
        raise InputError(
            f"{before.name} and {after.name} have no task in common. Give the attempts at one "
            "task the same `task` in both, and the same --dataset. For live traffic, pass "
            "--unpaired."
        )
    return tasks


def _shared_ids(before: list[Item], after: list[Item]) -> list[_Trials]:
    first, second = ({TaskId(i.id, i.dataset): i for i in side} for side in (before, after))
    sketches = (
        sketch_tasks(replace(item, task=item.id) for item in side) for side in (before, after)
    )
    try:
        shared = match_tasks(next(sketches), next(sketches), ("", "")).shared
    except InputError:
        return []
    return [([first[one]], [second[other]]) for one, other in shared]


def _pair_trials(before: list[Item], after: list[Item]) -> list[tuple[Item, Item]]:
    """Pair one task's trials: by id, then by author, then in order."""
    pairs: list[tuple[Item, Item]] = []
    for key in (attrgetter("id"), attrgetter("author"), lambda _: None):
        if not (before and after):
            break
        waiting: defaultdict[object, deque[Item]] = defaultdict(deque)
        for item in before:
            waiting[key(item)].append(item)
        unpaired = []
        for item in after:
            if partners := waiting.get(key(item)):
                pairs.append((partners.popleft(), item))
            else:
                unpaired.append(item)
        before, after = [item for left in waiting.values() for item in left], unpaired
    return pairs


def _change(
    tasks: list[_Trials],
    pairs: list[tuple[Item, Item]],
    evidence: tuple[_Evidence, _Evidence],
    dimensions: list[str],
    status: _StatusOf,
) -> Change:
    before, after = Counts(), Counts()
    plain, worst, best = [], [], []
    for trials in tasks:
        old, new = _count(map(status, trials[0]), before), _count(map(status, trials[1]), after)
        if old.applicable and new.applicable:
            gap = new.passed / new.applicable - old.passed / old.applicable
            plain.append(gap)
            worst.append(gap - old.undecided / old.applicable)
            best.append(gap + new.undecided / new.applicable)
    least, most = paired_difference(worst), paired_difference(best)
    # An outage on one side must not pass for a change in the agent.
    nearest = least if sum(worst) > 0 else most if sum(best) < 0 else Difference()
    flips: defaultdict[Status, list[ChangedItem]] = defaultdict(list)
    for one, other in pairs:
        if (was := status(one)) != (now := status(other)):
            found = evidence[1].get(other.id, {}) if now == "fail" else evidence[0].get(one.id, {})
            own = {name: found[name] for name in dimensions if name in found}
            findings = found if list(own) == list(found) else own  # One copy, where it will do.
            same = bool(one.content_hash) and one.content_hash == other.content_hash
            flips[now].append(ChangedItem(other.id, one.id, was, now, same, findings))
    return Change(
        before=before,
        after=after,
        tasks=len(plain),
        difference=Difference(fmean(plain) if plain else None, least.low, most.high, nearest.p),
        newly_failing=flips["fail"],
        newly_passing=flips["pass"],
        newly_undecided=flips["undecided"],
    )


def _count(statuses: Iterable[Status], totals: Counts) -> Counts:
    """Count them, and add them to the totals too."""
    counts = Counts()
    for status in statuses:
        counts.add(status)
        totals.add(status)
    return counts


def _categories(tasks: list[_Trials], dimension: str) -> dict[str, tuple[int, int]]:
    before, after = (
        Counter(name for task in side for i in task for name in i.verdicts[dimension].categories)
        for side in zip(*tasks, strict=True)
    )
    return {name: (before[name], after[name]) for name in before | after}
