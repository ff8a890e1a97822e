"""The calibration gate: whether labels show that a judge clears every floor."""

import math
from typing import Literal, NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from sixfold.core.estimate import Check, Estimate, Result
from sixfold.stats.draws import DRAWS, Floats, interval_of, seeded
from sixfold.stats.kappa import chance_agreement, kappa_at, kappa_of, majority_baseline
from sixfold.stats.proportions import at_least, overall_result, wilson, wilson_bounds, z_score
from sixfold.stats.sample import Confusion, Sample, Stratum

REFERENCE_FAIL_RATE = 1 / 3
"""Kappa depends on the mix of classes, so every judge is held to its floor at this one mix."""

_TOP_UPS = (0, 5, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300, 400, 600, 800, 1200, 2000)
_PROBABLY = 0.8


class FloorValues(Protocol):
    """The lower bounds to clear. The workspace's `floors` setting is one."""

    @property
    def agreement(self) -> float: ...
    @property
    def fail_recall(self) -> float: ...
    @property
    def pass_recall(self) -> float: ...
    @property
    def kappa(self) -> float: ...
    @property
    def labels_per_class(self) -> int: ...


class MoreLabels(Struct, frozen=True):
    """Further labels, each on a new task, that would probably settle an inconclusive gate."""

    fails: int
    passes: int
    expect: Literal["pass", "fail"]
    """How it would probably be settled, if the judge goes on as it has so far."""


class Certification(Struct, frozen=True, kw_only=True):
    """A judge's agreement with its labels, held against the floors."""

    result: Result
    reason: str = ""
    """Unless it is a pass: which floors are missed, and what would settle it. See `explained`."""
    n: int
    attempt: int
    table: Confusion
    agreement: Check
    fail_recall: Check
    pass_recall: Check
    reference_kappa: Check
    kappa: Estimate
    """At the labels' own mix of classes; with strata, at the population's."""
    chance: float | None
    baseline: float | None
    """The agreement of always giving the commoner label."""
    production_fail_rate: float | None = None
    production_kappa: Estimate = Estimate()
    fail_precision: Estimate = Estimate()
    """The share of the judge's fails that are real, at the production failure rate."""
    more_labels: MoreLabels | None = None


def attempt_tail(attempt: int) -> float:
    """The chance of a false certification that an attempt may spend. All of them add up to 5%."""
    return 0.05 / (attempt * (attempt + 1))


def certify(
    sample: Sample,
    floors: FloorValues,
    *,
    attempt: int = 1,
    production_fail_rate: float | None = None,
    draws: int = DRAWS,
    advise: bool = True,
) -> Certification:
    """Hold a judge's agreement, both recalls and kappa against their floors.

    Args:
        sample: The verdicts against the labels: `Sample.of(pairs)`, or `Sample(table)`.
        floors: The lower bounds to clear.
        attempt: Which try this is on overlapping labels, from 1. Later ones get wider intervals.
        production_fail_rate: The share of real traffic that truly fails. Strata imply one.
        draws: How many draws the intervals that have no formula are read from.
        advise: Whether to search for the labels that would settle an inconclusive result.
    """
    table, tail = sample.table, attempt_tail(attempt)
    seen, drawn = _observed(sample), _posterior(sample, draws)
    checks = _checks(sample, floors, tail, seen, drawn)
    result = _result(table, floors, checks)
    more = (
        _more_labels(sample, floors, attempt + 1) if advise and result == "inconclusive" else None
    )

    rate = production_fail_rate
    if rate is None and sample.strata and table.n:
        rate = float(seen[0].sum() / seen.sum())
    production_kappa = precision = Estimate()
    if rate is not None and 0 < rate < 1:
        point, recalls = _recalls(seen), _recalls(drawn)
        production_kappa = interval_of(
            float(kappa_at(rate, *point)), kappa_at(rate, *recalls), tail
        )
        precision = interval_of(float(_precision(rate, *point)), _precision(rate, *recalls), tail)

    return Certification(
        result=result,
        n=round(table.n),
        attempt=attempt,
        table=table,
        **checks._asdict(),
        kappa=interval_of(float(kappa_of(seen)), kappa_of(drawn), tail),
        chance=chance_agreement(seen),
        baseline=majority_baseline(seen),
        production_fail_rate=rate,
        production_kappa=production_kappa,
        fail_precision=precision,
        more_labels=more,
    )


