"""A run's failures beside those of the runs before it."""

from collections.abc import Sequence
from itertools import islice

from sixfold.analysis.modes.placed import items_by_mode, modes_of
from sixfold.analysis.rules import has_rules, rule_dimensions, rule_rates
from sixfold.analysis.taxonomy import Failures, PastRun, classify
from sixfold.analysis.timeline import earlier_runs
from sixfold.core.run import DimensionSummary, RunSummary, judge_changes
from sixfold.ratings import Ratings
from sixfold.workspace.modes import load_taxonomy
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_EARLIER_RUNS = 5


def failures_of(
    workspace: Workspace,
    ratings: Ratings,
    dimensions: Sequence[str] = (),
    *,
    by: str | None = None,
    examples: int = 3,
) -> Failures:
    """`classify` one run or table, and give a run its trend."""
    modes = modes_of(workspace, ratings)
    failures = classify(ratings, dimensions, by=by, examples=examples, modes=modes)
    failures.has_taxonomy = bool(modes or load_taxonomy(workspace.root).modes)
    if ratings.runs:
        _add_rules(workspace, failures, ratings)
        earlier = list(islice(earlier_runs(workspace, ratings.runs[0]), _EARLIER_RUNS))
        runs = [*reversed(earlier), ratings.runs[0]]
        _add_trend(failures, [run.summary for run in runs])
        if modes:
            _add_mode_trend(workspace, failures, runs[:-1])
    return failures


def _add_rules(workspace: Workspace, failures: Failures, ratings: Ratings) -> None:
    run = ratings.runs[0]
    for name in rule_dimensions(workspace, run):
        if name in failures.dimensions and has_rules(workspace, run, name, ratings.items):
            dimension = failures.dimensions[name]
            dimension.by_rule = rule_rates(workspace, run, name)
            for category, details in dimension.details.items():
                if rule := dimension.by_rule.rules.get(category):
                    details.applies, details.rate = rule.applies, rule.rate


def _add_trend(failures: Failures, runs: Sequence[RunSummary]) -> None:
    """Fill in each category's rate in these runs, of which the last is the one under study."""
    for run in runs:
        other_judges = []
        for name, dimension in failures.dimensions.items():
            then = run.dimensions.get(name, DimensionSummary())
            if changes := judge_changes(then.judges, dimension.judges):
                other_judges.append(name)
            # Another judge's count, or that of a run which decided nothing, is no rate of this.
            is_comparable = then.decided and not changes
            for category, details in dimension.details.items():
                count = then.categories.get(category, 0)
                details.trend.append(count / then.applicable if is_comparable else None)
        failures.history.append(PastRun(run.run, run.created, run.items, run.inputs, other_judges))


def _add_mode_trend(workspace: Workspace, failures: Failures, earlier: Sequence[Run]) -> None:
    """A run has a mode's rate only if all of its findings were sorted with that mode on offer."""
    seen: set[str] = set()
    is_any_sorted = False
    for run, past in zip(earlier, failures.history, strict=False):
        members: dict[str, set[str]] = {}
        if modes := modes_of(workspace, Ratings(run)):
            members = items_by_mode(Ratings(run), modes, failures.dimensions) or {}
            is_any_sorted |= bool(members)
        seen.update(name for name, ids in members.items() if ids)
        for mode in failures.modes:
            is_known = mode.id in members and {mode.dimension, *mode.breaks}.isdisjoint(
                past.other_judges
            )
            mode.trend.append(len(members[mode.id]) / len(run) if is_known and len(run) else None)
    for mode in failures.modes:
        mode.trend.append(mode.rate.value)
        mode.is_new = mode.items > 0 and mode.id not in seen and (mode.is_new or is_any_sorted)
