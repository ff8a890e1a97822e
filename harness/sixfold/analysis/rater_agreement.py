"""How well each rater agrees with the truth, or with the others."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate, Result
from sixfold.core.rating import Source
from sixfold.ratings.coded import CodedRatings, Mask
from sixfold.reporting.reasons import agreement as words
from sixfold.reporting.reasons.certification import explained
from sixfold.stats.certification import Certification, FloorValues, certify
from sixfold.stats.draws import DRAWS, Floats
from sixfold.stats.kappa import chance_agreement, class_agreement, cohen_kappa, majority_baseline
from sixfold.stats.proportions import at_least, design_effect, overall_result, wilson
from sixfold.stats.reliability import Codes
from sixfold.stats.sample import Pair, Sample

MOST_LABELS = 101
"""A scale from 0 to 100. With more, labels are measurements, and only alpha means anything."""
_FEW_RATERS = 12
_MOST_CELLS_DRAWN = 200_000
_MOST_CELLS = 20_000_000


class ClassAgreement(Struct, frozen=True):
    """Agreement on one label."""

    recall: Estimate
    """How often the rater gives it where the truth, or the others, do."""
    agreement: float | None
    """The chance that either side gives it where the other does."""


class RaterAgreement(Struct, kw_only=True):
    """One rater against the truth; with no truth, against the others."""

    n: int
    agreement: Estimate = Estimate()
    kappa: Estimate = Estimate()
    result: Result = "not_applicable"
    reason: str = ""
    dimension: str
    source: Source | None = None
    unrated: int = 0
    """Items with a true label and none from this rater."""
    chance: float | None = None
    baseline: float | None = None
    weighted_kappa: Estimate | None = None
    """Quadratic, on an ordered scale."""
    classes: dict[str, ClassAgreement] = {}
    confusion: dict[str, dict[str, int | float]] = {}
    """By the truth's label, then by the rater's."""
    certification: Certification | None = None
    """The whole calibration gate, where the truth is pass or fail."""


class PairAgreement(Struct, frozen=True):
    """Two raters, on the items that both rated."""

    a: str
    b: str
    n: int
    kappa: Estimate
    weighted_kappa: Estimate | None


def rate_raters(
    coded: CodedRatings,
    dimension: str,
    *,
    group: Mask,
    truth: Sequence[str],
    floors: FloorValues,
    excused: Collection[str],
) -> dict[str, RaterAgreement]:
    """Every rater but those who make up the truth; with no truth, each against `group`.

    Unless `excused`, a rater clears the floors only if it also would with every item that it left
    unrated counted as wrong.
    """
    names, size = coded.rater_names, len(coded.labels)
    judged = set(names).difference(truth)
    if size > MOST_LABELS or len(names) * size * size > _MOST_CELLS:
        reason = words.too_many_labels(size)
        counts = np.bincount(coded.raters).tolist()
        return {
            name: RaterAgreement(n=n, dimension=dimension, reason=reason)
            for name, n in zip(names, counts, strict=True)
            if name in judged
        }
    scored, tables = coded.against_truth() if truth else coded.against_others(group)
    true_codes = coded.truth_codes[coded.truth_codes >= 0]
    is_pass_fail = {coded.labels[code] for code in np.unique(true_codes)} <= {"pass", "fail"}
    # A crowd shares the draws that a few raters would get.
    draws = int(np.clip(DRAWS * _FEW_RATERS // len(names), 2_000, DRAWS))
    table_draws = draws if tables.size <= _MOST_CELLS_DRAWN else 0

    raters = {}
    for name, table, positions in zip(names, tables, coded.by_rater(scored), strict=True):
        if name not in judged:
            continue
        raters[name] = rater = RaterAgreement(n=len(positions), dimension=dimension)
        rater.unrated = len(true_codes) - rater.n if truth else 0
        if not rater.n:
            rater.result = "inconclusive" if truth else "not_applicable"
            rater.reason = words.shares_no_item(has_truth=bool(truth))
            continue
        deff = design_effect(coded.tasks[coded.units[positions]].tolist())
        _describe(rater, coded, table, deff)
        if truth and is_pass_fail:
            _refuse_scores(name, dimension, coded, table)
            _hold_to_gate(rater, coded, positions, floors, draws)
        if rater.certification is None:
            rater.kappa, rater.weighted_kappa = _kappas(coded, table, deff, table_draws)
        if truth and not is_pass_fail:
            _hold_to_floors(rater, floors)
        is_held = rater.result == "pass" and rater.unrated and name not in excused
        if is_held and not (
            _clears_gate_with_gaps(coded, positions, floors, draws)
            if is_pass_fail
            else _clears_floors_with_gaps(coded, table, floors, table_draws)
        ):
            rater.result = "inconclusive"
            rater.reason = words.clears_only_without(rater.unrated)
    return raters


def rate_pairs(coded: CodedRatings) -> list[PairAgreement]:
    """Cohen's kappa for every two raters, while they are few enough to read."""
    names, size = coded.rater_names, len(coded.labels)
    if len(names) > _FEW_RATERS or size > MOST_LABELS:
        return []
    codes = np.full((len(names), coded.unit_count), -1, dtype=np.int16)
    codes[coded.raters, coded.units] = coded.codes
    pairs = []
    for a, b in combinations(range(len(names)), 2):
        both = (codes[a] >= 0) & (codes[b] >= 0)
        if n := int(both.sum()):
            cells = np.bincount(codes[a, both] * size + codes[b, both], minlength=size * size)
            deff = design_effect(coded.tasks[both].tolist())
            kappas = _kappas(coded, cells.reshape(size, size).astype(float), deff, DRAWS // 10)
            pairs.append(PairAgreement(names[a], names[b], n, *kappas))
    return pairs


def _kappas(
    coded: CodedRatings, table: Floats, deff: float, draws: int
) -> tuple[Estimate, Estimate | None]:
    used = _used(table)
    table = table[np.ix_(used, used)]
    plain = cohen_kappa(table, deff=deff, draws=draws)
    if np.isfinite(coded.label_scores).sum() < 3:
        return plain, None
    return plain, cohen_kappa(table, scores=coded.label_scores[used], deff=deff, draws=draws)


def _used(table: Floats) -> Codes:
    return np.flatnonzero(table.sum(axis=0) + table.sum(axis=1))


def _describe(rater: RaterAgreement, coded: CodedRatings, table: Floats, deff: float) -> None:
    rater.agreement = wilson(min(float(table.trace()), rater.n), rater.n, deff=deff)
    rater.chance, rater.baseline = chance_agreement(table), majority_baseline(table)
    used, specific, cells = _used(table).tolist(), class_agreement(table), table.round(6).tolist()
    for row in used:
        if total := sum(cells[row]):
            label = coded.labels[row]
            recall = wilson(cells[row][row], total, deff=deff)
            rater.classes[label] = ClassAgreement(recall, specific[row])
            counts = ((coded.labels[column], cells[row][column]) for column in used)
            rater.confusion[label] = {given: int(n) if n.is_integer() else n for given, n in counts}


def _refuse_scores(name: str, dimension: str, coded: CodedRatings, table: Floats) -> None:
    given = table.sum(axis=0)
    if given[np.isfinite(coded.label_scores)].sum() > given.sum() / 2:
        raise InputError(
            f"On {dimension}, {name!r} gives scores and the truth is pass or fail. "
            "Give --pass-at N if high scores are good, or --fail-at N if they are bad."
        )


def _hold_to_gate(
    rater: RaterAgreement, coded: CodedRatings, positions: Codes, floors: FloorValues, draws: int
) -> None:
    """Fill in the gate's figures, unless the labels' strata are unusable."""
    try:
        sample = _sample(coded, coded.units[positions], coded.codes[positions])
    except InputError as problem:
        rater.result, rater.reason = "inconclusive", words.unweighted(problem)
        return
    gate = certify(sample, floors, draws=draws, advise=draws == DRAWS)
    gate = explained(gate, sample, floors, advise=draws == DRAWS)
    rater.certification, rater.result, rater.reason = gate, gate.result, gate.reason
    rater.agreement, rater.kappa = _estimate(gate.agreement), gate.kappa
    rater.chance, rater.baseline = gate.chance, gate.baseline
    for label, recall in (("fail", gate.fail_recall), ("pass", gate.pass_recall)):
        if label in rater.classes:
            rater.classes[label] = ClassAgreement(_estimate(recall), rater.classes[label].agreement)


def _sample(coded: CodedRatings, units: Codes, codes: Codes) -> Sample:
    """These units' true labels against these verdicts, in which -1 is none."""
    passes = [*({"pass": True, "fail": False}.get(label) for label in coded.labels), None]
    columns = (units.tolist(), codes.tolist(), coded.tasks[units].tolist())
    return Sample.of(
        [
            Pair(truth.label == "pass", passes[code], task, truth.stratum, truth.share, truth.pool)
            for unit, code, task in zip(*columns, strict=True)
            if (truth := coded.truths[unit])
        ]
    )


def _clears_gate_with_gaps(
    coded: CodedRatings, positions: Codes, floors: FloorValues, draws: int
) -> bool:
    # A crowd's members are ruled out here, with no pass over all the items for each.
    if len(positions) < floors.agreement * np.count_nonzero(coded.truth_codes >= 0):
        return False
    codes = np.full(coded.unit_count, -1)
    codes[coded.units[positions]] = coded.codes[positions]
    try:
        sample = _sample(coded, np.arange(coded.unit_count), codes)
    except InputError:
        return False
    return certify(sample, floors, draws=draws, advise=False).result == "pass"


def _clears_floors_with_gaps(
    coded: CodedRatings, table: Floats, floors: FloorValues, draws: int
) -> bool:
    labelled = coded.truth_codes >= 0
    padded = np.pad(table, (0, 1))  # The new label is "none", which is never true.
    padded[:-1, -1] = np.bincount(coded.truth_codes[labelled], minlength=len(table)) - table.sum(1)
    deff = design_effect(coded.tasks[labelled].tolist())
    agreement = wilson(float(table.trace()), float(padded.sum()), deff=deff)
    kappa = cohen_kappa(padded, deff=deff, draws=draws)
    checks = at_least(agreement, floors.agreement), at_least(kappa, floors.kappa)
    return all(check.result == "pass" for check in checks)


def _hold_to_floors(rater: RaterAgreement, floors: FloorValues) -> None:
    """Categories have no fail or pass to recall, so the other two floors are all that apply."""
    if rater.weighted_kappa is not None:
        rater.reason = words.FLOORS_ARE_FOR_VERDICTS
        return
    checks = at_least(rater.agreement, floors.agreement), at_least(rater.kappa, floors.kappa)
    rater.result = overall_result(check.result for check in checks)
    rater.reason = words.floors_missed(rater.result, *checks)


def _estimate(check: Estimate) -> Estimate:
    return Estimate(check.value, check.low, check.high)
