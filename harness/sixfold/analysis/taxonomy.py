"""Why items fail: by the mistakes behind them, and by dimension and category."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import combinations

from msgspec import Struct, field

from sixfold.analysis.examples import Candidates, FailureExample
from sixfold.analysis.grouping import Explained, Group, group_alike
from sixfold.analysis.incidents import blocking_findings, incidents_of
from sixfold.analysis.modes.cases import reason_for
from sixfold.analysis.modes.counts import Mode, ModeCounter
from sixfold.analysis.modes.placed import Modes, Sorted
from sixfold.analysis.rules import RuleRates
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.run import Counts, DimensionSummary, Item, JudgeInfo, Spend, Standing
from sixfold.core.task import TaskId
from sixfold.core.verdict import OTHER
from sixfold.ratings import Ratings
from sixfold.stats.proportions import design_effect, wilson

_UNNAMED = "(none)"


class Category(Struct, kw_only=True):
    """The items that fail one criterion."""

    count: int
    applies: int | None
    """The items that the dimension applies to; for a rule, see `RuleRate`."""
    rate: Estimate
    """Of those items."""
    alone: int
    """Items that fail for nothing else, in any dimension."""
    examples: list[FailureExample]
    trend: list[float | None] = []
    """Its share of the dimension's items in each run of `Failures.history`, where comparable."""


class DimensionFailures(Struct, kw_only=True):
    """One dimension's failures. An item may be in several categories."""

    failed: int
    categories: dict[str, int]
    """Failed items by criterion, the commonest first."""
    applicable: int
    rate: Estimate
    alone: int
    """Items that fail on this dimension and no other."""
    would_pass: int
    """Those of them that nothing leaves undecided: what fixing it would gain."""
    details: dict[str, Category]
    undecided: dict[str, int]
    """By cause. These are not failures."""
    undecided_examples: dict[str, list[str]]
    suggestions: list[Group]
    """Failures filed under `other` that are worded alike. None once there are modes."""
    standing: Standing
    judges: list[JudgeInfo]
    by_rule: RuleRates | None = None
    """Each of the user's rules, broken or not."""


class Overlap(Struct, frozen=True):
    """Two dimensions that fail on the same items."""

    dimensions: tuple[str, str]
    count: int
    expected: float
    """How many would fail both if the two were unrelated."""


class Slice(Struct, frozen=True):
    """The items of one author, task or tag."""

    name: str
    items: int
    failed: int
    undecided: int
    rate: Estimate
    categories: dict[str, dict[str, int]]
    """Failed items by dimension, then criterion."""


class PastRun(Struct, frozen=True):
    """A run in the trend."""

    run: str
    created: datetime
    items: int
    inputs: list[str]
    other_judges: list[str]
    """The dimensions that were judged otherwise than in the run under study."""


class Failures(Struct, kw_only=True):
    """The failure taxonomy. In its intervals, the trials of a task count as one."""

    run: str = ""
    items: int
    overall: Counts = field(default_factory=Counts)
    incidents: int = 0
    """The agent's mistakes. The findings of several dimensions on one mistake count once."""
    first_faults: dict[str, int] = {}
    """Failed items by the `DIMENSION/CRITERION` of their earliest finding, the commonest first."""
    kinds: list[Mode] = []
    """Incidents by the `DIMENSION/CRITERION` that leads them, which takes no model."""
    modes: list[Mode] = []
    """Incidents by the modes of `taxonomy.yaml`, once a model has sorted the findings."""
    coverage: Estimate | None = None
    """Of the findings on tasks that no mode was drawn from, the share that have a mode."""
    stability: Estimate | None = None
    """Cohen's kappa between two independent assignments of findings to modes."""
    reliable: bool | None = None
    """Whether both clear their bars, and no definition was reworded since."""
    sorted: Sorted | None = None
    has_taxonomy: bool = False
    """Whether `taxonomy.yaml` has modes, sorted into or not."""
    spend: Spend | None = None
    """What sorting them took, if this call did it."""
    dimensions: dict[str, DimensionFailures]
    together: list[Overlap]
    by: str | None = None
    slices: list[Slice] = []
    """By the low end of the rate, so that 1 failure in 1 does not lead 40 in 50."""
    history: list[PastRun] = []
    """Oldest first, ending with this run."""
    warnings: list[str] = []

    def leading(self) -> list[Mode]:
        """The modes that some item has; with none, the kinds."""
        return [mode for mode in self.modes if mode.items] or self.kinds

    def costliest(self) -> Mode | None:
        """The mode that fails most verdicts; or the kind, if no modes can be relied on."""
        groups = self.leading() if self.reliable else self.kinds
        return max(groups, key=lambda group: sum(group.breaks.values()), default=None)

    def commonest(self) -> list[tuple[str, str, Category]]:
        """Every category, after its dimension and its name, the one with most items first."""
        entries = ((d, *pair) for d, own in self.dimensions.items() for pair in own.details.items())
        return sorted(entries, key=lambda entry: -entry[2].count)


