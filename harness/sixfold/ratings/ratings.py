"""The one model of ratings that every analysis reads."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import DimensionSummary, Item, JudgeInfo
from sixfold.ratings.items import table_items
from sixfold.ratings.runs import Gap, gaps_in, in_outline, run_ratings
from sixfold.workspace.runs import Run


class Table(NamedTuple):
    """The rows of a file, or of a list, in the order written."""

    name: str
    rows: list[Rating]


class Ratings:
    """Runs and tables, seen either as `rows` or as `items`. Each view is made when first used.

    Args:
        parts: In the order given, since a later row replaces an earlier one.
        censor: Applied to each of a run's items before it enters `items` or `in_full`.
    """

    def __init__(self, *parts: Run | Table, censor: Callable[[Item], Item] | None = None) -> None:
        self.parts = parts
        self.runs = [part for part in parts if isinstance(part, Run)]
        self.tables = [part for part in parts if isinstance(part, Table)]
        self._censor = censor

    @property
    def name(self) -> str:
        return ", ".join(part.id if isinstance(part, Run) else part.name for part in self.parts)

    @property
    def inputs(self) -> list[str]:
        """The paths that the runs graded."""
        return [path for run in self.runs for path in run.summary.inputs]

    @property
    def judges(self) -> list[JudgeInfo]:
        """Those of the runs. A table's raters have no record."""
        return [judge for run in self.runs for judge in run.judges]

    @property
    def gaps(self) -> list[Gap]:
        """Why these may not be all of the items."""
        return [gap for run in self.runs for gap in gaps_in(run)]

    @cached_property
    def rows(self) -> list[Rating]:
        """All that each rater wrote, with rows that a later one replaces."""
        rows: list[Rating] = []
        for part in self.parts:
            rows += self._run_rows[part.id] if isinstance(part, Run) else part.rows
        return rows

    @cached_property
    def run_raters(self) -> set[str]:
        """The names under which the runs' judges and panels rate."""
        return {row.rater for rows in self._run_rows.values() for row in rows}

    def on(self, dimensions: Sequence[str]) -> list[Rating]:
        """The rows on these dimensions; with none, on all.

        Raises:
            InputError: One of them has no row.
        """
        if not dimensions:
            return self.rows
        self._require(dimensions, sorted({row.dimension or OVERALL for row in self.rows}))
        return [row for row in self.rows if (row.dimension or OVERALL) in dimensions]

    def require(self, dimensions: Sequence[str]) -> None:
        """Refuse a dimension that nothing here is rated on, without reading a run's items."""
        if dimensions:
            named = {row.dimension or OVERALL for table in self.tables for row in table.rows}
            self._require(dimensions, sorted(named.union(*(run.dimensions for run in self.runs))))

    @cached_property
    def items(self) -> list[Item]:
        """Each attempt with the verdict that stands on each dimension.

        A run's have their statuses, causes and criteria, and leave the evidence in the store:
        `in_full` fetches it.
        """
        return [*in_outline(self._stored_items()), *self._table_items]

    def in_full(self, ids: Collection[str]) -> Iterator[Item]:
        """The items with these ids, with all their evidence. It takes one pass over each run."""
        if ids:
            yield from (item for item in self._stored_items() if item.id in ids)
            yield from (item for item in self._table_items if item.id in ids)

    def failed_in_full(self) -> Iterator[tuple[Item, Item]]:
        """Each failed item with its evidence: as stored, to count, and as censored, to show."""
        for item in (item for run in self.runs for item in run if item.status == "fail"):
            yield item, self._censor(item) if self._censor else item
        yield from ((item, item) for item in self._table_items if item.status == "fail")

    def summaries(self, dimensions: Sequence[str] = ()) -> dict[str, DimensionSummary]:
        """Who judged these dimensions of `items`, by default all. A table's are `unproven`.

        Raises:
            InputError: There is no such dimension.
        """
        found = {name: DimensionSummary() for i in self._table_items[:1] for name in i.verdicts}
        for run in self.runs:
            found |= run.dimensions
        self._require(dimensions, found)
        return {name: found[name] for name in dimensions or found}

    @cached_property
    def _run_rows(self) -> dict[str, list[Rating]]:
        several = len(self.runs) > 1
        return {r.id: list(run_ratings(r, f"@{r.id}" if several else "")) for r in self.runs}

    @cached_property
    def _table_items(self) -> list[Item]:
        return table_items(self.name, [row for table in self.tables for row in table.rows])

    def _stored_items(self) -> Iterable[Item]:
        items = (item for run in self.runs for item in run)
        return map(self._censor, items) if self._censor else items

    def _require(self, wanted: Sequence[str], present: Collection[str]) -> None:
        if missing := [name for name in wanted if name not in present]:
            raise InputError(
                f"{self.name} has no dimension {missing[0]!r}. Use one of: {', '.join(present)}."
            )
