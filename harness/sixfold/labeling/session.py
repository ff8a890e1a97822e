"""What each rater is asked next in a round, and the rows that their answers become."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.rating import OVERALL, RULING, UNCLEAR, WITHDRAWN, Rating
from sixfold.core.run import Item
from sixfold.core.transcript import Transcript
from sixfold.labeling.label_file import LabelFile, latest_answers
from sixfold.labeling.reading import AnsweredError, RaterMark, Reading, last_marks, whole_answer
from sixfold.labeling.rounds import LabelRound, new_round
from sixfold.labeling.sampling import applies, stratum_of
from sixfold.reporting.labelling import LabelProgress
from sixfold.trust.labels import warn_of_items
from sixfold.trust.reading_time import reading_seconds, shared_characters
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.workspace import Workspace

_Question = tuple[str, str | None, str | None]
"""An item's id and content, and a dimension."""


class Assignment(NamedTuple):
    """An item, and what is asked about it."""

    run: Run
    item: Item
    dimensions: Sequence[str]
    wants_two: bool = False
    """Whether it goes to a second rater. Raters are never told."""

    def transcript(self) -> Transcript:
        (transcript,) = self.run.transcripts([self.item])
        return transcript

    def question(self, dimension: str) -> _Question:
        return self.item.id, self.item.content_hash, dimension


class Answer(NamedTuple):
    key: str
    dimension: str
    mark: RaterMark


Given = dict[str, dict[str, dict[str, Rating]]]
"""A round's answers, by key, rater and dimension."""


