"""The last resort: each author's rate corrected by labels on a random sample of its own work."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sixfold.comparison.contrast import Contrast
from sixfold.comparison.eligibility import PREFERRED
from sixfold.comparison.tally import Mask, PanelCount
from sixfold.comparison.votes import FAIL, NOT_APPLICABLE, PASS, States
from sixfold.core.estimate import Estimate
from sixfold.core.rating import OVERALL
from sixfold.stats.correction import post_stratified
from sixfold.stats.differences import difference_of
from sixfold.stats.proportions import design_effect
from sixfold.stats.sample import Confusion

LEAST_LABELS = 30

# Each estimate takes 600,000 draws, and most pairs ask for the same one again.
_post_stratified = lru_cache(maxsize=256)(post_stratified)


class Corrected(NamedTuple):
    rate: Estimate
    labels: int


def corrected_rate(judged: PanelCount, author: str, tasks: Mask | None = None) -> Corrected | None:
    """The author's true pass rate, on these tasks or all; `None` if its labels cannot give one."""
    entry, verdicts = judged.matrix.entries[author], judged.overall[author]
    counted = verdicts < NOT_APPLICABLE
    if tasks is not None:
        counted &= tasks[entry.task]
    truth, passed = _labels(judged, author), verdicts == PASS
    labelled = counted & np.isin(truth, (PASS, FAIL))
    # Labels may be drawn more densely from one verdict, but not by anything within a verdict.
    strata = {(passed[row], entry.strata[row]) for row in np.flatnonzero(labelled)}
    if labelled.sum() < LEAST_LABELS or len(strata) > len({verdict for verdict, _ in strata}):
        return None
    cells = np.bincount((2 * (truth == PASS) + passed)[labelled], minlength=4).tolist()
    rate = _post_stratified(
        Confusion(*cells),
        int(passed[counted].sum()),
        int(counted.sum()),
        deff=design_effect(entry.task[counted].tolist()),
        label_deff=design_effect(entry.task[labelled].tolist()),
    )
    return None if rate.value is None else Corrected(rate, int(labelled.sum()))


def corrected_contrast(one: Estimate, other: Estimate) -> Contrast:
    """Takes the two rates as independent. Shared tasks only make that cautious."""
    difference = difference_of(one, other)
    return Contrast(difference.value or 0.0, [difference])


def _labels(judged: PanelCount, author: str) -> States:
    """The label on the whole attempt: given outright, or once every dimension has one.

    A lone fail is not taken for a label on the whole, as that would sample failures more densely.
    """
    entry = judged.matrix.entries[author]
    given: dict[str, States] = {}
    for voter in sorted(judged.matrix.labellers, key=lambda v: -PREFERRED.index(v.kind)):
        cast = entry.votes[voter]
        given[voter.dimension] = np.where(
            cast < NOT_APPLICABLE, cast, given.get(voter.dimension, cast)
        )
    unlabelled = np.full(len(entry.items), NOT_APPLICABLE, np.int8)
    truth, is_complete = unlabelled, np.ones(len(entry.items), bool)
    for dimension, states in judged.dimensions.items():
        own = given.get(dimension, unlabelled)
        truth = np.minimum(truth, own)
        is_complete &= (own < NOT_APPLICABLE) | (states[author] >= NOT_APPLICABLE)
    whole = given.get(OVERALL, unlabelled)
    truth = np.where(whole < NOT_APPLICABLE, whole, np.where(is_complete, truth, unlabelled))
    return np.where(entry.crashed & (truth < NOT_APPLICABLE), FAIL, truth).astype(np.int8)
