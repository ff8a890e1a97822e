"""One judge's calibration: what it will take, its figures, and what goes into its record."""

import logging
from dataclasses import dataclass
from functools import cached_property

import msgspec
from msgspec.structs import replace

from sixfold.core.estimate import Check
from sixfold.core.run import Item, JudgeInfo
from sixfold.core.transcript import Transcript
from sixfold.engine.engine import Engine
from sixfold.judging.judge import Judge
from sixfold.reporting.reasons.certification import explained
from sixfold.reporting.reasons.recheck import CACHE_OUTDATED
from sixfold.reporting.reasons.standing import source_problem
from sixfold.stats.certification import Certification, attempt_tail, certify, could_certify
from sixfold.stats.sample import Sample
from sixfold.trust import canary
from sixfold.trust.attempts import Numbering, number_attempt, with_tasks_spent
from sixfold.trust.inputs import Inputs, Profiles, given_policies
from sixfold.trust.joint import drawn_from, pool_hash
from sixfold.trust.labels import LabelledItem, raters_alpha, remember, seen_labels, warn_of_items
from sixfold.trust.samples import Verdicts, is_one_draw, sample_of
from sixfold.trust.split import Split
from sixfold.trust.standing import can_certify, under_policy
from sixfold.workspace.records import Event, LabelSource, Record, RecordedAgreement, today
from sixfold.workspace.workspace import Workspace

RENEWAL_LABELS = 25
"""How many new labels it takes to renew a record."""

_SUPPOSED_FAIL_RATE = 0.10
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class CalibrationInputs:
    """What the calibrations of one command have in common."""

    workspace: Workspace
    pool: list[Item]
    """Every item that was read, labelled or not."""
    origin: LabelSource
    table: str
    """The name of the labels' file."""
    is_run: bool
    is_limited: bool
    """Only the first few items were read."""
    keep_edited: bool
    development_only: bool
    development_share: float | None
    fail_rate: float | None

    @cached_property
    def profiles(self) -> Profiles:
        return Inputs(self.pool).profiles()

    @cached_property
    def run(self) -> str | None:
        """Stands for the pool, if it is a stored run's items."""
        return pool_hash(item.content_hash for item in self.pool) if self.is_run else None


def _unjudged(items: list[LabelledItem]) -> Sample:
    return sample_of((item, "undecided") for item in items)