class LabelSession:
    """A round at work. All that it knows of progress is in the table, so nothing is lost."""

    def __init__(
        self, label_file: LabelFile, drawn: LabelRound, assignments: dict[str, Assignment]
    ) -> None:
        self.label_file, self.round, self.assignments = label_file, drawn, assignments
        self._keys = {
            assignment.question(d): key
            for key, assignment in assignments.items()
            for d in assignment.dimensions
        }
        # Earlier rulings are here only so that they can be undone.
        given = self.given() if drawn.purpose == "rulings" else {}
        self._ruled = {key for key, own in given.items() if self.finishers(key, own)}

    @classmethod
    def of_round(cls, workspace: Workspace, label_file: LabelFile, drawn: LabelRound) -> Self:
        run = workspace.run(drawn.run)
        items = {drawn.key(item): item for item in run.items}
        dimensions = [name for name in drawn.dimensions if name in workspace.rubrics]
        twice = set(sorted(drawn.keys)[: round(drawn.overlap * len(drawn.keys))])
        assignments = {
            key: Assignment(run, items[key], asked, key in twice)
            for key in drawn.keys
            if key in items and (asked := [d for d in dimensions if applies(items[key], d)])
        }
        return cls(label_file, drawn, assignments)

    @classmethod
    def of_disputes(
        cls, workspace: Workspace, label_file: LabelFile, dimensions: Sequence[str]
    ) -> Self:
        """The owner's queue. Transcripts are looked for in every run, the newest first."""
        with label_file.locked() as ratings:
            rulings = latest_answers(row for row in ratings if row.round == RULING)
        asked, disputed = defaultdict(list), disputes(label_file)
        ruled = {(row.item, row.content_hash, row.dimension) for row in rulings}
        for name, content, dimension in ruled.union(disputed):
            if dimension and dimension in dimensions:
                asked[name, content].append(dimension)
        blank, assignments = new_round("rulings", "", dimensions), {}
        for run in stored_runs(workspace.runs_folder):
            if not asked:
                break
            for item in run:
                if own := asked.pop((item.id, item.content_hash), None):
                    assignments[blank.key(item)] = Assignment(
                        run, item, sorted(own, key=dimensions.index)
                    )
        lost = (name for name, content, _ in disputed if (name, content) in asked)
        warn_of_items(lost, "no stored run has them. Grade them again")
        return cls(label_file, blank, assignments)

    def given(self) -> Given:
        given: Given = {key: {} for key in self.assignments}
        for key, row in self._answers():
            given[key].setdefault(row.rater, {})[row.dimension or ""] = row
        return given

    def labelled(self) -> int:
        """How many items somebody has answered in full."""
        given = self.given().items()
        return sum(bool(self.finishers(key, own)) for key, own in given if key not in self._ruled)

    def summary(self) -> LabelProgress:
        drawn, seconds, left = self.round, 0.0, 0
        given = {key: own for key, own in self.given().items() if key not in self._ruled}
        runs = {own.run.id: own.run for own in self.assignments.values()}
        shared = {name: shared_characters(run) for name, run in runs.items()}
        for key, answers in given.items():
            assignment = self.assignments[key]
            readings = max(1 + assignment.wants_two - len(self.finishers(key, answers)), 0)
            left += readings
            characters = assignment.item.characters - shared[assignment.run.id]
            seconds += readings * reading_seconds(characters)
        asked = {name for assignment in self.assignments.values() for name in assignment.dimensions}
        return LabelProgress(
            purpose=drawn.purpose,
            round=drawn.column,
            run=drawn.run or (min(runs) if len(runs) == 1 else None),
            dimensions=tuple(name for name in drawn.dimensions if name in asked),
            is_guided=bool(drawn.guides),
            needs=drawn.needs,
            within_reach=drawn.within_reach,
            target=len(given),
            twice=sum(assignment.wants_two for assignment in self.assignments.values()),
            labelled=self.labelled(),
            readings_left=left,
            hours=round(seconds / 3600, 2),
            disputes=len(disputes(self.label_file)),
            labels=str(self.label_file.path),
        )

    def finishers(self, key: str, answers: dict[str, dict[str, Rating]]) -> set[str]:
        """Those who have answered all that is asked about an item."""
        return {rater for rater in answers if not self._unanswered(key, rater, answers)}

    def queue(self, rater: str, given: Given) -> list[str]:
        """The keys that are left for a rater, starting with one that they have begun.

        Each rater has a random order of their own. So two seldom read one item by accident,
        without any server knowing of another, and labels given so far are a fair sample.
        """
        left = []
        for key, answers in given.items():
            done = self.finishers(key, answers)
            is_wanted = rater in answers or len(done) < 1 + self.assignments[key].wants_two
            if is_wanted and rater not in done:
                left.append(key)
        spares = self.round.spares
        return sorted(left, key=lambda k: (rater not in given[k], k in spares, digest(rater, k)))

    def next(self, rater: str) -> Reading | None:
        """What the rater should read; nothing once their part is done."""
        queue = self.queue(rater, self.given())
        return self.reading(rater, queue[0]) if queue else None

    def reading(self, rater: str, key: str) -> Reading:
        """Raises `AnsweredError` if nothing of it is left for this rater to answer."""
        if key not in self.assignments:
            raise InputError("That transcript is not in this sample. Reload the page.")
        if not (asked := self._unanswered(key, rater, self.given()[key])):
            raise AnsweredError
        own = self.assignments[key]
        # What checks found is part of the verdict that these labels test, so it is not shown.
        return Reading(key, own.transcript(), asked, {})

    def answer(self, rater: str, key: str, marks: Mapping[str, RaterMark]) -> None:
        """Store the answer to one reading. The dimensions that have no mark pass."""
        with self.label_file.locked():
            whole = whole_answer(marks, self.reading(rater, key).dimensions)
            self.record(rater, [Answer(key, *one) for one in whole.items()])

    def record(self, rater: str, answers: Iterable[Answer]) -> None:
        self.label_file.add([self._row(rater, answer) for answer in answers])

    def undo(self, rater: str) -> Reading | None:
        """Withdraw the rater's last answer. The same transcript is then theirs to read again."""
        with self.label_file.locked():
            if not (own := [key for key, row in self._answers() if row.rater == rater]):
                return None
            key = own[-1]
            self.record(
                rater, [Answer(key, d, RaterMark(WITHDRAWN)) for d in self.given()[key][rater]]
            )
            self._ruled.discard(key)
            return self.reading(rater, key)

    def can_undo(self, rater: str) -> bool:
        return any(row.rater == rater for _, row in self._answers())

    def earlier(self, rater: str, key: str) -> dict[str, RaterMark]:
        """What the rater said of this item before an undo."""
        item = self.assignments[key].item
        wanted = (rater, self.round.column, item.id, item.content_hash)
        with self.label_file.locked() as rows:
            return last_marks(
                r for r in rows if (r.rater, r.round, r.item, r.content_hash) == wanted
            )

    def _unanswered(self, key: str, rater: str, answers: dict[str, dict[str, Rating]]) -> list[str]:
        """One ruling is enough, whoever gave it."""
        counted = answers.values() if self.round.purpose == "rulings" else [answers.get(rater, {})]
        return [d for d in self.assignments[key].dimensions if all(d not in own for own in counted)]

    def _answers(self) -> list[tuple[str, Rating]]:
        with self.label_file.locked() as ratings:
            rows = latest_answers(row for row in ratings if row.round == self.round.column)
        keyed = ((self._keys.get((r.item, r.content_hash, r.dimension)), r) for r in rows)
        return [(key, row) for key, row in keyed if key]

    def _row(self, rater: str, answer: Answer) -> dict[str, object]:
        item, drawn = self.assignments[answer.key].item, self.round
        row: dict[str, object] = {
            "item": item.id,
            "task": item.task,
            "dimension": answer.dimension,
            "rater": rater,
            "source": "human",
            "round": drawn.column,
            "content_hash": item.content_hash,
            "pool": drawn.pools.get(answer.dimension, ""),
            **answer.mark.cells(),
        }
        for prefix, dimension in (("", answer.dimension), ("overall_", OVERALL)):
            if shares := drawn.shares.get(dimension):
                stratum = stratum_of(item, dimension, drawn.guides)
                row |= {f"{prefix}stratum": stratum, f"{prefix}share": shares[stratum]}
        return row


def disputes(label_file: LabelFile) -> dict[_Question, list[Rating]]:
    """What was called unclear or divided the raters, with their answers, until it is ruled on."""
    votes = defaultdict(list)
    with label_file.locked() as ratings:
        for row in latest_answers(row for row in ratings if row.source != "model"):
            votes[row.item, row.content_hash, row.dimension].append(row)
    return {
        question: rows
        for question, rows in votes.items()
        if (len(said := {row.label for row in rows}) > 1 or UNCLEAR in said)
        and all(row.round != RULING for row in rows)
    }
