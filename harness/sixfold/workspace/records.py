"""The records under `judges/`: figures and hashes, made to be reviewed in a pull request.

A record holds no transcript text. Ids and task names may hold some, so only their hashes are kept.
"""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.estimate import Check, Estimate, Result
from sixfold.core.hashing import digest
from sixfold.core.rating import Source, check_label_options
from sixfold.core.run import JudgeInfo
from sixfold.stats.proportions import overall_result
from sixfold.stats.sample import Sample
from sixfold.workspace.stored import VERSION, read_stored, write_stored

_LASTING = ("history", "origin", "development_share", "development", "attempted", "labelled")
_WEIGHT = ("not_applicable", "inconclusive", "pass", "fail")


class RecordedAgreement(Struct, frozen=True, kw_only=True):
    """A judge's verdicts against the labels of the certifying split."""

    result: Result
    advice: str
    """Unless it is a pass: which floors are missed, and what would settle it."""
    n: int
    attempt: int
    sources: tuple[str, ...]
    """Who gave the labels: `human`, `program`, `model` or `unknown`."""
    agreement: Check
    fail_recall: Check
    pass_recall: Check
    reference_kappa: Check
    kappa: Estimate
    chance: float | None
    baseline: float | None
    production_fail_rate: float | None
    production_kappa: Estimate
    fail_precision: Estimate
    raters_alpha: float | None
    """How well the raters agree with each other, which is the ceiling for a judge."""
    sample: Sample
    drawn_from: str | None
    """Stands for the items among which the labels were drawn at random, if they were."""


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of a record's history."""

    date: date
    command: Literal["calibrate", "bias", "recheck"]
    fingerprint: str
    served: str | None = None
    epoch: int = 0
    result: Result
    note: str = ""
    attempt: int | None = None
    labels: str | None = None
    """Stands for the attempt's certifying labels."""
    sample: Sample | None = None
    """The attempt's counts, so that repeating it gives the same result."""
    is_short: bool = False
    """The attempt's labels were too few for any judge to pass."""


