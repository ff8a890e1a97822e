"""Why a comparison does not rank, and what qualifies one. `reporting` has the sentences."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from sixfold.comparison.result import Comparison
from sixfold.ratings.runs import Gap


class NoSharedDimension(Struct, frozen=True):
    """No dimension was judged for both sides of some pair."""


class NoSharedJudge(Struct, frozen=True):
    """On these dimensions, the two sides had different judges."""

    sides: tuple[str, str]
    dimensions: list[str]


class UnknownFamily(Struct, frozen=True):
    """No judge can be known to be outside these sides."""

    sides: list[str]
    judge_families: list[str]
    """Those that judged every dimension, and are too few to stand in for an outside judge."""
    needed: int
    """How many more would do."""


class RefusedJudges(Struct, frozen=True):
    """The judges that could decide have failed their tests, on these dimensions."""

    judges: list[str]
    dimensions: list[str]


class NoOutsideJudge(Struct, frozen=True):
    """Each judge is kin to one of these two sides, or could be."""

    sides: tuple[str, str]
    families: list[str]
    """Those of all the sides."""
    unknown_judges: list[str]


class NoSharedTask(Struct, frozen=True):
    """No two sides attempted the same task."""

    by: str


class NothingApplies(Struct, frozen=True):
    """No dimension applied to any attempt."""


class TooManyUndecided(Struct, frozen=True):
    """In every pair, undecided verdicts could give either side the lead."""


class TooManyUnread(Struct, frozen=True):
    """In every pair, records that could not be read could give either side the lead."""

    count: int


class TasksMissing(Struct, frozen=True):
    """The only leads are those of these sides, and rest on the attempts that they left out."""

    sides: list[str]


class Disconnected(Struct, frozen=True):
    """Some groups of authors never met, even through third parties."""


class Shortfall(Struct, frozen=True):
    """What some of one side's attempts lack, though a rival was held to it."""

    side: str
    what: str
    is_policy: bool
    dimensions: list[str]
    attempts: int
    total: int


class UnequalTerms(Struct, frozen=True):
    """Some sides were graded on easier terms, and what that gave them was taken back."""

    shortfalls: list[Shortfall]
    paired: bool


class Lent(Struct, frozen=True):
    """A side was given what belongs to its tasks, such as a reference, from its rivals."""

    side: str
    what: str
    tasks: int
    total: int


SkipCause = Literal["no_side", "ambiguous_id", "no_attempt"]


class Skipped(Struct, frozen=True):
    """Items or labels that could not be placed."""

    cause: SkipCause
    by: str
    count: int


class PartlyRecorded(Struct, frozen=True):
    """Only some of a side's attempts say what they took."""

    side: str
    what: Literal["cost", "time"]
    attempts: int
    total: int


class UnequalDimension(Struct, frozen=True):
    """On some tasks, a dimension applies to one side more than to another."""

    dimension: str
    tasks: int
    total: int


class UnjudgedDimension(Struct, frozen=True):
    """A dimension was judged for other sides, but not for these."""

    dimension: str
    sides: list[str]


class UnequalGames(Struct, frozen=True):
    """Head to head, a dimension did not always apply to both attempts alike."""

    dimension: str


class OneOrder(Struct, frozen=True):
    """These models saw some pairs in only one order."""

    judges: list[str]


NoFairJudge = NoSharedDimension | NoSharedJudge | UnknownFamily | NoOutsideJudge | RefusedJudges
Refusal = (
    NoFairJudge
    | NoSharedTask
    | NothingApplies
    | TooManyUndecided
    | TooManyUnread
    | TasksMissing
    | Disconnected
    | UnequalTerms
)
Caveat = (
    UnequalTerms
    | Lent
    | Skipped
    | Gap
    | PartlyRecorded
    | UnequalDimension
    | UnjudgedDimension
    | UnequalGames
    | OneOrder
)


@dataclass
class Appraisal:
    """A comparison whose `refusal` and `warnings` are not yet in words."""

    figures: Comparison
    refusal: Refusal | None = None
    caveats: list[Caveat] = field(default_factory=list)