def classify(
    ratings: Ratings,
    dimensions: Sequence[str] = (),
    *,
    by: str | None = None,
    examples: int = 3,
    modes: Modes | None = None,
) -> Failures:
    """Sort the items' failures.

    Args:
        ratings: What was graded.
        dimensions: Those to show, by default all. The rest still count in `alone`.
        by: `author`, `task`, `dataset`, `tag` for every tag, or one tag's name. By default the
            author, if there are several.
        examples: How many to keep for each category and cause.
        modes: Those that the findings were sorted into.
    """
    items, shown = ratings.items, ratings.summaries(dimensions)
    if by is None and len({item.author for item in items}) > 1:
        by = "author"
    result = Failures(
        run=ratings.name,
        items=len(items),
        dimensions={
            name: _dimension(name, totals, items, examples) for name, totals in shown.items()
        },
        together=_overlaps(items, list(shown)),
        by=by,
        slices=_slices(items, by, list(shown)) if by else [],
    )
    for item in items:
        result.overall.add(item.status)
    _add_evidence(result, ratings, examples, modes)
    return result


def _rate(count: int, items: Sequence[Item]) -> Estimate:
    return wilson(count, len(items), deff=_design_effect(items))


def _design_effect(items: Iterable[Item]) -> float:
    return design_effect(item.task_id for item in items)


def _failing(item: Item) -> list[str]:
    return [name for name, verdict in item.verdicts.items() if verdict.status == "fail"]


