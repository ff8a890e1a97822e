"""One rater's label for one item. People's labels and judges' verdicts are both ratings."""

from typing import Literal, get_args

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.task import TaskId

Source = Literal["human", "program", "model"]

SOURCES: tuple[Source, ...] = get_args(Source)

OVERALL = "overall"
"""The dimension of ratings that name none, and of a run's conjunction."""
RULING = "ruling"
"""The `round` of a rating that settles a dispute."""
VERIFY = "verify-"
"""How the `round` begins of a label given to `verify`, which then shows the judge's mistakes."""
UNCLEAR = "unclear"
"""The label that says the guideline does not settle this item."""
WITHDRAWN = "withdrawn"
"""The label that takes back the rater's earlier one."""


class Rating(Struct, frozen=True, omit_defaults=True, gc=False):
    """A row of the ratings table in long form."""

    item: str
    rater: str
    label: str
    """`pass`, `fail`, `undecided`, `first`, `second`, `tie`, or any other category."""
    score: float | None = None
    """The label as a number, when it was written as one."""
    dimension: str | None = None
    source: Source | None = None
    model: str | None = None
    """The rater's model."""
    task: str | None = None
    author: str | None = None
    text: str | None = None
    note: str | None = None
    first: str | None = None
    """In a pairwise row, the author shown first."""
    second: str | None = None
    content_hash: str | None = None
    """The item's content when it was labelled."""
    stratum: str | None = None
    share: float | None = None
    """The stratum's share of the population that was sampled."""
    round: str | None = None
    variant: str | None = None
    """Which probe of a bias test this rates: `original`, `repeat` or a perturbation."""
    tags: dict[str, str] | None = None
    """Any other columns."""
    dataset: str | None = None
    written_at: str | None = None
    """When `label` wrote the row. It orders rows that git or a spreadsheet has moved."""

    @property
    def task_id(self) -> TaskId:
        """An item that names no task is a task of its own."""
        return TaskId(self.task or self.item, self.dataset)

    @property
    def pool(self) -> int | None:
        """How many tasks the strata's shares were counted on, if a `pool` column says."""
        cell = self.tags.get("pool", "") if self.tags else ""
        return int(cell) if cell.isdecimal() else None


def check_label_options(source: str | None, pass_at: float | None, fail_at: float | None) -> None:
    """Refuse a `--source` that is unknown, and two marks at once."""
    if source not in (None, *SOURCES):
        raise InputError(f"--source is {source!r}; use human, program or model.")
    if pass_at is not None and fail_at is not None:
        raise InputError("Give --pass-at or --fail-at, not both.")
