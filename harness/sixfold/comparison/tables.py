"""A ratings table as a comparison sees it: its columns, its rows and its voters."""

from collections.abc import Iterable

from msgspec.structs import replace

from sixfold.comparison.eligibility import Voter
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import JudgeInfo
from sixfold.core.verdict import PANEL_JOINER
from sixfold.providers.family import Families, Lineage
from sixfold.ratings import Table
from sixfold.ratings.items import unaltered
from sixfold.readers.tables import column_key

PEOPLE = "people"


class TableVoters:
    """Gives each row its voter. All people are one, since each may have labelled only a few items.

    Args:
        families: Looks up a model's families.
        has_model: Whether the `model` column is the rater's, as it is unless it tells the sides.
    """

    def __init__(self, families: Families, *, has_model: bool = True) -> None:
        self._families, self._has_model = families, has_model
        self._voters: dict[tuple[str | None, ...], Voter] = {}

    def of(self, rating: Rating) -> Voter:
        name = PEOPLE if rating.source == "human" else rating.rater
        is_judge = rating.source not in ("human", "program")
        model = rating.model if self._has_model and is_judge else None
        key = (name, rating.dimension or OVERALL, rating.source, model)
        if (voter := self._voters.get(key)) is None:
            voter = self._voters[key] = self._new(name, rating, model or name)
        return voter

    def _new(self, name: str, rating: Rating, model: str) -> Voter:
        dimension = rating.dimension or OVERALL
        if rating.source == "human" or rating.source == "program":
            return Voter(name, dimension, rating.source)
        panel = [Lineage.of_judge(one, self._families(one)) for one in model.split(PANEL_JOINER)]
        judge = JudgeInfo(
            name=name,
            dimension=dimension,
            model=model,
            families=tuple(Lineage.joined(panel).known_families),
            fingerprint="",
            reason="Its verdicts come from a table. Check it: `sixfold agree TABLE --truth RATER`.",
        )
        return Voter.of(judge)


def own_votes(ratings: Iterable[Rating]) -> list[Rating]:
    """Without bias probes, or an exported panel's verdict where its members' own votes are here."""
    rows = unaltered(ratings)
    raters = {row.rater for row in rows}
    panels = {r for r in raters if PANEL_JOINER in r and raters.issuperset(r.split(PANEL_JOINER))}
    return [row for row in rows if row.rater not in panels] if panels else rows


def with_columns(table: Table, *, task: str | None, author: str | None) -> Table:
    """The table with each column also under its plain name, so that "Cost USD" is `cost_usd`.

    Args:
        table: As it was read.
        task: The column that names each row's task.
        author: Of the rows that name none.

    Raises:
        InputError: There is no such column.
    """
    rows = table.rows
    headers = {header for row in rows if row.tags for header in row.tags}
    if keys := {header: key for header in headers if (key := column_key(header)) != header}:
        rows = [
            replace(row, tags=tags | {keys[h]: tags[h] for h in tags if h in keys})
            if (tags := row.tags)
            else row
            for row in rows
        ]
    if task:
        if task not in headers and task not in keys.values():
            raise InputError(f"{table.name} has no column {task!r} to take the task from.")
        rows = [replace(row, task=(row.tags or {}).get(task, row.task)) for row in rows]
    if author:
        rows = [replace(row, author=row.author or author) for row in rows]
    return Table(table.name, rows)
