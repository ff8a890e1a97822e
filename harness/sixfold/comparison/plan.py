"""Before any call: who wrote what, which judges can compare them, and what it would take."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, combinations

from sixfold.comparison.contrast import tasks_to_show
from sixfold.comparison.eligibility import EligibleJudges, Voter
from sixfold.comparison.omissions import TaskKey, share_keys
from sixfold.comparison.reasons import Lent, NoOutsideJudge, NoSharedTask, Refusal
from sixfold.comparison.result import Author, Method
from sixfold.comparison.sides import authorships, default_sides, named_sides, number_tasks, side_of
from sixfold.core.run import Item, JudgeInfo
from sixfold.core.transcript import Transcript
from sixfold.engine.forecast import Forecast
from sixfold.judging.rubric import Rubric
from sixfold.providers.family import Families
from sixfold.ratings.matching import source_file
from sixfold.workspace.runs import item_of

_GAPS = (20, 10, 5)
_DISCORDANCE = 0.3


class ComparisonPlan(Forecast, kw_only=True):
    """The calls and money that a comparison would take. `compare --dry-run --json` prints it."""

    by: str = "author"
    method: Method
    refusal: str | None = None
    """Why nothing would be graded."""
    no_winner: str | None = None
    """Why grading would give rates, but could name no winner."""
    authors: dict[str, Author]
    """Their families and tasks."""
    tasks: int
    shared_tasks: int
    tasks_needed: dict[int, int]
    """By a gap in points, the tasks that would show it 4 times in 5.

    It supposes that two authors end differently on 30% of tasks; if unpaired, on half.
    """
    judges: list[JudgeInfo]


class Sides:
    """The transcripts to be compared, by side and task.

    Args:
        transcripts: All that were read.
        families: Looks up a model's families.
        by: What tells the sides apart; by default, as `default_sides` says.
        paired: False for live traffic that was split at random.
        limit: Keep only so many tasks, those that most sides attempted. Unpaired, so many each.
        runs: How many runs the transcripts came from.
        files: How many files were named one by one.

    Raises:
        InputError: There are no sides or too many, or equal names hold different tasks.
    """

    def __init__(
        self,
        transcripts: Sequence[Transcript],
        families: Families,
        *,
        by: str | None,
        paired: bool,
        limit: int | None,
        runs: int,
        files: int,
    ) -> None:
        read = [item_of(transcript, {}) for transcript in transcripts]
        by = by or default_sides(
            {item.author for item in read}, set(map(source_file, read)), runs=runs, files=files
        )
        self.by, self.paired = by, paired
        found: defaultdict[str, list[tuple[Transcript, Item]]] = defaultdict(list)
        for transcript, item in zip(transcripts, read, strict=True):
            if side := side_of(item, by):
                found[side].append((transcript, item))
        sides = named_sides(
            found, by, {tag for transcript in transcripts for tag in transcript.tags}
        )
        items = {side: [item for _, item in own] for side, own in sides.items()}
        self.sideless = len(transcripts) - sum(map(len, items.values()))
        self.authorships = authorships(items, families)
        self._tasks, places = number_tasks(items, paired=paired)
        self._trials: dict[str, dict[int, list[Transcript]]] = {side: {} for side in items}
        for side, trials in self._trials.items():
            for task, (transcript, _) in zip(places[side], sides[side], strict=True):
                trials.setdefault(task, []).append(transcript)
        if limit:
            self._keep_first(limit)

    def __iter__(self) -> Iterator[Transcript]:
        """Task by task, so that a run that is stopped has graded all sides alike."""
        for task in self._attempted():
            for trials in self._trials.values():
                yield from trials.get(task, ())

    def __len__(self) -> int:
        return sum(len(trials) for own in self._trials.values() for trials in own.values())

    def repeats(self) -> int:
        """How many transcripts are identical to an earlier one of their own side."""
        sides = (chain.from_iterable(own.values()) for own in self._trials.values())
        return len(self) - sum(len({(t.shown_hash, t.references) for t in own}) for own in sides)

    def share_keys(self, rubrics: Collection[Rubric]) -> list[Lent]:
        """Hold all attempts at a task to its reference, policy and fields; say who lacked them."""
        if not self.paired:
            return []
        lent: Counter[tuple[str, TaskKey]] = Counter()
        for task in self._attempted():
            sides = {side: own[task] for side, own in self._trials.items() if task in own}
            lent.update(share_keys(sides, rubrics))
        return [
            Lent(side, str(key), count, len(self._trials[side]))
            for (side, key), count in lent.items()
        ]

    def games(self) -> Iterator[tuple[str, int, dict[str, Transcript]]]:
        """Each game's task, trial and two attempts. One side's nth trial meets the other's nth."""
        for task in self._attempted():
            for a, b in combinations(self._trials, 2):
                both = zip(
                    self._trials[a].get(task, ()), self._trials[b].get(task, ()), strict=False
                )
                for trial, (one, other) in enumerate(both):
                    yield str(self._tasks[task]), trial, {a: one, b: other}

    def eligible(self, judges: Sequence[JudgeInfo]) -> EligibleJudges:
        """What would be on offer were these judges to grade everything."""
        everyone = dict.fromkeys(self.authorships, 1.0)
        return EligibleJudges(self.authorships, {Voter.of(judge): everyone for judge in judges})

    def tasks_by_side(self) -> dict[str, set[str]]:
        return {side: {str(self._tasks[t]) for t in own} for side, own in self._trials.items()}

    def refusal(self, eligible: EligibleJudges, *, has_labels: bool) -> Refusal | None:
        """Why nothing should be graded: no task is shared, or the judge is known to be unfair."""
        sides = self._trials.values()
        if self.paired and len(sides) > 1 and len(self._attempted()) == sum(map(len, sides)):
            return NoSharedTask(self.by)
        obstacle = eligible.obstacle() if eligible.method == "none" and not has_labels else None
        return obstacle if isinstance(obstacle, NoOutsideJudge) else None

    def plan(self, judges: Sequence[JudgeInfo], *, has_labels: bool) -> ComparisonPlan:
        """The plan, with no call counted yet."""
        eligible, tasks, sides = self.eligible(judges), self._attempted(), self._trials
        method = eligible.method
        if has_labels and method in ("none", "each_family"):
            method = "corrected"
        deviation = (_DISCORDANCE if self.paired else 0.5) ** 0.5
        pairs = len(sides) * (len(sides) - 1) // 2
        return ComparisonPlan(
            by=self.by,
            method=method,
            authors={
                side: Author(
                    families=eligible.lineages[side].known_families,
                    tasks=len(own),
                    lacks=[str(self._tasks[t]) for t in tasks if self.paired and t not in own],
                )
                for side, own in sides.items()
            },
            tasks=len(tasks),
            shared_tasks=sum(
                self.paired and all(t in own for own in sides.values()) for t in tasks
            ),
            tasks_needed={gap: tasks_to_show(gap / 100, deviation, pairs) for gap in _GAPS},
            judges=list(judges),
        )

    def _keep_first(self, count: int) -> None:
        sides = list(self._trials.values())
        commonest = sorted(self._attempted(), key=lambda t: -sum(t in own for own in sides))
        for side, trials in self._trials.items():
            kept = (commonest if self.paired else list(trials))[:count]
            self._trials[side] = {task: trials[task] for task in kept if task in trials}

    def _attempted(self) -> list[int]:
        return sorted(set[int]().union(*self._trials.values()))