class CalibrationAttempt:
    """A judge and its labels, on the way to a record."""

    numbering: Numbering
    is_short: bool
    """No judge could pass on so few labels."""

    def __init__(self, inputs: CalibrationInputs, judge: Judge, split: Split) -> None:
        self.inputs, self.judge = inputs, judge
        self.workspace = inputs.workspace
        self.floors = self.workspace.config.floors_for(judge.dimension)
        self._take(split)
        if self.is_short and split.movable and not self.could_without_development:
            # Nothing can be certified, so no unread label is held back from the figures.
            self._take(split.without_share())

    def _take(self, split: Split) -> None:
        inputs, self.split = self.inputs, split
        self.measured = split.development if inputs.development_only else split.certifying
        """The items that the figures come from."""
        self.items = split.development if inputs.development_only else split.items
        """Those that are judged."""
        self.sources = tuple(sorted({item.source for item in self.measured}))
        self.read_record(self.judge.info)

    def read_record(self, info: JudgeInfo) -> None:
        """Look the judge up again, as its first reply may have pinned it."""
        self.info = info
        self.record = self.workspace.records.bound_to(info)
        # Until there are verdicts, the dimension is taken to apply to every item.
        self._number(_unjudged(self.measured))

    def _number(self, sample: Sample) -> None:
        self.numbering, self.is_short = Numbering(), False
        if self.is_attempt:
            found = number_attempt(
                self.record, self.judge, self.measured, sample, self.inputs.table
            )
            self.numbering = found
            self.is_short = not could_certify(sample, self.floors, found.number)

    @property
    def could_without_development(self) -> bool:
        """Whether the labels would be enough if none were kept for development by share."""
        every = _unjudged(self.split.certifying + self.split.movable)
        return bool(self.split.movable) and could_certify(every, self.floors, self.numbering.number)

    @property
    def is_attempt(self) -> bool:
        is_trying = bool(self.measured) and not self.inputs.development_only
        return is_trying and not self.judge.is_exact

    @property
    def is_outranked(self) -> bool:
        """A model's labels never displace people's."""
        old = self.record.agreement
        return old is not None and can_certify(old.sources) and not can_certify(self.sources)

    @property
    def is_superseded(self) -> bool:
        """It repeats an attempt, and the record holds one on other labels."""
        old, earlier = self.record.agreement, self.numbering.earlier
        return bool(old and earlier and old.sample != earlier.sample)

    @property
    def replaces_agreement(self) -> bool:
        """A plain repeat changes nothing, unless it now says that people gave the labels."""
        if not self.is_attempt or self.is_outranked:
            return False
        if (old := self.record.agreement) is None:
            return True
        if self.numbering.earlier:
            return can_certify(old.sources) != can_certify(self.sources)
        # A look at a few items must not cost a judge what more labels have settled.
        is_unsettled = self.figures.result == "inconclusive" and old.result != "inconclusive"
        is_look = self.inputs.is_limited or self.is_short
        return not (is_look and is_unsettled and self.figures.n < old.n)

    @property
    def needs_bias_tests(self) -> bool:
        """A repeat needs them only if the attempt was stopped, or skipped them."""
        was_tested = self.record.bias and any(event.command == "bias" for event in self._since)
        return self.may_certify and not was_tested

    @property
    def may_certify(self) -> bool:
        return self.is_attempt and can_certify(self.sources) and not self.is_short

    @property
    def _since(self) -> list[Event]:
        """What has happened to this version of the judge since the attempt that this repeats."""
        history, earlier = self.record.history, self.numbering.earlier
        later = history[history.index(earlier) :] if earlier else ()
        return [event for event in later if event.fingerprint == self.record.fingerprint]

    def canary_items(self) -> list[Transcript]:
        """Those to freeze. A baseline is never replaced: a change since would go unnoticed."""
        is_doubted = self.record.alarm and self.numbering.earlier
        if self.record.canary or is_doubted or not self.may_certify:
            return []
        return canary.choose_items(self.judge, self.items)

    def announce(self) -> None:
        number, who = self.numbering.number, f"{self.judge.name} on {self.judge.dimension}"
        if self.is_attempt and not can_certify(self.sources):
            _log.warning("%s cannot be certified. %s", who, source_problem(self.sources))
        if self.is_superseded:
            _log.warning(
                "%s: attempt %d again, but its standing rests on another one with other labels. "
                "Calibrate on all the labels together.",
                *(who, number),
            )
        elif self.numbering.earlier:
            _log.info("%s: this repeats attempt %d, so its result is the same.", who, number)
        elif self.numbering.is_after_upgrade:
            _log.info("%s: only sixfold has changed, so this is still attempt %d.", who, number)
        elif number > 1:
            _log.warning(
                "%s: this is attempt %d on these labels, so its intervals are %s and not 95%%. "
                "Try changes with --dev, which spends no attempt.",
                *(who, number, f"{1 - 2 * attempt_tail(number):.1%}"),
            )

    def measure(self, verdicts: Verdicts) -> None:
        """Hold the verdicts against the labels, and write the record."""
        judged = [(i, verdicts[self.judge, i.transcript.id].status) for i in self.measured]
        warn_of_items(
            (item.transcript.id for item, status in judged if status == "not_applicable"),
            f"{self.judge.dimension} does not apply to them",
        )
        sample = sample_of(judged)
        self._number(sample)
        earlier = self.numbering.earlier
        sample = (earlier and earlier.sample) or sample
        fail_rate, table = self.inputs.fail_rate, sample.table
        if not (fail_rate or sample.strata) and table.fails and is_one_draw(self.measured):
            fail_rate = table.fails / table.n  # They are a plain random sample.
        self.is_fail_rate_supposed = not (fail_rate or sample.strata)
        fail_rate = _SUPPOSED_FAIL_RATE if self.is_fail_rate_supposed else fail_rate
        floors, number = self.floors, self.numbering.number
        figures = certify(
            sample, floors, attempt=number, production_fail_rate=fail_rate, advise=not self.is_short
        )
        self.is_short &= figures.result != "pass"  # Strata can do with slightly fewer labels.
        self.figures: Certification = explained(figures, sample, floors, advise=not self.is_short)
        self.raters_alpha = raters_alpha(self.items)
        if self.judge.is_exact:
            return
        if self.is_attempt:
            record, origin = self.record, self.inputs.origin
            if self.replaces_agreement:
                record = self._with_agreement(sample)
            elif earlier and origin.inputs and not (self.is_superseded or self.is_outranked):
                record = replace(record, origin=origin)  # The files may have moved.
            record = record if earlier else self._with_attempt(record, sample)
        else:
            # Trying a change leaves the evidence about the certified judge where it is.
            stored = self.workspace.records.load(self.judge.name, self.judge.dimension)
            record = stored or self.record
        self.record = self.workspace.records.save(self._with_split(record))

    @property
    def shows_development(self) -> bool:
        """While labels are short, those for development stay unread, so they may yet certify."""
        return not self.is_attempt or self.figures.result != "inconclusive"

    async def freeze_canary(self, engine: Engine, verdicts: Verdicts, *, any_cached: bool) -> None:
        """Take the canary's baseline, or put back the items of one whose file was lost."""
        if self.record.canary and not canary.canary_path(self.workspace, self.judge).exists():
            wanted = canary.contents_of(self.record.canary)
            frozen = {i.content: i.transcript for i in self.items if i.content in wanted}
            canary.write_items(self.workspace, self.judge, frozen.values())
        if self.figures.result == "fail" or not (items := self.canary_items()):
            return
        baseline = await canary.take_baseline(engine, self.judge, items)
        canary.write_items(self.workspace, self.judge, items)
        record = replace(self.record, canary=baseline)
        measured = {
            canary.content_of(one): int(verdicts[self.judge, one.id].status == "pass")
            for one in items
        }
        if any_cached and canary.held_against(baseline, measured).alarm:
            record = record.noting("calibrate", "fail", note=CACHE_OUTDATED)
            record = canary.alarmed(record, CACHE_OUTDATED)
        self.record = self.workspace.records.save(record)

    def _with_agreement(self, sample: Sample) -> Record:
        record, earlier = self.record, self.numbering.earlier
        agreement = msgspec.convert(
            msgspec.to_builtins(self.figures)
            | {
                "advice": self.figures.reason,
                "sources": self.sources,
                "raters_alpha": self.raters_alpha,
                "sample": msgspec.to_builtins(sample),
                "drawn_from": drawn_from(self.inputs.run, self.measured, sample),
            },
            RecordedAgreement,
        )
        seen = {one.content for one in seen_labels(record)}
        new_labels = sum(item.content not in seen for item in self.measured)
        renewed, alarm = record.renewed, ""
        if earlier:
            # Going back to an earlier judge brings back its age, and what was found since.
            rechecks = [event for event in self._since if event.command == "recheck"]
            renewed = max(event.date for event in (earlier, *rechecks))
            alarm = next((event.note for event in rechecks if event.result == "fail"), "")
        elif renewed is None or record.alarm or new_labels >= RENEWAL_LABELS:
            renewed = today()
        return replace(
            record,
            agreement=agreement,
            bias=self._bias_that_carries_over(),
            renewed=renewed,
            alarm=alarm,
            origin=self.inputs.origin,
            inputs=self.inputs.profiles,
        )

    def _bias_that_carries_over(self) -> dict[str, Check]:
        """Under another policy the tests must be passed again, and a fail is not cleared."""
        record = self.record
        if (before := given_policies(record.inputs)) is None:
            return record.bias
        sides = (before, given_policies(self.inputs.profiles) or [])
        if len({under_policy(self.workspace, self.info, given).policy for given in sides}) == 1:
            return record.bias
        return {test: check for test, check in record.bias.items() if check.result == "fail"}

    def _with_attempt(self, record: Record, sample: Sample) -> Record:
        number, labels = self.numbering.number, self.numbering.labels
        record = with_tasks_spent(record, number, self.measured)
        return record.noting(
            "calibrate",
            self.figures.result,
            attempt=number,
            labels=labels,
            sample=sample,
            is_short=self.is_short,
        )

    def _with_split(self, record: Record) -> Record:
        shown = self.split.development if self.shows_development else []
        inspected = {
            *record.development,
            *self.split.inspected,
            *(mark for item in shown for mark in item.marks),
        }
        share = self.inputs.development_share
        return replace(
            remember(record, self.items, self.inputs.table),
            development_share=record.development_share if share is None else share,
            development=tuple(sorted(inspected)),
        )
