"""The verdicts that an analysis reads: those of a run, or the labels of a ratings table."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import dropwhile, islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.rates import judges_now
from sixfold.analysis.taxonomy import Failures, add_trend, classify
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import DimensionSummary, Item, RunSummary
from sixfold.core.verdict import OTHER, Finding, Verdict, conjunction
from sixfold.ratings.truth import latest_ratings, settled_labels
from sixfold.trust.standing import weakest
from sixfold.workspace.deletion import ITEMS_DELETED
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.workspace import Workspace

_CATEGORY_COLUMNS = ("categories", "category", "criterion", "failure_category")
_REASON_COLUMNS = ("explanation", "reason")
_RUNS_IN_TREND = 6


class Graded(Struct, frozen=True):
    """Items with a verdict on each dimension, and who gave the verdicts."""

    name: str
    items: list[Item]
    dimensions: dict[str, DimensionSummary]
    """Their standing is today's. A table's raters have no record, and so are `unproven`."""
    cautions: list[str] = []
    """Why these may not be all of the items."""
    is_run: bool = False
    inputs: list[str] = []
    """The paths that a run graded."""

    def only(self, dimensions: str | Sequence[str] | None) -> dict[str, DimensionSummary]:
        """These dimensions; by default all."""
        dimensions = [dimensions] if isinstance(dimensions, str) else dimensions
        for name in dimensions or ():
            if name not in self.dimensions:
                raise InputError(
                    f"{self.name} has no dimension {name!r}. "
                    f"Use one of: {', '.join(self.dimensions)}."
                )
        return {name: self.dimensions[name] for name in dimensions or self.dimensions}


def graded_run(workspace: Workspace, run: Run) -> Graded:
    summary, judges = run.summary, judges_now(workspace, run)
    dimensions = {}
    for name, totals in run.dimensions.items():
        own = [judge for judge in judges if judge.dimension == name]
        dimensions[name] = replace(totals, judges=own, standing=weakest(own))
    cautions = {
        "is incomplete: grading again resumes it": not summary.complete,
        f"was limited to the first {summary.limit} of its input": summary.limit == summary.items,
        f"could not read {summary.unread:,} of its records": summary.unread,
        "has had items deleted": ITEMS_DELETED in summary.warnings,
    }
    found = [f"Run {run.id} {text}." for text, applies in cautions.items() if applies]
    return Graded(run.id, run.items, dimensions, found, is_run=True, inputs=summary.inputs)


def failures_of(
    workspace: Workspace,
    graded: Graded,
    dimensions: str | Sequence[str] | None = None,
    *,
    by: str | None = None,
    examples: int = 3,
) -> Failures:
    """`classify`, with a run's trend and cautions."""
    failures = classify(graded.items, graded.only(dimensions), by=by, examples=examples)
    failures.run, failures.warnings = graded.name, graded.cautions
    if graded.is_run:
        add_trend(failures, _runs_up_to(workspace, graded.name))
    return failures


def _runs_up_to(workspace: Workspace, run: str) -> list[RunSummary]:
    """The last few whole runs before this one, oldest first, and then this one."""
    summaries = (stored.summary for stored in stored_runs(workspace.runs_folder))
    since = dropwhile(lambda summary: summary.run != run, summaries)
    whole = (one for one in since if one.run == run or (one.complete and one.is_whole_grade))
    return list(islice(whole, _RUNS_IN_TREND))[::-1]


def graded_table(path: Path, ratings: list[Rating]) -> Graded:
    """A table's items. Where raters differ, the label is their majority's."""
    # An item that no rater decided has no resolved label, and must still be counted.
    labels = {
        (rating.item, rating.dimension or OVERALL): rating
        for rating in (*latest_ratings(ratings), *settled_labels(ratings))
        if rating.variant in (None, "original")
    }
    if any(rating.first for rating in labels.values()):
        raise InputError(f"{path} compares pairs, which have no pass or fail. Use `compare`.")
    names = list(dict.fromkeys(dimension for _, dimension in labels))
    by_item: defaultdict[str, dict[str, Rating]] = defaultdict(dict)
    for (item, dimension), rating in labels.items():
        by_item[item][dimension] = rating
    # Beside the dimensions, `overall` repeats their failures, and no dimension would fail alone.
    if OVERALL in names and all(len(own) > 1 for own in by_item.values() if OVERALL in own):
        names.remove(OVERALL)
    items = [_item(own, names) for own in by_item.values()]
    return Graded(str(path), items, {name: DimensionSummary() for name in names})


def _item(ratings: dict[str, Rating], dimensions: list[str]) -> Item:
    verdicts = {name: _verdict(ratings.get(name)) for name in dimensions}
    first = next(iter(ratings.values()))
    return Item(
        id=first.item,
        task=first.task or first.item,
        author=first.author,
        tags=first.tags or {},
        status=conjunction(_verdict(rating).status for rating in ratings.values()),
        verdicts=verdicts,
        content_hash=first.content_hash or "",
    )


def _verdict(rating: Rating | None) -> Verdict:
    if rating is None:
        return Verdict("not_applicable")
    columns = {name.strip().lower().replace(" ", "_"): v for name, v in (rating.tags or {}).items()}
    reason = rating.note or next((columns[n] for n in _REASON_COLUMNS if columns.get(n)), "")
    if rating.label != "fail":
        return Verdict("pass" if rating.label == "pass" else "undecided", reason)
    named = next((columns[name] for name in _CATEGORY_COLUMNS if columns.get(name)), OTHER)
    findings = (Finding(category.strip() or OTHER) for category in named.split(";"))
    return Verdict("fail", reason, tuple(findings))