def could_certify(sample: Sample, floors: FloorValues, attempt: int = 1) -> bool:
    """Whether a judge that made no mistake would clear the floors on so many labels."""
    flawless = Sample(Confusion(sample.table.fails, 0, 0, sample.table.passes), sample.clustering)
    return certify(flawless, floors, attempt=attempt, draws=5_000, advise=False).result == "pass"


class _FloorChecks(NamedTuple):
    agreement: Check
    fail_recall: Check
    pass_recall: Check
    reference_kappa: Check


def _checks(
    sample: Sample, floors: FloorValues, tail: float, seen: Floats, drawn: Floats
) -> _FloorChecks:
    table, deff = sample.table, sample.clustering
    point, recalls = _recalls(seen), _recalls(drawn)
    if sample.strata and table.n:
        agreement = interval_of(seen.trace() / seen.sum(), drawn[0, 0] + drawn[1, 1], tail)
        fail_recall = interval_of(float(point[0]), recalls[0], tail)
        pass_recall = interval_of(float(point[1]), recalls[1], tail)
    else:
        right = table.both_fail + table.both_pass
        agreement = wilson(right, table.n, tail=tail, deff=deff.overall)
        fail_recall = wilson(table.both_fail, table.fails, tail=tail, deff=deff.fails)
        pass_recall = wilson(table.both_pass, table.passes, tail=tail, deff=deff.passes)
    kappa = interval_of(
        float(kappa_at(REFERENCE_FAIL_RATE, *point)), kappa_at(REFERENCE_FAIL_RATE, *recalls), tail
    )
    return _FloorChecks(
        at_least(agreement, floors.agreement),
        at_least(fail_recall, floors.fail_recall),
        at_least(pass_recall, floors.pass_recall),
        at_least(kappa, floors.kappa),
    )


def _result(table: Confusion, floors: FloorValues, checks: _FloorChecks) -> Result:
    enough = min(table.fails, table.passes) >= floors.labels_per_class
    return overall_result(["pass" if enough else "inconclusive", *(c.result for c in checks)])


def _observed(sample: Sample) -> Floats:
    """The 2x2 table, with each stratum weighted back to its share of the population."""
    cells = np.zeros(4) if sample.strata else np.array(sample.table.cells, dtype=float)
    for stratum in sample.strata:
        if stratum.table.n:
            cells += np.array(stratum.table.cells) * stratum.share / stratum.table.n
    return cells.reshape(2, 2)


def _posterior(sample: Sample, draws: int, growth: float = 1.0) -> Floats:
    """Jeffreys draws of the population's table, shaped (2, 2, draws)."""
    rng, cells = seeded(), np.zeros((4, draws))
    strata = sample.strata or (Stratum(sample.table, 1.0),)
    shares = np.array([[stratum.share] for stratum in strata])
    shares /= shares.sum()
    if sample.pool:
        # Taken as exact, a small run's shares certify a judge under a floor twice too often.
        shares = rng.dirichlet(shares[:, 0] * sample.pool + 0.5, draws).T
    for stratum, share in zip(strata, shares, strict=True):
        possible = np.array(stratum.possible)
        counts = np.array(stratum.table.cells)[possible] * growth / sample.clustering.larger
        cells[possible] += rng.dirichlet(counts + 0.5, draws).T * share
    return cells.reshape(2, 2, draws)


def _recalls(tables: Floats) -> tuple[Floats, Floats]:
    with np.errstate(invalid="ignore"):
        return tables[0, 0] / tables[0].sum(axis=0), tables[1, 1] / tables[1].sum(axis=0)


