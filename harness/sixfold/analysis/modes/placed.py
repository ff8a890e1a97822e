"""A run's or a table's findings in today's modes, and how far those can be relied on."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from sixfold.analysis.incidents import Cited
from sixfold.analysis.modes.cases import is_held_out, keyed_findings
from sixfold.core.estimate import Estimate
from sixfold.core.hashing import digest
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.ratings import Ratings
from sixfold.stats.proportions import design_effect, wilson
from sixfold.workspace.folders import sorting_path
from sixfold.workspace.modes import Sorting, Taxonomy, load_sorting, load_taxonomy
from sixfold.workspace.workspace import Workspace

# AdaMAST's bars (arXiv:2607.16387).
LEAST_COVERAGE = 0.70
LEAST_STABILITY = 0.75
FINDINGS_SORTED_TWICE = 400
_FEWEST_HELD_OUT_TASKS = 5
_LEAST_SORTED_TWICE = 0.8
"""Of the findings that were to be. What faults leave of a second sorting is no fair sample."""


class Sorted(Struct, kw_only=True):
    """How the findings came to be in their modes."""

    model: str
    findings: int = 0
    leftovers: int = 0
    """Findings that fit no mode, or one that has since been removed."""
    unsorted: int = 0
    """Findings that the model was not asked about, or gave no usable answer on."""
    edited: list[str] = []
    """Modes that were reworded since."""
    unasked: list[str] = []
    """Modes that were added since, and so have no count."""
    is_second_unfinished: bool = False
    """Too little of the second sorting was answered to measure their stability."""


class Modes:
    """A stored sorting, read through the renames and merges that the user has made since."""

    def __init__(self, taxonomy: Taxonomy, sorting: Sorting) -> None:
        self.entries = {mode.id: mode for mode in taxonomy.modes}
        self._sorting = sorting
        self._heirs = taxonomy.heirs(sorting.wordings)
        self.offered = set(self._heirs.values())
        """The modes that its findings could have been put in."""
        self.added = {self._heirs.get(name) for name in sorting.added}
        """Those that its own leftovers added to the taxonomy."""
        known = set(sorting.wordings.values())
        edited = [mode.id for mode in taxonomy.modes if mode.wording not in known]
        twice = len(sorting.first.keys() & sorting.second.keys())
        due = min(len(sorting.first), FINDINGS_SORTED_TWICE)
        self.sorted = Sorted(
            model=sorting.model,
            edited=[name for name in edited if name in self.offered],
            unasked=[name for name in self.entries if name not in self.offered],
            is_second_unfinished=twice < _LEAST_SORTED_TWICE * due,
        )
        self._held_out: list[tuple[TaskId, bool]] = []
        self._twice: list[tuple[TaskId, str | None, str | None]] = []

    def of(self, item: Item) -> dict[Cited, str]:
        """The mode of each of an item's findings that has one."""
        placed = ((c, self._sorting.first.get(key)) for key, c in keyed_findings(item).items())
        return {cited: self._heirs[name] for cited, name in placed if name in self._heirs}

    def measure(self, item: Item, dimensions: Collection[str]) -> set[str]:
        """Count an item toward `sorted`, `coverage` and `stability`, and return its modes."""
        found = set()
        first, second, task = self._sorting.first, self._sorting.second, item.task_id
        is_unseen = is_held_out(task)
        for key, cited in keyed_findings(item).items():
            if cited.dimension not in dimensions:
                continue
            mode = self._heirs.get(first.get(key) or "")
            self.sorted.findings += 1
            if key not in first:
                self.sorted.unsorted += 1
            elif mode is None:
                self.sorted.leftovers += 1
            else:
                found.add(mode)
            if is_unseen:
                self._held_out.append((task, mode is not None))
            if key in first and key in second:
                self._twice.append((task, mode, self._heirs.get(second[key] or "")))
        return found

    def coverage(self) -> Estimate:
        """The share of the held-out tasks' findings that have a mode."""
        if len({task for task, _ in self._held_out}) < _FEWEST_HELD_OUT_TASKS:
            return Estimate()
        deff = design_effect(task for task, _ in self._held_out)
        return wilson(sum(fits for _, fits in self._held_out), len(self._held_out), deff=deff)

    def is_reliable(self) -> bool | None:
        """Whether both measures clear their bars, on today's wording. `None` if one is lacking."""
        measures = (
            (self.coverage().value, LEAST_COVERAGE),
            (self.stability().value, LEAST_STABILITY),
        )
        if self.sorted.edited or any(value is not None and value < bar for value, bar in measures):
            return False
        return None if any(value is None for value, _ in measures) else True

    def stability(self) -> Estimate:
        """Cohen's kappa between the two assignments. Having no mode is a class like any other."""
        from sixfold.stats.kappa import cohen_kappa

        pairs = Counter((first, second) for _, first, second in self._twice)
        names = sorted({name for pair in pairs for name in pair}, key=str)
        if len(names) < 2 or self.sorted.is_second_unfinished:
            return Estimate()
        table = [[pairs[first, second] for second in names] for first in names]
        return cohen_kappa(table, deff=design_effect(task for task, *_ in self._twice))


def items_by_mode(
    ratings: Ratings, modes: Modes, dimensions: Collection[str] | None = None
) -> dict[str, set[str]] | None:
    """The ids of the items in each mode that was on offer; `None` if some finding is not sorted.

    It looks at these dimensions, by default all, and leaves `modes` measured on them.
    """
    dimensions = dimensions or ratings.summaries()
    members: dict[str, set[str]] = {name: set() for name in modes.entries if name in modes.offered}
    for stored, item in ratings.failed_in_full():
        for name in modes.measure(stored, dimensions):
            members[name].add(item.id)
    return None if modes.sorted.unsorted else members


def path_of(workspace: Workspace, ratings: Ratings) -> Path:
    """Where the sorting of one run or table is kept."""
    name = ratings.name if ratings.runs else digest(str(Path(ratings.name).resolve()))
    return sorting_path(workspace.runs_folder, name)


def modes_of(workspace: Workspace, ratings: Ratings) -> Modes | None:
    """`None` unless its findings were sorted, into modes of which the taxonomy still has some."""
    if sorting := load_sorting(path_of(workspace, ratings)):
        modes = Modes(load_taxonomy(workspace.root), sorting)
        return modes if modes.offered else None
    return None
