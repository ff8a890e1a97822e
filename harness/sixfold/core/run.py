"""What a run keeps: its judges, each item's verdicts, and the totals."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct, field

from sixfold.core.task import TaskId
from sixfold.core.verdict import Status, Verdict

Standing = Literal["certified", "unproven", "refused", "stale", "exact"]
"""`exact` is for exact checks alone: they need no calibration, and read nothing else."""

TRUSTED: tuple[Standing, ...] = ("certified", "exact")
"""The standings that `gate` accepts."""

_MOST_IN_SPOT_CHECK = 9


class JudgeInfo(Struct, frozen=True, kw_only=True):
    """Who judged a dimension, and how far it can be trusted."""

    name: str
    dimension: str
    model: str | None
    """`None` when only exact checks decide."""
    served: str | None = None
    """The id that its replies must report, once known."""
    families: tuple[str, ...] = ()
    """The model's lineages; empty when unknown."""
    fingerprint: str
    parts: dict[str, str] = {}
    """The hashes that make up the fingerprint, by name, so that a change can be named."""
    epoch: int = 0
    """Raised by a canary alarm, to empty the cache."""
    policy: str | None = None
    """Stands for the policy file that it was given: empty for none, `None` if that is unknown."""
    note: str = ""
    """A limit that every output repeats, such as criteria that nobody reads."""
    standing: Standing = "unproven"
    reason: str = ""
    """Why it has this standing, and the next command to run."""
    drift_untested: str = ""
    """Why there was no telling whether these items have drifted from its calibration."""
    is_unlike_calibration: bool = False
    """Though it is not stale for that, these items are unlike those that it was tested on."""

    @property
    def is_exact(self) -> bool:
        """Whether code alone decides."""
        return self.model is None


class JudgeVersion(Protocol):
    """All that decides a judge's verdicts, as a run or a baseline keeps it."""

    @property
    def parts(self) -> dict[str, str]: ...
    @property
    def served(self) -> str | None: ...
    @property
    def epoch(self) -> int: ...
    @property
    def policy(self) -> str | None: ...


def changed_parts(before: dict[str, str], after: dict[str, str]) -> list[str]:
    """The parts that differ between two fingerprints."""
    names = [name for name in before | after if before.get(name) != after.get(name)]
    # Another model brings other parameters and prompts, which would be noise beside it.
    return [n for n in names if n in ("rubric", "checks", "model")] if "model" in names else names


def judge_changes(before: Sequence[JudgeVersion], after: Sequence[JudgeVersion]) -> list[str]:
    """What differs between two judges or panels of a dimension, such as `rubric` or `policy`."""
    if not (before and after):
        return []
    if len(before) != len(after):
        return ["model"]
    changed = set()
    in_order = (sorted(side, key=lambda j: sorted(j.parts.items())) for side in (before, after))
    for old, new in zip(*in_order, strict=True):
        changed.update(changed_parts(old.parts, new.parts))
        if len({old.served, new.served} - {None}) > 1:
            changed.add("model")
        if len({old.policy, new.policy} - {None}) > 1:
            changed.add("policy")
        if old.epoch != new.epoch and "model" not in changed:
            changed.add("behaviour")
    return sorted(changed)


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One transcript's verdicts, with the facts about it that analyses need."""

    id: str
    task: str
    dataset: str | None = None
    author: str | None = None
    models: tuple[str, ...] = ()
    tags: dict[str, str] = {}
    source: str = ""
    status: Status
    """The conjunction of the verdicts."""
    verdicts: dict[str, Verdict]
    """By dimension."""
    content_hash: str
    transcript_key: str = ""
    """Finds the transcript in the store."""
    terms_hash: str = ""
    """Stands for what it was held to: its policy, rules and references. Empty if it had none."""
    rules_hash: str = ""
    """Stands for its list of rules. Empty if it had none."""
    given_policy: str | None = None
    """Stands for the policy file that it was held to: empty for none, `None` if unknown."""
    policy_sketch: str = ""
    """Tells whether two items had much the same rules, wherever those came from."""
    request: str = ""
    """How the user's first message begins, to tell apart two tasks with one name."""
    crashed: bool = False
    """The agent itself ended in an error."""
    characters: int = 0
    turns: int = 0
    tool_calls: int = 0
    cost_usd: float | None = None
    """What the agent spent, not the judges."""
    seconds: float | None = None

    @property
    def task_id(self) -> TaskId:
        return TaskId(self.task, self.dataset)