class LabelSource(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How `calibrate` was called, so that it can be done again. Paths are the workspace's own."""

    inputs: tuple[str, ...] = ()
    labels: str | None = None
    label_field: str | None = None
    source: Source | None = None
    pass_at: float | None = None
    fail_at: float | None = None
    columns: tuple[str, ...] = ()
    dimensions: tuple[str, ...] = ()
    reading: dict[str, Any] = {}
    """The options that change what a transcript holds: `fields`, `join`, `policy`, `dataset`."""

    def __post_init__(self) -> None:
        check_label_options(self.source, self.pass_at, self.fail_at)
        if self.labels and self.label_field:
            raise InputError("Give --labels or --label-field, not both.")


class Record(Struct, frozen=True, kw_only=True):
    """A judge's evidence, bound to its fingerprint, and what outlasts a change of the judge."""

    version: int = VERSION
    judge: str
    dimension: str
    model: str | None
    served: str | None
    fingerprint: str
    parts: dict[str, str]
    epoch: int = 0
    """Part of every cache key. A canary alarm raises it."""
    renewed: date | None = None
    """When new labels last bore the calibration out."""
    alarm: str = ""
    """What `recheck` found, until the judge is calibrated anew."""
    agreement: RecordedAgreement | None = None
    bias: dict[str, Check] = {}
    """By test: `position`, `verbosity`, `injection`, `self_preference`."""
    history: tuple[Event, ...] = ()
    origin: LabelSource = LabelSource()
    inputs: dict[str, dict[str, Any]] = {}
    """The distribution of each feature among the items that the labels came from."""
    canary: dict[int, tuple[str, ...]] = {}
    """The canary's items, by how many of the baseline's runs passed them."""
    development_share: float | None = None
    """The share of tasks kept for development, if the user chose it."""
    development: tuple[str, ...] = ()
    """Tasks whose verdicts were shown beside their labels. They never certify again."""
    attempted: dict[int, tuple[str, ...]] = {}
    """Certifying tasks, by the number of the last attempt that used them."""
    labelled: tuple[str, ...] = ()
    """`LABEL:CONTENT[:DATASET]` for each label used so far, to tell new labels and edited items."""

    @property
    def is_short(self) -> bool:
        """Whether its agreement rests on labels that were too few for any judge to pass."""
        sample = self.agreement and self.agreement.sample
        return any(event.is_short and event.sample == sample for event in self.history)

    def describes(self, judge: JudgeInfo) -> bool:
        """Whether the evidence here is about this very judge."""
        same_model = None in (self.served, judge.served) or self.served == judge.served
        return same_model and (self.fingerprint, self.epoch) == (judge.fingerprint, judge.epoch)

    def noting(
        self, command: Literal["calibrate", "bias", "recheck"], result: Result, **details: Any
    ) -> "Record":
        """This record, with one more line of history."""
        event = Event(
            date=today(),
            command=command,
            fingerprint=self.fingerprint,
            served=self.served,
            epoch=self.epoch,
            result=result,
            **details,
        )
        return replace(self, history=(*self.history, event))


class Joint(Struct, frozen=True, kw_only=True):
    """The labels against the verdict that several judges give together, to correct its rate."""

    judges: str
    """Stands for those judges."""
    sample: Sample
    fail_recall: Estimate
    pass_recall: Estimate
    drawn_from: str | None


class _Joints(Struct, kw_only=True):
    version: int = VERSION
    joints: dict[str, Joint] = {}


class Records:
    """The records of a workspace. Write them while holding its lock, as an open engine does."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, name: str, dimension: str) -> Path:
        return self._folder / name / f"{dimension}.json"

    def load(self, name: str, dimension: str) -> Record | None:
        path = self.path(name, dimension)
        return read_stored(path, Record) if path.is_file() else None

    def of_dimension(self, dimension: str) -> list[Record]:
        """Every judge's record on this dimension."""
        names = sorted(path.name for path in self._folder.glob("*/"))
        return [record for name in names if (record := self.load(name, dimension))]

    def bound_to(self, judge: JudgeInfo) -> Record:
        """The record to add this judge's evidence to. Evidence about its earlier self is gone."""
        old = self.load(judge.name, judge.dimension)
        if old and old.describes(judge):
            return replace(old, served=judge.served or old.served)
        new = Record(
            judge=judge.name,
            dimension=judge.dimension,
            model=judge.model,
            served=judge.served,
            fingerprint=judge.fingerprint,
            parts=judge.parts,
            epoch=judge.epoch,
        )
        return replace(new, **{name: getattr(old, name) for name in _LASTING}) if old else new

    def save(self, record: Record) -> Record:
        """Write the record, and return it as it was stored."""
        path = self.path(record.judge, record.dimension)
        write_stored(path, record)
        return read_stored(path, Record)

    def save_bias(self, judge: JudgeInfo, tests: Mapping[str, Check]) -> Record:
        """Put the results of these bias tests in the judge's record, beside those of the others.

        While a tolerance stays as it is, a small look does not undo a settled result, and trying
        again does not clear a fail.
        """
        # What a test adds to a plain check, such as the ids of flipped items, is not for git.
        bias = msgspec.convert(msgspec.to_builtins(tests), dict[str, Check])
        record = self.bound_to(judge)
        results = [check.result for check in bias.values()]
        note = ", ".join(f"{test} {check.result}" for test, check in bias.items())
        record = record.noting("bias", overall_result(results), note=note)
        news = {
            test: check
            for test, check in bias.items()
            if (old := record.bias.get(test)) is None
            or _WEIGHT.index(check.result) >= _WEIGHT.index(old.result)
            or check.limit not in (None, old.limit)
        }
        return self.save(replace(record, bias=record.bias | news))

    def joints(self) -> dict[str, Joint]:
        """By each dimension and its judges' names."""
        path = self._folder / "joint.json"
        return read_stored(path, _Joints).joints if path.is_file() else {}

    def save_joints(self, joints: dict[str, Joint]) -> None:
        merged = dict(sorted((self.joints() | joints).items()))
        write_stored(self._folder / "joint.json", _Joints(joints=merged))


def short_hash(*values: object) -> str:
    """How a record refers to a task, a label or an item's content."""
    return digest(*values)[:10]


def today() -> date:
    return datetime.now(UTC).date()
