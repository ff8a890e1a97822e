"""Why items fail: by dimension, then category, then example."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from heapq import nsmallest
from itertools import combinations

from msgspec import Struct, field

from sixfold.analysis.grouping import Explained, Group, group_alike
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.run import Counts, DimensionSummary, Item, JudgeInfo, Standing
from sixfold.core.task import TaskId
from sixfold.core.verdict import OTHER, Finding, Verdict
from sixfold.ratings import Ratings
from sixfold.stats.proportions import design_effect, wilson

_UNNAMED = "(none)"


class Example(Struct, frozen=True):
    """One item's evidence for a category."""

    item: str
    finding: Finding
    explanation: str

    @property
    def comment(self) -> str:
        """The explanation, unless it only repeats what a check or the finding says."""
        return (
            "" if self.finding.exact or self.explanation == self.finding.note else self.explanation
        )


class Category(Struct, kw_only=True):
    """The items that fail one criterion."""

    count: int
    rate: Estimate
    """Of the items that the dimension applies to."""
    alone: int
    """Items that fail for nothing else, in any dimension."""
    examples: list[Example]
    trend: list[float | None] = []
    """Its rate in each run of `Failures.history`; `None` where these judges decided nothing."""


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
    """Failures filed under `other` that are alike, offered as new criteria."""
    standing: Standing
    judges: list[JudgeInfo]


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
    dimensions: dict[str, DimensionFailures]
    together: list[Overlap]
    by: str | None = None
    slices: list[Slice] = []
    """By the low end of the rate, so that 1 failure in 1 does not lead 40 in 50."""
    history: list[PastRun] = []
    """Oldest first, ending with this run."""
    warnings: list[str] = []

    def commonest(self) -> list[tuple[str, str, Category]]:
        """Every category, after its dimension and its name, the one with most items first."""
        entries = ((d, *pair) for d, own in self.dimensions.items() for pair in own.details.items())
        return sorted(entries, key=lambda entry: -entry[2].count)


def classify(
    ratings: Ratings, dimensions: Sequence[str] = (), *, by: str | None = None, examples: int = 3
) -> Failures:
    """Sort the items' failures.

    Args:
        ratings: What was graded.
        dimensions: Those to show, by default all. The rest still count in `alone`.
        by: `author`, `task`, `dataset`, `tag` for every tag, or one tag's name. By default the
            author, if there are several.
        examples: How many to keep for each category and cause.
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
    _add_evidence(result, ratings)
    return result


def best_finding(verdict: Verdict, category: str | None = None) -> Finding:
    """A fail's best evidence: a quote that is really there, else none, else one that is not."""
    blocking = (finding for finding in verdict.findings if finding.severity == "block")
    return min((f for f in blocking if category in (None, f.criterion)), key=_weakness)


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
            rate=wilson(len(own), len(applicable), deff=deff),
            alone=sole_causes[category],
            examples=_examples(name, category, own, examples),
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


def _weakness(finding: Finding) -> int:
    return (True, None, False).index(finding.quote_found)


def _examples(dimension: str, category: str, items: Sequence[Item], count: int) -> list[Example]:
    """Those with checked quotes first, and from as many tasks as can be."""
    trials: Counter[TaskId] = Counter()
    ranked = []
    for position, item in enumerate(items):
        finding = best_finding(item.verdicts[dimension], category)
        ranked.append((_weakness(finding), trials[item.task_id], position, item))
        trials[item.task_id] += 1
    return [_example(item, dimension, category) for *_, item in nsmallest(count, ranked)]


def _example(item: Item, dimension: str, category: str) -> Example:
    verdict = item.verdicts[dimension]
    return Example(item.id, best_finding(verdict, category), verdict.explanation)


def _add_evidence(failures: Failures, ratings: Ratings) -> None:
    """Fetch the words of the examples, and of the failures that have no criterion."""
    examples = {example.item for *_, own in failures.commonest() for example in own.examples}
    unsorted: dict[str, list[Explained]] = {
        name: [] for name, own in failures.dimensions.items() if OTHER in own.categories
    }

    def under_other(item: Item) -> list[str]:
        return [name for name in unsorted if OTHER in item.verdicts[name].categories]

    shown = {}
    for item in ratings.in_full(examples | {i.id for i in ratings.items if under_other(i)}):
        if item.id in examples:
            shown[item.id] = item
        for name in under_other(item):
            unsorted[name].append(_explained(item, name))
    for name, category, own in failures.commonest():
        own.examples = [_example(shown[example.item], name, category) for example in own.examples]
    for name, explained in unsorted.items():
        failures.dimensions[name].suggestions = group_alike(explained)


def _explained(item: Item, dimension: str) -> Explained:
    return Explained(
        item.id,
        item.verdicts[dimension].explanation,
        name=best_finding(item.verdicts[dimension], OTHER).note,
        task=item.task,
        request=item.request,
    )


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