def _dimension(
    name: str, totals: DimensionSummary, items: Sequence[Item], examples: int
) -> DimensionFailures:
    applicable = [item for item in items if item.verdicts[name].status != "not_applicable"]
    failed = [item for item in applicable if item.verdicts[name].status == "fail"]
    alone = [item for item in failed if _failing(item) == [name]]
    sole_causes = Counter(
        categories[0] for item in alone if len(categories := item.verdicts[name].categories) == 1
    )
    members: defaultdict[str, list[Item]] = defaultdict(list)
    undecided: defaultdict[str, list[str]] = defaultdict(list)
    for item in applicable:
        verdict = item.verdicts[name]
        for category in verdict.categories:
            members[category].append(item)
        if verdict.status == "undecided":
            undecided[verdict.cause or "unsure"].append(item.id)
    deff = _design_effect(applicable)
    details = {
        category: Category(
            count=len(own),
            applies=len(applicable),
            rate=wilson(len(own), len(applicable), deff=deff),
            alone=sole_causes[category],
            examples=[],
        )
        for category, own in sorted(members.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    }
    return DimensionFailures(
        failed=len(failed),
        categories={category: own.count for category, own in details.items()},
        applicable=len(applicable),
        rate=wilson(len(failed), len(applicable), deff=deff),
        alone=len(alone),
        would_pass=sum(all(v.status != "undecided" for v in i.verdicts.values()) for i in alone),
        details=details,
        undecided={cause: len(ids) for cause, ids in undecided.items()},
        undecided_examples={cause: ids[:examples] for cause, ids in undecided.items()},
        suggestions=[],
        standing=totals.standing,
        judges=totals.judges,
    )


def _add_evidence(failures: Failures, ratings: Ratings, examples: int, modes: Modes | None) -> None:
    """Fill in all that takes the findings' steps and words, in one pass over the failed items."""
    shown = failures.dimensions.keys()
    by_kind, by_mode, first_faults = ModeCounter(examples), ModeCounter(examples), Counter[str]()
    candidates: defaultdict[tuple[str, str], Candidates] = defaultdict(lambda: Candidates(examples))
    under_other: defaultdict[str, dict[str, Explained]] = defaultdict(dict)
    for stored, item in ratings.failed_in_full():
        incidents = incidents_of(stored, modes.of(stored) if modes else None)
        wanted = [None if shown.isdisjoint(one.dimensions) else one for one in incidents]
        failures.incidents += sum(one is not None for one in wanted)
        if wanted and wanted[0]:
            first_faults[wanted[0].lead.category] += 1
        by_kind.add(item, incidents, [one.lead.category if one else None for one in wanted])
        if modes:
            by_mode.add(item, incidents, [one.mode if one else None for one in wanted])
            modes.measure(stored, shown)
        for cited in blocking_findings(item):
            name, finding = cited.dimension, cited.finding
            candidates[name, finding.criterion].offer(item, cited)
            if finding.criterion == OTHER and name in shown and not modes:
                text = reason_for(item, cited)
                explained = Explained(item.id, text, finding.note, item.task, item.request)
                under_other[name].setdefault(item.id, explained)

    used: set[TaskId] = set()
    for name, category, own in failures.commonest():
        own.examples = candidates[name, category].pick(used)
    for name, reasons in under_other.items():
        failures.dimensions[name].suggestions = group_alike(list(reasons.values()))
    deff = _design_effect(ratings.items)
    failures.first_faults = dict(first_faults.most_common())
    failures.kinds = by_kind.ranked(failures.items, deff)
    if modes:
        _add_modes(failures, by_mode.ranked(failures.items, deff), modes, deff)


def _add_modes(failures: Failures, found: list[Mode], modes: Modes, deff: float) -> None:
    """A mode that no item has any more is listed too, since that is how a fix shows."""
    absent = sorted(modes.offered - {mode.id for mode in found})
    none = wilson(0, failures.items, deff=deff)
    failures.modes = found + [Mode(id=name, dimension=None, rate=none) for name in absent]
    for mode in failures.modes:
        entry = modes.entries[mode.id]
        mode.definition, mode.dimension = entry.definition, entry.dimension or mode.dimension
        mode.is_new = mode.id in modes.added and mode.items > 0
    failures.coverage, failures.stability = modes.coverage(), modes.stability()
    failures.reliable = bool(modes.is_reliable())
    failures.sorted = modes.sorted


def _overlaps(items: Sequence[Item], dimensions: Sequence[str]) -> list[Overlap]:
    failing = [[name for name in _failing(item) if name in dimensions] for item in items]
    each = Counter(name for names in failing for name in names)
    both = Counter(pair for names in failing for pair in combinations(names, 2))
    return [
        Overlap(pair, count, each[pair[0]] * each[pair[1]] / len(items))
        for pair, count in both.most_common()
    ]


def _slices(items: Sequence[Item], by: str, dimensions: Sequence[str]) -> list[Slice]:
    names_of = _slicer(items, by)
    members: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        for name in names_of(item):
            members[name or _UNNAMED].append(item)
    slices = []
    for name, own in members.items():
        categories: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for item in own:
            for dimension in _failing(item):
                if dimension in dimensions:
                    categories[dimension].update(item.verdicts[dimension].categories)
        seen = [{item.verdicts[d].status for d in dimensions} for item in own]
        failed = sum("fail" in statuses for statuses in seen)
        undecided = sum("undecided" in statuses and "fail" not in statuses for statuses in seen)
        counts = {dimension: dict(found.most_common()) for dimension, found in categories.items()}
        slices.append(Slice(name, len(own), failed, undecided, _rate(failed, own), counts))
    return sorted(slices, key=lambda one: (-(one.rate.low or 0), -one.failed, one.name))


def _slicer(items: Sequence[Item], by: str) -> Callable[[Item], Iterable[str | None]]:
    if by == "task":
        return lambda item: [str(item.task_id)]
    if by in ("author", "dataset"):
        return lambda item: [getattr(item, by)]
    tags = sorted({name for item in items for name in item.tags})
    if (tag := by.removeprefix("tag:")) in tags:
        return lambda item: [item.tags.get(tag)]
    if by == "tag":
        return lambda item: [f"{k}={v}" for k, v in item.tags.items()] or [_UNNAMED]
    known = f"one of the tags: {', '.join(tags[:20])}" if tags else "a tag (these items have none)"
    raise InputError(f"--by is {by!r}. Use author, task, dataset or {known}.")
