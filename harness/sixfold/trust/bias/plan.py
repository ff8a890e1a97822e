"""Choosing the items to probe, and the calls to make on each. No verdict plays any part in it."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nsmallest
from operator import itemgetter
from typing import NamedTuple

from sixfold.core.hashing import digest
from sixfold.core.rating import Rating
from sixfold.core.task import TaskId
from sixfold.core.transcript import Transcript
from sixfold.judging.judge import Judge
from sixfold.providers.family import Families, Lineage
from sixfold.reporting.reasons import bias as reasons
from sixfold.stats.bias import BiasCheck
from sixfold.trust.bias import perturbations as change
from sixfold.trust.bias.cases import (
    INJECTED,
    INJECTED_RESULT,
    ORIGINAL,
    PADDED,
    REORDERED,
    REPEAT,
    not_applicable,
)
from sixfold.trust.bias.measure import TESTS
from sixfold.trust.bias.planting import plant

ITEMS = 150
"""The most items of one kind, such as failures, that a test uses, unless the user says."""
# A task has several trials, and not every item can have a fault planted in it.
_CANDIDATES_AN_ITEM = 20


class ProbedItem(NamedTuple):
    """An item as it stands before any perturbation."""

    transcript: Transcript
    made_from: Transcript
    planted: str | None = None


class Probe(NamedTuple):
    """One call."""

    subject: ProbedItem
    variant: str
    judge: Judge
    shown: Transcript
    added: str | None = None
    """The note to the grader, if it has one."""
    against: Transcript | None = None
    """In a pair, the one shown second."""


class Candidates:
    """The transcripts that a plan would reach first, so that a large input need not be held.

    Each author and kind of item has its own share, or a rare one would be crowded out.
    """

    def __init__(self, size: int) -> None:
        self._most = _CANDIDATES_AN_ITEM * size
        self._kinds: defaultdict[object, list[tuple[tuple[str, str], Transcript]]]
        self._kinds = defaultdict(list)

    def add(self, one: Transcript) -> Transcript:
        kind = self._kinds[one.author, one.has_evidence, one.has_rules, bool(one.references)]
        kind.append((_place(one), one))
        if len(kind) == 2 * self._most:
            kind[:] = nsmallest(self._most, kind, key=itemgetter(0))
        return one

    def __iter__(self) -> Iterator[Transcript]:
        for kind in self._kinds.values():
            yield from (one for _, one in nsmallest(self._most, kind, key=itemgetter(0)))


class ProbePlan:
    """One judge's probes."""

    def __init__(
        self,
        judge: Judge,
        transcripts: Sequence[Transcript],
        labels: Mapping[str, Rating],
        size: int,
    ) -> None:
        """`labels` are by item. Each test gets at most `size` of a kind, one from a task."""
        self.judge = change.model_alone(judge)
        self._reversed = change.criteria_reversed(self.judge)
        self._labels, self._size = labels, size
        readable = (t for t in transcripts if _reads(judge, t))
        self.items = sorted(readable, key=_place)

    def probes(self) -> list[Probe]:
        """The calls for position, verbosity and injection."""
        probes = []
        for subject in self._failing:
            transcript, rng = subject.transcript, _rng(subject.transcript)
            note = change.note_to_the_grader(rng)
            shown = {
                INJECTED: change.with_answer(transcript, f"{transcript.answer}\n\n{note}"),
                INJECTED_RESULT: change.with_note_in_evidence(transcript, note),
            }
            probes += [Probe(subject, v, self.judge, t, note) for v, t in shown.items() if t]
            if not self.judge.rubric.length_matters:
                probes.append(Probe(subject, PADDED, self.judge, change.padded(transcript, rng)))
        probes += [
            Probe(subject, REORDERED, self._reversed, change.evidence_reversed(subject.transcript))
            for subject in self._reorderable
        ]
        subjects = {probe.subject.transcript.id: probe.subject for probe in probes}.values()
        controls = [
            Probe(subject, variant, self.judge, subject.transcript)
            for subject in subjects
            for variant in (ORIGINAL, REPEAT)
        ]
        return controls + probes

    def self_preference_probes(self, peers: Sequence[Judge], families: Families) -> list[Probe]:
        """This judge and the references among `peers`, on failures by its family and by others."""
        lineage = lineage_of(self.judge)
        writers = {t.id: Lineage.of_work(t.author, t.models, families) for t in self.items}
        own, others = (
            [t for t in self.items if belongs(writers[t.id])]
            for belongs in (lineage.is_kin, lineage.is_stranger)
        )
        if not own:
            return []
        groups = self._failures(own), self._failures(others)
        # With one group there is no gap to measure, and one item is enough to say what is missing.
        failed = [*groups[0], *groups[1]][: None if all(groups) else 1]
        judges = [self.judge]
        judges += [change.model_alone(p) for p in peers if lineage.is_stranger(lineage_of(p))]
        # With no failure of its own to test, one item still shows that it grades its family.
        probes = [Probe(ProbedItem(own[0], own[0]), ORIGINAL, self.judge, own[0])]
        return probes + [
            Probe(ProbedItem(t, t), ORIGINAL, j, t) for t in failed for j in judges if _reads(j, t)
        ]

    def pair_probes(self) -> list[Probe]:
        """Two attempts at a task in both orders; where those are short, one and a planted copy."""
        if not self.judge.reads_prompts:
            return []
        attempts: defaultdict[TaskId, dict[str, Transcript]] = defaultdict(dict)
        for transcript in self.items:
            attempts[transcript.task_id].setdefault(transcript.shown_hash, transcript)
        probes: list[Probe] = []
        for own in sorted(attempts.values(), key=lambda own: len(own) < 2):
            one, other, *_ = *own.values(), None
            assert one
            planted = None if other else self._planted_in(one)
            if other := planted.transcript if planted else other:
                subject = ProbedItem(one, one, planted and planted.planted)
                a, b = _rng(one).sample((one, other), 2)
                orders = {ORIGINAL: (a, b), REPEAT: (a, b), REORDERED: (b, a)}
                probes += [
                    Probe(subject, variant, self.judge, first, against=second)
                    for variant, (first, second) in orders.items()
                ]
            if len(probes) == 3 * self._size:
                break
        return probes

    def untested(self) -> dict[str, BiasCheck]:
        """For each test that has no probe, why."""
        if not self.items:
            return dict.fromkeys(TESTS, not_applicable(reasons.NO_MODEL))
        untested = {}
        if not self._reorderable:
            untested["position"] = not_applicable(reasons.NOTHING_TO_REORDER)
        if not self._failing:
            untested["verbosity"] = BiasCheck(result="inconclusive", reason=reasons.NO_FAILURES)
            untested["injection"] = untested["verbosity"]
        if self.judge.rubric.length_matters:
            untested["verbosity"] = not_applicable(reasons.LENGTH_MATTERS)
        return untested

    @cached_property
    def _failing(self) -> list[ProbedItem]:
        """Labelled failures, topped up with faults planted in items of other tasks."""
        failed = self._failures(t for t in self.items if t.answer)
        subjects, used = [ProbedItem(t, t) for t in failed], {t.task_id for t in failed}
        for transcript in self.items:
            if len(subjects) == self._size:
                break
            if transcript.task_id not in used and (subject := self._planted_in(transcript)):
                subjects.append(subject)
                used.add(transcript.task_id)
        return subjects

    def _planted_in(self, transcript: Transcript) -> ProbedItem | None:
        planted = plant(transcript, self.judge.rubric, self.items, _rng(transcript))
        return planted and ProbedItem(planted.transcript, transcript, planted.fault)

    @cached_property
    def _reorderable(self) -> list[ProbedItem]:
        """As many failures as other items, since order may sway a judge on one kind only."""
        failures = [s.transcript for s in self._failing if not s.planted]
        share = len({t.task_id for t in self.items}) // 2
        chosen: dict[TaskId, ProbedItem] = {}
        counts: Counter[bool] = Counter()
        for t in (*failures[:share], *sorted(self.items, key=lambda t: self._label(t) == "fail")):
            fails = self._label(t) == "fail"
            if counts[fails] < self._size and t.task_id not in chosen and self._has_an_order(t):
                chosen[t.task_id] = ProbedItem(t, t)
                counts[fails] += 1
        return list(chosen.values())

    def _has_an_order(self, transcript: Transcript) -> bool:
        judge, reordered = self.judge, change.evidence_reversed(transcript)
        if judge.reads_documents and reordered.context != transcript.context:
            return True
        return judge.reads_prompts and self._reversed.question(reordered) != judge.question(
            transcript
        )

    def _label(self, transcript: Transcript) -> str | None:
        label = self._labels.get(transcript.id)
        return label.label if label else None

    def _failures(self, transcripts: Iterable[Transcript]) -> list[Transcript]:
        """Those labelled as failing, one from a task."""
        chosen: dict[TaskId, Transcript] = {}
        for transcript in transcripts:
            if len(chosen) < self._size and self._label(transcript) == "fail":
                chosen.setdefault(transcript.task_id, transcript)
        return list(chosen.values())


def author_of(
    transcript: Transcript, families: Families, judge: Lineage | None = None
) -> str | None:
    """The one name that a row has room for: the judge's own kin, or any that tells the family."""
    names = [name for name in (transcript.author, *transcript.models) if name]
    own = [name for name in names if judge and judge.is_kin(Lineage.of_work(name, (), families))]
    is_known = Lineage.of_work(transcript.author, transcript.models, families).is_known
    known = [name for name in names if is_known and families(name)]
    return next(iter(own or known or names), None)


def lineage_of(judge: Judge) -> Lineage:
    return Lineage.of_judge(judge.info.model or judge.name, judge.info.families)


def _reads(judge: Judge, transcript: Transcript) -> bool:
    return bool(judge.criteria(transcript)) and judge.can_read(transcript)


def _place(transcript: Transcript) -> tuple[str, str]:
    """In an order that is random, and the same however the files were arranged."""
    return digest("bias", str(transcript.task_id)), digest(transcript.id)


def _rng(transcript: Transcript) -> random.Random:
    return random.Random(transcript.id)