class Counts(Struct):
    """How many items have each status."""

    passed: int = field(default=0, name="pass")
    failed: int = field(default=0, name="fail")
    undecided: int = 0
    not_applicable: int = 0

    def add(self, status: Status) -> None:
        if status == "pass":
            self.passed += 1
        elif status == "fail":
            self.failed += 1
        elif status == "undecided":
            self.undecided += 1
        else:
            self.not_applicable += 1

    @property
    def applicable(self) -> int:
        """The denominator of a pass rate. Undecided items stay in it."""
        return self.passed + self.failed + self.undecided

    @property
    def decided(self) -> int:
        """With none, nothing was tested."""
        return self.passed + self.failed


class DimensionSummary(Counts):
    """One dimension's totals, and the judge or panel behind them."""

    standing: Standing = "unproven"
    """For a panel, that of its least trusted member."""
    judges: list[JudgeInfo] = []
    categories: dict[str, int] = {}
    """Failed items by criterion."""
    causes: dict[str, int] = {}
    """Undecided items by cause."""
    split_votes: int = 0
    """Items on which a panel's members differed."""
    unchecked: dict[str, int] = {}
    """By criterion, the items whose verdict stands although its exact check could not run."""

    def add_verdict(self, verdict: Verdict) -> None:
        self.add(verdict.status)
        for category in verdict.categories:
            self.categories[category] = self.categories.get(category, 0) + 1
        if verdict.status == "undecided" and verdict.cause:
            self.causes[verdict.cause] = self.causes.get(verdict.cause, 0) + 1
        if verdict.status != "undecided":
            for name in verdict.unchecked:
                self.unchecked[name] = self.unchecked.get(name, 0) + 1
        if verdict.votes and len({vote.status for vote in verdict.votes}) > 1:
            self.split_votes += 1


class Spend(Struct, kw_only=True):
    """What the judges' calls used."""

    calls: int = 0
    """Requests sent, retries included."""
    cost_usd: float | None = 0.0
    """`None` when a model's price or usage is unknown."""
    unanswered_calls: int = 0
    """Those that timed out or came back broken. They may be billed, beyond `cost_usd`."""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    saved_usd: float = 0.0
    """What the provider's prompt cache took off the bill."""
    cached_verdicts: int = 0
    """Verdicts that came from the store, with no call."""


class TaskSample(Struct, frozen=True, kw_only=True):
    """The tasks that were drawn at random from a larger input."""

    tasks: int
    of: int
    items: int
    """The trials of those that were drawn."""
    must_pass_left_out: int = 0


class RunSummary(Spend, kw_only=True):
    """A run without its items. This is what `grade --json` prints."""

    run: str
    created: datetime
    command: Literal["grade", "compare"] = "grade"
    inputs: list[str] = []
    limit: int | None = None
    sample: TaskSample | None = None
    complete: bool = False
    stop_reason: str | None = None
    items: int = 0
    unread: int = 0
    """Records that could not be read, and so have no verdict."""
    items_deleted: bool = False
    """Some were deleted later, and the totals leave them out."""
    overall: Counts = field(default_factory=Counts)
    dimensions: dict[str, DimensionSummary] = {}
    warnings: list[str] = []

    @property
    def is_whole_grade(self) -> bool:
        """Whether it stands for the agent: not a trial of a few items, nor a contest of several."""
        return self.command == "grade" and self.limit is None

    @property
    def may_be_spot_check(self) -> bool:
        """A few items that came from no file. A small file, or a run cut short, is never one."""
        return self.complete and not self.inputs and self.items <= _MOST_IN_SPOT_CHECK

    def add(self, item: Item) -> None:
        """Count one more item."""
        self.items += 1
        self.overall.add(item.status)
        for name, verdict in item.verdicts.items():
            self.dimensions[name].add_verdict(verdict)
