"""What a comparison finds. This is what `compare --json` prints, and what is stored."""

from datetime import datetime
from typing import Literal, Self

from msgspec import Struct, field
from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.core.run import Counts, JudgeInfo, Spend

Design = Literal["paired", "unpaired", "head_to_head"]
Method = Literal["panel", "one_model", "pairs", "each_family", "corrected", "none"]
Outcome = Literal[
    "winner", "too_close", "undecided", "judges_differ", "tasks_missing", "no_judge", "no_tasks"
]


class Author(Struct, kw_only=True):
    """One side of a comparison: an author, or a value of the tag compared."""

    pass_rate: Estimate = Estimate()
    """On all dimensions together, each task counting once. Only `high` lets undecided pass."""
    rank: tuple[int, int] | None = None
    """The best and worst place that the evidence allows; `None` when there is no ranking."""
    families: list[str] = []
    """Empty when unknown."""
    tasks: int = 0
    lacks: list[str] = []
    """The tasks that another author attempted and this one did not."""
    counts: Counts = field(default_factory=Counts)
    """Of attempts, so of every trial."""
    crashed: int = 0
    dimensions: dict[str, Estimate] = {}
    """Each one's pass rate, on the attempts that it applies to."""
    dimension_counts: dict[str, Counts] = {}
    """Of attempts, by dimension."""
    failures: dict[str, int] = {}
    """Its commonest failure modes, or else `DIMENSION/CRITERION`, and the attempts with each."""
    pass_k: dict[int, Estimate] = {}
    """By k, the chance that k trials of a task all pass. Empty without repeated trials."""
    cost_per_pass_usd: float | None = None
    """What the agent spent, failed attempts included, for each pass."""
    seconds_per_pass: float | None = None
    raw_pass_rate: Estimate | None = None
    """By the judges alone, where `pass_rate` is corrected by labels."""
    labels: int = 0
    """How many labels correct it."""
    win_rate: Estimate | None = None
    """Head to head, in place of `pass_rate`. A tie is half a win."""
    strength: Estimate | None = None
    """Head to head: the Bradley-Terry log-strength, centred on 0."""

    @property
    def rate(self) -> Estimate:
        """The rate that this kind of comparison is about."""
        return self.win_rate or self.pass_rate


class AuthorPair(Struct, kw_only=True):
    """The difference between two authors."""

    a: str
    b: str
    difference: Estimate = Estimate()
    """`a` minus `b`. The interval holds however undecided verdicts fall, and is for one pair."""
    winner: str | None = None
    result: Outcome
    p: float | None = None
    """After Holm's correction for the number of pairs."""
    tasks: int = 0
    """Those that both attempted; if unpaired, the number of the side with fewer."""
    tasks_needed: int | None = None
    """When too close: the tasks in all that would show a true gap of this size 4 times in 5."""
    judges: list[str] = []
    dimensions: dict[str, Estimate] = {}
    """Each one's difference."""
    dimension_winners: dict[str, str | None] = {}
    """After Holm's correction for the number of pairs and dimensions."""
    by_family: dict[str, Estimate] = {}
    """Where a side's family is unknown, the difference under each family of judges alone."""
    left_out: dict[str, int] = {}
    """By dimension, the tasks on which it counts for neither, as it did not apply to both."""
    labels: int = 0
    """How many labels from `verify` prove the winner. If any do, `difference` is theirs."""
    backing: str = ""
    """Who gave them."""


class View(Struct, kw_only=True):
    """What one judge, or one family of judges, would say alone. It is no fair ranking."""

    name: str
    own_family: list[str] = []
    """The authors that it is related to."""
    rates: dict[str, Estimate]
    """By author, the highest first."""

    def place(self, author: str) -> int:
        own = self.rates[author].value or 0
        return 1 + sum((rate.value or 0) > own for rate in self.rates.values())


class Comparison(Struct, kw_only=True):
    """Authors, their differences, and who judged them."""

    version: Literal[1] = 1
    id: str = ""
    created: datetime | None = None
    inputs: list[str] = []
    runs: list[str] = []
    by: str = "author"
    design: Design = "paired"
    method: Method
    refusal: str | None = None
    """Why it does not rank, and what would let it."""
    tasks: int = 0
    shared_tasks: int = 0
    """Those that every author attempted."""
    authors: dict[str, Author]
    """The highest rate first; by name when `method` is `none`."""
    pairs: list[AuthorPair] = []
    judges: list[JudgeInfo] = []
    """Every judge behind a number here, with its standing."""
    panel: dict[str, list[str]] = {}
    """By dimension, the raters behind the authors' rates: judges, people or programs."""
    split_votes: dict[str, int] = {}
    """By dimension, the attempts or showings on which those raters differed."""
    left_out: dict[str, int] = {}
    """By dimension, the tasks on which it is in no overall rate, not applying to all sides."""
    views: list[View] = []
    warnings: list[str] = []
    spend: Spend | None = None
    """What judging cost, if this comparison called judges."""

    def beaten_by(self, name: str, dimension: str | None = None) -> list[str]:
        """The authors that this one is shown to be better than, overall or on one dimension."""
        return [
            pair.b if pair.a == name else pair.a
            for pair in self.pairs
            if name == (pair.dimension_winners.get(dimension) if dimension else pair.winner)
        ]

    @property
    def wins(self) -> list[tuple[str, str]]:
        """Each winner overall, with the author that it beats."""
        return [(name, loser) for name in self.authors for loser in self.beaten_by(name)]

    @property
    def is_proven(self) -> bool:
        """Whether labels from `verify` settle every pair, so that no judge does."""
        return bool(self.pairs) and not self.refusal and all(pair.labels for pair in self.pairs)

    @property
    def dimensions(self) -> list[str]:
        """Those that applied to some attempt."""
        rates = (both for author in self.authors.values() for both in author.dimensions.items())
        return list({name: None for name, rate in rates if rate.value is not None})

    @property
    def checked(self) -> list[str]:
        """The dimensions that applied to every side, and on which something was decided."""
        sides = [author.dimensions for author in self.authors.values()]
        if not any(sides):  # Head to head, when each pair has judges of its own.
            return list({name: None for pair in self.pairs for name in pair.dimensions})
        return [
            name
            for name in self.dimensions
            if all(name in own and own[name].value is not None for own in sides)
            and any((own[name].low, own[name].high) != (0, 1) for own in sides)
        ]

    def without_idle_judges(self) -> Self:
        """A copy that lists no judge for a dimension that applied to no attempt."""
        applied = set(self.dimensions).union(*(pair.dimensions for pair in self.pairs))
        judges = [judge for judge in self.judges if judge.dimension in applied]
        idle = {judge.name for judge in self.judges} - {judge.name for judge in judges}
        return replace(
            self,
            judges=judges,
            panel={name: own for name, own in self.panel.items() if name in applied},
            split_votes={name: n for name, n in self.split_votes.items() if name in applied},
            pairs=[replace(p, judges=[n for n in p.judges if n not in idle]) for p in self.pairs],
            views=[view for view in self.views if view.name not in idle],
        )

    @property
    def deciders(self) -> list[JudgeInfo]:
        """The judges behind the rates and differences. The others appear only in `views`."""
        used = {name for pair in self.pairs for name in pair.judges}.union(*self.panel.values())
        return [judge for judge in self.judges if judge.name in used]

    @property
    def labellers(self) -> list[str]:
        """The people and programs whose labels are taken as true."""
        judged = {(judge.name, judge.dimension) for judge in self.judges}
        return list({n: None for d, own in self.panel.items() for n in own if (n, d) not in judged})