def _precision(fail_rate: float, fail_recall: Floats, pass_recall: Floats) -> Floats:
    caught = fail_rate * fail_recall
    with np.errstate(invalid="ignore"):
        return caught / (caught + (1 - fail_rate) * (1 - pass_recall))


def _more_labels(sample: Sample, floors: FloorValues, attempt: int) -> MoreLabels | None:
    """The smallest top-up after which this attempt is settled in four simulations of five."""
    if sample.strata:
        return _more_in_each_stratum(sample, floors, attempt)
    table, deff = sample.table, sample.clustering
    rng, z = seeded(), z_score(attempt_tail(attempt))
    extra = np.array(_TOP_UPS)[:, None]

    def grown(right: float, n: float, floor: float) -> tuple[Floats, Floats]:
        # Two imagined labels of a good judge stand in for a class that has few.
        likely = (right + 2 * (1 - (1 - floor) / 3)) / (n + 2)
        size = np.maximum(n + extra, 1e-9)
        return (right + rng.binomial(extra, likely, (len(extra), 300))) / size, size

    # The axes are the failures added, the passes added, and the simulation.
    f, fails = grown(table.both_fail / deff.fails, table.fails / deff.fails, floors.fail_recall)
    f, fails = f[:, None], fails[:, None]
    g, passes = grown(table.both_pass / deff.passes, table.passes / deff.passes, floors.pass_recall)
    n = fails + passes
    (f_low, f_high), (g_low, g_high) = wilson_bounds(f, fails, z), wilson_bounds(g, passes, z)
    low, high = wilson_bounds((f * fails + g * passes) / n, n, z)

    def kappa_shift(fail_recall: Floats, pass_recall: Floats) -> Floats:
        return kappa_at(REFERENCE_FAIL_RATE, fail_recall, pass_recall) - kappa

    # Draws inside a simulation would be too slow, so kappa's bounds come from the recalls'.
    kappa = kappa_at(REFERENCE_FAIL_RATE, f, g)
    kappa_low = kappa - np.hypot(kappa_shift(f_low, g), kappa_shift(f, g_low))
    kappa_high = kappa + np.hypot(kappa_shift(f_high, g), kappa_shift(f, g_high))

    def clears(agreement: Floats, fail: Floats, passing: Floats, kappa: Floats) -> Floats:
        held = (agreement >= floors.agreement) & (kappa >= floors.kappa)
        held &= (fail >= floors.fail_recall) & (passing >= floors.pass_recall)
        return np.asarray(held.mean(axis=-1))

    needed = floors.labels_per_class
    enough = (table.fails + extra >= needed) & (table.passes + extra.T >= needed)
    certified = enough & (clears(low, f_low, g_low, kappa_low) >= _PROBABLY)
    if table.both_fail + table.both_pass >= floors.agreement * table.n:
        # Piling up labels of the weaker class would sink agreement, and prove nothing.
        high = np.ones_like(high)
    refused = 1 - clears(high, f_high, g_high, kappa_high) >= _PROBABLY
    options = [
        MoreLabels(_TOP_UPS[i], _TOP_UPS[j], "pass" if certified[i, j] else "fail")
        for i, j in np.argwhere(certified | refused)
        if i or j
    ]
    return min(options, key=lambda more: more.fails + more.passes, default=None)


def _more_in_each_stratum(sample: Sample, floors: FloorValues, attempt: int) -> MoreLabels | None:
    table, seen = sample.table, _observed(sample)
    for growth in (1.5, 2, 3, 5, 10):
        drawn = _posterior(sample, 5_000, growth)
        checks = _checks(sample, floors, attempt_tail(attempt), seen, drawn)
        result = _result(Confusion(*(cell * growth for cell in table.cells)), floors, checks)
        if result == "pass" or result == "fail":
            added = growth - 1
            return MoreLabels(
                math.ceil(table.fails * added), math.ceil(table.passes * added), result
            )
    return None
