"""What is to be settled, and what the labels have settled so far."""

from typing import Literal

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.stats.proportions import at_least

Settlement = Literal["pass", "fail", "inconclusive"]


class Claim(Struct, frozen=True, kw_only=True):
    """What people are asked to settle."""

    min_pass_rate: float | None = None
    within: float | None = None
    """Half the width of the interval that is wanted."""
    sides: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        for flag, share in (("--min-pass-rate", self.min_pass_rate), ("--within", self.within)):
            if share is not None and not 0 < share < 1:
                raise InputError(
                    f"{flag} is a share above 0 and below 1, such as 0.1 or 0.8, not {share:g}."
                )
        if self.sides and self.min_pass_rate is not None:
            raise InputError("Give only one of --min-pass-rate and --sides.")

    def outcome(self, figure: Estimate) -> Settlement:
        """Given the pass rate, or the first side's lead. All that is asked must hold to pass."""
        value, low, high = figure.value, figure.low or 0.0, figure.high or 0.0
        if value is None:
            return "inconclusive"
        holds = [] if self.within is None else [round(high - low, 6) <= 2 * self.within]
        if self.min_pass_rate is not None:
            if (result := at_least(figure, self.min_pass_rate).result) == "fail":
                return "fail"
            holds.append(result == "pass")
        elif self.sides and not holds:
            if high <= 0 and value < 0:
                return "fail"
            holds.append(low >= 0 and value > 0)
        return "pass" if holds and all(holds) else "inconclusive"


class Mistake(Struct, frozen=True):
    """A verdict that people contradicted."""

    item: str
    dimension: str
    verdict: str
    label: str
    note: str = ""


class Outlook(Struct, frozen=True, kw_only=True):
    """What more reading can settle, and at what price. Labels are those still to give."""

    fewest_labels: int | None
    """To pass, if every answer is as good as can be. `None` if even that would not do."""
    likely_labels: int | None = None
    """To settle the claim if the figure is `supposed`. It may be more than the run has."""
    supposed: float | None = None
    is_by_labels: bool = False
    """Whether that figure is the labels' so far. At first it is the judges'."""
    at_best: Estimate | None = None
    """In a small run: the figure after reading all, if every answer is as good as can be."""
    failures_allowed: int | None = None
    """In a small run: about how many tasks can fail, in all, with the floor still proven."""
    minutes_each: float
    """At an assumed 200 words a minute."""


class Proof(Struct, frozen=True, kw_only=True):
    """What people's labels show of one run. This is what `verify --json` prints."""

    result: Settlement
    """Between sides: `pass` if the first is better, and `fail` if the second is."""
    labels: int
    """How many transcripts' labels it rests on."""
    pass_rate: Estimate
    """By people's standard, on tasks like the run's, each counting once. Undefined for sides."""
    difference: Estimate | None = None
    """The first side's pass rate minus the second's."""
    winner: str | None = None
    claim: Claim
    runs: list[str]
    dimensions: list[str]
    untested: list[str] = []
    """Those among them that apply to no item, so that nobody was asked about them."""
    tasks: int
    left: int
    """How many more transcripts could be read."""
    is_over: bool
    """It is settled, or no more reading could settle it."""
    passed: int
    failed: int
    unclear: int
    """These, and records that could not be read, help neither bound."""
    raters: list[str]
    by_people: bool
    """False if a program gave any of the labels."""
    judged: int
    """How many of those that passed or failed the judges had decided."""
    agreed: int
    mistakes: list[Mistake]
    outlook: Outlook | None = None
    """While it is not settled."""
    url: str | None = None
    """The page, while it is served."""
