"""Where a round of labelling stands."""

from msgspec import Struct


class LabelProgress(Struct, frozen=True, kw_only=True):
    """This is what `label --json` prints. It holds no bound: stopping on one certifies by luck."""

    purpose: str
    round: str
    run: str | None
    dimensions: tuple[str, ...]
    is_guided: bool
    """Whether the items were drawn by verdict."""
    needs: dict[str, int]
    """The labels that each dimension would take by itself, if it is within reach."""
    within_reach: int | None
    """The tasks that would have labels once it is done, if they are too few to certify."""
    target: int
    """The items in the sample."""
    twice: int
    """How many of them go to a second rater."""
    labelled: int
    readings_left: int
    """How many more times an item is to be read, second raters' included."""
    hours: float
    """The time that those are likely to take."""
    disputes: int
    """Answers in the whole table that await a ruling."""
    labels: str
    url: str | None = None
    exported: int | None = None
    """Items written to a workbook."""
    imported: int | None = None
    """New answers read from one."""
