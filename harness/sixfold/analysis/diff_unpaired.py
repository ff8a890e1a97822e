"""What changed between two samples of live traffic, which share no task."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import asdict

from sixfold.analysis.diff import Change, Diff, dimension_change, shared_dimensions, with_moves
from sixfold.analysis.modes.changes import mode_changes
from sixfold.analysis.modes.placed import Modes
from sixfold.analysis.regression import shown_worse, trial_of
from sixfold.analysis.unpaired import Side, sides_of, unpaired_change, unpaired_drops
from sixfold.core.rating import OVERALL
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.ratings import Ratings
from sixfold.stats.differences import Difference, independent_difference


def diff_samples(
    before: Ratings,
    after: Ratings,
    dimensions: Sequence[str] = (),
    modes: tuple[Modes | None, Modes | None] = (None, None),
) -> Diff:
    """As `diff_items`, but no item is set beside another, so none is listed."""
    old, new = before.summaries(dimensions), after.summaries(dimensions)
    names, warnings = shared_dimensions(before, after, dimensions)
    tasks = _tasks(before), _tasks(after)
    first, second = ([[trial_of(i, names) for i in task] for task in side] for side in tasks)
    sides = sides_of(first, second, names)
    by_mode, unsorted = mode_changes((before, after), modes, tasks, names, is_paired=False)
    changes = {}
    for name in names:
        was, now = sides.get(name, (Side(), Side()))
        moved = {c: (was.broken[c], now.broken[c]) for c in was.broken | now.broken}
        changes[name] = dimension_change(_change(was, now), moved, old[name], new[name])
    whole = sides.get(OVERALL if len(names) > 1 else names[0], (Side(), Side()))
    diff = Diff(
        before=before.name,
        after=after.name,
        is_paired=False,
        inputs_before=before.inputs,
        inputs_after=after.inputs,
        overall=_change(*whole),
        dimensions=changes,
        judges_differ=any(change.judges_changed for change in changes.values()),
        modes=by_mode,
        warnings=warnings + unsorted,
    )
    backwards = {name: (now, was) for name, (was, now) in sides.items()}
    return with_moves(diff, *(shown_worse(unpaired_drops(way)) for way in (sides, backwards)))


def _tasks(side: Ratings) -> list[list[Item]]:
    trials: defaultdict[TaskId, list[Item]] = defaultdict(list)
    for item in side.items:
        trials[item.task_id].append(item)
    return list(trials.values())


def _change(old: Side, new: Side) -> Change:
    difference = Difference()
    if old.worth and new.worth:
        was, now = (side.share(side.counts.passed) for side in (old, new))
        was_open, now_open = (side.share(side.counts.undecided) for side in (old, new))
        # An outage on one side must not pass for a change in the agent.
        was, now = min(was + was_open, max(was, now)), min(now + now_open, max(was, now))
        p = independent_difference(now * new.worth, new.worth, was * old.worth, old.worth).p
        difference = Difference(**asdict(unpaired_change(old, new)), p=p)
    return Change(before=old.counts, after=new.counts, tasks=0, difference=difference)
