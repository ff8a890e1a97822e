"""A run's pass rate: as its judges gave it, and corrected for their known errors."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.standing import judges_now
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.run import TRUSTED, Counts, Item, JudgeInfo
from sixfold.core.verdict import Status
from sixfold.reporting.reasons import correction as notes
from sixfold.stats.proportions import design_effect, wilson, z_score
from sixfold.stats.sample import Confusion
from sixfold.trust.joint import known_errors, pool_hash
from sixfold.trust.standing import least_trusted
from sixfold.workspace.records import Joint, RecordedAgreement
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

Correction = Literal["none", "post_stratified", "rogan_gladen"]


class PassRate(Struct, frozen=True, kw_only=True):
    """The share of items that pass. In its intervals, the trials of a task count as one."""

    counts: Counts
    effective_items: float
    """How many independent items they are worth."""
    reach: float
    """The lower bound that a run of this size would have if every item passed."""
    raw: Estimate
    """With undecided items as failures."""
    at_best: Estimate
    """With undecided items as passes."""
    corrected: Estimate | None = None
    corrected_at_best: Estimate | None = None
    """Corrected, were the run's undecided items all passes."""
    correction: Correction = "none"
    note: str = ""
    """The correction and what it assumes; or why there is none."""
    is_unlike_calibration: bool = False
    """Too few tasks to test for drift, and none within the range that a judge was tested on."""
    may_be_all_misses: bool = False
    """The judges pass this share of failures, so the raw rate shows no item to be good."""


def status_of(item: Item, dimension: str | None) -> Status:
    """An item's verdict on one dimension, or on all together."""
    return item.verdicts[dimension].status if dimension else item.status


def pass_rate(
    workspace: Workspace,
    run: Run,
    dimension: str | None = None,
    judges: Sequence[JudgeInfo] | None = None,
) -> PassRate:
    """The share of a run's items that pass on every dimension, or on one.

    Args:
        workspace: Where the judges' records are.
        run: What was graded.
        dimension: By default, the conjunction.
        judges: The result of `judges_now`, if the caller has it.
    """
    if dimension and dimension not in run.dimensions:
        raise InputError(
            f"Run {run.id} has no dimension {dimension!r}. Use one of: {', '.join(run.dimensions)}."
        )
    counts = run.dimensions[dimension] if dimension else run.overall
    counts = Counts(counts.passed, counts.failed, counts.undecided, counts.not_applicable)
    n, most = counts.applicable, counts.passed + counts.undecided
    deff = design_effect(
        (item.dataset, item.task) for item in run if status_of(item, dimension) != "not_applicable"
    )
    rate = PassRate(
        counts=counts,
        effective_items=n / deff,
        reach=wilson(n, n, deff=deff).low or 0.0,
        raw=wilson(counts.passed, n, deff=deff),
        at_best=wilson(most, n, deff=deff),
    )
    judges = judges_now(workspace, run) if judges is None else judges
    judges = [judge for judge in judges if dimension in (None, judge.dimension)]
    errors = known_errors(workspace.records, judges)
    rate = replace(rate, is_unlike_calibration=any(j.is_unlike_calibration for j in judges))
    if obstacle := _obstacle(workspace, rate, judges, errors):
        return replace(rate, note=obstacle)
    assert errors
    return _corrected(rate, errors, run, deff)


def _corrected(
    rate: PassRate, errors: RecordedAgreement | Joint, run: Run, deff: float
) -> PassRate:
    from sixfold.stats.correction import clipped_side, post_stratified, rogan_gladen

    counts, sample = rate.counts, errors.sample
    n, table, label_deff = counts.applicable, sample.table, sample.clustering.larger
    by_verdict = all(not all(stratum.possible) for stratum in sample.strata)
    contents = (item.content_hash for item in run)
    correction: Correction
    if by_verdict and errors.drawn_from and errors.drawn_from == pool_hash(contents):
        correction = "post_stratified"
        # The labels say what the undecided items really are, so nothing is left to suppose.
        corrected = best = post_stratified(
            table, counts.passed, n, deff=deff, label_deff=label_deff
        )
        reach = rate.reach
    else:
        correction = "rogan_gladen"
        if sample.strata:
            table, label_deff = _as_if_unstratified(errors), 1.0
        corrected, best, flawless = (
            rogan_gladen(table, passes, n, deff=deff, label_deff=label_deff)
            for passes in (counts.passed, counts.passed + counts.undecided, n)
        )
        reach = flawless.low or 0.0
    if corrected.value is None:
        return replace(rate, note=notes.UNINFORMATIVE)
    if correction == "rogan_gladen" and (side := clipped_side(table, counts.passed, n)):
        return replace(rate, note=notes.UNEXPLAINED, may_be_all_misses=side < 0)
    return replace(
        rate,
        reach=reach,
        corrected=corrected,
        corrected_at_best=best,
        correction=correction,
        note=notes.ROGAN_GLADEN if correction == "rogan_gladen" else notes.POST_STRATIFIED,
    )


def _obstacle(
    workspace: Workspace,
    rate: PassRate,
    judges: Sequence[JudgeInfo],
    errors: RecordedAgreement | Joint | None,
) -> str:
    if not rate.counts.applicable:
        return notes.NO_ITEMS
    if all(judge.is_exact for judge in judges):
        return notes.EXACT
    if (worst := least_trusted(judges)).standing in ("refused", "stale"):
        return notes.distrusted(worst)
    if rate.is_unlike_calibration:
        return notes.UNLIKE
    if errors is None:
        if len(judges) == 1:
            return notes.UNCALIBRATED
        is_each_known = all(judge.standing in TRUSTED for judge in judges)
        return notes.uncalibrated_together(is_each_known=is_each_known)
    floors = (workspace.config.floors_for(j.dimension) for j in judges if not j.is_exact)
    table, fewest = errors.sample.table, max(floor.labels_per_class for floor in floors)
    if min(table.fails, table.passes) < fewest:
        return notes.too_few_labels(fewest)
    if any(not stratum.table.n for stratum in errors.sample.strata):
        return notes.EMPTY_STRATUM
    return ""


def _as_if_unstratified(errors: RecordedAgreement | Joint) -> Confusion:
    """A plain table with the population's recalls, and no more certain of them than the strata."""
    a, b, c, d = (
        sum(s.table.production_cells[cell] * s.share / s.table.n for s in errors.sample.strata)
        for cell in range(4)
    )
    fails = _worth(errors.fail_recall, errors.sample.table.fails) / (a + b)
    passes = _worth(errors.pass_recall, errors.sample.table.passes) / (c + d)
    return Confusion(a * fails, b * fails, c * passes, d * passes)


def _worth(recall: Estimate, labels: float) -> float:
    """The fewest plain labels whose Wilson interval would reach either bound of this one."""
    value = recall.value or 0.0
    bounds = (bound for bound in (recall.low, recall.high) if bound not in (None, 0, 1, value))
    sizes = (z_score() ** 2 * b * (1 - b) / (value - b) ** 2 for b in bounds if b is not None)
    return min([labels, *sizes])
